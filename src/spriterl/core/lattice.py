"""A lattice is a board of square tiles. It is found from where a game's pictures change.

A tile changes as a whole, and apart from its neighbours. So the two sides of a cut through the
picture differ in their changes most where it runs between tiles, and least through their middles.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import scipy  # which loads each of its modules at the first use

from spriterl.core.kernels import kernel

MOST_TILES = 1024
LOOK = 27  # numbers describe a tile
PICTURES = 48  # are compared, from all over the play
_PITCHES = np.geomspace(5, 85, 360)  # pixels, at the working size
_FEWEST = 3  # tiles on a side
_CHANGE = 24  # levels of one channel, which shading and noise stay under
_CLEAR = 0.22  # the least correlation of the changes with themselves, a tile further on
_APART = 0.05  # the least by which a cut between tiles parts the changes more than others do
_STEPS_APART = 0.12  # the same for a tile map, where any of several pitches may be taken
_LIGHT = 0.4  # of the picture: where more changes in a step, the light has, or the scene
_PHASES = 16
_RIM = 0.08  # of a tile's side, which its look leaves out
_OVERHANG = 0.25  # of a tile, which may lie outside the picture
_EXACT = 10  # the tolerance where all tiles lie alike on the pixels

Windows = tuple[np.ndarray, np.ndarray]  # their starts and ends


class Lattice(NamedTuple):
    """Lengths are in the pictures' pixels."""

    left: float
    top: float
    pitch: float
    columns: int
    rows: int

    def outside(self, boxes: np.ndarray) -> np.ndarray:
        """Keep the boxes, with named fields, whose middles are not on the board."""
        x = (boxes["x"] + boxes["width"] / 2 - self.left) / self.pitch
        y = (boxes["y"] + boxes["height"] / 2 - self.top) / self.pitch
        return boxes[(x < 0) | (x > self.columns) | (y < 0) | (y > self.rows)]

    @property
    def tolerance(self) -> int:
        """Two looks are alike if no number differs by more. Small tiles are sampled coarsely."""
        return min(round(5 + 300 / self.pitch), 24 if self.pitch % 1 else _EXACT)

    def snapped(self) -> "Lattice":
        """Give it a whole pitch, if no tile then moves by a quarter of a pixel."""
        pitch = float(round(self.pitch))
        is_near = abs(pitch - self.pitch) * max(self.columns, self.rows) < 0.25
        return self._replace(pitch=pitch) if is_near else self


def find_lattice(pictures: Sequence[np.ndarray]) -> Lattice | None:
    """Give the board that these RGB pictures show, if they show one."""
    picked = np.unique(np.linspace(0, len(pictures) - 1, PICTURES).astype(int))
    stack = np.stack([pictures[n] for n in picked])
    changes = _changes(stack[:-1], stack[1:])
    if not changes.any():
        return None
    if not (whole := _whole(_Axis(changes), _Axis(changes.swapaxes(1, 2)))):
        return None
    left, top, pitch, columns, rows = whole
    looks = np.array([tile_looks(picture, whole) for picture in stack])
    first, last = _board(looks.reshape(len(stack), rows, columns, LOOK), whole.tolerance)
    rows, columns = (last - first).tolist()
    if not _fits(rows, columns):
        return None
    top, left = (first * pitch + (top, left)).tolist()
    return Lattice(left, top, pitch, columns, rows)


def find_tile_map(pairs: Sequence[tuple[np.ndarray, np.ndarray]]) -> Lattice | None:
    """Give the lattice of a view that scrolls by whole tiles. Each pair is two pictures in a row.

    Over longer times whole regions change together. In one step only the tiles on their rims do,
    but their texture repeats at shorter pitches too, so each pitch that repeats is tried.
    """
    changes = _changes(*np.stack(pairs, 1))
    changes = changes[changes.mean((1, 2)) < _LIGHT]
    if not changes.any():
        return None
    across, down = _Axis(changes), _Axis(changes.swapaxes(1, 2))
    peaks, _ = scipy.signal.find_peaks(_likeness(across, down), height=_CLEAR)
    pitches = [_refined(across, down, rough) for rough in _PITCHES[peaks]]
    apart = [_apartness(across, down, pitch) for pitch in pitches]
    if max(apart, default=0) < _STEPS_APART:
        return None
    lattice = _covering(across, down, pitches[np.argmax(apart)])
    return lattice if _fits(lattice.rows, lattice.columns) else None


def _fits(rows: int, columns: int) -> bool:
    return min(rows, columns) >= _FEWEST and rows * columns <= MOST_TILES


def _changes(before: np.ndarray, after: np.ndarray) -> np.ndarray:
    far = np.maximum(before, after) - np.minimum(before, after) > _CHANGE
    return np.asarray(far[..., 0] | far[..., 1] | far[..., 2])


@kernel
def tile_looks(picture: np.ndarray, lattice: Lattice) -> np.ndarray:
    """Give (tiles, LOOK) uint8, row by row: the mean colours of the ninths of each tile."""
    looks = np.empty((lattice.rows * lattice.columns, LOOK), np.uint8)
    ys = _thirds(lattice.top, lattice.pitch, lattice.rows, picture.shape[0])
    xs = _thirds(lattice.left, lattice.pitch, lattice.columns, picture.shape[1])
    for tile in range(len(looks)):
        row, column = divmod(tile, lattice.columns)
        for ninth in range(9):
            (top, bottom), (left, right) = ys[row, ninth // 3], xs[column, ninth % 3]
            red = green = blue = 0
            for y in range(top, bottom):
                for x in range(left, right):
                    red += picture[y, x, 0]
                    green += picture[y, x, 1]
                    blue += picture[y, x, 2]
            share = 1 / ((bottom - top) * (right - left))
            looks[tile, 3 * ninth] = red * share
            looks[tile, 3 * ninth + 1] = green * share
            looks[tile, 3 * ninth + 2] = blue * share
    return looks


@kernel
def _thirds(start: float, pitch: float, tiles: int, length: int) -> np.ndarray:
    """Give (tiles, 3, 2): the first pixel of each third, and the one after its last."""
    thirds = np.empty((tiles, 3, 2), np.uint64)
    for tile in range(tiles):
        for third in range(3):
            edge = start + pitch * (tile + _RIM + (1 - 2 * _RIM) * third / 3) + 0.5
            first = min(max(int(edge), 0), length - 1)
            thirds[tile, third, 0] = first
            thirds[tile, third, 1] = min(
                max(int(edge + pitch * (1 - 2 * _RIM) / 3), first + 1), length
            )
    return thirds


def _whole(across: "_Axis", down: "_Axis") -> Lattice | None:
    """Find the lattice, over the whole picture."""
    likeness = _likeness(across, down)
    if likeness.max() < _CLEAR:
        return None
    # What repeats at one pitch also does at its multiples.
    smallest = _PITCHES[np.argmax(likeness >= 0.75 * likeness.max())]
    rough = _PITCHES[np.argmax(likeness * (1.25 * smallest > _PITCHES))]
    pitch = _refined(across, down, rough)
    return _covering(across, down, pitch) if _apartness(across, down, pitch) >= _APART else None


def _likeness(across: "_Axis", down: "_Axis") -> np.ndarray:
    return np.array([min(across.likeness(pitch), down.likeness(pitch)) for pitch in _PITCHES])


def _refined(across: "_Axis", down: "_Axis", rough: float) -> float:
    pitches = rough * np.linspace(0.94, 1.06, 241)
    return float(pitches[np.argmax(across.sharpness(pitches) + down.sharpness(pitches))])


def _apartness(across: "_Axis", down: "_Axis", pitch: float) -> float:
    return min(abs(across.wave(pitch)), abs(down.wave(pitch)))


def _covering(across: "_Axis", down: "_Axis", pitch: float) -> Lattice:
    (left, columns), (top, rows) = across.tiles(pitch), down.tiles(pitch)
    return Lattice(left, top, pitch, columns, rows)


class _Axis:
    """This looks at the cuts across the last axis of the changes. Cut n lies before pixel n."""

    def __init__(self, changes: np.ndarray) -> None:
        lines = changes.reshape(-1, changes.shape[-1])
        lines = np.pad(lines[lines.any(1)], ((0, 0), (0, 1)))
        edges, rates = (lines != np.roll(lines, 1, 1)).sum(0), lines.sum(0)
        self._cuts = np.arange(len(edges))
        self._profiles = scipy.ndimage.gaussian_filter1d(
            np.sqrt([edges / edges.sum(), rates / rates.sum()]), 0.7
        )
        # The sum of products over any two windows comes from these running sums.
        products = lines.T.astype(np.float32) @ lines.astype(np.float32)
        self._sums = np.pad(products.astype(float).cumsum(0).cumsum(1), (1, 0))

    def likeness(self, pitch: float) -> float:
        """Correlate the changes, and their edges, with themselves at this shift."""
        ripples = self._profiles - scipy.ndimage.uniform_filter1d(
            self._profiles, round(pitch) | 1, mode="constant"
        )
        shifted = [np.interp(self._cuts + pitch, self._cuts, ripple, 0, 0) for ripple in ripples]
        return float((ripples * shifted).sum() / ((ripples**2).sum() + 1e-12))

    def sharpness(self, pitches: np.ndarray) -> np.ndarray:
        """Tell how exactly the edges of the changes repeat at all the multiples of each pitch."""
        edges = self._profiles[0]
        ripple = edges - np.convolve(edges, np.full(5, 1 / 5), "same")
        echoes = np.correlate(ripple, ripple, "full")[len(edges) - 1 :]
        shifts = pitches[:, None] * np.arange(1, len(edges) / pitches.mean())
        return np.asarray(np.interp(shifts, self._cuts, echoes, right=0).sum(1))

    def wave(self, pitch: float) -> complex:
        """Give the depth and the phase with which the two sides of a cut change apart."""
        cut, reach = self._cuts, round(pitch / 2)
        before, after = (np.maximum(cut - reach, 0), cut), (cut, np.minimum(cut + reach, cut[-1]))
        together = self._product(before, after)
        most = np.sqrt(self._product(before, before) * self._product(after, after))
        turns = np.exp(2j * np.pi * np.arange(_PHASES) / _PHASES)
        weights = np.maximum((turns[:, None] * np.exp(-2j * np.pi * cut / pitch)).real - 0.7, 0)
        apart = 1 - (weights @ together) / (weights @ most + 1e-9)
        return complex(2 * (apart * turns).mean())

    def _product(self, one: Windows, other: Windows) -> np.ndarray:
        (a, b), (c, d), sums = one, other, self._sums
        return np.asarray(sums[b, d] - sums[a, d] - sums[b, c] + sums[a, c])

    def tiles(self, pitch: float) -> tuple[float, int]:
        """Give where the first tile starts, and how many lie nearly whole in the picture."""
        first = (float(np.angle(self.wave(pitch))) / (2 * np.pi) + _OVERHANG) % 1 - _OVERHANG
        return first * pitch, int(self._cuts[-1] / pitch - first + _OVERHANG)


def _board(looks: np.ndarray, tolerance: int) -> tuple[np.ndarray, np.ndarray]:
    """Give the board's first row and column, and those after its last.

    `looks` is (pictures, rows, columns, LOOK). The board starts as the largest patch of tiles that
    change. It then takes in each row or column beside it whose tiles start out like its own.
    """
    live = np.ptp(looks, axis=0).max(-1) > tolerance
    labels, count = scipy.ndimage.label(live)
    if not count:
        return np.zeros(2, int), np.zeros(2, int)
    patch = labels == np.bincount(labels[live]).argmax()
    counts = patch.sum(1), patch.sum(0)
    # A score beside the board may join the patch, but fills little of its row or column.
    kept = [np.flatnonzero(count >= 0.4 * np.median(count[count > 0])) for count in counts]
    first, last = np.array([(k[0], k[-1] + 1) for k in kept]).T
    own = looks[0, first[0] : last[0], first[1] : last[1]].reshape(-1, LOOK)
    distances, _ = scipy.spatial.KDTree(np.unique(own, axis=0)).query(
        looks[0], p=np.inf, distance_upper_bound=tolerance
    )
    alike, before = np.isfinite(distances), None
    while before != (before := (*first, *last)):
        for axis, lines in enumerate((alike, alike.T)):
            fits = lines[:, first[1 - axis] : last[1 - axis]].mean(1) >= 0.7
            first[axis] -= first[axis] > 0 and fits[first[axis] - 1]
            last[axis] += last[axis] < len(fits) and fits[last[axis]]
    return first, last
