"""Agents and encoders for use outside a run. They check what users pass; the inner parts do not."""

import operator

import numpy as np

from spriterl.agents.policy import Sight
from spriterl.core.errors import SpriterlError
from spriterl.core.protocols import Actor, Sparse, View
from spriterl.core.views import checked
from spriterl.encoders.basic import Basic
from spriterl.games import palette


class TrainedAgent:
    """What `spriterl.load` gives. It plays as in `spriterl eval`, and learns nothing."""

    def __init__(self, player: Actor, shapes: dict[View, tuple[int, ...]]) -> None:
        self._player, self._shapes = player, shapes
        player.reset()

    def reset(self) -> None:
        """Call this before each episode."""
        self._player.reset()

    def act(self, observation: np.ndarray) -> int:
        """The action for an observation from `spriterl.make_env`."""
        view = self._player.view
        if view == "rgb" and np.shape(observation) == self._shapes["palette"]:
            observation = palette.to_rgb(self._checked(observation, "palette"))
        elif view == "palette" and np.shape(observation) == self._shapes["rgb"]:
            observation = palette.quantise(self._checked(observation, "rgb"))
        return self._player.act(self._checked(observation, view), 0.0)

    def _checked(self, observation: np.ndarray, view: View) -> np.ndarray:
        return checked(observation, view, self._shapes[view], "observation")


class ScreenEncoder:
    """What `spriterl.make_encoder` gives."""

    def __init__(self, encoder: Basic, shape: tuple[int, ...]) -> None:
        self._encoder, self._shape = encoder, shape
        self._sight = Sight(encoder)

    @property
    def size(self) -> int:
        """The number of features."""
        return self._encoder.size

    def encode(self, screen: np.ndarray) -> np.ndarray:
        """The distinct indices of the features that are on, for a screen of ALE palette bytes."""
        features = self._sight.see(checked(screen, "palette", self._shape))
        assert isinstance(features, Sparse)
        return features.ids

    def describe(self, index: int) -> str:
        """A feature in words."""
        if not 0 <= operator.index(index) < self.size:
            raise SpriterlError(f"there is no feature {index}; they are 0 to {self.size - 1}")
        return self._encoder.describe(int(index))

    def reset(self) -> None:
        """Call this between episodes."""
        self._sight.reset()
