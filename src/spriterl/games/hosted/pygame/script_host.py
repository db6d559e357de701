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
from collections.abc import Iterator
from contextlib import suppress
from functools import cache, partial
from importlib import import_module
from os import _exit
from pathlib import Path
from typing import Any, NoReturn

import pygame

from spriterl.core.errors import SpriterlError, users_traceback
from spriterl.games.hosted import keys, messages, opening
from spriterl.games.hosted.messages import Facts, Failure, Hold, Load, Report, Start
from spriterl.games.hosted.pygame import call_stack, fonts, forks, key_codes, pictures
from spriterl.games.hosted.pygame.clocks import StandIns, joined
from spriterl.games.hosted.pygame.confinement import Confinement, remove
from spriterl.games.hosted.pygame.controls import Controls
from spriterl.games.hosted.pygame.display import Screen
from spriterl.games.hosted.pygame.fresh import Interpreter
from spriterl.games.hosted.pygame.inspector import Inspector
from spriterl.games.hosted.pygame.launch import FILES, Launch
from spriterl.games.hosted.pygame.resets import Resets
from spriterl.games.hosted.pygame.sound import Mixer
from spriterl.games.hosted.pygame.survey import survey
from spriterl.games.hosted.pygame.tracing import Tracer
from spriterl.games.hosted.pygame.watchdog import Watchdog
from spriterl.games.hosted.referee import Referee
from spriterl.system.channel import connect

_AFTER_QUIT = re.compile("quit|not initiali|mode not set|No video mode")
"""What pygame says when a script runs on a little after `pygame.quit()`, which is no crash."""
_STOPS = 20  # times that a script may swallow `_Stop`
_IMAGE_SAVERS = ("save", "save_extended")
_FULL = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
_NO_ROOM = 1 << 20  # free bytes, under which a disk counts as full


class _Stop(SystemExit):
    """Unwinds the script. asyncio lets its kind through."""


class ScriptHost:
    """A request is a `Start`, a `Hold`, a `Load`, or the name of a question."""

    def __init__(self, scratch: str, launch: Launch, confinement: Confinement) -> None:
        self._watchdog = Watchdog(launch.parent, launch.patience)
        self._parent = connect()
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
        if sys.platform != "win32":  # these end a hang in compiled code, and one in a fork
            for number in (signal.SIGUSR1, signal.SIGPROF, signal.SIGALRM):
                faulthandler.register(number, chain=True)
        self._scratch, self._patience = scratch, launch.patience
        with Path(scratch, messages.PICTURE).open("r+b") as file:
            self._shared = mmap.mmap(file.fileno(), 0)
        self._viewer = cache(partial(pictures.SurfaceLens, memory=self._shared))
        self._screen = screen = Screen(self._frame, self._refuse)
        self._controls = Controls(screen.time, screen.polled, screen.idle)
        self._mixer = Mixer(screen.time)
        parts = screen, screen.time, self._controls, self._mixer, fonts
        stand_ins = joined(*(part.stand_ins() for part in parts), _compiled_savers(confinement))
        os.environ.update(launch.variables)
        sys.path[:0] = launch.search_path
        resets = Resets(launch.watched, lambda owner: self._referee.note_reset(owner))
        self._python = Interpreter(launch, resets.compiled, screen.time, stand_ins)
        self._confinement, self._tracer = confinement, Tracer()
        self._inspector = Inspector(Path(scratch, FILES))
        confinement.engage()
        self._next: Start | None = None
        """Set from the request for a new episode until the last one has unwound."""

    def serve(self) -> NoReturn:
        threading.Thread(target=self._watch, name=forks.WATCHDOG, daemon=True).start()
        self._next = self._receive()
        while True:
            try:
                self._begin()
                self._play()
            except Exception:
                self._leave(Failure("fault", traceback.format_exc()))
            if forks.own_threads():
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
            return Failure("refusal", messages.no_room(f"{type(error).__name__}: {error}"))
        if isinstance(error, PermissionError):
            return Failure("refusal", f"it may write only in its private copy, and met {error}")
        return Failure("crash", users_traceback(error))

    def _begin(self) -> None:
        assert self._next
        self._order = order = self._next
        self._referee = Referee(order)
        self._stack: list[Any] = []
        self._modules: tuple[int, list[Any]] = 0, []
        self._threads: list[threading.Thread] = []
        self._script = self._direct()
        self._python.clear()
        self._screen.restart(order.fps, order.frame_end)
        self._screen.time.restart(order.seed)
        self._controls.restart()
        self._mixer.restart()
        self._confinement.offline = False
        os.ftruncate(2, 0)
        self._answer(Failure("cleared"))
        self._held, self._size = keys.Held(), order.size
        self._hold, self._watchdog.hurry = Hold((), 0, inspected=order.lines), None
        self._inspector.restart()
        if order.lines:
            self._inspector.measure_lines()
        self._frames, self._stops = 0, 0
        self._next, self._playing = None, False

    def _frame(self) -> None:
        if not self._next:
            self._await_new_threads()
            self._watchdog.beat()
            self._frames += 1
            self._stack = call_stack.running()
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

    def _await_new_threads(self) -> None:
        known, self._threads = self._threads, forks.own_threads()
        for thread in self._threads:
            if thread not in known:
                self._watchdog.rest()
                forks.await_loading(thread)

    def _direct(self) -> Iterator[None]:
        """The episode. Each `yield` lets the script run for a frame."""
        yield from self._opening()
        if not self._ready():
            self._next = self._answer(self._unready(f"in its first {self._frames:,} frames"))
            return
        self._playing, self._confinement.offline = True, self._order.exploring
        self._referee.begin()
        request = self._answer(self._report(True))
        while isinstance(request, Hold):
            self._hold = request
            yield from self._holding(request)
            request = self._answer(self._report(request.pictured))
        self._next = request

    def _opening(self) -> Iterator[None]:
        """Tap the keys that come before the game can be played."""
        for hold in opening.taps(self._order, key_codes.action):
            yield from self._holding(hold)
        for held in opening.guesses(self._order, key_codes.action):
            if self._ready():
                return
            self._held = held
            yield

    def _holding(self, hold: Hold) -> Iterator[None]:
        self._held, self._watchdog.hurry = keys.Held(hold.keys), hold.patience
        self._watchdog.beat()
        time, frames = self._screen.time, 0
        until = time.now + 1000 * hold.seconds
        while (frames < hold.frames or time.now < until) and not self._referee.ended:
            frames += 1
            if hold.traced:
                self._tracer.trace_frame(self._stack)
            if hold.hasty and frames < hold.frames:
                self._screen.skip_drawing()
            if hold.inspected:
                self._inspector.begin_frame()
            yield
            if hold.inspected:
                self._inspect(self._stack)
            if hold.traced:
                self._tracer.end_frame(self._stack)
            if self._playing and not self._order.exploring:
                self._referee.judge(call_stack.scopes(self._stack))

    def _inspect(self, stack: list[Any]) -> None:
        self._inspector.end_frame()
        if self._hold.expressions:
            self._inspector.evaluate(self._hold.expressions, call_stack.scopes(stack))

    def _ready(self) -> bool:
        if self._order.exploring:
            return bool(self._screen.flips)
        scopes = call_stack.scopes(self._stack)
        has_numbers, is_over = self._referee.has_numbers(scopes), self._referee.is_over(scopes)
        return bool(self._screen.flips and has_numbers and not is_over)

    def _unready(self, when: str) -> Failure:
        if not self._screen.flips:
            text = f"it never draws: it did not call pygame.display.flip or update {when}"
            return Failure("refusal", text)
        objection = self._referee.objection(call_stack.scopes(self._stack), when)
        return objection or Failure("refusal", "it ended during the keys of game.start")

    def _exited(self, code: Any) -> NoReturn:
        if not self._next:
            self._frames += 1
            said = f" with {code!r:.200}" if code else ""
            try:
                if self._playing:
                    self._inspect([])
                    self._referee.judge(call_stack.scopes([]), exited=True)
                answer = self._report(True) if self._playing else None
                request = self._answer(answer or self._unready(f"before it ended{said}"))
                while not isinstance(request, Start):
                    request = self._answer(self._report(True))
            except SpriterlError as error:
                request = self._answer(Failure("refusal", str(error)))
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
        surface, referee = self._surface(), self._referee
        viewer = self._viewer(surface.get_size(), self._order.shrink)
        length = viewer(surface).size if pictured else 0
        events = referee.gain, referee.ended, referee.died, referee.restarted
        insight = self._inspector.take() if self._hold.inspected else None
        report = Report(self._frames, *events, length, insight)
        self._frames = 0
        referee.clear()
        return report

    def _answer(self, answer: Any) -> Any:
        """Send it, and answer questions until a request comes that moves the game."""
        while True:
            self._send(answer)
            if isinstance(request := self._receive(), Load):
                answer = self._load(request.keeper)
            elif isinstance(request, messages.Crop):
                answer = pictures.cropped(self._surface(), request)
            elif isinstance(request, str):
                answer = self._questions[request](self)
            else:
                return request

    def _facts(self) -> Facts:
        screen, referee, scopes = self._screen, self._referee, call_stack.scopes(self._stack)
        has_numbers = not self._order.exploring or referee.has_numbers(scopes)
        is_over = referee.is_over(scopes)
        return Facts(
            now=screen.time.now,
            size=screen.surface.get_size(),
            score=referee.score.value if referee.score else 0.0,
            has_numbers=has_numbers,
            has_over=bool(referee.over and referee.over.found),
            is_over=is_over,
            flips=screen.flips,
            extra_flips=screen.extra_flips,
            timer_waits=screen.timer_waits,
        )

    def _fork(self) -> bool:
        """The fork answers, and has the turn until it is told "back". Then this process answers."""
        if not forks.can_fork():
            return False
        self._watchdog.rest()
        status = forks.fork_and_wait()
        if status is None:
            self._watchdog.in_fork = True
        elif status:
            self._leave(Failure("hang", messages.hung(self._patience)))
        return True

    def _save(self) -> tuple[int, int] | bool | Failure | None:
        """Answer with a keeper of this state. Each of its players answers a `Load` from here."""
        if not forks.can_fork():
            return None
        self._watchdog.rest()
        if isinstance(kept := forks.keep(), forks.Kept):
            return kept.keeper, kept.size
        self._watchdog.in_fork = True
        return Failure("died", str(kept)) if kept else True

    def _load(self, keeper: int) -> bool:
        self._watchdog.rest()
        os.ftruncate(2, 0)
        if forks.wake(keeper):
            forks.retire()
        return False

    def _survey(self, digests: bool = False) -> messages.Values:
        tracer = sys.gettrace()
        sys.settrace(None)  # the game's getters are not run by play, and it would be slower
        try:
            if self._modules[0] != len(sys.modules):  # listing them costs more than the rest
                self._modules = len(sys.modules), self._python.own_modules()
            return survey(call_stack.scopes(self._stack), self._modules[1], digests)
        finally:
            sys.settrace(tracer)

    _questions: Any = {  # noqa: RUF012
        "facts": _facts,
        "picture": lambda self: pictures.rgb(self._surface()),
        "blot": lambda self: self._screen.blot(),
        "files": lambda self: self._python.own_files(),
        "values": _survey,
        "variables": lambda self: self._survey(digests=True),
        "insight": lambda self: self._inspector.take(),
        "save": _save,
        "trace": lambda self: self._tracer.take(),
        "fork": _fork,
        "back": lambda self: _exit(0),
    }

    def _send(self, answer: Any) -> None:
        self._watchdog.rest()
        try:
            self._parent.send(messages.packed(answer))
        except EOFError:
            self._leave()

    def _receive(self) -> Any:
        try:
            request = messages.unpacked(*self._parent.receive())
        except EOFError:
            self._leave()
        self._watchdog.beat()
        return request

    def _watch(self) -> NoReturn:
        if hang := self._watchdog.watch(self._shared):
            self._leave(Failure("spent") if self._next else Failure("hang", hang))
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
