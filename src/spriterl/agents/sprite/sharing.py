"""Keeping replicas of a network up to date.

The rows lie twice in shared memory. Replicas read one table while the rows that have changed are
copied to the other.
"""

import mmap
from collections.abc import Iterator
from itertools import cycle

import numpy as np

from spriterl.agents.sprite.network import SparseNetwork
from spriterl.agents.sprite.passes import IN_SHARED
from spriterl.core.kernels import kernel
from spriterl.core.state import State
from spriterl.rl.embedding_index import grown


def size(network: SparseNetwork) -> int:
    return 2 * max(network.settings.rows, network.table.rows) * network.settings.width * 4


def _tables(network: SparseNetwork, memory: mmap.mmap) -> np.ndarray:
    return np.frombuffer(memory, np.float32).reshape(2, -1, network.settings.width)


def publish(network: SparseNetwork, memory: mmap.mmap) -> Iterator[State]:
    network.weights.stale[: network.table.rows] |= IN_SHARED
    tables, told = _tables(network, memory), 1
    for side in cycle((0, 1)):
        (rows, muted, head), used = network.acting(), network.table.rows
        _refresh(tables[side], rows, network.weights.stale[:used], 1 << side)
        ids, told = network.table.ids(first=told), used
        muted = np.packbits(muted[:used])
        yield {"side": np.array([side]), "ids": ids, "muted": muted, "head": head[:1]}


def sync(network: SparseNetwork, memory: mmap.mmap, news: State) -> None:
    network.table.restore(news["ids"])
    used = network.table.rows
    muted = grown(network.weights.muted, used)
    muted[:used] = np.unpackbits(news["muted"], count=used)
    network.weights.head[:1], network.average = news["head"], None
    network.weights = network.weights._replace(
        rows=_tables(network, memory)[news["side"].item()], muted=muted
    )


@kernel(nogil=True)
def _refresh(table: np.ndarray, rows: np.ndarray, stale: np.ndarray, bit: int) -> None:
    for row in range(len(stale)):
        if stale[row] & bit:
            stale[row] ^= bit
            for j in range(rows.shape[1]):
                table[row, j] = rows[row, j]
