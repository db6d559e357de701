"""The fingerprint of a Gymnasium environment, which does not change as it is played.

It covers the layers, what each was built with, and the user's own code and constants that they
use. The code of an installed library is known by its name alone.
"""

import ast
import dataclasses
import dis
import inspect
import json
import re
import textwrap
from collections.abc import Iterator
from contextlib import suppress
from enum import Enum
from functools import cache, partial
from pathlib import Path
from types import CodeType, FunctionType, ModuleType, SimpleNamespace
from typing import Any

import numpy as np

from spriterl.games.fingerprints import Fingerprint, checksum, code_checksum, identifiers
from spriterl.games.hosted.lookup import is_installed

# By name, since Monitor is Stable-Baselines3's, and the older gym has some of these too.
RECORDERS = {"HumanRendering", "Monitor", "RecordEpisodeStatistics", "RecordVideo"}
_NEUTRAL = RECORDERS | {"Foreign", "Lenient", "OrderEnforcing", "PassiveEnvChecker"}
_PACKAGE = Path(__file__).parents[2]
_MUTATORS = re.compile(
    "add|append|clear|discard|extend|fill|insert|pop|remove|reverse|setdefault|shuffle|sort|update"
)
_VOLATILE = re.compile(r"rand|rng|^time$|^now$|uuid|getpid|^next$|argv|environ|temp(dir|file)")
"""A value that comes from one of these names may differ each time that it is made."""


def env_fingerprint(env: Any) -> Fingerprint:
    """The parts are named as in the user's code: `Pong.step`, `Pong.lives`, `GRAVITY`."""
    every_layer = list(_layers(env))
    layers = [layer for layer in every_layer if type(layer).__name__ not in _NEUTRAL]
    survey = _Survey()
    for layer in layers:
        survey.visit(type(layer).__name__, type(layer))
        for name in _arguments_kept(type(layer)) & vars(layer).keys():
            survey.visit(f"{type(layer).__name__}.{name}", vars(layer)[name], is_argument=True)
    parts = {"its class or wrappers": checksum(repr([type(layer).__name__ for layer in layers]))}
    for spec in filter(None, (vars(layer).get("spec") for layer in every_layer)):
        parts |= _registered_arguments(type(layers[-1]), getattr(spec, "kwargs", {}))
    return parts | survey.parts()


def _layers(env: Any) -> Iterator[Any]:
    """The wrappers and adapters from the outside in, and then the game."""
    yield env
    inner = vars(env).get("game" if type(env).__name__ == "Foreign" else "env")
    if hasattr(inner, "step") and hasattr(inner, "__dict__") and inner is not env:
        yield from _layers(inner)


def _registered_arguments(cls: type, given: dict[str, Any]) -> Fingerprint:
    """An argument that is given its default is the same as one that is left out."""
    parameters = inspect.signature(cls.__init__).parameters.values()  # type: ignore[misc]
    defaults = {p.name: p.default for p in parameters if p.default is not p.empty}
    texts = {k: _plain(v) for k, v in (defaults | given).items() if not _is_incidental(k)}
    others = sorted((name, texts.pop(name)) for name in texts.keys() - defaults.keys())
    named = {f"its argument {name}": checksum(str(text)) for name, text in texts.items()}
    return named | {"its arguments": checksum(repr(others))}


class _Survey:
    """It follows the names that the user's code mentions, to more of that code and to constants."""

    def __init__(self) -> None:
        self._fixed: Fingerprint = {}
        self._constants: Fingerprint = {}
        self._changing: set[str] = set()
        self._seen: list[Any] = []

    def parts(self) -> Fingerprint:
        """A name that the code changes is the game's state, and no constant."""
        constants = {
            name: check
            for name, check in self._constants.items()
            if name.rpartition(".")[2] not in self._changing
        }
        return dict(sorted((self._fixed | constants).items()))

    def visit(self, name: str, value: Any, is_argument: bool = False) -> None:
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
        elif not _is_incidental(name) and (text := _plain(value)) is not None:
            if is_argument:
                self._fixed[name] = checksum(text)
            elif name.rpartition(".")[2].isupper() or not text.startswith(("[", "{")):
                self._constants[name] = checksum(text)  # a table is one only if it is in capitals

    def _visit_definition(self, name: str, definition: type | FunctionType) -> None:
        if isinstance(definition, type):
            for base in definition.__bases__:
                self.visit(base.__name__, base)
            for member, value in vars(definition).items():
                if callable(value) or not member.startswith("__"):
                    self.visit(f"{name}.{member}", value)
            return
        code = definition.__code__
        self._fixed[name] = _function_checksum(code)
        self._changing |= _changed_by(code)
        for free, cell in zip(code.co_freevars, definition.__closure__ or (), strict=True):
            with suppress(ValueError):  # the cell is still empty
                self.visit(free, cell.cell_contents)
        mentioned = {word for nested in _nested(code) for word in nested.co_names}
        self._visit_globals(definition.__globals__, mentioned, "")

    def _visit_globals(self, space: dict[str, Any], mentioned: set[str], prefix: str) -> None:
        volatile = _volatile_globals(space.get("__file__") or "") | {"__file__", "__name__"}
        for word in sorted(mentioned & space.keys() - volatile):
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


def _plain(value: Any) -> str | None:
    """The text of a value that is plain data. A path goes by its name, which moves with it."""
    if isinstance(value, Path) or (isinstance(value, str) and Path(value).is_absolute()):
        value = Path(value).name
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    with suppress(TypeError, ValueError):
        return json.dumps(value, default=_as_json)
    return None


def _as_json(value: Any) -> Any:
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    if isinstance(value, Enum):
        return value.name
    if dataclasses.is_dataclass(value) or isinstance(value, SimpleNamespace):
        return {name: one for name, one in vars(value).items() if not _is_incidental(name)}
    raise TypeError


def _source(code: CodeType) -> ast.AST | None:
    if code.co_name != "<lambda>":  # whose source is the whole line, with whatever is around it
        with suppress(OSError, SyntaxError):
            return ast.parse(textwrap.dedent(inspect.getsource(code)))
    return None


def _function_checksum(code: CodeType) -> str:
    """It is of the source if there is any, since bytecode differs between versions of Python."""
    if tree := _source(code):
        return code_checksum(tree)
    operators = [step.argrepr for step in _instructions(code) if step.opname == "BINARY_OP"]
    numbers = [c for one in _nested(code) for c in one.co_consts if isinstance(c, int | float)]
    return checksum(repr((code.co_names, operators, numbers)))


def _nested(code: CodeType) -> Iterator[CodeType]:
    yield code
    for inner in code.co_consts:
        if isinstance(inner, CodeType):
            yield from _nested(inner)


def _instructions(code: CodeType) -> Iterator[dis.Instruction]:
    return (step for one in _nested(code) for step in dis.get_instructions(one))


def _changed_by(code: CodeType) -> set[str]:
    """The attributes and globals that a function assigns, and what it changes in place."""
    stores = ("STORE_ATTR", "STORE_DEREF", "STORE_GLOBAL")
    changed = {step.argval for step in _instructions(code) if step.opname in stores}
    for node in ast.walk(_source(code) or ast.Pass()):
        match node:
            case ast.Subscript(ctx=ast.Store() | ast.Del()) | ast.Attribute(ctx=ast.Store()):
                changed |= _chain(node.value)
            case ast.Call(func=ast.Attribute(attr="shuffle"), args=[shuffled]):
                changed |= _chain(shuffled)
            case ast.Call(func=ast.Attribute(value=owner, attr=name)) if _MUTATORS.match(name):
                changed |= _chain(owner)
    return changed


def _chain(node: ast.AST) -> set[str]:
    """The names in `self.grid[y]`, but for those of its indices."""
    match node:
        case ast.Attribute(value=owner, attr=name):
            return {name} | _chain(owner)
        case ast.Subscript(value=owner):
            return _chain(owner)
    return {node.id} if isinstance(node, ast.Name) else set()


def _arguments_kept(cls: type) -> set[str]:
    """The attributes that `__init__` sets by its arguments, and that no other method changes."""
    kept, changing = set[str](), set[str]()
    for name, method in (member for base in cls.__mro__ for member in vars(base).items()):
        if not isinstance(method, FunctionType):
            continue
        if name != "__init__":
            changing |= _changed_by(method.__code__)
            continue
        parameters = set(list(inspect.signature(method).parameters)[1:]) - {"env"}
        if not (tree := _source(method.__code__)):
            kept |= parameters
        for node in ast.walk(tree or ast.Pass()):
            cause = node.test if isinstance(node, ast.If) else node
            is_statement = isinstance(node, ast.If | ast.Assign | ast.AnnAssign)
            if is_statement and identifiers(cause) & parameters and not _is_volatile(node):
                kept |= _targets(node)
    return kept - changing


@cache
def _volatile_globals(file: str) -> set[str]:
    with suppress(OSError, SyntaxError, ValueError):
        statements = ast.parse(Path(file).read_bytes()).body
        assignments = (s for s in statements if isinstance(s, ast.Assign | ast.AnnAssign))
        return {name for one in filter(_is_volatile, assignments) for name in _targets(one)}
    return set()


def _is_volatile(node: ast.AST) -> bool:
    calls = (part for part in ast.walk(node) if isinstance(part, ast.Call | ast.Subscript))
    return any(_VOLATILE.search(name) for call in calls for name in identifiers(call))


def _targets(statement: ast.AST) -> set[str]:
    stored = (n for n in ast.walk(statement) if isinstance(getattr(n, "ctx", None), ast.Store))
    named = (node for node in stored if isinstance(node, ast.Name | ast.Attribute))
    return {node.id if isinstance(node, ast.Name) else node.attr for node in named}
