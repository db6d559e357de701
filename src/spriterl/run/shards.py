"""Test episodes, on one core or several, with the same scores.

They are dealt into shards. A shard has a game and a player of its own, and plays its episodes in
order. There are as many shards side by side as the run has copies, and each holds up to thirty.
"""

import warnings
from collections.abc import Generator, Iterable, Iterator
from contextlib import ExitStack, closing
from statistics import fmean
from time import perf_counter

from spriterl.core.interfaces import Actor, Agent
from spriterl.core.seeding import stream
from spriterl.core.state import State, without_replay
from spriterl.run import assembly
from spriterl.run.config.config import Config
from spriterl.run.rollout import OnCrash, Rollout, Trajectory
from spriterl.run.tape import Randomness, TapedGame
from spriterl.run.training.builder import RunBuilder
from spriterl.run.training.pacing import Pacing
from spriterl.system.progress import progress
from spriterl.system.workers import CannotStart, Worker, Workers

_SHARD = 30  # episodes
_PAUSE_EVERY = 32  # decisions
_TURN = 0.25  # seconds


_Numbered = tuple[int, Trajectory]


class _Shards:
    """Plays some shards, each given with the numbers of its episodes, a turn at a time."""

    def __init__(
        self, config: Config, agent: Agent, kind: str, seed: int, shards: dict[int, list[int]]
    ) -> None:
        self.waiting = shards
        self._steps, self._randomness = self._play(config, agent, kind, seed), Randomness()
        self._frames = 0
        self.close = self._steps.close

    def _play(
        self, config: Config, agent: Agent, kind: str, seed: int
    ) -> Generator[_Numbered | None, None, None]:
        while self.waiting:
            numbers = self.waiting.pop(shard := min(self.waiting))
            purpose = f"{kind}/{shard}" if shard else kind
            player = agent.player(stream(seed, f"{purpose}/actions"))
            with closing(TapedGame(assembly.build_game(config, purpose, seed))) as game:
                for number in numbers:
                    yield from self._episode(number, game, player)

    def _episode(self, number: int, game: TapedGame, player: Actor) -> Iterator[_Numbered | None]:
        """It yields None now and then, so that a turn can end within a long episode."""
        before = self._frames
        with Rollout(game, player) as rollout:
            for step in rollout:
                self._frames = before + step.frames
                if step.decisions % _PAUSE_EVERY == _PAUSE_EVERY - 1:
                    yield None
        yield number, rollout.trajectory

    def turn(self, seconds: float) -> tuple[list[_Numbered], int]:
        """The episodes that ended, and the frames played."""
        ended, first, deadline = [], self._frames, perf_counter() + seconds
        with self._randomness.own():
            for played in self._steps:
                if played:
                    ended.append(played)
                if perf_counter() >= deadline:
                    break
        return ended, self._frames - first


def _in_worker(
    builder: RunBuilder,
    state: State,
    kind: str,
    seed: int,
    shards: dict[int, list[int]],
) -> _Shards:
    builder.arrive()
    with closing(builder.game(0)) as game:
        agent = assembly.build_agent(builder.config, game)
    agent.restore(state)
    return _Shards(builder.config, agent, kind, seed, shards)


def play_shards(
    config: Config,
    agent: Agent,
    kind: str,
    count: int,
    seed: int,
    workers: int | None,
    show: bool,
    on_crash: OnCrash,
) -> list[Trajectory]:
    """It gives the episodes in the order of their numbers."""
    shards: dict[int, list[int]] = {}
    for number in range(count):
        shard = number % config.copies + number // (_SHARD * config.copies) * config.copies
        shards.setdefault(shard, []).append(number)

    def met(episodes: list[_Numbered]) -> dict[int, Trajectory]:
        for _, trajectory in episodes:
            if trajectory.crash:
                on_crash(trajectory)
        return dict(episodes)

    own, builder = _Shards(config, agent, kind, seed, shards), RunBuilder(config)
    with closing(own), ExitStack() as stack, progress("testing", count, "episodes", show) as bar:
        ended, frames = own.turn(0)  # kernels load
        played, pacing = met(ended), Pacing(workers)
        others: Iterable[Worker] = ()
        while len(played) < count:
            if pacing.due(len(played) / count) and own.waiting and builder.travels:
                others = _workers(stack, own, builder, agent, kind, seed, pacing)
            for worker in others:
                worker.ask("turn", _TURN)
            for ended, passed in [own.turn(_TURN), *(worker.answer() for worker in others)]:
                played |= met(ended)
                frames += passed
            if played:
                bar.score = fmean(one.last.score for one in played.values())
            bar.update(len(played), frames)
        bar.update(count, frames)
    return [played[number] for number in range(count)]


def _workers(
    stack: ExitStack,
    own: _Shards,
    builder: RunBuilder,
    agent: Agent,
    kind: str,
    seed: int,
    pacing: Pacing,
) -> Iterable[Worker]:
    """This process plays too, so it starts one fewer than were asked for."""
    waiting, count = [*own.waiting], min(pacing.workers, len(own.waiting) + 1)
    shares = [{shard: own.waiting[shard] for shard in waiting[n::count]} for n in range(count - 1)]
    state = without_replay(agent.state())
    starts = [(builder, state, kind, seed, share) for share in shares]
    try:
        workers = stack.enter_context(closing(Workers(_in_worker, starts, forked=builder.forks)))
    except CannotStart as error:
        warnings.warn(f"testing stays in one process: {error}", stacklevel=1)
        return ()
    for shard in (shard for share in shares for shard in share):
        del own.waiting[shard]
    return workers
