"""B-PROST (Liang et al. 2016): B-PRO, and offsets from the last decision's blocks to this one's."""

from collections.abc import Sequence

import numpy as np

from spriterl.agents.linear.basic import Basic, BasicSettings
from spriterl.agents.linear.offsets import Offsets
from spriterl.core.interfaces import Sparse


class Bprost(Basic):
    """The ids of B-PRO come first. An episode's first screen has no time offsets."""

    history = 2

    def __init__(
        self, settings: BasicSettings, shape: tuple[int, ...], rng: np.random.Generator
    ) -> None:
        super().__init__(settings, shape, rng)
        self._space = Offsets(self.tiling, start=self.size)
        self._time = Offsets(self.tiling, start=self._space.end, ordered=True)
        self.size = self._time.end

    def features(self, records: Sequence[np.ndarray]) -> Sparse:
        now = records[-1]
        ids = self._space.after_blocks(now)
        return Sparse(self._time.after(ids, records[-2], now) if len(records) > 1 else ids)

    def describe(self, index: int) -> str:
        if index < self.tiling.size:
            return self.tiling.describe(index)
        return (self._space if index < self._space.end else self._time).describe(index)
