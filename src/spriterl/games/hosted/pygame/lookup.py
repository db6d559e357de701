"""Values in a running game, found by their names."""

import math
import re
import site
import sys
import sysconfig
from collections import deque
from collections.abc import Iterator, Mapping
from inspect import CO_OPTIMIZED, isroutine
from numbers import Number
from types import FrameType, ModuleType
from typing import Any

from spriterl.core.errors import SpriterlError

Scope = FrameType | dict[str, Any]
_MISSING = object()
_DEPTH, _WIDTH, _MOST = 4, 8, 20_000  # of a survey: names in a path, items of a list, values
_INSTALLED = (sysconfig.get_path("stdlib"), *site.getsitepackages(), site.getusersitepackages())


def is_installed(file: str) -> bool:
    return file.startswith(_INSTALLED)


def parsed(typed: str) -> str:
    """A dotted path, from `player.coins`, `scores[0]` or `state["score"]`."""
    path = re.sub(r"""\[(?:(\d+)|["'](\w+)["'])\]""", r".\1\2", typed.strip())
    if not re.fullmatch(r"[^\W\d]\w*(\.\w+)*", path):
        raise ValueError(
            "should be a name or a dotted path in the game, such as score or player.coins; "
            "it is looked up, never evaluated"
        )
    return path


def opposite(flag: str) -> str:
    """The setting for the other way round, as it is typed in a shell."""
    return f"game.over={flag[4:]}" if flag.startswith("not ") else f'game.over="not {flag}"'


def running() -> list[FrameType]:
    """The game's functions and modules that are running, innermost first."""
    frames = []
    frame: FrameType | None = sys._getframe(1)
    while frame:
        if frame.f_globals.get("__package__") != __package__:
            frames.append(frame)
        frame = frame.f_back
    return frames


def scopes(frames: list[FrameType]) -> list[Scope]:
    """Where names are sought: locals, globals from the script outward, and the modules."""
    spaces = [vars(sys.modules["__main__"]), *(frame.f_globals for frame in frames)]
    functions = [frame for frame in frames if frame.f_code.co_flags & CO_OPTIMIZED]
    return [*functions, *{id(space): space for space in spaces}.values(), sys.modules]


def _value(scope: Scope, path: list[str]) -> Any:
    value = (scope if isinstance(scope, dict) else scope.f_locals).get(path[0], _MISSING)
    for name in path[1:]:
        if value is _MISSING:
            break
        try:
            if isinstance(value, Mapping) and name in value:
                value = value[name]
            else:
                value = value[int(name)] if name.isdecimal() else getattr(value, name)
        except Exception:  # a property may fail in any way until the game is set up
            return _MISSING
    return value


class Flag:
    """A path's truth, or after "not " the opposite."""

    def __init__(self, typed: str) -> None:
        self._typed, self._path = typed, typed.removeprefix("not ").split(".")
        self.found = False

    def read(self, places: list[Scope]) -> bool:
        for scope in places:
            if (value := _value(scope, self._path)) is _MISSING:
                continue
            if isroutine(value) or isinstance(value, type):
                raise SpriterlError(
                    f"game.over: {'.'.join(self._path)} is a function, which is never called; "
                    "name a variable that turns true"
                )
            self.found = True
            return bool(value) != self._typed.startswith("not ")
        return False


class Score:
    """A path's number. It stays as it was while the game has none."""

    def __init__(self, typed: str) -> None:
        self._typed, self._path = typed, typed.split(".")
        self.value = 0.0
        self.holders: list[Scope] = []
        """Where it was last read. Of the functions that held it, only the outermost is kept."""
        self.other: str | None = None
        """This says what has stood under its name that is no number."""
        self.moved = False
        """Whether it has just left the call or the object that kept it for another."""
        self._owners: deque[Any] = deque(maxlen=3)

    def read(self, places: list[Scope]) -> float:
        holders: list[Scope] = []
        for scope in places:
            number = self._number(scope)
            if number is not None and (not holders or number == self.value):
                holders = [*holders, scope] if isinstance(scope, dict) else [scope]
                self.value = number
        if holders:
            self.holders, owners = holders, self._owners
            owners.append(_value(holders[0], self._path[:-1]) if self._path[1:] else holders[0])
            self.moved = len(owners) == 3 and owners[0] is owners[1] is not owners[2]
        else:
            self.value = self.left_in(self.holders, self.value)
            self.holders = [
                s for s in self.holders if self._number(s) == self.value
            ] or self.holders
        return self.value

    def left_in(self, holders: list[Scope], value: float) -> float:
        """What has become of that value there. A function keeps its locals after it returns."""
        numbers = map(self._number, holders)
        return next((n for n in numbers if n is not None and n != value), value)

    def _number(self, scope: Scope) -> float | None:
        if (value := _value(scope, self._path)) is _MISSING:
            return None
        if _is_number(value) and math.isfinite(value):
            return float(value)
        self.other = f"game.score: {self._typed} is {value!r:.60}, which is not a number"
        if value is not None and any(scope is holder for holder in self.holders):
            raise SpriterlError(self.other)
        return None


def _is_number(value: Any) -> bool:
    return type(value) is int or (isinstance(value, Number) and not isinstance(value, complex))


def survey(places: list[Scope], modules: list[ModuleType]) -> dict[str, float]:
    """Every number within reach, by its shortest path. `modules` are the game's own."""
    names: dict[str, Any] = {}
    for scope in reversed(places):
        names |= scope if isinstance(scope, dict) else scope.f_locals
    own = {module.__name__ for module in modules}
    numbers, seen, ahead = dict[str, float](), set[int](), deque(names.items())
    while ahead and len(numbers) + len(seen) < _MOST:
        path, value = ahead.popleft()
        if _is_number(value):
            numbers[path] = value if isinstance(value, bool) else float(value)
        elif id(value) not in seen and path.count(".") < _DEPTH - 1 and path[:2] != "__":
            seen.add(id(value))
            ahead += ((f"{path}.{name}", inner) for name, inner in _parts(value, own))
    return numbers


def _parts(value: Any, own: set[str]) -> Iterator[tuple[Any, Any]]:
    if isinstance(value, dict):
        yield from ((k, v) for k, v in value.items() if isinstance(k, str) and k.isidentifier())
    elif isinstance(value, list | tuple):
        yield from enumerate(value if len(value) <= _WIDTH else ())
    elif isinstance(value, ModuleType):
        yield from vars(value).items() if value.__name__ in own else ()
    elif (value if isinstance(value, type) else type(value)).__module__ in own:
        yield from getattr(value, "__dict__", {}).items()
        yield from ((name, getattr(value, name, None)) for name in getattr(value, "__slots__", ()))
