"""From a picture to its ink, and from the ink of a line to its glyphs."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy import ndimage

from spriterl.games.screen_score.recognition import FULL, recognise

_LEAST_INK = 3  # out of FULL. Just under half keeps a thin, smoothed stroke in one piece.
_LOWEST_INTERLACED = 9  # rows, of a glyph that is drawn on every other one
_NEIGHBOURS = np.ones((3, 3), bool)


class Glyph(NamedTuple):
    left: int
    top: int
    ink: np.ndarray

    @property
    def width(self) -> int:
        return self.ink.shape[1]

    @property
    def height(self) -> int:
        return len(self.ink)

    @property
    def right(self) -> int:
        return self.left + self.width

    @property
    def centre(self) -> float:
        return self.left + self.width / 2

    @property
    def bottom(self) -> int:
        return self.top + self.height

    @property
    def guesses(self) -> str:
        """Give the characters that it may be, the likeliest first."""
        if self.height >= _LOWEST_INTERLACED and not self.ink[1::2].any():
            return recognise(self.ink[::2].repeat(2, 0))
        gap = self.height - np.count_nonzero(self.ink.any(1))
        is_colon = 5 * gap >= self.height >= 2 * self.width  # which the network takes for a 1
        return ":" if is_colon else recognise(self.ink)

    @property
    def character(self) -> str:
        return self.guesses[0]


def distances(picture: np.ndarray, colour: tuple[int, ...] | np.ndarray) -> np.ndarray:
    """Give each pixel's distance from a colour, summed over red, green and blue."""
    red, green, blue = (np.abs(picture[..., k] - np.int16(colour[k])) for k in range(3))
    return red + green + blue


def inked(strength: np.ndarray, contrast: int) -> np.ndarray:
    """Give each pixel's level of ink, where the background has strength 0 and ink `contrast`."""
    levels = np.minimum((strength * FULL + contrast // 2) // contrast, FULL)
    return np.where(levels < _LEAST_INK, 0, levels).astype(np.uint8)


def trimmed(ink: np.ndarray, left: int = 0, top: int = 0) -> Glyph:
    """Make a glyph of all the ink in an array, of which there must be some."""
    rows, columns = np.flatnonzero(ink.any(1)), np.flatnonzero(ink.any(0))
    kept = ink[rows[0] : rows[-1] + 1, columns[0] : columns[-1] + 1]
    return Glyph(left + int(columns[0]), top + int(rows[0]), kept)


def pieces(ink: np.ndarray, fits: Callable[[int, int], bool] | None = None) -> list[Glyph]:
    """Give each connected piece of ink, or each whose height and width `fits` accepts."""
    labels, _ = ndimage.label(ink, _NEIGHBOURS)
    return [
        Glyph(columns.start, rows.start, ink[rows, columns] * (labels[rows, columns] == number))
        for number, (rows, columns) in enumerate(ndimage.find_objects(labels), 1)
        if not fits or fits(rows.stop - rows.start, columns.stop - columns.start)
    ]


def stacked(parts: list[Glyph]) -> list[Glyph]:
    """Join the pieces of a line that share their columns, as in a colon or a dotted zero."""
    glyphs: list[Glyph] = []
    for part in sorted(parts, key=lambda part: part.left):
        last = glyphs[-1] if glyphs else None
        if not last or 2 * (last.right - part.left) <= min(last.width, part.width):
            glyphs.append(part)
        elif not _shows_through(part, last):
            glyphs[-1] = joined(last, part)
    return glyphs


def _shows_through(part: Glyph, glyph: Glyph) -> bool:
    """Scenery in the hole of an outlined glyph is fainter than the glyph."""
    inside = glyph.top < part.top and part.bottom < glyph.bottom and part.right < glyph.right
    return inside and part.ink.max() < glyph.ink.max()


def joined(one: Glyph, other: Glyph) -> Glyph:
    left, top = min(one.left, other.left), min(one.top, other.top)
    shape = max(one.bottom, other.bottom) - top, max(one.right, other.right) - left
    ink = np.zeros(shape, np.uint8)
    for part in (one, other):
        ink[part.top - top : part.bottom - top, part.left - left : part.right - left] |= part.ink
    return Glyph(left, top, ink)


def parted(glyph: Glyph, count: int) -> list[Glyph]:
    """Cut glyphs that touch into so many of about one width, where the ink is thinnest."""
    weights, reach = glyph.ink.sum(0), max(glyph.width // count // 4, 1)
    cuts = [0]
    for number in range(1, count):
        even = round(number * glyph.width / count)
        near = range(max(even - reach, cuts[-1] + 1), min(even + reach + 1, glyph.width))
        cuts.append(min(near, key=lambda x: (weights[x], abs(x - even)), default=glyph.width))
    parts = zip(cuts, np.split(glyph.ink, cuts[1:], axis=1), strict=True)
    return [trimmed(ink, glyph.left + x, glyph.top) for x, ink in parts if ink.any()]
