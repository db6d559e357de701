"""Worker processes. Each holds one object, and answers calls of its methods in order.

A worker is a new interpreter, as under `spawn`, but it never imports the user's script: what it
needs of that comes by cloudpickle. `worker` is its side.
"""

import os
import pickle
import subprocess
import sys
import warnings
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from queue import Empty, SimpleQueue
from threading import Thread
from typing import Any

import cloudpickle

from spriterl.core.errors import WorkerLost

ONE_THREAD = dict.fromkeys(
    ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "NUMBA_NUM_THREADS"), "1"
)
PATIENCE = 60  # seconds of silence, beyond ten times the longest wait so far
_FIRST_PATIENCE = 10  # times that, while it may be compiling
_PIPE_BYTES = 1 << 18  # so that an answer is written without waiting for its reader


class CannotStart(Exception):
    """The work cannot be moved to another process. The message says why."""


class Worker:
    """Threads do its reading and writing, so that nothing but `answer` ever waits for it."""

    def __init__(self, name: str, descriptors: Sequence[int]) -> None:
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", "spriterl.training.worker"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | ONE_THREAD | {"PYTHONPATH": os.pathsep.join(map(str, sys.path))},
            pass_fds=descriptors,
            pipesize=_PIPE_BYTES,
            process_group=0,  # Ctrl-C is for its parent; on Windows, the flag below
            creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
        )
        self._name = f"{name} (process {self._process.pid})"
        self._answers: SimpleQueue[Any] = SimpleQueue()
        self._writer = ThreadPoolExecutor(1)
        self._answered = self._longest = 0
        self._reader = Thread(target=self._read, daemon=True)
        self._reader.start()

    def _read(self) -> None:
        assert self._process.stdout
        with self._process.stdout as pipe, suppress(EOFError, pickle.UnpicklingError):
            while True:
                self._answers.put(pickle.load(pipe))
        self._answers.put(None)

    def _write(self, message: bytes) -> None:
        assert self._process.stdin
        self._process.stdin.write(message)
        self._process.stdin.flush()

    def ask(self, method: str, *arguments: Any) -> None:
        self._writer.submit(self._write, pickle.dumps((method, arguments), 5))

    def answer(self) -> Any:
        """The oldest call's result. Its warnings and its exception come out here."""
        patience = PATIENCE * (1 if self._answered > 2 else _FIRST_PATIENCE) + 10 * self._longest
        for waited in range(patience):  # not by the clock, which runs on while a laptop sleeps
            with suppress(Empty):
                message = self._answers.get(timeout=1)
                self._answered, self._longest = self._answered + 1, max(self._longest, waited)
                break
        else:
            raise WorkerLost(f"{self._name} has not answered for {patience} seconds")
        if message is None:
            status = self._process.wait()
            how = f"was killed by signal {-status}" if status < 0 else f"ended with status {status}"
            raise WorkerLost(f"{self._name} {how}")
        result, error, cautions = message
        for caution in cautions:
            warnings.warn(caution, stacklevel=1)
        if error:
            raise error
        return result

    def dismiss(self) -> None:
        assert self._process.stdin
        self._writer.submit(self._process.stdin.close)

    def end(self) -> None:
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(2)
        self._process.kill()
        self._process.wait()
        self._writer.shutdown()


class Workers:
    """One for each tuple of arguments, with the object that `cls` makes of them."""

    def __init__(
        self,
        cls: Callable[..., Any],
        starts: Sequence[tuple[Any, ...]],
        descriptors: Sequence[int] = (),
    ) -> None:
        self._workers: list[Worker] = []
        try:
            for number, start in enumerate(starts, 1):
                payload = cloudpickle.dumps((cls, start))
                self._workers.append(Worker(f"worker {number} of {len(starts)}", descriptors))
                self._workers[-1].ask("build", payload)
            for worker in self._workers:
                worker.answer()
        except BaseException as error:
            self.close()
            if not isinstance(error, Exception):
                raise
            cause = str(error).strip().rpartition("\n")[2] or repr(error)
            raise CannotStart(f"a worker cannot take over the game ({cause})") from error

    def __iter__(self) -> Iterator[Worker]:
        return iter(self._workers)

    def close(self) -> None:
        for worker in self._workers:
            worker.dismiss()
        while self._workers:
            self._workers.pop().end()
