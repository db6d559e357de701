"""A goal is an expression. Where it compares numbers, a search can tell how near it has come."""

import ast
import math
from collections.abc import Mapping
from functools import cache
from types import CodeType
from typing import Any, NamedTuple

from spriterl.core.errors import SpriterlError
from spriterl.core.interfaces import Variables

Values = Mapping[str, float | str]
"""What some expressions gave: a number, or the reason why there was none."""
MAX_LENGTH = 200
_FUNCTIONS = {function.__name__: function for function in (abs, min, max, round)}
_CONDITION = 1e9  # what a condition that holds is worth, in units of a gap


class _Condition(NamedTuple):
    text: str
    margin: str | None
    """This expression rises to 0 as the condition comes true."""
    squared: bool = False

    def holds(self, values: Values) -> bool:
        return _is_true(values.get(self.text))

    def gap(self, values: Values) -> float | None:
        if not isinstance(margin := values.get(self.margin or ""), float) or math.isnan(margin):
            return None
        return math.sqrt(abs(margin)) if self.squared else max(-margin, 0.0)


class Goal:
    def __init__(self, text: object) -> None:
        if not isinstance(text, str) or not 0 < len(text.strip()) <= MAX_LENGTH:
            raise SpriterlError(
                f"the goal should be an expression of up to {MAX_LENGTH} characters, such as "
                f"'score >= 100', not {text!r:.60}"
            )
        self.text = text.strip()
        self._conditions = _conditions(self.text)
        parts = (part for one in self._conditions for part in (one.text, one.margin) if part)
        self.expressions = tuple(dict.fromkeys([self.text, *parts]))

    def holds(self, values: Values) -> bool:
        return _is_true(values.get(self.text))

    def nearness(self, values: Values) -> float:
        """This is higher where more of its conditions hold, and where the others lack less."""
        gaps = (one.gap(values) for one in self._conditions if not one.holds(values))
        return -sum(_CONDITION + (_CONDITION / 2 if gap is None else gap) for gap in gaps)

    def shortfall(self, values: Values) -> str:
        """Say what it lacked."""
        words = []
        for one in self._conditions:
            if one.holds(values):
                words.append(f"{one.text} held")
            elif (gap := one.gap(values)) is None:
                words.append(f"{one.text} did not hold")
            else:
                words.append(f"{one.text} fell short by {gap:g}")
        return ", and ".join(words)


def _is_true(value: float | str | None) -> bool:
    return isinstance(value, float) and value != 0


def _conditions(text: str) -> list[_Condition]:
    """Split it at each `and`. One that is not Python, as in a page, is left whole."""
    try:
        tree = ast.parse(text, mode="eval").body
    except (SyntaxError, ValueError):
        return [_Condition(text, None)]
    joined = isinstance(tree, ast.BoolOp) and isinstance(tree.op, ast.And)
    terms = tree.values if isinstance(tree, ast.BoolOp) and joined else [tree]
    return [_condition(term, text) for term in terms if _has_name(term)] or [_Condition(text, None)]


def _has_name(term: ast.expr) -> bool:
    return any(isinstance(node, ast.Name) for node in ast.walk(term))


def _condition(term: ast.expr, whole: str) -> _Condition:
    text = ast.get_source_segment(whole, term) or whole
    if not isinstance(term, ast.Compare) or len(term.ops) > 1:
        return _Condition(text, None)
    left, right = (ast.get_source_segment(whole, side) for side in (term.left, *term.comparators))
    match term.ops[0]:
        case ast.Gt() | ast.GtE():
            return _Condition(text, f"({left}) - ({right})")
        case ast.Lt() | ast.LtE():
            return _Condition(text, f"0 - ({left}) + ({right})")
        case ast.Eq():
            return _Condition(text, f"0 - (({left}) - ({right})) ** 2", squared=True)
    return _Condition(text, None)


def evaluated(expressions: tuple[str, ...], variables: Variables) -> Values:
    """Evaluate Python over the variables of a game that cannot do so itself."""
    values: dict[str, float | str] = {}
    for text in expressions:
        code = _compiled(text)
        try:
            value = eval(code, {"__builtins__": _FUNCTIONS, "variables": variables})
            values[text] = float(bool(value) if isinstance(value, str) else value)
        except KeyError as error:
            known = ", ".join(list(variables)[:8])
            values[text] = f"the game has nothing called {error.args[0]}; it has {known}"
        except Exception as error:
            values[text] = f"{type(error).__name__}: {error}"
    return values


@cache
def _compiled(text: str) -> CodeType:
    try:
        tree = _LookUp().visit(ast.parse(text, mode="eval"))
        return compile(ast.fix_missing_locations(tree), "<goal>", "eval")
    except (SyntaxError, ValueError):
        raise SpriterlError(
            f"the goal {text!r} should be a Python expression, such as 'score >= 100'"
        ) from None


class _LookUp(ast.NodeTransformer):
    """This turns each path, such as `player.x` or `len(coins)`, into an item of `variables`."""

    def visit(self, node: ast.AST) -> Any:
        is_length = isinstance(node, ast.Call) and ast.unparse(node.func) == "len"
        if not (is_length or isinstance(node, ast.Name | ast.Attribute | ast.Subscript)):
            return self.generic_visit(node)
        if (name := ast.unparse(node).replace("self.", "")) in _FUNCTIONS:
            return node
        return ast.Subscript(ast.Name("variables", ast.Load()), ast.Constant(name), ast.Load())
