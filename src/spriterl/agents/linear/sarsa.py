"""This is linear Sarsa(λ) with replacing traces (Sutton and Barto 1998), updated lazily.

    δ = r + γ Q(s′, a′) − Q(s, a)        w ← w + α δ e / (the most active features so far)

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

import math
from typing import Self

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros
from pydantic import Field, model_validator

from spriterl.core.errors import DivergedError
from spriterl.core.interfaces import Encoder, Features, Learner, Sparse
from spriterl.core.kernels import kernel
from spriterl.core.settings import Probability, Settings
from spriterl.core.state import State, pack, unpack
from spriterl.rl.compact import compact
from spriterl.rl.embedding_index import (
    NO_LIMIT,
    EmbeddingIndex,
    IndexArrays,
    fill_rows,
    find_rows,
    grown,
)
from spriterl.rl.learner import Meter, Metrics
from spriterl.rl.policy import drawn_action

_BIAS = -1  # the id of the feature that is always on
_BIAS_VALUE = np.ones(1, np.float32)
_NO_ROWS = np.zeros(0, np.uint32)
_DIVERGED = 1e12  # an error of this many first rewards; float32 weights are still finite then


class SarsaSettings(Settings):
    alpha: float = Field(gt=0, le=1e300)
    lambda_: Probability = Field(alias="lambda")
    gamma: Probability
    trace_threshold: float = Field(0.01, ge=1e-6, le=1)

    @model_validator(mode="after")
    def _traces_fade(self) -> Self:
        if self.gamma * self.lambda_ > 0.999:
            raise ValueError("learner.gamma × learner.lambda should be at most 0.999")
        return self


_Memory = tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]
"""This is a plain tuple, because Numba takes a microsecond longer over a named one:

weights  (rows, actions) float32; row 0, that of features not yet seen, stays zero
traces   (rows, words) int64: a bit for each slot
owed     (slots,) float64
taken    (slots,) int64: the action of each slot's visit
"""
_WEIGHTS, _OWED = 0, 2

_Valued = tuple[np.ndarray, np.ndarray] | None
"""These are the features' values and the traces' (rows, actions) heights, or None if binary."""

_Rule = tuple[float, float, float, float, float]
"""Besides the next Q, an update needs the step size, the reward, γ, the last Q, and γλ."""


class Sarsa(Learner):
    """It learns online: by `step` at each decision, and by `end` after the last."""

    Settings = SarsaSettings
    reads = ("sparse",)

    def __init__(
        self, settings: SarsaSettings, encoder: Encoder, actions: int, rng: np.random.Generator
    ) -> None:
        self.actions, self.meter = actions, Meter()
        self._alpha, self._gamma = settings.alpha, settings.gamma
        self._decay = settings.gamma * settings.lambda_
        self.horizon = 1
        while self._decay**self.horizon >= settings.trace_threshold:
            self.horizon += 1
        self._index = EmbeddingIndex()
        self._room = 0  # so many rows fit every array as it is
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
        valued = self._valued(features.values)
        return _peek_values(self._memory, self._index.arrays, features.ids, valued)

    def step(self, features: Features, reward: float, epsilon: float, draw: float) -> int:
        """Choose an action by `drawn_action`, and learn from the `reward` that led here."""
        assert isinstance(features, Sparse)
        ids, values = features
        if self._index.rows + len(ids) >= self._room:
            self._reserve(len(ids) + 1)
        valued = None if values is None else self._valued(values)
        slot = (self._slot + 1) % self.horizon
        turn = (slot, self._visits[slot], epsilon, draw)
        self._visits[slot], action, q, error = _step(
            self._memory, self._index.arrays, ids, valued, self._rule(reward), turn
        )
        self._note(error)
        self._slot, self._expected = slot, q
        active = len(ids) + 1 if valued is None else float(np.square(valued[0]).sum())
        if active > self._most_active:
            self._most_active = active
        return action

    def _valued(self, values: np.ndarray | None) -> _Valued:
        if values is None:
            return None
        self._heights = grown(self._heights, len(self._memory[_WEIGHTS]))
        return np.concatenate((values, _BIAS_VALUE)), self._heights

    def end(self, reward: float, value: float) -> None:
        """Learn from the last reward, and the `value` of what follows it. Clears the traces."""
        self._note(_credit(self._memory[_OWED], self._slot, self._rule(reward), float(value)))
        for slot, rows in enumerate(self._visits):
            _drop(self._memory, rows, slot, self._heights if len(self._heights) else None)
        self._visits, self._slot = [_NO_ROWS] * self.horizon, -1

    def _rule(self, reward: float) -> _Rule:
        if self._slot < 0:  # no visit has led here
            return (0.0,) * 5
        if reward:
            self._reward_unit = self._reward_unit or abs(reward)
            reward /= self._reward_unit
        size = self._alpha / self._most_active
        return size, float(reward), self._gamma, self._expected, self._decay

    def _note(self, error: float) -> None:
        if math.isnan(error):
            raise DivergedError(
                f"the weights have diverged; train again with learner.alpha below {self._alpha:g}"
            )
        if self._slot >= 0:
            self.meter.add(Metrics(1, error * error / 2, abs(error), self._expected))

    def _reserve(self, new: int) -> None:
        weights, traces, owed, taken = self._memory
        rows = self._index.rows
        self._memory = (grown(weights, rows + new), grown(traces, rows + new), owed, taken)
        self._room = min(len(self._memory[_WEIGHTS]), rows + self._index.reserve(new))

    def state(self) -> State:
        return {
            "ids": self._index.ids(),
            "weights": self._memory[_WEIGHTS][1 : self._index.rows],
            "scales": pack([self._most_active, self._reward_unit]),
        }

    def exported(self, size: int) -> State:
        state = self.state()
        return compact("weights", state.pop("ids"), state.pop("weights"), size) | state

    def restore(self, state: State) -> None:
        self._index.restore(state["ids"])
        self._reserve(0)
        self._memory[_WEIGHTS][1 : self._index.rows] = state["weights"]
        self._most_active, self._reward_unit = unpack(state["scales"])

    def episode_state(self) -> State:
        """Give the debts, and the live traces slot by slot: their rows, and any heights."""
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
            self._heights = grown(self._heights, len(self._memory[_WEIGHTS]))
            self._heights[state["rows"], taken.repeat(state["counts"])] = state["heights"]


@kernel
def _peek_values(
    memory: _Memory, index: IndexArrays, ids: np.ndarray, valued: _Valued
) -> np.ndarray:
    return _values(memory, find_rows(index, _with_bias(ids)), valued)


@kernel
def _step(
    memory: _Memory,
    index: IndexArrays,
    ids: np.ndarray,
    valued: _Valued,
    rule: _Rule,
    turn: tuple[int, np.ndarray, float, float],
) -> tuple[np.ndarray, int, float, float]:
    """Choose, update the weights, and give the oldest visit's slot to this one.

    It is all one call, since the emulator has emptied the caches and each costs microseconds.
    It gives this visit's rows, action and Q, and the TD error, as `_credit` does.
    """
    slot, oldest, epsilon, draw = turn
    ids = _with_bias(ids)
    rows = find_rows(index, ids)
    fill_rows(index, ids, rows, NO_LIMIT)
    values = _values(memory, rows, valued)
    action = drawn_action(values, epsilon, draw)
    error = _credit(memory[_OWED], slot - 1, rule, np.float64(values[action]))
    if np.isnan(error):
        return oldest, action, 0.0, error
    if valued is None:
        _drop(memory, oldest, slot, None)
    else:
        _drop(memory, oldest, slot, valued[1])
    return rows, action, _visit(memory, rows, action, slot, valued), error


@kernel
def _with_bias(ids: np.ndarray) -> np.ndarray:
    longer = np.empty(len(ids) + 1, np.int64)
    for i in range(len(ids)):
        longer[i] = ids[i]
    longer[-1] = _BIAS
    return longer


@kernel
def _sums(weights: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """Give the sum of these rows. Six columns at a time keep their sums in registers."""
    sums = np.empty(weights.shape[1], np.float32)
    one, last = np.uint64(1), np.uint64(len(sums) - 1)
    for a in range(np.uint64(0), last + one, np.uint64(6)):
        b, c, d = min(a + one, last), min(a + one + one, last), min(a + one + one + one, last)
        e, f = min(d + one, last), min(d + one + one, last)
        p = q = r = s = t = u = np.float32(0)
        for row in rows:
            p, q, r = p + weights[row, a], q + weights[row, b], r + weights[row, c]
            s, t, u = s + weights[row, d], t + weights[row, e], u + weights[row, f]
        sums[a], sums[b], sums[c], sums[d], sums[e], sums[f] = p, q, r, s, t, u
    return sums


@kernel
def _values(memory: _Memory, rows: np.ndarray, valued: _Valued) -> np.ndarray:
    """Give Q of every action: the rows' weights, and what each visit owes to its traces among them.

    The traces of a slot are counted eight slots at a time, in the bytes of one word.
    """
    if valued is not None:
        return _scaled_values(memory, rows, *valued)
    weights, traces, owed, taken = memory
    values = _sums(weights, rows)
    words, counters = np.empty(255, np.int64), np.empty(8, np.int64)  # the most a byte can count
    for word in range(traces.shape[1]):
        for start in range(0, len(rows), len(words)):
            some = rows[start : start + len(words)]
            for i in range(len(some)):  # a loop of loads alone has many on their way at once
                words[i] = traces[some[i], word]
            for bit in range(8):
                total = 0
                for i in range(len(some)):
                    total += words[i] >> bit & 0x0101010101010101
                counters[bit] = total
            for slot in range(64 * word, min(64 * word + 64, len(owed))):
                count = counters[slot & 7] >> (slot & 56) & 255
                values[taken[slot]] += count * owed[slot]
    return values


@kernel
def _scaled_values(
    memory: _Memory, rows: np.ndarray, scales: np.ndarray, heights: np.ndarray
) -> np.ndarray:
    """Do the same for features with values, whose traces cannot simply be counted."""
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
def _credit(owed: np.ndarray, newest: int, rule: _Rule, value: float) -> float:
    """Add step size × δ × trace to w, and give δ. If δ is absurd, do nothing and give NaN.

    A slot with no visit has no traces, so its debt comes to nothing.
    """
    size, reward, gamma, expected, decay = rule
    error = reward + gamma * value - expected
    change = size * error
    if not abs(error) + abs(change) < _DIVERGED:
        return np.nan
    for age in range(len(owed)):
        owed[newest - age] += change  # a negative index goes round the ring
        change *= decay
    return error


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
