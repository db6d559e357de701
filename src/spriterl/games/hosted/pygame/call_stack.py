"""Where a running script keeps its names."""

import sys
from inspect import CO_OPTIMIZED
from types import FrameType

from spriterl.games.hosted.lookup import Scope


def running() -> list[FrameType]:
    """List the game's functions and modules that are running, innermost first."""
    frames = []
    frame: FrameType | None = sys._getframe(1)
    while frame:
        if frame.f_globals.get("__package__") != __package__:
            frames.append(frame)
        frame = frame.f_back
    return frames


def scopes(frames: list[FrameType]) -> list[Scope]:
    """List where names are sought: locals, globals from the script outward, and the modules."""
    spaces = [vars(sys.modules["__main__"]), *(frame.f_globals for frame in frames)]
    functions = [frame for frame in frames if frame.f_code.co_flags & CO_OPTIMIZED]
    return [*functions, *{id(space): space for space in spaces}.values(), sys.modules]
