"""DQN's input (Mnih et al., 2013): the last four frames, grey, at 84 × 84."""

from collections.abc import Sequence

import numpy as np
import PIL.Image

from spriterl.agents.deep.image import Image

SIDE = 84


class FrameStack(Image):
    """The newest frame is the last channel. Frames before the episode's start are black."""

    history = 4

    def picture(self, view: np.ndarray) -> np.ndarray:
        grey = PIL.Image.fromarray(view).convert("L")
        return np.asarray(grey.resize((SIDE, SIDE), PIL.Image.Resampling.BILINEAR))[..., None]

    def features(self, records: Sequence[np.ndarray]) -> np.ndarray:
        stack = np.zeros(self.shape, np.uint8)
        for channel, record in enumerate(records, self.history - len(records)):
            stack[..., channel] = self._code.expand(record)[..., 0]
        return stack
