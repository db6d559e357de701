"""Uniformly random play: the floor under every score, and the play that encoders are fitted on."""

import numpy as np

from spriterl.core.protocols import Actor, Agent, View
from spriterl.core.settings import Settings
from spriterl.core.state import State, pack, unpack


class RandomAgent(Agent, Actor):
    """The one agent with no encoder and no learner."""

    Settings = Settings
    fit_frames = 0
    warm_up = 0

    def __init__(self, actions: int, view: View, rng: np.random.Generator) -> None:
        self.view = view
        self._actions = actions
        self._rng = rng

    def reset(self) -> None:
        pass

    def act(self, view: np.ndarray, reward: float) -> int:
        return int(self._rng.integers(self._actions))

    def finish(self, view: np.ndarray, reward: float, terminated: bool) -> None:
        pass

    def player(self, rng: np.random.Generator) -> Actor:
        return RandomAgent(self._actions, self.view, rng)

    def state(self) -> State:
        return {"rng": pack(self._rng.bit_generator.state)}

    def restore(self, state: State) -> None:
        self._rng.bit_generator.state = unpack(state["rng"])
