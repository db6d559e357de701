"""B-PRO (Talvitie and Bowling 2015) is Basic, and the offsets between its features.

B-PROST (Liang et al. 2016) adds offsets from the last decision's blocks to this one's. Their
Blob-PROST is B-PROST over blobs of one colour, on a fine grid.
"""

from collections.abc import Sequence

import numpy as np
from pydantic import Field

from spriterl.agents.linear.basic import Basic, BasicSettings
from spriterl.agents.linear.offsets import POOLS, Offsets, PooledOffsets
from spriterl.core.interfaces import Sparse
from spriterl.core.settings import Count
from spriterl.perception.blobs import IGNORED, find_blobs


class BproSettings(BasicSettings):
    """These are the extensions of the paper's section 5.1. Its finer grid is blocks of 5 × 10."""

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


class BlobProstSettings(BasicSettings):
    fit_frames: Count = 0  # the paper removes no background
    block_width: int = Field(4, ge=1, le=1000)
    block_height: int = Field(7, ge=1, le=1000)
    reach: int = Field(6, ge=1, le=32)  # pixels this near, across and down, join one blob


class BlobProst(Bprost):
    """A blob counts as one pixel of its colour, at the centre of its box."""

    Settings = BlobProstSettings

    def __init__(
        self, settings: BlobProstSettings, shape: tuple[int, ...], rng: np.random.Generator
    ) -> None:
        super().__init__(settings, shape, rng)
        self._reach = settings.reach

    def observe(self, view: np.ndarray) -> np.ndarray:
        colours = view >> 1
        if self.background is not None:
            colours[colours == self.background >> 1] = IGNORED
        return self.tiling.strips_of_boxes(find_blobs(colours, self._reach).boxes)

    def describe(self, index: int) -> str:
        return super().describe(index).replace("colour", "a blob of colour")
