"""What speaks for a number being the score, and what against."""

import math
from itertools import chain, dropwhile, pairwise
from operator import not_
from statistics import fmean, median_high, median_low

from spriterl.games.screen_score.candidates import Candidate
from spriterl.games.screen_score.labels import meaning

RARELY_SEEN = 0.4  # of the pictures. A score that flickers is in half of them.
_CLEAR = 0.5  # of its readings. Scenery that looks like a number seldom stands clear.
_PLAIN = 0.8  # of its pictures and of its readings, for a number that is surely no scenery
_FEW, _FAR = 3, 5  # different values, which scenery may show by chance, and which it seldom does
_ROUND = 5  # Values that nearly all divide by this are no accident.
_ROUND_STAKE = 100
_MOST_GOALS = 100
_CLOCK_RATE = (0.9, 1.1)  # a second
_LABEL_MERIT = {"score": 4, "other": -6, "letter": -1, None: 0}


class Number:
    """This sums up how a candidate behaved in trial play."""

    def __init__(self, candidate: Candidate, interval: float) -> None:
        """`interval` is the time between two of its readings."""
        self.box, self.label = candidate.box, meaning(candidate)
        self.length = candidate.samples[0][0].digits

        readings = [*chain(*candidate.played)]
        self.seen = fmean(map(bool, readings))
        """The share of the pictures in which it was legible."""
        since = [*chain(*(dropwhile(not_, episode) for episode in candidate.played))]
        self.stays = sum(map(bool, since)) > RARELY_SEEN * len(since)
        """Whether it stays legible once it has appeared."""
        self.clear = fmean([one.whole and one.sure for one in readings if one] or [0])
        """The share of its readings that were whole and sure."""

        episodes = candidate.idle, *candidate.played
        picky = self.clear > _CLEAR  # It can spare the readings that something touched.
        raw = [[r.value for r in episode if r and (r.whole or not picky)] for episode in episodes]
        blank = _blank(raw)
        idle, *played = (_smoothed([v for v in one if not 0 < v == blank]) for one in raw)
        self.values = [*chain(idle, *played)]
        self.start = idle[0] if idle and not blank else 0  # some show nothing until a point
        steps = [(a, b) for values in (idle, *played) for a, b in pairwise(values) if a != b]
        gains = [b - a for a, b in steps if b > a]
        losses = [a - b for a, b in steps if b < a and not self._is_start(a, b)]
        self.rises, self.falls = len(gains), len(losses)
        self.returns = len(steps) - self.rises - self.falls
        """How often it went back to its start."""

        self.idle_gain = max(idle, default=0) - self.start
        rate = self.idle_gain / interval / max(len(idle) - 1, 1)
        self.is_clock = _CLOCK_RATE[0] < rate < _CLOCK_RATE[1] and self.idle_gain > 2
        self.needs_input = len(set(idle)) <= 1 < len(set(self.values))
        """Whether it changed in random play, and only then."""

        loss = _usual(losses) if self.is_stake else 0
        self.digits = candidate.digits._replace(
            start=round(self.start), gain=_usual(gains), blank=blank, loss=loss
        )

    def _is_start(self, before: float, value: float) -> bool:
        return before > self.start and min(self.start, 0) <= value <= self.start

    @property
    def is_plain(self) -> bool:
        """Tell if it nearly always stands there, clear of all else, as scenery does not."""
        return min(self.seen, self.clear) > _PLAIN

    @property
    def climbs(self) -> bool:
        """Tell if it rises much more often than it falls, and does not just blink."""
        blinks = self.returns > 1 and len(set(self.values)) < _FEW
        return self.rises > 2 * self.falls + self.returns and not blinks

    @property
    def climbs_far(self) -> bool:
        """Tell if it climbs further and more steadily than scenery does by chance."""
        telling = {value for value in self.values if "111" not in f"{value:.0f}"}  # as bars read
        return self.climbs and len(telling) >= _FAR and self.rises > 5 * self.falls

    @property
    def waits(self) -> bool:
        """Tell if it stands at zero, as a score does that random play cannot raise."""
        legible = self.seen > RARELY_SEEN and self.clear > _CLEAR
        return legible and median_low(self.values) == 0 and not self.falls

    @property
    def is_stake(self) -> bool:
        """Tell if it starts at a round sum, from which play loses. Time would run out by itself."""
        is_round = self.start > _ROUND_STAKE and self.start % _ROUND_STAKE == 0
        return is_round and self.is_plain and self.needs_input and self.falls > self.rises

    @property
    def is_plausible(self) -> bool:
        """A score is labelled as one, climbs, waits at zero, or is a stake."""
        if self.label == "score" and self.seen > RARELY_SEEN:
            return True
        if self.label == "other" or self.is_clock:
            return False
        if self.climbs:
            return self.climbs_far or (self.start == 0 and self.clear > _CLEAR and self.stays)
        return not self.label and (self.waits or self.is_stake)

    @property
    def counts_goals(self) -> bool:
        """Tell if it may be one side's score in a match."""
        small = self.length < 3 and all(0 <= value < _MOST_GOALS for value in self.values)
        from_zero = self.start == self.digits.blank == 0
        return small and from_zero and self.is_plausible and not self.label

    @property
    def is_convincing(self) -> bool:
        """Tell if more trial play could hardly find a better one."""
        from_zero = self.climbs and self.start == 0 and len(set(self.values)) >= _FEW
        return self.label == "score" or from_zero or self.climbs_far

    @property
    def merit(self) -> float:
        """Weigh the evidence. The weights were set on the benchmark's development games."""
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
            + 1 * self.needs_input
            - 1 * (self.idle_gain > 0)
            - 5 * self.is_clock
        )

    def is_part_of(self, other: "Number") -> bool:
        """A piece of a digit, or the hole in one, may look like a smaller digit."""
        return 1 < other.digits.height / self.digits.height < 2.5 and self.digits.lies_in(other.box)

    def __str__(self) -> str:
        low, high = min(self.values), max(self.values)
        return f"{low:,.10g} to {high:,.10g}" if low < high else f"always {low:,.10g}"


def _usual(changes: list[float]) -> int:
    """Give a large one of the changes, but not the very largest, which may be a misread."""
    return math.ceil(sorted(changes)[(len(changes) - 1) * 9 // 10]) if changes else 0


def _blank(episodes: list[list[float]]) -> int:
    """Give the first value, if the score's count does not go on from it, and otherwise 0."""
    first = episodes[0][0] if episodes[0] else 0
    later = [_smoothed([value for value in values if value != first]) for values in episodes]
    distinct = set(chain(*later))
    if first <= 0 or len(distinct) < _FEW:
        return 0
    then_zero = median_high(values[0] for values in later if values) == 0
    all_round = first % _ROUND and fmean(v % _ROUND == 0 for v in distinct) > _PLAIN
    return round(first) if then_zero or all_round else 0


def _smoothed(values: list[float]) -> list[float]:
    """Give the values without those that stand out from both of their neighbours."""
    triples = zip(values, values[1:], values[2:], strict=False)
    smooth = [sorted(triple)[1] for triple in triples]
    return [min(values[0], smooth[0]), *smooth, max(values[-1], smooth[-1])] if smooth else values
