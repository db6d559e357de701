"""Worker processes. Each holds one object, and answers calls of its methods in order.

A worker is a new interpreter that never imports the user's program, or else a fork of this one.
`worker` is its side.
"""

import os
import pickle
import subprocess
import sys
import warnings
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from queue import Empty, SimpleQueue
from threading import Thread
from typing import Any, BinaryIO

import cloudpickle
import psutil

from spriterl.core.errors import WorkerLost
from spriterl.system import forking
from spriterl.system.signals import deaf_children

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

    def __init__(self, name: str, process: psutil.Process, calls: BinaryIO, answers: BinaryIO):
        self._process, self._calls, self.pipes = process, calls, (calls, answers)
        self._name = f"{name} (process {self._process.pid})"
        self._answers: SimpleQueue[Any] = SimpleQueue()
        self._writer = ThreadPoolExecutor(1)
        self._answered = self._longest = 0
        self._reader = Thread(target=self._read, args=(answers,), daemon=True)
        self._reader.start()

    def _read(self, pipe: BinaryIO) -> None:
        with pipe, suppress(EOFError, pickle.UnpicklingError):
            while True:
                self._answers.put(pickle.load(pipe))
        self._answers.put(None)

    def _write(self, message: bytes) -> None:
        self._calls.write(message)
        self._calls.flush()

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
            status = int(self._process.wait() or 0)
            how = f"was killed by signal {-status}" if status < 0 else f"ended with status {status}"
            raise WorkerLost(f"{self._name} {how}")
        result, error, cautions = message
        for caution in cautions:
            warnings.warn(caution, stacklevel=1)
        if error:
            raise error
        return result

    def dismiss(self) -> None:
        self._writer.submit(self._calls.close)

    def end(self) -> None:
        try:
            self._process.wait(2)
        except psutil.TimeoutExpired:
            self._process.kill()
            self._process.wait()
        self._writer.shutdown()


def _new_interpreter(descriptors: Sequence[int]) -> tuple[psutil.Process, Any, Any]:
    process = psutil.Popen(
        [sys.executable, "-P", "-m", "spriterl.system.worker"],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        env=os.environ | ONE_THREAD | {"PYTHONPATH": os.pathsep.join(map(str, sys.path))},
        pass_fds=descriptors,
        pipesize=_PIPE_BYTES,
        process_group=0,  # Ctrl-C is for its parent; on Windows, the flag below
        creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
    )
    return process, process.stdin, process.stdout


class Workers:
    """One for each tuple of arguments, with the object that `cls` makes of them."""

    def __init__(
        self,
        cls: Callable[..., Any],
        starts: Sequence[tuple[Any, ...]],
        descriptors: Sequence[int] = (),
        forked: bool = False,
    ) -> None:
        self._workers: list[Worker] = []
        try:
            if forked and (cause := forking.obstacle()):
                raise CannotStart(cause)
            for number, start in enumerate(starts, 1):
                build = partial(cls, *start)
                payload = b"" if forked else cloudpickle.dumps(build)
                with deaf_children():
                    if forked:
                        others = [pipe for worker in self._workers for pipe in worker.pipes]
                        started = forking.fork(
                            build, _PIPE_BYTES, [p for p in others if not p.closed]
                        )
                    else:
                        started = _new_interpreter(descriptors)
                    self._workers.append(Worker(f"worker {number} of {len(starts)}", *started))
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
