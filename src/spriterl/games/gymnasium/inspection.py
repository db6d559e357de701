"""What a search is told of a Gymnasium game: its attributes, its lines and its cost."""

import inspect
import linecache
import sys
import threading
import zlib
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache
from numbers import Real
from pathlib import Path
from time import thread_time
from types import CodeType
from typing import Any

import numpy as np

from spriterl.core.interfaces import Insight, Variables
from spriterl.games.hosted.lookup import is_installed
from spriterl.games.line_counter import LineCounter

_DEPTH, _WIDTH, _MOST = 3, 8, 500  # names in a path, items that are listed, and values in all
_LONGEST_WORD, _MOST_DIGESTED = 24, 2000


class Inspector:
    """Only a game that is not installed has its lines counted, under its class's folder."""

    def __init__(self, game: Any, lines: bool) -> None:
        file = getattr(sys.modules.get(type(game).__module__), "__file__", None)
        is_own = lines and file and not is_installed(file)
        self._counter: LineCounter | None = None
        self._tracer: Any = None
        if is_own:
            self._counter, self._tracer = _counter(Path(str(file)).parent)
        self._known_files: set[str] = set()
        self._slowest = 0.0

    def call(self, function: Callable[[], Any]) -> Any:
        """Call the game's code. Nothing else in this process is traced."""
        before, began = sys.gettrace(), thread_time()
        sys.settrace(self._tracer or before)
        try:
            return function()
        finally:
            sys.settrace(before)
            self._slowest = max(self._slowest, thread_time() - began)

    def forget(self) -> None:
        """Hear that a step begins. The lines of the last picture count as its own."""
        self._slowest = 0.0

    def insight(self) -> Insight:
        lines = self._counter.take() if self._counter else {}
        for file in lines.keys() - self._known_files:
            self._known_files.add(file)
            lines[file] |= _building_lines(file)
        return Insight(lines, {}, self._slowest)


@cache
def _counter(folder: Path) -> tuple[LineCounter, Any]:
    """Give a counter and its trace function, which is then put aside."""
    own, others = sys.gettrace(), threading.gettrace()
    counter, tracer = LineCounter(folder.resolve()), sys.gettrace()
    sys.settrace(own)
    threading.settrace(others)
    return counter, tracer


def _building_lines(file: str) -> frozenset[int]:
    """Give the lines of a module, its classes and their constructors, which ran before tracing."""

    def lines(code: CodeType) -> Iterator[int]:
        if code.co_name == "__init__" or not code.co_flags & inspect.CO_OPTIMIZED:
            yield from (number for *_, number in code.co_lines() if number)
            for inner in code.co_consts:
                yield from lines(inner) if isinstance(inner, CodeType) else ()

    with suppress(SyntaxError, ValueError):
        return frozenset(lines(compile("".join(linecache.getlines(file)), file, "exec")))
    return frozenset()


def attributes(game: Any) -> Variables:
    """Give a game's numbers, flags and words, and a checksum of each small board or set."""
    found: dict[str, float | bool | str] = {}
    package = type(game).__module__.partition(".")[0]
    waiting = [(name, value, 1) for name, value in getattr(game, "__dict__", {}).items()]
    for path, value, depth in waiting:
        if len(found) >= _MOST:
            break
        if isinstance(value, bool | np.bool_):
            found[path] = bool(value)
        elif isinstance(value, Real):
            with suppress(OverflowError):
                found[path] = float(value)
        elif isinstance(value, str):
            found |= {path: value} if len(value) <= _LONGEST_WORD else {}
        else:
            found |= _summary(path, value)
            parts = _parts(value, package) if depth < _DEPTH else ()
            waiting += [(path + part, inner, depth + 1) for part, inner in parts]
    return found


def _summary(path: str, value: Any) -> dict[str, float | str]:
    if isinstance(value, np.ndarray) and _WIDTH < value.size <= _MOST_DIGESTED:
        return {path: f"#{zlib.crc32(value.tobytes()):08x}"} if value.dtype.kind in "biu" else {}
    return {f"len({path})": float(len(value))} if isinstance(value, list | set) else {}


def _parts(value: Any, package: str) -> Iterator[tuple[str, Any]]:
    is_row = isinstance(value, list | tuple) or (isinstance(value, np.ndarray) and value.ndim == 1)
    if is_row and len(value) <= _WIDTH:
        yield from ((f"[{number}]", item) for number, item in enumerate(value))
    elif type(value).__name__ in ("Rect", "FRect", "Vector2"):
        yield from ((".x", value.x), (".y", value.y))
    elif isinstance(value, dict):
        yield from ((f".{k}", v) for k, v in value.items() if type(k) is str and k.isidentifier())
    elif type(value).__module__.partition(".")[0] == package:
        yield from ((f".{name}", inner) for name, inner in getattr(value, "__dict__", {}).items())
