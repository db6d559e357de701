"""The things that a function can get at by name, made before it runs."""

import sys
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from types import CellType, FunctionType, MethodType, ModuleType, SimpleNamespace
from typing import Any

from spriterl.games.hosted.pygame.lookup import is_installed

_MOST = 5000  # holders that are looked into
_SMALL = 64  # items of a list or a dictionary that may hold a clock


class Slot:
    """An attribute, or an item."""

    def __init__(self, holder: Any, key: Any) -> None:
        self._holder, self._key = holder, key
        self._item = type(holder) in (dict, list)

    def swap(self, old: Any, new: Any) -> None:
        """Unless the game has put something else there."""
        with suppress(LookupError, AttributeError, ValueError):
            if self._item and self._holder[self._key] is old:
                self._holder[self._key] = new
            elif not self._item and getattr(self._holder, self._key) is old:
                setattr(self._holder, self._key, new)


def reach(function: Any) -> Iterator[tuple[Slot, Any]]:
    """Through globals, closures and attributes, nearest first, and never into a library."""
    home = getattr(function, "__module__", None)
    seen, ahead = dict[int, Any](), deque([function])
    while ahead and len(seen) < _MOST:
        if id(thing := ahead.popleft()) in seen:
            continue
        seen[id(thing)] = thing
        holder, contents = _contents(thing, home)
        for key, value in contents.items():
            yield Slot(holder, key), value
            if not isinstance(value, int | float | str):
                ahead.append(value)


def _contents(thing: Any, home: str | None) -> tuple[Any, dict[Any, Any]]:
    kind = type(thing)
    if kind is MethodType:
        return None, {"self": thing.__self__, "function": thing.__func__}
    if kind is partial:
        return None, dict(enumerate([thing.func, *thing.args, *thing.keywords.values()]))
    if kind is FunctionType and _is_own(thing.__module__, home):
        return None, dict(enumerate([thing.__globals__, *(thing.__closure__ or ())]))
    if kind is CellType:
        with suppress(ValueError):  # it is empty
            return thing, {"cell_contents": thing.cell_contents}
    elif kind is ModuleType and _is_own(thing.__name__, home):
        return None, {"globals": vars(thing)}
    elif kind is dict and (len(thing) <= _SMALL or "__name__" in thing):
        return thing, {key: value for key, value in thing.items() if key != "__builtins__"}
    elif kind in (list, tuple) and len(thing) <= _SMALL:
        return thing, dict(enumerate(thing))
    elif kind is SimpleNamespace or _is_own((thing if kind is type else kind).__module__, home):
        slots = {name: getattr(thing, name, None) for name in getattr(kind, "__slots__", ())}
        return thing, {**getattr(thing, "__dict__", {}), **slots, "": kind}
    return None, {}


def _is_own(module: str, home: str | None) -> bool:
    file = getattr(sys.modules.get(module), "__file__", None)
    known = str(module).partition(".")[0] in ("pygame", "spriterl")
    return module == home or bool(file and not known and not is_installed(file))
