"""The attributes of a user's own part, as the state of one that defines no `state()`."""

import base64
import builtins
import copy
import inspect
import random
import zlib
from collections import Counter, OrderedDict, defaultdict, deque
from contextlib import suppress
from itertools import chain, repeat
from typing import Any

import cloudpickle
import numpy as np

from spriterl.core.errors import SpriterlError
from spriterl.core.state import State, pack, unpack

_OURS = {"settings", "shape", "actions", "rng", "learning", "view", "fit_frames"}
_PREFIX = "_spriterl"  # of the attributes in which a part's base class keeps its books
_SEQUENCES = {kind.__name__: kind for kind in (list, tuple, set, frozenset)}
_MUTABLE = (np.ndarray, list, set, deque, dict)
_TABLES = {kind.__name__: kind for kind in (dict, defaultdict, Counter, OrderedDict)}


class _NotPlain(Exception):
    """The value is not numbers, text, arrays or containers of those."""


class AttributeSaver:
    """It is made right after the part, and so knows which of the part's values change later."""

    def __init__(self, part: object) -> None:
        self._opaque = _opaque_checksums(part, _plain_attributes(part))
        self._shared = {name: _text(space[key]) for name, (space, key) in _shared(part).items()}

    def state(self, part: object) -> State:
        """The part's plain attributes, and those of its class and module that have changed."""
        values = _plain_attributes(part)
        for name, checksum in _opaque_checksums(part, values).items():
            if self._opaque.get(name) != checksum:
                raise SpriterlError(
                    f"{type(part).__name__}.{name} has changed, and cannot be saved as it is; "
                    "write state() and restore(state), or a state() that gives {} if it learns "
                    "nothing"
                )
        for name, (space, key) in _shared(part).items():
            if _text(space[key]) not in (None, self._shared.get(name)):
                values[name] = space[key]
        return {"attributes": pack(_encoded(values, {}))} if values else {}

    def restore(self, part: object, state: State) -> None:
        if "attributes" not in state:
            return
        shared = _shared(part)
        fresh = vars(part) | {name: space[key] for name, (space, key) in shared.items()}
        for name, value in _decoded(unpack(state["attributes"]), fresh, []).items():
            self._shared.pop(name, None)
            owner, _, key = name.rpartition(" ")
            if owner == "global":
                shared[name][0][key] = value
            else:
                setattr(type(part) if owner == "class" else part, key, value)


def _shared(part: object) -> dict[str, tuple[Any, str]]:
    """Where else a part may learn: its class's attributes, and the tables among its globals."""
    found: dict[str, tuple[Any, str]] = {}
    for cls in (
        cls for cls in type(part).__mro__[::-1] if not cls.__module__.startswith("spriterl")
    ):
        for key, member in vars(cls).items():
            if inspect.isfunction(member):
                space = member.__globals__
                for word in member.__code__.co_names:
                    if isinstance(space.get(word), dict | np.ndarray):
                        found[f"global {word}"] = space, word
            elif not key.startswith(("__", "_abc")):
                found[f"class {key}"] = vars(cls), key
    return found


def _opaque_checksums(part: object, plain: dict[str, Any]) -> dict[str, int]:
    """A checksum for each attribute that is not plain data."""
    checksums = {}
    for name in _own_attributes(part).keys() - plain.keys():
        checksums[name] = 0
        with suppress(Exception):  # an open file, say, which learns nothing
            checksums[name] = zlib.crc32(cloudpickle.dumps(getattr(part, name)))
    return checksums


def independent_copy(part: Any) -> Any:
    """It has its own plain data, and shares the rest."""
    other = copy.copy(part)
    vars(other).update(copy.deepcopy(_plain_attributes(part)))
    return other


def _own_attributes(part: object) -> dict[str, Any]:
    return {
        name: value
        for name, value in vars(part).items()
        if name not in _OURS and not name.startswith(_PREFIX) and not inspect.isroutine(value)
    }


def _plain_attributes(part: object) -> dict[str, Any]:
    return {name: v for name, v in _own_attributes(part).items() if _text(v) is not None}


def _text(value: Any) -> str | None:
    """A value's text, or None if it is not plain data."""
    with suppress(_NotPlain, RecursionError):
        return repr(_encoded(value, {}))
    return None


def _encoded(value: Any, seen: dict[int, int]) -> Any:
    """A value as JSON. A list is a kind's name, and then its contents.

    `seen` numbers the arrays and the mutable containers, so that one in two places stays one.
    """
    kind = type(value)
    if value is None or kind in (bool, int, float, str):
        return value
    if id(value) in seen:
        return ["same", seen[id(value)]]
    tree: list[Any]
    if kind is bytes:
        tree = ["bytes", base64.b64encode(value).decode()]
    elif isinstance(value, np.ndarray | np.generic) and value.dtype.kind in "biufc":
        shape = value.shape if isinstance(value, np.ndarray) else None
        tree = ["array", value.dtype.str, shape, _encoded(value.tobytes(), seen)]
    elif kind in _SEQUENCES.values():
        tree = [kind.__name__, *(_encoded(item, seen) for item in value)]
    elif kind is deque:
        tree = ["deque", value.maxlen, *(_encoded(item, seen) for item in value)]
    elif kind in _TABLES.values():
        default = getattr(getattr(value, "default_factory", None), "__name__", None)
        pairs = ([_encoded(key, seen), _encoded(item, seen)] for key, item in value.items())
        tree = [kind.__name__, default, *pairs]
    elif kind is np.random.Generator and type(value.bit_generator) is np.random.PCG64:
        tree = ["generator", value.bit_generator.state]
    elif kind is random.Random:
        tree = ["random", _encoded(value.getstate(), seen)]
    else:
        raise _NotPlain
    if isinstance(value, _MUTABLE):
        seen[id(value)] = len(seen)
    return tree


def _decoded(tree: Any, like: Any, made: list[Any]) -> Any:
    """`like` is the value that a newly built part has there. It knows a table's default."""
    value: Any
    match tree:
        case ["same", number]:
            return made[number]
        case ["bytes", text]:
            value = base64.b64decode(text)
        case ["array", dtype, shape, data]:
            array = np.frombuffer(_decoded(data, None, made), dtype)
            value = array[0] if shape is None else array.reshape(shape).copy()
        case ["deque", length, *items]:
            value = deque((_decoded(item, None, made) for item in items), length)
        case ["generator", state]:
            (value := np.random.default_rng()).bit_generator.state = state
        case ["random", state]:
            (value := random.Random()).setstate(_decoded(state, None, made))
        case [kind, default, *pairs] if kind in _TABLES:
            value = _decoded_table(_TABLES[kind](), default, pairs, like, made)
        case [kind, *items]:
            likes = chain(like if isinstance(like, list | tuple) else (), repeat(None))
            value = _SEQUENCES[kind](map(_decoded, items, likes, repeat(made)))
        case _:
            return tree
    if isinstance(value, _MUTABLE):
        made.append(value)
    return value


def _decoded_table(
    table: Any, default: str | None, pairs: list[Any], like: Any, made: list[Any]
) -> Any:
    if isinstance(like, defaultdict) and isinstance(table, defaultdict):
        table.default_factory = like.default_factory
    elif default in ("dict", "float", "int", "list", "set"):
        table.default_factory = getattr(builtins, default)
    factory = getattr(table, "default_factory", None)
    usual = factory() if factory else None
    for key, item in pairs:
        key = _decoded(key, None, made)
        table[key] = _decoded(item, like.get(key, usual) if isinstance(like, dict) else usual, made)
    return table
