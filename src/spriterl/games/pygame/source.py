"""What a game's source says of its controls and its score."""

import ast
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from spriterl.core.errors import SpriterlError
from spriterl.games.pygame import keys

MENU_KEYS = {"return", "kp_enter", "backspace", "tab", *"cmnpqry"}
_CHORES = "quit|exit|pause|screen_?shot|full_?screen|mute|volume|debug|cheat"
_MENU_CHORES = _CHORES + "|restart|reset|new_?game|menu|music"
_HOLDING = {"get_pressed", "KEYUP", "keyboard"}
_CLICKS = {"MOUSEBUTTONDOWN", "MOUSEBUTTONUP", "on_mouse_down"}


class Source:
    def __init__(self, files: Iterable[str]) -> None:
        self._nodes: list[ast.AST] = []
        for file in files:
            with suppress(OSError, SyntaxError, ValueError):  # a compiled module
                self._nodes += ast.walk(ast.parse(Path(file).read_bytes()))
        self.names = set(map(_name, self._nodes))
        self.keys = list(dict.fromkeys(key for node in self._nodes for key in _keys(node)))
        self.holds = bool(self.names & _HOLDING)
        """Whether it cares how long a key is down, so that two at once mean something."""
        mouse = {_name(n) for n in self._nodes if _name(getattr(n, "value", n)) == "mouse"}
        self.clicks = bool(self.names & _CLICKS or mouse & {"get_pressed", "get_just_pressed"})
        self.points = self.clicks or "MOUSEMOTION" in self.names or "get_pos" in mouse

    def chores(self) -> set[str]:
        """The keys whose every `if` leads to quitting, pausing and the like."""
        uses: dict[str, list[bool]] = {}
        for node in self._nodes:
            if isinstance(node, ast.If):
                words = " ".join(_name(part) for line in node.body for part in ast.walk(line))
                for key in (key for part in ast.walk(node.test) for key in _keys(part)):
                    chores = _MENU_CHORES if key in MENU_KEYS else _CHORES
                    uses.setdefault(key, []).append(bool(re.search(chores, words.lower())))
        return {key for key, chores in uses.items() if all(chores)}

    def lowers(self, path: str) -> bool:
        """Whether something is subtracted from the last name of this path."""
        name = next(part for part in reversed(path.split(".")) if not part.isdecimal())
        changes = [(n.target, n.op, n.value) for n in self._nodes if isinstance(n, ast.AugAssign)]
        for node in self._nodes:
            if isinstance(node, ast.Assign) and name in map(_name, node.targets):
                sums = (part for part in ast.walk(node.value) if isinstance(part, ast.BinOp))
                changes += [(part.left, part.op, part.right) for part in sums]
        return any(
            isinstance(sign, ast.Sub) or any(isinstance(n, ast.USub) for n in ast.walk(amount))
            for target, sign, amount in changes
            if _name(target) == name
        )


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
    spelt: list[object] = []
    match node:
        case ast.Name(id=name) | ast.Attribute(attr=name) if name in keys.constants():
            yield keys.constants()[name]
        case ast.Attribute(value=ast.Name(id="keyboard" | "keys"), attr=name):  # Pygame Zero
            spelt = [name]
        case ast.Call(func=called, args=[ast.Constant(value=text)]):
            spelt = [text] if _name(called) == "key_code" else []
        case ast.Subscript(
            slice=ast.Call(func=ast.Name(id="ord"), args=[ast.Constant(value=text)])
        ):
            spelt = [text]
        case ast.Compare(left=left, comparators=[right]) if _reads_key(left):
            spelt = [part.value for part in ast.walk(right) if isinstance(part, ast.Constant)]
            if _name(left) == "unicode":
                spelt = [letter for text in spelt for letter in str(text)]
    for text in spelt:
        if isinstance(text, int):
            yield from (name for name, code in keys.codes().items() if code == text > 7)
        elif isinstance(text, str):
            with suppress(SpriterlError):
                if (name := keys.key_name("space" if text == " " else text)) in keys.codes():
                    yield name


def _reads_key(node: ast.AST) -> bool:
    return any(
        isinstance(part, ast.Attribute) and part.attr in ("key", "unicode")
        for part in ast.walk(node)
    )
