"""An encoder for use outside a run. It checks what users pass; the inner parts do not."""

import operator
from collections.abc import Iterable
from itertools import chain
from typing import Any, Self

import numpy as np

from spriterl.core.errors import SpriterlError
from spriterl.core.interfaces import RandomStep, Sparse
from spriterl.core.views import checked
from spriterl.rl.policy import Sight
from spriterl.run.calibration import RandomPlay
from spriterl.run.config.config import new_config


class FeatureEncoder:
    """What `spriterl.make_encoder` gives."""

    def __init__(self, name: str, encoder: Any) -> None:
        self._name, self._encoder = name, encoder
        self._given_background = encoder.background
        self._sight = Sight(encoder)
        self._last: Sparse | None = None

    @property
    def size(self) -> int:
        """The number of features."""
        return self._encoder.size

    def fit(
        self, source: str | Iterable[np.ndarray], protocol: str | None = None, *, seed: int = 0
    ) -> Self:
        """Fit to random play in a game, given by its name, or to screens. Returns the encoder.

        This finds the background, unless one was given, and all else that `disco` and `caf` need.
        """
        encoder = self._encoder
        if isinstance(source, str):
            config = new_config(
                {"game": source, "agent": "random", "protocol": protocol, "seed": seed}
            )
            play: Iterable[RandomStep] = RandomPlay(
                config, "palette", encoder.fit_frames, show=False
            )
        else:
            play = (RandomStep(screen, number == 0) for number, screen in enumerate(source))
        steps = (step._replace(view=self._checked(step.view)) for step in play)
        if (first := next(steps, None)) is None:
            raise SpriterlError("there are no screens to fit to; pass some, or a game's name")
        if encoder.fit_frames:
            before, encoder.background = encoder.background, self._given_background
            try:
                encoder.fit(chain([first], steps))
            except BaseException:
                encoder.background = before
                raise
        self.reset()
        return self

    def encode(self, screen: np.ndarray) -> np.ndarray:
        """The distinct indices of the features that are on, for a screen of ALE palette bytes."""
        if not self._encoder.fitted:
            raise SpriterlError(
                f"{self._name} must be fitted before it encodes; call encoder.fit(game) "
                "with the game's name, as in encoder.fit('pong')"
            )
        features = self._sight.see(self._checked(screen))
        assert isinstance(features, Sparse)
        self._last = features
        return features.ids.copy()  # the original is a slice, which would keep a large buffer alive

    def values(self) -> np.ndarray:
        """The values of the features that `encode` last gave: all 1, except in `sketch`."""
        if self._last is None:
            raise SpriterlError("there are no values yet; call encode(screen) first")
        ids, values = self._last
        return np.ones(len(ids), np.float32) if values is None else values

    def describe(self, index: int) -> str:
        """A feature in words."""
        if not 0 <= operator.index(index) < self.size:
            raise SpriterlError(f"there is no feature {index}; they are 0 to {self.size - 1}")
        return self._encoder.describe(int(index))

    def reset(self) -> None:
        """Call this between episodes."""
        self._sight.reset()

    def _checked(self, screen: np.ndarray) -> np.ndarray:
        return checked(screen, "palette", self._encoder.shape)
