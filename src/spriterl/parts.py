"""What an encoder or an agent of your own is built on. `spriterl.register` gives it a name."""

import copy
from abc import abstractmethod
from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from spriterl.core import interfaces
from spriterl.core.attributes import AttributeSaver, independent_copy
from spriterl.core.errors import SpriterlError
from spriterl.core.settings import Settings
from spriterl.core.state import State, compress

__all__ = ["Agent", "Encoder", "Settings"]


class _OwnPart(interfaces.Part):
    """Unless it has a `state` and a `restore` of its own, its attributes are saved."""

    settings: Any
    fit_frames: int

    def built(self) -> None:
        self.fit_frames = getattr(self.settings, "fit_frames", self.fit_frames)
        if self._has_own_state and type(self).restore is _OwnPart.restore and self.state():
            raise SpriterlError(f"{type(self).__name__} has state(), and lacks restore(state)")
        self._spriterl_saver = AttributeSaver(self)

    @property
    def _has_own_state(self) -> bool:
        return type(self).state is not _OwnPart.state

    def state(self) -> State:
        return self._spriterl_saver.state(self)

    def restore(self, state: State) -> None:
        self._spriterl_saver.restore(self, state)

    def episode_state(self) -> State:
        return {} if self._has_own_state else self.state()

    def restore_episode(self, state: State) -> None:
        self._spriterl_saver.restore(self, state)


class Encoder(_OwnPart, interfaces.Encoder):
    """Turns a picture into the features that are on. Sarsa(λ) learns from them, by default.

    The picture is the game's own, or else as the class attribute `view` says: "rgb" or "palette".
    """

    _spriterl_original: Any = None
    _spriterl_rounds = 0

    def __init__(self, settings: Any, shape: tuple[int, ...], rng: np.random.Generator) -> None:
        self.settings, self.shape, self.rng = settings, shape, rng

    @abstractmethod
    def encode(self, picture: np.ndarray) -> ArrayLike:
        """Whole numbers from 0 to 2⁶³ − 1, one for each feature that is on."""

    def observe(self, view: np.ndarray) -> np.ndarray:
        self._spriterl_view = view
        ids = np.unique(np.asarray(self.encode(view)))
        if len(ids) and not (ids.dtype.kind in "iu" and 0 <= ids[0] <= ids[-1] < 2**63):
            raise SpriterlError(
                f"{type(self).__name__}.encode should give the numbers of the features that are "
                f"on, from 0 up, and gave {ids.dtype} values from {ids[0]} to {ids[-1]}"
            )
        return ids.astype(np.int64)

    def features(self, records: Sequence[np.ndarray]) -> interfaces.Sparse:
        return interfaces.Sparse(records[-1])

    def training_fork(self) -> Self:
        """It trains as itself, so what it learns in `encode` is kept."""
        self.reset()
        return self

    def fork(self, collecting: bool = False) -> Self:
        fork = independent_copy(self)
        fork._spriterl_original, fork._spriterl_rounds = (self if collecting else None), 0
        fork.reset()
        return fork

    def statistics(self) -> State:
        """What several copies learn in `encode` cannot be merged, so that is refused."""
        if original := self._spriterl_original:
            self._spriterl_rounds += 1
            due = self._spriterl_rounds.bit_count() == 1  # ever more seldom
            if due and self._behaviour(self) != self._behaviour(original):
                raise SpriterlError(
                    f"{type(self).__name__} keeps something from encode that reset() does not "
                    "clear, and this learner plays copies that cannot share it; clear it, or "
                    "learn it in fit, or use learner.name=sarsa"
                )
        return {}

    def _behaviour(self, encoder: Self) -> tuple[bytes, bytes]:
        """Its own state at an episode's start, and what it then makes of our last picture."""
        fresh = encoder.fork()
        fresh.rng = np.random.default_rng(0)
        state = fresh.state() if self._has_own_state else {}
        return compress(state).tobytes(), fresh.observe(self._spriterl_view).tobytes()


class Agent(_OwnPart, interfaces.Agent, interfaces.Actor):
    """Chooses actions from 0 to `actions` - 1 in `act`, and learns while `learning` is true.

    A test plays a shallow copy.
    """

    def __init__(
        self, settings: Any, shape: tuple[int, ...], actions: int, rng: np.random.Generator
    ) -> None:
        self.settings, self.shape, self.actions, self.rng = settings, shape, actions, rng
        self.learning = True

    def player(self, rng: np.random.Generator) -> Self:
        player = copy.copy(self)
        player.rng, player.learning = rng, False
        return player
