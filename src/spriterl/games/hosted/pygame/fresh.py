"""One process runs a script again and again, each time as if for the first."""

import asyncio
import atexit
import builtins
import gc
import io
import logging
import os
import random
import selectors
import sys
import tempfile
import webbrowser
from collections.abc import Callable
from importlib import import_module
from importlib.machinery import EXTENSION_SUFFIXES, PathFinder
from importlib.util import module_from_spec
from os import urandom
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any

import numpy.random
import pygame.sysfont

from spriterl.games.hosted.lookup import is_installed
from spriterl.games.hosted.pygame.call_stack import running
from spriterl.games.hosted.pygame.clocks import StandIns, Time
from spriterl.games.hosted.pygame.launch import Launch

Compiler = Callable[[bytes, str], CodeType]


class Interpreter:
    """It remembers how things stood when it was made, with `stand_ins` in their places."""

    def __init__(self, launch: Launch, compiler: Compiler, time: Time, stand_ins: StandIns) -> None:
        self._launch, self._compiler, self._script = launch, compiler, Path(launch.script)
        self._entropy = random.Random()
        for module, changes in [*stand_ins.items(), *self._stand_ins(time).items()]:
            for name in changes.keys() & {*dir(module), "__class__"}:
                setattr(module, name, changes[name])
        self._modules, self._path = set(sys.modules), [*sys.path]
        self._folder, self._variables = Path.cwd(), dict(os.environ)
        shared = [m for name, m in sys.modules.items() if name.partition(".")[0] == "pygame"]
        shared.remove(pygame.sysfont)  # so that the system's fonts are listed only once
        self._spaces = [(vars(module), dict(vars(module))) for module in (*shared, builtins)]
        self._code: Any = None
        self._loggers = {name: [*logger.handlers] for name, logger in _loggers().items()}
        tempfile.tempdir = None  # so that it reads TMPDIR again
        gc.freeze()  # so that collecting an episode's remains is quick

    def own_modules(self) -> list[ModuleType]:
        """The script, and what it has imported that is not installed."""
        files = {n: _file(m) for n, m in sys.modules.items() if n not in self._modules}
        return [sys.modules["__main__"]] + [
            sys.modules[name]
            for name, file in files.items()
            if file and (Path(file).parent == self._script.parent or not is_installed(file))
        ]

    def own_files(self) -> list[str]:
        """The script's `__file__` will not do, since importing pgzrun overwrites it."""
        return [str(self._script), *map(_file, self.own_modules()[1:])]

    def clear(self) -> None:
        """Forget the game's modules, and libraries in pure Python that are built on pygame."""
        added = {name: sys.modules[name] for name in sys.modules.keys() - self._modules}
        stale = {module.__name__.partition(".")[0] for module in self.own_modules()}
        stale |= {n.partition(".")[0] for n, m in added.items() if "pygame" in _names(m)}
        stale.add(self._launch.package.partition(".")[0])  # which may have no file
        stale.add("pgzrun")  # importing it gives the script Pygame Zero's names
        compiled = [n for n, m in added.items() if _file(m).endswith(tuple(EXTENSION_SUFFIXES))]
        stale -= {"pygame", "spriterl", *(name.partition(".")[0] for name in compiled)}
        own = [m for m in self.own_modules() if m.__name__.partition(".")[0] in stale]
        spaces = [vars(module) for module in own if self._code]  # at first, __main__ is ours
        for name in added:
            if name.partition(".")[0] in stale:
                del sys.modules[name]
        sys.modules["__main__"] = ModuleType("__main__")
        self._close_logs()
        for space, before in self._spaces:
            space.update(before)
        del added, own
        for space in spaces:  # a library's cache, such as typing's, may hold one of its classes
            space.clear()
        gc.collect()

    def _close_logs(self) -> None:
        for name, logger in _loggers().items():
            for handler in set(logger.handlers) - set(self._loggers.get(name, ())):
                logger.removeHandler(handler)
                handler.close()

    def run(self, seed: int) -> None:
        os.chdir(self._folder)
        if os.environ != self._variables:
            os.environ.clear()
            os.environ.update(self._variables)
        sys.path[:], sys.argv = self._path, [str(self._script), *self._launch.arguments]
        sys.stdin = io.StringIO()
        self._entropy.seed(f"entropy {seed}")
        random.seed(seed)
        numpy.random.seed(seed)
        self._code = self._code or self._compiler(self._script.read_bytes(), str(self._script))
        main = sys.modules["__main__"]
        vars(main).update(__file__=str(self._script), __builtins__=builtins)
        if self._launch.package:
            main.__package__ = self._import_package()
        runner = import_module("pgzrun") if self._launch.pgzrun else None
        exec(self._code, vars(main))
        if runner:
            runner.go()

    def _import_package(self) -> str:
        """Import it from the private copy, even if it is installed, and return its name."""
        top, *inner = self._launch.package.split(".")
        spec = PathFinder.find_spec(top, [str(self._script.parents[len(inner) + 1])])
        assert spec
        sys.modules[top] = package = module_from_spec(spec)
        if spec.loader:
            spec.loader.exec_module(package)
        return import_module(self._launch.package).__name__

    def _draw(self, count: int) -> bytes:
        """Not from the episode's stream while a library is imported, as only the first does."""
        files = (f.f_code.co_filename for f in running() if f.f_code.co_name == "<module>")
        importing = any(is_installed(f) and Path(f).parent != self._script.parent for f in files)
        return urandom(count) if importing else self._entropy.randbytes(count)

    def _stand_ins(self, time: Time) -> StandIns:
        """Chance comes from the episode's seed, and asyncio sleeps in the game's time."""
        entropy, reseed, shared = self._draw, random.Random.seed, random.seed.__self__  # type: ignore[attr-defined]

        def seed(self: random.Random, a: Any = None, version: int = 2) -> None:
            reseed(self, entropy(8) if a is None else a, version)

        selector = getattr(asyncio, "IocpProactor", selectors.DefaultSelector)

        def select(self: Any, timeout: float | None = None, real: Any = selector.select) -> Any:
            time.wait(1000 * (timeout or 0))
            return real(self, timeout and 0)

        return {
            random.Random: {"seed": seed},
            random: {"seed": seed.__get__(shared), "_urandom": entropy},
            os: {"urandom": entropy, "_exit": sys.exit}
            | dict.fromkeys(("execv", "execve"), lambda *restart: sys.exit()),
            selector: {"select": select},
            atexit: {"register": lambda function, *given, **named: function},  # it never exits
            webbrowser: {"open": lambda *address, **named: True},
            builtins: {"input": lambda prompt="": "1"},  # serves as a name and as a number
        }


def _loggers() -> dict[str, logging.Logger]:
    named = {"": logging.root, **logging.root.manager.loggerDict}
    return {name: logger for name, logger in named.items() if isinstance(logger, logging.Logger)}


def _names(module: Any) -> dict[str, Any]:
    return getattr(module, "__dict__", {})


def _file(module: Any) -> str:
    return _names(module).get("__file__") or ""
