"""What an encoder or an agent of your own is built on. `spriterl.register` gives it a name."""

import copy
from abc import abstractmethod
from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from spriterl.core import protocols
from spriterl.core.errors import SpriterlError
from spriterl.core.settings import Settings

__all__ = ["Agent", "Encoder", "Settings"]


class Encoder(protocols.Encoder):
    """Turns a picture into the features that are on. Sarsa(λ) learns from them, by default.

    The picture is the game's own, or else as the class attribute `view` says: "rgb" or "palette".
    """

    def __init__(self, settings: Any, shape: tuple[int, ...], rng: np.random.Generator) -> None:
        self.settings, self.shape, self.rng = settings, shape, rng

    @abstractmethod
    def encode(self, picture: np.ndarray) -> ArrayLike:
        """Whole numbers from 0 to 2⁶³ − 1, one for each feature that is on."""

    def observe(self, view: np.ndarray) -> np.ndarray:
        ids = np.unique(np.asarray(self.encode(view)))
        if len(ids) and not (ids.dtype.kind in "iu" and 0 <= ids[0] <= ids[-1] < 2**63):
            raise SpriterlError(
                f"{type(self).__name__}.encode should give the numbers of the features that are "
                f"on, from 0 up, and gave {ids.dtype} values from {ids[0]} to {ids[-1]}"
            )
        return ids.astype(np.int64)

    def features(self, records: Sequence[np.ndarray]) -> protocols.Sparse:
        return protocols.Sparse(records[-1])


class Agent(protocols.Agent, protocols.Actor):
    """Chooses actions from 0 to `actions` - 1 in `act`, and learns while `learning` is true.

    Give `state` and `restore` all that it learns, as named arrays. A test plays a shallow copy.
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
