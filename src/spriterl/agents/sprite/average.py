"""A running average of the network's weights, to act by. It has less of the last steps' noise."""

import math

import numpy as np

from spriterl.agents.sprite.passes import IN_AVERAGE, IN_SHARED, Weights
from spriterl.core.kernels import kernel
from spriterl.core.state import State
from spriterl.rl.embedding_index import grown
from spriterl.rl.simd import LANES, load, store

_CAUGHT_UP = 0.04  # of a row's last change: with less to go, the average takes the rest at once


class Average:
    def __init__(self, span: int, weights: Weights) -> None:
        """`span` is in fitted moments."""
        self._span = span
        self.rows, self.head = weights.rows.copy(), weights.head[:1].copy()
        self._lags = np.zeros(len(self.rows), np.float32)

    def grow(self, rows: int) -> None:
        self.rows, self._lags = grown(self.rows, rows), grown(self._lags, rows)

    def follow(self, weights: Weights, used: int, moments: int) -> None:
        rate = np.float32(-math.expm1(-moments / self._span))
        self.head += (weights.head[:1] - self.head) * rate
        _follow(self.rows, self._lags[:used], weights.rows, weights.stale, rate)

    def state(self, used: int) -> State:
        """Only the rows that have not caught up."""
        lags = self._lags[:used]
        return {"lags": lags, "rows": self.rows[:used][lags > 0], "head": self.head}

    def restore(self, state: State, weights: Weights, used: int) -> None:
        """An exported network is its average already, and has no such state."""
        self.rows[:used], self.head[:] = weights.rows[:used], state.get("head", weights.head[:1])
        if state:
            self._lags[:used] = state["lags"]
            self.rows[np.flatnonzero(state["lags"])] = state["rows"]


@kernel(nogil=True)
def _follow(
    average: np.ndarray, lags: np.ndarray, rows: np.ndarray, stale: np.ndarray, rate: float
) -> None:
    width = rows.shape[1]
    for row in range(len(lags)):
        lag = np.float32(1) if stale[row] & IN_AVERAGE else lags[row]
        if not lag:
            continue
        lag *= np.float32(1) - rate
        lags[row], stale[row] = lag * (lag >= _CAUGHT_UP), IN_SHARED
        for start in range(row * width, (row + 1) * width, LANES):
            old, new = load(average, start, 0), load(rows, start, 0)
            store(average, start, 0, old + (new - old) * rate if lags[row] else new)
