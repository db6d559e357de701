"""In a script's process: the watch for a frame that never ends, and for a parent that has gone."""

import mmap
import os
import signal
import sys
import threading
import traceback
from collections.abc import Callable
from time import process_time, sleep

from spriterl.core.errors import stack_traceback
from spriterl.games.hosted.messages import HEARTBEAT, hung

_PERIOD = 0.25  # seconds between its looks


class Watchdog:
    """A frame may take `patience` seconds of CPU time, or twice as long on the clock."""

    def __init__(self, parent: int, patience: float) -> None:
        self._parent_lives, self._patience = _life(parent), patience
        self._beats, self._resting = 0, True
        self.in_fork = False
        """A fork has no thread to watch it, so timers kill it instead."""
        self.hurry: float | None = None
        """These CPU seconds take the place of `patience` in a fork."""

    def beat(self) -> None:
        """Hear that a frame begins."""
        self._beats, self._resting = self._beats + 1, False
        self._set_timers(self._patience)

    def rest(self) -> None:
        """Hear that the parent has the turn."""
        self._resting = True
        self._set_timers(0)

    def _set_timers(self, seconds: float) -> None:
        if sys.platform != "win32" and self.in_fork:
            signal.setitimer(signal.ITIMER_PROF, seconds and (self.hurry or seconds))
            signal.setitimer(signal.ITIMER_REAL, 2 * seconds)

    def watch(self, shared: mmap.mmap) -> str | None:
        """Return the script's traceback when it hangs, or None once the parent has gone."""
        beats, since, looks = 0, process_time(), 0
        while self._parent_lives():
            shared[HEARTBEAT] = shared[HEARTBEAT] % 255 + 1
            sleep(_PERIOD)
            looks += 1
            if beats != self._beats or self._resting:
                beats, since, looks = self._beats, process_time(), 0
            if max(process_time() - since, looks * _PERIOD / 2) > self._patience:
                frame = sys._current_frames()[threading.main_thread().ident or 0]
                return stack_traceback(traceback.extract_stack(frame), hung(self._patience))
        return None


def _life(parent: int) -> Callable[[], bool]:
    """Give a test of whether that process runs. On Windows an orphan keeps its parent's id."""
    if sys.platform == "win32":
        import _winapi

        handle = _winapi.OpenProcess(_winapi.SYNCHRONIZE, False, parent)
        return lambda: _winapi.WaitForSingleObject(handle, 0) == _winapi.WAIT_TIMEOUT
    first = os.getppid()
    return lambda: os.getppid() == first
