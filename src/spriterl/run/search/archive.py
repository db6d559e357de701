"""The archive holds the shortest way to each cell, and chooses where to explore from next.

One kind of cell cannot serve every game. The place alone misses a door that a key has opened, and
the place with all variables drowns in their combinations. So cells lie in *territories*: all
places; the places seen with a key in hand, or with any other fact; those seen in one whole context;
and several of cells that are no places. A tier of territories is drawn first, then a territory
that still grows, and then one of its seldom-seen cells.
"""

import math
import re
from collections import Counter
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypeVar

import numpy as np

from spriterl.run.search.cells import PLAYING, Context, Fact, Position, Visit
from spriterl.run.search.plans import Style
from spriterl.run.search.scout import THUMBNAIL
from spriterl.run.search.variables import MOST_VALUES, VariableModel, is_number
from spriterl.run.search.ways import Way

MOST_CELLS, MOST_TERRITORIES, MOST_CELLS_IN_ONE = 200_000, 1000, 4000
_SHARES = {  # of the tries, before each is weighed by what it promises
    "frontier": 1,  # the places that are furthest from the start
    "footings": 2,  # the same where the player stands, to a part of a stride
    "places": 3,
    "facts": 6,
    "contexts": 3,
    "firsts": 1,  # the first visit with a line, a value, a set of small values or a colour
    "records": 2,  # the extremes of the place and of the slow numbers
    "aims": 1,  # the best score, or the nearest to the goal
}
_FAR = ("frontier", "footings")
_FIRSTS = {"lines": 4, "values": 1, "details": 1, "extremes": 1, "tiles": 0.5}
_WITH_NEW_LINE = 3  # the weight of a fact that came with a new line, beside one that did not
_DETAIL = 0.1  # that of one about an item of a list, or about another object's position
_EXTREME = 10  # that of a number's furthest value so far, beside one on the way there
_FACTS_AT_ONCE = 2  # that get territories: a new level changes dozens of variables together
_GROWTH, _DECAY, _STALE = 0.3, 0.85, 0.05  # of freshness: at a new cell, at a try, and its floor
_NEARER, _DOOMED = 0.7, 0.3  # the weights of the next nearer place, and of a cell before a death
_THOROUGH = 6  # tries, in which most actions can be held from a footing
_PARTS, _HARD = 4, 4  # parts of a stride; and what a frontier promises at which all play dies
_COUNTER = 6  # values, past which a variable is a mere count, and its facts weigh less
_SHALLOW = 0.1  # the weight of a cell near the start, beside the deepest
_NEW = 8  # tries, after which a territory has half of its weight
_TIER_MEMORY, _TIER_FLOOR = 0.9, 0.06  # of the running share of a tier's tries that find something
_FIRST_AIMS = 2.0  # at first, long plays from the best score find most
_KNOWN_PLACE = 0.05  # of what a new place is worth
_RECORD = 0.2  # the same, for a slow number's new extreme: one that climbs is followed up
_FEW_CONTEXTS = 100  # past so many, a new one is a mere combination, and is worth ever less
_USUAL_TRY = 30  # decisions: a longer try must find more to be worth as much
_DOOM = 6  # decisions before a death, in which it is probably too late
_T = TypeVar("_T")


@dataclass(slots=True)
class Cell:
    whole: Way
    length: int
    style: Style | None
    """This is the style of the play that found it."""
    doomed: bool
    position: Position | None
    context: Context
    visits: int = 1
    tries: int = 0

    @property
    def way(self) -> Way:
        return self.whole.cut(self.length)


@dataclass(slots=True)
class Territory:
    boost: float = 1
    fact: Fact | None = None
    cells: dict[Hashable, Cell] = field(default_factory=dict)
    freshness: float = 1
    tries: int = 0
    tapped: set[tuple[int, Hashable]] = field(default_factory=set)
    """The tries in it have tapped each of these buttons at that place."""

    def note_taps(self, visits: Sequence[Visit], button: int) -> None:
        if len(self.tapped) > MOST_CELLS_IN_ONE:
            self.tapped.clear()
        self.tapped.update((button, v.place) for v in visits if v.seen.step.action == button)

    def has_seen(self, place: Hashable, button: int | None) -> bool:
        """Whether play has been at a place and, if a button is given, has tapped it there."""
        return place in self.cells if button is None else (button, place) in self.tapped


class Choice(NamedTuple):
    tier: str
    cell: Cell
    territory: Territory
    """What this has seen is nothing new from the cell."""


class _Arrival(NamedTuple):
    """This is what each cell of one visit is made from."""

    whole: Way
    length: int
    style: Style | None
    doomed: bool
    position: Position | None
    context: Context


class Archive:
    def __init__(self, variables: VariableModel, rng: np.random.Generator) -> None:
        self._variables, self._rng = variables, rng
        self.places, self._records, self._aims = Territory(), Territory(), Territory()
        self.facts: dict[Any, Territory] = {}
        self._footings = Territory()
        """These are where the player stands, told apart as finely as a hard jump needs."""
        self._contexts: dict[Hashable, Territory] = {}
        self._firsts = {name: Territory(boost) for name, boost in _FIRSTS.items()}
        self.lines: dict[str, set[int]] = {}
        """These have run, by their file."""
        self.cells = 0
        self.discoveries = 0
        """This counts the places, contexts and lines that it has been the first to see."""
        self.growth = 0.0
        """This counts new lines, places, facts and contexts, and a little for lesser news."""
        self._yields = dict.fromkeys(_SHARES, 0.5) | {"aims": _FIRST_AIMS}
        self._frontier_deaths = 0.0
        self._known_facts: set[Fact] = set()
        self._values: Counter[str] = Counter()
        self._extremes: dict[Hashable, float] = {}
        self._tiles = np.zeros((THUMBNAIL**2, 512), bool)  # the colours that each pixel has had
        self._met: set[int] = set()  # the cells of the present outing

    def choose(self) -> Choice | None:
        if not self.places.cells:
            return None
        tiers = {
            "frontier": [self.places],
            "footings": [self._footings],
            "places": [self.places],
            "facts": [t for fact, t in self.facts.items() if fact[0] in self._variables.slow],
            "contexts": list(self._contexts.values()),
            "firsts": list(self._firsts.values()),
            "records": [self._records],
            "aims": [self._aims],
        }
        filled = {name: [t for t in tier if t.cells] for name, tier in tiers.items()}
        names = [name for name in filled if filled[name]]
        promise = self._promise(filled["facts"])
        tier = self._draw(names, [_SHARES[name] * (_TIER_FLOOR + promise[name]) for name in names])
        territory = self._draw(filled[tier], [self._weight(t) for t in filled[tier]])
        cells = list(territory.cells.values())
        start = next(iter(self.places.cells.values())).position
        weights = _furthest(cells, start) if tier in _FAR and start else _seldom_seen(cells)
        cell = self._draw(cells, weights)
        territory.tries, territory.freshness = territory.tries + 1, territory.freshness * _DECAY
        cell.tries += 1
        if tier not in ("places", "facts"):
            territory = self._contexts.get(cell.context, self.places)
        return Choice(tier, cell, territory)

    def _promise(self, facts: list[Territory]) -> dict[str, float]:
        """Each tier promises what it has lately found. Two promise more than that.

        A fact that has hardly been tried may open anything. A frontier at which play dies may be a
        hard jump, which takes many tries.
        """
        untried = _NEW * max(map(self._weight, facts), default=0) / _EXTREME
        more = dict.fromkeys(_FAR, _HARD * self._frontier_deaths)
        more["facts"] = min(untried, 1) * (1 - self._frontier_deaths)
        return {tier: found + more.get(tier, 0) for tier, found in self._yields.items()}

    def note_outcome(
        self, choice: Choice, visits: Sequence[Visit], gain: float, costly: bool
    ) -> None:
        """A cell from which play soon dies gives way to another. A costly one is shunned."""
        cell, tier = choice.cell, choice.tier
        tries = max(visits[-1].length - visits[0].length, _USUAL_TRY) / _USUAL_TRY if visits else 1
        surprise = min(gain / tries, 1) - self._yields[tier]
        self._yields[tier] += (1 - _TIER_MEMORY**tries) * surprise
        if choice.tier in _FAR:
            died = any(visit.died or visit.has_fallen for visit in visits)
            self._frontier_deaths += (1 - _TIER_MEMORY) * (died - self._frontier_deaths)
        elif not visits or any(v.died and 0 <= v.length - cell.length <= _DOOM for v in visits):
            cell.doomed = True
        cell.tries += _DOOM * costly

    def _weight(self, territory: Territory) -> float:
        weight = territory.boost * (_STALE + territory.freshness) / (_NEW + territory.tries)
        if not (fact := territory.fact):
            return weight
        return weight * self._rarity(fact) * (_EXTREME if self._variables.is_extreme(*fact) else 1)

    def _rarity(self, fact: Fact) -> float:
        return min(_COUNTER / self._variables.count(fact[0]), 1) ** 2

    def _draw(self, items: Sequence[_T], weights: Sequence[float]) -> _T:
        sums = np.cumsum(weights)
        return items[int(np.searchsorted(sums, self._rng.random() * sums[-1]))]

    def add(self, visits: Sequence[Visit], style: Style | None, aims: Sequence[float]) -> None:
        """Take in an outing. `aims` has a number for each visit, which is to be made highest."""
        self._met = set()
        deaths = [visit.length for visit in visits if visit.died]
        last: Visit | None = None
        for visit, aim in zip(visits, aims, strict=True):
            new_lines = self.note_lines(visit.seen.insight.lines)
            if visit.seen.step.over:
                break
            dying = any(0 < death - visit.length <= _DOOM for death in deaths)
            doomed = dying or visit.ending is not None or visit.has_fallen
            arrival = _Arrival(
                visit.whole, visit.length, style, doomed, visit.position, visit.context
            )
            if visit.place == PLAYING:  # from there a game may be paused, or played to its end
                self._enter(self.places, PLAYING, arrival)
                self._add_record(self._aims, "aim", aim, arrival)
                last = None
                continue
            self._add_firsts(visit, arrival, new_lines)
            if not last or visit.context != last.context:
                self._add_facts(visit.context, visits[-1].context, new_lines > 0)
            if not last or (visit.place, visit.context) != (last.place, last.context):
                self._add_place(visit, arrival)
            if not (visit.ending or visit.has_fallen):
                self._add_footing(visit, last, arrival)
                self._add_record(self._aims, "aim", aim, arrival)
                self._add_records(visit, arrival)
            last = visit
        self._make_room()

    def note_lines(self, lines: Mapping[str, frozenset[int]]) -> int:
        """Count those that are new."""
        count = 0
        for file, numbers in lines.items():
            known = self.lines.setdefault(file, set())
            count -= len(known)
            known |= numbers
            count += len(known)
        self.discoveries += count > 0
        self.growth += count > 0
        return count

    def _add_firsts(self, visit: Visit, arrival: _Arrival, new_lines: int) -> None:
        firsts, thumbnail = self._firsts, visit.seen.thumbnail
        if new_lines:
            self._enter(firsts["lines"], self.discoveries, arrival)
        for name, value in (visit.seen.changes or {}).items():
            if name in self._variables.few_valued or name in self._variables.slow:
                known = (name, value) in firsts["values"].cells
                if known or self._values[name] < MOST_VALUES:
                    self._values[name] += self._enter(firsts["values"], (name, value), arrival)
        self._enter(firsts["details"], visit.details, arrival)
        assert thumbnail is not None
        colours = (thumbnail >> 5).reshape(-1, 3) @ np.array([64, 8, 1])
        if new := np.flatnonzero(~self._tiles[np.arange(len(colours)), colours]).tolist():
            self._tiles[new, colours[new]] = True
            self._enter(firsts["tiles"], (new[0], int(colours[new[0]])), arrival)

    def _add_facts(self, context: Context, final: Context, with_new_line: bool) -> None:
        """Of the facts that come together, those that last to the `final` context come first."""
        count = self._variables.count
        new = [fact for fact in context - self._known_facts if count(fact[0]) < MOST_VALUES]
        self._known_facts.update(new)
        new.sort(key=lambda fact: (_is_detail(fact[0]), fact not in final, count(fact[0]), fact[0]))
        for fact in new[:_FACTS_AT_ONCE]:
            boost = _DETAIL if _is_detail(fact[0]) else _WITH_NEW_LINE if with_new_line else 1
            self.facts[fact] = Territory(boost, fact)
            self.growth += min(boost, 1) * self._rarity(fact)
        if context and context not in self._contexts:
            # More facts of note tend to mean more progress, as with both keys in hand.
            noted = sum(self.facts[fact].boost > 1 for fact in context if fact in self.facts)
            self._contexts[context] = Territory((1 + noted) ** 2)
            self.discoveries += 1
            self.growth += min(_FEW_CONTEXTS / len(self._contexts), 1) ** 2

    def _add_place(self, visit: Visit, arrival: _Arrival) -> None:
        is_new = self._enter(self.places, visit.place, arrival)
        self.discoveries += is_new
        self.growth += is_new
        for fact in visit.context:
            territory = self.facts.get(fact)
            if territory and self._enter(territory, visit.place, arrival):
                self.growth += _KNOWN_PLACE * min(territory.boost, 1) * self._rarity(fact)
        if territory := self._contexts.get(visit.context):
            self._enter(territory, visit.place, arrival)

    def _add_footing(self, visit: Visit, last: Visit | None, arrival: _Arrival) -> None:
        """Note a step that kept its height. The very edge of a pit is no lost cause."""
        if last and last.position and visit.position and visit.position[1] == last.position[1]:
            axes = self._variables.axes
            across, down = visit.position
            key = _PARTS * across // axes[0].stride, down // axes[:2][-1].cell
            self._enter(self._footings, key, arrival._replace(doomed=False))

    def _add_records(self, visit: Visit, arrival: _Arrival) -> None:
        """Keep the way to each number's highest and lowest value, where overflows lie."""
        model = self._variables
        for name, value in (visit.seen.changes or {}).items():
            if isinstance(value, float) and is_number(value) and model.has_changed(name):
                leads = name in model.slow and not _is_detail(name)
                is_axis = any(axis.name == name for axis in model.axes)
                records = self._records if leads or is_axis else self._firsts["extremes"]
                for key, height in (((name, "highest"), value), ((name, "lowest"), -value)):
                    self.growth += _RECORD * (leads and height > self._extremes.get(key, math.inf))
                    self._add_record(records, key, height, arrival)

    def _add_record(self, records: Territory, key: Hashable, value: float, how: _Arrival) -> None:
        if value > (before := self._extremes.get(key, -math.inf)):
            self._extremes[key] = value
            self.cells -= records.cells.pop(key, None) is not None
            self._enter(records, key, how)
        elif value == before and records is self._aims:
            self._enter(records, key, how)

    def _enter(self, territory: Territory, key: Hashable, arrival: _Arrival) -> bool:
        """Note a visit to a cell, and tell whether the cell is new."""
        cell = territory.cells.get(key)
        if cell is None:
            cell = territory.cells[key] = Cell(*arrival)
            self._met.add(id(cell))
            territory.freshness += _GROWTH * (1 - territory.freshness)
            if len(territory.cells) > MOST_CELLS_IN_ONE:
                del territory.cells[next(iter(territory.cells))]
            else:
                self.cells += 1
            return True
        if id(cell) not in self._met:
            self._met.add(id(cell))
            cell.visits += 1
        if (arrival.doomed, arrival.length) < (cell.doomed, cell.length):
            cell.whole, cell.length, cell.style, cell.doomed, cell.position, cell.context = arrival
        return False

    def _make_room(self) -> None:
        """Past a cap, the territories that are least likely to be drawn go."""
        for tier in (self._contexts, self.facts):
            while tier and (len(tier) > MOST_TERRITORIES or self.cells > MOST_CELLS):
                least = sorted(tier, key=lambda key: self._weight(tier[key]))
                for key in least[: len(least) // 10 + 1]:
                    self.cells -= len(tier.pop(key).cells)


def _is_detail(name: str) -> bool:
    return bool(re.search(r"\].|\.d?[xy]$|^[a-z_](\.|$)", name))


def _seldom_seen(cells: list[Cell]) -> list[float]:
    """Weigh cells by how little they have been seen and tried, and a little by their depth."""
    deepest = max(cell.length for cell in cells) + 1
    return [
        (_SHALLOW + (cell.length / deepest) ** 4)
        * (_DOOMED if cell.doomed else 1)
        / (cell.visits + 2 * cell.tries) ** 2
        for cell in cells
    ]


def _furthest(cells: list[Cell], start: Position) -> list[float]:
    """Weigh cells by their distance from the start, however often they have been seen."""
    distances = np.array([math.dist(cell.position or start, start) for cell in cells])
    ranks = (-distances).argsort(kind="stable").argsort().tolist()
    return [
        _NEARER**rank / (1 + (cell.tries / _THOROUGH) ** 3)
        for rank, cell in zip(ranks, cells, strict=True)
    ]
