"""What the sparse network's Q would be without one kind of object."""

import numpy as np

from spriterl.agents.sprite.passes import Weights, add_rows, outputs
from spriterl.core.kernels import kernel
from spriterl.perception.finder.detections import MAX_KINDS
from spriterl.rl.simd import LANES, load, store
from spriterl.rl.transitions import Steps, features_at


@kernel(nogil=True)
def ablated_values(
    weights: Weights, steps: Steps, places: np.ndarray, owners: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The kinds that show, and (kinds + 1, moments, actions): Q without each, and then Q.

    `owners` is (rows, 2): the kinds that each row is about. A kind's rows give way to their mean
    over the moments, since their constant part is only a bias.
    """
    table, muted, head, width = weights.rows, weights.muted, weights.head, weights.rows.shape[1]
    whole, parts = np.empty((len(places), width), np.float32), [np.empty((0, 0), np.float32)]
    numbers = np.zeros(MAX_KINDS, np.int64)  # in `parts`
    for m, place in enumerate(places):
        links, values = features_at(steps, place)
        add_rows(table, muted, links, values, whole[m])
        for link in links:
            row = link >> 2
            for kind in (owners[row, 0], owners[row, 1]):
                if kind >= MAX_KINDS or not row or muted[row]:
                    continue
                if not numbers[kind]:
                    numbers[kind] = len(parts)
                    parts.append(np.zeros_like(whole))
                part = parts[numbers[kind]]
                for lane in range(0, width, LANES):
                    vector = load(table, row * width + lane, link & 3)
                    store(part, m * width + lane, 0, load(part, m * width + lane, 0) + vector)

    kinds, parts[0] = np.flatnonzero(numbers), np.zeros_like(whole)
    q = np.empty((len(kinds) + 1, len(places), head.shape[1] - 1), np.float32)
    h = np.empty(width, np.float32)
    for k in range(len(q)):
        part, mean = parts[numbers[kinds[k]] if k < len(kinds) else 0], np.zeros(width, np.float32)
        for m in range(len(places)):
            for j in range(width):
                mean[j] += part[m, j] / np.float32(len(places))
        for m in range(len(places)):
            for j in range(width):
                h[j] = whole[m, j] - part[m, j] + mean[j]
            outputs(head, h, q[k, m])
    return kinds, q
