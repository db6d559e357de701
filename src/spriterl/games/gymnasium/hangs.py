"""Interrupting a user's game that hangs in this process."""

import ctypes
import signal
import sys
import threading
import time
import traceback
import weakref
from types import TracebackType

from spriterl.core.errors import GameCrash, stack_traceback

_POLLS = 10  # in the time allowed. Unlike a clock, they stand still while a laptop sleeps.


class _Hung(BaseException):
    """This is no `Exception`, which the game might catch."""


class Watchdog:
    """A block under it that takes over `seconds` raises GameCrash, with where the game stood."""

    def __init__(self, seconds: float) -> None:
        self._seconds, self._blocks, self._thread, self._times = seconds, 0, 0, 1
        main = threading.current_thread() is threading.main_thread()
        if sys.platform != "win32" and main and signal.getsignal(signal.SIGURG) == signal.SIG_DFL:
            signal.signal(signal.SIGURG, lambda *_: None)  # it ends a sleep or a wait
        threading.Thread(target=_watch, args=(weakref.ref(self), seconds), daemon=True).start()

    def patient(self) -> "Watchdog":
        """Give the next block ten times as long."""
        self._times = 10
        return self

    def __enter__(self) -> None:
        self._blocks, self._thread = self._blocks + 1, threading.get_ident()

    def __exit__(self, kind: type | None, error: object, stack: TracebackType | None) -> None:
        seconds, self._thread, self._times = self._times * self._seconds, 0, 1
        if kind is _Hung:
            cause = f"The game hung here for {seconds:g} seconds (game.hang_seconds)"
            raise GameCrash(stack_traceback(traceback.extract_tb(stack), cause)) from None


def _watch(reference: weakref.ref[Watchdog], seconds: float) -> None:
    last = polls = 0
    while dog := reference():
        thread, block = dog._thread, dog._blocks
        polls = polls + 1 if thread and block == last else 0
        last = block
        if polls == _POLLS * dog._times:
            ctypes.pythonapi.PyThreadState_SetAsyncExc(
                ctypes.c_ulong(thread), ctypes.py_object(_Hung)
            )
            if sys.platform != "win32":
                signal.pthread_kill(thread, signal.SIGURG)
        del dog
        time.sleep(seconds / _POLLS)
