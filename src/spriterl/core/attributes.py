"""The attributes of a user's own part, as the state of one that defines no `state()`."""

import base64
import builtins
import copy
import inspect
import random
import zlib
from collections import Counter, OrderedDict, defaultdict, deque
from contextlib import suppress
from typing import Any

import cloudpickle
import numpy as np

from spriterl.core.errors import SpriterlError
from spriterl.core.state import State, pack, unpack

_OURS = {"settings", "shape", "actions", "rng", "learning", "view", "fit_frames"}
_PREFIX = "_spriterl"  # of the attributes in which a part's base class keeps its books
_SEQUENCES = {kind.__name__: kind for kind in (list, tuple, set, frozenset)}
_TABLES = {kind.__name__: kind for kind in (dict, defaultdict, Counter, OrderedDict)}


class _NotPlain(Exception):
    """The value is not numbers, text, arrays or containers of those."""


def attribute_state(part: object, as_built: dict[str, int]) -> State:
    """`as_built` is from `opaque_checksums`. What cannot be saved must not have changed since."""
    for name, checksum in opaque_checksums(part).items():
        if as_built.get(name) != checksum:
            raise SpriterlError(
                f"{type(part).__name__}.{name} has changed, and cannot be saved as it is; write "
                "state() and restore(state), or a state() that gives {} if it learns nothing"
            )
    plain = _plain_attributes(part)
    return {"attributes": pack(plain)} if plain else {}


def restore_attributes(part: object, state: State) -> None:
    for name, tree in unpack(state["attributes"]).items() if "attributes" in state else ():
        setattr(part, name, _decoded(tree, getattr(part, name, None)))


def opaque_checksums(part: object) -> dict[str, int]:
    """Those of the attributes that are not plain data."""
    checksums = {}
    for name in _own_attributes(part).keys() - _plain_attributes(part).keys():
        checksums[name] = 0
        with suppress(Exception):  # an open file, say, which learns nothing
            checksums[name] = zlib.crc32(cloudpickle.dumps(getattr(part, name)))
    return checksums


def independent_copy(part: Any) -> Any:
    """It has its own plain data, and shares the rest."""
    other = copy.copy(part)
    vars(other).update(copy.deepcopy({n: getattr(part, n) for n in _plain_attributes(part)}))
    return other


def _own_attributes(part: object) -> dict[str, Any]:
    return {
        name: value
        for name, value in vars(part).items()
        if name not in _OURS and not name.startswith(_PREFIX) and not inspect.isroutine(value)
    }


def _plain_attributes(part: object) -> dict[str, Any]:
    plain = {}
    for name, value in _own_attributes(part).items():
        with suppress(_NotPlain, RecursionError):
            plain[name] = _encoded(value)
    return plain


def _encoded(value: Any) -> Any:
    """A value as JSON. A list is a kind's name, and then its contents."""
    kind = type(value)
    if value is None or kind in (bool, int, float, str):
        return value
    if kind is bytes:
        return ["bytes", base64.b64encode(value).decode()]
    if isinstance(value, np.ndarray | np.generic) and value.dtype.kind in "biufc":
        shape = value.shape if isinstance(value, np.ndarray) else None
        return ["array", value.dtype.str, shape, _encoded(value.tobytes())]
    if kind in _SEQUENCES.values():
        return [kind.__name__, *map(_encoded, value)]
    if kind is deque:
        return ["deque", value.maxlen, *map(_encoded, value)]
    if kind in _TABLES.values():
        default = getattr(getattr(value, "default_factory", None), "__name__", None)
        return [kind.__name__, default, *([_encoded(k), _encoded(v)] for k, v in value.items())]
    if kind is np.random.Generator and type(value.bit_generator) is np.random.PCG64:
        return ["generator", value.bit_generator.state]
    if kind is random.Random:
        return ["random", _encoded(value.getstate())]
    raise _NotPlain


def _decoded(tree: Any, like: Any = None) -> Any:
    """`like` is the value that a newly built part has there. It knows a table's default."""
    match tree:
        case ["bytes", text]:
            return base64.b64decode(text)
        case ["array", dtype, shape, data]:
            array = np.frombuffer(_decoded(data), dtype)
            return array[0] if shape is None else array.reshape(shape).copy()
        case ["deque", length, *items]:
            return deque(map(_decoded, items), length)
        case ["generator", state]:
            generator = np.random.default_rng()
            generator.bit_generator.state = state
            return generator
        case ["random", state]:
            (chance := random.Random()).setstate(_decoded(state))
            return chance
        case [kind, default, *pairs] if kind in _TABLES:
            return _decoded_table(_TABLES[kind](), default, pairs, like)
        case [kind, *items]:
            likes = like if isinstance(like, list | tuple) else ()
            likes = [*likes, *[None] * len(items)]
            return _SEQUENCES[kind](map(_decoded, items, likes))
    return tree


def _decoded_table(table: Any, default: str | None, pairs: list[Any], like: Any) -> Any:
    if isinstance(like, defaultdict) and isinstance(table, defaultdict):
        table.default_factory = like.default_factory
    elif default in ("dict", "float", "int", "list", "set"):
        table.default_factory = getattr(builtins, default)
    factory = getattr(table, "default_factory", None)
    usual = factory() if factory else None
    for key, value in pairs:
        key = _decoded(key)
        table[key] = _decoded(value, like.get(key, usual) if isinstance(like, dict) else usual)
    return table
