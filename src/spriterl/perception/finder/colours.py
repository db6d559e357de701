"""Where no stored background fits the picture, objects are told from scenery by colour.

Scenery is the colours that come in large regions, cover much of the picture, or lie about as
specks. A *lively* colour is one that keeps turning up in new places, as a sprite's does.

A *native image* has one element for each of the game's own pixels: its `codes` are a
palette's colours or twelve bits of RGB, and its `tones` are bytes for the camera to match.
"""

from collections.abc import Iterable
from typing import NamedTuple, Self

import numpy as np

from spriterl.core.kernels import kernel, leaf
from spriterl.perception.blobs import root_of, runs_of
from spriterl.perception.finder.inks import ink_at
from spriterl.perception.finder.scenes import MAX_RUNS

CODES = 4096
LIVELY, SCENERY = -128, 3
"""In a table of verdicts, a code above 0 is scenery. Each survey moves it by 1, if not LIVELY."""
_SEEN, _HUGE, _INERT, _SPECKLED = range(4)
_CODE, _Y, _LEFT, _RIGHT = range(4)
_HUGE_SIDE, LARGE_SIDE = 1 / 3, 1 / 7  # of the picture's longer side
COMMON = 0.05  # of the picture
SPECK, _SPECKS = 6, 16  # pixels in one, and how many make a texture
_FRESH, _TWINKLING = 0.2, 0.6  # of its pixels make a colour lively; or, if it is in specks


class NativeImage(NamedTuple):
    codes: np.ndarray
    tones: np.ndarray

    @classmethod
    def of(cls, picture: np.ndarray, grain: int) -> Self:
        shape = (len(picture) // grain, picture.shape[1] // grain)
        image = cls(np.empty(shape, np.uint16), np.empty(shape, np.uint8))
        _draw(picture, grain, *image)
        return image


@leaf
def _read(red: int, green: int, blue: int) -> tuple[int, int]:
    return (red >> 4) << 8 | green & 240 | blue >> 4, (3 * red + 4 * green + blue) >> 3


@leaf
def _draw(picture: np.ndarray, grain: int, codes: np.ndarray, tones: np.ndarray) -> None:
    rgb = picture.shape[2] == 3
    for y in range(len(codes)):
        row, code, tone = picture[y * grain].reshape(-1), codes[y], tones[y]
        if rgb and grain == 1:  # on its own, this compiles to vector instructions
            for x in range(len(code)):
                red, green = row[np.uint64(3 * x)], row[np.uint64(3 * x + 1)]
                code[x], tone[x] = _read(red, green, row[np.uint64(3 * x + 2)])
        elif rgb:
            for x in range(len(code)):
                at = 3 * x * grain
                code[x], tone[x] = _read(row[at], row[at + 1], row[at + 2])
        else:
            for x in range(len(code)):
                code[x] = row[np.uint64(x * grain)] >> 1
                tone[x] = code[x] * 53  # neighbours in a palette get tones far apart


@leaf
def _near(a: int, b: int, rgb: bool) -> bool:
    if a == b or not rgb:
        return a == b
    a, b = int(np.int64(a)), int(np.int64(b))
    gap = max(abs((a >> 8) - (b >> 8)), abs((a >> 4 & 15) - (b >> 4 & 15)))
    return max(gap, abs((a & 15) - (b & 15))) <= 1


@leaf
def _alike(a: int, b: int, rgb: bool, among: np.ndarray) -> bool:
    return bool(among[a] == among[b] if len(among) else _near(a, b, rgb))


@kernel
def _regions(runs: np.ndarray, rgb: bool, among: np.ndarray) -> tuple[np.ndarray, np.ndarray, int]:
    """Return the longer side and the pixels of each run's region, and the number of specks.

    Neighbours join if their colours are near; or, if `among` has flags, if both have the same.
    """
    parent, above = np.arange(len(runs)), 0
    for n in range(len(runs)):
        code, y, left, right = runs[n, _CODE], runs[n, _Y], runs[n, _LEFT], runs[n, _RIGHT]
        if left and _alike(code, runs[n - 1, _CODE], rgb, among):
            parent[n] = root_of(parent, n - 1)
        while y:  # over the runs that touch it in the row above
            if _alike(code, runs[above, _CODE], rgb, among):
                one, other = root_of(parent, n), root_of(parent, above)
                parent[max(one, other)] = min(one, other)
            end = runs[above, _RIGHT]
            above += end <= right
            if end >= right:
                break
    boxes, pixels = runs.copy(), np.zeros(len(runs), np.int32)  # a root's row grows to its region's
    for n in range(len(runs)):
        root = parent[n] = parent[parent[n]]
        boxes[root, _LEFT] = min(boxes[root, _LEFT], runs[n, _LEFT])
        boxes[root, _RIGHT] = max(boxes[root, _RIGHT], runs[n, _RIGHT])
        boxes[root, _Y] = runs[n, _Y]
        pixels[root] += runs[n, _RIGHT] - runs[n, _LEFT] + 1
    sides, specks = np.empty(len(runs), np.int32), 0
    for n, root in enumerate(parent):
        across, down = boxes[root, _RIGHT] - boxes[root, _LEFT], boxes[root, _Y] - runs[root, _Y]
        sides[n], pixels[n] = max(across, down) + 1, pixels[root]
        specks += root == n and pixels[n] <= SPECK
    return sides, pixels, specks


@kernel
def _tally(codes: np.ndarray, rgb: bool, verdicts: np.ndarray) -> np.ndarray:
    """Count each colour's pixels: all; in huge regions; in what seems scenery; in specks."""
    tally, longer = np.zeros((CODES, 4), np.int32), max(codes.shape)
    runs, rest = runs_of(codes, ignored=CODES), np.zeros(CODES, np.bool_)
    sides, _, _ = _regions(runs, rgb, rest[:0])
    for n in range(len(runs)):
        code, length = runs[n, _CODE], runs[n, _RIGHT] - runs[n, _LEFT] + 1
        tally[code, _SEEN] += length
        tally[code, _HUGE] += length * (sides[n] > _HUGE_SIDE * longer)
        tally[code, _INERT] += length * (sides[n] > LARGE_SIDE * longer)
    for code in range(CODES):
        if tally[code, _SEEN] > COMMON * codes.size:
            tally[code, _INERT] = tally[code, _SEEN]
        rest[code] = verdicts[code] != LIVELY and 2 * tally[code, _INERT] <= tally[code, _SEEN]
        if rest[code]:
            tally[code, _INERT] = 0

    sides, pixels, specks = _regions(runs, rgb, rest)
    for n in range(len(runs)):
        code, length = runs[n, _CODE], runs[n, _RIGHT] - runs[n, _LEFT] + 1
        if rest[code]:
            speck = specks > _SPECKS and pixels[n] <= SPECK
            tally[code, _INERT] += length * (speck or sides[n] > LARGE_SIDE * longer)
            tally[code, _SPECKLED] += length * speck
    return tally


def survey(codes: np.ndarray, rgb: bool, verdicts: np.ndarray) -> None:
    """Move the verdicts towards what this picture shows."""
    seen, _, inert, _ = _tally(codes, rgb, verdicts).T
    shown = np.flatnonzero((seen > 0) & (verdicts != LIVELY))
    steps = np.where(2 * inert[shown] > seen[shown], 1, -1)
    verdicts[shown] = (verdicts[shown] + steps).clip(-1, SCENERY)


def first_verdicts(sample: Iterable[np.ndarray], rgb: bool, fresh: np.ndarray) -> np.ndarray:
    """Judge the colours of some pictures. `fresh` is the share of each one's pixels that is new."""
    verdicts = np.zeros(CODES, np.int8)
    seen, huge, inert, specks = np.sum([_tally(codes, rgb, verdicts) for codes in sample], 0).T
    lively = (fresh > np.where(2 * specks > seen, _TWINKLING, _FRESH)) & (4 * huge < seen)
    return np.select([lively, 2 * inert > seen], [LIVELY, SCENERY]).astype(np.int8)


@leaf
def count_fresh(
    counts: np.ndarray, codes: np.ndarray, earlier: np.ndarray, rgb: bool, dx: int, dy: int
) -> None:
    """Add each colour's pixels, and those of them that were not near there in an earlier picture.

    "There" is the same place on the screen, or in the world: the camera has moved by dx, dy.
    """
    height, width = codes.shape
    for y in range(max(1, 1 - dy), min(height - 1, height - 1 - dy)):
        for x in range(max(1, 1 - dx), min(width - 1, width - 1 - dx)):
            fresh = True
            for k in range(18):
                row = y + k // 9 * dy + (k // 3 + 1) % 3 - 1
                column = x + k // 9 * dx + (k + 1) % 3 - 1
                if _near(codes[y, x], earlier[row, column], rgb):
                    fresh = False
                    break
            counts[codes[y, x], 0] += 1
            counts[codes[y, x], 1] += fresh


@leaf
def _blends(codes: np.ndarray, verdicts: np.ndarray, y: int, x: int) -> bool:
    """Tell if a pixel is only a shade of the scenery beside it."""
    for row, column in ((y, x - 1), (y, x + 1), (y - 1, x), (y + 1, x)):
        if 0 <= row < codes.shape[0] and 0 <= column < codes.shape[1]:
            beside = codes[row, column]
            if verdicts[beside] > 0 and _near(codes[y, x], beside, True):
                return True
    return False


@kernel
def standing_out(
    picture: np.ndarray, codes: np.ndarray, verdicts: np.ndarray, behind: np.ndarray
) -> tuple[np.ndarray, int]:
    """Return the runs that are not scenery, and the number of their pixels.

    behind  codes of a view that stands still, or empty. What equals them is left out too, and
            scenery is written to them.
    """
    height, width = codes.shape
    grain, rgb, still = len(picture) // height, picture.shape[2] == 3, len(behind) > 0
    runs, n, pixels = np.empty((MAX_RUNS, 4), np.int64), 0, 0
    for y in range(height):
        row, first = codes[y], n
        for x in range(width):
            if verdicts[row[x]] > 0:
                continue
            if still and _near(row[x], behind[y, x], rgb):
                continue
            if rgb and verdicts[row[x]] != LIVELY and _blends(codes, verdicts, y, x):
                continue
            ink, left = ink_at(picture, y * grain, x * grain), x * grain
            pixels += 1
            if n > first and runs[n - 1, 0] == ink and runs[n - 1, 3] == left - 1:
                runs[n - 1, 3] += grain
            elif n < MAX_RUNS:
                runs[n, 0], runs[n, 1] = ink, y * grain
                runs[n, 2], runs[n, 3] = left, left + grain - 1
                n += 1
        for x in range(width if still else 0):
            if row[x] != behind[y, x] and verdicts[row[x]] > 0:
                behind[y, x] = row[x]
        count = n - first
        for _ in range(min(count * (grain - 1), MAX_RUNS - n)):
            for column in range(4):
                runs[n, column] = runs[n - count, column] + (column == 1)
            n += 1
    return runs[:n], pixels
