"""Each scene of a game has a stored background, from which the foreground stands out."""

from collections.abc import Sequence

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from spriterl.core.kernels import kernel, leaf
from spriterl.perception.blobs import find_blobs
from spriterl.perception.finder.inks import INKS, ink_at, inks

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
_BYTES, _TOPS = np.uint64(0x0101010101010101), np.uint64(0x8080808080808080)
BACKGROUND, FLOOR = range(2)


class Scenes:
    """These are the scenes seen so far. The arrays have a row for each:

    layers   (2, H, W, C): the background, and the floor, which shows where a part of the background
             has gone, such as a brick or a pill
    grounds  (INKS,) bool: the inks that cover much of the background
    """

    def __init__(self, backgrounds: Sequence[np.ndarray]) -> None:
        self.layers = np.array([(background, _floor(background)) for background in backgrounds])
        self.grounds = np.array([_ground(background) for background in backgrounds])

    def __len__(self) -> int:
        return len(self.layers)

    def merge(self, background: np.ndarray, known: int) -> None:
        """Add a scene, unless it is among those that came since its tracker knew `known`."""
        background, since = background.copy(), self.layers[known:, BACKGROUND]
        if len(self) < MAX_SCENES and all(differ(background, other) for other in since):
            self.layers = np.append(self.layers, [(background, _floor(background))], axis=0)
            self.grounds = np.append(self.grounds, [_ground(background)], axis=0)


def differ(picture: np.ndarray, other: np.ndarray, share: float = _MISFIT) -> bool:
    """Tell if two pictures are of two scenes."""
    return bool(_misfit(picture, other) > share * picture[..., 0].size)


@kernel
def subtract_background(
    picture: np.ndarray, layers: np.ndarray, scene: int
) -> tuple[np.ndarray, int, bool]:
    """Return the runs that are neither background nor floor, their scene, and whether it misfits.

    A run is ink, y, left and right. The last picture's `scene` stays while it fits.
    """
    limit = _MISFIT * (picture.shape[0] * picture.shape[1])
    runs = np.empty((MAX_RUNS, 4), np.int64)
    count, changed = _runs(runs, picture, layers[scene, BACKGROUND], layers[scene, FLOOR])
    if changed <= limit:
        return runs[:count], scene, False
    best, least = nearest(picture, layers)
    if best != scene:
        count = _runs(runs, picture, layers[best, BACKGROUND], layers[best, FLOOR])[0]
    return runs[:count], best, least > limit


@leaf
def nearest(picture: np.ndarray, layers: np.ndarray) -> tuple[int, int]:
    """Return the scene that fits best, and about how many pixels differ from it."""
    best, least = 0, 1 << 30
    for scene in range(len(layers)):
        misfit = _misfit(picture, layers[scene, BACKGROUND])
        if misfit < least:
            best, least = scene, misfit
    return best, least


@leaf
def pixels_of(runs: np.ndarray) -> int:
    count = 0
    for n in range(len(runs)):
        count += runs[n, 3] - runs[n, 2] + 1
    return count


def find_background(pictures: Sequence[np.ndarray]) -> np.ndarray:
    """Return each pixel's commonest colour, but for sprites that mostly rest in one place.

    Such a pixel changes often, and its second colour is one that the background has more of.
    """
    first, second, restless = _commonest_colours(pictures)
    areas = np.bincount(inks(first).ravel(), minlength=INKS)
    resting = restless & (areas[inks(second)] > 2 * areas[inks(first)])
    background = np.where(resting[..., None], second, first)

    # The middle of a sprite that only trembles is never uncovered, so it goes with the edges.
    _, blob, sizes = _blobs(first)
    edges = np.bincount(blob[resting], minlength=len(sizes))
    for number in np.flatnonzero((sizes < _SPRITE * blob.size) & (edges > _TREMBLING * sizes))[:50]:
        own = blob == number
        background[own & ~resting] = second[own & resting][0]
    return background


def _commonest_colours(pictures: Sequence[np.ndarray]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return each pixel's two commonest colours, and whether it often changes and shows both."""
    first, second = pictures[0].copy(), pictures[0].copy()
    differs = np.zeros(first.shape, bool)
    for picture in pictures:
        differs |= picture != first
    varies = differs.any(2)
    pixels = np.flatnonzero(varies)  # most never change, and need no tally

    colours = np.zeros((len(pixels), _SLOTS, first.shape[2]), np.uint8)
    counts = np.zeros((len(pixels), _SLOTS), np.int32)
    changes = np.zeros((len(pixels), 2), np.int32)
    for picture in pictures:
        _tally(picture, pixels, colours, counts, changes)
    each, order = np.arange(len(pixels)), np.argsort(-counts, kind="stable")
    first[varies], second[varies] = colours[each, order[:, 0]], colours[each, order[:, 1]]
    restless = np.zeros_like(varies)
    restless[varies] = changes[:, 0] >= max(_RESTLESS * len(pictures), 2)
    restless[varies] &= counts[each, order[:, 1]] >= _UNCOVERED * len(pictures)
    return first, second, restless


def _blobs(picture: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the ink of each blob of one ink, the blob of each pixel, and each blob's size."""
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
    around = distance_transform_edt(sprites, return_distances=False, return_indices=True)
    return np.ascontiguousarray(background[*around])


def _floor(background: np.ndarray) -> np.ndarray:
    rows, columns, channels = background.shape
    codes = (background >> (4 if channels == 3 else 1)) @ 16 ** np.arange(channels)
    values, places, areas = np.unique(codes, return_index=True, return_counts=True)
    common = np.argsort(-areas, kind="stable")[:16]
    cells = (codes[..., None] == values[common]).astype(np.float32)
    for axis, side in enumerate((rows, columns)):
        cells = np.add.reduceat(cells, range(0, side, _CELL), axis)
    nearby = _box_mean(cells).argmax(2)
    floor = background.reshape(-1, channels)[places[common][nearby]]
    return floor.repeat(_CELL, 0).repeat(_CELL, 1)[:rows, :columns]


def _box_mean(cells: np.ndarray) -> np.ndarray:
    """This is SciPy's `uniform_filter` to the last bit, since a shipped bot has no SciPy."""
    half = _WINDOW // 2
    cells = np.pad(cells, ((half, half), (half, half), (0, 0)))
    for axis in (0, 1):
        windows = np.lib.stride_tricks.sliding_window_view(cells, _WINDOW, axis)
        cells = windows.mean(-1, np.float64).astype(np.float32)
    return cells


def _ground(background: np.ndarray) -> np.ndarray:
    areas = np.bincount(inks(background).ravel(), minlength=INKS)
    return areas > _GROUND * areas.sum()


@leaf
def _apart(a: np.ndarray, i: int, b: np.ndarray, j: int, channels: int) -> bool:
    """Tell if the pixels that start at these bytes of two flat arrays differ."""
    step = channels // 2  # with one channel, it is read three times; a branch here would cost more
    gap = abs(np.int64(a[np.uint64(i)]) - np.int64(b[np.uint64(j)]))
    gap = max(gap, abs(np.int64(a[np.uint64(i + step)]) - np.int64(b[np.uint64(j + step)])))
    gap = max(gap, abs(np.int64(a[np.uint64(i + 2 * step)]) - np.int64(b[np.uint64(j + 2 * step)])))
    return bool(gap > (_TOLERANCE if step else 1))


@leaf
def _tally(
    picture: np.ndarray,
    pixels: np.ndarray,
    colours: np.ndarray,
    counts: np.ndarray,
    changes: np.ndarray,
) -> None:
    """Count the colour of each of these pixels in one of its slots. A new one takes the least used.

    changes  (pixels, 2): how often the pixel has moved to another slot, and its last slot
    """
    channels = picture.shape[2]
    now, known = picture.reshape(-1), colours.reshape(-1)
    for n in range(len(pixels)):
        at, first, slot = pixels[n] * channels, n * _SLOTS * channels, changes[n, 1]
        new = counts[n, slot] == 0
        if new or _apart(now, at, known, first + slot * channels, channels):
            changes[n, 0] += not new
            slot = 0
            for other in range(_SLOTS):
                there = first + other * channels
                new = counts[n, other] == 0 or _apart(now, at, known, there, channels)
                if not new or counts[n, other] < counts[n, slot]:
                    slot = other
                if not new:
                    break
            if new:
                for channel in range(channels):
                    known[first + slot * channels + channel] = now[at + channel]
                counts[n, slot] = 0
            changes[n, 1] = slot
        counts[n, slot] += 1


@leaf
def _misfit(picture: np.ndarray, other: np.ndarray) -> int:
    """Estimate the number of pixels that differ, from every 13th."""
    channels, a, b = picture.shape[2], picture.reshape(-1), other.reshape(-1)
    count = 0
    for pixel in range(0, len(a) // channels, 13):
        if channels == 1:  # a constant, which saves two of the three reads
            count += _apart(a, pixel, b, pixel, 1)
        else:
            count += _apart(a, 3 * pixel, b, 3 * pixel, 3)
    return 13 * count


@leaf
def _unequal(a: np.uint64, b: np.uint64) -> np.uint64:
    """Set the top bit of each byte in which two words of palette bytes have different colours."""
    colours = (a ^ b) >> np.uint64(1) & _BYTES * np.uint64(127)
    return colours + _BYTES * np.uint64(127) & _TOPS


@leaf
def _first(flags: np.uint64) -> int:
    """Return the first byte of a word whose top bit is set, or 8."""
    return int(np.int64(trailing_zeros(flags & _TOPS))) >> 3


@leaf
def _runs(
    runs: np.ndarray, picture: np.ndarray, background: np.ndarray, floor: np.ndarray
) -> tuple[int, int]:
    """Fill in `runs`. Return their number, and that of the pixels that are not background.

    It takes eight pixels at a time, as the bytes of a word; a byte's top bit is its pixel's flag.
    """
    _, width, channels = picture.shape
    now, behind, under = picture.reshape(-1), background.reshape(-1), floor.reshape(-1)
    words, behind_words = now.view(np.uint64), behind.view(np.uint64)
    under_words = under.view(np.uint64)
    one, byte, last_byte = np.uint64(1), np.uint64(8), np.uint64(56)
    standing = colours = np.uint64(0)
    n = changed = y = 0
    last = -1  # the first pixel of the last eight that were looked at
    for block in range(0, len(words), 64):
        different = np.uint64(0)  # a bit for each word; most are all background
        for bit in range(np.uint64(min(len(words) - block, 64))):
            word = np.uint64(block) + bit
            different |= np.uint64(words[word] != behind_words[word]) << bit
        while different:
            word = np.uint64(block) + trailing_zeros(different)
            different &= different - one
            pixel = 8 * int(np.int64(word if channels == 1 else word // np.uint64(3)))
            if pixel == last:
                continue
            while pixel >= (y + 1) * width:
                y += 1
            left = pixel - y * width
            standing_before = (standing >> last_byte) * np.uint64(left > 0 and pixel == last + 8)
            colour_before, last = colours >> last_byte, pixel
            if channels == 1:
                colours = words[word]
                standing = _unequal(colours, behind_words[word])
                changed += int(np.int64((standing >> np.uint64(7)) * _BYTES >> last_byte))
                standing &= _unequal(colours, under_words[word])
            else:
                standing = colours = np.uint64(0)
                for k in range(8):
                    at = 3 * (pixel + k)
                    if _apart(now, at, behind, at, channels):
                        changed += 1
                        standing |= np.uint64(_apart(now, at, under, at, channels) << 8 * k + 7)
                        colours |= np.uint64(ink_at(picture, y, left + k) << 8 * k + 1)
            goes_on = standing & (standing << byte | standing_before)
            goes_on &= ~_unequal(colours, colours << byte | colour_before)
            if goes_on & np.uint64(128) and n < MAX_RUNS:
                runs[np.uint64(n - 1), 3] += _first(~goes_on)
            starts = standing & ~goes_on
            while starts and n < MAX_RUNS:
                k, new = _first(starts), np.uint64(n)
                runs[new, 0] = colours >> np.uint64(8 * k + 1) & np.uint64(127)
                runs[new, 1], runs[new, 2] = y, left + k
                runs[new, 3] = left + k + _first(~(goes_on >> byte >> np.uint64(8 * k)))
                starts &= starts - one
                n += 1
    return n, changed
