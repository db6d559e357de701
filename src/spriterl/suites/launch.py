"""Starting one run's process and seeing it through, from a local thread or from Ray.

A run has a process of its own, so that a crash or a leak ends with it. That process stops, as on
SIGTERM, when it is dismissed, and also when we die.
"""

from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple, Protocol

from spriterl.system.child import ONE_THREAD, Child

_TRIES = 3  # of a run whose process is killed, as the system does when memory runs out
_CRASHED = 0xC0000000  # on Windows, the lowest exit status of a process that the system ended
_POLL = 0.5  # seconds


class Job(NamedTuple):
    """A few kilobytes. Weights and results travel through the shared folder, never in here."""

    config: dict[str, Any]
    folder: str
    log: str
    permit: str
    """A file that exists for as long as the suite should go on."""
    environment: dict[str, str]
    directory: str = "."
    """Where the suite was started: a user's game and its files are looked for there."""


def launch(job: Job) -> str | None:
    """Train the run until it is finished or the permit is gone. Returns the cause of a failure."""
    Path(job.log).parent.mkdir(parents=True, exist_ok=True)
    for _ in range(_TRIES):
        if not Path(job.permit).exists():
            return None
        status, cause = _attempt(job)
        if 0 <= status < _CRASHED:
            return cause
    cause = f"signal {-status}" if status < 0 else f"the fault {status:#x}"
    return f"its process was killed {_TRIES} times, last by {cause}"


def _attempt(job: Job) -> tuple[int, str | None]:
    """The exit status, and the cause of a failure."""
    with Path(job.log).open("ab") as log:
        child = Child.start(
            ["-m", "spriterl.suites.run_process"],
            ONE_THREAD | {"PYTHONUTF8": "1"} | job.environment,
            stderr=log,
            cwd=job.directory if Path(job.directory).is_dir() else None,
        )
    try:
        with suppress(EOFError):
            child.send((job.config, job.folder))
        while child.status(_POLL) is None and Path(job.permit).exists():
            pass
        child.dismiss()
        cause = child.receive()
    except EOFError:
        cause = f"exit status {child.status()}"
    finally:
        child.close(None)
    return child.status() or 0, cause


class Executor(Protocol):
    @property
    def slots(self) -> int:
        """How many jobs to have submitted at a time."""

    def submit(self, job: Job, deep: bool) -> Future[str | None]:
        """Have `launch` called on the job. `deep` says that it could use a GPU."""


class _Pool:
    def __init__(self, threads: ThreadPoolExecutor, slots: int) -> None:
        self._threads, self.slots = threads, slots

    def submit(self, job: Job, deep: bool) -> Future[str | None]:
        return self._threads.submit(launch, job)


@contextmanager
def local_pool(workers: int) -> Iterator[Executor]:
    """Each thread only waits on its run's process."""
    with ThreadPoolExecutor(workers) as threads:
        yield _Pool(threads, workers)
