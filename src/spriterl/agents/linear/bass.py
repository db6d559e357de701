"""BASS (Bellemare et al. 2013) is Basic in the eight SECAM colours, and each pair of those."""

import math
from collections.abc import Sequence

import numpy as np

from spriterl.agents.linear.basic import Basic, BasicSettings
from spriterl.core.interfaces import Sparse
from spriterl.core.kernels import kernel


class Bass(Basic):
    """(a, b) is always on with (b, a), and (a, a) with a, so only pairs with a < b have ids."""

    colours = 8

    def __init__(
        self, settings: BasicSettings, shape: tuple[int, ...], rng: np.random.Generator
    ) -> None:
        super().__init__(settings, shape, rng)
        self.size += _pair_count(self.tiling.size)

    def features(self, records: Sequence[np.ndarray]) -> Sparse:
        return Sparse(_with_pairs(self.tiling.ids(records[-1]), self.tiling.size))

    def describe(self, index: int) -> str:
        factors = (index,) if index < self.tiling.size else _pair_of(index - self.tiling.size)
        return ", and ".join(f"SECAM {self.tiling.describe(factor)}" for factor in factors)


def _pair_count(features: int) -> int:
    return features * (features - 1) // 2


def _pair_of(number: int) -> tuple[int, int]:
    """Give the features a < b of the pair with this number, which is b (b - 1) / 2 + a."""
    b = (1 + math.isqrt(1 + 8 * number)) // 2
    return number - _pair_count(b), b


@kernel
def _with_pairs(ids: np.ndarray, start: int) -> np.ndarray:
    """Give `ids`, which are sorted, and then `start` + the number of each pair of them."""
    n = len(ids)
    out = np.empty(n + n * (n - 1) // 2, np.int64)
    out[:n] = ids
    for j in range(1, len(ids)):
        first = start + ids[j] * (ids[j] - 1) // 2
        for i in range(j):
            out[np.uint64(n + i)] = first + ids[i]
        n += j
    return out
