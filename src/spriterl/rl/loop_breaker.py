"""Breaking out of loops. To stand still costs only 1 − γ of Q, which is less than Q's error."""

import zlib
from collections import deque
from functools import cached_property

import numpy as np

from spriterl.core.interfaces import Features
from spriterl.core.state import State
from spriterl.rl.policy import Player
from spriterl.rl.transitions import as_sparse

_WINDOW = 64  # decisions
_USUAL = 3  # visits in the window


class Ruts:
    """It reads no reward, so that a loaded agent plays as it did in training."""

    def __init__(self) -> None:
        self._recent: deque[int] = deque(maxlen=_WINDOW)

    def reset(self) -> None:
        self._recent.clear()

    def chance(self, ids: np.ndarray) -> float:
        """That of a random action, in the next moment, which has these features."""
        self._recent.append(zlib.crc32(ids.tobytes()))
        return max(1 - _USUAL / self._recent.count(self._recent[-1]), 0)

    def episode_state(self) -> State:
        return {"recent": np.array(self._recent, np.int64)}

    def restore_episode(self, state: State) -> None:
        self._recent.extend(state["recent"].tolist())


class RestlessPlayer(Player):
    """A player that breaks out of loops."""

    @cached_property
    def _ruts(self) -> Ruts:
        return Ruts()

    def reset(self) -> None:
        super().reset()
        self._ruts.reset()

    def _chance(self, features: Features) -> float:
        return max(super()._chance(features), self._ruts.chance(as_sparse(features).ids))
