"""An offset says that colour k₁ has colour k₂ at block offset (i, j), anywhere on the screen.

An offset's number is (j + rows - 1) × (2 columns - 1) + i + columns - 1, for i blocks to the
right and j down. Within one screen, (k₁, k₂, i, j) and (k₂, k₁, -i, -j) are always on together,
so only the one with k₁ < k₂ has an id or, for equal colours, the one from (0, 0) onward.
"""

from collections.abc import Callable, Sequence

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from spriterl.agents.linear.tiling import Tiling, block_ids
from spriterl.core.kernels import kernel

POOLS: dict[str, Callable[[int, int], list[str]]] = {
    "row": lambda i, j: [f"at row offset {j}"],
    "column": lambda i, j: [f"at column offset {i}"],
    "sign": lambda i, j: [f"at offsets with the signs ({'+-'[i < 0]}, {'+-'[j < 0]})"],
    "direction": lambda i, j: [
        word
        for word, holds in (
            ("above it", j < 0),
            ("below it", j > 0),
            ("to its left", i < 0),
            ("to its right", i > 0),
        )
        if holds
    ],
}
"""Each entry names in words the pools that the offset (i, j) falls into."""


class Offsets:
    """These are the offset features of a tiling, with ids from `start`.

    With `ordered`, the two colours come from different screens, and every pair has its own ids.
    """

    def __init__(self, tiling: Tiling, start: int, ordered: bool = False) -> None:
        self._grid = (tiling.rows, tiling.columns)
        self._ordered = ordered
        self.colours = tiling.colours
        self.count = (2 * tiling.rows - 1) * (2 * tiling.columns - 1)
        skipped = np.zeros(self.colours, np.int64)
        if not ordered:
            skipped += np.arange(self.colours) * self.count + self.count // 2
        self._ends = start + np.cumsum(self.colours * self.count - skipped)
        self.origins = self._ends - self.colours * self.count
        """An id is origins[k₁] + k₂ × count + the offset's number."""
        self.start, self.end = start, int(self._ends[-1])

    def after_blocks(self, strips: np.ndarray) -> np.ndarray:
        """Give the tiling's ids for one screen, and then the offsets within it."""
        return _blocks_and_offsets(strips, self.origins, *self._grid)

    def after(self, ids: np.ndarray, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        """Give `ids`, and then the offsets from the strips `first` to `second`, sorted."""
        return _offsets(ids, first, second, self.origins, self._grid, self._ordered)

    def as_pair(self, offset: int) -> tuple[int, int]:
        """Give the (i, j) of an offset's number."""
        rows, columns = self._grid
        j, i = divmod(offset, 2 * columns - 1)
        return i - columns + 1, j - rows + 1

    def describe(self, index: int) -> str:
        k1 = int(np.searchsorted(self._ends, index, side="right"))
        k2, offset = divmod(index - int(self.origins[k1]), self.count)
        i, j = self.as_pair(offset)
        earlier = " of the last decision" if self._ordered else ""
        return f"colour {k1}{earlier} has colour {k2} at offset ({i}, {j}): {_in_words(i, j)}"


def _in_words(i: int, j: int) -> str:
    """Describe an offset of i blocks to the right and j down."""
    across = f"{abs(i)} {'right' if i > 0 else 'left'}" if i else ""
    down = f"{abs(j)} {'down' if j > 0 else 'up'}" if j else ""
    return " and ".join(filter(None, (across, down))) or "the same block"


@kernel
def _blocks_and_offsets(
    strips: np.ndarray, origins: np.ndarray, rows: int, columns: int
) -> np.ndarray:
    blocks = block_ids(strips, rows, columns)
    return _offsets(blocks, strips, strips, origins, (rows, columns), np.bool_(False))


@kernel
def _groups(strips: np.ndarray) -> np.ndarray:
    """Find where each colour's strips begin, and where the last one's end."""
    starts = np.empty(len(strips) + 1, np.int64)
    n = 0
    for i in range(len(strips)):
        if i == 0 or strips[i, 0] != strips[i - 1, 0]:
            starts[n] = i
            n += 1
    starts[n] = len(strips)
    return starts[: n + 1]


@kernel
def _offsets(
    head: np.ndarray,
    first: np.ndarray,
    second: np.ndarray,
    origins: np.ndarray,
    grid: tuple[int, int],
    ordered: bool,
) -> np.ndarray:
    """For each pair of colours, the second's masks are shifted by each block of the first.

    Bit d of right[j + rows - 1] is the offset (d, j), and bit 63 - d of left is (-d, j).
    """
    rows, columns = grid
    width = 2 * columns - 1
    count = (2 * rows - 1) * width
    starts1, starts2 = _groups(first), _groups(second)
    pairs = (len(starts1) - 1) * (len(starts2) - 1)
    ids = np.empty(len(head) + min(pairs * count, len(first) * len(second) * width), np.int64)
    left, right = np.zeros(2 * rows - 1, np.int64), np.zeros(2 * rows - 1, np.int64)
    n = len(head)
    for i in range(n):
        ids[i] = head[i]
    for g1 in range(len(starts1) - 1):
        a0, a1 = starts1[g1], starts1[g1 + 1]
        for g2 in range(0 if ordered else g1, len(starts2) - 1):
            b0, b1 = starts2[g2], starts2[g2 + 1]
            for a in range(a0, a1):
                blocks, up = first[a, 2], rows - 1 - first[a, 1]
                while blocks:
                    column = trailing_zeros(blocks)
                    blocks &= blocks - 1
                    for b in range(b0, b1):
                        j = np.uint64(second[b, 1] + up)
                        right[j] |= second[b, 2] >> column
                        left[j] |= second[b, 2] << 63 - column
            origin = origins[first[a0, 0]] + second[b0, 0] * count + columns - 1
            mirrored = not ordered and g1 == g2
            low = second[b0, 1] - first[a1 - 1, 1] + rows - 1
            for row in range(low, second[b1 - 1, 1] - first[a0, 1] + rows):
                lefts, rights = left[row] & 0x7FFFFFFFFFFFFFFF, right[row]
                left[row] = right[row] = 0
                if mirrored and row < rows:
                    lefts = 0
                    if row < rows - 1:
                        continue
                while lefts:
                    ids[n] = origin + row * width + trailing_zeros(lefts) - 63
                    lefts &= lefts - 1
                    n += 1
                while rights:
                    ids[n] = origin + row * width + trailing_zeros(rights)
                    rights &= rights - 1
                    n += 1
    return ids[:n]


class PooledOffsets:
    """These extensions, of the B-PRO paper's section 5.1, are offset features max-pooled.

    As in the paper, each ordered pair of colours has its own features. A zero offset has a positive
    sign, and no direction. An id is start + (k₁ × colours + k₂) × pools + the pool's number.
    """

    def __init__(self, offsets: Offsets, kinds: Sequence[str]) -> None:
        self._offsets = offsets
        numbers: dict[str, int] = {}
        self._pools = np.full((offsets.count, len(POOLS) + 1), -1)  # two directions at most
        for offset, row in enumerate(self._pools):
            names = [name for kind in kinds for name in POOLS[kind](*offsets.as_pair(offset))]
            row[: len(names)] = [numbers.setdefault(name, len(numbers)) for name in names]
        self._names = list(numbers)
        self._on = np.zeros((offsets.colours, offsets.colours, len(numbers)), np.bool_)
        self.end = offsets.end + self._on.size

    def after(self, ids: np.ndarray) -> np.ndarray:
        """Give `ids`, which are sorted, and then the pools of the offset features among them."""
        offsets = self._offsets
        pooled = _pool(ids[ids >= offsets.start], offsets.origins, self._pools, self._on)
        return np.concatenate((ids, offsets.end + pooled))

    def describe(self, index: int) -> str:
        k1, k2, pool = np.unravel_index(index - self._offsets.end, self._on.shape)
        return f"colour {k1} has colour {k2} {self._names[pool]}"


@kernel
def _pool(ids: np.ndarray, origins: np.ndarray, pools: np.ndarray, on: np.ndarray) -> np.ndarray:
    """Each id stands for its mirror image too. `on` is all False between calls."""
    colours, count, flags = len(origins), len(pools), on.ravel()
    found = np.empty(min(2 * len(ids) * pools.shape[1], len(flags)), np.int64)
    n = k1 = 0
    for index in ids:
        while index >= origins[k1] + colours * count:
            k1 += 1
        k2, offset = divmod(index - origins[k1], count)
        for pair, place in ((k1 * colours + k2, offset), (k2 * colours + k1, count - 1 - offset)):
            for k in range(pools.shape[1]):
                feature = pair * on.shape[2] + pools[place, k]
                if pools[place, k] >= 0 and not flags[feature]:
                    flags[feature], found[n] = True, feature
                    n += 1
    flags[found[:n]] = False
    return found[:n]
