"""Starting a worker as a fork of this process.

A user's program may have changed anything in its game's modules, or in its own agent's. A new
interpreter would import them unchanged, and play another game. A fork has them as they stand.
"""

import os
import sys
from collections.abc import Callable, Iterable
from contextlib import suppress
from contextvars import ContextVar
from typing import Any, BinaryIO

import psutil
from threadpoolctl import threadpool_limits

from spriterl.system.worker import serve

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


def fork(
    build: Callable[[], Any], pipe_bytes: int, foreign: Iterable[BinaryIO]
) -> tuple[psutil.Process, BinaryIO, BinaryIO]:
    """The worker, and the pipes to it and from it. It closes the `foreign` pipes of others."""
    import fcntl

    (their_input, our_output), (our_input, their_output) = os.pipe(), os.pipe()
    with suppress(OSError):  # the user's pipes are over their limit, and these stay small
        fcntl.fcntl(our_input, fcntl.F_SETPIPE_SZ, pipe_bytes)
    sys.stdout.flush()
    sys.stderr.flush()
    if process := os.fork():
        os.close(their_input)
        os.close(their_output)
        return psutil.Process(process), os.fdopen(our_output, "wb"), os.fdopen(our_input, "rb")
    try:
        os.setpgid(0, 0)  # Ctrl-C is for its parent
        for descriptor in (our_output, our_input, *(pipe.fileno() for pipe in foreign)):
            os.close(descriptor)
        _reopen_files()
        threadpool_limits(1)  # a pool's other threads were left behind
        serve(os.fdopen(their_input, "rb"), os.fdopen(their_output, "wb"), build)
    finally:
        os._exit(1)


def _reopen_files() -> None:
    """A fork shares its place in each open file, such as a font, with its parent."""
    for file in psutil.Process().open_files():
        if file.mode == "r":
            with suppress(OSError):
                own = os.open(file.path, os.O_RDONLY)
                os.lseek(own, file.position, os.SEEK_SET)
                os.dup2(own, file.fd, inheritable=False)
                os.close(own)
