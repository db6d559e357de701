"""What speaks for a number being the score, and what against."""

import math
from itertools import chain, dropwhile, pairwise
from operator import not_
from statistics import median_high, median_low

from spriterl.games.screen_score.candidates import Candidate
from spriterl.games.screen_score.labels import meaning

RARELY_SEEN = 0.4  # of the pictures. A score that flickers is in half of them.
_CLEAR = 0.5  # of its readings. Scenery that looks like a number seldom stands clear.
_FAR = 5  # different values
_ROUND, _FEWEST_COUNTED = 5, 3  # so many values that all divide by so much are no accident
_MOST_GOALS = 100
_CLOCK_RATE = (0.9, 1.1)  # a second
_LABEL_MERIT = {"score": 4, "other": -6, "letter": -1, None: 0}


class Number:
    """This sums up how a candidate behaved in trial play."""

    def __init__(self, candidate: Candidate, interval: float) -> None:
        self.box, self.label = candidate.box, meaning(candidate)
        self.length = candidate.samples[0][0].digits
        episodes = candidate.idle, *candidate.played
        raw = [[reading.value for reading in episode if reading] for episode in episodes]
        blank = _blank(raw)
        idle, *played = (_smoothed([v for v in one if not 0 < v == blank]) for one in raw)
        readings = [*chain(*candidate.played)]
        self.seen = sum(map(bool, readings)) / len(readings)
        since = [*chain(*(dropwhile(not_, episode) for episode in candidate.played))]
        self.stays = sum(map(bool, since)) > RARELY_SEEN * len(since)
        """Whether it stays legible once it has appeared."""
        clear = sum(reading.whole and reading.sure for reading in readings if reading)
        self.clear = clear / max(sum(map(bool, readings)), 1)
        """The share of its readings that were whole and sure."""
        self.values = [*chain(idle, *played)]
        self.start = idle[0] if idle and not blank else 0  # some show nothing until a point
        steps = [(a, b) for values in (idle, *played) for a, b in pairwise(values) if a != b]
        gains = sorted(b - a for a, b in steps if b > a)
        self.rises = len(gains)
        self.falls = sum(b < a and not self._is_start(a, b) for a, b in steps)
        self.returns = sum(b < a and self._is_start(a, b) for a, b in steps)
        self.idle_gain = max(idle, default=0) - self.start
        rate = self.idle_gain / interval / max(len(idle) - 1, 1)
        self.is_clock = _CLOCK_RATE[0] < rate < _CLOCK_RATE[1] and self.idle_gain > 2
        gain = gains[len(gains) * 9 // 10] if gains else 0  # the very largest may be a misread
        self.digits = candidate.digits._replace(
            start=round(self.start), gain=math.ceil(gain), blank=blank
        )

    def _is_start(self, before: float, value: float) -> bool:
        return before > self.start and min(self.start, 0) <= value <= self.start

    @property
    def climbs(self) -> bool:
        """Tell if it rises much more often than it falls, or returns to its start."""
        return self.rises > 2 * self.falls + self.returns

    @property
    def climbs_far(self) -> bool:
        """Tell if it climbs further and more steadily than scenery does by chance."""
        return self.climbs and len(set(self.values)) >= _FAR and self.rises > 5 * self.falls

    @property
    def is_plausible(self) -> bool:
        """A score climbs, or else it waits at zero."""
        if self.label == "score" and self.seen > RARELY_SEEN:
            return True
        if self.label == "other" or self.is_clock:
            return False
        if self.climbs:
            return self.climbs_far or (self.start == 0 and self.clear > _CLEAR and self.stays)
        waits = self.seen > RARELY_SEEN and median_low(self.values) == 0 and not self.label
        return waits and self.clear > _CLEAR and not self.falls

    @property
    def counts_goals(self) -> bool:
        """Tell if it may be one side's score in a match."""
        small = self.length < 3 and all(0 <= value < _MOST_GOALS for value in self.values)
        from_zero = self.start == self.digits.blank == 0
        return small and from_zero and self.is_plausible and not self.label

    @property
    def is_convincing(self) -> bool:
        """Tell if more trial play could hardly find a better one."""
        from_zero = self.climbs and self.start == 0 and self.rises > 1
        return self.label == "score" or from_zero or self.climbs_far

    @property
    def merit(self) -> float:
        """Weigh the evidence. The weights were set on the benchmark's tuning half."""
        changes = self.rises + self.falls + self.returns
        steadiness = (self.rises - 3 * self.falls - self.returns) / (changes + 1)
        return (
            _LABEL_MERIT[self.label]
            + 3 * steadiness
            + 0.3 * math.log1p(self.rises)
            + 3 * (self.start == 0 and (self.climbs or 0 in self.values))
            + 2 * self.seen
            + 2 * self.clear
            + 0.3 * len(f"{max(self.values):0{self.length}.0f}"[:5])
            - 1 * (self.idle_gain > 0)
            - 5 * self.is_clock
        )

    def is_part_of(self, other: "Number") -> bool:
        """A piece of a digit, or the hole in one, may look like a smaller digit."""
        return 1 < other.digits.height / self.digits.height < 2.5 and self.digits.lies_in(other.box)

    def __str__(self) -> str:
        low, high = min(self.values), max(self.values)
        return f"{low:,.10g} to {high:,.10g}" if low < high else f"always {low:,.10g}"


def _blank(episodes: list[list[float]]) -> int:
    """Give the first value, if the score's count does not go on from it, and otherwise 0."""
    first = episodes[0][0] if episodes[0] else 0
    later = [_smoothed([value for value in values if value != first]) for values in episodes]
    distinct = set(chain(*later))
    if first <= 0 or len(distinct) < _FEWEST_COUNTED:
        return 0
    then_zero = median_high(values[0] for values in later if values) == 0
    all_round = first % _ROUND and not any(value % _ROUND for value in distinct)
    return round(first) if then_zero or all_round else 0


def _smoothed(values: list[float]) -> list[float]:
    """Give the values without those that stand out from both of their neighbours."""
    triples = zip(values, values[1:], values[2:], strict=False)
    smooth = [sorted(triple)[1] for triple in triples]
    return [min(values[0], smooth[0]), *smooth, max(values[-1], smooth[-1])] if smooth else values
