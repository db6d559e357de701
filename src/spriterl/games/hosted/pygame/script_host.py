"""The process in which a script runs. It answers its parent from within the script's frames."""

import errno
import faulthandler
import mmap
import os
import re
import shutil
import signal
import sqlite3
import sys
import threading
import traceback
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache, partial
from importlib import import_module
from itertools import cycle, islice
from os import _exit
from pathlib import Path
from time import process_time, sleep
from typing import Any, NoReturn

import pygame

from spriterl.core.errors import SpriterlError, stack_traceback, users_traceback
from spriterl.games.hosted import keys
from spriterl.games.hosted.pygame import key_codes, lookup, pictures
from spriterl.games.hosted.pygame.clocks import StandIns, joined
from spriterl.games.hosted.pygame.confinement import Confinement, remove
from spriterl.games.hosted.pygame.controls import Controls
from spriterl.games.hosted.pygame.display import Screen
from spriterl.games.hosted.pygame.fresh import Interpreter
from spriterl.games.hosted.pygame.messages import (
    HEARTBEAT,
    PICTURE,
    Facts,
    Failure,
    Launch,
    Report,
    Start,
    hung,
    no_room,
)
from spriterl.games.hosted.pygame.sound import Mixer
from spriterl.system.channel import connect

_TAP, _GAP = 3, 9  # frames for which a key is down, and then up
_AFTER_QUIT = re.compile("quit|not initiali|mode not set|No video mode")
"""What pygame says when a script runs on a little after `pygame.quit()`, which is no crash."""
_STOPS = 20  # times that a script may swallow `_Stop`
_IMAGE_SAVERS = ("save", "save_extended")
_FULL = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
_NO_ROOM = 1 << 20  # free bytes, under which a disk counts as full
_WATCH = 0.25  # seconds between the watchdog's looks


class _Stop(SystemExit):
    """Unwinds the script. asyncio lets its kind through."""


class ScriptHost:
    """A request is a `Start`, (keys, frames, whether to send the picture), or a question's name."""

    def __init__(self, scratch: str, launch: Launch, confinement: Confinement) -> None:
        self._lives = _life(launch.parent)
        self._parent = connect()
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
        if sys.platform != "win32":  # the parent's way to end a hang in compiled code
            faulthandler.register(signal.SIGUSR1, chain=True)
        self._scratch, self._patience = scratch, launch.patience
        with Path(scratch, PICTURE).open("r+b") as file:
            self._shared = mmap.mmap(file.fileno(), 0)
        self._viewer = cache(partial(pictures.SurfaceLens, memory=self._shared))
        self._screen = screen = Screen(self._frame, self._refuse)
        self._controls = Controls(screen.time, screen.polled, screen.idle)
        self._mixer = Mixer(screen.time)
        parts = screen, screen.time, self._controls, self._mixer
        stand_ins = joined(*(part.stand_ins() for part in parts), _compiled_savers(confinement))
        os.environ.update(launch.variables)
        sys.path[:0] = launch.search_path
        self._python = Interpreter(Path(launch.script), launch.arguments, screen.time, stand_ins)
        confinement.engage()
        self._beats = 0
        """Rises with each frame and request. It is negative while the parent has the turn."""
        self._next: Start | None = None
        """Set from the request for a new episode until the last one has unwound."""

    def serve(self) -> NoReturn:
        threading.Thread(target=self._watch, daemon=True).start()
        self._next = self._receive()
        while True:
            try:
                self._begin()
                self._play()
            except Exception:
                self._leave(Failure("fault", traceback.format_exc()))
            if threading.active_count() > 2:
                self._leave(Failure("spent"))

    def _play(self) -> None:
        """Run the script until the next episode is asked for."""
        try:
            try:
                self._python.run(self._order.seed)
            except SystemExit as end:
                self._exited(end.__context__ or end.code)
            except pygame.error as error:
                if not (self._screen.closed and _AFTER_QUIT.search(str(error))):
                    raise
            self._exited(None)
        except _Stop:
            pass
        except BaseException as error:
            if not self._next:
                self._next = self._answer(self._failure(error))

    def _failure(self, error: BaseException) -> Failure:
        """What the script raised is its crash, unless the place that we gave it is the cause."""
        full = isinstance(error, OSError) and error.errno in _FULL
        if full or shutil.disk_usage(self._scratch).free < _NO_ROOM:
            return Failure("refusal", no_room(f"{type(error).__name__}: {error}"))
        if isinstance(error, PermissionError):
            return Failure("refusal", f"it may write only in its private copy, and met {error}")
        return Failure("crash", users_traceback(error))

    def _begin(self) -> None:
        assert self._next
        self._order = order = self._next
        self._score = lookup.Score(order.score) if order.score else None
        self._over = lookup.Flag(order.over) if order.over else None
        self._stack: list[Any] = []
        self._script = self._direct()
        self._python.clear()
        self._screen.restart(order.fps, order.by_tick)
        self._screen.time.restart(order.seed)
        self._controls.restart()
        self._mixer.restart()
        os.ftruncate(2, 0)
        self._answer(Failure("cleared"))
        self._held, self._size = keys.Held(), order.size
        self._frames, self._gain, self._stops = 0, 0.0, 0
        self._next, self._first, self._playing, self._ended = None, 0.0, False, False

    def _frame(self) -> None:
        if not self._next:
            self._beats, self._frames = self._beats + 1, self._frames + 1
            self._stack = lookup.running()
            try:
                next(self._script, None)
            except SpriterlError as error:
                self._next = self._answer(Failure("refusal", str(error)))
            except RecursionError:
                raise  # the script's own calls have filled the stack
            except Exception:
                self._leave(Failure("fault", traceback.format_exc()))
            self._stack = []  # so that their locals, which may lock a Surface, go when they return
        if self._next:
            if (stops := self._stops + 1) > _STOPS:
                self._leave(Failure("spent"))
            self._stops = stops
            raise _Stop
        self._controls.hold(self._held)

    def _direct(self) -> Iterator[None]:
        """The episode. Each `yield` lets the script run for a frame."""
        for held in self._opening():
            self._held = held
            yield
        if not self._ready():
            self._next = self._answer(self._unready(f"in its first {self._frames:,} frames"))
            return
        self._playing, self._first = True, self._score.value if self._score else 0.0
        request = self._answer(self._report(True))
        while not isinstance(request, Start):
            names, frames, pictured = request
            self._held = keys.Held(names)
            while self._frames < frames and not self._ended:
                yield
                self._judge()
            request = self._answer(self._report(pictured))
        self._next = request

    def _opening(self) -> Iterator[keys.Held]:
        """The keys of each frame before the game can be played."""
        time, none = self._screen.time, keys.Held()
        for tap in self._order.taps:
            if (seconds := keys.pause(tap)) is not None:
                until = time.now + 1000 * seconds
                while time.now < until:
                    yield none
            else:
                yield from [key_codes.action(tap)] * _TAP + [none] * _GAP
        guesses = [none] * 2 + [key_codes.action(guess) for guess in self._order.guesses]
        taps = (held for guess in cycle(guesses) for held in [guess] * _TAP + [none] * _GAP)
        for held in islice(taps, self._order.patience):
            if self._ready():
                return
            yield held

    def _ready(self) -> bool:
        places = lookup.scopes(self._stack)
        if self._score:
            self._score.read(places)
        scored = not self._score or bool(self._score.holders)
        over = self._over and self._over.read(places)
        return bool(self._screen.flips and scored and not over)

    def _unready(self, when: str) -> Failure:
        if not self._screen.flips:
            text = f"it never draws: it did not call pygame.display.flip or update {when}"
        elif self._score and not self._score.holders:
            lacking = f"game.score: it had nothing called {self._order.score!r} {when}"
            return Failure("scoreless", self._score.other or lacking)
        elif self._over and self._over.read(lookup.scopes(self._stack)):
            text = f"game.over, {self._order.over}, was never false {when}"
            text += f"; for the opposite, use --set {lookup.opposite(self._order.over or '')}"
        else:
            text = "it ended during the keys of game.start"
        return Failure("refusal", text)

    def _judge(self, exited: bool = False) -> None:
        places = lookup.scopes(self._stack)
        self._ended = exited or bool(self._over and self._over.read(places))
        if not (score := self._score):
            return
        first, before, holders = self._first, score.value, score.holders
        now = score.read([] if exited else places)
        if (self._order.restarts or score.moved) and min(first, 0) <= now <= first < before:
            now = max(score.left_in(holders, before), before)
            self._ended |= not self._over
        self._gain += now - before

    def _exited(self, code: Any) -> NoReturn:
        if not self._next:
            self._frames += 1
            said = f" with {code!r:.200}" if code else ""
            try:
                if self._playing:
                    self._judge(exited=True)
                answer = self._report(True) if self._playing else None
                request = self._answer(answer or self._unready(f"before it ended{said}"))
            except SpriterlError as error:
                request = self._answer(Failure("refusal", str(error)))
            while not isinstance(request, Start):
                request = self._answer(self._report(True))
            self._next = request
        raise _Stop

    def _refuse(self, text: str) -> NoReturn:
        self._next = self._answer(Failure("refusal", text))
        raise _Stop

    def _surface(self) -> Any:
        """The display, at the one size that the agent knows."""
        surface = self._screen.surface
        self._size = size = self._size or surface.get_size()
        return surface if surface.get_size() == size else pygame.transform.scale(surface, size)

    def _report(self, pictured: bool) -> Report:
        surface = self._surface()
        length = self._viewer(surface.get_size())(surface).size if pictured else 0
        report = Report(self._frames, self._gain, self._ended, length)
        self._frames, self._gain = 0, 0.0
        return report

    def _answer(self, answer: Any) -> Any:
        """Send it, and answer questions until a request comes that moves the game."""
        while True:
            self._send(answer)
            if not isinstance(request := self._receive(), str):
                return request
            answer = self._questions[request](self)

    def _facts(self) -> Facts:
        screen = self._screen
        return Facts(
            screen.time.now,
            tuple((frame.f_code.co_filename, frame.f_lineno) for frame in self._stack),
            screen.surface.get_size(),
            self._score.value if self._score else 0.0,
            bool(self._over and self._over.found),
            screen.flips,
            screen.extra_flips,
        )

    _questions: Any = {  # noqa: RUF012
        "facts": _facts,
        "picture": lambda self: pictures.rgb(self._surface()),
        "files": lambda self: [module.__file__ for module in self._python.own_modules()],
        "numbers": lambda self: lookup.survey(
            lookup.scopes(self._stack), self._python.own_modules()
        ),
    }

    def _send(self, answer: Any) -> None:
        self._beats = -abs(self._beats) - 1
        kind = type(answer).__name__ if isinstance(answer, tuple) else None
        try:  # in plain tuples, since our modules are hidden from the script, and so from pickle
            self._parent.send((kind, tuple(answer) if kind else answer))
        except EOFError:
            self._leave()

    def _receive(self) -> Any:
        self._beats = -abs(self._beats) - 1
        try:
            starts, request = self._parent.receive()
        except EOFError:
            self._leave()
        self._beats = 1 - self._beats
        return Start(*request) if starts else request

    def _watch(self) -> NoReturn:
        """End the process when the parent has gone, or the script hangs."""
        main = threading.main_thread().ident or 0
        beats, since, looks = 0, process_time(), 0
        while self._lives():
            self._shared[HEARTBEAT] = self._shared[HEARTBEAT] % 255 + 1
            sleep(_WATCH)
            looks += 1
            if beats != self._beats or beats < 0:
                beats, since, looks = self._beats, process_time(), 0
            if max(process_time() - since, looks * _WATCH / 2) > self._patience:
                stack = traceback.extract_stack(sys._current_frames()[main])
                text = stack_traceback(stack, hung(self._patience))
                self._leave(Failure("spent") if self._next else Failure("hang", text))
        self._leave()

    def _leave(self, answer: Failure | None = None) -> NoReturn:
        if answer:
            self._send(answer)
        else:
            with suppress(OSError):
                remove(Path(self._scratch))
            if sys.platform != "win32":
                os.killpg(0, signal.SIGKILL)  # this process, and any that the script has started
        _exit(0)


def _compiled_savers(confinement: Confinement) -> StandIns:
    """These take a path straight to compiled code."""
    image, moving = pygame.image, confinement.moving
    stand_ins: StandIns = {
        image: {name: moving(getattr(image, name), 1, saves=True) for name in _IMAGE_SAVERS}
        | {"load": moving(image.load, 0)},
        sqlite3: {"connect": moving(sqlite3.connect, 0)},
    }
    for name in ("_dbm", "_gdbm"):  # behind `shelve`, in those builds of Python that have them
        with suppress(ImportError):
            module = import_module(name)
            stand_ins[module] = {"open": moving(module.open, 0, saves=True)}
    return stand_ins


def _life(parent: int) -> Callable[[], bool]:
    """Whether that process still runs. On Windows an orphan keeps its parent's id."""
    if sys.platform == "win32":
        import _winapi

        handle = _winapi.OpenProcess(_winapi.SYNCHRONIZE, False, parent)
        return lambda: _winapi.WaitForSingleObject(handle, 0) == _winapi.WAIT_TIMEOUT
    first = os.getppid()
    return lambda: os.getppid() == first
