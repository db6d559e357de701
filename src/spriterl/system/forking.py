"""Starting a worker as a fork of this process.

A user's program may have changed anything in its game's modules, or in its own agent's. A new
interpreter would import them unchanged, and play another game. A fork has them as they stand.
"""

import os
import sys
from collections.abc import Callable, Iterable
from contextlib import suppress
from contextvars import ContextVar
from typing import Any

import psutil

from spriterl.system.channel import connect
from spriterl.system.child import PIPE_BYTES, Child, stops_blocked
from spriterl.system.worker_process import serve

COMMAND_LINE = ContextVar("command line", default=False)
"""Whether this process is the `spriterl` command, in which no user's program has run."""


def obstacle() -> str | None:
    """Why this process cannot be forked safely."""
    if sys.platform != "linux":
        return "only on Linux can it inherit what your program has set up; use the command line"
    if "jax" in sys.modules:
        return "JAX's threads do not survive a fork; use the command line"
    display = sys.modules.get("pygame.display")
    if display and display.get_surface() and display.get_driver() not in ("dummy", "offscreen"):
        return "a fork cannot share pygame's window; set SDL_VIDEODRIVER=dummy"
    return None


def fork(build: Callable[[], Any], siblings: Iterable[Child]) -> Child:
    """A worker that holds what `build` makes."""
    import fcntl

    from threadpoolctl import threadpool_limits

    (their_input, our_output), (our_input, their_output) = os.pipe(), os.pipe()
    with suppress(OSError):  # the user's pipes are over their limit, and these stay small
        fcntl.fcntl(our_input, fcntl.F_SETPIPE_SZ, PIPE_BYTES)
    sys.stdout.flush()
    sys.stderr.flush()
    with stops_blocked():
        if not (process := os.fork()):
            try:
                os.setsid()
                inputs = (sibling.outgoing.fileno() for sibling in siblings)
                for descriptor in (our_output, our_input, *inputs):  # or they would never close
                    os.close(descriptor)
                _reopen_files()
                threadpool_limits(1)  # a pool's other threads were left behind
                serve(connect(their_input, their_output), build)
            finally:
                os._exit(1)
    os.close(their_input)
    os.close(their_output)
    return Child(psutil.Process(process), os.fdopen(our_input, "rb"), os.fdopen(our_output, "wb"))


def _reopen_files() -> None:
    """A fork shares its place in each open file, such as a font, with its parent."""
    for file in psutil.Process().open_files():
        if file.mode == "r":
            with suppress(OSError):
                own = os.open(file.path, os.O_RDONLY)
                os.lseek(own, file.position, os.SEEK_SET)
                os.dup2(own, file.fd, inheritable=False)
                os.close(own)
