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
_OFTEN = 0.2  # drops for each rise, which neither penalties nor new games explain
_MEND = "See its box in the film of `spriterl check`, or name another."
_REVERSE = (
    "Two numbers are taken for the player's score and a rival's, whose points count against it. "
    "For the reverse, use --set game.score={}."
)


class Choice(NamedTuple):
    """`boxes` and `digits` have the score first, and then any rival's."""

    boxes: list[Box]
    digits: list[Digits]
    note: str
    advice: list[str]


def choose(trials: Iterable[Trial], boxes: list[Box]) -> Choice:
    """Find the score, or the number in each of the user's boxes, in as few trials as will do."""
    chosen, others = (_in_boxes(trials, boxes), []) if boxes else _sought(trials)
    found = [number.box for number in chosen]
    advice = _reading_doubts(chosen[0]) if len(chosen) == 1 else []
    if not boxes:
        advice += _choice_doubts(chosen, others)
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
    """Give the trial's numbers, the likeliest score first."""
    numbers = [Number(candidate, trial.interval) for candidate in candidates(trial, within)]
    known = [n for n in numbers if n.is_plain or n.is_clock or n.label == "other"]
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


def _reading_doubts(score: Number) -> list[str]:
    """Say if the trial failed to show that the number is read well."""
    if score.seen < RARELY_SEEN:
        return [f"The score could be read in only {score.seen:.0%} of trial play. {_MEND}"]
    if not (score.rises or score.falls):
        return [f"The number that is taken for the score never changed in trial play. {_MEND}"]
    if score.falls and not (score.climbs_far or score.is_stake):
        return [f"The score fell in trial play, so it may be misread. {_MEND}"]
    if score.falls and score.falls + score.returns > _OFTEN * score.rises and not score.is_stake:
        return [f"The score often dropped in trial play, so a digit may go unread. {_MEND}"]
    return []


def _choice_doubts(chosen: list[Number], others: list[Number]) -> list[str]:
    """Say if another number may be the score, or if little speaks for the chosen one."""
    if len(chosen) == 2:
        advice = [_REVERSE.format(spelt(number.box for number in reversed(chosen)))]
        if not all(number.is_plain for number in chosen):
            advice.append(f"The two numbers were often unclear, so they may be scenery. {_MEND}")
        return advice
    score = chosen[0]
    taken = f"The number at {spelt([score.box])} ({score}) is taken for the score"
    if other := next((number for number in others if _competes(number, score)), None):
        return [
            f"{taken}, but another ({other}) may be it. "
            f"For that one, use --set game.score={spelt([other.box])}."
        ]
    if weakness := _weakness(score):
        return [f"{taken}, but it has no label that says so, and {weakness}. {_MEND}"]
    return []


def _competes(other: Number, score: Number) -> bool:
    """Tell if the other may be the score, which may wait at zero while the misses climb."""
    same_place = other.digits.lies_in(score.box) or score.digits.lies_in(other.box)
    settled_by_label = score.label == "score" and other.label != "score"
    if same_place or settled_by_label or not other.is_plausible:
        return False
    return other.climbs_far or (other.is_plain and (other.climbs or other.waits or other.is_stake))


def _weakness(score: Number) -> str | None:
    """Say why a number with no label may not be the score, though it changed."""
    if score.label == "score" or not (score.rises or score.falls):
        return None
    if score.is_stake:
        return "it fell from its start, as health would"
    if not score.needs_input:
        return "it also changed with no input, as time would"
    if not (score.climbs_far or (score.is_convincing and score.is_plain)):
        return "it changed too seldom, or too unclearly, to be sure"
    return None
