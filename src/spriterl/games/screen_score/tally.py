"""From a number's readings, some of which are missing or wrong, to rewards."""

import math
from dataclasses import dataclass

from spriterl.games.screen_score.reader import Reading
from spriterl.games.screen_score.settings import Digits

# Sizes of a change, as multiples of the usual gain. A change beyond the likely is a leap.
_USUAL = 2  # It is paid at once.
_LIKELY = 20  # It is paid at the second reading. No reading is worth more by itself.
_POSSIBLE = 100  # It is paid in full when the score has gone on from there. A larger one never is.
_UNSEEN_GAIN = 100  # stands in for the usual gain until there has been one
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
    latest: float = 0
    """The latest change."""
    repeated: float = 0
    """The most that two changes in a row have both gained. One alone may be a misread."""
    doubted: Reading | None = None
    """The first of the latest readings, if they all disagree with `value` in the same way."""
    times: int = 0
    """How many such readings there have been."""
    unpaid: float = 0
    """The part of the latest leap or restart that was not rewarded, and is free to be undone."""
    owed: bool = False
    """Whether `unpaid` is a bonus, which is due when the score rises again."""
    restarted: bool = False
    """Whether the number has gone back to its start, as in a new game."""
    refused: bool = False
    """Whether a leap was taken for a misread."""

    def see(self, reading: Reading | None, last: bool = False) -> float:
        """Give the reward for a step's reading. `last` says that the episode ends with it."""
        if reading is None or self._tells_nothing(reading):
            if last and self.doubted and self._is_likely(self.doubted.value):
                return self._accept(self.doubted)
            return 0
        reading = reading._replace(value=self._interpreted(reading))
        value = reading.value
        if value == self.value:
            self.doubted = None
            return 0
        if self.doubted is None or not self._bears_out(self.doubted.value, value):
            self.doubted, self.times = reading, 0
        self.times += 1
        if self._is_likely(value):
            at_once = reading.whole and self._is_usual(value)
            return self._accept(reading) if at_once or last or self.times > 1 else 0
        first = self.doubted.value
        if (self._is_start(first) or self._is_collapse(first)) and not self._undoes(value):
            if self._is_new_game(first, reading):
                self.unpaid, self.owed = first - self.value, False
                self.value, self.doubted, self.restarted = first, None, True
            return 0
        return self._accept(reading) if self._has_lasted(_LASTING_SECONDS) else 0

    def _accept(self, reading: Reading) -> float:
        """Believe the reading from now on, and give its reward."""
        change = reading.value - self.value
        if self._undoes(reading.value):
            change = reward = change + self.unpaid
            self.unpaid, self.owed = 0, False
        elif abs(change) > self._limit:
            reward = self._leap(reading)
        elif self.owed and change > 0:
            reward = change + self.unpaid
            self.unpaid, self.owed = 0, False
        else:
            reward = change
        if 0 < change <= self._limit:
            self.repeated = max(self.repeated, min(change, self.latest))
        self.value, self.latest, self.doubted = reading.value, min(change, reward), None
        return reward

    def _leap(self, reading: Reading) -> float:
        """Give what a leap is paid now. It may be a bonus, a misread, or some other number."""
        change = reading.value - self.value
        clear = reading.whole and reading.sure and not self._has_one_more_digit(reading)
        believed = clear and abs(change) <= _POSSIBLE * self._gain
        reward = math.copysign(self._limit, change) if believed else 0
        self.unpaid, self.owed = change - reward, believed and change > 0
        self.refused |= not believed
        return reward

    def _tells_nothing(self, reading: Reading) -> bool:
        """Something beside the number may hide a digit of it, or pass for one more."""
        if reading.value == self.digits.blank and self.value == 0:
            return True
        lower = reading.value < self.value
        return not reading.whole and (lower or self._has_one_more_digit(reading))

    def _has_one_more_digit(self, reading: Reading) -> bool:
        read = f"{reading.value:.0f}"
        return f"{self.value:.0f}" in (read[1:], read[:-1])

    def _interpreted(self, reading: Reading) -> float:
        """A doubtful glyph is taken for a digit with which the score neither falls nor leaps."""
        for value in (reading.value, *sorted(reading.others)):
            if value == self.value or self._is_likely(value):
                return value
        return reading.value

    @property
    def _seen_gain(self) -> float:
        return max(self.repeated, self.digits.gain)

    @property
    def _gain(self) -> float:
        return self._seen_gain or _UNSEEN_GAIN

    @property
    def _limit(self) -> float:
        return _LIKELY * max(self._gain, self.digits.loss)

    def _is_usual(self, value: float) -> bool:
        return -_USUAL * self.digits.loss <= value - self.value <= _USUAL * self._seen_gain

    def _is_likely(self, value: float) -> bool:
        return -_LIKELY * self.digits.loss <= value - self.value <= self._limit

    def _undoes(self, value: float) -> bool:
        """Tell if the number is back where it was before the latest leap or restart."""
        change = value - self.value
        net = abs(change + self.unpaid)
        return not self._is_usual(value) and net < abs(change) and net <= self._limit

    def _bears_out(self, doubted: float, value: float) -> bool:
        """A later reading may lie beyond the doubted one, since the score moves on meanwhile."""
        same_side = (value > self.value) == (doubted > self.value)
        pace = (value - doubted) / self.times
        return same_side and -_LIKELY * self.digits.loss <= pace <= self._limit

    def _is_start(self, value: float) -> bool:
        """A score that rises by itself has left zero by the first decision."""
        start = self.digits.start
        lowest = max(start - _LIKELY * self._seen_gain, min(start, 0))
        return lowest <= value <= start < self.value

    def _is_collapse(self, value: float) -> bool:
        """Tell if nearly the whole score is gone, which is no penalty."""
        nearly_all = 0 <= value - self.digits.start < _REMAINDER * (self.value - self.digits.start)
        return nearly_all and self.value - value > _USUAL * self._gain

    def _is_new_game(self, first: float, reading: Reading) -> bool:
        """After a collapse the number must rise, or else it is another one in the score's place."""
        hidden = self.value % 10**reading.digits == reading.value  # a sprite covers the 1 of 10
        lasted = self._has_lasted(_LASTING_SECONDS if hidden else _RESTART_SECONDS)
        return lasted and (self._is_start(first) or reading.value > first)

    def _has_lasted(self, seconds: float) -> bool:
        return self.times >= max(math.ceil(seconds / self.seconds), 2)
