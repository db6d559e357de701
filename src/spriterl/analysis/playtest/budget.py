"""A playtest's budget, of which the search leaves a part for the findings and the page."""

import math
from collections.abc import Callable
from time import perf_counter

from spriterl.core.validation import validated
from spriterl.run.config.config import RunSettings
from spriterl.run.search.scouts import Scouts
from spriterl.run.training.clock import Clock
from spriterl.system.stopping import StopRequest

MINUTES = 2
_KEPT_SHARE, _MOST_KEPT = 0.25, 45  # of the time, and seconds, for what follows the search
_LEAST_KEPT = 8  # seconds, which are allowed even if the search has run late


class Budget:
    """It runs from when it is made. A budget in frames is that of the search alone."""

    def __init__(self, minutes: object, frames: object) -> None:
        self.began = perf_counter()
        clock = Clock.of(MINUTES if minutes is None and frames is None else minutes, frames, None)
        self.frames = None if clock else _checked_frames(frames)
        seconds = 60 * clock.minutes if clock else math.inf
        self._kept = min(_KEPT_SHARE * seconds, _MOST_KEPT)
        self._search_seconds = seconds - self._kept
        self.stop = StopRequest()

    def spent(self, scouts: Scouts) -> float:
        """Give the share of the search that is done, which is all of it after Ctrl-C."""
        if self.stop.signal_number:
            return 1
        if self.frames:
            return scouts.frames / self.frames
        return (perf_counter() - self.began) / self._search_seconds

    def allowance(self, scouts: Scouts, share: float, frames: int) -> Callable[[], bool]:
        """Give a test of whether a later task may go on.

        From now on it has so many frames, and that share of the time after the search.
        """
        seconds = math.inf if self.frames else share * max(self._kept, _LEAST_KEPT)
        deadline, last = perf_counter() + seconds, scouts.frames + frames
        return lambda: (
            scouts.frames < last and perf_counter() < deadline and not self.stop.signal_number
        )


def _checked_frames(frames: object) -> int | None:
    return validated(RunSettings, {"frames": frames}).frames
