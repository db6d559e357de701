"""The lines of code by which a search of menus knows that it has come into play."""

from collections import Counter
from collections.abc import Mapping

from spriterl.run.search.endings import Line, flattened
from spriterl.run.search.scout import Outing

_USUAL = 0.8  # of the steps of play run a line, if it is a usual one
_MOST_OF = 0.9  # of the usual lines run in any step of play; a pause leaves out more


class PlayScreen:
    """It hears another search's outings. A game with no lines to read is never in play."""

    def __init__(self) -> None:
        self._seen: set[Line] = set()
        self._counts: Counter[Line] = Counter()
        self._samples = 0
        self._usual: set[Line] = set()

    def hear(self, outing: Outing) -> None:
        """One step of each outing tells which lines are usual."""
        if not (steps := [seen.insight.lines for seen in outing.seen[1:]]):
            return
        for file in set().union(*steps):
            self._seen |= flattened({file: set().union(*(ran.get(file, ()) for ran in steps))})
        self._counts.update(flattened(steps[len(steps) // 2]))
        self._samples += 1
        self._usual = {line for line, n in self._counts.items() if n >= _USUAL * self._samples}

    def is_shown(self, lines: Mapping[str, frozenset[int]]) -> bool:
        ran = flattened(lines)
        return ran <= self._seen and len(ran & self._usual) > _MOST_OF * len(self._usual)
