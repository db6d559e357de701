"""Basic features (Bellemare et al. 2013): which colours each block of the screen holds."""

from collections.abc import Iterable, Sequence

import numpy as np
from pydantic import Field

from spriterl.core.protocols import Glimpse, Sparse, View
from spriterl.core.settings import Count, Settings
from spriterl.core.state import State
from spriterl.core.views import checked
from spriterl.encoders.tiling import Tiling
from spriterl.objects.background import most_frequent


class BasicSettings(Settings):
    block_width: int = Field(10, ge=1, le=1000)
    block_height: int = Field(15, ge=1, le=1000)
    background_frames: Count = 12_000  # of random play; with 0, every pixel counts


class Basic:
    """A record is the screen's strips. Until it is fitted there is no background."""

    Settings = BasicSettings
    view: View = "palette"
    history = 1
    colours = 128

    def __init__(
        self, settings: BasicSettings, shape: tuple[int, ...], rng: np.random.Generator
    ) -> None:
        self._shape = shape
        self.tiling = Tiling(shape, settings.block_width, settings.block_height, self.colours)
        self.background: np.ndarray | None = None
        self.size = self.tiling.size
        self.fit_frames = settings.background_frames

    def fit(self, play: Iterable[Glimpse]) -> None:
        self.background = most_frequent((glimpse.view for glimpse in play), self._shape)

    def reset(self) -> None:
        pass

    def observe(self, view: np.ndarray) -> np.ndarray:
        return self.tiling.strips(view, self.background)

    def features(self, records: Sequence[np.ndarray]) -> Sparse:
        return Sparse(self.tiling.ids(records[-1]))

    def describe(self, index: int) -> str:
        return self.tiling.describe(index)

    def state(self) -> State:
        return {} if self.background is None else {"background": self.background}

    def restore(self, state: State) -> None:
        if "background" in state:
            self.background = checked(state["background"], "palette", self._shape, "background")
