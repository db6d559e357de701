"""A Bayes filter over the place of one object, on a grid of cells."""

import numpy as np

from spriterl.core.kernels import kernel

_STEP = np.array([1, 2, 3, 4, 5, 4, 3, 2, 1], np.float32) / 25  # a move along one axis, in cells
_REGION = np.array([1, 2, 1], np.float32) / 2  # how the object spreads over the cells beside it
_JUMP = 0.05  # the chance that it reappears anywhere
_UNSEEN = 0.01  # the evidence of an empty cell, so that the belief outlasts a blink


class BayesFilter:
    def __init__(self) -> None:
        self.belief: np.ndarray | None = None

    def update(self, evidence: np.ndarray) -> tuple[int, int]:
        """Let the object move, and weigh the (rows, columns) evidence. Returns the best cell."""
        if self.belief is None:
            self.belief = np.full_like(evidence, 1 / evidence.size)
        self.belief = _update(self.belief, evidence)
        return divmod(int(self.belief.argmax()), evidence.shape[1])


@kernel
def _update(belief: np.ndarray, evidence: np.ndarray) -> np.ndarray:
    prior = np.float32(1 - _JUMP) * _spread(belief, _STEP) + np.float32(_JUMP / belief.size)
    posterior = prior * (_spread(evidence, _REGION) + np.float32(_UNSEEN))
    return posterior / posterior.sum()


@kernel
def _spread(grid: np.ndarray, kernel: np.ndarray) -> np.ndarray:
    """The grid convolved with a symmetric kernel along both axes, with zeros outside it."""
    (rows, columns), radius = grid.shape, len(kernel) // 2
    padded = np.zeros((rows + 2 * radius, columns + 2 * radius), np.float32)
    padded[radius : radius + rows, radius : radius + columns] = grid
    across = np.zeros((rows + 2 * radius, columns), np.float32)
    spread = np.zeros((rows, columns), np.float32)
    for k in range(len(kernel)):
        for y in range(radius, radius + rows):
            for x in range(columns):
                across[y, x] += kernel[k] * padded[y, x + k]
    for k in range(len(kernel)):
        for y in range(rows):
            for x in range(columns):
                spread[y, x] += kernel[k] * across[y + k, x]
    return spread
