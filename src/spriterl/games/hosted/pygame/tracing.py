"""The lines of a game's own code that run in each frame, which tell its screens apart."""

import sys
from collections.abc import Callable
from functools import cache
from pathlib import Path
from types import FrameType
from typing import Any

from spriterl.games.hosted.lookup import is_installed
from spriterl.games.hosted.messages import Line, Trace

_OUR_FOLDER = str(Path(__file__).parents[3])
_MOST_RECTANGLES = 200
_MOST_LINES = 50_000  # in a frame, so that an opponent's search is not slowed into a hang


class Tracer:
    """It also notes each rectangle that is asked whether it holds a point, as a button is."""

    def __init__(self) -> None:
        self._frames: list[set[Line]] = []
        self._rectangles: set[tuple[int, ...]] = set()

    def trace_frame(self, stack: list[FrameType]) -> None:
        """Call this before each frame that is to be traced."""
        self._frames.append(set())
        self._lines_left = _MOST_LINES
        own = [frame for frame in stack if _is_own(frame.f_code.co_filename)]
        for frame in own:
            frame.f_trace = self._on_line
        sys.settrace(self._on_call)
        sys.setprofile(self._on_compiled_call)

    def end_frame(self, stack: list[FrameType]) -> None:
        _stop_tracing()
        for frame in stack:
            frame.f_trace = None
            if _is_own(frame.f_code.co_filename):
                self._frames[-1].add((frame.f_code.co_filename, frame.f_lineno))

    def take(self) -> Trace:
        """Sum up the frames that were traced since the last call."""
        frames, rectangles = self._frames or [set()], self._rectangles
        self._frames, self._rectangles = [], set()
        steady, seen = set.intersection(*frames), set.union(*frames)
        return Trace(frozenset(steady), frozenset(seen), tuple(sorted(rectangles)))

    def _on_call(self, frame: FrameType, event: str, argument: Any) -> Callable[..., Any] | None:
        return self._on_line if _is_own(frame.f_code.co_filename) else None

    def _on_line(self, frame: FrameType, event: str, argument: Any) -> None:
        if event == "line" and self._frames:
            self._frames[-1].add((frame.f_code.co_filename, frame.f_lineno))
            self._lines_left -= 1
            if not self._lines_left:
                _stop_tracing()

    def _on_compiled_call(self, frame: FrameType, event: str, function: Any) -> None:
        asked = event == "c_call" and function.__name__ == "collidepoint"
        if asked and len(self._rectangles) < _MOST_RECTANGLES:
            self._rectangles.add(tuple(map(int, function.__self__)))


def _stop_tracing() -> None:
    sys.settrace(None)
    sys.setprofile(None)


@cache
def _is_own(file: str) -> bool:
    return not (is_installed(file) or file.startswith((_OUR_FOLDER, "<")))
