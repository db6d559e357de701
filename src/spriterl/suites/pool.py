"""Runs on this machine's cores."""

from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from typing import Protocol

from spriterl.suites.launch import Job, launch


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
