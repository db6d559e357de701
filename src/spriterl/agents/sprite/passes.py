"""These kernels are the network's forward and backward passes.

    h = e₀ + Σ xᵢ eᵢ                   a bias, and the embeddings of the active features
    z = ReLU(LayerNorm(h))             LayerNorm has no gain and no shift
    Q(a) = (V + A[a]) · (z, 1)         a dueling head

Each target moves the embeddings at once, by RMSProp with one mean square for each embedding:

    g = ∂ ½ (Q(a) − target)² / ∂h
    vᵢ ← 0.99 vᵢ + 0.01 |g|²
    eᵢ ← (1 − decay) eᵢ − α xᵢ g / √vᵢ

The head follows Adam, over minibatches of 32 targets.
"""

from typing import NamedTuple

import numpy as np

from spriterl.core.kernels import kernel, leaf
from spriterl.perception.finder.detections import MAX_KINDS
from spriterl.rl.learner import Metrics
from spriterl.rl.sequence_replay import Rings, features_at
from spriterl.rl.simd import LANES, fetch, load, store, total, where_positive

IN_SHARED, IN_AVERAGE = 3, 4  # bits of `stale`
_AHEAD = 8  # embeddings are prefetched this many before they are needed
BATCH = 32
_RMS_DECAY = np.float32(0.99)
_USUAL_RATE = 0.001  # of the running mean of |g|² over all targets
_BETAS = np.float32(0.9), np.float32(0.999)
_ZERO, _ONE = np.float32(0), np.float32(1)


class Weights(NamedTuple):
    embeddings: np.ndarray  # (rows, width); row 0 is the bias, and a key of row 0 is skipped
    muted: np.ndarray  # (rows,) bool: the embeddings that neither count nor learn
    head: np.ndarray  # (3, actions + 1, width + 1): A and then V, and Adam's two moments of them
    squares: np.ndarray  # (rows,): v, which is 0 before the first gradient
    stale: np.ndarray  # (rows,) uint8: a bit for each copy that lacks the embedding's last change


class Rates(NamedTuple):
    alpha: float
    head_alpha: float
    decay: float


class _Steps(NamedTuple):
    """This is room for the embeddings that one target moves."""

    keys: np.ndarray
    squares: np.ndarray  # v
    sizes: np.ndarray  # x, and then α x / √v


@leaf
def embed(
    table: np.ndarray, muted: np.ndarray, keys: np.ndarray, values: np.ndarray, h: np.ndarray
) -> None:
    """Fill `h` with the sum of the bias and the embeddings."""
    width = len(h)
    for lane in range(0, width, LANES):
        sums = load(table, lane, 0)
        for i in range(len(keys)):
            fetch(table, (keys[min(i + _AHEAD, len(keys) - 1)] >> 2) * width + lane)
            row = keys[i] >> 2
            if row and not muted[row]:
                vector = load(table, row * width + lane, keys[i] & 3)
                sums = sums + (vector * values[i] if len(values) else vector)
        store(h, lane, 0, sums)


@leaf
def _layer_norm(h: np.ndarray) -> float:
    """Normalise `h` in place, and give 1 / its standard deviation."""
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
def _output(head: np.ndarray, unit: int, normed: np.ndarray) -> float:
    output = head[0, unit, len(normed)]
    for lane in range(0, len(normed), LANES):
        z = load(normed, lane, 0)
        output += total(load(head, unit * (len(normed) + 1) + lane, 0) * where_positive(z, z))
    return output


@leaf
def q_values(head: np.ndarray, h: np.ndarray, q: np.ndarray) -> None:
    """Fill `q`. It overwrites `h`."""
    _layer_norm(h)
    shared = _output(head, len(q), h)
    for action in range(len(q)):
        q[action] = shared + _output(head, action, h)


@kernel
def forward(
    table: np.ndarray, muted: np.ndarray, head: np.ndarray, keys: np.ndarray, values: np.ndarray
) -> np.ndarray:
    h, q = np.empty(table.shape[1], np.float32), np.empty(head.shape[1] - 1, np.float32)
    embed(table, muted, keys, values, h)
    q_values(head, h, q)
    return q


@kernel(nogil=True)
def replay_values(weights: Weights, rings: Rings, slots: np.ndarray) -> np.ndarray:
    h = np.empty(weights.embeddings.shape[1], np.float32)
    q = np.empty((len(slots), weights.head.shape[1] - 1), np.float32)
    for n, slot in enumerate(slots):
        embed(weights.embeddings, weights.muted, *features_at(rings, slot), h)
        q_values(weights.head, h, q[n])
    return q


@leaf
def _gradient(
    head: np.ndarray, action: int, normed: np.ndarray, scale: float, error: float, out: np.ndarray
) -> np.float32:
    """Fill `out` with g, and give its squared length."""
    width = len(normed)
    mean = along = square = _ZERO
    for lane in range(0, width, LANES):
        own = load(head, action * (width + 1) + lane, 0)
        shared, z = load(head, (head.shape[1] - 1) * (width + 1) + lane, 0), load(normed, lane, 0)
        slope = where_positive(z, (own + shared) * error)
        mean += total(slope) / np.float32(width)
        along += total(slope * z) / np.float32(width)
        store(out, lane, 0, slope)
    for lane in range(0, width, LANES):
        slope = (load(out, lane, 0) - mean - load(normed, lane, 0) * along) * scale
        square += total(slope * slope)
        store(out, lane, 0, slope)
    return square


@leaf
def _note_square(
    weights: Weights,
    keys: np.ndarray,
    values: np.ndarray,
    square: float,
    usual: float,
    steps: _Steps,
) -> int:
    """Update v, list the bias and the embeddings that learn in `steps`, and count them.

    `square` is |g|², and a new embedding's v is `usual`.
    """
    n = 0
    for k in range(-1, len(keys)):  # -1 is the bias
        key = keys[k] if k >= 0 else np.uint32(0)
        row = key >> 2
        if (k >= 0 and row == 0) or weights.muted[row]:
            continue
        before = weights.squares[row] or usual
        weights.squares[row] = _RMS_DECAY * before + (_ONE - _RMS_DECAY) * square
        weights.stale[row] = IN_SHARED | IN_AVERAGE
        steps.keys[n], steps.squares[n] = key, weights.squares[row]
        steps.sizes[n] = values[k] if len(values) and k >= 0 else _ONE
        n += 1
    return n


@leaf
def _descend(
    table: np.ndarray, steps: _Steps, count: int, gradient: np.ndarray, rates: Rates
) -> None:
    """The square roots have a loop of their own, in which the processor takes many at once."""
    keys, squares, sizes = steps
    for k in range(count):
        sizes[k] = rates.alpha * sizes[k] / np.sqrt(squares[k] + np.float32(1e-30))
    kept = _ONE - rates.decay
    for lane in range(0, len(gradient), LANES):
        slope = load(gradient, lane, 0)
        for k in range(count):
            start, flip = (keys[k] >> 2) * len(gradient) + lane, keys[k] & 3
            store(table, start, flip, load(table, start, flip) * kept - slope * sizes[k])


@leaf
def _tie(head: np.ndarray, opposites: np.ndarray, share: float) -> None:
    """Make each unit and its mirror image this share of their sum, where a mirror moves any."""
    size = head.shape[1]
    for axis in range(2):
        moved = False
        for unit in range(len(head)):
            if opposites[axis, unit] != unit:
                moved = True
        for unit in range(len(head)):
            image = opposites[axis, unit]
            if image < unit or not moved:
                continue
            for lane in range(0, size - 1, LANES):
                own, other = unit * size + lane, image * size + lane
                tied = (load(head, own, 0) + load(head, other, 1 << axis)) * share
                store(head, own, 0, tied)
                store(head, other, 1 << axis, tied)
            head[unit, -1] = head[image, -1] = (head[unit, -1] + head[image, -1]) * share


@kernel(error_model="numpy", nogil=True)
def update(
    weights: Weights,
    rings: Rings,
    targets: np.ndarray,
    rates: Rates,
    opposites: np.ndarray,
    adam_steps: int,
    usual_square: float,
) -> tuple[Metrics, int, float]:
    """Take a step for each target. It gives back its last two arguments, brought up to date."""
    head, width = weights.head, weights.embeddings.shape[1]
    loss = td_error = total_q = 0.0
    normed, gradient = np.empty(width, np.float32), np.empty(width, np.float32)
    head_gradient, shared = np.zeros(head.shape[1:], np.float32), head.shape[1] - 1
    room = 1
    for target in targets:
        room = max(room, rings.steps[target.slot].count + 1)
    steps = _Steps(
        np.empty(room, np.uint32), np.empty(room, np.float32), np.empty(room, np.float32)
    )
    _tie(head[0], opposites, 0.5)
    for n, target in enumerate(targets):
        (keys, values), action = features_at(rings, target.slot), np.int64(target.action)
        embed(weights.embeddings, weights.muted, keys, values, normed)
        scale = _layer_norm(normed)
        q = _output(head, action, normed) + _output(head, shared, normed)
        error = q - target.value
        loss, td_error, total_q = loss + error * error / 2, td_error + abs(error), total_q + q
        square = _gradient(head, action, normed, scale, error, gradient)
        usual_square += (square - usual_square) * (_USUAL_RATE if usual_square else 1)
        count = _note_square(weights, keys, values, square, np.float32(usual_square), steps)
        _descend(weights.embeddings, steps, count, gradient, rates)

        for unit in (action, shared):
            for lane in range(0, width, LANES):
                z, start = load(normed, lane, 0), unit * (width + 1) + lane
                sums = load(head_gradient, start, 0) + where_positive(z, z) * error
                store(head_gradient, start, 0, sums)
            head_gradient[unit, width] += error
        if n % BATCH == BATCH - 1 or n == len(targets) - 1:
            adam_steps += 1
            _tie(head_gradient, opposites, 1.0)
            _adam(head.reshape(3, -1), head_gradient.ravel(), rates.head_alpha, float(adam_steps))
    return Metrics(len(targets), loss, td_error, total_q), adam_steps, usual_square


@kernel(error_model="numpy")
def _adam(head: np.ndarray, gradient: np.ndarray, alpha: float, steps: float) -> None:
    """Take a step and clear `gradient`. The tiny terms keep unused moments from going subnormal."""
    first, second = _BETAS
    rate = np.float32(alpha * np.sqrt(1 - second**steps) / (1 - first**steps))
    for j in range(len(gradient)):
        head[1, j] = first * head[1, j] + (_ONE - first) * gradient[j] + np.float32(1e-20)
        head[2, j] = second * head[2, j] + (_ONE - second) * gradient[j] ** 2 + np.float32(1e-20)
        head[0, j] -= rate * head[1, j] / (np.sqrt(head[2, j]) + np.float32(1e-6))
        gradient[j] = 0


@kernel(nogil=True)
def ablated_values(
    weights: Weights, rings: Rings, slots: np.ndarray, owners: np.ndarray, copies: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Give the kinds that show, and (kinds + 1, steps, actions): Q without each, and then Q.

    `owners` is (rows, 2): the kinds that each embedding is about. `copies` has the row of its
    shared copy, or 0. That goes with it, or a kind's effect would only be how it differs from
    other kinds. A kind's embeddings give way to their mean over the steps, since their constant
    part is only a bias.
    """
    table, muted, head, width = (
        weights.embeddings,
        weights.muted,
        weights.head,
        weights.embeddings.shape[1],
    )
    whole, parts = np.empty((len(slots), width), np.float32), [np.empty((0, 0), np.float32)]
    numbers = np.zeros(MAX_KINDS, np.int64)  # in `parts`
    for m, slot in enumerate(slots):
        keys, values = features_at(rings, slot)
        embed(table, muted, keys, values, whole[m])
        for key in keys:
            row = key >> 2
            for kind in (owners[row, 0], owners[row, 1]):
                if kind >= MAX_KINDS or not row or muted[row]:
                    continue
                if not numbers[kind]:
                    numbers[kind] = len(parts)
                    parts.append(np.zeros(whole.shape, np.float32))
                part = parts[numbers[kind]]
                for lane in range(0, width, LANES):
                    vector = load(table, row * width + lane, key & 3)
                    if copies[row]:
                        vector = vector + load(table, copies[row] * width + lane, key & 3)
                    store(part, m * width + lane, 0, load(part, m * width + lane, 0) + vector)

    kinds, shown = np.empty(len(parts) - 1, np.int64), 0
    for kind in range(MAX_KINDS):
        if numbers[kind]:
            kinds[shown] = kind
            shown += 1
    parts[0] = np.zeros(whole.shape, np.float32)
    q = np.empty((len(kinds) + 1, len(slots), head.shape[1] - 1), np.float32)
    h = np.empty(width, np.float32)
    for k in range(len(q)):
        part, mean = parts[numbers[kinds[k]] if k < len(kinds) else 0], np.zeros(width, np.float32)
        for m in range(len(slots)):
            for j in range(width):
                mean[j] += part[m, j] / np.float32(len(slots))
        for m in range(len(slots)):
            for j in range(width):
                h[j] = whole[m, j] - part[m, j] + mean[j]
            q_values(head, h, q[k, m])
    return kinds, q
