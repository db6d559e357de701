"""Reading one number, from the strip of the picture that it lies in."""

import math
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from spriterl.core.interfaces import Box
from spriterl.games.screen_score import glyphs
from spriterl.games.screen_score.glyphs import Glyph, distances, inked
from spriterl.games.screen_score.recognition import OTHER
from spriterl.games.screen_score.settings import Digits

_REACH = 9  # pitches to either side, so that a number may grow whichever way it is aligned
_NEXT_DIGIT = 1.35  # pitches, at most. A space makes it 1.5 in most fonts.
_NEXT_GROUP = 2.2  # pitches, at most, with a comma or a point between
_SPACE = 0.3  # of the height, at the least
_UNEVEN = 0.16  # of the height, by which a digit's top or bottom may miss the line's
_WIDEST = 1.3  # pitches. What is wider may be digits that touch.
_SLIMMEST = 24  # widths, for the height of a 1. What is slimmer is a line of the scenery.
_LEAST_CONTRAST = 40
_REMEMBERED = 2048  # strips of ink


class Reading(NamedTuple):
    value: float
    left: int
    right: int
    """The number lies between these columns of the picture."""
    digits: int
    whole: bool
    """False if something stands where one more digit could be, and may hide it."""
    sure: bool = True
    """False if one of its glyphs may well be no character at all."""
    others: tuple[float, ...] = ()
    """What it would be if one doubtful glyph were another digit."""


def margin(height: int) -> int:
    """Give the rows above and below a line that tell a glyph from something that crosses it."""
    return max(height // 4, 2) + 1


class Reader:
    """This reads one number. A reading depends on the strip alone; the caches only save time."""

    def __init__(self, digits: Digits) -> None:
        reach, rows = _REACH * digits.pitch, margin(digits.height)
        left, top = max(digits.x - reach, 0), max(digits.y - rows, 0)
        self.digits = digits
        self.strip = Box(left, top, digits.x + reach - left, digits.y + digits.height + rows - top)
        """All that the number can come to fill. It may reach past the picture's edges."""
        self._x, self._top = digits.x - self.strip.x, digits.y - self.strip.y
        self._last: tuple[bytes, Reading | None] = b"", None
        self._read_ink = lru_cache(_REMEMBERED)(self._read_new_ink)

    def read(self, strip: np.ndarray) -> Reading | None:
        """Give the number in the picture's `strip`, or None if none can be read."""
        if len(strip) <= self._top or strip.shape[1] <= self._x:  # the window has shrunk
            return None
        if (pixels := strip.tobytes()) != self._last[0]:
            self._last = pixels, self._read_new_strip(strip)
        return self._last[1]

    def digits_in(self, strip: np.ndarray) -> list[Glyph]:
        """List the digits of the number's own ink, whether they belong to it or not."""
        return [glyph for glyph in self._line(next(self._inks(strip))) if self._is_digit(glyph)]

    def _read_new_strip(self, strip: np.ndarray) -> Reading | None:
        """Give the first of the longest readings, up to one that is whole."""
        best = None
        for ink in self._inks(strip):
            if reading := self._read_ink(ink.tobytes(), len(ink)):
                best = best if best and best.digits >= reading.digits else reading
                if reading.whole and reading.digits == best.digits:
                    return best._replace(whole=True)
        return best

    def _inks(self, strip: np.ndarray) -> Iterator[np.ndarray]:
        """Yield ways to tell ink from background, the likeliest first."""
        digits = self.digits
        away = distances(strip, digits.ink)
        yield inked(digits.contrast - away, digits.contrast)
        yield inked(digits.contrast // 3 - away, digits.contrast // 3)  # over a like colour
        # The ink may have changed its colour, or have several.
        around = np.s_[:, max(self._x - 2 * digits.pitch, 0) : self._x + 2 * digits.pitch]
        away = distances(strip, np.median(strip[around], (0, 1)))
        half = (digits.pitch + 1) // 2
        cell = away[self._top : self._top + digits.height, max(self._x - half, 0) : self._x + half]
        if (contrast := int(cell.max())) >= _LEAST_CONTRAST:
            yield inked(away, contrast)
            yield inked(away, contrast // 3)

    def _read_new_ink(self, pixels: bytes, rows: int) -> Reading | None:
        ink = np.frombuffer(pixels, np.uint8).reshape(rows, -1)
        line = self._line(ink)
        if not (span := self._span(line)):
            return None
        first, last = span
        number = line[first : last + 1]
        sign = "-" if first and self._is_minus(line[first - 1], number[0]) else ""
        text = "".join(glyph.character if self._is_digit(glyph) else "." for glyph in number)
        doubts = [
            (place, guess)
            for place, glyph in enumerate(number)
            if text[place] != "."
            for guess in glyph.guesses[1:]
        ]
        others = [text[:k] + guess + text[k + 1 :] for k, guess in doubts if guess.isdigit()]
        return Reading(
            value=_value(sign + text),
            left=self.strip.x + number[0].left,
            right=self.strip.x + number[-1].right,
            digits=len(number),
            whole=not self._may_go_on(ink, line, first, last),
            sure=all(guess != OTHER for _, guess in doubts),
            others=tuple(_value(sign + other) for other in others),
        )

    def _span(self, line: list[Glyph]) -> tuple[int, int] | None:
        """Give the places in the line of the number's first and last digits."""
        places = [place for place, glyph in enumerate(line) if self._is_digit(glyph)]
        if not places:
            return None
        first = last = min(places, key=lambda place: abs(line[place].centre - self._x))
        if abs(line[first].centre - self._x) > _NEXT_DIGIT * self.digits.pitch:
            return None
        while step := self._step(line, first, -1):
            first += step
        while step := self._step(line, last, 1):
            last += step
        if 0 < first < last and self._ends_word(*line[first - 1 : first + 2]):
            first += self._step(line, first, 1)
        for place in range(max(first + 1, last - 2), last):  # "15, Level" has no decimal point
            if not self._is_digit(line[place]) and self._is_spaced(*line[place - 1 : place + 2]):
                return first, place - 1
        return first, last

    def _is_spaced(self, before: Glyph, glyph: Glyph, after: Glyph) -> bool:
        """Whether a space follows the glyph."""
        gap, space = glyph.left - before.right, after.left - glyph.right
        return space >= 2 * gap and space > _SPACE * self.digits.height

    def _ends_word(self, before: Glyph, glyph: Glyph, after: Glyph) -> bool:
        """The last letter of "POINTS 12" may pass for a digit, but a space follows it."""
        is_text = before.character.isalpha() or before.width > 2 * before.height  # letters touch
        return is_text and self._is_spaced(before, glyph, after)

    def _line(self, ink: np.ndarray) -> list[Glyph]:
        """List the glyphs from left to right, without what lies off the line or crosses it."""
        top, bottom = self._top, self._top + self.digits.height
        slack = margin(self.digits.height) - 1
        parts = [
            part
            for part in glyphs.pieces(ink)
            if top - slack <= part.top <= bottom and top <= part.bottom <= bottom + slack
        ]
        return [one for glyph in glyphs.stacked(parts) for one in self._separated(glyph)]

    def _separated(self, glyph: Glyph) -> list[Glyph]:
        """Cut a wide glyph apart, if all its parts are then digits."""
        pitch = self.digits.pitch
        if glyph.width > _WIDEST * pitch and self._fills_line(glyph):
            for count in (max(round(glyph.width / pitch), 2), math.ceil(glyph.width / pitch)):
                if all(map(self._is_digit, parts := glyphs.parted(glyph, count))):
                    return parts
        return [glyph]

    def _fills_line(self, glyph: Glyph) -> bool:
        height = self.digits.height
        missed = max(abs(glyph.top - self._top), abs(glyph.bottom - self._top - height))
        return missed <= max(_UNEVEN * height, 1)

    def _is_digit(self, glyph: Glyph) -> bool:
        is_line = glyph.height > _SLIMMEST * glyph.width
        return not is_line and self._fills_line(glyph) and glyph.character.isdigit()

    def _step(self, line: list[Glyph], place: int, way: int) -> int:
        """Give how far along the line the number's next digit is, that way, or 0 at its end."""
        for step, reach in ((way, _NEXT_DIGIT), (2 * way, _NEXT_GROUP)):
            if not 0 <= place + step < len(line):
                break
            other = line[place + step]
            if self._is_digit(other):
                return step if _advance(line[place], other) <= reach * self.digits.pitch else 0
            if not self._is_point(other):
                break
        return 0

    def _is_point(self, glyph: Glyph) -> bool:
        """Tell if it is a point or a comma, which is a small spot on the baseline."""
        height, top = self.digits.height, glyph.top - self._top
        on_baseline = top >= 0.6 * height and top + glyph.height >= (1 - _UNEVEN) * height
        return on_baseline and height / 16 <= glyph.width <= 0.6 * self.digits.pitch

    def _is_minus(self, glyph: Glyph, digit: Glyph) -> bool:
        third = self.digits.height / 3
        level = digit.top + third - 1 <= glyph.top and glyph.bottom <= digit.bottom - third / 2
        near = digit.left - glyph.right <= 0.35 * self.digits.pitch
        return level and near and glyph.height <= third and glyph.width > 1.4 * glyph.height

    def _may_go_on(self, ink: np.ndarray, line: list[Glyph], first: int, last: int) -> bool:
        """Tell if there is ink beside the number that is neither a letter nor a small mark."""
        pitch, height = self.digits.pitch, self.digits.height
        rest = ink[self._top : self._top + height] > 0
        for glyph in line:
            if glyph.character != OTHER or not self._fills_line(glyph):
                rest[:, glyph.left : glyph.right] = False
        left, right, reach = line[first].left, line[last].right, (2 * pitch + 2) // 3
        beside = rest[:, max(left - reach, 0) : left], rest[:, right : right + reach]
        return any(2 * side.any(1).sum() > height for side in beside)


def _advance(one: Glyph, other: Glyph) -> float:
    """Give the distance between two glyphs. A narrow 1 may stand anywhere in its place."""
    return min(
        abs(one.left - other.left), abs(one.right - other.right), abs(one.centre - other.centre)
    )


def _value(text: str) -> float:
    """A mark before three digits groups them, and before any others it is the decimal point."""
    *groups, last = text.split(".")
    return float("".join(groups) + ("." if groups and len(last) != 3 else "") + last) or 0.0
