"""What a game's source says of its controls and its score."""

import ast
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from spriterl.core.errors import SpriterlError
from spriterl.games.hosted.pygame import key_codes

MENU_KEYS = {"return", "kp_enter", "backspace", "tab", *"cmnpqry"}
_CHORES = "quit|exit|pause|screen_?shot|full_?screen|mute|volume|debug|cheat"
_MENU_CHORES = _CHORES + "|restart|reset|new_?game|menu|music"
_HOLDING = {"get_pressed", "KEYUP", "keyboard"}
_CLICKS = {"MOUSEBUTTONDOWN", "MOUSEBUTTONUP", "on_mouse_down"}


class Source:
    def __init__(self, files: Iterable[Path]) -> None:
        self._nodes: list[ast.AST] = []
        for file in sorted(files):
            with suppress(OSError, SyntaxError, ValueError):  # a compiled module
                self._nodes += ast.walk(ast.parse(file.read_bytes()))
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

    def counters(self) -> set[str]:
        """The names that something is added to."""
        sums = (node for node in self._nodes if isinstance(node, ast.AugAssign))
        return {_name(node.target) for node in sums if isinstance(node.op, ast.Add)}

    def only_resets(self, path: str) -> bool:
        """Whether the last name of this path may be set anew in play, and is never lowered."""
        name = next(part for part in reversed(path.split(".")) if not part.isdecimal())
        changes: list[tuple[ast.AST, ast.AST, ast.AST]] = [
            (n.target, n.op, n.value) for n in self._nodes if isinstance(n, ast.AugAssign)
        ]
        fresh: dict[ast.AST, ast.AST] = {}  # assignments that do not read it, and their targets
        for node in self._nodes:
            if not isinstance(node, ast.Assign):
                continue
            targets = [part for whole in node.targets for part in getattr(whole, "elts", [whole])]
            if target := next((target for target in targets if _name(target) == name), None):
                parts = list(ast.walk(node.value))
                changes += [(p.left, p.op, p.right) for p in parts if isinstance(p, ast.BinOp)]
                fresh |= {} if name in map(_name, parts) else {node: target}
        lowered = any(
            isinstance(sign, ast.Sub) or any(isinstance(n, ast.USub) for n in ast.walk(amount))
            for target, sign, amount in changes
            if _name(target) == name
        )
        shared = any(isinstance(node, ast.Global) and name in node.names for node in self._nodes)
        recurs = any(
            isinstance(block, ast.For | ast.While)
            or shared
            or not isinstance(fresh[node], ast.Name)
            for block in self._nodes
            if isinstance(block, ast.For | ast.While | ast.FunctionDef)
            and _name(block) != "__init__"
            for node in ast.walk(block)
            if node in fresh
        )
        return not lowered and (len(fresh) > 1 or recurs)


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
    spelt: list[Any] = []
    match node:
        case ast.Name(id=name) | ast.Attribute(attr=name) if name in key_codes.constants():
            yield key_codes.constants()[name]
        case ast.Attribute(value=ast.Name(id="keyboard" | "keys" as whole), attr=name):
            spelt = [name] if whole == "keyboard" or name.isupper() else []  # Pygame Zero's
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
