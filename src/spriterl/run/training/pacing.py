"""When work is worth the two seconds that it takes to start workers."""

import math
from time import perf_counter

from pydantic import Field

from spriterl.core.settings import Settings
from spriterl.core.validation import validated
from spriterl.system.cores import cores

_TRIAL, _WORTH = 1.5, 6.0  # seconds: played here first, and then still to go


class _Request(Settings):
    workers: int | None = Field(ge=1, le=1024)


def checked_workers(workers: object) -> int | None:
    return validated(_Request, {"workers": workers}).workers


class Pacing:
    """Workers that were asked for start at once. Else one for each core does, if there is need."""

    def __init__(self, workers: int | None, done: float = 0) -> None:
        self.workers, self._unasked = workers or cores(), workers is None
        self._began, self._first = perf_counter(), done
        self._next = math.inf if self.workers == 1 else self._began + _TRIAL * self._unasked

    def due(self, done: float) -> bool:
        """True once at most. `done` is the share of the work."""
        if (now := perf_counter()) < self._next:
            return False
        if self._unasked and (now - self._began) * (1 - done) < _WORTH * (done - self._first):
            return False
        self._next = math.inf
        return True
