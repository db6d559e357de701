"""Which of a game's numbers is the score."""

import math
from collections.abc import Iterable
from itertools import chain, dropwhile, pairwise
from operator import not_
from statistics import median_low
from typing import NamedTuple

from spriterl.core.errors import SpriterlError
from spriterl.core.interfaces import Box
from spriterl.games.screen_score.candidates import Candidate, candidates
from spriterl.games.screen_score.labels import meaning
from spriterl.games.screen_score.reader import Reading
from spriterl.games.screen_score.settings import Digits, spelt
from spriterl.games.screen_score.trial import Trial

_LABEL_MERIT = {"score": 4, "other": -6, "letter": -1, None: 0}
_CLOCK_RATE = (0.9, 1.1)  # a second
_OFF_CENTRE = 0.12  # of the picture's width, for the middle between two players' scores
_MOST_GOALS = 100
_CONVINCING = 5  # different values, which scenery that looks like a number does not climb through
_LISTED = 5
_RARELY_SEEN = 0.4  # of the pictures. A score that flickers is in half of them.


class Number:
    """This sums up how a candidate behaved in trial play."""

    def __init__(self, candidate: Candidate, interval: float) -> None:
        self.box, self.label = candidate.box, meaning(candidate)
        self.length = candidate.samples[0][0].digits
        idle, played = _values(candidate.idle), [*map(_values, candidate.played)]
        readings = [*chain(*candidate.played)]
        self.seen = sum(map(bool, readings)) / len(readings)
        since = [*chain(*(dropwhile(not_, episode) for episode in candidate.played))]
        self.stays = sum(map(bool, since)) > _RARELY_SEEN * len(since)
        """Whether it stays legible once it has appeared."""
        clear = sum(reading.whole and reading.sure for reading in readings if reading)
        self.clear = clear / max(sum(map(bool, readings)), 1)
        """The share of its readings that were whole and sure."""
        self.values = [*chain(idle, *played)]
        self.start = idle[0] if idle else 0  # some games show nothing until the first point
        steps = [(a, b) for values in (idle, *played) for a, b in pairwise(values) if a != b]
        gains = sorted(b - a for a, b in steps if b > a)
        self.rises = len(gains)
        self.falls = sum(b < a and not self._is_start(a, b) for a, b in steps)
        self.returns = sum(b < a and self._is_start(a, b) for a, b in steps)
        self.idle_gain = max(idle, default=0) - self.start
        rate = self.idle_gain / interval / max(len(idle) - 1, 1)
        self.is_clock = _CLOCK_RATE[0] < rate < _CLOCK_RATE[1] and self.idle_gain > 2
        gain = gains[len(gains) * 9 // 10] if gains else 0  # the very largest may be a misread
        self.digits = candidate.digits._replace(start=round(self.start), gain=math.ceil(gain))

    def _is_start(self, before: float, value: float) -> bool:
        return before > self.start and min(self.start, 0) <= value <= self.start

    @property
    def climbs(self) -> bool:
        return self.rises > 2 * self.falls + self.returns

    @property
    def climbs_far(self) -> bool:
        return self.climbs and len(set(self.values)) >= _CONVINCING and self.rises > 5 * self.falls

    @property
    def is_plausible(self) -> bool:
        """A score climbs, or else it waits at zero."""
        if self.label == "score" and self.seen > _RARELY_SEEN:
            return True
        if self.label == "other" or self.is_clock:
            return False
        if self.climbs:
            return self.climbs_far or (self.start == 0 and self.clear > 0.5 and self.stays)
        waits = self.seen > _RARELY_SEEN and median_low(self.values) == 0 and not self.label
        return waits and self.clear > 0.5 and not self.falls

    @property
    def is_convincing(self) -> bool:
        """Tell if more trial play could hardly find a better one."""
        from_zero = self.climbs and self.start == 0 and self.rises > 1
        return self.label == "score" or from_zero or self.climbs_far

    @property
    def merit(self) -> float:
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
        return self.digits.height < other.digits.height and self.digits.lies_in(other.box)

    def __str__(self) -> str:
        low, high = min(self.values), max(self.values)
        return f"{low:,.10g} to {high:,.10g}" if low < high else f"always {low:,.10g}"


def _values(readings: list[Reading | None]) -> list[float]:
    """Give the values without those that stand out from both of their neighbours."""
    values = [reading.value for reading in readings if reading]
    triples = zip(values, values[1:], values[2:], strict=False)
    smooth = [sorted(triple)[1] for triple in triples]
    return [min(values[0], smooth[0]), *smooth, max(values[-1], smooth[-1])] if smooth else values


class Choice(NamedTuple):
    boxes: list[Box]
    digits: list[Digits]
    """These are the score's, and then any rival's."""
    note: str
    advice: list[str]


def choose(trials: Iterable[Trial], boxes: list[Box]) -> Choice:
    """Find the score, or the number in each of the user's boxes, in as few trials as will do."""
    chosen: list[Number] = []
    for trial in trials:
        shape = trial.played[-1][-1].shape
        if boxes:
            found = [number for box in boxes for number in _numbers(trial, _inside(box, shape))[:1]]
        else:
            numbers = _numbers(trial, None)
            found = _likeliest(numbers, shape[1])
        if len(found) >= max(len(boxes), 1) and (not chosen or _merit(found) > _merit(chosen)):
            chosen, others = found, [] if boxes else [n for n in numbers if n not in found]
        if chosen and (boxes or any(number.is_convincing for number in chosen)):
            break
    if not chosen:
        raise SpriterlError(_refusal(boxes, _numbers(trial, None) if boxes else numbers))
    advice, boxes = _doubts(chosen, bool(boxes)), boxes or [number.box for number in chosen]
    note = (
        f"the score is on the screen (game.score={spelt(boxes)}); in trial play it was legible in "
        f"{chosen[0].seen:.0%} of the pictures, and read {', less '.join(map(str, chosen))}"
        f"{_listing(others)}"
    )
    return Choice(boxes, [one.digits for one in chosen], note, advice)


def _merit(numbers: list[Number]) -> float:
    return max(number.merit for number in numbers)


def _numbers(trial: Trial, within: Box | None) -> list[Number]:
    numbers = [Number(candidate, trial.interval) for candidate in candidates(trial, within)]
    known = [number for number in numbers if number.is_clock or number.label == "other"]
    numbers = [n for n in numbers if not any(n.is_part_of(other) for other in known)]
    return sorted(numbers, key=lambda number: -number.merit)


def _inside(box: Box, shape: tuple[int, ...]) -> Box:
    if box.x >= shape[1] or box.y >= shape[0]:
        raise SpriterlError(
            f"game.score: {spelt([box])} lies outside the picture, "
            f"which is {shape[1]} by {shape[0]} pixels"
        )
    return box


def _refusal(boxes: list[Box], numbers: list[Number]) -> str:
    if boxes:
        return f"game.score: in trial play no number was read at {spelt(boxes)}{_listing(numbers)}"
    return (
        "game.score: in trial play no number on the screen behaved like a score"
        f"{_listing(numbers)}. Name its box, as in --set game.score=screen:X,Y,WIDTH,HEIGHT"
    )


def _likeliest(numbers: list[Number], width: int) -> list[Number]:
    """Give the score, with any rival's.

    Two players' scores mirror each other. The rival's rises with no input, or else is on the right.
    """
    if not (best := next((number for number in numbers if number.is_plausible), None)):
        return []
    for other in numbers:
        pair, one, two = [best, other], best.digits, other.digits
        slack = max(one.height // 5, 1)
        level = abs(one.y - two.y) <= slack and abs(one.height - two.height) <= slack
        mirrored = abs(one.x + two.x - width) / 2 < _OFF_CENTRE * width < abs(one.x - two.x)
        alike = all(n.start == 0 and n.is_plausible and not n.label and n.length < 3 for n in pair)
        if level and mirrored and alike and max(best.values) < _MOST_GOALS:
            return sorted(pair, key=lambda number: (number.idle_gain, number.digits.x))
    return [best]


def _listing(numbers: list[Number]) -> str:
    real = [n for n in numbers if n.seen > _RARELY_SEEN and n.label != "letter"][:_LISTED]
    listed = ", ".join(f"{spelt([number.box])} ({number})" for number in real)
    return listed and f"; other numbers: {listed}"


def _doubts(chosen: list[Number], named: bool) -> list[str]:
    score, mend = chosen[0], "See its box in the film of `spriterl check`, or name another."
    if len(chosen) > 1:
        reverse = spelt(number.box for number in chosen[::-1])
        return (
            []
            if named
            else [
                "Two numbers are taken for the player's score and a rival's, whose points count "
                f"against it. For the reverse, use --set game.score={reverse}."
            ]
        )
    if score.seen < _RARELY_SEEN:
        return [f"The score could be read in only {score.seen:.0%} of trial play. {mend}"]
    if not (score.rises or score.falls):
        return [f"The number that is taken for the score never changed in trial play. {mend}"]
    if score.falls and not score.climbs_far:
        return [f"The score fell in trial play, so it may be misread. {mend}"]
    return []
