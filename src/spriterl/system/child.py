"""A child process, as its parent holds it. `channel` has the protocol, and the child's side."""

import os
import signal
import subprocess
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from typing import IO, Any, Self

import psutil

from spriterl.system.channel import STOPS, Channel

ONE_THREAD = dict.fromkeys(
    ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "NUMBA_NUM_THREADS"), "1"
)
PIPE_BYTES = 1 << 18  # so that an answer is written without waiting for its reader


class Child(Channel):
    """It leads a process group of its own, so a terminal's Ctrl-C reaches only its parent."""

    def __init__(self, process: psutil.Process, incoming: IO[bytes], outgoing: IO[bytes]) -> None:
        super().__init__(incoming, outgoing)
        self.process, self.pid, self._parent = process, process.pid, os.getpid()

    @classmethod
    def start(cls, words: Sequence[Any], variables: Mapping[str, str], **options: Any) -> Self:
        """A new Python, with these `words` on its command line. The `options` are `Popen`'s."""
        with stops_blocked():
            process = psutil.Popen(
                [sys.executable, "-P", *words],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                env={**os.environ, **variables},
                start_new_session=True,
                creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),  # Windows' way
                **options,
            )
        assert process.stdout and process.stdin
        return cls(process, process.stdout, process.stdin)

    def status(self, seconds: float | None = None) -> int | None:
        """Its exit status, or minus the signal that ended it. None if it runs for so long."""
        with suppress(psutil.TimeoutExpired):
            return int(self.process.wait(seconds) or 0)
        return None

    def dismiss(self) -> None:
        """Close its input, which asks it to end."""
        with suppress(OSError):
            self.outgoing.close()

    def close(self, seconds: float | None = 0) -> None:
        """Give it so long to end, and then kill it together with all that it has started."""
        if os.getpid() != self._parent:  # a fork of its parent
            return
        if seconds != 0:
            self.dismiss()
        if self.status(seconds) is None:
            with suppress(OSError, psutil.Error):
                if sys.platform == "win32":
                    self.process.kill()
                else:
                    os.killpg(self.pid, signal.SIGKILL)
            self.status()
        self.dismiss()
        self.incoming.close()


def module_environment() -> dict[str, str]:
    """Give the variables with which a child imports what this process would, on one thread."""
    return ONE_THREAD | {"PYTHONPATH": os.pathsep.join(map(str, sys.path))}


@contextmanager
def stops_blocked() -> Iterator[None]:
    """A process that is started in here has Ctrl-C and SIGTERM blocked from its first instant."""
    if sys.platform == "win32":
        yield
        return
    before = signal.pthread_sigmask(signal.SIG_BLOCK, STOPS)
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)
