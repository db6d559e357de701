"""Test episodes, on one core or several, with the same scores.

They are dealt into lanes. A lane has a game and a player of its own, and plays its episodes in
order. There are as many lanes side by side as the run has copies, and each holds up to thirty.
"""

import warnings
import zlib
from collections.abc import Generator, Iterable, Iterator
from contextlib import ExitStack, closing
from statistics import fmean
from time import perf_counter
from typing import NamedTuple, Self

from spriterl.core.interfaces import Actor, Agent
from spriterl.core.seeding import stream
from spriterl.core.state import State, without_replay
from spriterl.run import assembly
from spriterl.run.calibration import OnCrash
from spriterl.run.config.config import Config
from spriterl.run.game_copy import Crash, crash_of
from spriterl.run.rollout import Step, episode
from spriterl.run.tape import Randomness, Taped
from spriterl.run.training.maker import RunMaker
from spriterl.run.training.pacing import Pacing
from spriterl.system.progress import progress
from spriterl.system.workers import CannotStart, Worker, Workers

_LANE = 30  # episodes
_TURN = 0.25  # seconds


class Played(NamedTuple):
    number: int
    score: float
    frames: int
    truncated: bool
    checksum: int
    """Of its actions and its pictures."""
    crash: Crash | None
    ended: bool = True
    """If not, it was cut where its test ran out of frames."""

    @classmethod
    def of(cls, number: int, game: Taped, last: Step, crash: Crash | None) -> Self:
        checksum = zlib.crc32(repr((game.tape.actions, game.tape.checks)).encode())
        ended = last.over or crash is not None
        return cls(number, last.score, last.frames, last.truncated, checksum, crash, ended)


class _Lanes:
    """Plays some lanes, each given with the numbers of its episodes, a turn at a time."""

    def __init__(
        self, config: Config, agent: Agent, kind: str, seed: int, lanes: dict[int, list[int]]
    ) -> None:
        self.waiting = lanes
        self._steps, self._randomness = self._play(config, agent, kind, seed), Randomness()
        self._frames = 0
        self.close = self._steps.close

    def _play(
        self, config: Config, agent: Agent, kind: str, seed: int
    ) -> Generator[Played | None, None, None]:
        while self.waiting:
            numbers = self.waiting.pop(lane := min(self.waiting))
            purpose = f"{kind}/{lane}" if lane else kind
            player = agent.player(stream(seed, f"{purpose}/actions"))
            with closing(Taped(assembly.build_game(config, purpose, seed))) as game:
                for number in numbers:
                    yield from self._episode(number, game, player)

    def _episode(self, number: int, game: Taped, player: Actor) -> Iterator[Played | None]:
        before, moment, crash = self._frames, Step(0), None
        try:
            for moment in episode(game, player):
                self._frames = before + moment.frames
                if len(game.tape.actions) % 32 == 31:
                    yield None
        except Exception as error:
            if not (crash := crash_of(game, error)):
                raise
        yield Played.of(number, game, moment, crash)

    def turn(self, seconds: float) -> tuple[list[Played], int]:
        """The episodes that ended, and the frames played."""
        ended, first, deadline = [], self._frames, perf_counter() + seconds
        with self._randomness.own():
            for played in self._steps:
                ended += [played] if played else []
                if perf_counter() >= deadline:
                    break
        return ended, self._frames - first


def _in_worker(
    maker: RunMaker,
    state: State,
    kind: str,
    seed: int,
    lanes: dict[int, list[int]],
) -> _Lanes:
    maker.arrive()
    with closing(maker.game(0)) as game:
        agent = assembly.build_agent(maker.config, game)
    agent.restore(state)
    return _Lanes(maker.config, agent, kind, seed, lanes)


def play_lanes(
    config: Config,
    agent: Agent,
    kind: str,
    count: int,
    seed: int,
    workers: int | None,
    show: bool,
    on_crash: OnCrash,
) -> list[Played]:
    """In the order of their numbers."""
    lanes: dict[int, list[int]] = {}
    for number in range(count):
        lane = number % config.copies + number // (_LANE * config.copies) * config.copies
        lanes.setdefault(lane, []).append(number)

    def met(episodes: list[Played]) -> list[Played]:
        for one in episodes:
            if one.crash:
                on_crash(one.crash, one.score)
        return episodes

    own, maker = _Lanes(config, agent, kind, seed, lanes), RunMaker(config)
    with closing(own), ExitStack() as stack, progress("testing", count, "episodes", show) as bar:
        ended, frames = own.turn(0)  # kernels load
        played, pacing = met(ended), Pacing(workers)
        others: Iterable[Worker] = ()
        while len(played) < count:
            if pacing.due(len(played) / count) and own.waiting and maker.travels:
                others = _workers(stack, own, maker, agent, kind, seed, pacing)
            for worker in others:
                worker.ask("turn", _TURN)
            for ended, passed in [own.turn(_TURN), *(worker.answer() for worker in others)]:
                played, frames = played + met(ended), frames + passed
            bar.score = fmean(one.score for one in played) if played else bar.score
            bar.update(len(played), frames)
        bar.update(count, frames)
    return sorted(played, key=lambda one: one.number)


def _workers(
    stack: ExitStack,
    own: _Lanes,
    maker: RunMaker,
    agent: Agent,
    kind: str,
    seed: int,
    pacing: Pacing,
) -> Iterable[Worker]:
    """This process plays too, so it starts one fewer than were asked for."""
    waiting, count = [*own.waiting], min(pacing.workers, len(own.waiting) + 1)
    shares = [{lane: own.waiting[lane] for lane in waiting[n::count]} for n in range(count - 1)]
    state = without_replay(agent.state())
    starts = [(maker, state, kind, seed, share) for share in shares]
    try:
        workers = stack.enter_context(closing(Workers(_in_worker, starts, forked=maker.forks)))
    except CannotStart as error:
        warnings.warn(f"testing stays in one process: {error}", stacklevel=1)
        return ()
    for lane in (lane for share in shares for lane in share):
        del own.waiting[lane]
    return workers
