"""A game's time, which passes only as the game waits and draws."""

import datetime
import sys
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from threading import get_ident
from types import ModuleType
from typing import Any

import pygame

from spriterl.games.hosted.lookup import is_library

StandIns = dict[Any, dict[str, Any]]
"""For each module, what takes the place of its functions."""

_EPOCH = 1_700_000_000  # seconds: about when `time.time` starts
_BUSY = 10_000  # looks at a clock that stands, after which the game is taken to wait for it
_SLACK = 1e-6  # ms, against rounding


def joined(*parts: StandIns) -> StandIns:
    whole: StandIns = {}
    for part in parts:
        for module, changes in part.items():
            whole.setdefault(module, {}).update(changes)
    return whole


@dataclass
class _Timer:
    event: Any
    period: int
    due: float
    left: int
    """It never ends if this starts at 0."""


class Time:
    """A game's time in milliseconds is `now`. `before_wait` is called whenever the game waits."""

    def __init__(self, before_wait: Callable[[], None]) -> None:
        self.before_wait = before_wait
        self.Clock = type("Clock", (_Clock,), {"_time": self})
        self.restart(0)

    def restart(self, seed: int) -> None:
        self.now, self.thread = 0.0, get_ident()
        self.timers: dict[int, _Timer] = {}
        self._epoch = _EPOCH + seed % 10**7  # for games that seed from the date
        self._looks, self._looked_at = 0, 0.0
        self._busy_lines: set[tuple[Any, int]] = set()

    def wait(self, milliseconds: float) -> int:
        if milliseconds > 0:
            self.before_wait()
            self.now += milliseconds
        return max(int(milliseconds), 0)

    def set_timer(self, event: Any, millis: int, loops: int = 0) -> None:
        kind = event.type if isinstance(event, pygame.event.EventType) else int(event)
        self.timers.pop(kind, None)
        if millis >= 1:
            self.timers[kind] = _Timer(event, int(millis), self.now + int(millis), loops)

    def rung(self) -> Iterator[Any]:
        """The timers' events that have come due, in their order."""
        while self.timers:
            kind, timer = min(self.timers.items(), key=lambda item: item[1].due)
            if timer.due > self.now + _SLACK:
                return
            timer.due, timer.left = timer.due + timer.period, timer.left - 1
            if timer.left == 0:
                del self.timers[kind]
            whole = isinstance(timer.event, pygame.event.EventType)
            yield pygame.event.Event(kind, timer.event.dict if whole else {})

    def look(self) -> float:
        """The time. A line that asks again and again until it has passed makes it pass."""
        self._looks = self._looks + 1 if self.now == self._looked_at else 0
        if self._looks >= _BUSY or (self._busy_lines and self._looks):
            caller = sys._getframe(2)
            line = caller.f_code, caller.f_lasti
            if self._looks >= _BUSY or line in self._busy_lines:
                self._busy_lines.add(line)
                self.wait(1)
                self._looks = 0
        self._looked_at = self.now
        return self.now

    def stand_ins(self) -> StandIns:
        """Other threads keep the real `time` module."""

        def reader(real: Callable[[], float], dated: bool, nano: bool) -> Callable[[], float]:
            def read() -> float:
                if get_ident() != self.thread:
                    return real()
                seconds = self.look() / 1000 + (self._epoch if dated else 1000)
                return round(seconds * 1e9) if nano else seconds

            return read

        def sleep(seconds: float, real: Callable[[float], None] = time.sleep) -> None:
            # A wait for another program, as `SysFont`'s for fc-list, is never the same length.
            outside = sys._getframe(1).f_globals.get("__name__") == "subprocess"
            if get_ident() != self.thread or seconds < 0 or outside:
                return real(seconds)
            self.wait(1000 * seconds)

        class Datetime(datetime.datetime):
            __module__, __qualname__ = "datetime", "datetime"  # where pickle looks for it

            @classmethod
            def now(cls, tz: datetime.tzinfo | None = None) -> Any:
                return cls.fromtimestamp(time.time(), tz)

        class Dates(ModuleType):
            @property
            def datetime(self, real: type = datetime.datetime) -> type:
                """A compiled library, such as pandas, crashes if it builds on the stand-in."""
                return real if is_library(sys._getframe(1).f_code.co_filename) else Datetime

        readers = {
            name + unit: reader(getattr(time, name + unit), name == "time", bool(unit))
            for name in ("time", "monotonic", "perf_counter")
            for unit in ("", "_ns")
        }
        return {
            time: readers | {"sleep": sleep},
            datetime: {"__class__": Dates},
            pygame: {"Clock": self.Clock},
            pygame.time: {
                "Clock": self.Clock,
                "get_ticks": lambda: round(self.look()),
                "wait": self.wait,
                "delay": self.wait,
                "set_timer": self.set_timer,
            },
        }


class _Clock:
    _time: Time

    def __init__(self) -> None:
        self._last, self._took, self._fps = self._time.now, 0, 0.0

    def tick(self, framerate: float = 0) -> int:
        time = self._time
        if framerate > 0:
            time.before_wait()
            time.now = max(time.now, self._last + 1000 / framerate)
        if time.now > self._last:
            self._fps = round(1000 / (time.now - self._last), 6)
        self._took, self._last = max(round(time.now) - round(self._last), 1), time.now
        return self._took

    def get_time(self) -> int:
        return self._took

    def get_fps(self) -> float:
        return self._fps

    tick_busy_loop, get_rawtime = tick, get_time
