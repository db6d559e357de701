"""Colour patches are sketched by tug-of-war hashing (Bellemare, Veness and Bowling 2012).

For each block and patch size, a binary feature says that some square of that size, with its upper
left corner in the block, shows a certain pattern. There are far too many such features to list.
Each is hashed to a bucket and a sign, and a bucket's value is the sum of its features' signs.
"""

from collections.abc import Sequence

import numpy as np
from pydantic import Field

from spriterl.agents.linear.basic import BasicSettings
from spriterl.agents.linear.screen import ScreenEncoder
from spriterl.core.interfaces import Sparse
from spriterl.core.kernels import kernel

_SIDE = 4  # of the largest patch: 16 pixels of 4 bits fill a word


class SketchSettings(BasicSettings):
    block_width: int = Field(10, ge=1, le=100)
    block_height: int = Field(15, ge=1, le=100)
    patch: int = Field(_SIDE, ge=1, le=_SIDE)  # squares of 1 to this many pixels a side
    buckets: int = Field(1 << 16, ge=1, le=1 << 24)


class Sketch(ScreenEncoder):
    """A record is (2, n): the buckets whose values are not zero, and those values."""

    Settings = SketchSettings

    def __init__(
        self, settings: SketchSettings, shape: tuple[int, ...], rng: np.random.Generator
    ) -> None:
        super().__init__(settings, shape)
        self._settings = settings
        self.size = settings.buckets
        self._sums = np.zeros(settings.buckets, np.int32)

    def observe(self, view: np.ndarray) -> np.ndarray:
        settings = self._settings
        lines = _lines(view, self.behind(view))
        hashes = _hashes(lines, settings.block_width, settings.block_height, settings.patch)
        return _tug_of_war(hashes, self._sums)

    def features(self, records: Sequence[np.ndarray]) -> Sparse:
        buckets, values = records[-1]
        return Sparse(buckets.astype(np.int64), values.astype(np.float32))

    def describe(self, index: int) -> str:
        return f"the signs of the blocks' colour patches that hash to bucket {index}, added up"


@kernel
def _lines(screen: np.ndarray, background: np.ndarray) -> np.ndarray:
    """Pack each pixel and the three to its right, 4 bits each, and add three more rows of zeros.

    A pixel is 8 + its SECAM colour, or 0 if it shows the background or is off the screen.
    """
    height, width = screen.shape
    lines = np.zeros((height + _SIDE - 1, width), np.uint16)
    row = np.zeros(width + _SIDE - 1, np.uint16)
    for y in range(height):
        for x in range(width):
            row[x] = (screen[y, x] >> 1 & 7 | 8) * (screen[y, x] ^ background[y, x] > 1)
        for x in range(width):
            lines[y, x] = row[x] | row[x + 1] << 4 | row[x + 2] << 8 | row[x + 3] << 12
    return lines


@kernel
def _mix(x: np.uint64) -> np.uint64:
    """SplitMix64's finaliser is one to one, and each input bit moves every output bit."""
    x = (x ^ x >> np.uint64(30)) * np.uint64(0xBF58476D1CE4E5B9)
    x = (x ^ x >> np.uint64(27)) * np.uint64(0x94D049BB133111EB)
    return x ^ x >> np.uint64(31)


@kernel
def _hashes(lines: np.ndarray, width: int, height: int, patch: int) -> np.ndarray:
    """Give a hash of each distinct (block, size, pattern). A patch of background alone has none.

    A pattern is 16 bits for each of its rows. Sizes are tried from the largest down: if that
    pattern has been met in the block, so have those in its corner.
    """
    rows, columns = len(lines) - _SIDE + 1, lines.shape[1]
    corners = np.array([0xF, 0xFF_00FF, 0xFFF_0FFF_0FFF, -1]).view(np.uint64)
    slots = 1024
    while slots < 2 * patch * width * height:
        slots *= 2
    owners, met = np.zeros(slots, np.int64), np.empty(slots, np.uint64)  # a set for each block
    last = np.uint64(slots - 1)
    squares = np.empty(width * height, np.uint64)
    hashes = np.empty(patch * rows * columns, np.uint64)
    n = block = 0
    for top in range(0, rows, height):
        for left in range(0, columns, width):
            block += 1
            count, before = 0, np.int64(0)
            for y in range(np.uint64(top), np.uint64(min(top + height, rows))):
                y1, y2, y3 = y + np.uint64(1), y + np.uint64(2), y + np.uint64(3)
                for x in range(np.uint64(left), np.uint64(min(left + width, columns))):
                    square = np.int64(lines[y, x] | lines[y1, x] << 16)
                    square |= np.int64(lines[y2, x] << 32 | lines[y3, x] << 48)
                    squares[np.uint64(count)] = square
                    count += (square != 0) & (square != before)
                    before = square
            for k in range(count):
                for size in range(patch - 1, -1, -1):
                    pattern = squares[k] & corners[size]
                    if pattern == 0:
                        break
                    key = _mix(_mix(pattern) + np.uint64(_SIDE * block + size))
                    slot = key & last
                    while owners[slot] == block and met[slot] != key:
                        slot = slot + np.uint64(1) & last
                    if owners[slot] == block:
                        break
                    owners[slot], met[slot], hashes[n] = block, key, key
                    n += 1
    return hashes[:n]


@kernel
def _tug_of_war(hashes: np.ndarray, sums: np.ndarray) -> np.ndarray:
    """A hash's upper half picks the bucket, and its lowest bit the sign. `sums` is left zero."""
    buckets = (hashes >> np.uint64(32)) * np.uint64(len(sums)) >> np.uint64(32)
    for i in range(len(hashes)):
        sums[buckets[i]] += 2 * np.int64(hashes[i] & np.uint64(1)) - 1
    record = np.empty((2, len(hashes)), np.int32)
    n = 0
    for bucket in buckets:
        record[0, n], record[1, n] = bucket, sums[bucket]
        n += sums[bucket] != 0
        sums[bucket] = 0
    return record[:, :n].copy()
