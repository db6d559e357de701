"""The fingerprint of a Gymnasium environment, which does not change as it is played.

It covers the layers, what each was built with, and the user's own code and constants that they
use. The code of an installed library is known by its name alone.
"""

import ast
import dis
import inspect
import json
import textwrap
from collections.abc import Iterator
from contextlib import suppress
from functools import cache, partial
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np

from spriterl.games.fingerprints import Fingerprint, checksum, code_checksum
from spriterl.games.hosted.pygame.lookup import is_installed

# By name, since Monitor is Stable-Baselines3's, and the older gym has some of these too.
RECORDERS = {"HumanRendering", "Monitor", "RecordEpisodeStatistics", "RecordVideo"}
_NEUTRAL = RECORDERS | {"Foreign", "Lenient", "OrderEnforcing", "PassiveEnvChecker"}
_PACKAGE = Path(__file__).parents[2]


def env_fingerprint(env: Any) -> Fingerprint:
    """The parts are named as in the user's code: `Pong.step`, `Pong.lives`, `GRAVITY`."""
    every_layer = list(_layers(env))
    layers = [layer for layer in every_layer if type(layer).__name__ not in _NEUTRAL]
    survey = _Survey()
    for layer in layers:
        survey.visit(type(layer).__name__, type(layer))
    for layer in layers:
        for name in _arguments_kept(type(layer)) & vars(layer).keys():
            survey.visit(f"{type(layer).__name__}.{name}", vars(layer)[name], constant=False)
    parts = {"its class or wrappers": checksum(repr([type(layer).__name__ for layer in layers]))}
    for spec in filter(None, (vars(layer).get("spec") for layer in every_layer)):
        arguments = getattr(spec, "kwargs", {})
        plain = {key: _plain(arguments[key], True) for key in arguments if not _is_incidental(key)}
        parts["its arguments"] = checksum(repr(sorted(plain.items())))
    return parts | survey.parts()


def _layers(env: Any) -> Iterator[Any]:
    """The wrappers and adapters from the outside in, and then the game."""
    yield env
    inner = vars(env).get("game" if type(env).__name__ == "Foreign" else "env")
    if hasattr(inner, "step") and hasattr(inner, "__dict__") and inner is not env:
        yield from _layers(inner)


class _Survey:
    """Follows the names that the user's code mentions, to more of that code and to constants."""

    def __init__(self) -> None:
        self._code: Fingerprint = {}
        self._constants: Fingerprint = {}
        self._arguments: Fingerprint = {}
        self._assigned: set[str] = set()
        self._seen: list[Any] = []

    def parts(self) -> Fingerprint:
        """A name that the code assigns to is the game's state, and no constant."""
        constants = {
            name: check
            for name, check in self._constants.items()
            if name.rpartition(".")[2] not in self._assigned
        }
        return dict(sorted((self._code | constants | self._arguments).items()))

    def visit(self, name: str, value: Any, constant: bool = True) -> None:
        if isinstance(value, staticmethod | classmethod):
            value = value.__func__
        elif isinstance(value, property):
            value = value.fget
        elif isinstance(value, partial):
            value = value.func
        if isinstance(value, type | FunctionType):
            if _is_users(value) and not any(value is seen for seen in self._seen):
                self._seen.append(value)
                self._visit_definition(name, value)
        elif not _is_incidental(name):
            # A list or a table is a constant only if its name is in capitals.
            text = _plain(value, containers=name.rpartition(".")[2].isupper())
            if text is not None:
                (self._constants if constant else self._arguments)[name] = checksum(text)

    def _visit_definition(self, name: str, definition: type | FunctionType) -> None:
        if isinstance(definition, type):
            for base in definition.__bases__:
                self.visit(base.__name__, base)
            for member, value in vars(definition).items():
                if callable(value) or not member.startswith("__"):
                    self.visit(f"{name}.{member}", value)
            return
        self._code[name] = _function_checksum(definition)
        self._assigned |= _assigned(definition.__code__, "STORE_ATTR", "STORE_GLOBAL")
        rebound = _assigned(definition.__code__, "STORE_DEREF")
        for free, cell in zip(
            definition.__code__.co_freevars, definition.__closure__ or (), strict=True
        ):
            if free not in rebound:
                with suppress(ValueError):  # the cell is still empty
                    self.visit(free, cell.cell_contents)
        mentioned = {word for code in _nested(definition.__code__) for word in code.co_names}
        self._visit_globals(definition.__globals__, mentioned, "")

    def _visit_globals(self, space: dict[str, Any], mentioned: set[str], prefix: str) -> None:
        computed = _computed(space.get("__file__") or "")
        for word in sorted(mentioned & space.keys() - computed - {"__file__", "__name__"}):
            value = space[word]
            if not isinstance(value, ModuleType):
                self.visit(prefix + word, value)
            elif not prefix and _is_users(value):
                self._visit_globals(vars(value), mentioned, f"{word}.")


def _is_users(definition: Any) -> bool:
    """A class from a notebook has no file, and neither has one of Python's own."""
    if isinstance(definition, FunctionType):
        file = definition.__code__.co_filename
    elif (module := inspect.getmodule(definition)) is None or module.__name__ == "__main__":
        return True
    else:
        file = getattr(module, "__file__", None) or "<frozen"
    return not (is_installed(file) or file.startswith("<frozen") or _PACKAGE in Path(file).parents)


def _is_incidental(name: str) -> bool:
    """These choose an episode, or how it is shown, and not the game."""
    return "seed" in name.lower() or name.endswith("render_mode")


def _plain(value: Any, containers: bool) -> str | None:
    """The text of a value that is plain data. A path differs between machines, and is not."""
    if isinstance(value, np.ndarray | np.generic):
        return _plain(value.tolist(), containers)
    if isinstance(value, list | dict) and not containers:
        return None
    if isinstance(value, str) and Path(value).is_absolute():
        return None
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    with suppress(TypeError, ValueError):
        return json.dumps(value)
    return None


def _function_checksum(function: FunctionType) -> str:
    """Of its source if it has any. Bytecode would differ between versions of Python."""
    code = function.__code__
    if code.co_name != "<lambda>":  # whose source is the whole line, with whatever is around it
        with suppress(OSError, SyntaxError):
            return code_checksum(ast.parse(textwrap.dedent(inspect.getsource(code))))
    numbers = [c for one in _nested(code) for c in one.co_consts if isinstance(c, int | float)]
    return checksum(repr((code.co_names, numbers)))


def _nested(code: CodeType) -> Iterator[CodeType]:
    yield code
    for inner in code.co_consts:
        if isinstance(inner, CodeType):
            yield from _nested(inner)


def _assigned(code: CodeType, *operations: str) -> set[str]:
    instructions = (step for one in _nested(code) for step in dis.get_instructions(one))
    return {step.argval for step in instructions if step.opname in operations}


def _arguments_kept(cls: type) -> set[str]:
    """The attributes that `__init__` sets from its arguments, and that no other method sets."""
    kept, changing = set[str](), set[str]()
    for name, method in (member for base in cls.__mro__ for member in vars(base).items()):
        if not isinstance(method, FunctionType):
            continue
        if name != "__init__":
            changing |= _assigned(method.__code__, "STORE_ATTR")
            continue
        parameters = set(list(inspect.signature(method).parameters)[1:]) - {"env"}
        read, stored = set[object](), dict[str, object]()
        for step in dis.get_instructions(method):
            line = step.positions and step.positions.lineno
            names = step.argval if isinstance(step.argval, tuple) else [step.argval]
            if step.opname == "STORE_ATTR":
                stored[step.argval] = line
            elif step.opname.startswith(("LOAD_FAST", "LOAD_DEREF")) and parameters & set(names):
                read.add(line)
        kept |= {attribute for attribute, line in stored.items() if line in read}
    return kept - changing


@cache
def _computed(file: str) -> set[str]:
    """A module's names that come from a call, which may read the clock or draw a number."""
    try:
        statements = ast.parse(Path(file).read_bytes()).body
    except (OSError, SyntaxError, ValueError):
        return set()
    nodes = [list(ast.walk(s)) for s in statements if isinstance(s, ast.Assign | ast.AnnAssign)]
    return {
        node.id
        for statement in nodes
        if any(isinstance(node, ast.Call) for node in statement)
        for node in statement
        if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)
    }
