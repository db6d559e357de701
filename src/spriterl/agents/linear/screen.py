"""The encoders of palette screens share a background, found in random play."""

from collections.abc import Iterable

import numpy as np

from spriterl.core.interfaces import Encoder, RandomStep, View
from spriterl.core.settings import Count, Settings
from spriterl.core.state import State
from spriterl.core.views import checked
from spriterl.perception.background import most_frequent


class ScreenSettings(Settings):
    fit_frames: Count = 12_000  # of random play; with 0 there is no background


class ScreenEncoder(Encoder):
    """Pixels that show the background are ignored. While there is none, every pixel counts."""

    view: View = "palette"
    fitted = True
    """This is false in an encoder that cannot work until it is fitted."""

    def __init__(self, settings: ScreenSettings, shape: tuple[int, ...]) -> None:
        self.shape = shape
        self.fit_frames = settings.fit_frames
        self.background: np.ndarray | None = None

    def fit(self, play: Iterable[RandomStep]) -> None:
        """Find the background, unless one has been given."""
        if self.background is None:
            self.background = most_frequent((step.view for step in play), self.shape)

    def behind(self, screen: np.ndarray) -> np.ndarray:
        """Give the background or, without one, a screen with no pixel in common with this one."""
        return ~screen if self.background is None else self.background

    def describe(self, index: int) -> str:
        """Describe a feature in words."""
        raise NotImplementedError

    def state(self) -> State:
        return {} if self.background is None else {"background": self.background}

    def restore(self, state: State) -> None:
        if "background" in state:
            self.background = checked(state["background"], "palette", self.shape, "background")
