"""When work is worth the two seconds that it takes to start workers."""

import math
from time import perf_counter
from typing import Annotated

from joblib import cpu_count
from pydantic import Field

from spriterl.core.validation import checked_argument

_TRIAL, _WORTH = 1.5, 6.0  # seconds: played here first, and then still to go


def checked_workers(workers: object) -> int | None:
    return checked_argument("workers", workers, Annotated[int, Field(ge=1, le=1024)] | None)


class Pacing:
    """Workers that were asked for start at once. Else one for each core does, if there is need."""

    def __init__(self, workers: int | None, done: float = 0, at_once: bool = False) -> None:
        self.workers, self._unasked = workers or cpu_count(), workers is None and not at_once
        self._began, self._first = perf_counter(), done
        self._next = self._began + _TRIAL if self._unasked else self._began
        if self.workers == 1:
            self._next = math.inf

    def due(self, done: float) -> bool:
        """Whether to start them now, which is so once at most. `done` is the share of the work."""
        if (now := perf_counter()) < self._next:
            return False
        if self._unasked and (now - self._began) * (1 - done) < _WORTH * (done - self._first):
            return False
        self._next = math.inf
        return True
