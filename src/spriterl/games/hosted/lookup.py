"""Values in a running game, found by their names."""

import site
import sysconfig
from collections.abc import Mapping, Sequence
from numbers import Number
from types import FrameType
from typing import Any

Scope = FrameType | dict[str, Any]
MISSING = object()
_SITES = (*site.getsitepackages(), site.getusersitepackages())
_INSTALLED = (sysconfig.get_path("stdlib"), *_SITES)


def is_installed(file: str) -> bool:
    return file.startswith(_INSTALLED)


def is_library(file: str) -> bool:
    """Whether it is of an installed package, or imports one that is compiled."""
    return file.startswith((*_SITES, "<frozen importlib"))


def names_in(scope: Scope) -> Mapping[str, Any]:
    return scope if isinstance(scope, dict) else scope.f_locals


def value_at(scope: Scope, path: Sequence[str]) -> Any:
    """Follow a path of attributes, keys and indices. It gives `MISSING` where there is none."""
    value = names_in(scope).get(path[0], MISSING)
    for name in path[1:]:
        if value is MISSING:
            break
        try:
            if isinstance(value, Mapping) and name in value:
                value = value[name]
            else:
                value = value[int(name)] if name.isdecimal() else getattr(value, name)
        except Exception:  # a property may fail in any way until the game is set up
            return MISSING
    return value


def is_number(value: Any) -> bool:
    """This asks the type, since `isinstance` reads `__class__`, which some objects refuse."""
    kind = type(value)
    return kind is int or (issubclass(kind, Number) and not issubclass(kind, complex))
