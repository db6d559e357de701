"""In a script's process: what a search is told of each step, beyond its picture."""

from functools import cache
from pathlib import Path
from time import process_time
from types import FrameType

from spriterl.games.hosted.expressions import Expression
from spriterl.games.hosted.lookup import Scope, names_in
from spriterl.games.hosted.readings import keep_highest, number_of
from spriterl.games.line_counter import LineCounter


class Inspector:
    """It gathers the lines that ran, the values of some expressions, and the slowest frame."""

    def __init__(self, files: Path) -> None:
        """`files` is the folder of the private copy, which holds the game's own code."""
        self._files = files
        self._lines: LineCounter | None = None
        self._expression = cache(Expression)
        self.restart()

    def restart(self) -> None:
        self._values: dict[str, float | str] = {}
        self._returning: list[Scope] = []
        self._slowest, self._began = 0.0, process_time()

    def measure_lines(self) -> None:
        """Start coverage.py. It must come before the script's code, and never stops."""
        self._lines = self._lines or LineCounter(self._files, is_copy=True)

    def begin_frame(self) -> None:
        self._began = process_time()

    def end_frame(self) -> None:
        self._slowest = max(self._slowest, process_time() - self._began)

    def evaluate(self, texts: tuple[str, ...], scopes: list[Scope]) -> None:
        """Keep each expression's highest value. A function that has just returned counts too."""
        expressions = [self._expression(text) for text in texts]
        returned = [scope for scope in self._returning if not any(scope is s for s in scopes)]
        for expression in expressions:
            for places in [scopes, returned + scopes] if returned else [scopes]:
                keep_highest(self._values, expression.text, number_of(expression, places))
        roots = {path[0] for expression in expressions for path in expression.paths}
        functions = (scope for scope in scopes if isinstance(scope, FrameType))
        self._returning = [frame for frame in functions if roots & names_in(frame).keys()]

    def take(self) -> tuple[dict[str, frozenset[int]], dict[str, float | str], float]:
        """Give the lines, the values and the slowest frame's seconds since the last call."""
        lines = self._lines.take() if self._lines else {}
        taken = lines, self._values, self._slowest
        self._values, self._slowest = {}, 0.0
        return taken
