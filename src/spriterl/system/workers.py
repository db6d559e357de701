"""Worker processes. Each holds one object, and answers calls of its methods in order.

A worker is a new interpreter that never imports the user's program, or else a fork of this one.
`worker_process` is its side.
"""

import pickle
import warnings
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from queue import Empty, SimpleQueue
from threading import Thread
from typing import Any

import cloudpickle

from spriterl.core.errors import WorkerLost
from spriterl.system import forking
from spriterl.system.child import PIPE_BYTES, Child, module_environment

PATIENCE = 60  # seconds of silence, beyond ten times the longest wait so far
_FIRST_PATIENCE = 10  # times that, while it may be compiling
_GRACE = 2  # seconds in which to end


class CannotStart(Exception):
    """The work cannot be moved to another process. The message says why."""


class Worker:
    """Threads do its reading and writing, so that nothing but `answer` ever waits for it."""

    def __init__(self, name: str, child: Child) -> None:
        self.child, self._name = child, f"{name} (process {child.pid})"
        self._answers: SimpleQueue[Any] = SimpleQueue()
        self._writer = ThreadPoolExecutor(1)
        self._answered = self._longest = 0
        Thread(target=self._read, daemon=True).start()

    def _read(self) -> None:
        with suppress(EOFError, ValueError):  # the latter once its pipe is closed
            while True:
                self._answers.put(self.child.receive())
        self._answers.put(None)

    def ask(self, method: str, *arguments: Any) -> None:
        """The arguments are pickled at once, since their arrays may change."""
        call = pickle.dumps((method, arguments), pickle.HIGHEST_PROTOCOL)
        self._writer.submit(self.child.send_pickled, call)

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
            status = self.child.status() or 0
            how = f"was killed by signal {-status}" if status < 0 else f"ended with status {status}"
            raise WorkerLost(f"{self._name} {how}")
        result, error, cautions = message
        for caution in cautions:
            warnings.warn(caution, stacklevel=1)
        if error:
            raise error
        return result

    def dismiss(self) -> None:
        self._writer.submit(self.child.dismiss)

    def end(self) -> None:
        self.child.status(_GRACE)
        self.child.close()
        self._writer.shutdown()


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
                if forked:
                    pickled, child = b"", forking.fork(build, [w.child for w in self._workers])
                else:
                    pickled, child = cloudpickle.dumps(build), _new_interpreter(descriptors)
                self._workers.append(Worker(f"worker {number} of {len(starts)}", child))
                self._workers[-1].ask("build", pickled)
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


def _new_interpreter(descriptors: Sequence[int]) -> Child:
    words = ["-m", "spriterl.system.worker_process"]
    return Child.start(words, module_environment(), pass_fds=descriptors, pipesize=PIPE_BYTES)
