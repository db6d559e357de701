"""A lattice is a board of square tiles. It is found from where a game's pictures change.

A tile changes as a whole, and apart from its neighbours. So the two sides of a cut through the
picture differ in their changes most where it runs between tiles, and least through their middles.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from spriterl.core.kernels import kernel

MOST_TILES = 1024
LOOK = 27  # numbers describe a tile
ALIKE = 20  # levels, by which no number of two looks differs if they are of one sort of tile
PICTURES = 48  # are compared, from all over the play
_PITCHES = np.geomspace(5, 85, 360)  # pixels, at the working size
_FEWEST = 3  # tiles on a side
_CHANGE = 24  # levels of one channel, which shading and noise stay under
_CLEAR = 0.25  # the least depth of the rise and fall from cut to cut, as a share of the mean
_HARMONICS = np.arange(1, 7)
_RIM = 0.08  # of a tile's side, which its look leaves out
_OVERHANG = 0.25  # of a tile, which may lie outside the picture


class Lattice(NamedTuple):
    """Lengths are in the pictures' pixels."""

    left: float
    top: float
    pitch: float
    columns: int
    rows: int


def find_lattice(pictures: Sequence[np.ndarray]) -> Lattice | None:
    """Give the board that these RGB pictures show, if they show one."""
    picked = np.unique(np.linspace(0, len(pictures) - 1, PICTURES).astype(int))
    stack = np.stack([pictures[n] for n in picked])
    far = np.maximum(stack[1:], stack[:-1]) - np.minimum(stack[1:], stack[:-1]) > _CHANGE
    changes = far[..., 0] | far[..., 1] | far[..., 2]
    if not changes.any():
        return None
    if not (whole := _whole(_Axis(changes), _Axis(changes.swapaxes(1, 2)))):
        return None
    left, top, pitch, columns, rows = whole
    looks = np.array([tile_looks(picture, whole) for picture in stack])
    first, last = _board(looks.reshape(len(stack), rows, columns, LOOK))
    rows, columns = (last - first).tolist()
    if min(rows, columns) < _FEWEST or rows * columns > MOST_TILES:
        return None
    top, left = (first * pitch + (top, left)).tolist()
    return Lattice(left, top, pitch, columns, rows)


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
            thirds[tile, third, 1] = min(max(int(edge + pitch * (1 - 2 * _RIM) / 3), first + 1), length)
    return thirds


def _whole(across: "_Axis", down: "_Axis") -> Lattice | None:
    """Find the lattice, over the whole picture."""
    depths = np.array([min(abs(across.wave(p)), abs(down.wave(p))) for p in _PITCHES])
    if depths.max() < _CLEAR:
        return None
    rough = _PITCHES[depths.argmax()]
    # The two sides of a piece in a tile's middle make a wave of half the tile's pitch.
    doubles = _PITCHES[abs(_PITCHES / rough - 2) < 0.1]
    pieces = [min(abs(across.wave(p, True)), abs(down.wave(p, True))) for p in doubles]
    if doubled := max(pieces, default=0) >= 0.6 * depths.max():
        rough = doubles[np.argmax(pieces)]
    pitches = (rough * np.linspace(0.95, 1.05, 101)).tolist()
    pitch = max(pitches, key=lambda pitch: across.sharpness(pitch) + down.sharpness(pitch))
    (left, columns), (top, rows) = across.tiles(pitch, doubled), down.tiles(pitch, doubled)
    return Lattice(left, top, pitch, columns, rows)


class _Axis:
    """This looks at the cuts across the last axis of the changes."""

    def __init__(self, changes: np.ndarray) -> None:
        lines = changes.reshape(-1, changes.shape[-1])
        lines = lines[lines.any(1)].astype(np.float32)
        self._length = lines.shape[1]
        # Sums of products over any two windows come from these running sums.
        self._sums = np.pad((lines.T @ lines).astype(float).cumsum(0).cumsum(1), (1, 0))
        self._edges, self._rates = self._contrast(1), lines.sum(0) / lines.sum()
        used = np.flatnonzero(lines.any(0))
        self._span = used[-1] - used[0] + 1

    def _contrast(self, reach: int) -> np.ndarray:
        """Give Σ (changes just before the cut − changes just after it)², for each cut."""
        sums, cut = self._sums, np.arange(self._length + 1)
        start, end = np.maximum(cut - reach, 0), np.minimum(cut + reach, self._length)
        own = sums[start, start] + 4 * sums[cut, cut] + sums[end, end]
        return own - 4 * sums[start, cut] - 4 * sums[cut, end] + 2 * sums[start, end]

    def wave(self, pitch: float, pieces: bool = False) -> complex:
        """Give the depth and the phase of the contrast's rise and fall at this pitch.

        With `pieces`, it also counts that tiles change most in their middles.
        """
        if (_FEWEST - 0.5) * pitch > self._span:
            return 0
        contrast = self._contrast(round(pitch / 2))
        turns = np.exp(2j * np.pi * np.arange(len(contrast)) / pitch)
        middles = self._rates @ turns[:-1] * np.exp(1j * np.pi / pitch) if pieces else 0
        return complex(contrast @ turns / contrast.sum() - middles)

    def sharpness(self, pitch: float) -> float:
        """Tell how exactly the edges of the changes repeat at this pitch."""
        harmonics = _HARMONICS[_HARMONICS < pitch / 2, None]
        turns = np.exp(2j * np.pi * harmonics * np.arange(len(self._edges)) / pitch)
        return float((abs(turns @ self._edges / self._edges.sum()) ** 2).sum())

    def tiles(self, pitch: float, pieces: bool) -> tuple[float, int]:
        """Give where the first tile starts, and how many lie nearly whole in the picture."""
        first = (float(np.angle(self.wave(pitch, pieces))) / (2 * np.pi) + _OVERHANG) % 1 - _OVERHANG
        return first * pitch, int(self._length / pitch - first + _OVERHANG)


def _board(looks: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Give the board's first row and column, and those after its last.

    `looks` is (pictures, rows, columns, LOOK). The board starts as the largest patch of tiles that
    change. It then takes in each row or column beside it whose tiles look like its own.
    """
    from scipy import ndimage, spatial

    live = np.ptp(looks, axis=0).max(-1) > ALIKE
    labels, count = ndimage.label(live)
    if not count:
        return np.zeros(2, int), np.zeros(2, int)
    patch = labels == np.bincount(labels[live]).argmax()
    counts = patch.sum(1), patch.sum(0)
    # A score beside the board may join the patch, but fills little of its row or column.
    kept = [np.flatnonzero(count >= 0.4 * np.median(count[count > 0])) for count in counts]
    first, last = np.array([(k[0], k[-1] + 1) for k in kept]).T
    own = looks[:, first[0] : last[0], first[1] : last[1]].reshape(-1, LOOK)
    distances, _ = spatial.KDTree(np.unique(own, axis=0)).query(
        looks[-1], p=np.inf, distance_upper_bound=ALIKE
    )
    alike, before = np.isfinite(distances), None
    while before != (before := (*first, *last)):
        for axis, lines in enumerate((alike, alike.T)):
            fits = lines[:, first[1 - axis] : last[1 - axis]].mean(1) >= 0.7
            first[axis] -= first[axis] > 0 and fits[first[axis] - 1]
            last[axis] += last[axis] < len(fits) and fits[last[axis]]
    return first, last
