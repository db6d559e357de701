"""Frames that take far more CPU time than the game's pace allows."""

import linecache
import re
from collections import deque
from statistics import median
from typing import NamedTuple

from spriterl.analysis.playtest.crashes import Call
from spriterl.analysis.playtest.suspects import MOST_OF_A_KIND, Suspect
from spriterl.run.search.cells import Visit
from spriterl.run.search.endings import Line, flattened
from spriterl.run.search.scout import Observation, Outing
from spriterl.run.search.ways import Way

_LEAST_SECONDS, _PERIODS = 0.1, 3  # a slow frame takes longer than both
_USUAL = 5  # times the median frame, too: a game that is slow throughout has no frame to show
_OPENING_SECONDS = 0.5  # of an episode, in which a game may still be loading
_MOST_KEPT, _REMEMBERED = 200, 1000
_LOADS = re.compile(r"\.load\(|Font\(|Sound\(|\bopen\(|set_mode\(|^\s*import ")


class _Slow(NamedTuple):
    seconds: float
    way: Way
    lines: frozenset[Line]


class SlowFrames:
    """Slow frames that run the same lines, which no quick frame runs, are one."""

    def __init__(self, frame_rate: float) -> None:
        self._rate = frame_rate
        self._usual: deque[float] = deque([0.0], _REMEMBERED)
        self._quick_lines: dict[str, set[int]] = {}
        self._slow: dict[frozenset[Line], _Slow] = {}
        self.slowest = 0.0

    def hear(self, outing: Outing) -> None:
        least = max(_LEAST_SECONDS, _PERIODS / self._rate)
        for seen in outing.seen:
            if (seconds := seen.insight.slowest) is None:
                continue
            self.slowest = max(self.slowest, seconds)
            self._usual.append(seconds)
            if seconds < least / 2:
                for file, numbers in seen.insight.lines.items():
                    self._quick_lines.setdefault(file, set()).update(numbers)
            elif seconds >= least and self._in_play(seen):
                self._keep(outing, seen, seconds)

    def _in_play(self, seen: Observation) -> bool:
        return seen.step.frames > _OPENING_SECONDS * self._rate and not seen.step.over

    def _keep(self, outing: Outing, seen: Observation, seconds: float) -> None:
        """Of those with the same lines, a much slower one is kept, or else a shorter."""
        lines = self._unusual(frozenset(flattened(seen.insight.lines)))
        slow = _Slow(seconds, outing.way.cut(seen.step.decisions), lines)
        if known := self._slow.get(lines):
            shorter = len(slow.way.actions) < len(known.way.actions)
            if seconds > (0.8 if shorter else 1.5) * known.seconds:
                self._slow[lines] = slow
        elif len(self._slow) < _MOST_KEPT:
            self._slow[lines] = slow

    def _unusual(self, lines: frozenset[Line]) -> frozenset[Line]:
        return frozenset(one for one in lines if one[1] not in self._quick_lines.get(one[0], ()))

    def suspects(self) -> list[Suspect]:
        """Those that read files are loading a level, which may take its time."""
        limit = max(_LEAST_SECONDS, _PERIODS / self._rate, _USUAL * median(self._usual))
        distinct: list[_Slow] = []
        for slow in sorted(self._slow.values(), key=lambda slow: -slow.seconds):
            lines = self._unusual(slow.lines)
            loads = any(_LOADS.search(linecache.getline(*line)) for line in lines)
            known = any(lines & other.lines or not (lines or other.lines) for other in distinct)
            if slow.seconds >= limit and not (loads or known):
                distinct.append(slow._replace(lines=lines))
        return [self._suspect(slow, limit) for slow in distinct[:MOST_OF_A_KIND]]

    def _suspect(self, slow: _Slow, limit: float) -> Suspect:
        def test(outing: Outing, visits: list[Visit]) -> int | None:
            for seen in filter(self._in_play, outing.seen):
                if (seen.insight.slowest or 0) < max(limit, 0.6 * slow.seconds):
                    continue
                if not slow.lines or slow.lines & flattened(seen.insight.lines):
                    return seen.step.decisions
            return None

        lines = sorted(slow.lines)
        texts = [linecache.getline(*line).rstrip() for line in lines]
        loops = [n for n, text in enumerate(texts) if re.search(r"\b(for|while)\b", text)]
        first = loops[0] if loops else 0
        where = f" ({Call(*lines[first], '')})" if lines else ""
        summary = f"where the game allows {1000 / self._rate:.0f} ms{where}"
        listed = (f"{number:5}  {text}" for (_, number), text in zip(lines, texts, strict=True))
        detail = "\n".join(["These lines run only in slow frames:", *listed][:30] if lines else ())
        identity = f"slow_frame {texts[first].strip() if lines else ''}"
        return Suspect("slow_frame", identity, summary, detail, slow.way, test, seconds=limit)
