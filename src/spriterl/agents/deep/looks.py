"""Looks are crops that keep coming back, found again where other objects touch or partly hide them.

A look is a square RGB picture that is black around its object.
"""

from typing import NamedTuple

import numpy as np
from scipy.ndimage import binary_dilation

from spriterl.core.kernels import kernel, leaf

_KEY_BITS = 16
_FEWEST_VOTES = 3
_SEEN = 0.3  # the share of a look's pixels that must be in sight
_SAME = 0.85  # the share of a crop's pixels that looks must match, to account for it


class _Canvas(NamedTuple):
    frame: np.ndarray
    foreground: np.ndarray
    unmatched: np.ndarray
    uncovered: np.ndarray
    contrast: int


class Looks:
    """Each pattern of a few pixels votes for the first look, and the place in it, that has it."""

    def __init__(self, pictures: np.ndarray, contrast: int) -> None:
        self.pictures, self._contrast = pictures, contrast
        self._masks = pictures.any(3)
        self._covers = binary_dilation(self._masks, np.ones((1, 3, 3), bool))
        self._table = _index(pictures, self._masks)

    def take(self, frame: np.ndarray, shown: np.ndarray, most: int) -> tuple[np.ndarray, ...]:
        """Give the boxes and numbers of a frame's looks. What they cover stops being `shown`."""
        return self._take(frame, shown, most)[:2]

    def account_for(self, picture: np.ndarray) -> bool:
        shown = np.asarray(picture.any(2))
        pixels = int(shown.sum())
        return bool(self._take(picture.copy(), shown, pixels)[2] >= _SAME * pixels)

    def _take(
        self, frame: np.ndarray, shown: np.ndarray, most: int
    ) -> tuple[np.ndarray, np.ndarray, np.int64]:
        places = _candidates(frame, shown, self._table)
        canvas = _Canvas(frame, shown.copy(), shown.copy(), shown, self._contrast)
        return _place(canvas, self.pictures, self._masks, self._covers, places, most)


@leaf
def _key(picture: np.ndarray, shown: np.ndarray, y: int, x: int) -> np.int64:
    """Give a hash of the four corners of the 3 × 3 pixels from (y, x)."""
    key = np.uint64(0)
    for i in (y, y + 2):
        for j in (x, x + 2):
            colour = picture[i, j, 0] << 16 | picture[i, j, 1] << 8 | picture[i, j, 2]
            key = (key + np.uint64(colour * shown[i, j])) * np.uint64(0x9E3779B97F4A7C15)
    return np.int64(key >> np.uint64(64 - _KEY_BITS))


@kernel
def _index(pictures: np.ndarray, masks: np.ndarray) -> np.ndarray:
    """Give for each key (look + 1, row, column), or zeros."""
    table = np.zeros((2**_KEY_BITS, 3), np.int16)
    for look in range(len(pictures)):
        for y in range(pictures.shape[1] - 2):
            for x in range(pictures.shape[2] - 2):
                entry = table[_key(pictures[look], masks[look], y, x)]
                if masks[look, y, x] and not entry[0]:
                    entry[0], entry[1], entry[2] = look + 1, y, x
    return table


@kernel
def _candidates(frame: np.ndarray, shown: np.ndarray, table: np.ndarray) -> np.ndarray:
    """Give (look, top, left) for each that has enough votes."""
    height, width = shown.shape
    votes = np.zeros(2**_KEY_BITS, np.uint8)  # by hash: a collision only adds a candidate
    places, count = np.empty((4096, 3), np.int64), 0
    for y in range(height - 2):
        for x in range(width - 2):
            if not shown[y, x]:
                continue
            key = _key(frame, shown, y, x)
            look, top, left = table[key, 0] - 1, y - table[key, 1], x - table[key, 2]
            slot = (look * 40_503 + top * 257 + left) % len(votes)
            if look >= 0 and votes[slot] < _FEWEST_VOTES and count < len(places):
                votes[slot] += 1
                places[count, 0], places[count, 1], places[count, 2] = look, top, left
                if votes[slot] == _FEWEST_VOTES:
                    count += 1
    return places[:count]


@leaf
def _score(
    canvas: _Canvas, picture: np.ndarray, mask: np.ndarray, top: int, left: int, claim: bool
) -> np.int64:
    """Give the pixels of a look that match, less those that show the background.

    Any other may belong to something in front.
    """
    frame, foreground, unmatched, _, contrast = canvas
    score = np.int64(0)
    for row in range(max(top, 0), min(top + len(mask), frame.shape[0])):
        for column in range(max(left, 0), min(left + len(mask), frame.shape[1])):
            # Unsigned, so that Numba does not test for a count from the end.
            y, x = np.uintp(row), np.uintp(column)
            i, j = np.uintp(row - top), np.uintp(column - left)
            if not mask[i, j]:
                continue
            apart = 0
            for c in range(3):
                apart = max(apart, abs(np.int64(frame[y, x, c]) - picture[i, j, c]))
            same = apart <= contrast
            score += np.int64(same & unmatched[y, x]) - np.int64(not (same | foreground[y, x]))
            if claim:
                unmatched[y, x] &= not same
    return score


@kernel
def _place(
    canvas: _Canvas,
    pictures: np.ndarray,
    masks: np.ndarray,
    covers: np.ndarray,
    places: np.ndarray,
    most: int,
) -> tuple[np.ndarray, np.ndarray, np.int64]:
    """Take the candidates from the best down, each on the pixels that no better one matched.

    Gives their boxes, their looks and the sum of their scores.
    """
    side, (height, width) = pictures.shape[1], canvas.uncovered.shape
    scores = np.empty(len(places), np.int64)
    for n, (look, top, left) in enumerate(places):
        scores[n] = _score(canvas, pictures[look], masks[look], top, left, False)
    boxes, looks = np.empty_like(places), np.empty_like(scores)
    count, total = 0, np.int64(0)
    for _ in range(len(places)):
        n = int(scores.argmax())
        look, top, left = places[n]
        least = _SEEN * np.count_nonzero(masks[look])
        hopeful, scores[n] = scores[n] >= least and count < most, -(2**62)
        if hopeful and _score(canvas, pictures[look], masks[look], top, left, False) >= least:
            total += _score(canvas, pictures[look], masks[look], top, left, True)
            boxes[count, 0], boxes[count, 1], boxes[count, 2] = top, left, side
            for y in range(max(top, 0), min(top + side, height)):
                for x in range(max(left, 0), min(left + side, width)):
                    canvas.uncovered[y, x] &= not covers[look, y - top, x - left]
            looks[count] = look
            count += 1
    return boxes[:count], looks[:count], total
