"""States that may be dead ends, by what the search has seen after them. `dead_ends` tries them."""

from collections import Counter
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from spriterl.run.search.cells import FALLEN, Context, Visit
from spriterl.run.search.ways import Way

MOST_NODES = 50_000  # of each kind
_INPUTS = 20  # changes of action after a cell, before it is suspect
_RATIO, _WARY, _MOST_RATIO = 2, 1.2, 6  # of those to its places: at first, per trial, and at most
_STEPS = 200  # in contexts that have never led to an end, before they are suspect
_NEW_FACT = 4  # the weight of those with a fact that no other context has


class Lead(NamedTuple):
    way: Way
    context: Context
    place: Hashable = None


@dataclass(slots=True)
class _Reach:
    whole: Way
    length: int
    places: set[Hashable] = field(default_factory=set)
    inputs: int = 0


class Traps:
    """A cell is suspect if much play after it has stayed in a few places, and has never ended."""

    def __init__(self) -> None:
        self._reach: dict[tuple[Context, Hashable], _Reach] = {}
        self._ratio: float = _RATIO
        self._free: set[int] = set()  # hashes of the cells that are no longer suspect

    def hear(self, visits: Sequence[Visit], ends: Sequence[bool], wide: int) -> None:
        """`wide` is the number of places that no trap has."""
        later: set[Hashable] = set()
        inputs, ended, noted = 0, False, set[Hashable]()
        futures = []
        for number in reversed(range(len(visits))):
            visit = visits[number]
            later.add(visit.place)
            ended |= ends[number]
            inputs += number > 0 and visit.seen.step.action != visits[number - 1].seen.step.action
            futures.append((visit, None if ended else set(later), inputs))
        for visit, places, inputs in reversed(futures):
            key = visit.context, visit.place
            if key in noted or hash(key) in self._free:
                continue
            noted.add(key)
            reach = self._reach.setdefault(key, _Reach(visit.whole, visit.length))
            reach.places |= places or set()
            reach.inputs += inputs
            if places is None or len(reach.places) >= wide:
                self.clear(*key)
        while len(self._reach) > MOST_NODES:
            del self._reach[next(iter(self._reach))]

    def clear(self, context: Context, place: Hashable) -> None:
        self._reach.pop(key := (context, place), None)
        if len(self._free) > 10 * MOST_NODES:
            self._free.clear()
        self._free.add(hash(key))

    def lead(self, known: set[Hashable], only_falls: bool) -> Lead | None:
        """Give the likeliest that is in none of the `known` places."""
        ratios = {
            key: reach.inputs / len(reach.places)
            for key, reach in self._reach.items()
            if reach.inputs >= max(_INPUTS, self._ratio * len(reach.places))
            and key[1] not in known
            and (key[1] == FALLEN or not only_falls)
        }
        if not ratios:
            return None
        self._ratio = min(self._ratio * _WARY, _MOST_RATIO)  # most trials acquit, and all cost time
        reach = self._reach[key := max(ratios, key=ratios.__getitem__)]
        return Lead(reach.whole.cut(reach.length), *key)


@dataclass(slots=True)
class _Stage:
    whole: Way
    length: int
    parent: Context | None
    earlier: set[Context] = field(default_factory=set)
    steps: int = 0


class Locks:
    """A context is suspect if no play has led from it to an end, as once a key has been wasted."""

    def __init__(self) -> None:
        self._stages: dict[Context, _Stage] = {}
        self.live: set[Context] = set()
        """An end has been reached from each of these."""
        self._judged: set[Context] = set()
        self._dead: list[Context] = []

    def hear(self, visits: Sequence[Visit], ends: Sequence[bool]) -> None:
        before: Context | None = None
        for visit, end in zip(visits, ends, strict=True):
            if visit.context not in self._stages and len(self._stages) >= MOST_NODES:
                return
            new = _Stage(visit.whole, visit.length, before)
            stage = self._stages.setdefault(visit.context, new)
            stage.steps += 1
            if before is not None and before != visit.context:
                stage.earlier.add(before)
                if visit.context in self.live:
                    self._enliven(before)
            if end:
                self._enliven(visit.context)
            before = visit.context

    def _enliven(self, context: Context) -> None:
        waiting = [context]
        while waiting:
            if (context := waiting.pop()) not in self.live:
                self.live.add(context)
                waiting += self._stages[context].earlier

    def clear(self, context: Context) -> None:
        self._judged.add(context)

    def note_dead(self, context: Context) -> Context:
        """Give the facts that made a dead end of it. No context that has them is suspect again."""
        parent = self._stages[context].parent if context in self._stages else None
        entered = context - (parent or Context())
        cause = entered.difference(*self.live) or entered or context
        self._dead.append(cause)
        return cause

    def lead(self) -> Lead | None:
        """Give the first context of the line of suspect ones in which play has been longest."""
        first: dict[Context, Context] = {}
        steps: Counter[Context] = Counter()
        for context, stage in self._stages.items():  # each comes after its parent
            if context not in self.live and context not in self._judged:
                first[context] = first.get(stage.parent, context) if stage.parent else context
                steps[first[context]] += stage.steps
        usual = set().union(*self.live)
        weights = {
            context: count * (1 if context <= usual else _NEW_FACT)
            for context, count in steps.items()
            if count >= _STEPS and not any(facts <= context for facts in self._dead)
        }
        if not weights:
            return None
        stage = self._stages[context := max(weights, key=weights.__getitem__)]
        return Lead(stage.whole.cut(stage.length), context)
