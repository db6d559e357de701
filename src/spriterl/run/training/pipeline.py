"""The two ways to train: on one game step by step, or on several copies of it in rounds."""

import math
import warnings
from collections import deque
from collections.abc import Generator
from dataclasses import dataclass
from itertools import chain

from spriterl.core.interfaces import Actor, Agent, Game
from spriterl.core.parallel import ParallelAgent
from spriterl.core.state import State, nest, numbers, part, parts, restore_numbers, series
from spriterl.run.training.builder import RunBuilder
from spriterl.run.training.game_copy import EpisodePart, GameCopy
from spriterl.run.training.worker_pool import LocalPool, RoundPlay, WorkerPool
from spriterl.system.workers import CannotStart

_OPENING = 16  # rounds


class SingleGame:
    """It serves an agent that learns as it plays."""

    def __init__(self, game: Game, agent: Actor) -> None:
        self._copy = GameCopy(game, agent)

    def episode_parts(self) -> Generator[EpisodePart, None, None]:
        with self._copy.randomness.own():
            while True:
                yield from self._copy.play(1)

    def holds_crash(self) -> bool:
        """It plays nothing ahead."""
        return False

    def spread(self, workers: int) -> None:
        """There is nothing to give to a worker."""

    def state(self) -> State:
        return nest(copies=nest(**{"0": self._copy.state()}))

    def restore(self, state: State) -> None:
        self._copy.restore(part(state, "copies/0"))

    def close(self) -> None:
        self._copy.game.close()


@dataclass
class _Progress:
    rounds: int = 0
    active: int = 1
    """In the opening, one more copy joins as each episode ends, so a short run has whole ones."""


class Pipeline:
    """A round is ordered before the one ahead of it is learned, whoever plays it.

    `docs/architecture.md` has the timeline.
    """

    def __init__(self, game: Game, agent: ParallelAgent, builder: RunBuilder, copies: int) -> None:
        self._agent, self._builder, self._copies = agent, builder, copies
        self._pool: LocalPool | WorkerPool = LocalPool(agent, builder, game)
        self._progress = _Progress()
        self._ordered = 0
        self._played: deque[list[RoundPlay]] = deque()  # and not yet learned
        self._episode_parts: deque[EpisodePart] = deque()  # learned, and not yet counted

    def episode_parts(self) -> Generator[EpisodePart, None, None]:
        while True:
            while self._episode_parts:
                yield self._episode_parts.popleft()
            self._round()

    def _round(self) -> None:
        progress = self._progress
        while self._ordered + len(self._played) < 2:
            self._pool.order(progress.active, math.ceil(self._agent.round / progress.active))
            self._ordered += 1
        if not self._played:
            self._collect()
        plays = self._played.popleft()
        self._agent.update([play.segment for play in plays])
        self._episode_parts.extend(played for play in plays for played in play.episode_parts)
        progress.rounds += 1
        ended = sum(played.over for played in self._episode_parts)
        progress.active = min(progress.active + ended, self._copies)
        if progress.rounds >= _OPENING:
            progress.active = self._copies

    def _collect(self) -> None:
        self._played.append(self._pool.collect())
        self._ordered -= 1

    def _copy_states(self) -> dict[int, State]:
        while self._ordered:
            self._collect()
        return self._pool.states()

    def holds_crash(self) -> bool:
        """Whether a game has crashed in the play that is not counted yet."""
        while self._ordered:
            self._collect()
        ahead = (play.episode_parts for plays in self._played for play in plays)
        return any(played.crashed for played in chain(self._episode_parts, *ahead))

    def spread(self, workers: int) -> None:
        """Hand the games over to workers."""
        each = math.ceil(self._copies / workers)
        if each == self._copies:
            return
        count, states = math.ceil(self._copies / each), self._copy_states()
        try:
            pool = WorkerPool(self._agent, self._builder, count, states)
        except CannotStart as error:
            warnings.warn(f"training stays in one process: {error}", stacklevel=1)
            return
        self._pool.close()
        self._pool = pool

    def state(self) -> State:
        copies = nest(**{str(number): state for number, state in self._copy_states().items()})
        return numbers(self._progress) | nest(
            copies=copies,
            played=series(series(map(RoundPlay.state, plays)) for plays in self._played),
            ticks=series(map(EpisodePart.state, self._episode_parts)),
        )

    def restore(self, state: State) -> None:
        assert isinstance(self._pool, LocalPool)
        restore_numbers(self._progress, state)
        self._pool.restore(parts(part(state, "copies")))
        for plays in parts(part(state, "played")).values():
            self._played.append([RoundPlay.of(play) for play in parts(plays).values()])
        self._episode_parts.extend(map(EpisodePart.of, parts(part(state, "ticks")).values()))

    def close(self) -> None:
        self._pool.close()


def build_play(builder: RunBuilder, game: Game, agent: Agent) -> SingleGame | Pipeline:
    """What trains the agent. `game` becomes its first copy."""
    if isinstance(agent, ParallelAgent):
        return Pipeline(game, agent, builder, builder.config.copies)
    assert isinstance(agent, Actor)
    return SingleGame(game, agent)
