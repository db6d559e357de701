"""A trial runs in a fork of the script's process, so the next one can start from the same state."""

import os
import random
import sys
import threading
import warnings
from contextlib import suppress
from time import perf_counter, process_time

WATCHDOG = "spriterl-watchdog"
"""This is the name of its thread."""
_LOADING = 3.0  # seconds for which a frame waits for a new thread that is busy
_GLANCE = 0.02  # seconds
_DESCRIPTORS = 256  # more than a game has open


def own_threads() -> list[threading.Thread]:
    """List the threads that the script has started."""
    ours = (threading.main_thread().name, WATCHDOG)
    return [thread for thread in threading.enumerate() if thread.name not in ours]


def await_loading(thread: threading.Thread) -> None:
    """Let a thread finish its work, since the frames of a loading screen take no real time."""
    deadline, busy = perf_counter() + _LOADING, True
    while busy and thread.is_alive() and perf_counter() < deadline:
        before = process_time()
        thread.join(_GLANCE)
        busy = process_time() - before > _GLANCE / 20


def can_fork() -> bool:
    """A fork has no other threads, and macOS' own libraries are not safe in one."""
    return sys.platform == "linux" and not own_threads()


def fork_and_wait() -> int | None:
    """Return None in the fork, and its exit status here once it has ended."""
    assert sys.platform == "linux"
    offsets, chance = _file_offsets(), random.getstate()
    with warnings.catch_warnings(action="ignore"):  # of the watchdog's thread
        child = os.fork()
    if not child:
        random.setstate(chance)  # which Python seeds anew in a fork
        return None
    status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    for descriptor, offset in offsets.items():
        os.lseek(descriptor, offset, os.SEEK_SET)
    return status


def _file_offsets() -> dict[int, int]:
    """A fork shares them, and moves them as it reads a font."""
    offsets = {}
    for descriptor in range(_DESCRIPTORS):
        with suppress(OSError):  # a pipe has none
            offsets[descriptor] = os.lseek(descriptor, 0, os.SEEK_CUR)
    return offsets
