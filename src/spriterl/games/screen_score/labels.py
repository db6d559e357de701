"""What the words beside a number say of it."""

import re
from difflib import get_close_matches
from functools import partial
from statistics import mode
from typing import Literal

import numpy as np

from spriterl.games.screen_score import glyphs
from spriterl.games.screen_score.candidates import Candidate
from spriterl.games.screen_score.glyphs import Glyph, distances, inked
from spriterl.games.screen_score.reader import Reading
from spriterl.games.screen_score.recognition import OTHER
from spriterl.games.screen_score.settings import Digits

Meaning = Literal["score", "other", "letter"]
"""The last is for a glyph such as O, which is no number since it stands in a word."""

_WORDS: dict[Meaning, str] = {
    "score": "score points pts distance punkte puntos pontos punteggio 1up",
    "other": "hi high highscore hiscore best bestscore top topscore record max last time timer "
    "lives life level stage wave round world fps health hp ammo fuel speed combo target goal "
    "moves misses missed",
}
# The network confuses these letters with digits, so words are compared with them folded.
_FOLDED = str.maketrans("iloszbgd", "11052860", OTHER)
_MEANINGS = {w: said for said, text in _WORDS.items() for w in text.translate(_FOLDED).split()}
_LIKENESS = 0.75
_SHORT = 3  # letters, up to which a word must match exactly
# These are in heights of the number.
_REACH = 14  # within which a label lies
_SPACE = 0.45  # between two words, at the least
_APART = 3.5  # between a label and its number, at the most


def meaning(number: Candidate) -> Meaning | None:
    """Several pictures are read, since a sprite may hide a label or look like a letter."""
    said = [_meaning_in(picture, number.digits, reading) for reading, picture in number.samples]
    words = [one for one in said if one in _WORDS]
    return mode(words or said)


def _meaning_in(picture: np.ndarray, digits: Digits, reading: Reading) -> Meaning | None:
    """A label stands to the left of its number, or else above it."""
    y, height, left, right = digits.y, digits.height, reading.left, reading.right
    pieces, line = partial(_pieces, picture, digits), (y - height // 2, y + height * 3 // 2)
    before = glyphs.stacked(pieces(*line, left - _REACH * height, left))
    after = glyphs.stacked(pieces(*line, right, right + 2 * height))
    if before and left - before[-1].right > _APART * height:
        before = []
    if said := _meaning_of(_text(before, height)):
        return said
    text = _text([*before, Glyph(left, y, np.ones((0, right - left), np.uint8)), *after], height)
    if re.search(r"(^| )\d+:#|#:\d", text):  # minutes and seconds
        return "other"
    if re.search(r"[a-z]\d*#|#\d*[a-z]", text):
        return "letter"
    above = pieces(y - 3 * height, y, left - 5 * height, right + 5 * height)
    lowest = max((part for part in above if part.height > 4), key=lambda p: p.bottom, default=None)
    row = [part for part in above if lowest and part.bottom > lowest.top]
    return _meaning_of(_text(glyphs.stacked(row), height))


def _pieces(
    picture: np.ndarray, digits: Digits, top: int, bottom: int, left: int, right: int
) -> list[Glyph]:
    """Give those of the number's ink or, since a label may have its own colour, of any ink."""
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
    """A glyph with no rows marks the number's place, and is spelt #."""
    text, end = "", 0
    for glyph in line:
        text += " " * (glyph.left - end > _SPACE * height)
        end = glyph.right
        if not glyph.height:
            text += "#"
        elif glyph.height >= max(0.4 * min(height, 20), 4):
            text += _letters(glyph)
    return text


def _letters(glyph: Glyph) -> str:
    """Small letters often touch."""
    count = round(glyph.width / glyph.height / 0.8)
    parts = glyphs.parted(glyph, count) if glyph.character == OTHER and count > 1 else [glyph]
    return "".join(part.character for part in parts)


def _meaning_of(text: str) -> Meaning | None:
    """The last word counts, but in "high score" it is the one before."""
    *_, first, last = (
        None,
        None,
        *map(_word_meaning, text.translate(_FOLDED).replace(":", " ").split()),
    )
    return "other" if (first, last) == ("other", "score") else last


def _word_meaning(word: str) -> Meaning | None:
    longer = [known for known in _MEANINGS if len(known) > _SHORT]
    close = [word] if word in _MEANINGS else get_close_matches(word, longer, 1, _LIKENESS)
    return _MEANINGS[close[0]] if close else None
