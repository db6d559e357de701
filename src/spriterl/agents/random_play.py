"""Blind play is the floor under every score. Encoders are fitted on its random kind."""

import copy

import numpy as np

from spriterl.core.interfaces import Actor, Agent, Stochastic
from spriterl.core.settings import Settings


class RandomAgent(Stochastic, Agent, Actor):
    """It has no encoder and no learner."""

    looks = False

    def __init__(
        self, settings: Settings, shape: tuple[int, ...], actions: int, rng: np.random.Generator
    ) -> None:
        self._actions, self._rng = actions, rng

    def act(self, view: np.ndarray, reward: float) -> int:
        return int(self._rng.integers(self._actions))

    def player(self, rng: np.random.Generator) -> Actor:
        player = copy.copy(self)
        player._rng = rng
        return player


class HeldAction(Actor):
    """It takes one action for a whole episode."""

    looks = False

    def __init__(self, action: int) -> None:
        self._action = action

    def act(self, view: np.ndarray, reward: float) -> int:
        return self._action
