"""The Python expressions of game.score, game.over and game.lives.

Each path in one, such as `self.player.coins`, is looked up as a whole. So `self` is whichever
running method's object has a player.
"""

import ast
import builtins
import re
import shlex
from collections.abc import Sequence
from typing import Any

from spriterl.games.hosted.lookup import MISSING, Scope, value_at

MAX_LENGTH = 500
_PLAIN = re.compile(r"(not )?([^\W\d]\w*)((?:\.\w+)*)")
_LOOK_UP = "__look_up__"
_STATEMENTS = (ast.NamedExpr, ast.Await, ast.Yield, ast.YieldFrom)


def checked(typed: str) -> str:
    """Return an expression as a run stores it. A plain path gets dots alone, as in `bats.0.x`."""
    text = re.sub(r"^not\s+", "not ", typed.strip())
    dotted = re.sub(r"""\[(?:(\d+)|["'](\w+)["'])\]""", r".\1\2", text)
    text = dotted if is_plain(dotted) else text
    Expression(text)
    return text


def is_plain(text: str) -> bool:
    """Whether it is only a path, or the opposite of one, and so is no code of its own."""
    return bool(_PLAIN.fullmatch(text))


def opposite(text: str) -> str:
    if not is_plain(text):
        return f"not ({text})"
    return text.removeprefix("not ") if text.startswith("not ") else f"not {text}"


def as_option(setting: str, text: str) -> str:
    """Write the setting as it is typed in a shell."""
    quoted = shlex.quote(text)
    if quoted != text and not re.search(r'["$`\\!]', text):
        quoted = f'"{text}"'  # which Windows' shells read too
    return f"--set game.{setting}={quoted}"


class Expression:
    """Its first path is its `subject`. It has a value in each scope that holds that path."""

    def __init__(self, text: str) -> None:
        finder = _PathFinder(_parsed(text))
        self.text, self.paths, self._code = text, finder.paths, finder.code
        if not self.paths:
            raise ValueError("names nothing in the game; write one such as score or player.coins")
        self.subject = next((p for p in self.paths if p[0] not in vars(builtins)), self.paths[0])
        self.error = ""
        """This describes what it last raised."""

    def value(self, scope: Scope, others: Sequence[Scope]) -> Any:
        """Evaluate it, with any path that `scope` lacks taken from the first of the others."""
        if (subject := value_at(scope, self.subject)) is MISSING:
            return MISSING

        def look_up(number: int) -> Any:
            if (path := self.paths[number]) is self.subject:
                return subject
            for place in (scope, *others, vars(builtins)):
                if (value := value_at(place, path)) is not MISSING:
                    return value
            raise NameError(f"the game has nothing called {'.'.join(path)}")

        try:
            return eval(self._code, {_LOOK_UP: look_up})
        except Exception as error:  # as it may until the game is set up
            self.error = f"{type(error).__name__}: {error}"
            return MISSING


def _parsed(text: str) -> ast.Expression:
    if len(text) > MAX_LENGTH:
        raise ValueError(f"is over the limit of {MAX_LENGTH} characters")
    if plain := _PLAIN.fullmatch(text):  # whose parts may be numbers or Python's keywords
        parts = "".join(f"[{part!r}]" for part in plain[3].split(".")[1:])
        text = f"{plain[1] or ''}{plain[2]}{parts}"
    try:
        tree = ast.parse(text, mode="eval")
    except SyntaxError as error:
        hint = "to compare, write ==" if re.search(r"[^=!<>]=[^=]", text) else error.msg
        raise ValueError(
            f'should be a Python expression, such as player.coins or state == "over"; {hint}'
        ) from None
    if any(isinstance(node, _STATEMENTS) for node in ast.walk(tree)):
        raise ValueError("should only read the game, with no :=, await or yield")
    return tree


class _PathFinder(ast.NodeTransformer):
    """This compiles a tree, with a call of `_LOOK_UP` in place of each of the game's paths."""

    def __init__(self, tree: ast.Expression) -> None:
        self.paths: list[list[str]] = []
        self._bound = set[str]()  # by the expression's own comprehensions and lambdas
        for node in ast.walk(tree):
            match node:
                case ast.Name(id=name, ctx=ast.Store()) | ast.arg(arg=name):
                    self._bound.add(name)
        self.code = compile(ast.fix_missing_locations(self.visit(tree)), "<setting>", "eval")

    def visit(self, node: ast.AST) -> Any:
        path = path_of(node)
        if not path or path[0] in self._bound:
            return self.generic_visit(node)
        self.paths.append(path)
        return ast.Call(ast.Name(_LOOK_UP, ast.Load()), [ast.Constant(len(self.paths) - 1)], [])


def path_of(node: ast.AST) -> list[str] | None:
    """Return the parts of a name with attributes, keys and indices, and None for other code."""
    match node:
        case ast.Name(id=name):
            return [name]
        case ast.Attribute(value=whole, attr=part):
            return (path := path_of(whole)) and [*path, part]
        case ast.Subscript(value=whole, slice=ast.Constant(value=key)) if type(key) in (int, str):
            return (path := path_of(whole)) and [*path, str(key)]
    return None
