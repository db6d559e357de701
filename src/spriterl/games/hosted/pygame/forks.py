"""Forks of a script's process, which keep its states.

A trial runs in a fork, so the next one can start from the same state. A search needs many states at
once. Each is held by a *keeper*: a fork that sleeps, and forks a new player whenever it is woken.
All share the pipes to the parent, and only one at a time has the turn.
"""

import ctypes
import os
import random
import re
import signal
import sys
import threading
import warnings
from contextlib import suppress
from os import _exit
from pathlib import Path
from time import perf_counter, process_time
from typing import NamedTuple, NoReturn

WATCHDOG = "spriterl-watchdog"
"""This is the name of its thread."""
_LOADING = 3.0  # seconds for which a frame waits for a new thread that is busy
_GLANCE = 0.02  # seconds
_PR_SET_CHILD_SUBREAPER = 36
_OVERHEAD = 1_500_000  # bytes: a keeper's page tables, and the pages that it writes itself
_WAKE, _DROP = 40, 41  # real-time signals of Linux, which nothing else sends


class Kept(NamedTuple):
    """What `keep` returns in the process that called it."""

    keeper: int
    size: int
    """The bytes that it shares with no earlier state."""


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
    offsets = _file_offsets()
    if not (child := _fork()):
        return None
    status = _status(child)
    _seek(offsets)
    return status


def keep() -> Kept | int:
    """Leave a keeper of the present state behind.

    This returns again in each of the keeper's players. It gives 0 to one that was asked for, and
    the exit status of the last one to a player that takes over because that one was killed.
    """
    assert sys.platform == "linux"
    if _is_first():  # it adopts the keepers whose parents end
        ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1)
    memory = Path("/proc/self/smaps_rollup").read_text()
    written = int(re.findall(r"Private_Dirty: *(\d+)", memory)[0]) * 1024
    offsets = _file_offsets()
    signal.pthread_sigmask(signal.SIG_BLOCK, (_WAKE, _DROP))
    if keeper := _fork():
        return Kept(keeper, written + _OVERHEAD)
    status = 0
    while status or signal.sigwait((_WAKE, _DROP)) == _WAKE:
        _seek(offsets)
        if not (player := _fork()):
            return status
        status = _status(player)
    _exit(0)


def wake(keeper: int) -> bool:
    """Give the turn to a new player of that keeper, unless it has gone."""
    return _signal(keeper, os.getpid(), _WAKE)


def drop(keeper: int, script: int) -> None:
    """From the parent of the process `script`: end a keeper, once its player has ended."""
    _signal(keeper, script, _DROP)


def retire() -> NoReturn:
    """End after `wake`. The first process stays, to watch the parent and to bury the keepers."""
    with suppress(ChildProcessError):
        while _is_first():
            os.wait()
    _exit(0)


def _is_first() -> bool:
    assert sys.platform == "linux"
    return os.getpgid(0) == os.getpid()


def _signal(keeper: int, relative: int, number: int) -> bool:
    """A keeper that has gone may have left its id to a stranger, who is in another group."""
    assert sys.platform == "linux"
    with suppress(OSError):
        if os.getpgid(keeper) == os.getpgid(relative):
            os.kill(keeper, number)
            return True
    return False


def _fork() -> int:
    assert sys.platform == "linux"
    chance = random.getstate()
    with warnings.catch_warnings(action="ignore"):  # of the watchdog's thread
        child = os.fork()
    if not child:
        random.setstate(chance)  # which Python seeds anew in a fork
    return child


def _status(child: int) -> int:
    return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])


def _seek(offsets: dict[int, int]) -> None:
    for descriptor, offset in offsets.items():
        os.lseek(descriptor, offset, os.SEEK_SET)


def _file_offsets() -> dict[int, int]:
    """A fork shares them, and moves them as it reads a font."""
    offsets = {}
    for descriptor in map(int, os.listdir("/proc/self/fd")):  # noqa: PTH208
        with suppress(OSError):  # a pipe has none
            offsets[descriptor] = os.lseek(descriptor, 0, os.SEEK_CUR)
    return offsets
