"""A network over sparse features, in Numba:

    h = Σ the rows of the features that are on          WIDTH numbers
    z = ReLU((h − mean h) / deviation of h)
    Q(a) = (V + A[a]) · (z, 1)

Each row has one step size, from the running mean of its gradient's squared length. V and A, the
head, follow Adam over batches.
"""

from typing import NamedTuple

import numpy as np
from pydantic import Field

from spriterl.core.errors import DivergedError
from spriterl.core.kernels import kernel
from spriterl.core.protocols import TERMINATED, Encoder, Features, Learner, Sparse
from spriterl.core.settings import Probability, Settings
from spriterl.core.state import State
from spriterl.rl.rows import RowTable, grown
from spriterl.sprite.network.row_operations import WIDTH, add_row, fetch_row, row_dot, row_sum

_AHEAD = 8  # rows are fetched this many before they are needed
_BATCH = 32
_PLAIN_LAMBDA = 0.9
_ROW_MEMORY = np.float32(0.99)
_BETAS = np.float32(0.9), np.float32(0.999)
_ONE = np.float32(1)


class NetworkSettings(Settings):
    alpha: float = Field(0.03, gt=0, le=100)
    """The length of a row's usual step."""
    head_alpha: float = Field(3e-4, gt=0, le=1)
    gamma: Probability = 0.99
    lambda_: Probability = Field(0.7, alias="lambda")
    advantage: float = Field(0.7, ge=0, lt=1)
    """Of advantage learning, which widens the gap between the best action and the others."""
    rows: int = Field(500_000, ge=1, le=2**24)
    """The most that there can be. Features seen after that count for nothing."""


class Steps(NamedTuple):
    """Moments of play, in rings. Moment i has `rows[starts[i] : starts[i] + counts[i]]`.

    Its action is negative where an episode ends, and its reward is the one that came with it.
    `values` is empty if the features are binary.
    """

    rows: np.ndarray
    values: np.ndarray
    starts: np.ndarray
    counts: np.ndarray
    actions: np.ndarray
    rewards: np.ndarray


class _Weights(NamedTuple):
    rows: np.ndarray
    """(rows, WIDTH). Row 0 is the bias; features that have no row point there, and are skipped."""
    squares: np.ndarray
    """(rows,): the mean squared gradient, 0 before the first. It is negative in a muted row."""
    head: np.ndarray
    """(3, actions + 1, WIDTH + 1): A and then V, and Adam's two moments of them."""
    counters: np.ndarray
    """Adam's steps, and the mean squared gradient over all rows."""


NO_VALUES = np.zeros(0, np.float32)


class SparseNetwork(Learner):
    Settings = NetworkSettings
    reads = ("sparse", "dense")

    def __init__(
        self, settings: NetworkSettings, encoder: Encoder, actions: int, rng: np.random.Generator
    ) -> None:
        self.actions, self.settings = actions, settings
        self.table = RowTable()
        head = np.zeros((3, actions + 1, WIDTH + 1), np.float32)
        head[0, :, :WIDTH] = rng.normal(0, 0.02, (actions + 1, WIDTH))
        bias = rng.normal(size=(1, WIDTH)).astype(np.float32)
        self._weights = _Weights(bias, np.zeros(1, np.float32), head, np.zeros(2))

    def values(self, features: Features) -> np.ndarray:
        ids, values = as_sparse(features)
        return self.values_of(self.table.find(ids), NO_VALUES if values is None else values)

    def values_of(self, rows: np.ndarray, values: np.ndarray) -> np.ndarray:
        return _values(*self._weights[:3], rows, values)

    def claim(self, ids: np.ndarray) -> np.ndarray:
        """The features' rows, with new ones while there is room."""
        if self.table.rows + len(ids) > self.settings.rows:
            return self.table.find(ids)
        rows, weights = self.table.claim(ids), self._weights
        if self.table.rows > len(weights.rows):
            table, squares = (grown(array, self.table.rows) for array in weights[:2])
            self._weights = weights._replace(rows=table, squares=squares)
        return rows

    def mute(self, muted: np.ndarray) -> None:
        """The rows that this mask marks neither count nor learn, until a later call."""
        squares = self._weights.squares[: len(muted)]
        squares[:] = np.where(muted, -np.maximum(abs(squares), 1e-30), abs(squares))

    def live(self, rows: np.ndarray) -> np.ndarray:
        """Which of these count."""
        return (rows > 0) & (self._weights.squares[rows] >= 0)

    def targets(
        self, steps: Steps, blocks: np.ndarray, scale: tuple[float, float], plain: bool = False
    ) -> tuple[np.ndarray, np.ndarray]:
        """The decisions in (n, 2) `blocks` of (first moment, length), and what their Q should be.

        `scale` is the rewards' unit, and the most units that one counts for. `plain` gives long
        returns with no advantage learning, to test Q against.
        """
        settings = self.settings
        mix = (_PLAIN_LAMBDA, 0.0) if plain else (settings.lambda_, settings.advantage)
        rates = (settings.gamma, *mix, *scale)
        moments, targets = _targets(self._weights, steps, blocks, rates)
        if not np.isfinite(targets).all():
            raise DivergedError(
                "the network has diverged; train again with learner.head_alpha below "
                f"{settings.head_alpha:g}"
            )
        return moments, targets

    def fit(self, steps: Steps, moments: np.ndarray, targets: np.ndarray) -> None:
        """One step on each moment's squared error, in the order given."""
        alphas = np.float32(self.settings.alpha), np.float32(self.settings.head_alpha)
        _fit(self._weights, steps, moments, targets, *alphas)

    @property
    def layers(self) -> tuple[np.ndarray, np.ndarray]:
        """The rows, and (actions, WIDTH + 1) V + A."""
        head = self._weights.head[0]
        return self._weights.rows, head[:-1] + head[-1]

    def state(self) -> State:
        used = self.table.rows
        own = self._weights._replace(
            rows=self._weights.rows[:used], squares=self._weights.squares[:used]
        )
        return {"ids": self.table.ids(), **own._asdict()}

    def restore(self, state: State) -> None:
        self.table.restore(state["ids"])
        if state["head"].shape != self._weights.head.shape or len(state["rows"]) != self.table.rows:
            raise ValueError("the network has another shape")
        self._weights = _Weights(*(state[name].copy() for name in _Weights._fields))


def as_sparse(features: Features) -> Sparse:
    """A dense array is its elements that are not zero; a whole number there has 255 for 1."""
    if isinstance(features, Sparse):
        return features
    ids = np.flatnonzero(features)
    return Sparse(ids, None if features.dtype == bool else features.ravel()[ids] / np.float32(255))


@kernel
def _hidden(
    weights: np.ndarray,
    squares: np.ndarray,
    rows: np.ndarray,
    values: np.ndarray,
    normal: np.ndarray,
) -> float:
    """Fill `normal` with the normalised sum of the bias and the rows. Returns 1 / its deviation."""
    h = normal
    for j in range(WIDTH):
        h[j] = weights[0, j]
    for i in range(len(rows)):
        row = rows[i]
        value = (values[i] if len(values) else _ONE) * np.float32((row != 0) & (squares[row] >= 0))
        fetch_row(weights, rows[min(i + _AHEAD, len(rows) - 1)])
        add_row(h, 0, weights, row, value)
    mean = row_sum(h) / np.float32(WIDTH)
    for j in range(WIDTH):
        h[j] -= mean
    variance = row_dot(h, 0, h, False) / np.float32(WIDTH)
    scale = _ONE / np.sqrt(variance + np.float32(1e-5))
    for j in range(WIDTH):
        h[j] *= scale
    return scale


@kernel
def _output(head: np.ndarray, unit: int, normal: np.ndarray) -> float:
    return head[0, unit, WIDTH] + row_dot(head, unit * (WIDTH + 1), normal, True)


@kernel
def _values(
    weights: np.ndarray, squares: np.ndarray, head: np.ndarray, rows: np.ndarray, values: np.ndarray
) -> np.ndarray:
    normal, q = np.empty(WIDTH, np.float32), np.empty(head.shape[1] - 1, np.float32)
    _hidden(weights, squares, rows, values, normal)
    shared = _output(head, len(q), normal)
    for action in range(len(q)):
        q[action] = shared + _output(head, action, normal)
    return q


@kernel
def _targets(
    weights: _Weights, steps: Steps, blocks: np.ndarray, rates: tuple[float, ...]
) -> tuple[np.ndarray, np.ndarray]:
    """Peng's Q(λ) returns, backward through each block, less `advantage` × the action's gap."""
    gamma, lambda_, advantage, unit, limit = rates
    moments = np.empty(blocks[:, 1].sum(), np.int64)
    targets = np.empty(len(moments), np.float32)
    n = 0
    for block in range(len(blocks)):
        first, length = blocks[block, 0], blocks[block, 1]
        following = 0.0  # the next moment's reward and worth
        for t in range(first + length, first - 1, -1):
            i = t % len(steps.starts)
            start, end, action = (
                steps.starts[i],
                steps.starts[i] + steps.counts[i],
                steps.actions[i],
            )
            q = _values(
                weights.rows,
                weights.squares,
                weights.head,
                steps.rows[start:end],
                steps.values[start:end],
            )
            worth = best = q.max()
            if action == TERMINATED:
                worth = 0.0
            elif action >= 0 and t < first + length:
                moments[n], targets[n] = i, following - advantage * (best - q[action])
                worth = lambda_ * following + (1 - lambda_) * best
                n += 1
            following = min(max(steps.rewards[i] / unit, -limit), limit) + gamma * worth
    return moments[:n], targets[:n]


@kernel
def _gradient(
    head: np.ndarray, action: int, normal: np.ndarray, scale: float, error: float, out: np.ndarray
) -> np.float32:
    """Fill `out` with the gradient of error² / 2 by h. Returns its squared length."""
    for j in range(WIDTH):
        out[j] = error * (head[0, action, j] + head[0, -1, j]) * np.float32(normal[j] > 0)
    mean = row_sum(out) / np.float32(WIDTH)
    along = row_dot(out, 0, normal, False) / np.float32(WIDTH)
    for j in range(WIDTH):
        out[j] = (out[j] - mean - along * normal[j]) * scale
    return row_dot(out, 0, out, False)


@kernel(error_model="numpy")
def _fit(
    weights: _Weights,
    steps: Steps,
    moments: np.ndarray,
    targets: np.ndarray,
    alpha: float,
    head_alpha: float,
) -> None:
    table, squares, head, counters = weights
    normal, gradient = np.empty(WIDTH, np.float32), np.empty(WIDTH, np.float32)
    head_gradient = np.zeros(head.shape[1:], np.float32)
    for n, i in enumerate(moments):
        start, end, action = steps.starts[i], steps.starts[i] + steps.counts[i], steps.actions[i]
        rows, values = steps.rows[start:end], steps.values[start:end]
        scale = _hidden(table, squares, rows, values, normal)
        error = (
            _output(head, action, normal) + _output(head, head.shape[1] - 1, normal) - targets[n]
        )
        square = _gradient(head, action, normal, scale, error, gradient)
        counters[1] += (square - counters[1]) * (0.001 if counters[1] else 1)
        usual = np.float32(counters[1])

        for k in range(-1, len(rows)):
            row = rows[k] if k >= 0 else np.uint32(0)
            if (k >= 0 and row == 0) or squares[row] < 0:
                continue
            value = values[k] if len(values) and k >= 0 else _ONE
            before = squares[row] or usual
            squares[row] = _ROW_MEMORY * before + (_ONE - _ROW_MEMORY) * square
            step = alpha * value / np.sqrt(squares[row] + np.float32(1e-30))
            add_row(table, row, gradient, 0, -step)

        for unit in (np.int64(action), head.shape[1] - 1):
            for j in range(WIDTH):
                head_gradient[unit, j] += error * max(normal[j], np.float32(0))
            head_gradient[unit, WIDTH] += error
        if n % _BATCH == _BATCH - 1 or n == len(moments) - 1:
            counters[0] += 1
            _adam(head.reshape(3, -1), head_gradient.reshape(-1), head_alpha, counters[0])


@kernel(error_model="numpy")
def _adam(head: np.ndarray, gradient: np.ndarray, alpha: float, steps: float) -> None:
    """One step, which clears `gradient`. The tiny sums keep unused moments from going subnormal."""
    first, second = _BETAS
    rate = np.float32(alpha * np.sqrt(1 - second**steps) / (1 - first**steps))
    for j in range(len(gradient)):
        head[1, j] = first * head[1, j] + (_ONE - first) * gradient[j] + np.float32(1e-20)
        head[2, j] = second * head[2, j] + (_ONE - second) * gradient[j] ** 2 + np.float32(1e-20)
        head[0, j] -= rate * head[1, j] / (np.sqrt(head[2, j]) + np.float32(1e-6))
        gradient[j] = 0
