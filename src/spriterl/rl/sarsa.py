"""Linear Sarsa(λ) with replacing traces (Sutton and Barto 1998), updated lazily.

The textbook visits every live trace at every step. But all the traces that one visit set decay
alike, so they are all owed the same change, and it is summed only once. The latest visits take
turns in a ring of slots, as many as the steps that a trace lives. A row has a bit for each slot,
which is on while that visit's trace lives there:

    true weight of (row, action) = weights[row, action] + owed[slot]

for the one slot, if any, whose bit is on and whose visit took that action. The debt is paid when
the trace is replaced or dropped, or the episode ends.

Where features have values, a trace starts at its feature's value, its *height*, and the debt is
multiplied by that. The number of active features is then the sum of their squares.
"""

from collections.abc import Callable
from typing import Self

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros
from pydantic import Field, model_validator

from spriterl.core.errors import DivergedError
from spriterl.core.kernels import kernel
from spriterl.core.protocols import Encoder, Features, Learner, Sparse
from spriterl.core.settings import Probability, Settings
from spriterl.core.state import State, pack, unpack
from spriterl.rl.rows import RowTable, grown

_BIAS = np.array([-1])  # the id of the feature that is always on
_BIAS_VALUE = np.ones(1, np.float32)
_NO_ROWS = np.zeros(0, np.uint32)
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


_Memory = tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]
"""A plain tuple, because Numba takes a microsecond longer over a named one:

weights  (rows, actions) float32; row 0, that of features not yet seen, stays zero
traces   (rows, words) int64: a bit for each slot
owed     (slots,) float64
taken    (slots,) int64: the action of each slot's visit
"""

_Valued = tuple[np.ndarray, np.ndarray] | None
"""The features' values, and the traces' (rows, actions) heights. None if features are binary."""


class Sarsa(Learner):
    """Taught by `step` at each decision, and by `end` after the last."""

    Settings = SarsaSettings
    reads = ("sparse",)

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
        self._memory: _Memory = (
            np.zeros((1, actions), np.float32),
            np.zeros((1, -(-self.horizon // 64)), np.int64),
            np.zeros(self.horizon),
            np.zeros(self.horizon, np.int64),
        )
        self._heights = np.zeros((0, actions), np.float32)  # stays empty if features are binary
        self._visits = [_NO_ROWS] * self.horizon  # the rows of each slot's visit
        self._slot = -1  # of the latest visit; -1 between episodes
        self._expected = 0.0  # Q of the latest visit
        self._most_active: float = 0
        self._reward_unit = 0.0

    def values(self, features: Features) -> np.ndarray:
        assert isinstance(features, Sparse)
        rows = self._table.find(np.concatenate((features.ids, _BIAS)))
        return _values(self._memory, rows, self._valued(features.values))

    def step(self, features: Features, reward: float, policy: Policy) -> int:
        """Choose an action here, and learn from the `reward` that led here. Returns the action."""
        assert isinstance(features, Sparse)
        rows = self._table.claim(np.concatenate((features.ids, _BIAS)))
        if self._table.rows > len(self._memory[0]):
            self._grow()
        valued = self._valued(features.values)
        values = _values(self._memory, rows, valued)
        action = policy(values)
        change = self._change(reward, values.item(action)) if self._slot >= 0 else 0.0
        self._slot = slot = (self._slot + 1) % self.horizon
        oldest, self._visits[slot] = self._visits[slot], rows
        visit = (slot, rows, action)
        self._expected = _advance(self._memory, change, self._decay, oldest, visit, valued)
        active = len(rows) if valued is None else float(np.square(valued[0]).sum())
        if active > self._most_active:
            self._most_active = active
        return action

    def _valued(self, values: np.ndarray | None) -> _Valued:
        if values is None:
            return None
        self._heights = grown(self._heights, self._table.rows)
        return np.concatenate((values, _BIAS_VALUE)), self._heights

    def end(self, reward: float, value: float) -> None:
        """Learn from the last reward, and the `value` of what follows it. Clears the traces."""
        _credit(self._memory[2], self._slot, self._change(reward, value), self._decay)
        for slot, rows in enumerate(self._visits):
            _drop(self._memory, rows, slot, self._heights if len(self._heights) else None)
        self._visits, self._slot = [_NO_ROWS] * self.horizon, -1

    def _change(self, reward: float, value: float) -> float:
        """The step size × the TD error of the latest visit."""
        if reward:
            self._reward_unit = self._reward_unit or abs(reward)
            reward /= self._reward_unit
        error = reward + self._gamma * value - self._expected
        change = self._alpha / self._most_active * error
        if not abs(error) + abs(change) < _DIVERGED:
            raise DivergedError(
                f"the weights have diverged; train again with learner.alpha below {self._alpha:g}"
            )
        return change

    def _grow(self) -> None:
        weights, traces, owed, taken = self._memory
        rows = self._table.rows
        self._memory = (grown(weights, rows), grown(traces, rows), owed, taken)

    def state(self) -> State:
        return {
            "ids": self._table.ids(),
            "weights": self._memory[0][1 : self._table.rows],
            "scales": pack([self._most_active, self._reward_unit]),
        }

    def restore(self, state: State) -> None:
        self._table.restore(state["ids"])
        self._grow()
        self._memory[0][1 : self._table.rows] = state["weights"]
        self._most_active, self._reward_unit = unpack(state["scales"])

    def episode_state(self) -> State:
        """The debts, and the live traces slot by slot: their rows, and any heights."""
        _, traces, owed, taken = self._memory
        live = [
            rows[traces[rows, slot // 64] >> slot % 64 & 1 == 1]
            for slot, rows in enumerate(self._visits)
        ]
        rows, counts = np.concatenate(live), np.array([len(rows) for rows in live])
        latest = pack([self._slot, self._expected])
        state = {"rows": rows, "counts": counts, "owed": owed, "taken": taken, "latest": latest}
        if len(self._heights):
            state["heights"] = self._heights[rows, taken.repeat(counts)]
        return state

    def restore_episode(self, state: State) -> None:
        _, traces, owed, taken = self._memory
        owed[:], taken[:] = state["owed"], state["taken"]
        self._slot, self._expected = unpack(state["latest"])
        self._visits = np.split(state["rows"].copy(), state["counts"].cumsum()[:-1])
        for slot, rows in enumerate(self._visits):
            traces[rows, slot // 64] |= np.int64(1) << slot % 64
        if "heights" in state:
            self._heights = grown(self._heights, self._table.rows)
            self._heights[state["rows"], taken.repeat(state["counts"])] = state["heights"]


@kernel
def _values(memory: _Memory, rows: np.ndarray, valued: _Valued) -> np.ndarray:
    """Q of every action: the rows' weights, and what each visit owes to its traces among them.

    The traces of a slot are counted eight slots at a time, in the bytes of one word.
    """
    if valued is not None:
        return _scaled_values(memory, rows, *valued)
    weights, traces, owed, taken = memory
    values = np.zeros(weights.shape[1], np.float32)
    for row in rows:
        for action in range(len(values)):
            values[action] += weights[row, action]
    counters = np.empty(8, np.int64)
    for word in range(traces.shape[1]):
        for start in range(0, len(rows), 255):  # the most that a byte can count
            counters[:] = 0
            for i in range(start, min(start + 255, len(rows))):
                bits = traces[rows[np.uint64(i)], word]
                for bit in range(8):
                    counters[bit] += bits >> bit & 0x0101010101010101
            for slot in range(64 * word, min(64 * word + 64, len(owed))):
                count = counters[slot & 7] >> (slot & 56) & 255
                values[taken[slot]] += count * owed[slot]
    return values


@kernel
def _scaled_values(
    memory: _Memory, rows: np.ndarray, scales: np.ndarray, heights: np.ndarray
) -> np.ndarray:
    """The same for features with values, whose traces cannot simply be counted."""
    weights, traces, owed, taken = memory
    values = np.zeros(weights.shape[1], np.float32)
    for i, row in enumerate(rows):
        for action in range(len(values)):
            values[action] += scales[i] * weights[row, action]
        for word in range(traces.shape[1]):
            bits = traces[row, word]
            while bits:
                slot = np.uint64(64 * word + trailing_zeros(bits))
                bits &= bits - 1
                column = np.uint64(taken[slot])
                values[column] += scales[i] * heights[row, column] * np.float32(owed[slot])
    return values


@kernel
def _advance(
    memory: _Memory,
    change: float,
    decay: float,
    oldest: np.ndarray,
    visit: tuple[int, np.ndarray, int],
    valued: _Valued,
) -> float:
    """Update the weights, then give the `oldest` visit's slot to a new one. Returns its Q."""
    slot, rows, action = visit
    _credit(memory[2], slot - 1, change, decay)
    if valued is None:
        _drop(memory, oldest, slot, None)
    else:
        _drop(memory, oldest, slot, valued[1])
    return _visit(memory, rows, action, slot, valued)


@kernel
def _credit(owed: np.ndarray, newest: int, change: float, decay: float) -> None:
    """w += change × trace. A slot with no visit has no traces, so its debt comes to nothing."""
    for age in range(len(owed)):
        owed[newest - age] += change  # a negative index goes round the ring
        change *= decay


@kernel
def _visit(memory: _Memory, rows: np.ndarray, action: int, slot: int, valued: _Valued) -> float:
    """Replace the rows' traces for `action` with new ones. Returns that action's Q."""
    weights, traces, owed, taken = memory
    taken[slot] = action
    value, column = 0.0, np.uint64(action)
    for word in range(traces.shape[1]):
        debts = np.zeros(65, np.float32)  # by bit; a word with no bit has 64 trailing zeros
        same = 0
        for bit in range(min(64, len(owed) - 64 * word)):
            debts[bit] = owed[64 * word + bit]
            same |= (taken[64 * word + bit] == action) << bit
        new = (slot // 64 == word) << slot % 64
        value = 0.0
        for i, row in enumerate(rows):
            debt = debts[np.uint64(trailing_zeros(traces[row, word] & same))]
            traces[row, word] = traces[row, word] & ~same | new
            if valued is None:
                weights[row, column] += debt
                value += weights[row, column]
            else:
                weights[row, column] += debt * valued[1][row, column]
                value += weights[row, column] * valued[0][i]
    if valued is not None:
        for i, row in enumerate(rows):
            valued[1][row, column] = valued[0][i]
    return value


@kernel
def _drop(memory: _Memory, rows: np.ndarray, slot: int, heights: np.ndarray | None) -> None:
    """End those of a visit's traces that no later visit has replaced, and free its slot."""
    weights, traces, owed, taken = memory
    word, bit, column = np.uint64(slot // 64), slot % 64, np.uint64(taken[slot])
    debt, owed[slot] = np.float32(owed[slot]), 0
    for row in rows:
        live = traces[row, word] >> bit & 1  # not a branch, which would often be guessed wrong
        height = np.float32(live) if heights is None else np.float32(live) * heights[row, column]
        weights[row, column] += height * debt
        traces[row, word] ^= live << bit
