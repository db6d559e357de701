"""From a number's readings, some of which are missing or wrong, to rewards."""

import math
from dataclasses import dataclass

from spriterl.games.screen_score.reader import Reading
from spriterl.games.screen_score.settings import Digits

# Sizes of a change, as multiples of the largest gain so far.
_USUAL = 2  # It is paid at once.
_LIKELY = 20  # It is paid at the second reading, or at the episode's end.
_POSSIBLE = 100  # It is paid when it has lasted. A larger one is never paid,
_GROWTH = 5  # unless it is within this multiple of the score.
_UNSEEN_GAIN = 100  # stands in for the largest gain until there has been one
_REMAINDER = 0.1  # of the score. No penalty leaves less.
_LASTING_SECONDS = 1.0
_RESTART_SECONDS = 0.25


@dataclass
class Tally:
    """This follows a number through one episode. A copy of it is a saved state."""

    digits: Digits
    seconds: float
    """The time between two readings."""
    value: float
    """The number as it is believed to be."""
    largest: float = 0
    """The largest gain that this episode has paid."""
    doubted: float | None = None
    """The first of the latest readings, if they all disagree with `value` in the same way."""
    times: int = 0
    """How many such readings there have been."""
    restarted: bool = False
    """Whether the number has gone back to its start, as in a new game."""
    refused: bool = False
    """Whether a change was too large to be paid."""

    def see(self, reading: Reading | None, last: bool = False) -> float:
        """Give the reward for a step's reading. `last` says that the episode ends with it."""
        if reading is None or self._tells_nothing(reading):
            return self._pay(self.doubted) if last and self._is_likely(self.doubted) else 0
        value = self._interpreted(reading)
        if value == self.value:
            self.doubted = None
            return 0
        if self.doubted is None or not self._bears_out(self.doubted, value):
            self.doubted, self.times = value, 0
        self.times += 1
        if self._is_likely(value):
            usual = reading.whole and value - self.value <= _USUAL * self._known_gain
            return self._pay(value) if usual or last or self.times > 1 else 0
        at_start = self._is_start(self.doubted)
        if at_start or self._is_collapse(self.doubted):
            hidden = self.value % 10**reading.digits == value  # as when a sprite covers the 1 of 10
            lasted = self._has_lasted(_LASTING_SECONDS if hidden else _RESTART_SECONDS)
            if lasted and (at_start or value > self.doubted):
                self.value, self.doubted, self.restarted = self.doubted, None, True
            return 0
        return self._pay(value) if self._has_lasted(_LASTING_SECONDS) else 0

    def _tells_nothing(self, reading: Reading) -> bool:
        """Something beside the number may hide a digit of it, or pass for one more."""
        if reading.value == self.digits.blank and self.value == 0:
            return True
        read, known = f"{reading.value:.0f}", f"{self.value:.0f}"
        return not reading.whole and (reading.value < self.value or known in (read[1:], read[:-1]))

    def _interpreted(self, reading: Reading) -> float:
        """A score seldom falls, so a doubtful glyph is taken for a digit with which it does not."""
        if reading.value >= self.value:
            return reading.value
        return min(
            (v for v in reading.others if v == self.value or self._is_likely(v)),
            default=reading.value,
        )

    @property
    def _known_gain(self) -> float:
        return max(self.largest, self.digits.gain)

    @property
    def _gain(self) -> float:
        return self._known_gain or _UNSEEN_GAIN

    def _is_likely(self, value: float | None) -> bool:
        return value is not None and 0 < value - self.value <= _LIKELY * self._gain

    def _bears_out(self, doubted: float, value: float) -> bool:
        """A later reading may lie above the doubted one, since the score moves on meanwhile."""
        same_side = (value > self.value) == (doubted > self.value)
        return same_side and 0 <= value - doubted <= _LIKELY * self._gain * self.times

    def _is_start(self, value: float) -> bool:
        """A score that rises by itself has left zero by the first decision."""
        start = self.digits.start
        lowest = max(start - _LIKELY * self._known_gain, min(start, 0))
        return lowest <= value <= start < self.value

    def _is_collapse(self, value: float) -> bool:
        """This is a new game if the number rises from there, and otherwise is no score at all."""
        nearly_all = 0 <= value - self.digits.start < _REMAINDER * (self.value - self.digits.start)
        # After a leap that was refused, a fall is more likely the way back.
        return nearly_all and self.value - value > _USUAL * self._gain and not self.refused

    def _has_lasted(self, seconds: float) -> bool:
        return self.times >= max(math.ceil(seconds / self.seconds), 2)

    def _pay(self, value: float | None) -> float:
        assert value is not None
        change, before = value - self.value, self.value
        self.value, self.doubted = value, None
        if abs(change) > max(_POSSIBLE * self._gain, _GROWTH * min(abs(before), abs(value))):
            self.refused = True
            return 0
        # A fall may undo a misread, which must not make larger ones believable.
        self.largest = max(self.largest, change) if change > 0 else 0
        return change
