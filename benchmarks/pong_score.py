r"""B-PRO with Pong's score hidden, to test why the B-PRO paper's agent fails in that game.

spriterl train pong --agent benchmarks/pong_score.py:HiddenScore --protocol ale2013 \
    --set agent.epsilon=0.05 --set learner.gamma=0.999
"""

from collections.abc import Iterable
from typing import Any

import numpy as np

import spriterl
from spriterl.parts import Encoder, Settings


class HiddenScore(Encoder):
    """The features of `bpro`, on a screen whose top rows are black."""

    view = "palette"
    fit_frames = 12_000  # as in `bpro`

    class Settings(Settings):
        hidden_rows: int = 24  # the wall starts here; with 0 the agent is `bpro`

    def __init__(self, settings: Any, shape: tuple[int, ...], rng: np.random.Generator) -> None:
        super().__init__(settings, shape, rng)
        self.background = np.zeros(shape, np.uint8)
        self.bpro = spriterl.make_encoder("bpro", shape, self.background)

    def fit(self, play: Iterable[Any]) -> None:
        screens = np.array([self.hide(step.view) for step in play])
        commonest = np.apply_along_axis(lambda colours: np.bincount(colours).argmax(), 0, screens)
        self.restore({"background": commonest.astype(np.uint8)})

    def encode(self, picture: np.ndarray) -> np.ndarray:
        return self.bpro.encode(self.hide(picture))

    def hide(self, picture: np.ndarray) -> np.ndarray:
        picture = picture.copy()
        picture[: self.settings.hidden_rows] = 0
        return picture

    def state(self) -> dict[str, np.ndarray]:
        return {"background": self.background}

    def restore(self, state: dict[str, np.ndarray]) -> None:
        self.background = state["background"]
        self.bpro = spriterl.make_encoder("bpro", self.shape, self.background)
