"""Everything in a running game that might serve as its score or its end."""

import re
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from enum import Enum
from types import ModuleType
from typing import Any

import pygame

from spriterl.games.hosted.pygame.lookup import Scope, is_number, names_in
from spriterl.games.hosted.pygame.messages import Values

_DEPTH, _WIDTH, _MOST = 4, 8, 20_000  # names in a path, items of a list, values in all
_LONGEST_WORD = 24
_GETTER = re.compile(r"(get_?)?(score|points)", re.IGNORECASE)
_COLLECTIONS = (list, set, deque, pygame.sprite.AbstractGroup)


def survey(scopes: list[Scope], modules: list[ModuleType]) -> Values:
    """Give each number, flag and word within reach, by its shortest expression."""
    names: dict[str, Any] = {}
    for scope in reversed(scopes):
        names |= names_in(scope)
    own = {module.__name__ for module in modules}
    found: Values = {}
    seen = set[int]()
    ahead = deque((name, value, 1) for name, value in names.items() if name.isidentifier())
    while ahead and len(found) + len(seen) < _MOST:
        path, value, depth = ahead.popleft()
        kind = type(value)
        if "__" in path or (depth == 1 and getattr(pygame, path, None) is value):
            continue
        if issubclass(kind, Enum):
            found[f"{path}.name"] = value.name
        elif kind is bool or (kind is str and len(value) <= _LONGEST_WORD):
            found[path] = value
        elif is_number(value):
            with suppress(OverflowError):
                found[path] = float(value)
        elif id(value) not in seen:
            seen.add(id(value))
            if issubclass(kind, _COLLECTIONS):
                found[f"len({path})"] = float(len(value))
            if depth < _DEPTH:
                ahead += ((path + part, inner, depth + 1) for part, inner in _parts(value, own))
    return found


def _parts(value: Any, own: set[str]) -> Iterator[tuple[str, Any]]:
    """Give what it holds, each with the text that leads there. `own` names the game's modules."""
    kind = type(value)
    if issubclass(kind, dict):
        yield from ((f".{k}", v) for k, v in value.items() if type(k) is str and k.isidentifier())
    elif issubclass(kind, list | tuple) and len(value) <= _WIDTH:
        yield from ((f"[{number}]", item) for number, item in enumerate(value))
    elif kind.__name__ in ("Rect", "FRect", "Vector2", "Actor"):
        yield from ((".x", value.x), (".y", value.y))
    elif kind is ModuleType and value.__name__ in own:
        yield from ((f".{name}", inner) for name, inner in vars(value).items())
    elif (value if issubclass(kind, type) else kind).__module__ in own:
        names = [*getattr(value, "__dict__", ()), *getattr(value, "__slots__", ())]
        for name in [*names, *filter(_GETTER.fullmatch, dir(kind))]:
            with suppress(Exception):  # a property or a method may fail in any way
                inner = getattr(value, name)
                calls = callable(inner) and name not in names
                yield (f".{name}()", inner()) if calls else (f".{name}", inner)
