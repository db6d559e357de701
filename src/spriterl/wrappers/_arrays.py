"""Detections as the arrays that `ObjectList` and `ObjectGrid` give."""

import numpy as np

from spriterl.core.kernels import kernel
from spriterl.perception.finder.detections import MAX_KINDS

COLUMNS = 8
_FAST = 8.0  # pixels a step, at the working size


@kernel
def listed(detections: np.ndarray, shape: tuple[int, int, int], count: int) -> np.ndarray:
    ranks = np.empty(len(detections), np.int64)
    for i, found in enumerate(detections):
        ranks[i] = (found.fixed * MAX_KINDS + (found.kind - 1) % MAX_KINDS) * 256 + i
    rows = np.zeros((count, COLUMNS), np.float32)
    for i, found in enumerate(detections):
        row = 0
        for other in range(len(ranks)):
            row += ranks[other] < ranks[i]
        if row >= count:
            continue
        x, y = (
            (2 * found.x + found.width) / shape[1] - 1,
            (2 * found.y + found.height) / shape[0] - 1,
        )
        box = (1.0, found.kind / MAX_KINDS, x, y, found.width / shape[1], found.height / shape[0])
        for column, value in enumerate((*box, found.dx / _FAST, found.dy / _FAST)):
            rows[row, column] = min(max(value, -1), 1)
    return rows


@kernel
def gridded(
    detections: np.ndarray, shape: tuple[int, int, int], cells: int, kinds: int
) -> np.ndarray:
    grid = np.zeros((cells, cells, kinds), np.float32)
    for found in detections:
        row = min(max((found.y + found.height // 2) * cells // shape[0], 0), cells - 1)
        column = min(max((found.x + found.width // 2) * cells // shape[1], 0), cells - 1)
        grid[row, column, found.kind if found.kind < kinds else 0] = 1
    return grid
