"""The network's passes, forward and back:

    h = Σ the rows of the features that are on
    z = ReLU((h − mean h) / deviation of h)
    Q(a) = (V + A[a]) · (z, 1)

Each row has one step size, from the running mean of its gradient's squared length. V and A, the
head, follow Adam over batches.
"""

from typing import NamedTuple

import numpy as np

from spriterl.core.kernels import kernel, leaf
from spriterl.rl.simd import LANES, fetch, load, store, total, where_positive
from spriterl.rl.transitions import Steps, features_at

IN_SHARED, IN_AVERAGE = 3, 4  # bits of `stale`
_AHEAD = 8  # rows are fetched this many before they are needed
BATCH = 32
_ROW_MEMORY = np.float32(0.99)
_BETAS = np.float32(0.9), np.float32(0.999)
_ZERO, _ONE = np.float32(0), np.float32(1)


class Weights(NamedTuple):
    rows: np.ndarray
    """(rows, width). Row 0 is the bias; features that have no row point there, and are skipped."""
    muted: np.ndarray
    """(rows,) bool: those that neither count nor learn."""
    head: np.ndarray
    """(3, actions + 1, width + 1): A and then V, and Adam's two moments of them."""
    squares: np.ndarray
    """(rows,): the mean squared gradient, 0 before the first."""
    stale: np.ndarray
    """(rows,) uint8: a bit for each copy that lacks the row's last change."""


@leaf
def add_rows(
    table: np.ndarray, muted: np.ndarray, links: np.ndarray, values: np.ndarray, h: np.ndarray
) -> None:
    """Fill `h` with the sum of the bias and the rows."""
    width = len(h)
    for lane in range(0, width, LANES):
        sums = load(table, lane, 0)
        for i in range(len(links)):
            fetch(table, (links[min(i + _AHEAD, len(links) - 1)] >> 2) * width + lane)
            row = links[i] >> 2
            if row and not muted[row]:
                vector = load(table, row * width + lane, links[i] & 3)
                sums = sums + (vector * values[i] if len(values) else vector)
        store(h, lane, 0, sums)


@leaf
def normalise(h: np.ndarray) -> float:
    """In place. Returns 1 / its deviation."""
    mean = variance = _ZERO
    for lane in range(0, len(h), LANES):
        mean += total(load(h, lane, 0)) / np.float32(len(h))
    for lane in range(0, len(h), LANES):
        centred = load(h, lane, 0) - mean
        variance += total(centred * centred) / np.float32(len(h))
    scale = _ONE / np.sqrt(variance + np.float32(1e-5))
    for lane in range(0, len(h), LANES):
        store(h, lane, 0, (load(h, lane, 0) - mean) * scale)
    return scale


@leaf
def _output(head: np.ndarray, unit: int, normal: np.ndarray) -> float:
    output = head[0, unit, len(normal)]
    for lane in range(0, len(normal), LANES):
        z = load(normal, lane, 0)
        output += total(load(head, unit * (len(normal) + 1) + lane, 0) * where_positive(z, z))
    return output


@leaf
def outputs(head: np.ndarray, h: np.ndarray, q: np.ndarray) -> None:
    """Fill `q`. It overwrites `h`."""
    normalise(h)
    shared = _output(head, len(q), h)
    for action in range(len(q)):
        q[action] = shared + _output(head, action, h)


@kernel
def forward(
    table: np.ndarray, muted: np.ndarray, head: np.ndarray, links: np.ndarray, values: np.ndarray
) -> np.ndarray:
    h, q = np.empty(table.shape[1], np.float32), np.empty(head.shape[1] - 1, np.float32)
    add_rows(table, muted, links, values, h)
    outputs(head, h, q)
    return q


@leaf
def _gradient(
    head: np.ndarray, action: int, normal: np.ndarray, scale: float, error: float, out: np.ndarray
) -> np.float32:
    """Fill `out` with the gradient of error² / 2 by h. Returns its squared length."""
    width = len(normal)
    mean = along = square = _ZERO
    for lane in range(0, width, LANES):
        own = load(head, action * (width + 1) + lane, 0)
        shared, z = load(head, (head.shape[1] - 1) * (width + 1) + lane, 0), load(normal, lane, 0)
        slope = where_positive(z, (own + shared) * error)
        mean += total(slope) / np.float32(width)
        along += total(slope * z) / np.float32(width)
        store(out, lane, 0, slope)
    for lane in range(0, width, LANES):
        slope = (load(out, lane, 0) - mean - load(normal, lane, 0) * along) * scale
        square += total(slope * slope)
        store(out, lane, 0, slope)
    return square


@leaf
def _descend(
    weights: Weights,
    links: np.ndarray,
    values: np.ndarray,
    gradient: np.ndarray,
    squares: tuple[float, float],
    rates: tuple[float, float],
) -> None:
    """Step the bias and the rows. `squares` are the gradient's squared length and the usual one."""
    (square, usual), (alpha, kept), table = squares, rates, weights.rows
    for lane in range(0, len(gradient), LANES):
        slope = load(gradient, lane, 0)
        for k in range(-1, len(links)):
            link = links[k] if k >= 0 else np.uint32(0)
            row = link >> 2
            if (k >= 0 and row == 0) or weights.muted[row]:
                continue
            if not lane:
                before = weights.squares[row] or usual
                weights.squares[row] = _ROW_MEMORY * before + (_ONE - _ROW_MEMORY) * square
                weights.stale[row] = IN_SHARED | IN_AVERAGE
            value = values[k] if len(values) and k >= 0 else _ONE
            step = alpha * value / np.sqrt(weights.squares[row] + np.float32(1e-30))
            start = row * len(gradient) + lane
            store(table, start, link & 3, load(table, start, link & 3) * kept - slope * step)


@leaf
def _tie(head: np.ndarray, images: np.ndarray, share: float) -> None:
    """Make each unit and its mirror image this share of their sum, where a mirror moves any."""
    size = head.shape[1]
    for axis in range(2):
        moved = False
        for unit in range(len(head)):
            if images[axis, unit] != unit:
                moved = True
        for unit in range(len(head)):
            image = images[axis, unit]
            if image < unit or not moved:
                continue
            for lane in range(0, size - 1, LANES):
                own, other = unit * size + lane, image * size + lane
                tied = (load(head, own, 0) + load(head, other, 1 << axis)) * share
                store(head, own, 0, tied)
                store(head, other, 1 << axis, tied)
            head[unit, -1] = head[image, -1] = (head[unit, -1] + head[image, -1]) * share


@kernel(error_model="numpy", nogil=True)
def fit(
    weights: Weights,
    steps: Steps,
    targets: np.ndarray,
    rates: tuple[float, float, float],
    images: np.ndarray,
    adam_steps: int,
    usual_square: float,
) -> tuple[int, float]:
    """Returns its last two arguments, brought up to date."""
    (alpha, head_alpha, decay), head, width = rates, weights.head, weights.rows.shape[1]
    normal, gradient = np.empty(width, np.float32), np.empty(width, np.float32)
    head_gradient, shared = np.zeros(head.shape[1:], np.float32), head.shape[1] - 1
    _tie(head[0], images, 0.5)
    for n, target in enumerate(targets):
        (links, values), action = features_at(steps, target.place), np.int64(target.action)
        add_rows(weights.rows, weights.muted, links, values, normal)
        scale = normalise(normal)
        error = _output(head, action, normal) + _output(head, shared, normal) - target.value
        square = _gradient(head, action, normal, scale, error, gradient)
        usual_square += (square - usual_square) * (0.001 if usual_square else 1)
        squares = square, np.float32(usual_square)
        _descend(weights, links, values, gradient, squares, (alpha, _ONE - decay))

        for unit in (action, shared):
            for lane in range(0, width, LANES):
                z, start = load(normal, lane, 0), unit * (width + 1) + lane
                sums = load(head_gradient, start, 0) + where_positive(z, z) * error
                store(head_gradient, start, 0, sums)
            head_gradient[unit, width] += error
        if n % BATCH == BATCH - 1 or n == len(targets) - 1:
            adam_steps += 1
            _tie(head_gradient, images, 1.0)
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
