"""The parent's end of the process in which a hosted game runs."""

import mmap
import os
import re
import shutil
import signal
import sys
import tempfile
import time
import weakref
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from threading import Event, Thread
from traceback import FrameSummary
from typing import IO, Any, NoReturn

import psutil

from spriterl.core.errors import GameCrash, SpriterlError, WorkerLost, stack_traceback
from spriterl.core.interfaces import Saved
from spriterl.games.hosted.messages import (
    ERRORS,
    HEARTBEAT,
    PICTURE,
    Drop,
    Failure,
    Hold,
    Load,
    Report,
    Start,
    hung,
    no_room,
    packed,
    unpacked,
)
from spriterl.system.child import Child

_LARGEST = 256 * 256 * 3  # bytes of a picture, after the lens
_POLL = 0.25  # seconds
_LEAKED_BYTES, _LEAKED_FILES = 24_000_000, 12  # beyond its first episodes', in a process that goes
_FROM_OUTSIDE = ("SIGHUP", "SIGINT", "SIGKILL", "SIGQUIT", "SIGTERM", "SIGUSR2", "SIGXCPU")


class Scoreless(SpriterlError):
    """The game never had the named score."""


class HostedCrash(GameCrash):
    @property
    def hang(self) -> bool:
        return str(self).rpartition("\n")[2].startswith("Hang: ")

    def line(self) -> str:
        """The error, and the last place in the traceback."""
        places = re.findall(r'^ *File "(.*)", line (\d+)', str(self), re.MULTILINE)
        where = f" ({Path(places[-1][0]).name}, line {places[-1][1]})" if places else ""
        return " ".join(re.split(r"\n  .*", str(self))[-1].split())[:400] + where


class Connection(ABC):
    """A game's end of its host. By default the host can keep no states."""

    forks = 0
    """So many states are kept for `back`, one upon another."""

    @abstractmethod
    def start(self, order: Start) -> Report: ...

    @abstractmethod
    def ask(self, request: Any) -> Any: ...

    @abstractmethod
    def close(self) -> None: ...

    def hold(self, hold: Hold) -> Report:
        return self.ask(hold)

    def fork(self) -> bool:
        """Keep the present state for `back`, if that is possible."""
        return False

    def back(self) -> None:
        raise NotImplementedError

    def save(self) -> Saved | None:
        """Keep the present state for `load`, until the process is stopped."""
        return None

    def load(self, saved: Saved) -> bool:
        return False

    def drop(self, saved: Saved) -> None:
        raise NotImplementedError

    def original(self, text: str) -> str:
        """Put the user's own paths in place of any that only the host knows."""
        return text


class Process(Connection):
    """It starts when it is first needed, and again after it has died or leaked."""

    def __init__(self, title: str, patience: float) -> None:
        """Messages call the game by its `title`."""
        self._title, self._patience = title, patience
        self._child: Any = None
        self._scratch: Path | None = None
        self._awaited = self._failed = False

    @abstractmethod
    def _start_child(self, scratch: Path, errors: IO[bytes]) -> Child:
        """Start the host. It shares the folder `scratch`, and has `errors` as its stderr."""

    @staticmethod
    def _end_child(child: Child) -> None:
        child.close()

    @staticmethod
    def _remove_folder(scratch: Path) -> None:
        shutil.rmtree(scratch)

    def _prepare(self, scratch: Path) -> None:
        """Lay out the files that the game needs."""

    def start(self, order: Start) -> Report:
        self.ensure_running()
        while self.forks:
            self.back()
        return self.ask(order) or self.start(order)

    def ensure_running(self) -> None:
        if self._child and (
            self._awaited or self._child.status(0) is not None or self._has_leaked()
        ):
            self._stop()  # an interrupt left an answer unread, or it was killed
        if not self._child:
            self._launch()

    def hold(self, hold: Hold) -> Report:
        if self._failed:
            raise SpriterlError("the game has failed; reset it first")
        return self.ask(hold)

    def fork(self) -> bool:
        forked = self.ask("fork")
        self.forks += forked
        return forked

    def back(self) -> None:
        self.ask("back")
        self.forks, self._failed = self.forks - 1, False

    def save(self) -> Saved | None:
        if not (kept := self.ask("save")):
            return None
        return Saved((self._child, kept[0]), kept[1])

    def load(self, saved: Saved) -> bool:
        child, keeper = saved.content
        if child is not self._child or self._awaited or not self.ask(Load(keeper)):
            return False
        self._failed = False
        return True

    def drop(self, saved: Saved) -> None:
        child, keeper = saved.content
        if child is self._child and not self._awaited:
            self.ask(Drop(keeper))

    def ask(self, request: Any) -> Any:
        """None if the process was spent."""
        if not self._child or self._awaited:
            raise SpriterlError("the game is not running; reset it first")
        self._awaited = True
        try:
            self._child.send(packed(request))
            answer = unpacked(*self._child.receive())
        except EOFError:
            self._died()
        self._awaited = False
        if isinstance(answer, Report):
            self._failed = False
            return answer._replace(picture=bytearray(memoryview(self._picture)[: answer.picture]))
        return self._meet(answer) if isinstance(answer, Failure) else answer

    def close(self) -> None:
        self._stop()
        if self._scratch:
            self._remove_scratch()
        self._scratch = None

    def _meet(self, failure: Failure) -> Any:
        kind, text = failure.kind, self.original(failure.text)
        if kind == "cleared":
            assert self._scratch
            with self._needing_room():
                self._prepare(self._scratch)
            return self.ask(None)
        self._failed = True
        if kind == "died":
            status = int(text)
            timed_out = -status in (signal.SIGPROF, signal.SIGALRM)
            raise self._death(status, timed_out, self._log())
        if kind in ("fault", "hang", "lost", "spent"):
            self._stop()
        if kind == "lost":
            raise WorkerLost(text)
        if kind == "spent":
            return None
        if kind == "fault":
            raise RuntimeError(f"spriterl itself failed, in the process of the game:\n{text}")
        if kind == "scoreless":
            raise Scoreless(f"{self._title}: {text}")
        if kind == "refusal":
            raise SpriterlError(f"{self._title}: {text}")
        raise HostedCrash(text)

    def _has_leaked(self) -> bool:
        """Whether it has grown since its first episodes, in which libraries and caches load."""
        process = self._child.process
        with suppress(psutil.Error):
            files = process.num_handles() if sys.platform == "win32" else process.num_fds()
            self._uses.append((process.memory_info().rss, files))
        del self._uses[3:-1]
        if len(self._uses) <= 3:
            return False
        *first, (memory, files) = self._uses
        usual_memory, usual_files = map(max, zip(*first, strict=True))
        return memory > usual_memory + _LEAKED_BYTES or files > usual_files + _LEAKED_FILES

    def _stop(self) -> None:
        if self._child:
            self._end()
            self._picture.close()
        self._child, self._awaited, self.forks = None, False, 0

    @contextmanager
    def _needing_room(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            self.close()
            raise SpriterlError(f"{self._title}: {no_room(str(error))}") from None

    def _launch(self) -> None:
        with self._needing_room():
            if not self._scratch:  # it outlasts the process, so that a script's path stays one
                self._scratch = Path(tempfile.mkdtemp(prefix="spriterl-")).resolve()
                removal = self._remove_folder, self._scratch, os.getpid()
                self._remove_scratch = weakref.finalize(self, _remove, *removal)
            self._prepare(self._scratch)
            (self._scratch / ERRORS).write_bytes(b"")
            with (self._scratch / PICTURE).open("w+b") as file:
                file.write(bytes(_LARGEST + 1))  # a hole in it could find the disk full later
                file.flush()
                self._picture = mmap.mmap(file.fileno(), 0)
        with (self._scratch / ERRORS).open("ab") as errors:
            self._child = self._start_child(self._scratch, errors)
        self._end = weakref.finalize(self, self._end_child, self._child)
        self._uses = list[tuple[int, int]]()
        self._hung = Event()
        watched = self._child.process, self._picture, self._patience, self._hung
        Thread(target=_watch, args=watched, daemon=True).start()

    def _died(self) -> NoReturn:
        status, began, log = self._child.status(), self._picture[HEARTBEAT], self._log()
        self._stop()
        death = self._death(status, self._hung.is_set(), log)
        if not began and isinstance(death, HostedCrash):
            raise RuntimeError(f"spriterl could not start a process for the game:\n{log}")
        raise death from None

    def _log(self) -> str:
        assert self._scratch
        with suppress(OSError):  # the temporary folder may have been emptied
            return (self._scratch / ERRORS).read_text("utf-8", "replace")
        return ""

    def _death(self, status: int, has_hung: bool, log: str) -> Exception:
        killed = any(-status == getattr(signal, name, None) for name in _FROM_OUTSIDE)
        if killed and not has_hung:
            return WorkerLost(f"the process of {self._title} was killed by signal {-status}")
        calls, last = _last_words(self.original(log))
        cause = f"The process died with status {status}. {last}".strip()
        return HostedCrash(stack_traceback(calls, hung(self._patience) if has_hung else cause))


def _last_words(log: str) -> tuple[list[FrameSummary], str]:
    """The stack and the cause, from what `faulthandler` wrote with the newest call first."""
    *_, dump = re.split(r"(?m)^(?=Fatal Python error)", log)
    stack = next((part for part in reversed(dump.split("\n\n")) if " in <module>" in part), "")
    calls = re.findall(r'(?m)^  File "(.*)", line (\d+) in (.*)', stack)
    frames = [FrameSummary(file, int(line), name) for file, line, name in reversed(calls)]
    lines = dump.strip().splitlines() or [""]
    return frames, lines[0 if calls else -1]


def _watch(child: psutil.Process, shared: mmap.mmap, patience: float, has_hung: Event) -> None:
    """End a game that hangs in compiled code, where its own watchdog gets no turn.

    This counts polls and reads no clock, which would run on while the job is suspended.
    """
    last = polls = 0
    with suppress(ValueError, psutil.Error):  # the memory is closed, or the process gone
        while polls * _POLL < 2 * patience + 1:
            time.sleep(_POLL)
            beat = shared[HEARTBEAT]
            stands = 0 < beat == last and child.status() != psutil.STATUS_STOPPED
            last, polls = beat, polls + 1 if stands else 0
        if child.status() != psutil.STATUS_ZOMBIE:
            has_hung.set()
            child.send_signal(getattr(signal, "SIGUSR1", signal.SIGTERM))


def _remove(remove: Callable[[Path], None], scratch: Path, owner: int) -> None:
    if os.getpid() == owner:
        with suppress(OSError):
            remove(scratch)
