"""Cutting a way down to few actions, by delta debugging (Zeller and Hildebrandt, 2002)."""

import math
from collections.abc import Callable, Hashable, Iterator
from itertools import groupby, islice

from spriterl.run.search.cells import Cells, Visit
from spriterl.run.search.scout import Job, Outing
from spriterl.run.search.scouts import Scouts
from spriterl.run.search.ways import Actions, Way, actions_of

Test = Callable[[Outing, list[Visit]], int | None]
"""This gives the number of decisions after which an outing shows what is sought, if it does."""
_Span = tuple[int, int]
_Edit = tuple[int, int, Actions]
"""The actions from a start to a stop are replaced by these."""
_SHORTEST_LOOP = 2  # decisions
_WORTH = 0.95  # of its length: loops are sought again if their removal has left less than that
_LOOPS: tuple[Callable[[Visit], Hashable], ...] = (
    lambda visit: (visit.context, visit.position or visit.place),
    lambda visit: visit.position or visit.place,
    lambda visit: (visit.context, visit.place),
)


class Shrinker:
    """It tries edits for as long as `goes_on`, and keeps each with which the way still passes."""

    def __init__(
        self,
        scouts: Scouts,
        cells: Cells,
        test: Test,
        goes_on: Callable[[], bool],
        patience: float | None = None,
        detailed: bool = False,
    ) -> None:
        """`detailed` is for a test that looks at the variables of every step."""
        self._scouts, self._cells, self._test = scouts, cells, test
        self._goes_on, self._patience, self._detailed = goes_on, patience, detailed

    def shrink(self, way: Way) -> Way:
        """Loops go first, since cutting at random seldom works where the player's place matters."""
        self._way = way
        self._try(iter([(0, 0, actions_of())]))  # it may pass before its end
        for cell_of in _LOOPS:
            length = math.inf
            while len(self._way.actions) < _WORTH * length and self._goes_on():
                length = len(self._way.actions)
                self._cut_out(self._loops(cell_of))
        size = len(self._way.actions) // 2
        while size and self._goes_on():
            self._try(self._deletions(size))
            size //= 2
        self._try(self._merges())
        return self._way

    def _loops(self, cell_of: Callable[[Visit], Hashable]) -> list[_Span]:
        """Find what lies between two visits to one cell. Long loops come before short."""
        way = self._way
        [outing] = self._scouts.play([Job(way.cut(0), way.actions[:-1], self._patience)])
        visits: dict[Hashable, list[int]] = {}
        for visit in self._cells.visits(outing):
            visits.setdefault(cell_of(visit), []).append(visit.length)
        spans = [(at[0], at[-1]) for at in visits.values() if at[-1] - at[0] >= _SHORTEST_LOOP]
        taken: list[_Span] = []
        for start, stop in sorted(spans, key=lambda span: span[0] - span[1]):
            if all(stop <= other or start >= end for other, end in taken):
                taken.append((start, stop))
        return sorted(taken, reverse=True)

    def _cut_out(self, spans: list[_Span]) -> None:
        """Try all at once, which is enough where only the player moves, and else one by one."""
        way, rest = self._way, self._way.actions[:]
        for start, stop in spans:
            del rest[start:stop]
        if len(spans) > 1:
            self._try(iter([(0, len(way.actions), rest)]))
        if self._way == way:
            self._try((start, stop, actions_of()) for start, stop in spans)

    def _deletions(self, size: int) -> Iterator[_Edit]:
        stops = range(len(self._way.actions) - 1, 0, -size)
        return ((max(stop - size, 0), stop, actions_of()) for stop in stops)

    def _merges(self) -> Iterator[_Edit]:
        """Hold the action before in place of each, so that fewer keys are pressed."""
        actions, stop = self._way.actions, len(self._way.actions)
        for _, held in groupby(reversed(actions)):
            start = stop - len(list(held))
            yield start, stop, actions_of([actions[start - 1] if start else 0] * (stop - start))
            stop = start

    def _try(self, edits: Iterator[_Edit]) -> None:
        """Edits must come from the end backwards, so that one does not move the next."""
        waiting: list[_Edit] = []
        while self._goes_on():
            waiting += islice(edits, self._scouts.count - len(waiting))
            if not waiting:
                return
            way, batch, waiting = self._way, waiting, []
            jobs = [
                Job(way.cut(start), new + way.actions[stop:], self._patience)._replace(
                    detailed=self._detailed
                )
                for start, stop, new in batch
            ]
            for number, outing in enumerate(list(self._scouts.play(jobs))):
                length = self._test(outing, self._cells.visits(outing))
                if length is not None and outing.way.cut(length) != way:
                    self._way, waiting = outing.way.cut(length), batch[number + 1 :]
                    break
