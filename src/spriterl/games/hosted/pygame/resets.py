"""Lines such as `score = 0` report that they ran, since a new game at 0 changes no number."""

import ast
import builtins
import re
import sys
from collections.abc import Callable
from functools import cache
from importlib.machinery import SourceFileLoader
from types import CodeType, ModuleType
from typing import Any

from spriterl.games.hosted.expressions import path_of
from spriterl.games.hosted.lookup import MISSING, is_installed

_HOOK = "__spriterl_reset__"
_RESETTERS = re.compile(r"reset|restart|new_?game", re.IGNORECASE)


class Resets:
    """This compiles the game's code so that `report` hears where a variable `name` is reset.

    It is given the variable's owner: an object, a function's frame, or a module's globals.
    """

    def __init__(self, name: str, report: Callable[[Any], None]) -> None:
        self._name, self._report = name, report
        self.compiled = cache(self._compiled)
        setattr(builtins, _HOOK, self._hook)
        usual = SourceFileLoader.get_code

        def get_code(loader: SourceFileLoader, module: str) -> CodeType | None:
            if name and not is_installed(loader.path):
                source = loader.get_data(loader.path)
                if name.encode() in source:
                    return self.compiled(source, loader.path)
            return usual(loader, module)

        SourceFileLoader.get_code = get_code  # type: ignore[method-assign, assignment]

    def _compiled(self, source: bytes, file: str) -> CodeType:
        tree = _Reporting(self._name).visit(ast.parse(source, file))
        return compile(ast.fix_missing_locations(tree), file, "exec", dont_inherit=True)

    def _hook(self, owner: Any = MISSING) -> None:
        if owner is MISSING:
            frame = sys._getframe(1)
            is_local = self._name in frame.f_code.co_varnames + frame.f_code.co_cellvars
            owner = frame if is_local else frame.f_globals
        self._report(vars(owner) if type(owner) is ModuleType else owner)


class _Reporting(ast.NodeTransformer):
    def __init__(self, name: str) -> None:
        self._name = name

    def visit_Assign(self, node: ast.Assign) -> list[ast.stmt]:
        statements: list[ast.stmt] = [node]
        for whole in node.targets:
            targets = getattr(whole, "elts", [whole])
            values = getattr(node.value, "elts", [node.value] * len(targets))
            for target, value in zip(targets, values, strict=False):
                if (path_of(target) or ["."])[-1] == self._name and _is_fresh(value):
                    owner = [] if isinstance(target, ast.Name) else [target.value]
                    call = ast.Call(ast.Name(_HOOK, ast.Load()), owner, [])
                    statements.append(ast.copy_location(ast.Expr(call), node))
        return statements


def _is_fresh(value: ast.expr) -> bool:
    """Whether it is a starting value: `0`, `START_SCORE` or `reset_game()`."""
    if isinstance(value, ast.Call):
        return bool(_RESETTERS.search((path_of(value.func) or [""])[-1]))
    return isinstance(value, ast.Constant) or (path_of(value) or [""])[-1].isupper()
