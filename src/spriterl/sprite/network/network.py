"""A network over sparse features, in Numba:

    h = Σ the rows of the features that are on          WIDTH numbers
    z = ReLU((h − mean h) / deviation of h)
    Q(a) = (V + A[a]) · (z, 1)

Each row has one step size, from the running mean of its gradient's squared length. V and A, the
head, follow Adam over batches.
"""

from enum import IntEnum
from typing import NamedTuple

import numpy as np
from pydantic import Field

from spriterl.core.errors import DivergedError
from spriterl.core.kernels import kernel
from spriterl.core.protocols import Encoder, Features, Learner, Sparse
from spriterl.core.settings import Probability, Settings
from spriterl.core.state import State
from spriterl.rl.compact import compact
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


class Ending(IntEnum):
    """Whether a moment is its episode's last, which has no action."""

    NONE = 0
    TRUNCATED = 1
    TERMINATED = 2


MOMENT = np.dtype(
    [
        ("entry", "i8"),  # of its first row, counted on past the ring's end
        ("next", "i8"),  # the number of its game's next moment, or -1
        ("reward", "f8"),  # the one that came with it
        ("count", "i4"),  # of its rows
        ("action", "i2"),
        ("ending", "i2"),
    ]
)
TARGET = np.dtype([("place", "i8"), ("action", "i4"), ("value", "f4")])
"""What the Q of an action should be, at the moment in this place of the ring."""


class Steps(NamedTuple):
    """Moments of play and their rows, in rings. `values` is empty if the features are binary."""

    moments: np.ndarray
    rows: np.ndarray
    values: np.ndarray


class Weights(NamedTuple):
    rows: np.ndarray
    """(rows, WIDTH). Row 0 is the bias; features that have no row point there, and are skipped."""
    muted: np.ndarray
    """(rows,) bool: those that neither count nor learn."""
    head: np.ndarray
    """(3, actions + 1, WIDTH + 1): A and then V, and Adam's two moments of them."""
    squares: np.ndarray
    """(rows,): the mean squared gradient, 0 before the first."""
    stale: np.ndarray
    """(rows,) uint8: a bit for each of `sharing`'s tables that lacks the row's last change."""


EVERYWHERE = 3
NO_VALUES = np.zeros(0, np.float32)
_BY_ROW = ("rows", "muted", "squares", "stale")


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
        muted, squares, stale = (np.zeros(1, kind) for kind in (bool, np.float32, np.uint8))
        self.weights = Weights(bias, muted, head, squares, stale)
        self._adam_steps, self._usual_square = 0, 0.0  # the latter over all rows

    def values(self, features: Features) -> np.ndarray:
        ids, values = as_sparse(features)
        rows = self.table.find(ids)
        return _values(*self.weights[:3], rows, NO_VALUES if values is None else values)

    def claim(self, ids: np.ndarray) -> np.ndarray:
        """The features' rows, with new ones while there is room."""
        rows = self.table.claim(ids, self.settings.rows)
        self._grow()
        return rows

    def _grow(self) -> None:
        if self.table.rows > len(self.weights.rows):
            arrays = self.weights._asdict()
            self.weights = self.weights._replace(
                **{name: grown(arrays[name], self.table.rows) for name in _BY_ROW}
            )

    def targets(
        self,
        steps: Steps,
        starts: np.ndarray,
        length: int,
        scale: tuple[float, float],
        plain: bool = False,
        margin: float = 0.0,
    ) -> np.ndarray:
        """TARGETs for the blocks of up to `length` decisions that start at these moments.

        `scale` is the rewards' unit, and the most units that one counts for. `plain` gives long
        returns with no advantage learning, to test Q against. With a `margin`, the best other
        action gets a target too, wherever it is not that far below the one taken.
        """
        settings = self.settings
        mix = (_PLAIN_LAMBDA, 0.0) if plain else (settings.lambda_, settings.advantage)
        rates = (settings.gamma, *mix, *scale, margin)
        targets = np.empty(len(starts) * length * (2 if margin else 1), TARGET)
        targets = targets[: _targets(targets, self.weights, steps, starts, length, rates)]
        if not np.isfinite(targets["value"]).all():
            raise DivergedError(
                "the network has diverged; train again with learner.head_alpha below "
                f"{settings.head_alpha:g}"
            )
        return targets

    def fit(self, steps: Steps, targets: np.ndarray) -> None:
        """One step on each target's squared error, in the order given."""
        alphas = np.float32(self.settings.alpha), np.float32(self.settings.head_alpha)
        self._adam_steps, self._usual_square = _fit(
            self.weights, steps, targets, alphas, self._adam_steps, self._usual_square
        )

    def state(self) -> State:
        weights, used = self.weights, self.table.rows
        return {
            "ids": self.table.ids(),
            "rows": weights.rows[:used],
            "muted": weights.muted[:used],
            "squares": weights.squares[:used],
            "head": weights.head,
            "adam_steps": np.array([self._adam_steps]),
            "usual_square": np.array([self._usual_square]),
        }

    def exported(self, size: int) -> State:
        """Without the muted rows, and with zeros, which take no room, for the optimiser."""
        state = self.state()
        live = ~state["muted"]
        ids, rows = state["ids"][live[1:]], state["rows"][live]
        table = compact("rows", ids, rows, size)
        head = np.zeros_like(state["head"])
        head[0] = state["head"][0]
        count = len(table["ids"]) + 1
        blank = {name: np.zeros(count, state[name].dtype) for name in ("muted", "squares")}
        del state["rows"]
        return state | blank | {"head": head} | table

    def restore(self, state: State) -> None:
        self.table.restore(state["ids"])
        self._grow()
        if state["head"].shape != self.weights.head.shape:
            raise ValueError("the network has another number of actions")
        own = self.state()
        for name in ("rows", "muted", "squares", "head"):
            own[name][:] = state[name]
        self._adam_steps, self._usual_square = (
            state[name].item() for name in ("adam_steps", "usual_square")
        )


def as_sparse(features: Features) -> Sparse:
    """A dense array is its elements that are not zero; a whole number there has 255 for 1."""
    if isinstance(features, Sparse):
        return features
    ids = np.flatnonzero(features)
    return Sparse(ids, None if features.dtype == bool else features.ravel()[ids] / np.float32(255))


@kernel
def _hidden(
    weights: np.ndarray,
    muted: np.ndarray,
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
        value = (values[i] if len(values) else _ONE) * np.float32((row != 0) & ~muted[row])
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
    weights: np.ndarray, muted: np.ndarray, head: np.ndarray, rows: np.ndarray, values: np.ndarray
) -> np.ndarray:
    normal, q = np.empty(WIDTH, np.float32), np.empty(head.shape[1] - 1, np.float32)
    _hidden(weights, muted, rows, values, normal)
    shared = _output(head, len(q), normal)
    for action in range(len(q)):
        q[action] = shared + _output(head, action, normal)
    return q


@kernel
def _features(steps: Steps, place: int) -> tuple[np.ndarray, np.ndarray]:
    start = steps.moments[place].entry % len(steps.rows)
    end = start + steps.moments[place].count
    return steps.rows[start:end], steps.values[start:end]


@kernel(nogil=True)
def _targets(
    targets: np.ndarray,
    weights: Weights,
    steps: Steps,
    starts: np.ndarray,
    length: int,
    rates: tuple[float, ...],
) -> int:
    """Peng's Q(λ) returns, backward through each block, less `advantage` × the action's gap."""
    gamma, lambda_, advantage, unit, limit, margin = rates
    block, n = np.empty(length + 1, np.int64), 0
    for number in starts:
        size = 0
        while number >= 0 and size <= length:
            block[size] = number % len(steps.moments)
            number, size = steps.moments[block[size]].next, size + 1
        following = 0.0  # the next moment's reward and worth
        for t in range(size - 1, -1, -1):
            moment = steps.moments[block[t]]
            q = _values(weights.rows, weights.muted, weights.head, *_features(steps, block[t]))
            worth = best = q.max()
            if moment.ending == Ending.TERMINATED.value:
                worth = 0.0
            elif moment.ending == Ending.NONE.value and t < size - 1:
                value = following - (0 if margin else advantage * (best - q[moment.action]))
                targets[n].place, targets[n].action = block[t], moment.action
                targets[n].value, n = value, n + 1
                worth = lambda_ * following + (1 - lambda_) * best
                if margin:
                    ceiling, q[moment.action] = q[moment.action] - margin, -np.inf
                    targets[n].place, targets[n].action = block[t], q.argmax()
                    targets[n].value, n = ceiling, n + (q.max() > ceiling)
            following = min(max(moment.reward / unit, -limit), limit) + gamma * worth
    return n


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


@kernel(error_model="numpy", nogil=True)
def _fit(
    weights: Weights,
    steps: Steps,
    targets: np.ndarray,
    alphas: tuple[float, float],
    adam_steps: int,
    usual_square: float,
) -> tuple[int, float]:
    """Returns its last two arguments, brought up to date."""
    (table, muted, head, squares, stale), (alpha, head_alpha) = weights, alphas
    normal, gradient = np.empty(WIDTH, np.float32), np.empty(WIDTH, np.float32)
    head_gradient = np.zeros(head.shape[1:], np.float32)
    for n, target in enumerate(targets):
        (rows, values), action = _features(steps, target.place), target.action
        scale = _hidden(table, muted, rows, values, normal)
        q = _output(head, action, normal) + _output(head, head.shape[1] - 1, normal)
        error = q - target.value
        square = _gradient(head, action, normal, scale, error, gradient)
        usual_square += (square - usual_square) * (0.001 if usual_square else 1)
        usual = np.float32(usual_square)

        for k in range(-1, len(rows)):
            row = rows[k] if k >= 0 else np.uint32(0)
            if (k >= 0 and row == 0) or muted[row]:
                continue
            value = values[k] if len(values) and k >= 0 else _ONE
            before = squares[row] or usual
            squares[row] = _ROW_MEMORY * before + (_ONE - _ROW_MEMORY) * square
            step = alpha * value / np.sqrt(squares[row] + np.float32(1e-30))
            add_row(table, row, gradient, 0, -step)
            stale[row] = EVERYWHERE

        for unit in (np.int64(action), head.shape[1] - 1):
            for j in range(WIDTH):
                head_gradient[unit, j] += error * max(normal[j], np.float32(0))
            head_gradient[unit, WIDTH] += error
        if n % _BATCH == _BATCH - 1 or n == len(targets) - 1:
            adam_steps += 1
            _adam(head.reshape(3, -1), head_gradient.reshape(-1), head_alpha, float(adam_steps))
    return adam_steps, usual_square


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
