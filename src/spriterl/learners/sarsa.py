"""Linear Sarsa(λ) with replacing traces (Sutton and Barto 1998), updated lazily.

The textbook visits every live trace at every step. But all the traces that were set at one step
decay alike, so they are all owed the same change. It is summed once for that step, in `owed`,
and a weight only notes in its *stamp* which step last set its trace:

    true weight = weights[row, action] + owed[stamps[row, action]]

The debt is paid when the trace is set again, is dropped, or the episode ends. Stamps go round
1 … horizon, the number of steps that a trace lives. Stamp 0 means no trace, and is owed nothing.
"""

from collections import deque
from collections.abc import Callable
from typing import NamedTuple, Self

import numpy as np
from numba import njit
from pydantic import Field, model_validator

from spriterl.core.errors import DivergedError
from spriterl.core.protocols import Encoder, Features, Sparse
from spriterl.core.settings import Probability, Settings
from spriterl.core.state import State, pack, unpack
from spriterl.learners.rows import RowTable, grown

_BIAS = np.array([-1])  # the id of the feature that is always on
_DIVERGED = 1e12  # an error of this many first rewards; float32 weights are still finite then

Policy = Callable[[np.ndarray], int]


class SarsaSettings(Settings):
    alpha: float = Field(gt=0)
    lambda_: Probability = Field(alias="lambda")
    gamma: Probability
    trace_threshold: float = Field(0.01, ge=1e-6, le=1)

    @model_validator(mode="after")
    def _traces_fade(self) -> Self:
        if self.gamma * self.lambda_ > 0.999:
            raise ValueError("learner.gamma × learner.lambda should be at most 0.999")
        return self


class _Memory(NamedTuple):
    weights: np.ndarray  # (rows, actions) float32
    stamps: np.ndarray  # (rows, actions) uint16
    owed: np.ndarray  # (horizon + 1,) float32


class Sarsa:
    """Taught by `step` at each decision, and by `end` after the last."""

    Settings = SarsaSettings

    def __init__(
        self, settings: SarsaSettings, encoder: Encoder, actions: int, rng: np.random.Generator
    ) -> None:
        self.actions = actions
        self._alpha, self._gamma = settings.alpha, settings.gamma
        self._decay = settings.gamma * settings.lambda_
        self.horizon = 1
        while self._decay**self.horizon >= settings.trace_threshold:
            self.horizon += 1
        self._table = RowTable()
        self._memory = _Memory(
            np.zeros((1, actions), np.float32),
            np.zeros((1, actions), np.uint16),
            np.zeros(self.horizon + 1, np.float32),
        )
        self._visits: deque[tuple[np.ndarray, int, int]] = deque()  # rows, action, stamp
        self._expected = 0.0  # Q of the last visit
        self._most_active = 0
        self._reward_unit = 0.0

    def values(self, features: Features) -> np.ndarray:
        return _values(self._memory, self._table.find(_with_bias(features)))

    def step(self, features: Features, reward: float, policy: Policy) -> int:
        """Choose an action here, and learn from the `reward` that led here. Returns the action."""
        rows = self._table.claim(_with_bias(features))
        if self._table.rows > len(self._memory.weights):
            self._grow()
        values = _values(self._memory, rows)
        action = policy(values)
        stamp = 1
        if self._visits:
            self._learn(reward, float(values[action]))
            stamp = self._visits[-1][2] % self.horizon + 1
            if len(self._visits) == self.horizon:
                _drop(self._memory, *self._visits.popleft())
        self._most_active = max(self._most_active, len(rows))
        self._expected = _visit(self._memory, rows, action, stamp)
        self._visits.append((rows, action, stamp))
        return action

    def end(self, reward: float, value: float) -> None:
        """Learn from the last reward, and the `value` of what follows it. Clears the traces."""
        self._learn(reward, value)
        while self._visits:
            _drop(self._memory, *self._visits.popleft())

    def _learn(self, reward: float, value: float) -> None:
        if reward:
            self._reward_unit = self._reward_unit or abs(reward)
            reward /= self._reward_unit
        error = reward + self._gamma * value - self._expected
        change = self._alpha / self._most_active * error
        if not abs(error) + abs(change) < _DIVERGED:
            raise DivergedError(
                f"the weights have diverged; train again with learner.alpha below {self._alpha:g}"
            )
        _credit(self._memory.owed, self._visits[-1][2], len(self._visits), change, self._decay)

    def _grow(self) -> None:
        for name in ("weights", "stamps"):  # one at a time, to keep the peak of memory low
            larger = grown(getattr(self._memory, name), self._table.rows)
            self._memory = self._memory._replace(**{name: larger})

    def state(self) -> State:
        return {
            "ids": self._table.ids(),
            "weights": self._memory.weights[1 : self._table.rows],
            "scales": pack([self._most_active, self._reward_unit]),
        }

    def restore(self, state: State) -> None:
        self._table.restore(state["ids"])
        self._grow()
        self._memory.weights[1 : self._table.rows] = state["weights"]
        self._most_active, self._reward_unit = unpack(state["scales"])


def _with_bias(features: Features) -> np.ndarray:
    assert isinstance(features, Sparse)
    return np.concatenate((features.ids, _BIAS))


@njit(cache=True)
def _values(memory: _Memory, rows: np.ndarray) -> np.ndarray:
    """Q of every action: the sum of the rows' true weights."""
    weights, stamps, owed = memory
    values = np.zeros(weights.shape[1], np.float32)
    for i in range(len(rows)):
        row = np.uint64(rows[i])
        for action in range(len(values)):
            values[action] += weights[row, action] + owed[stamps[row, action]]
    return values


@njit(cache=True)
def _credit(owed: np.ndarray, stamp: int, live: int, change: float, decay: float) -> None:
    """w += change × trace, for the traces of the `live` latest steps. `stamp` is the newest."""
    for _ in range(live):
        owed[stamp] += change
        change *= decay
        stamp = stamp - 1 or len(owed) - 1


@njit(cache=True)
def _visit(memory: _Memory, rows: np.ndarray, action: int, stamp: int) -> float:
    """Replace the rows' traces for `action` with new ones. Returns that action's Q."""
    weights, stamps, owed = memory
    value, column = 0.0, np.uint64(action)
    for i in range(len(rows)):
        row = np.uint64(rows[i])
        weights[row, column] += owed[stamps[row, column]]
        stamps[row, column] = stamp
        value += weights[row, column]
    return value


@njit(cache=True)
def _drop(memory: _Memory, rows: np.ndarray, action: int, stamp: int) -> None:
    """End those of a visit's traces that no later visit has replaced, and free its stamp."""
    weights, stamps, owed = memory
    column = np.uint64(action)
    for i in range(len(rows)):
        row = np.uint64(rows[i])
        if stamps[row, column] == stamp:
            weights[row, column] += owed[stamp]
            stamps[row, column] = 0
    owed[stamp] = 0
