"""B-PRO (Talvitie and Bowling 2015): Basic, and the offsets between its features."""

from collections.abc import Sequence

import numpy as np

from spriterl.core.protocols import Sparse
from spriterl.encoders.basic import Basic, BasicSettings
from spriterl.encoders.offsets import Offsets


class Bpro(Basic):
    """Basic's ids come first, then the offsets'."""

    def __init__(
        self, settings: BasicSettings, shape: tuple[int, ...], rng: np.random.Generator
    ) -> None:
        super().__init__(settings, shape, rng)
        self._offsets = Offsets(self.tiling, start=self.size)
        self.size += self._offsets.size

    def features(self, records: Sequence[np.ndarray]) -> Sparse:
        strips = records[-1]
        return Sparse(np.concatenate((self.tiling.ids(strips), self._offsets.ids(strips, strips))))

    def describe(self, index: int) -> str:
        return (self.tiling if index < self.tiling.size else self._offsets).describe(index)
