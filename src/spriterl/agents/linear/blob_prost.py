"""Blob-PROST (Liang et al. 2016): B-PROST over blobs of one colour, on a fine grid."""

import numpy as np
from pydantic import Field

from spriterl.agents.linear.basic import BasicSettings
from spriterl.agents.linear.bprost import Bprost
from spriterl.core.settings import Count
from spriterl.perception.blobs import IGNORED, find_blobs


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
