"""How far the search has got: to the goal or near it, to a win, and where it went and died."""

import builtins
import linecache
import math
import re
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass
from keyword import iskeyword

from spriterl.core.errors import SpriterlError
from spriterl.run.search.cells import Context, Position, Visit
from spriterl.run.search.goal import Goal, Values
from spriterl.run.search.scout import Outing
from spriterl.run.search.shrinking import Test
from spriterl.run.search.ways import Way

MOST_MARKS = 50_000


class GoalWatch:
    """`way` is the shortest to the goal, and `nearest` has the values that came closest."""

    def __init__(self, goal: Goal) -> None:
        self.goal = goal
        self.way: Way | None = None
        self.frames = 0
        """The search had played so many when it first got there."""
        self.nearest: Values = {}
        self.error: str | None = "the game never got as far as a step"
        """This says why the goal has had no value, until it has had one."""

    def hear(self, outing: Outing, frames: int) -> None:
        goal = self.goal
        for values in (seen.insight.values for seen in outing.seen):
            if isinstance(value := values.get(goal.text), str):
                self.error = self.error and value
            elif value is not None:
                self.error = None
                if not self.nearest or goal.nearness(values) > goal.nearness(self.nearest):
                    self.nearest = values
        length = self.test(outing, [])
        if length is not None and (not self.way or length < len(self.way.actions)):
            self.way, self.frames = outing.way.cut(length), self.frames or frames

    def test(self, outing: Outing, visits: list[Visit]) -> int | None:
        there = (seen for seen in outing.seen if self.goal.holds(seen.insight.values))
        return next((seen.step.decisions for seen in there), None)

    def refuse_if_misspelt(self, files: Iterable[str]) -> None:
        """A name may appear only in a later level. One that no source has never will."""
        source = "".join(line for file in files for line in linecache.getlines(file))
        code = re.sub(r"""(["']).*?\1""", "", self.goal.text)
        names = {name for name in re.findall(r"\b[^\W\d]\w*", code) if not iskeyword(name)}
        unknown = names - set(re.findall(r"\w+", source)) - set(dir(builtins))
        if unknown or "nothing called" not in (self.error or ""):
            self.refuse_if_valueless()

    def refuse_if_valueless(self, note: str = "") -> None:
        if self.error:
            raise SpriterlError(
                f"the goal {self.goal.text} cannot be evaluated: {self.error:.300}{note}"
            )


@dataclass
class Death:
    """These are the deaths in one cell, with the shortest way to one."""

    context: Context
    position: Position | None
    way: Way
    count: int = 0


class Trails:
    """It counts the visits and deaths of one seed's episodes, whose world is one."""

    def __init__(self, seed: int, goal: Goal | None) -> None:
        self._seed, self._goal = seed, goal
        self.visits: Counter[tuple[Context, Position]] = Counter()
        self.deaths: dict[Hashable, Death] = {}
        self.win: Way | None = None
        self._start: Position | None = None
        self._furthest: tuple[float, Visit] | None = None

    def hear(self, visits: Sequence[Visit]) -> None:
        for number, visit in enumerate(visits):
            if visit.ending == "won" and (not self.win or visit.length < len(self.win.actions)):
                self.win = visit.way
            if visit.whole.seed != self._seed:
                continue
            reached = self._goal and self._goal.holds(visit.seen.insight.values)
            if visit.died and not reached:
                self._note_death(visit)
            if visit.position and not visit.has_fallen:
                key = visit.context, visit.position
                if key in self.visits or len(self.visits) < MOST_MARKS:
                    self.visits[key] += 1
                if number == len(visits) // 2 and not any(v.died or v.has_fallen for v in visits):
                    self._note_distance(visit)
                self._start = self._start or visit.position

    def _note_death(self, visit: Visit) -> None:
        if visit.place not in self.deaths and len(self.deaths) >= MOST_MARKS:
            return
        new = Death(visit.context, visit.position, visit.way)
        death = self.deaths.setdefault(visit.place, new)
        death.count += 1
        if visit.length < len(death.way.actions):
            death.context, death.position, death.way = visit.context, visit.position, visit.way

    def _note_distance(self, visit: Visit) -> None:
        assert visit.position
        distance = math.dist(visit.position, self._start or visit.position)
        if not self._furthest or distance > self._furthest[0]:
            self._furthest = distance, visit

    def best(self) -> tuple[str, Way, Test] | None:
        """Without a goal, give the way that a page is about: its name, the way and its test."""
        if self.win:
            return "a win", self.win, _first(lambda visit: visit.ending == "won")
        if self._furthest and (far := self._furthest[1]).length:
            return "the furthest place", far.way, _first(lambda visit: visit.place == far.place)
        return None


def _first(holds: Callable[[Visit], bool]) -> Test:
    return lambda outing, visits: next((visit.length for visit in visits if holds(visit)), None)
