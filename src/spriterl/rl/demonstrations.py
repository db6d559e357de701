"""Learning from a person's episodes, after DQfD (Hester et al., 2018).

They are kept for good, and fitted as any play is. Besides, the best action that was not taken is
pushed to a margin below the one that was, or its value would be anything.
"""

from collections.abc import Sequence

import numpy as np

from spriterl.agents.sprite.network import SparseNetwork
from spriterl.core.interfaces import Encoder
from spriterl.core.state import State, nest, part
from spriterl.rl.q_lambda import BLOCK
from spriterl.rl.returns import Worth
from spriterl.rl.sequence_replay import SparseReplay

_MARGIN = 0.1  # in units of reward
_SHARE = 0.125  # of a round's fitting
_PASSES, _LEAST = 40, 200_000  # before training: over them all, and in moments
_BATCH = 2000  # moments


class Demonstrations:
    """True if there are any."""

    def __init__(self, encoder: Encoder, network: SparseNetwork) -> None:
        self._encoder, self._network = encoder, network
        self._replay = self._empty(0, 0)

    def __bool__(self) -> bool:
        return self._replay.end > 0

    def _empty(self, moments: int, entries: int) -> SparseReplay:
        return SparseReplay(moments, entries, self._encoder, self._network.claim)

    def keep(self, stretches: Sequence[State]) -> None:
        counts = np.concatenate([stretch["counts"] for stretch in stretches])
        self._replay = self._empty(len(counts), int(counts.sum() + 16 * counts.max() + 1))
        for stretch in stretches:
            self._replay.add(stretch)

    def imitate(self, worth: Worth, rng: np.random.Generator) -> None:
        for _ in range(max(_PASSES * self._replay.end, _LEAST) // _BATCH):
            self._fit(_BATCH, worth, rng)

    def rehearse(self, fitted: int, worth: Worth, rng: np.random.Generator) -> None:
        """Beside a round that fitted so many moments of the agent's own."""
        self._fit(int(_SHARE * fitted), worth, rng)

    def _fit(self, moments: int, worth: Worth, rng: np.random.Generator) -> None:
        steps = self._replay.steps
        starts = rng.integers(1 - BLOCK, self._replay.end, -(-moments // BLOCK)).clip(0)
        targets = self._network.targets(steps, starts, BLOCK, worth, margin=_MARGIN)
        self._network.fit(steps, rng.permutation(targets))

    def state(self) -> State:
        sizes = np.array([len(self._replay.steps.moments), len(self._replay.steps.links)])
        return {"sizes": sizes} | nest(replay=self._replay.state()) if self else {}

    def restore(self, state: State) -> None:
        if replay := part(state, "replay"):
            self._replay = self._empty(*state["sizes"].tolist())
            self._replay.restore(replay)
