"""The extensions of the B-PRO paper's section 5.1: offset features, max-pooled.

As in the paper, each ordered pair of colours has its own features. A zero offset has a positive
sign, and no direction.
"""

from collections.abc import Callable, Sequence

import numpy as np

from spriterl.agents.linear.offsets import Offsets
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
"""The pools that the offset (i, j) falls into, named in words."""


class PooledOffsets:
    """An id is start + (k₁ × colours + k₂) × pools + the pool's number."""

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
        """`ids`, which are sorted, and then the pools of the offset features among them."""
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
