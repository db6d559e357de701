"""Which moments the network is fitted to: returns are worked out over blocks of them in a row."""

from collections.abc import Sequence

import numpy as np

from spriterl.agents.sprite.network import SparseNetwork
from spriterl.rl.returns import Worth
from spriterl.rl.sequence_replay import Added, SparseReplay

BLOCK = 50  # decisions
_NEWEST = 2  # times that each new block is fitted at once


def newest_blocks(replay: SparseReplay, added: Sequence[Added], length: int = BLOCK) -> np.ndarray:
    """The first moments of the blocks that cover these stretches."""
    starts = [
        start
        for before, first, end in added
        for start in (before, *range(first - 1 + length, end - 1, length))
    ]
    return np.array([start for start in starts if replay.first <= start < replay.end], np.int64)


def random_blocks(replay: SparseReplay, count: int, rng: np.random.Generator) -> np.ndarray:
    return rng.integers(replay.first, replay.end, count)


def fit_round(
    network: SparseNetwork,
    replay: SparseReplay,
    added: Sequence[Added],
    replays: int,
    worth: Worth,
    rng: np.random.Generator,
) -> None:
    """Fit about `replays` moments for each new one, shuffled: those, and others of any age."""
    new = sum(end - first for _, first, end in added)
    older = random_blocks(replay, max(replays - _NEWEST, 0) * new // BLOCK, rng)
    starts = np.concatenate([*[newest_blocks(replay, added)] * _NEWEST, older])
    network.fit(replay.steps, rng.permutation(network.targets(replay.steps, starts, BLOCK, worth)))
