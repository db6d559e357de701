"""Progress on stderr: a bar in a terminal, and plain lines anywhere else."""

import math
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from datetime import timedelta
from functools import cache
from time import perf_counter

from spriterl.core.compilation import ON_COMPILE

_BAR_SECONDS = 0.25
_LINE_SECONDS = 10.0

SHOW_SETUP = ContextVar("show_setup", default=False)
"""A game that works out its own settings reads this to know whether progress is wanted."""


@contextmanager
def showing_setup(show: bool) -> Iterator[None]:
    """Set `SHOW_SETUP` for the games that are built within, and say if kernels are compiled."""
    before = SHOW_SETUP.set(show)
    try:
        with _showing_compilation(show):
            yield
    finally:
        SHOW_SETUP.reset(before)


@contextmanager
def _showing_compilation(show: bool) -> Iterator[None]:
    before = ON_COMPILE.set(_say_compiling if show else None)
    try:
        yield
    finally:
        ON_COMPILE.reset(before)


@cache  # so that a process says it once
def _say_compiling() -> None:
    say("compiling  code for this machine, which can take a minute. Later runs reuse it.", True)


def say(text: str, show: bool) -> None:
    if show:
        print(text, file=sys.stderr, flush=True)


def counted(count: int, noun: str) -> str:
    """1 episode, 2,000 episodes."""
    return f"1 {noun}" if count == 1 else f"{count:,} {noun}s"


def short_count(count: float) -> str:
    """200k, 1.25M."""
    for unit, size in (("M", 1e6), ("k", 1e3)):
        if count >= size * 0.9995 and count >= 1e4:
            return f"{float(f'{count / size:.3g}'):g}{unit}"
    return f"{count:,.0f}"


def short_score(score: float) -> str:
    if score and not 0.1 <= abs(score) < 1e12:
        return f"{score:.3g}"
    return f"{score:,.0f}" if abs(score) >= 1000 else f"{score:.1f}"


_Draw = Callable[[float, str], None]  # takes the share that is done, and the words


class Bar:
    """A task's progress. Set `score` to the recent score, and `label` to replace the count.

    Set `total` where the first one was only an estimate.
    """

    def __init__(self, total: float, unit: str, start: float, draw: _Draw, period: float) -> None:
        self.score, self.label = math.nan, ""
        self.total, self._unit, self._start = total, unit, start
        self._draw, self._period = draw, period
        self._done, self._frames = start, 0
        self._began = perf_counter()
        self._due = self._began + period

    def update(self, done: float, frames: int) -> None:
        """`done` is in the bar's unit; `frames` counts from when the bar appeared. Cheap."""
        self._done, self._frames = done, frames
        if perf_counter() >= self._due:
            self.draw(ended=False)

    def draw(self, ended: bool) -> None:
        now = perf_counter()
        self._due = now + self._period
        elapsed, gained = now - self._began, self._done - self._start
        words = [self.label or f"{short_count(self._done)}/{short_count(self.total)} {self._unit}"]
        if not math.isnan(self.score):
            words.append(f"score {short_score(self.score)}")
        words.append(f"{self._frames / elapsed:,.0f} frames/s")
        if ended:
            words.append(f"took {_clock(elapsed)}")
        elif gained:
            words.append(f"{_clock(max(self.total - self._done, 0) * elapsed / gained)} left")
        self._draw(self._done / self.total if self.total else 1, "  ".join(words))


def _clock(seconds: float) -> str:
    days, seconds = divmod(round(seconds), 86_400)
    return f"{days:,} days" if days > 1 else str(timedelta(days, seconds)).removeprefix("0:")


@contextmanager
def progress(title: str, total: int, unit: str, show: bool, start: float = 0) -> Iterator[Bar]:
    """Show work that goes from `start` to `total`."""
    with _showing_compilation(show), _bar(title, total, unit, show, start) as bar:
        yield bar


@contextmanager
def _bar(title: str, total: int, unit: str, show: bool, start: float) -> Iterator[Bar]:
    if not (show and sys.stderr.isatty()):
        bar = Bar(total, unit, start, lambda _, text: say(f"{title}  {text}", show), _LINE_SECONDS)
        yield bar
        bar.draw(ended=True)
        return

    from rich.console import Console
    from rich.progress import BarColumn, Progress, TextColumn

    # Drawn from the loop: a thread of rich's own would wait on the emulator, which holds the GIL.
    columns = (TextColumn(f"{title:8}"), BarColumn(None), TextColumn("{task.description}"))
    console = Console(stderr=True)
    console.width -= 3  # room for the terminal's "^C", which would wrap the line
    with Progress(*columns, console=console, auto_refresh=False, redirect_stdout=False) as display:
        task = display.add_task("", total=1)

        def draw(share: float, text: str) -> None:
            display.update(task, completed=share, description=text, refresh=True)

        bar = Bar(total, unit, start, draw, _BAR_SECONDS)
        yield bar
        bar.draw(ended=True)
