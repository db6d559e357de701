"""A greedy policy can loop, since standing still costs only 1 − γ of Q: less than Q's error."""

import zlib
from collections import deque

import numpy as np

_WINDOW = 64  # decisions
_USUAL = 3  # visits in the window that are no loop yet


class LoopBreaker:
    """It reads no reward, so that a loaded agent plays as it did in training."""

    def __init__(self) -> None:
        self.recent: deque[int] = deque(maxlen=_WINDOW)

    def epsilon(self, ids: np.ndarray) -> float:
        """Note the features of the next step, and give the chance of a random action there."""
        self.recent.append(zlib.crc32(ids.tobytes()))
        return max(1 - _USUAL / self.recent.count(self.recent[-1]), 0)
