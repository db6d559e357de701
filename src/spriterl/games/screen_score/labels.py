"""What the words beside a number say of it."""

import re
from functools import partial
from statistics import mode
from typing import Literal

import numpy as np

from spriterl.games.screen_score import glyphs
from spriterl.games.screen_score.candidates import Candidate
from spriterl.games.screen_score.glyphs import Glyph, distances, inked
from spriterl.games.screen_score.reader import Reading
from spriterl.games.screen_score.settings import Digits
from spriterl.games.screen_score.words import last_word

Meaning = Literal["score", "other", "letter"]
"""A number is the "score" or some "other" count. A "letter", such as O, stands in a word."""

_SCORES = (
    "score yourscore points pts hits kills distance 1up punkte puntos puntaje pontos punteggio"
)
_OTHERS = (
    "hi high best top record max last time timer lives life level stage wave round world fps "
    "health hp ammo fuel speed combo target goal moves misses missed deaths shots"
)
_NOT_THE_PLAYERS = "hi high best top max last target"  # before "score"
_NEITHER = "lines coins"  # These may be the score, and are a letter or two from other words.
_MEANINGS: dict[str, Meaning | None] = {
    **dict.fromkeys(_SCORES.split(), "score"),
    **dict.fromkeys(_OTHERS.split(), "other"),
    **dict.fromkeys((f"{word}score" for word in _NOT_THE_PLAYERS.split()), "other"),
    **dict.fromkeys(_NEITHER.split()),
}
# These are in heights of the number.
_REACH = 14  # within which a label lies
_SPACE = 0.45  # between two words, at the least
_APART = 3.5  # between a label and its number, at the most


def meaning(number: Candidate) -> Meaning | None:
    """Let several pictures vote, since a sprite may hide a label or look like a letter."""
    said = [_meaning_in(picture, number.digits, reading) for reading, picture in number.samples]
    words = [one for one in said if one in ("score", "other")]
    return mode(words or said)


def _meaning_in(picture: np.ndarray, digits: Digits, reading: Reading) -> Meaning | None:
    """Read the label to the left of the number, or else above it."""
    y, height, left, right = digits.y, digits.height, reading.left, reading.right
    pieces, line = partial(_pieces, picture, digits), (y - height // 2, y + height * 3 // 2)
    before = glyphs.stacked(pieces(*line, left - _REACH * height, left))
    after = glyphs.stacked(pieces(*line, right, right + 2 * height))
    if before and left - before[-1].right > _APART * height:
        before = []
    if said := _meaning_of(before):
        return said
    text = _text([*before, Glyph(left, y, np.ones((0, right - left), np.uint8)), *after], height)
    if re.search(r"(^| )\d+:#|#:\d", text):  # minutes and seconds
        return "other"
    if re.search(r"[a-z]\d*#|#\d*[a-z]", text):
        return "letter"
    above = pieces(y - 3 * height, y, left - 5 * height, right + 5 * height)
    lowest = max((part for part in above if part.height > 4), key=lambda p: p.bottom, default=None)
    row = [part for part in above if lowest and part.bottom > lowest.top]
    return _meaning_of(glyphs.stacked(row))


def _pieces(
    picture: np.ndarray, digits: Digits, top: int, bottom: int, left: int, right: int
) -> list[Glyph]:
    """Give the pieces of the number's ink in an area or, failing those, of any other colour."""
    top, left = max(top, 0), max(left, 0)
    area = picture[top:bottom, left:right]
    if not area.size:
        return []
    background = np.median(area, (0, 1))
    contrast = max(int(np.abs(background - digits.ink).sum()), digits.contrast)
    own = inked(contrast - distances(area, digits.ink), contrast)
    away = distances(area, background)
    for ink in (own, inked(away, max(int(away.max()), digits.contrast // 4))):
        parts = glyphs.pieces(ink, lambda height, _: height < 1.9 * digits.height)
        if parts := [part for part in parts if part.top or not top]:  # none that comes from above
            return [Glyph(part.left + left, part.top + top, part.ink) for part in parts]
    return []


def _text(line: list[Glyph], height: int) -> str:
    """Spell a line. A glyph with no rows marks the number's place, and is spelt #."""
    text, end = "", 0
    for glyph in line:
        text += " " * (glyph.left - end > _SPACE * height)
        end = glyph.right
        if not glyph.height:
            text += "#"
        elif glyph.height >= max(0.4 * min(height, 20), 4):
            text += glyph.character
    return text


def _meaning_of(line: list[Glyph]) -> Meaning | None:
    word = last_word(line, _MEANINGS)
    return _MEANINGS[word] if word else None
