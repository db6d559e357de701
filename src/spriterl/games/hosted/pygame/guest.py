"""A loop in its caller's process. For each frame it gets a pygame and a chance of its own."""

import ast
import inspect
import os
import random
import sys
import time
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from threading import get_ident
from types import BuiltinMethodType
from typing import Any
from weakref import WeakSet

import numpy as np
import pygame

from spriterl.core.errors import SpriterlError
from spriterl.games.hosted.pygame.clocks import Time, joined
from spriterl.games.hosted.pygame.controls import Controls
from spriterl.games.hosted.pygame.keys import Held
from spriterl.games.hosted.pygame.reach import Slot, reach

_ADVICE = "`spriterl train pygame:FILE.py` plays a script as it stands, in a process of its own"
_POLLS = 100_000  # in one frame, after which the loop is taken to wait for a key
_DESKTOP = 1024, 768  # that of SDL with no display
_WATCHED = 3  # steps in which calls to a real clock are looked for
_CLOCK, _DISPLAY = type(pygame.time.Clock()), pygame.display.get_surface
_REAL = (time.sleep, pygame.time.wait, pygame.time.delay, pygame.time.get_ticks, pygame.event.get)
_USERS = list(range(pygame.USEREVENT, pygame.USEREVENT + 32))
_numpy: Any = np.random  # whose stubs are incomplete
_guests: WeakSet["Guest"] = WeakSet()


class Guest:
    _hidden: Any = None
    """The display, if a guest had to open it."""

    def __init__(self, loop: Any, fps: float) -> None:
        self._loop, self._fps = loop, fps
        self._time = Time(lambda: None, fixed=fps)
        self._controls = Controls(self._time, self._polled, lambda: False)
        stand_ins = joined(self._time.stand_ins(), self._controls.stand_ins(), self._display())
        self._changes: list[tuple[Any, dict[str, Any]]] = [
            (vars(module), {name: new for name, new in changes.items() if name in vars(module)})
            for module, changes in stand_ins.items()
        ]
        self._timers, self._said = _first_timers(loop), set[str]()
        self._slots: list[tuple[Slot, Any, Any]] = []
        self._frames: Any = None
        self._surface: Any = None
        self._played = self._polls = 0

    def restart(self, seed: int) -> None:
        self.stop()
        self._open()
        _guests.add(self)
        self._time.restart(seed)
        self._controls.restart()
        self._controls.set_repeat(*pygame.key.get_repeat())
        self._random = random.Random(seed).getstate()
        self._bits = _numpy.MT19937(0)
        self._bits.state = _numpy.RandomState(seed).get_state(legacy=False)
        self._slots, self._surface = list(self._made_earlier()), None
        with self._in_charge():
            for call in self._timers:
                exec(call, self._loop.__globals__)
        self._frames, self._began = self._loop(), 0.0

    def play(self, held: Held, frames: int) -> tuple[list[Any], bool]:
        """What the loop yields in each frame, or in its last returns, and whether it goes on."""
        if not pygame.display.get_init():
            self._open()
        scores, watched = [], self._played < _WATCHED and not sys.getprofile()
        try:
            with self._in_charge():
                if watched:
                    sys.setprofile(self._watch)
                for _ in range(frames):
                    self._began = max(self._time.now, self._began + 1000 / self._fps)
                    self._time.now, self._polls = self._began, 0
                    self._controls.hold(held)
                    scores.append(next(self._frames))
        except StopIteration as end:
            return [*scores, end.value], False
        except SystemExit:
            return [*scores, None], False
        finally:
            if watched:
                sys.setprofile(None)
        self._played += 1
        if self._played % 64 == _WATCHED:
            self._check()
        return scores, True

    def surface(self) -> Any:
        """Its own, or else the one that its module made."""
        return _DISPLAY() if self._surface is None else self._surface

    def close(self) -> None:
        """A display with no window would be in the way of one that the caller opens."""
        self.stop()
        _guests.discard(self)
        if not _guests and _DISPLAY() is Guest._hidden is not None:
            pygame.display.quit()
            Guest._hidden = None

    def stop(self) -> None:
        if frames := self._frames:
            self._frames = None
            with self._in_charge(), suppress(SystemExit):
                frames.close()

    def _open(self) -> None:
        """Start what the caller has not started, with no window and no sound."""
        names = ("SDL_VIDEODRIVER", "SDL_AUDIODRIVER")
        before = {name: os.environ[name] for name in names if name in os.environ}
        os.environ.update(dict.fromkeys(names, "dummy"))
        try:
            pygame.init()
        finally:
            for name in names:
                del os.environ[name]
            os.environ.update(before)

    def _made_earlier(self) -> Iterator[tuple[Slot, Any, Any]]:
        """Clocks, and functions that were imported by name, each with its stand-in."""
        instead = {id(space[n]): new for space, some in self._changes for n, new in some.items()}
        self._displays = []
        for slot, value in reach(self._loop):
            if type(value) is _CLOCK:
                yield slot, value, self._time.Clock()
            elif type(value) is BuiltinMethodType and type(value.__self__) is _CLOCK:
                yield slot, value, getattr(self._time.Clock(), value.__name__)
            elif id(value) in instead:
                yield slot, value, instead[id(value)]
            elif value is _DISPLAY() is not None:
                self._displays.append((slot, value))

    @contextmanager
    def _in_charge(self) -> Iterator[None]:
        self._time.thread = get_ident()
        before = [(space, {name: space[name] for name in some}) for space, some in self._changes]
        chance, bits = random.getstate(), _numpy.get_bit_generator()
        random.setstate(self._random)
        _numpy.set_bit_generator(self._bits)
        for space, changes in self._changes:
            space.update(changes)
        for slot, real, stand_in in self._slots:
            slot.swap(real, stand_in)
        try:
            yield
        finally:
            for slot, real, stand_in in self._slots:
                slot.swap(stand_in, real)
            for space, changes in before:
                space.update(changes)
            self._random = random.getstate()
            random.setstate(chance)
            _numpy.set_bit_generator(bits)

    def _display(self) -> dict[Any, dict[str, Any]]:
        def set_mode(
            size: Any = (0, 0), *rest: Any, real: Any = pygame.display.set_mode, **named: Any
        ) -> Any:
            if _DISPLAY() is None:  # `Surface.convert` needs one
                Guest._hidden = real(_DESKTOP, pygame.HIDDEN)
            size = tuple(map(int, size)) if all(size) else _DESKTOP
            if self._surface is None or self._surface.get_size() != size:
                self._surface = pygame.Surface(size, 0, 32)
                for slot, display in self._displays:  # pygame gives out one Surface again and again
                    slot.swap(display, self._surface)
                    self._slots.append((slot, display, self._surface))
            return self._surface

        def nothing(*given: Any, **named: Any) -> None:
            pass

        ignored = ("flip", "update", "quit", "set_caption", "set_icon", "toggle_fullscreen")
        return {
            pygame: {"quit": nothing},
            pygame.display: dict.fromkeys(ignored, nothing)
            | {
                "set_mode": set_mode,
                "get_surface": self.surface,
                "get_window_size": lambda: self.surface().get_size(),
            },
        }

    def _polled(self) -> None:
        self._polls += 1
        if self._polls > _POLLS:
            raise SpriterlError(f"the loop waits for an event without a `yield`; {_ADVICE}")

    def _watch(self, frame: Any, event: str, called: Any) -> None:
        if event == "c_call" and (called in _REAL or type(called.__self__) is _CLOCK):
            self._say(f"the loop calls a real {called.__name__}(), which is out of reach")

    def _check(self) -> None:
        if (rate := self._time.asked_rate) and abs(rate - self._fps) > 0.5:
            self._say(
                f"the loop ticks {rate:g} times a second, and its time runs at fps={self._fps:g}"
            )
        if not self._timers and pygame.event.peek(_USERS, False):
            self._say("events that were posted or timed outside the loop do not reach it")
        if self._surface is None and any(g is not self and g._surface is None for g in _guests):
            self._say("two games draw on the one display that their module made")

    def _say(self, text: str) -> None:
        if text not in self._said:
            self._said.add(text)
            warnings.warn(f"{text}; {_ADVICE}", stacklevel=1)


def _first_timers(loop: Any) -> list[Any]:
    """The calls of `set_timer` at the top of the loop's module, which each episode makes again."""
    try:
        lines = ast.parse("".join(inspect.findsource(loop.__code__)[0])).body
    except (AttributeError, OSError, SyntaxError):  # it has no file
        return []
    calls = [n.value for n in lines if isinstance(n, ast.Expr) and isinstance(n.value, ast.Call)]
    timers = [call for call in calls if ast.unparse(call.func).endswith("set_timer")]
    return [compile(ast.Expression(call), loop.__code__.co_filename, "eval") for call in timers]
