"""BASS (Bellemare et al. 2013): Basic in the eight SECAM colours, and each pair of those."""

from collections.abc import Sequence

import numpy as np

from spriterl.agents.linear.basic import Basic, BasicSettings
from spriterl.agents.linear.products import pair_count, pair_of, with_pairs
from spriterl.core.interfaces import Sparse


class Bass(Basic):
    """(a, b) is always on with (b, a), and (a, a) with a, so only pairs with a < b have ids."""

    colours = 8

    def __init__(
        self, settings: BasicSettings, shape: tuple[int, ...], rng: np.random.Generator
    ) -> None:
        super().__init__(settings, shape, rng)
        self.size += pair_count(self.tiling.size)

    def features(self, records: Sequence[np.ndarray]) -> Sparse:
        return Sparse(with_pairs(self.tiling.ids(records[-1]), self.tiling.size))

    def describe(self, index: int) -> str:
        factors = (index,) if index < self.tiling.size else pair_of(index - self.tiling.size)
        return ", and ".join(f"SECAM {self.tiling.describe(factor)}" for factor in factors)
