"""Basic features (Bellemare et al. 2013) say which colours each block of the screen holds."""

from collections.abc import Sequence

import numpy as np
from pydantic import Field

from spriterl.agents.linear.screen import ScreenEncoder, ScreenSettings
from spriterl.agents.linear.tiling import Tiling
from spriterl.core.interfaces import Sparse


class BasicSettings(ScreenSettings):
    block_width: int = Field(10, ge=1, le=1000)
    block_height: int = Field(15, ge=1, le=1000)


class Basic(ScreenEncoder):
    """A record is the screen's strips. Encoders that build on Basic put their ids after its."""

    Settings: type[BasicSettings] = BasicSettings
    colours = 128

    def __init__(
        self, settings: BasicSettings, shape: tuple[int, ...], rng: np.random.Generator
    ) -> None:
        super().__init__(settings, shape)
        self.tiling = Tiling(shape, settings.block_width, settings.block_height, self.colours)
        self.size = self.tiling.size

    def observe(self, view: np.ndarray) -> np.ndarray:
        return self.tiling.strips(view, self.behind(view))

    def features(self, records: Sequence[np.ndarray]) -> Sparse:
        return Sparse(self.tiling.ids(records[-1]))

    def describe(self, index: int) -> str:
        return self.tiling.describe(index)
