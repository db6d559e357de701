"""Everything in a running game that might serve as its score or its end."""

import marshal
import re
import sys
import zlib
from collections import deque
from collections.abc import Container, Iterator
from contextlib import suppress
from enum import Enum
from types import FunctionType, ModuleType, NoneType
from typing import Any
from weakref import WeakKeyDictionary

import pygame

from spriterl.games.hosted.lookup import Scope, is_number, names_in
from spriterl.games.hosted.messages import Values

_DEPTH, _WIDTH, _MOST = 4, 8, 20_000  # names in a path, items of a list, values in all
_LONGEST_WORD = 24
_GETTER = re.compile(r"(get_?)?(score|points)", re.IGNORECASE)
_COLLECTIONS = (list, set, deque, pygame.sprite.AbstractGroup)
_DIGESTED, _MOST_DIGESTED = (list, set, frozenset, dict), 1000  # items
_BARREN = (FunctionType, NoneType, pygame.Surface)
_COMPUTED: WeakKeyDictionary[type, list[str]] = WeakKeyDictionary()


def survey(scopes: list[Scope], modules: list[ModuleType], digests: bool = False) -> Values:
    """Give each number, flag and word within reach, by its shortest expression.

    With `digests`, a collection of plain values, such as an inventory or a board, gives a checksum.
    """
    own = {module.__name__: module for module in modules}
    names: dict[str, Any] = {}
    for scope in reversed(scopes):  # hundreds of modules are loaded, and few are the game's
        held = names_in(scope)
        names |= {n: held[n] for n in own if n in held} if scope is sys.modules else held
    found: Values = {}
    seen = set[int]()
    library = vars(pygame)  # a star import brings hundreds of its names
    ahead = deque(
        (name, value, 1)
        for name, value in names.items()
        if library.get(name) is not value and name.isidentifier()
    )
    while ahead and len(found) + len(seen) < _MOST:
        path, value, depth = ahead.popleft()
        kind = type(value)
        if kind in _BARREN or "__" in path:
            continue
        if kind is bool or (kind is str and len(value) <= _LONGEST_WORD):
            found[path] = value
        elif issubclass(kind, Enum):
            found[f"{path}.name"] = value.name
        elif is_number(value):
            with suppress(OverflowError):
                found[path] = float(value)
        elif id(value) not in seen:
            seen.add(id(value))
            if issubclass(kind, _COLLECTIONS):
                found[f"len({path})"] = float(len(value))
            if digests and kind in _DIGESTED and _is_opaque(value):
                with suppress(ValueError):  # it holds objects
                    found[path] = f"#{zlib.crc32(marshal.dumps(value, 2)):08x}"
            if depth < _DEPTH:
                ahead += ((path + part, inner, depth + 1) for part, inner in _parts(value, own))
    return found


def _is_opaque(collection: Any) -> bool:
    """Whether `_parts` leaves its items out, though they are few enough for a checksum."""
    if type(collection) is list:
        return _WIDTH < len(collection) <= _MOST_DIGESTED
    named = type(collection) is dict and type(next(iter(collection), None)) is str
    return not named and len(collection) <= _MOST_DIGESTED


def _computed(kind: type) -> list[str]:
    """List a class's getters of a score, and the `rect` that pygame-ce's sprites hide."""
    if kind not in _COMPUTED:
        _COMPUTED[kind] = [name for name in dir(kind) if name == "rect" or _GETTER.fullmatch(name)]
    return _COMPUTED[kind]


def _parts(value: Any, own: Container[str]) -> Iterator[tuple[str, Any]]:
    """Give what it holds, each with the text that leads there. `own` names the game's modules."""
    kind = type(value)
    if kind.__name__ in ("Rect", "FRect", "Vector2", "Actor"):
        yield from ((".x", value.x), (".y", value.y))
    elif issubclass(kind, dict):
        yield from ((f".{k}", v) for k, v in value.items() if type(k) is str and k.isidentifier())
    elif issubclass(kind, list | tuple) and len(value) <= _WIDTH:
        yield from ((f"[{number}]", item) for number, item in enumerate(value))
    elif kind is ModuleType and value.__name__ in own:
        yield from ((f".{name}", inner) for name, inner in vars(value).items())
    elif (value if issubclass(kind, type) else kind).__module__ in own:
        names = [*getattr(value, "__dict__", ()), *getattr(value, "__slots__", ())]
        for name in [*names, *_computed(kind)]:
            with suppress(Exception):  # a property or a method may fail in any way
                inner = getattr(value, name)
                calls = callable(inner) and name not in names
                yield (f".{name}()", inner()) if calls else (f".{name}", inner)
