"""Peng's Q(λ) returns, worked backward through blocks of moments."""

from typing import NamedTuple

import numpy as np

from spriterl.agents.sprite.passes import Weights, add_rows, outputs
from spriterl.core.kernels import kernel
from spriterl.rl.transitions import Ending, Steps, features_at


class Worth(NamedTuple):
    """What a moment counts for: (reward / unit) ^ power, within ±limit, and a bonus."""

    unit: float = 1.0
    power: float = 1.0
    limit: float = 1.0
    bonus: float = 0.0
    """That of a landmark which was visited once."""
    usual: float = 0.0
    """The mean bonus of a decision. An episode that ends in a win does not forgo those to come."""
    visits: np.ndarray = np.zeros(0, np.float32)


@kernel(nogil=True)
def fill_targets(
    targets: np.ndarray,
    weights: Weights,
    steps: Steps,
    blocks: tuple[np.ndarray, int],
    rates: tuple[float, float, float, float],
    worth: Worth,
) -> int:
    """Each is the return, less `advantage` × the action's gap. Returns their number."""
    (starts, length), (gamma, lambda_, advantage, margin) = blocks, rates
    h = np.empty(weights.rows.shape[1], np.float32)
    q = np.empty(weights.head.shape[1] - 1, np.float32)
    block, n = np.empty(length + 1, np.int64), 0
    for number in starts:
        size = 0
        while number >= 0 and size <= length:
            block[size] = number % len(steps.moments)
            number, size = steps.moments[block[size]].next, size + 1
        following = 0.0  # the next moment's reward and value
        for t in range(size - 1, -1, -1):
            moment = steps.moments[block[t]]
            add_rows(weights.rows, weights.muted, *features_at(steps, block[t]), h)
            outputs(weights.head, h, q)
            value = best = q.max()
            if moment.ending == Ending.TERMINATED.value:
                value = worth.usual / max(1 - gamma, 1e-3) if moment.reward > 0 else 0.0
            elif moment.ending == Ending.NONE.value and t < size - 1:
                target = following - (0 if margin else advantage * (best - q[moment.action]))
                targets[n].place, targets[n].action = block[t], moment.action
                targets[n].value, n = target, n + 1
                value = lambda_ * following + (1 - lambda_) * best
                if margin:
                    ceiling, q[moment.action] = q[moment.action] - margin, -np.inf
                    targets[n].place, targets[n].action = block[t], q.argmax()
                    targets[n].value, n = ceiling, n + (q.max() > ceiling)
            following = gamma * value
            if moment.reward:
                size_of = min((abs(moment.reward) / worth.unit) ** worth.power, worth.limit)
                following += np.sign(moment.reward) * size_of
            if worth.bonus and moment.landmark:
                following += worth.bonus / np.sqrt(max(worth.visits[moment.landmark], 1))
    return n
