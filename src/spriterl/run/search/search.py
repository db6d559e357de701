"""One search: the loop of choosing a cell, playing on from it, and noting what was seen."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

import numpy as np

from spriterl.run.search.archive import Archive, Cell, note_outcome
from spriterl.run.search.cells import Cells, Visit
from spriterl.run.search.plans import Planner, Style
from spriterl.run.search.scout import Job, Outing
from spriterl.run.search.scouts import Scouts
from spriterl.run.search.ways import Actions, Way, actions_of

_OPENING, _OPENING_LENGTH = 10, 40  # outings of plain random play, from which places are learned
_LENGTHS = (16, 40)  # decisions in a plan
_LONGEST = 200  # where the return is by replay, a plan is about as long as that, up to this
_SAME_STYLE = 0.5  # of plans have the style that found their cell
_STEP_BACK, _STEPS = 0.15, 4  # so many start before their cell, by up to so many decisions a try
_NEW_SEED = 0.02  # of plans start another episode, for the faults that need some luck
_MOST_SEEDS = 32

Listener = Callable[[Outing, list[Visit]], None]


class _Order(NamedTuple):
    job: Job
    cell: Cell | None
    style: Style | None


class Search:
    """It explores on from the way `origin`, and tells the `listener` of each outing.

    `aim` gives a number of a visit that the search tries to raise.
    """

    def __init__(
        self,
        scouts: Scouts,
        origin: Way,
        cells: Cells,
        planner: Planner,
        rng: np.random.Generator,
        aim: Callable[[Visit], float],
        listener: Listener,
    ) -> None:
        self.origin, self.cells, self.planner = origin, cells, planner
        self._scouts, self._rng, self._aim, self._listener = scouts, rng, aim, listener
        self.archive = Archive(cells.variables, rng)
        self.decisions = 0
        """This counts the new ones, and none of those by which it returned."""
        self.patience: float | None = None
        self.seeds = _MOST_SEEDS if not origin.actions else 1
        self._refit_at, self._returned = 0, 0.0
        """The latter is the decisions of a return, in a running mean."""

    def within(self, origin: Way, listener: Listener) -> "Search":
        """Make a search that sees only what can follow this way. This one learns from it too."""

        def both(outing: Outing, visits: list[Visit]) -> None:
            self._note(outing, visits, None)
            listener(outing, visits)

        inner = Search(self._scouts, origin, self.cells, self.planner, self._rng, self._aim, both)
        inner.patience, inner.seeds, inner._refit_at = self.patience, 1, 1 << 62
        return inner

    def open(self, goes_on: Callable[[], bool]) -> None:
        """Play at random from the origin, to learn what the game's variables are."""
        style = self.planner.even_style()
        plans = (self.planner.plan(style, _OPENING_LENGTH) for n in range(_OPENING))
        jobs = (Job(self.origin, plan, hurried=True) for plan in _while(plans, goes_on))
        outings = list(self._scouts.play(jobs))
        for outing in outings:
            self.cells.variables.learn(outing)
        self.cells.variables.find_place()
        for outing in outings:
            self._note(outing, self.cells.visits(outing), style)
        self._refit_at = 2 * self.decisions

    def follow(self, way: Way, plan: Actions) -> tuple[Outing, list[Visit]]:
        """Play given actions, such as a bot's, and explore from along them later."""
        [outing] = self._scouts.play([Job(way, plan, self.patience)])
        return outing, self._take(outing, None)

    def look(self, way: Way, only_end: bool = False) -> list[Visit]:
        """Give the visits along a way, and learn nothing from them."""
        job = Job(way, actions_of()) if only_end else Job(way.cut(0), way.actions)
        [outing] = self._scouts.play([job._replace(patience=self.patience)])
        return self.cells.visits(outing)

    def pictures(self, ways: Iterable[Way]) -> list[np.ndarray | None]:
        """Give the picture at the end of each, if the game gets there."""
        jobs = (Job(way, actions_of(), self.patience, pictured=True) for way in ways)
        return [outing.picture for outing in self._scouts.play(jobs)]

    def explore(self, goes_on: Callable[[], bool]) -> None:
        orders: deque[_Order] = deque()

        def jobs() -> Iterator[Job]:
            while goes_on():
                orders.append(self._order())
                yield orders[-1].job

        for outing in self._scouts.play(jobs()):
            job, cell, style = orders.popleft()
            visits = self._take(outing, style)
            if outing.seen and (last := outing.seen[-1].step).decisions:
                played = outing.frames * last.decisions / last.frames
                self._returned += 0.05 * (played - len(outing.seen) - self._returned)
            if cell:
                ended = bool(outing.seen and outing.seen[-1].step.over)
                cut_short = len(outing.seen) <= len(job.plan) and not ended
                note_outcome(cell, visits, costly=cut_short)

    def _order(self) -> _Order:
        rng, planner, way, cell = self._rng, self.planner, self.origin, None
        style, length = planner.style(), int(rng.integers(*_LENGTHS))
        if rng.random() < _NEW_SEED and self.seeds > 1:
            way = way._replace(seed=way.seed + int(rng.integers(self.seeds)), actions=actions_of())
        elif choice := self.archive.choose():
            cell, back = choice.cell, 0
            if cell.style and rng.random() < _SAME_STYLE / cell.tries**0.5:
                style = cell.style
            if cell.doomed or rng.random() < _STEP_BACK:
                back = int(rng.integers(_STEPS * (1 + cell.tries)))
            way = cell.whole.cut(max(cell.length - back, len(self.origin.actions)))
        plan = planner.plan(style, max(length, min(round(self._returned), _LONGEST)))
        return _Order(Job(way, plan, self.patience, hurried=True), cell, style)

    def _take(self, outing: Outing, style: Style | None) -> list[Visit]:
        self.cells.variables.learn(outing)
        self.planner.note(outing)
        if self.decisions >= self._refit_at:  # play may begin only after a menu or a countdown
            self._refit_at = 2 * self.decisions
            self.cells.variables.find_place()
        visits = self.cells.visits(outing)
        self._note(outing, visits, style)
        return visits

    def _note(self, outing: Outing, visits: list[Visit], style: Style | None) -> None:
        self.decisions += max(len(outing.seen) - 1, 1)
        self.archive.add(visits, style, [self._aim(visit) for visit in visits])
        self._listener(outing, visits)


def _while(plans: Iterable[Actions], goes_on: Callable[[], bool]) -> Iterator[Actions]:
    """The first comes in any case."""
    for plan in plans:
        yield plan
        if not goes_on():
            return
