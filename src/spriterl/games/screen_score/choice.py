"""Which of a game's numbers is the score, and what the user is told of it."""

from collections.abc import Iterable
from typing import NamedTuple

from spriterl.core.errors import SpriterlError
from spriterl.core.interfaces import Box
from spriterl.games.screen_score.candidates import candidates
from spriterl.games.screen_score.evidence import RARELY_SEEN, Number
from spriterl.games.screen_score.settings import Digits, spelt
from spriterl.games.screen_score.trial import Trial

_OFF_CENTRE = 0.12  # of the picture's width, for the middle between two players' scores
_LISTED = 5
_REVERSE = (
    "Two numbers are taken for the player's score and a rival's, whose points count against it. "
    "For the reverse, use --set game.score={}."
)


class Choice(NamedTuple):
    boxes: list[Box]
    digits: list[Digits]
    """These are the score's, and then any rival's."""
    note: str
    advice: list[str]


def choose(trials: Iterable[Trial], boxes: list[Box]) -> Choice:
    """Find the score, or the number in each of the user's boxes, in as few trials as will do."""
    chosen, others = (_in_boxes(trials, boxes), []) if boxes else _sought(trials)
    found = [number.box for number in chosen]
    if len(chosen) == 1:
        advice = _doubts(chosen[0])
    else:
        advice = [] if boxes else [_REVERSE.format(spelt(found[::-1]))]
    note = (
        f"the score is on the screen (game.score={spelt(boxes or found)}); in trial play it was "
        f"legible in {chosen[0].seen:.0%} of the pictures, and read "
        f"{', less '.join(map(str, chosen))}{_listing(others)}"
    )
    return Choice(boxes or found, [number.digits for number in chosen], note, advice)


def _sought(trials: Iterable[Trial]) -> tuple[list[Number], list[Number]]:
    """Give the score with any rival's, and the other numbers."""
    results = []
    for trial in trials:
        numbers = _numbers(trial, None)
        if chosen := _likeliest(numbers, trial.size[0]):
            results.append((chosen, [number for number in numbers if number not in chosen]))
        if any(number.is_convincing for number in chosen):
            break
    if not results:
        raise SpriterlError(
            "game.score: in trial play no number on the screen behaved like a score"
            f"{_listing(numbers)}. Name its box, as in --set game.score=screen:X,Y,WIDTH,HEIGHT"
        )
    return max(results, key=lambda result: max(number.merit for number in result[0]))


def _in_boxes(trials: Iterable[Trial], boxes: list[Box]) -> list[Number]:
    for trial in trials:
        width, height = trial.size
        if any(box.x >= width or box.y >= height for box in boxes):
            raise SpriterlError(
                f"game.score: {spelt(boxes)} lies outside the picture, "
                f"which is {width} by {height} pixels"
            )
        if all(found := [_numbers(trial, box) for box in boxes]):
            return [numbers[0] for numbers in found]
    raise SpriterlError(
        f"game.score: in trial play no number was read at {spelt(boxes)}"
        f"{_listing(_numbers(trial, None))}"
    )


def _numbers(trial: Trial, within: Box | None) -> list[Number]:
    numbers = [Number(candidate, trial.interval) for candidate in candidates(trial, within)]
    known = [number for number in numbers if number.is_clock or number.label == "other"]
    numbers = [n for n in numbers if not any(n.is_part_of(other) for other in known)]
    return sorted(numbers, key=lambda number: -number.merit)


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
        if level and mirrored and all(number.counts_goals for number in pair):
            return sorted(pair, key=lambda number: (number.idle_gain, number.digits.x))
    return [best]


def _listing(numbers: list[Number]) -> str:
    real = [n for n in numbers if n.seen > RARELY_SEEN and n.label != "letter"][:_LISTED]
    listed = ", ".join(f"{spelt([number.box])} ({number})" for number in real)
    return listed and f"; other numbers: {listed}"


def _doubts(score: Number) -> list[str]:
    mend = "See its box in the film of `spriterl check`, or name another."
    if score.seen < RARELY_SEEN:
        return [f"The score could be read in only {score.seen:.0%} of trial play. {mend}"]
    if not (score.rises or score.falls):
        return [f"The number that is taken for the score never changed in trial play. {mend}"]
    if score.falls and not score.climbs_far:
        return [f"The score fell in trial play, so it may be misread. {mend}"]
    return []
