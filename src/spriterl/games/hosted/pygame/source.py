"""What a game's source says of its controls and its score."""

import ast
import builtins
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any

from spriterl.core.errors import SpriterlError
from spriterl.games.hosted.expressions import Expression, is_plain
from spriterl.games.hosted.keys import spelt
from spriterl.games.hosted.messages import Line
from spriterl.games.hosted.probe.source import Source
from spriterl.games.hosted.pygame import key_codes

MENU_KEYS = {"return", "kp_enter", "backspace", "tab", "delete", "pause", "break", *"cmnpqry"}
_USUAL_KEYS = ("left", "right", "space", "up", "down", "a", "d", "w", "s")
_NEVER = re.compile(r"escape|f\d+|unknown|print ?screen")
_MOST_KEYS = 40
_CHORES = "quit|exit|pause|screen_?shot|full_?screen|mute|volume|debug|cheat"
_MENU_CHORES = _CHORES + "|restart|reset|new_?game|menu|music"
_BETWEEN_GAMES = re.compile(r"over|start|reset|menu|won|win|dead|lost|active|playing|title|intro")
_POINTER = re.compile(r"(?i)get_pos|collidepoint|m[xy]|(mouse|click)_?(pos\w*|x|y)")
_HOLDING = {"get_pressed", "KEYUP", "keyboard"}
_CLICKS = {"MOUSEBUTTONDOWN", "MOUSEBUTTONUP", "on_mouse_down", "on_mouse_up"}
_PIXEL_READERS = {"get_at", "surfarray", "PixelArray", "from_threshold", "get_buffer", "get_view"}
_DRAWING = {"blit", "blits", "fill", "draw", "get_clip", "render_to"}
_MENU_LIBRARIES = {"pygame_menu", "pygame_gui", "pygame_widgets"}  # which read the mouse themselves


class ScriptSource(Source):
    is_traced = True
    unrepeatable = "threads, or a set of objects, may be the cause"

    def __init__(self, files: Iterable[Path]) -> None:
        self._nodes: list[ast.AST] = []
        self.key_lines: dict[str, set[Line]] = {}
        for file in sorted(files):
            with suppress(OSError, SyntaxError, ValueError):  # a compiled module
                self._read(file)
        self.names = set(map(_name, self._nodes))
        constants = (node.value for node in self._nodes if isinstance(node, ast.Constant))
        self.texts = {text for text in constants if isinstance(text, str)}
        self.keys = list(self.key_lines)
        self.keys_to_try = self._keys_to_try()
        self.calls = {
            n.func.id
            for n in self._nodes
            if isinstance(n, ast.Call) and isinstance(n.func, ast.Name)
        }
        self.holds = bool(self.names & _HOLDING)
        self.types = bool(self.names & {"unicode", "TEXTINPUT", "chr", "name", *_MENU_LIBRARIES})
        mouse = {_name(n) for n in self._nodes if _name(getattr(n, "value", n)) == "mouse"}
        presses = mouse & {"get_pressed", "get_just_pressed"}
        self.clicks = bool(self.names & (_CLICKS | _MENU_LIBRARIES) or presses)
        moves = self.names & {"MOUSEMOTION", "on_mouse_move"} or mouse & {"get_pos", "get_rel"}
        self.points = self.clicks or bool(moves)

    def _read(self, file: Path) -> None:
        for node in ast.walk(ast.parse(file.read_bytes())):
            self._nodes.append(node)
            line = str(file), getattr(node, "lineno", 0)
            if _is_pointer(node):
                self.pointer_lines |= {line}
            for key in _keys(node):
                self.key_lines.setdefault(key, set()).add(line)

    def _keys_to_try(self) -> list[str]:
        """List the keys that may play the game, the usual ones first, as they are typed."""
        chores = self._chores() - set(_USUAL_KEYS)
        named = [key for key in self.keys if not _NEVER.fullmatch(key) and key not in chores]
        if set(named) <= MENU_KEYS:  # it takes any key, or reads its keys from a file
            named += _USUAL_KEYS
        first = [key for key in _USUAL_KEYS if key in named]
        return [spelt([key]) for key in dict.fromkeys(first + sorted(named))][:_MOST_KEYS]

    @cached_property
    def _tests(self) -> dict[str, list[ast.If]]:
        """Collect the `if` statements that ask for each key."""
        tests: dict[str, list[ast.If]] = {}
        for node in self._nodes:
            if isinstance(node, ast.If):
                for key in (key for part in ast.walk(node.test) for key in _keys(part)):
                    tests.setdefault(key, []).append(node)
        return tests

    def _chores(self) -> set[str]:
        """Find the keys whose every `if` leads to quitting, pausing and the like."""
        return {
            key
            for key, tests in self._tests.items()
            if all(
                re.search(_MENU_CHORES if key in MENU_KEYS else _CHORES, _words(test.body))
                for test in tests
            )
        }

    @property
    def reads_drawing(self) -> bool:
        """Whether play may depend on pixels, or on the rectangle that a drawing call returns."""
        unused = {node.value for node in self._nodes if isinstance(node, ast.Expr)}
        used = (n.func for n in self._nodes if isinstance(n, ast.Call) and n not in unused)
        called = {_name(part) for function in used for part in ast.walk(function)}
        return bool(self.names & _PIXEL_READERS or called & _DRAWING)

    def may_play_later(self, key: str) -> bool:
        tests = self._tests.get(key, [])
        between = any(_BETWEEN_GAMES.search(_words([test.test, *test.body])) for test in tests)
        return key not in MENU_KEYS and not between

    def spells(self, expression: str | None) -> bool:
        """Whether the source has the last name of each path in it."""
        paths = Expression(expression).paths if expression else []
        names = ([part for part in path if not part.isdecimal()][-1] for path in paths)
        return all(n in self.names or n in self.texts or hasattr(builtins, n) for n in names)

    def counters(self) -> set[str]:
        sums = (node for node in self._nodes if isinstance(node, ast.AugAssign))
        return {_name(node.target) for node in sums if isinstance(node.op, ast.Add)}

    def only_starts_again(self, score: str) -> bool:
        if is_plain(score):
            name = re.findall(r"[^\W\d]\w*", score)[-1]
            return self._assignments(name) > 1 and not self._lowers(name)
        return bool(re.search(r"\b(len|sum)\(", score)) and super().only_starts_again(score)

    def _assignments(self, name: str) -> int:
        """Count the statements that give a variable of this name a new value."""
        wholes = (t for node in self._nodes if isinstance(node, ast.Assign) for t in node.targets)
        return sum(name in map(_name, getattr(whole, "elts", [whole])) for whole in wholes)

    def _lowers(self, name: str) -> bool:
        """Whether something is taken away from a variable of this name."""
        changes: list[tuple[ast.AST, ast.AST, ast.AST]] = []
        for node in self._nodes:
            if isinstance(node, ast.AugAssign):
                changes.append((node.target, node.op, node.value))
            elif isinstance(node, ast.Assign) and name in map(_name, node.targets):
                sums = (part for part in ast.walk(node.value) if isinstance(part, ast.BinOp))
                changes += [(part.left, part.op, part.right) for part in sums]
        return any(
            isinstance(sign, ast.Sub) or any(isinstance(n, ast.USub) for n in ast.walk(amount))
            for target, sign, amount in changes
            if _name(target) == name
        )


def _is_pointer(node: ast.AST) -> bool:
    match node:
        case ast.Attribute(value=whole, attr="pos"):
            return _name(whole) in ("event", "e", "ev", "evt")
        case ast.Name(id=name) | ast.Attribute(attr=name):
            return bool(_POINTER.fullmatch(name))
    return False


def _words(nodes: Iterable[ast.AST]) -> str:
    return " ".join(_name(part) for node in nodes for part in ast.walk(node)).lower()


def _name(node: object) -> str:
    match node:
        case ast.Name(id=name) | ast.Attribute(attr=name) | ast.FunctionDef(name=name):
            return name
        case ast.Subscript(slice=ast.Constant(value=str(name))):
            return name
        case ast.Subscript(value=whole):
            return _name(whole)
    return ""


def _keys(node: ast.AST) -> Iterator[str]:
    """K_LEFT, `event.key == ord("a")`, `event.unicode in "ad"`, `key_code("a")` and their like."""
    given: list[Any] = []
    match node:
        case ast.Name(id=name) | ast.Attribute(attr=name) if name in key_codes.constants():
            yield key_codes.constants()[name]
        case ast.Attribute(value=ast.Name(id="keyboard" | "keys" as whole), attr=name):
            given = [name] if whole == "keyboard" or name.isupper() else []  # Pygame Zero's
        case ast.Call(func=called, args=[ast.Constant(value=text)]):
            given = [text] if _name(called) == "key_code" else []
        case ast.Subscript(
            slice=ast.Call(func=ast.Name(id="ord"), args=[ast.Constant(value=text)])
        ):
            given = [text]
        case ast.Compare(left=left, comparators=[right]) if _reads_key(left):
            given = [part.value for part in ast.walk(right) if isinstance(part, ast.Constant)]
            if _name(left) == "unicode":
                given = [letter for text in given for letter in str(text)]
    for text in given:
        if isinstance(text, int):
            yield from (name for name, code in key_codes.codes().items() if code == text > 7)
        elif isinstance(text, str):
            with suppress(SpriterlError):
                name = key_codes.key_name("space" if text == " " else text)
                if name in key_codes.codes():
                    yield name


def _reads_key(node: ast.AST) -> bool:
    return any(
        isinstance(part, ast.Attribute) and part.attr in ("key", "unicode")
        for part in ast.walk(node)
    )
