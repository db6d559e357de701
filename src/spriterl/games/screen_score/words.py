"""Which known word a line of glyphs ends with.

Letters touch, and the network misreads some. So the line is cut in every likely way, and each known
word is scored by the cuts that suit it best, as in lexicon-driven text recognition.
"""

from collections.abc import Iterable
from functools import reduce
from itertools import pairwise

import numpy as np

from spriterl.games.screen_score import glyphs
from spriterl.games.screen_score.glyphs import Glyph
from spriterl.games.screen_score.recognition import AS_DIGITS, CHARACTERS, log_odds

_LONGEST = 14  # glyphs, of which no known word has more
# These are in heights of the line.
_NARROWEST, _WIDEST = 0.2, 1.7  # of a letter that is cut from its neighbours
_SPACE = 0.25  # before a word, at the least
# These are in log odds against the likeliest character, and were set on rendered words.
_WORST_LETTER = -7.0  # so that a long word survives one misread letter
_WORST_MEAN = -1.6


def last_word(line: list[Glyph], known: Iterable[str]) -> str | None:
    """Give the known word that fits the line's end best. A longer word may fit a little worse."""
    letters = _without_marks(line)[-_LONGEST:]
    if len(letters) < 2:
        return None
    whole = reduce(glyphs.joined, letters)
    cuts = _cuts(letters, whole.height)
    odds = _odds_between(cuts, whole)
    spaced = {b.left for a, b in pairwise(letters) if b.left - a.right >= _SPACE * whole.height}
    starts = np.array([0 if cut in spaced or cut == whole.left else -np.inf for cut in cuts])
    margins = {word: _fit(word, odds, starts) - _WORST_MEAN * len(word) for word in known}
    best = max(margins, key=lambda word: margins[word])
    return best if margins[best] > 0 else None


def _without_marks(line: list[Glyph]) -> list[Glyph]:
    """Leave out hyphens, specks and the colon after the word."""
    tallest = max((glyph.height for glyph in line), default=0)
    letters = [glyph for glyph in line if glyph.height >= max(0.4 * tallest, 4)]
    return letters[:-1] if letters and letters[-1].character == ":" else letters


def _cuts(letters: list[Glyph], height: int) -> list[int]:
    """List the columns where a letter may begin or end: between glyphs, and where ink is thin."""
    cuts, reach = {letters[-1].right}, max(round(_NARROWEST * height), 1)
    for glyph in letters:
        cuts.add(glyph.left)
        if glyph.width > 0.8 * glyph.height:
            ink = glyph.ink.sum(0)
            inner = range(reach, glyph.width - reach)
            thin = (x for x in inner if ink[x - reach : x + reach + 1].argmin() == reach)
            cuts.update(glyph.left + x for x in thin)
    return sorted(cuts)[-3 * _LONGEST :]


def _odds_between(cuts: list[int], whole: Glyph) -> np.ndarray:
    """Give the log odds of each character between two cuts, as [character, first, second]."""
    odds = np.full((len(CHARACTERS), len(cuts), len(cuts)), -np.inf)
    for first, left in enumerate(cuts):
        for second, right in enumerate(cuts[first + 1 :], first + 1):
            ink = whole.ink[:, left - whole.left : right - whole.left]
            if not ink.any():
                continue
            letter = glyphs.trimmed(ink)
            if letter.width > _WIDEST * whole.height:
                break
            odds[:, first, second] = np.maximum(log_odds(letter.ink), _WORST_LETTER)
    return odds


def _fit(word: str, odds: np.ndarray, starts: np.ndarray) -> float:
    """Give the word's log odds under the best cuts that end with the line (Viterbi's algorithm)."""
    best = starts
    for letter in word.translate(AS_DIGITS):
        best = (best[:, None] + odds[CHARACTERS.index(letter)]).max(0)
    return float(best[-1])
