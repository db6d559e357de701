"""A budget on the clock. It covers the whole command, so training leaves time for the test."""

from time import perf_counter
from typing import Annotated, Self

from pydantic import Field

from spriterl.core.errors import SpriterlError
from spriterl.core.validation import checked_argument

_YEAR = 525_600  # minutes
_PACE = 300  # decisions a second, which a heavy game reaches on two cores
_LEAST = 0.5  # of the minutes, which training has however long the rest takes
_TEST_COST = 0.8  # a frame of the test, in frames of training


class Clock:
    """It runs from when it is made."""

    def __init__(self, minutes: float) -> None:
        self.minutes = minutes
        self._began = perf_counter()
        self._end = self._began + 60 * minutes

    @classmethod
    def of(cls, minutes: object, frames: object, episodes: object) -> Self | None:
        """Check a command's budget, and give a clock if it is in minutes."""
        if minutes is None:
            return None
        if frames is not None or episodes is not None:
            raise SpriterlError("give the budget as minutes, frames or episodes, not two of them")
        return cls(checked_argument("minutes", minutes, Annotated[float, Field(gt=0, le=_YEAR)]))

    @property
    def decisions(self) -> int:
        """This guess stands for the budget until training has been timed. It sets the schedules."""
        return max(round(60 * self.minutes * _PACE), 1)

    def start_training(self) -> None:
        self._began = perf_counter()

    def share(self, frames: int, test_frames: float) -> float:
        """Give the share of training that is done after its `frames`, with such a test to come."""
        elapsed = perf_counter() - self._began
        allowed = (self._end - self._began) / (1 + _TEST_COST * test_frames / max(frames, 1))
        return elapsed / max(allowed, _LEAST * 60 * self.minutes)
