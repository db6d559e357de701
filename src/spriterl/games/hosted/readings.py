"""The numbers and flags of a running game, followed from frame to frame."""

import math
from collections import deque
from inspect import isroutine
from types import ModuleType
from typing import Any

from spriterl.core.errors import SpriterlError
from spriterl.games.hosted.expressions import Expression, as_option
from spriterl.games.hosted.lookup import MISSING, Scope, is_number, value_at


class Flag:
    """The truth of game.over. It is false while it has no value."""

    def __init__(self, text: str) -> None:
        self.expression, self.found = Expression(text), False

    def read(self, scopes: list[Scope]) -> bool:
        for scope in scopes:
            if (value := self.expression.value(scope, scopes)) is not MISSING:
                if not self.found:
                    _refuse_uncalled("over", self.expression, scope)
                self.found = True
                return self._truth(value)
        return False

    def _truth(self, value: Any) -> bool:
        try:
            return bool(value)
        except ValueError as error:  # as for an array
            raise SpriterlError(f"game.over: {self.expression.text}: {error}") from None


class Count:
    """The number of game.score or game.lives. It stays as it was while it has no value."""

    def __init__(self, setting: str, text: str) -> None:
        self._setting, self.expression = setting, Expression(text)
        self.value = 0.0
        self.holders: list[Scope] = []
        """Where it was last read. Of the functions that held it, only the outermost is kept."""
        self.moved = False
        """Whether it has just left the call or the object that kept it for another."""
        self._owners: deque[Any] = deque(maxlen=3)
        self._scopes: list[Scope] = []
        self._no_number = ""

    @property
    def owner(self) -> Any:
        """The object, the call or the globals in which it was last found."""
        return self._owners[-1] if self._owners else MISSING

    def lack(self, when: str) -> str:
        """Say why it has had no value."""
        text, error = self.expression.text, self.expression.error
        cause = f"it had nothing called {'.'.join(self.expression.subject)!r} {when}"
        return (
            self._no_number or f"game.{self._setting}: {f'{text} gave {error}' if error else cause}"
        )

    def read(self, scopes: list[Scope]) -> float:
        self._scopes = [scope for scope in scopes if isinstance(scope, dict)] or self._scopes
        holders: list[Scope] = []
        for scope in scopes:
            number = self._number(scope, scopes)
            if number is not None and (not holders or number == self.value):
                holders = [*holders, scope] if isinstance(scope, dict) else [scope]
                self.value = number
        if holders:
            self.holders, owners = holders, self._owners
            path = self.expression.subject
            owner = value_at(holders[0], path[:-1]) if path[1:] else holders[0]
            owners.append(vars(owner) if type(owner) is ModuleType else owner)
            self.moved = len(owners) == 3 and owners[0] is owners[1] is not owners[2]
        else:
            self.value = self.left_in(self.holders, self.value)
            still = [s for s in self.holders if self._number(s, self._scopes) == self.value]
            self.holders = still or self.holders
        return self.value

    def left_in(self, holders: list[Scope], value: float) -> float:
        """Find what has become of that value there. A function keeps its locals once it returns."""
        numbers = (self._number(holder, self._scopes) for holder in holders)
        return next((n for n in numbers if n is not None and n != value), value)

    def _number(self, scope: Scope, others: list[Scope]) -> float | None:
        if (value := self.expression.value(scope, others)) is MISSING:
            return None
        if is_number(value) and math.isfinite(value):
            return float(value)
        text = self.expression.text
        self._no_number = f"game.{self._setting}: {text} is {value!r:.60}, which is not a number"
        if isroutine(value):
            self._no_number = _uncalled(self._setting, text)
        if value is not None and any(scope is holder for holder in self.holders):
            raise SpriterlError(self._no_number)
        return None


def _refuse_uncalled(setting: str, expression: Expression, scope: Scope) -> None:
    value = value_at(scope, expression.subject)
    if expression.text.removeprefix("not ") == ".".join(expression.subject) and callable(value):
        raise SpriterlError(_uncalled(setting, expression.text))


def _uncalled(setting: str, text: str) -> str:
    call = as_option(setting, f"{text}()")
    return f"game.{setting}: {text} is a function; if it only reads the game, use {call}"


def number_of(expression: Expression, scopes: list[Scope]) -> float | str:
    """Give an expression's value as a number, or else say why it has none."""
    expression.error = ""
    for scope in scopes:
        if (value := expression.value(scope, scopes)) is not MISSING:
            if callable(value):
                return "it is a function, and is not called"
            try:
                return float(value if is_number(value) else bool(value))
            except (ValueError, OverflowError) as error:  # as for an array
                return str(error)
    return expression.error or f"the game has nothing called {'.'.join(expression.subject)}"


def keep_highest(values: dict[str, float | str], text: str, value: float | str) -> None:
    """Any number counts as higher than the reason why there was none."""
    known = values.get(text, "")
    if isinstance(known, str) or (not isinstance(value, str) and value > known):
        values[text] = value
