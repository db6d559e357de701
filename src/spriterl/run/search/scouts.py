"""The scouts of one search, in this process or in workers."""

import warnings
from collections import deque
from collections.abc import Iterable, Iterator, Mapping

from spriterl.core.interfaces import Inspection
from spriterl.run.config.config import Config
from spriterl.run.search.scout import Job, Outing, Scout, scout_in_worker
from spriterl.run.training.builder import RunBuilder
from spriterl.system.workers import CannotStart, Worker, Workers

MEMORY = 800_000_000  # bytes of saved states, over all scouts
_LEAST_MEMORY = 100_000_000  # for each
_AHEAD = 2  # jobs that a worker holds, so that it never waits for the next


class Scouts:
    """Jobs are dealt in turn, so one seed and one number of workers give one search."""

    def __init__(self, setups: Mapping[str, Config], inspection: Inspection, count: int) -> None:
        self._own = Scout(setups, inspection, MEMORY)
        self._workers: Workers | None = None
        self._idle: deque[Worker] = deque()
        self.count, self.frames = 1, 0
        builder = RunBuilder(next(iter(setups.values())))
        if count == 1 or not builder.travels:
            return
        start = setups, inspection, max(MEMORY // count, _LEAST_MEMORY)
        try:
            self._workers = Workers(scout_in_worker, [start] * count, forked=builder.forks)
        except CannotStart as error:
            warnings.warn(f"the search stays in one process: {error}", stacklevel=1)
            return
        self._idle.extend([*self._workers] * _AHEAD)
        self.count = count

    def play(self, jobs: Iterable[Job]) -> Iterator[Outing]:
        """Yield an outing for each job, in order. Take them all: some are played ahead.

        A job is drawn as late as possible, so it may depend on the outings before it.
        """
        for outing in self._in_workers(jobs) if self._workers else map(self._own.play, jobs):
            self.frames += outing.frames
            yield outing

    def _in_workers(self, jobs: Iterable[Job]) -> Iterator[Outing]:
        busy: deque[Worker] = deque()
        for job in jobs:
            busy.append(self._idle.popleft())
            busy[-1].ask("play", job)
            if not self._idle:
                self._idle.append(busy.popleft())
                yield self._idle[-1].answer()
        while busy:
            self._idle.append(busy.popleft())
            yield self._idle[-1].answer()

    def close(self) -> None:
        if self._workers:
            self._workers.close()
        self._own.close()
