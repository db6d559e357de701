"""Many scripts open a font for each text of each frame, which costs more than all else they do.

A font's first text takes a hundred times as long as its next. So fonts that are alike share one.
"""

import os
from functools import cache, lru_cache
from typing import Any, NamedTuple

import pygame.font
import pygame.sysfont

from spriterl.games.hosted.pygame.clocks import StandIns

_Real: Any = pygame.font.Font
_find: Any = pygame.sysfont.SysFont
_MOST_SHARED = 32  # since each holds a file open
_READERS = ("render", "size", "metrics", "get_height", "get_linesize", "get_ascent", "get_descent")


class _Face(NamedTuple):
    file: Any
    size: Any
    bold: bool = False
    italic: bool = False

    def open(self, font: Any) -> Any:
        _Real.__init__(font, self.file, self.size)
        _Real.set_bold(font, self.bold)
        _Real.set_italic(font, self.italic)
        return font


@lru_cache(_MOST_SHARED)
def _shared(face: _Face) -> Any:
    return face.open(_Real.__new__(_Real))


class Font(_Real):
    """It reads from the shared font, and opens its own as soon as anything else is asked of it."""

    def __init__(self, *given: Any, **named: Any) -> None:
        is_plain = type(self) is Font and len(given) == 2 and not named
        if is_plain and isinstance(given[0], str | os.PathLike | None):
            _share(self, _Face(*given))
        else:
            super().__init__(*given, **named)

    def __getattribute__(self, name: str) -> Any:
        if name in _READERS and (face := _own(self).get("_face")):
            return getattr(_shared(face), name)
        _stop_sharing(self)
        return super().__getattribute__(name)

    def __setattr__(self, name: str, value: Any) -> None:
        _stop_sharing(self)
        super().__setattr__(name, value)


def _own(font: Font) -> dict[str, Any]:
    return object.__getattribute__(font, "__dict__")


def _share(font: Font, face: _Face) -> Font:
    _shared(face)  # a file that is no font fails here, where the script expects it to
    _own(font)["_face"] = face
    return font


def _stop_sharing(font: Font) -> None:
    if face := _own(font).pop("_face", None):
        face.open(font)


@cache
def _system_face(name: str | None, bold: bool, italic: bool) -> _Face:
    return _find(name, 0, bold, italic, _Face)


def _system_font(
    name: Any, size: Any, bold: bool = False, italic: bool = False, constructor: Any = None
) -> Any:
    if constructor or not isinstance(name, str | None):
        return _find(name, size, bold, italic, constructor)
    return _share(Font.__new__(Font), _system_face(name, bold, italic)._replace(size=size))


def stand_ins() -> StandIns:
    """The module of fonts never closes, since that would close the shared ones."""
    fonts = {"Font": Font, "FontType": Font, "SysFont": _system_font}
    return {pygame: fonts, pygame.sysfont: fonts, pygame.font: fonts | {"quit": lambda: None}}
