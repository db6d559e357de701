"""Crashes and hangs. Those of one kind at one place in the code are one."""

import ast
import linecache
import re
from collections import Counter
from contextlib import suppress
from functools import cache
from pathlib import PurePath
from typing import NamedTuple

from spriterl.analysis.playtest.suspects import MOST_OF_A_KIND, Kind, Suspect
from spriterl.run.search.cells import Visit
from spriterl.run.search.endings import flattened
from spriterl.run.search.scout import Outing
from spriterl.run.search.ways import PLAY, Way

_CALL = re.compile(r'(?m)^ *File "(?P<file>.*)", line (?P<line>\d+), in (?P<function>.*)')
_PAGE_CALL = re.compile(r"(?m)^ *at (?:(?P<function>\S+) \()?(?P<file>\S+):(?P<line>\d+):\d+")
_LIBRARY = re.compile(r"(?i)site-packages|dist-packages|[/\\]lib[/\\]python\d|^<")
_HANG = re.compile(r"(?m)^(Hang: |The game hung )")
_QUITS = re.compile(r"\b(quit|exit)\(")


class Call(NamedTuple):
    file: str
    line: int
    function: str

    def __str__(self) -> str:
        return f"{PurePath(self.file).name}, line {self.line}"


class Cause(NamedTuple):
    """This is what tells one traceback from another."""

    kind: Kind
    error: str
    call: Call | None


def cause_of(text: str) -> Cause:
    """A hang is put down to the loop that it stands in, wherever in it the game was stopped."""
    found = [*_CALL.finditer(text)] or [*_PAGE_CALL.finditer(text)][::-1]
    calls = [Call(one["file"], int(one["line"]), one["function"] or "") for one in found]
    calls = [call for call in calls if not _LIBRARY.search(call.file)] or calls
    if _HANG.search(text):
        loops = filter(None, map(_loop_around, reversed(calls)))
        return Cause("hang", "", next(loops, calls[-1] if calls else None))
    error = _message(text).partition(":")[0]
    if error == "RecursionError":  # which may strike at any call of its cycle
        counts = Counter(calls)
        calls = sorted(call for call in counts if counts[call] > 1) or calls
    return Cause("crash", re.sub(r"\d+", "", error), calls[-1] if calls else None)


def _message(text: str) -> str:
    """Give the error's own words, which follow the last call in Python and come first in a page."""
    words = re.split(r"\n  .*", text)[-1].strip() or text.partition("\n")[0]
    return " ".join(words.split())[:200]


def _loop_around(call: Call) -> Call | None:
    starts = [start for start, stop in _loops(call.file) if start <= call.line <= stop]
    return call._replace(line=max(starts)) if starts else None


@cache
def _loops(file: str) -> list[tuple[int, int]]:
    """List the first and the last line of each `while`."""
    with suppress(SyntaxError, ValueError):
        nodes = ast.walk(ast.parse("".join(linecache.getlines(file))))
        return [(n.lineno, n.end_lineno or 0) for n in nodes if isinstance(n, ast.While)]
    return []


def identity_of(cause: Cause) -> str:
    """It has the line's text in place of its number."""
    if not cause.call:
        return f"{cause.kind} {cause.error}"
    file, line, function = cause.call
    return f"{cause.kind} {cause.error} in {function}: {linecache.getline(file, line).strip()}"


class Crashes:
    """It keeps the shortest way to each. The first `playing` actions are a bot's."""

    def __init__(self, playing: int) -> None:
        self._playing = playing
        self._found: dict[Cause, tuple[Way, str]] = {}

    def __len__(self) -> int:
        return len(self._found)

    @property
    def has_hang(self) -> bool:
        return any(cause.kind == "hang" for cause in self._found)

    def hear(self, outing: Outing) -> None:
        if not outing.crash or self._was_quitting(outing):
            return
        cause = cause_of(outing.crash)
        if cause in self._found:
            if _cost(outing.way) < _cost(self._found[cause][0]):
                self._found[cause] = outing.way, outing.crash
        elif sum(known.kind == cause.kind for known in self._found) < MOST_OF_A_KIND:
            self._found[cause] = outing.way, outing.crash

    def _was_quitting(self, outing: Outing) -> bool:
        """What goes wrong after the game's own key has closed it harms no player."""
        if not any(action >= self._playing for action in outing.way.actions[-2:]):
            return False
        return any(_QUITS.search(linecache.getline(*line)) for line in flattened(outing.last_lines))

    def suspects(self) -> list[Suspect]:
        return [_suspect(cause, *found) for cause, found in self._found.items()]


def _cost(way: Way) -> tuple[bool, int]:
    return way.setup != PLAY, len(way.actions)


def _suspect(cause: Cause, way: Way, text: str) -> Suspect:
    def test(outing: Outing, visits: list[Visit]) -> int | None:
        return len(outing.way.actions) if outing.crash and cause_of(outing.crash) == cause else None

    what = "A frame never ends" if cause.kind == "hang" else _message(text)
    summary = f"{what} ({cause.call})" if cause.call else what
    return Suspect(cause.kind, identity_of(cause), summary, text, way, test)
