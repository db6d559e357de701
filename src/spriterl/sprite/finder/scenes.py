"""Backgrounds, one for each scene of a game, and the pixels that stand out from them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from spriterl.core.kernels import kernel
from spriterl.core.state import State
from spriterl.sprite.finder.inks import INKS, ink_table, inks
from spriterl.vision.blobs import find_blobs

MAX_SCENES = 16
MAX_RUNS = 6000
_TOLERANCE = 24  # of an RGB channel; palette bytes have none
_SLOTS = 4  # colours remembered for a pixel
_MISFIT = 0.15  # of the pixels: with more that differ, it is another scene
SETTLE = 40  # frames in a row of an unknown scene before it is learned
_RESTLESS = 0.01  # of the frames: a pixel that changes so often may be under a resting sprite
_UNCOVERED = 0.08  # of the frames, in which such a pixel shows its second colour
_SPRITE = 0.02  # of the area, at most
_TREMBLING = 0.05  # of a sprite's pixels
_CELL, _WINDOW = 8, 7  # the floor is the commonest colour in this many cells of this many pixels
_LARGEST, _CROWD = 0.05, 24  # a blob over this share, or one of so many of its ink, is scenery
_GROUND = 0.08  # of the background's area
_BYTES = np.uint64(0x0101010101010101)


class Scene(NamedTuple):
    background: np.ndarray
    floor: np.ndarray
    """What shows where a part of the background has gone, such as a brick or a pill."""
    ground: np.ndarray
    """(INKS,) bool: the inks that cover much of the background."""


class Scenes:
    """The scenes seen so far."""

    def __init__(self, backgrounds: Sequence[np.ndarray]) -> None:
        self._scenes = [_scene(background) for background in backgrounds]
        self._tolerance = _tolerance(backgrounds[0])
        self._limit = _MISFIT * backgrounds[0][..., 0].size

    def __len__(self) -> int:
        return len(self._scenes)

    def __getitem__(self, number: int) -> Scene:
        return self._scenes[number]

    def foreground(self, picture: np.ndarray, last: int) -> tuple[np.ndarray, int, bool]:
        """The runs that are neither background nor floor, their scene, and whether it may be new.

        A run is ink, y, left and right. The `last` scene stays while it fits.
        """
        runs, changed = _runs(picture, *self[last][:2], self._tolerance, ink_table())
        if changed <= self._limit:
            return runs, last, False
        misfits = [_misfit(picture, scene.background, self._tolerance) for scene in self._scenes]
        best = int(np.argmin(misfits))
        if best != last:
            runs = _runs(picture, *self[best][:2], self._tolerance, ink_table())[0]
        return runs, best, misfits[best] > self._limit and len(self) < MAX_SCENES

    def differ(self, picture: np.ndarray, other: np.ndarray) -> bool:
        return bool(_misfit(picture, other, self._tolerance) > self._limit)

    def learn(self, background: np.ndarray, known: int) -> None:
        """Its tracker knew that many scenes. Another may have brought the same one since."""
        background = background.copy()
        since = self._scenes[known:]
        if len(self) < MAX_SCENES and all(self.differ(background, s.background) for s in since):
            self._scenes.append(_scene(background))

    def state(self) -> State:
        return {"backgrounds": np.array([scene.background for scene in self._scenes])}


def _tolerance(picture: np.ndarray) -> int:
    return _TOLERANCE if picture.shape[2] == 3 else 1


def find_background(pictures: Sequence[np.ndarray]) -> np.ndarray:
    """Each pixel's commonest colour, but for sprites that mostly rest in one place.

    Such a pixel changes often, and its second colour is one that the background has more of.
    """
    rows, columns, channels = pictures[0].shape
    colours = np.zeros((rows, columns, _SLOTS, channels), np.uint8)
    counts = np.zeros((rows, columns, _SLOTS), np.int32)
    changes = np.zeros((rows, columns, 2), np.int32)
    for picture in pictures:
        _tally(picture, colours, counts, changes, _tolerance(picture))
    order = np.argsort(-counts, axis=2, kind="stable")[..., :2, None]
    first, second = np.moveaxis(np.take_along_axis(colours, order, 2), 2, 0)
    areas = np.bincount(inks(first).ravel(), minlength=INKS)
    resting = changes[..., 0] >= max(_RESTLESS * len(pictures), 2)
    resting &= np.sort(counts, axis=2)[..., -2] >= _UNCOVERED * len(pictures)
    resting &= areas[inks(second)] > 2 * areas[inks(first)]
    background = np.where(resting[..., None], second, first)

    # The middle of a sprite that only trembles is never uncovered, so it goes with the edges.
    _, blob, sizes = _blobs(first)
    edges = np.bincount(blob[resting], minlength=len(sizes))
    for number in np.flatnonzero((sizes < _SPRITE * blob.size) & (edges > _TREMBLING * sizes))[:50]:
        own = blob == number
        background[own & ~resting] = second[own & resting][0]
    return background


def _blobs(picture: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The blobs of one ink: each one's ink, each pixel's blob, and each one's size."""
    boxes, runs = find_blobs(inks(picture), 1)
    blob = np.repeat(runs[:, 0], runs[:, 3] - runs[:, 2] + 1).reshape(picture.shape[:2])
    return boxes[:, 0], blob, np.bincount(blob.ravel())


def new_background(pictures: Sequence[np.ndarray], sprite_inks: np.ndarray) -> np.ndarray:
    """A sprite may rest all through a scene's first frames. What is around it takes its place."""
    from scipy.ndimage import binary_dilation, distance_transform_edt

    background = find_background(pictures)
    ink, blob, sizes = _blobs(background)
    areas, counts = np.bincount(ink, sizes, INKS), np.bincount(ink[sizes > 4], minlength=INKS)
    likely = sprite_inks & (areas < _GROUND * blob.size) & (counts < _CROWD)
    sprites = binary_dilation((likely[ink] & (sizes < _LARGEST * blob.size))[blob])  # soft edges
    nearest = distance_transform_edt(sprites, return_distances=False, return_indices=True)
    return np.ascontiguousarray(background[*nearest])


def _scene(background: np.ndarray) -> Scene:
    from scipy.ndimage import uniform_filter

    rows, columns, channels = background.shape
    codes = (background >> (4 if channels == 3 else 1)) @ 16 ** np.arange(channels)
    values, places, areas = np.unique(codes, return_index=True, return_counts=True)
    common = np.argsort(-areas, kind="stable")[:16]
    cells = (codes[..., None] == values[common]).astype(np.float32)
    for axis, side in enumerate((rows, columns)):
        cells = np.add.reduceat(cells, range(0, side, _CELL), axis)
    nearby = uniform_filter(cells, (_WINDOW, _WINDOW, 1), mode="constant").argmax(2)
    floor = background.reshape(-1, channels)[places[common][nearby]]
    floor = np.ascontiguousarray(floor.repeat(_CELL, 0).repeat(_CELL, 1)[:rows, :columns])
    ground = np.bincount(inks(background).ravel(), minlength=INKS) > _GROUND * codes.size
    return Scene(np.ascontiguousarray(background), floor, ground)


@kernel
def _apart(a: np.ndarray, i: int, b: np.ndarray, j: int, channels: int, tolerance: int) -> bool:
    """Whether the pixels that start at these bytes of two flat arrays differ."""
    step = channels // 2  # with one channel, it is read three times; a branch here would cost more
    gap = abs(np.int64(a[np.uint64(i)]) - np.int64(b[np.uint64(j)]))
    gap = max(gap, abs(np.int64(a[np.uint64(i + step)]) - np.int64(b[np.uint64(j + step)])))
    gap = max(gap, abs(np.int64(a[np.uint64(i + 2 * step)]) - np.int64(b[np.uint64(j + 2 * step)])))
    return bool(gap > tolerance)


@kernel
def _tally(
    picture: np.ndarray,
    colours: np.ndarray,
    counts: np.ndarray,
    changes: np.ndarray,
    tolerance: int,
) -> None:
    """Count each pixel's colour in one of its slots; a new colour takes the least used.

    changes  (H, W, 2): how often the pixel has moved to another slot, and its last slot
    """
    channels = picture.shape[2]
    now, known = picture.reshape(-1), colours.reshape(-1)
    tallies, moves = counts.reshape(-1, _SLOTS), changes.reshape(-1, 2)
    for pixel in range(len(tallies)):
        at, first, slot = pixel * channels, pixel * _SLOTS * channels, moves[pixel, 1]
        new = tallies[pixel, slot] == 0
        if new or _apart(now, at, known, first + slot * channels, channels, tolerance):
            moves[pixel, 0] += not new
            slot = 0
            for other in range(_SLOTS):
                new = tallies[pixel, other] == 0 or _apart(
                    now, at, known, first + other * channels, channels, tolerance
                )
                if not new or tallies[pixel, other] < tallies[pixel, slot]:
                    slot = other
                if not new:
                    break
            if new:
                for channel in range(channels):
                    known[first + slot * channels + channel] = now[at + channel]
                tallies[pixel, slot] = 0
            moves[pixel, 1] = slot
        tallies[pixel, slot] += 1


@kernel
def _misfit(picture: np.ndarray, other: np.ndarray, tolerance: int) -> int:
    """The number of pixels that differ, judged from every 13th."""
    channels, a, b = picture.shape[2], picture.reshape(-1), other.reshape(-1)
    count = 0
    for at in range(0, len(a), 13 * channels):
        count += _apart(a, at, b, at, channels, tolerance)
    return 13 * count


@kernel
def _unequal(a: np.uint64, b: np.uint64) -> np.uint64:
    """The top bit of each byte in which two words of palette bytes have different colours."""
    colours = (a ^ b) >> np.uint64(1) & _BYTES * np.uint64(127)
    return colours + _BYTES * np.uint64(127) & _BYTES * np.uint64(128)


@kernel
def _runs(
    picture: np.ndarray,
    background: np.ndarray,
    floor: np.ndarray,
    tolerance: int,
    table: np.ndarray,
) -> tuple[np.ndarray, int]:
    """The foreground's runs of one ink, and the number of pixels that are not background."""
    _, width, channels = picture.shape
    now, behind, under = picture.reshape(-1), background.reshape(-1), floor.reshape(-1)
    words, behind_words = now.view(np.uint64), behind.view(np.uint64)
    under_words = under.view(np.uint64)
    runs = np.empty((MAX_RUNS, 4), np.int64)
    n = changed = 0
    last_pixel = last_ink = -2
    for group in range(len(words) // channels):  # eight pixels, which mostly are all background
        word = np.uint64(group * channels)
        different = words[word] ^ behind_words[word]
        if channels == 3:
            for later in (word + np.uint64(1), word + np.uint64(2)):
                different |= words[later] ^ behind_words[later]
        if not different:
            continue
        y, left = divmod(8 * group, width)
        if channels == 1:  # a byte is a pixel, so all eight are compared at once
            standing = _unequal(words[word], behind_words[word])
            changed += int(np.int64((standing >> np.uint64(7)) * _BYTES >> np.uint64(56)))
            standing &= _unequal(words[word], under_words[word])
        else:
            standing = np.uint64(0)
            for k in range(8):
                at = 3 * (8 * group + k)
                if _apart(now, at, behind, at, 3, tolerance):
                    changed += 1
                    bit = np.uint64(_apart(now, at, under, at, 3, tolerance))
                    standing |= bit << np.uint64(8 * k)
        while standing and n < MAX_RUNS:
            k = int(np.int64(trailing_zeros(standing))) >> 3
            standing &= standing - np.uint64(1)
            pixel = 8 * group + k
            i = np.uint64(pixel * channels)
            ink = now[i] >> 1
            if channels == 3:
                ink = table[now[i] >> 3, now[i + np.uint64(1)] >> 3, now[i + np.uint64(2)] >> 3]
            if left + k == 0 or pixel != last_pixel + 1 or ink != last_ink:
                new = np.uint64(n)
                runs[new, 0], runs[new, 1], runs[new, 2] = ink, y, left + k
                n += 1
            runs[np.uint64(n - 1), 3], last_pixel, last_ink = left + k, pixel, ink
    return runs[:n], changed
