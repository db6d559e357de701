"""B-PRO (Talvitie and Bowling 2015): Basic, and the offsets between its features."""

from collections.abc import Sequence

import numpy as np

from spriterl.agents.linear.basic import Basic, BasicSettings
from spriterl.agents.linear.offsets import Offsets
from spriterl.agents.linear.pooled import POOLS, PooledOffsets
from spriterl.core.interfaces import Sparse


class BproSettings(BasicSettings):
    """The extensions of the paper's section 5.1. Its finer grid is blocks of 5 × 10."""

    row_offsets: bool = False
    column_offsets: bool = False
    sign_offsets: bool = False
    direction_offsets: bool = False


class Bpro(Basic):
    """Basic's ids come first, then the offsets', then those of any extensions."""

    Settings = BproSettings

    def __init__(
        self, settings: BproSettings, shape: tuple[int, ...], rng: np.random.Generator
    ) -> None:
        super().__init__(settings, shape, rng)
        self._offsets = Offsets(self.tiling, start=self.size)
        pools = [pool for pool in POOLS if getattr(settings, f"{pool}_offsets")]
        self._pooled = PooledOffsets(self._offsets, pools) if pools else None
        self.size = (self._pooled or self._offsets).end

    def features(self, records: Sequence[np.ndarray]) -> Sparse:
        ids = self._offsets.after_blocks(records[-1])
        return Sparse(self._pooled.after(ids) if self._pooled else ids)

    def describe(self, index: int) -> str:
        if self._pooled and index >= self._offsets.end:
            return self._pooled.describe(index)
        return (self.tiling if index < self.tiling.size else self._offsets).describe(index)
