"""What the sparse network's Q would be without one kind of object."""

from collections.abc import Sequence

import numpy as np

from spriterl.sprite.network.network import WIDTH, SparseNetwork


def ablated_values(
    network: SparseNetwork, moments: Sequence[np.ndarray], owners: np.ndarray, limit: int
) -> tuple[np.ndarray, np.ndarray]:
    """The kinds below `limit` that show, and (kinds + 1, moments, actions): Q without each, then Q.

    A moment is its rows, and `owners` is (rows, 2): the kinds that each row is about. A kind's rows
    give way to their mean over the moments, since their constant part is only a bias.
    """
    from scipy.sparse import csr_array

    table, muted, (head, *_) = network.weights[:3]
    head = head[:-1] + head[-1]
    rows = np.concatenate(moments)
    live = (rows > 0) & ~muted[rows]
    rows, moment = rows[live], np.repeat(np.arange(len(moments)), list(map(len, moments)))[live]

    def sums(groups: np.ndarray, members: np.ndarray, count: int) -> np.ndarray:
        ones = np.ones(len(groups), np.float32)
        return csr_array((ones, (groups, members)), (count, len(table))) @ table

    entry, side = np.nonzero(owners[rows] < limit)
    kinds, places = np.unique(owners[rows[entry], side], return_inverse=True)
    parts = sums(
        places * len(moments) + moment[entry], rows[entry], (len(kinds) + 1) * len(moments)
    )
    parts = parts.reshape(-1, len(moments), WIDTH)
    h = table[0] + sums(moment, rows, len(moments)) - parts + parts.mean(1, keepdims=True)
    h -= h.mean(2, keepdims=True)
    z = np.maximum(h / np.sqrt(np.square(h).mean(2, keepdims=True) + 1e-5), 0)
    return kinds, z @ head[:, :WIDTH].T + head[:, WIDTH]
