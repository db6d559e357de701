"""One search: the loop of choosing a cell, playing on from it, and noting what was seen."""

from collections import deque
from collections.abc import Callable, Hashable, Iterable, Iterator
from itertools import cycle, islice
from typing import NamedTuple

import numpy as np

from spriterl.run.search.archive import Archive, Choice, Territory
from spriterl.run.search.cells import Cells, Position, Visit
from spriterl.run.search.plans import Planner, Style
from spriterl.run.search.routes import Routes
from spriterl.run.search.scout import Job, Outing
from spriterl.run.search.scouts import Scouts
from spriterl.run.search.ways import Actions, Way, actions_of

_OPENING, _OPENING_LENGTH = 10, 40  # outings of plain random play, from which places are learned
_LENGTHS = (16, 36)  # decisions in a plan
_LONGEST = 150  # where the return is by replay, a plan is about as long as that, up to this
_SAME_STYLE = 0.5  # of plans have the style that found their cell
_STEP_BACK = {"usual": 0.15, "frontier": 0.5, "footings": 0}  # of plans start before their cell
_STEPS, _MOST_BACK = 4, 40  # by up to so many decisions for each try, and in all
_ROUTED, _ROUTE = 0.6, 30  # of plans follow a route first, if there is one; its usual decisions
_TO_EVENT = 0.6  # of routes lead first to a new place at which something has happened before
_REPEATED, _PHRASE = (0.05, 0.3), 4  # of plans, and of a record's, repeat so many last actions
_NEW_SEED = 0.02  # of plans start another episode, for the faults that need some luck
_MOST_SEEDS = 32

Listener = Callable[[Outing, list[Visit]], None]


class _Order(NamedTuple):
    job: Job
    choice: Choice | None
    style: Style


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
        self._routes = Routes()
        self.decisions = 0
        """This counts the new ones, and none of those by which it returned."""
        self.quiet = 0
        """So many of them have come since the last discovery."""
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
        inner._routes = self._routes
        return inner

    def open(self, goes_on: Callable[[], bool]) -> None:
        """Play at random from the origin, to learn the game's variables. Then tap each button."""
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
        taps = (Job(self.origin, plan) for plan in self.planner.taps() if goes_on())
        for outing in self._scouts.play(taps):
            self._take(outing, None)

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
        orders: deque[tuple[Choice | None, Style]] = deque()

        def jobs() -> Iterator[Job]:
            while goes_on():
                job, choice, style = self._order()
                orders.append((choice, style))
                yield job

        for outing in self._scouts.play(jobs()):
            (choice, style), growth = orders.popleft(), self.archive.growth
            visits = self._take(outing, style)
            if outing.seen and (last := outing.seen[-1].step).decisions:
                played = outing.frames * last.decisions / last.frames
                self._returned += 0.05 * (played - len(outing.seen) - self._returned)
            if choice:
                costly, gain = outing.slow or bool(outing.crash), self.archive.growth - growth
                self.archive.note_outcome(choice, visits, gain, costly)
                if style.button is not None:
                    choice.territory.note_taps(visits, style.button)

    def _order(self) -> _Order:
        rng, way, route = self._rng, self.origin, list[int]()
        style, choice = self.planner.style(), None
        if self.seeds > 1 and rng.random() < _NEW_SEED:
            way = way._replace(seed=way.seed + int(rng.integers(self.seeds)))
        elif choice := self.archive.choose():
            cell, back = choice.cell, 0
            if cell.style and rng.random() < _SAME_STYLE / cell.tries**0.5:
                style = cell.style
            if cell.doomed or rng.random() < _STEP_BACK.get(choice.tier, _STEP_BACK["usual"]):
                back = int(rng.integers(min(_STEPS * (1 + cell.tries), _MOST_BACK)))
            else:
                route = self._first_actions(choice, style.button)
            if choice.tier == "footings":
                style = style._replace(button=None)
            way = cell.whole.cut(max(cell.length - back, len(self.origin.actions)))
        length = int(rng.integers(*_LENGTHS))
        length = max(length - len(route), length // 3, min(round(self._returned), _LONGEST))
        # Much of a game comes only with time, but nothing in its menus does.
        is_long = bool(choice and choice.tier == "aims" and not self.planner.menus)
        length = max(length, _LONGEST * is_long)
        position = tuple(axis.name for axis in self.cells.variables.axes)
        plan, turns = self.planner.turning(style, length, route, position)
        job = Job(way, plan, self.patience, hurried=True, detailed=not is_long, turns=turns)
        return _Order(job, choice, style)

    def _first_actions(self, choice: Choice, button: int | None) -> list[int]:
        """A plan may begin with a leap, with more of what led to its cell, or with a route."""
        rng, cell = self._rng, choice.cell
        if choice.tier == "footings":
            return self.planner.leap(cell.tries)
        if cell.length and rng.random() < _REPEATED[choice.tier == "records"]:
            last = cell.way.actions[-int(rng.integers(1, _PHRASE + 1)) :].tolist()
            return list(islice(cycle(last if len(set(last)) > 1 else [0, last[0]]), _ROUTE))
        if cell.position and choice.tier != "frontier" and rng.random() < _ROUTED:
            return self._route(cell.position, choice.territory, button)
        return []

    def _route(self, start: Position, territory: Territory, button: int | None) -> list[int]:
        """Repeat an event at a place that is new to the territory, or tour the nearest such places.

        With a button, a place is new until that has been tapped there. So an item is used
        everywhere, and not only where the player happened to go first.
        """
        routes, passed, tour = self._routes, set[Hashable](), list[int]()

        def is_new(place: Hashable) -> bool:
            return place not in passed and not territory.has_seen(place, button)

        events = [*filter(is_new, routes.event_places)]
        if events and self._rng.random() < _TO_EVENT:
            target = events[self._rng.integers(len(events))]
            actions, way = routes.route(start, lambda at, p: p == target and at in routes.events)
            if actions:
                return [*actions, *routes.events[way[-1]]]
        while len(tour) < _ROUTE:
            actions, way = routes.route(start, lambda _, place: is_new(place))
            if not actions:
                break
            tour, start = tour + actions, way[-1]
            passed.update(map(routes.place, way))
        return tour

    def _take(self, outing: Outing, style: Style | None) -> list[Visit]:
        self.cells.variables.learn(outing)
        if self.decisions >= self._refit_at:  # play may begin only after a menu or a countdown
            self._refit_at = 2 * self.decisions
            self.cells.variables.find_place()
        visits = self.cells.visits(outing)
        self._note(outing, visits, style)
        return visits

    def _note(self, outing: Outing, visits: list[Visit], style: Style | None) -> None:
        decisions, discoveries = max(len(outing.seen) - 1, 1), self.archive.discoveries
        self.decisions += decisions
        self.archive.note_lines(outing.last_lines)
        self.planner.hear(visits)
        self._routes.hear(visits)
        self.archive.add(visits, style, [self._aim(visit) for visit in visits])
        self.quiet = self.quiet + decisions if self.archive.discoveries == discoveries else 0
        self._listener(outing, visits)


def _while(plans: Iterable[Actions], goes_on: Callable[[], bool]) -> Iterator[Actions]:
    """The first comes in any case."""
    for plan in plans:
        yield plan
        if not goes_on():
            return
