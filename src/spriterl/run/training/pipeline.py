"""Training on several copies of a game, in rounds. `docs/architecture.md` has the timeline."""

import warnings
from collections import deque
from collections.abc import Generator
from dataclasses import dataclass

from spriterl.core.interfaces import Game
from spriterl.core.parallel import ParallelAgent
from spriterl.core.state import State, nest, numbers, part, parts, restore_numbers, series
from spriterl.run.game_copy import Tick
from spriterl.run.training.worker_pool import LocalCrew, Maker, RemoteCrew, Stint
from spriterl.system.workers import CannotStart

_OPENING = 16  # rounds


@dataclass
class _Progress:
    rounds: int = 0
    active: int = 1
    """In the opening, one more copy joins as each episode ends, so a short run has whole ones."""


class Rounds:
    """A round is ordered before the one ahead of it is learned, whoever plays it."""

    def __init__(self, game: Game, agent: ParallelAgent, maker: Maker, copies: int) -> None:
        self._agent, self._maker, self._copies = agent, maker, copies
        self._crew: LocalCrew | RemoteCrew = LocalCrew(agent, maker, game)
        self._progress = _Progress()
        self._ordered = 0
        self._played: deque[list[Stint]] = deque()  # and not yet learned
        self._ticks: deque[Tick] = deque()  # learned, and not yet counted

    def ticks(self) -> Generator[Tick, None, None]:
        while True:
            while self._ticks:
                yield self._ticks.popleft()
            self._round()

    def _round(self) -> None:
        progress = self._progress
        while self._ordered + len(self._played) < 2:
            self._crew.order(progress.active, -(-self._agent.round // progress.active))
            self._ordered += 1
        if not self._played:
            self._collect()
        stints = self._played.popleft()
        self._agent.update([stint.stretch for stint in stints])
        self._ticks.extend(tick for stint in stints for tick in stint.ticks)
        progress.rounds += 1
        joining = sum(t.over for t in self._ticks) if progress.rounds < _OPENING else self._copies
        progress.active = min(progress.active + joining, self._copies)

    def _collect(self) -> None:
        self._played.append(self._crew.collect())
        self._ordered -= 1

    def _copy_states(self) -> dict[int, State]:
        while self._ordered:
            self._collect()
        return self._crew.states()

    def holds_crash(self) -> bool:
        """Whether a game has crashed in the play that is not counted yet."""
        while self._ordered:
            self._collect()
        ahead = (tick for stints in self._played for stint in stints for tick in stint.ticks)
        return any(tick.crash for tick in (*self._ticks, *ahead))

    def spread(self, workers: int) -> None:
        """Hand the games over to workers."""
        each = -(-self._copies // workers)
        if each == self._copies:
            return
        count, states = -(-self._copies // each), self._copy_states()
        try:
            crew = RemoteCrew(self._agent, self._maker, count, states)
        except CannotStart as error:
            warnings.warn(f"training stays in one process: {error}", stacklevel=1)
            return
        self._crew.close()
        self._crew = crew

    def state(self) -> State:
        copies = nest(**{str(number): state for number, state in self._copy_states().items()})
        return numbers(self._progress) | nest(
            copies=copies,
            played=series(series(map(Stint.state, stints)) for stints in self._played),
            ticks=series(map(Tick.state, self._ticks)),
        )

    def restore(self, state: State) -> None:
        assert isinstance(self._crew, LocalCrew)
        restore_numbers(self._progress, state)
        self._crew.restore(parts(part(state, "copies")))
        for stints in parts(part(state, "played")).values():
            self._played.append([Stint.of(stint) for stint in parts(stints).values()])
        self._ticks.extend(map(Tick.of, parts(part(state, "ticks")).values()))

    def close(self) -> None:
        self._crew.close()
