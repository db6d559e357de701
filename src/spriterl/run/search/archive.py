"""The archive holds the shortest way to each cell, and chooses where to explore from next.

One kind of cell cannot serve every game. The place alone misses a door that a key has opened, and
the place with all variables drowns in their combinations. So cells lie in *territories*: all
places; the places seen with a key in hand, or with any other fact; those seen in one whole context;
and several of cells that are no places. A tier of territories is drawn first, then a territory
that still grows, and then one of its seldom-seen cells.
"""

import math
from collections import Counter
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, TypeVar

import numpy as np

from spriterl.run.search.cells import Context, Fact, Visit
from spriterl.run.search.plans import Style
from spriterl.run.search.scout import THUMBNAIL
from spriterl.run.search.variables import MOST_VALUES, VariableModel, is_number
from spriterl.run.search.ways import Way

MOST_CELLS, MOST_TERRITORIES, MOST_CELLS_IN_ONE = 200_000, 1000, 4000
_SHARES = {"places": 3, "facts": 5, "contexts": 1.5, "firsts": 2, "records": 1, "aims": 1}
_FIRSTS = {"lines": 4, "values": 1, "details": 1, "tiles": 0.5}  # their weights in that tier
_WITH_NEW_LINE = 5  # the weight of a fact that came with a new line, beside one that did not
_FACTS_AT_ONCE = 3  # that get territories: a new level changes dozens of variables together
_GROWTH, _DECAY, _STALE = 0.3, 0.85, 0.05  # of freshness: at a new cell, at a try, and its floor
_DOOM = 6  # decisions before a death, in which it is probably too late
_T = TypeVar("_T")


@dataclass(slots=True)
class Cell:
    whole: Way
    length: int
    style: Style | None
    """This is the style of the play that found it."""
    doomed: bool
    visits: int = 1
    tries: float = 0

    @property
    def way(self) -> Way:
        return self.whole.cut(self.length)

    @property
    def weight(self) -> float:
        return (0.3 if self.doomed else 1) / (self.visits + 2 * self.tries) ** 2


@dataclass(slots=True)
class Territory:
    boost: float = 1
    variable: str | None = None
    """This is the variable of its fact."""
    cells: dict[Hashable, Cell] = field(default_factory=dict)
    freshness: float = 1
    tries: int = 0


class Choice(NamedTuple):
    territory: Territory
    cell: Cell


class _Arrival(NamedTuple):
    """This is what each cell of one visit is made from."""

    whole: Way
    length: int
    style: Style | None
    doomed: bool


class Archive:
    def __init__(self, variables: VariableModel, rng: np.random.Generator) -> None:
        self._variables, self._rng = variables, rng
        self.places, self._records, self._aims = Territory(), Territory(), Territory()
        self.facts: dict[Hashable, Territory] = {}
        self._contexts: dict[Hashable, Territory] = {}
        self._firsts = {name: Territory(boost) for name, boost in _FIRSTS.items()}
        self.lines: dict[str, set[int]] = {}
        """These have run, by their file."""
        self.cells = 0
        self.discoveries = 0
        """This counts the places, contexts and lines that it has been the first to see."""
        self._known_facts: set[Fact] = set()
        self._values: Counter[str] = Counter()
        self._extremes: dict[Hashable, float] = {}
        self._tiles = np.zeros((THUMBNAIL**2, 512), bool)  # the colours that each pixel has had
        self._met: set[int] = set()  # the cells of the present outing

    def choose(self) -> Choice | None:
        tiers = {
            "places": [self.places],
            "facts": [t for t in self.facts.values() if t.variable in self._variables.slow],
            "contexts": list(self._contexts.values()),
            "firsts": list(self._firsts.values()),
            "records": [self._records],
            "aims": [self._aims],
        }
        filled = {name: [t for t in tier if t.cells] for name, tier in tiers.items()}
        if not (names := [name for name in filled if filled[name]]):
            return None
        shares = [_SHARES[n] * max(_STALE + t.freshness for t in filled[n]) for n in names]
        tier = filled[self._draw(names, shares)]
        territory = self._draw(tier, [self._weight(t) for t in tier])
        cells = list(territory.cells.values())
        cell = self._draw(cells, [cell.weight for cell in cells])
        territory.tries, territory.freshness = territory.tries + 1, territory.freshness * _DECAY
        cell.tries += 1
        return Choice(territory, cell)

    def _weight(self, territory: Territory) -> float:
        rivals = self._variables.count(territory.variable) if territory.variable else 1
        fresh = (_STALE + territory.freshness) ** 2
        return territory.boost * fresh / math.sqrt((1 + territory.tries) * rivals)

    def _draw(self, items: Sequence[_T], weights: Sequence[float]) -> _T:
        sums = np.cumsum(weights)
        return items[int(np.searchsorted(sums, self._rng.random() * sums[-1]))]

    def add(self, visits: Sequence[Visit], style: Style | None, aims: Sequence[float]) -> None:
        """Take in an outing. `aims` has a number for each visit, which is to be made highest."""
        self._met = set()
        deaths = [visit.length for visit in visits if visit.died]
        last: Visit | None = None
        for visit, aim in zip(visits, aims, strict=True):
            new_lines = self._note_lines(visit)
            if visit.seen.step.over:
                break
            dying = any(0 < death - visit.length <= _DOOM for death in deaths)
            doomed = dying or visit.ending is not None or visit.has_fallen
            arrival = _Arrival(visit.whole, visit.length, style, doomed)
            self._add_firsts(visit, arrival, new_lines)
            if not last or visit.context != last.context:
                self._add_facts(visit.context, new_lines > 0)
            if not last or (visit.place, visit.context) != (last.place, last.context):
                self._add_place(visit, arrival)
            if not (visit.ending or visit.has_fallen):
                self._add_record(self._aims, "aim", aim, arrival)
                self._add_records(visit, arrival)
            last = visit
        self._make_room()

    def _note_lines(self, visit: Visit) -> int:
        """Count those that are new."""
        count = 0
        for file, numbers in visit.seen.insight.lines.items():
            known = self.lines.setdefault(file, set())
            count -= len(known)
            known |= numbers
            count += len(known)
        self.discoveries += count > 0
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

    def _add_facts(self, context: Context, with_new_line: bool) -> None:
        count = self._variables.count
        new = [fact for fact in context - self._known_facts if count(fact[0]) < MOST_VALUES]
        self._known_facts.update(new)
        new.sort(key=lambda fact: (count(fact[0]), len(fact[0]), fact[0]))
        for fact in new[:_FACTS_AT_ONCE]:
            self.facts[fact] = Territory(_WITH_NEW_LINE if with_new_line else 1, fact[0])
        if context and context not in self._contexts:
            # More facts of note tend to mean more progress, as with both keys in hand.
            noted = sum(self.facts[fact].boost > 1 for fact in context if fact in self.facts)
            self._contexts[context] = Territory((1 + noted) ** 2)
            self.discoveries += 1

    def _add_place(self, visit: Visit, arrival: _Arrival) -> None:
        self.discoveries += self._enter(self.places, visit.place, arrival)
        for fact in visit.context:
            if territory := self.facts.get(fact):
                self._enter(territory, visit.place, arrival)
        if territory := self._contexts.get(visit.context):
            self._enter(territory, visit.place, arrival)

    def _add_records(self, visit: Visit, arrival: _Arrival) -> None:
        """Keep the way to each number's highest and lowest value, where overflows lie."""
        for name, value in (visit.seen.changes or {}).items():
            if isinstance(value, float) and is_number(value) and self._variables.has_changed(name):
                self._add_record(self._records, (name, "highest"), value, arrival)
                self._add_record(self._records, (name, "lowest"), -value, arrival)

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
            cell.whole, cell.length, cell.style, cell.doomed = arrival
        return False

    def _make_room(self) -> None:
        """Past a cap, the territories that are least likely to be drawn go."""
        for tier in (self._contexts, self.facts):
            while tier and (len(tier) > MOST_TERRITORIES or self.cells > MOST_CELLS):
                least = sorted(tier, key=lambda key: self._weight(tier[key]))
                for key in least[: len(least) // 10 + 1]:
                    self.cells -= len(tier.pop(key).cells)


def note_outcome(cell: Cell, visits: Sequence[Visit], costly: bool) -> None:
    """A cell from which play soon dies gives way to the next arrival. A `costly` one is shunned."""
    if not visits or any(v.died and v.length - cell.length <= _DOOM for v in visits):
        cell.doomed = True
    cell.tries += _DOOM * costly
