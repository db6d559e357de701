"""OPT reads the L × L × K grid of section III-A (Chen, Yuan and Li, 2019), of true objects."""

from collections.abc import Sequence

import numpy as np
from pydantic import Field

from spriterl.agents.deep.dense import DenseEncoder
from spriterl.core.errors import SpriterlError
from spriterl.core.interfaces import View
from spriterl.core.settings import Settings


class GridSettings(Settings):
    cells: int = Field(10, ge=1, le=40)  # L
    classes: int = Field(20, ge=2, le=128)  # K


class TrueGridSettings(GridSettings):
    extent: int = Field(160, ge=1, le=4096)
    """This is the side of the picture in pixels, which a list of objects does not tell."""


class TrueGrid(DenseEncoder):
    """Element (i, j, k) is on where the centre of an object of kind k lies in cell (i, j).

    A record is the grid, a bit to an element.
    """

    Settings = TrueGridSettings
    view: View = "objects"
    binary = True

    def __init__(
        self, settings: TrueGridSettings, shape: tuple[int, ...], rng: np.random.Generator
    ) -> None:
        self.shape = (settings.cells, settings.cells, settings.classes)
        self.size = settings.cells**2 * settings.classes
        self._extent = settings.extent

    def observe(self, view: np.ndarray) -> np.ndarray:
        cells, _, classes = self.shape
        objects = view[view[:, 0] >= 0].astype(np.intp)
        kinds = objects[:, 0]
        if (kind := kinds.max(initial=0)) >= classes:
            raise SpriterlError(
                f"the game has objects of kind {kind}, so encoder.classes must be over {kind}"
            )
        centres = objects[:, 1:3] + objects[:, 3:5] // 2
        columns, rows = (centres * cells // self._extent).clip(0, cells - 1).T
        grid = np.zeros(self.shape, bool)
        grid[rows, columns, kinds] = True
        return np.packbits(grid)

    def features(self, records: Sequence[np.ndarray]) -> np.ndarray:
        return np.unpackbits(records[-1], count=self.size).view(bool).reshape(self.shape)
