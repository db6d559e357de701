"""The host of a game that moves one frame at a time when it is told to: a page, or an emulator.

It answers the same requests as the host of a script, which has to wait for the script's frames.
"""

import math
import mmap
import os
import pickle
import shutil
import sys
import time
import traceback
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from contextlib import suppress
from copy import deepcopy
from itertools import count
from pathlib import Path
from threading import Thread
from typing import IO, Any

import numpy as np

from spriterl.core.errors import SpriterlError
from spriterl.core.interfaces import Box
from spriterl.core.lens import Lens
from spriterl.games.hosted import messages, opening
from spriterl.games.hosted.keys import Held
from spriterl.games.hosted.lookup import Scope
from spriterl.games.hosted.messages import (
    Crop,
    Drop,
    Facts,
    Failure,
    Hold,
    Load,
    Report,
    Start,
    Values,
)
from spriterl.games.hosted.process import Process
from spriterl.games.hosted.readings import keep_highest
from spriterl.games.hosted.referee import Referee
from spriterl.system.channel import connect
from spriterl.system.child import Child, module_environment

_LAUNCH = "launch"  # the file that holds what the process is started with
_BEAT = 0.25  # seconds


class Failed(Exception):
    """A machine raises this to answer with a `Failure`."""

    def __init__(self, kind: str, text: str) -> None:
        self.failure = Failure(kind, text)


class Machine(ABC):
    """What runs the game. `scope` has the names that the referee's expressions may use."""

    scope: dict[str, Any]
    fps: float
    exited = False
    """Whether the game has ended the episode by itself."""

    @abstractmethod
    def load(self, order: Start) -> None:
        """Begin the game afresh."""

    @abstractmethod
    def action(self, typed: str) -> Held: ...

    @abstractmethod
    def run(self, hold: Hold, frames: int, playing: bool) -> Iterator[float]:
        """Hold the keys. It yields after each frame, with the seconds that the frame took."""

    @abstractmethod
    def size(self) -> tuple[int, int]:
        """Give the width and height at which the game draws."""

    @abstractmethod
    def picture(self) -> np.ndarray:
        """Give the picture in RGB, at the order's size if that has one."""

    @abstractmethod
    def values(self) -> Values: ...

    @abstractmethod
    def goal(self, expression: str) -> float | str:
        """Give the value of one of the hold's expressions, or the reason why it has none."""

    def view(self, lens: Callable[[np.ndarray], np.ndarray]) -> np.ndarray:
        """Give the picture through the lens. A machine may know a quicker way."""
        return lens(self.picture())

    def crop(self, box: Box) -> np.ndarray:
        return box.of(self.picture())

    def referee(self, order: Start) -> Referee:
        return Referee(order)

    def objection(self, referee: Referee, when: str) -> Failure | None:
        """Say what keeps an episode from beginning."""
        return referee.objection([self.scope], when)

    def idle_frames(self, seed: int) -> int:
        """So many frames pass before play, where the game has no other source of chance."""
        return 0

    def save(self) -> tuple[Any, int] | None:
        """Give the present state and its size in bytes, if the machine can."""
        return None

    def restore(self, state: Any) -> None:
        raise NotImplementedError

    def answer(self, question: Any) -> Any:
        """Answer a question that only this kind of game is asked."""
        raise NotImplementedError(question)


class FrameHost:
    """It keeps one machine's episode."""

    def __init__(self, machine: Machine, shared: mmap.mmap) -> None:
        self._machine, self._shared = machine, shared
        self._scopes: list[Scope] = [machine.scope]
        self._saved: dict[int, Any] = {}
        self._numbers, self._forks = count(1), list[Any]()
        self._opened: tuple[Any, Any] = None, None
        """The taps of game.start, and the state that they lead to."""
        self._goals: dict[str, float | str] = {}
        self._slowest = 0.0

    def answer(self, request: Any) -> Any:
        match request:
            case Hold():
                return self._report(self._hold(request), request)
            case Start():
                return self._report(self._start(request), Hold((), 0, inspected=request.lines))
            case "facts":
                return self._facts()
            case "picture":
                return self._machine.picture()
            case Crop():
                return self._machine.crop(Box(*request))
            case "values" | "variables":
                return self._machine.values()
            case "insight":
                return self._take_insight()
            case "fork" | "back" | "save" | Load() | Drop():
                return self._answer_of_states(request)
        return self._machine.answer(request)

    def _start(self, order: Start) -> int:
        """Play what comes before the first decision, and count its frames."""
        machine = self._machine
        self._order, self._referee, self._playing = order, machine.referee(order), False
        self._frames, self._forks = 0, []
        machine.load(order)
        self._open(order)
        if order.exploring:
            return self._frames
        self._hold(Hold((), machine.idle_frames(order.seed), pictured=False))
        for held in opening.guesses(order, machine.action):
            if self._is_ready() or machine.exited:
                break
            self._hold(Hold(tuple(held), 1, pictured=False))
        if machine.exited or not self._is_ready():
            objection = machine.objection(self._referee, f"in its first {self._frames:,} frames")
            raise Failed(*objection or ("refusal", "it ended during the keys of game.start"))
        self._referee.begin()
        self._playing = True
        return self._frames

    def _open(self, order: Start) -> None:
        """Tap the keys of game.start. A machine that can save its state does that only once."""
        taps, state = self._opened
        if taps == order.taps and state:
            self._machine.restore(state[0])
            return
        for hold in (Hold((), 1), *opening.taps(order, self._machine.action)):
            self._hold(hold._replace(pictured=False))
        self._opened = order.taps, self._machine.save()

    def _is_ready(self) -> bool:
        return self._referee.has_numbers(self._scopes) and not self._referee.is_over(self._scopes)

    def _hold(self, hold: Hold) -> int:
        machine, referee, began = self._machine, self._referee, self._frames
        frames = max(hold.frames, math.ceil(hold.seconds * machine.fps - 1e-6))
        if not frames or referee.ended or machine.exited:
            return 0
        for seconds in machine.run(hold, frames, self._playing):
            self._frames += 1
            if hold.inspected:
                self._slowest = max(self._slowest, seconds)
                for expression in hold.expressions:
                    keep_highest(self._goals, expression, machine.goal(expression))
            if self._playing:
                referee.judge(self._scopes)
                if referee.ended:
                    break
        return self._frames - began

    def _report(self, frames: int, hold: Hold) -> Report:
        referee, length = self._referee, 0
        if hold.pictured:
            view = np.ascontiguousarray(self._machine.view(self._lens))
            length = view.nbytes
            self._shared[:length] = view.data.cast("B")
        events = referee.gain, referee.ended or self._machine.exited, referee.died
        insight = self._take_insight() if hold.inspected else None
        report = Report(frames, *events, referee.restarted, length, insight)
        referee.clear()
        return report

    def _lens(self, picture: np.ndarray) -> np.ndarray:
        return Lens(picture.shape, self._order.shrink).picture(picture)

    def _take_insight(self) -> tuple[dict[str, Any], dict[str, float | str], float]:
        goals, slowest = self._goals, self._slowest
        self._goals, self._slowest = {}, 0.0
        return {}, goals, slowest

    def _facts(self) -> Facts:
        referee, scopes = self._referee, self._scopes
        has_numbers, is_over = referee.has_numbers(scopes), referee.is_over(scopes)
        return Facts(
            now=1000 * self._frames / self._machine.fps,
            size=self._machine.size(),
            score=referee.score.value if referee.score else 0.0,
            has_numbers=has_numbers,
            has_over=bool(referee.over and referee.over.found),
            is_over=is_over,
        )

    def _answer_of_states(self, request: Any) -> Any:
        match request:
            case "fork":
                self._forks.append(self._state()[0])
            case "back":
                self._restore(self._forks.pop())
            case "save":
                number = next(self._numbers)
                self._saved[number], size = self._state()
                return number, size
            case Load(number):
                self._restore(self._saved[number])
            case Drop(number):
                del self._saved[number]
        return True

    def _state(self) -> tuple[Any, int]:
        saved = self._machine.save()
        assert saved
        episode = self._order, self._copy_of(self._referee), self._playing, self._frames
        return (saved[0], episode), saved[1]

    def _restore(self, state: Any) -> None:
        self._machine.restore(state[0])
        self._order, referee, self._playing, self._frames = state[1]
        self._referee = self._copy_of(referee)

    def _copy_of(self, referee: Referee) -> Referee:
        scope = self._machine.scope
        return deepcopy(referee, {id(scope): scope})


class FrameProcess(Process):
    """The parent's end of a process that runs `module`, which calls `serve`."""

    def __init__(self, module: str, launch: Any, title: str, patience: float) -> None:
        super().__init__(title, patience)
        self._module, self._pickled = module, pickle.dumps(launch)

    def _prepare(self, scratch: Path) -> None:
        (scratch / _LAUNCH).write_bytes(self._pickled)

    def _start_child(self, scratch: Path, errors: IO[bytes]) -> Child:
        temporary = dict.fromkeys(("TMPDIR", "TEMP", "TMP"), str(scratch))
        words = ["-m", self._module, scratch]
        return Child.start(words, module_environment() | temporary, stderr=errors)


def serve(build: Callable[[Any, mmap.mmap], Any]) -> None:
    """Be that process. `build` makes what has `answer` and, for when the parent goes, `close`."""
    parent, scratch = connect(), Path(sys.argv[1])
    with (scratch / messages.PICTURE).open("r+b") as file:
        shared = mmap.mmap(file.fileno(), 0)
    launch, host = pickle.loads((scratch / _LAUNCH).read_bytes()), None
    Thread(target=_beat, args=[shared], daemon=True).start()
    with suppress(EOFError):
        while True:
            request = messages.unpacked(*parent.receive())
            try:
                host = host or build(launch, shared)
                answer = host.answer(request)
            except Failed as failed:
                answer = failed.failure
            except SpriterlError as error:
                answer = Failure("refusal", str(error))
            except Exception:
                answer = Failure("fault", traceback.format_exc())
            parent.send(messages.packed(answer))
    if close := getattr(host, "close", None):
        close()
    shutil.rmtree(scratch, ignore_errors=True)
    os._exit(0)


def _beat(shared: mmap.mmap) -> None:
    while True:
        shared[messages.HEARTBEAT] = shared[messages.HEARTBEAT] % 255 + 1
        time.sleep(_BEAT)
