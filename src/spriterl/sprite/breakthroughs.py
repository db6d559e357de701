"""Rehearsing the episodes that scored far above the rest.

A moment is fitted some twenty times in all. That is too few for one success among hundreds of
failures at the same place, so Q would never lead there again.
"""

from collections import deque
from collections.abc import Sequence

import numpy as np

from spriterl.core.state import State
from spriterl.sprite.fitting import BLOCK
from spriterl.sprite.replay import Added, SparseReplay

_FEWEST, _RECENT = 20, 100  # episodes to compare with
_RUN_UP, _LONGEST = 100, 500  # decisions
_MOST_BLOCKS = 4000


class Breakthroughs:
    def __init__(self, times: int) -> None:
        """A breakthrough's moments are fitted so many `times` more."""
        self._times = times
        self._openings: dict[int, int] = {}  # the first moment of each game's present episode
        self._scores: deque[float] = deque(maxlen=_RECENT)
        self._due = np.zeros(0, np.int64)  # the first moments of blocks

    def hear(
        self,
        replay: SparseReplay,
        stretches: Sequence[State],
        added: Sequence[Added],
        rng: np.random.Generator,
    ) -> None:
        for stretch, (_, first, end) in zip(stretches, added, strict=True):
            copy = stretch["copy"].item()
            opening = self._openings.pop(copy, first)
            for last in np.flatnonzero(stretch["endings"]).tolist():
                if opening >= replay.first:
                    self._judge(*replay.episode(opening), rng)
                opening = first + last + 1
            if opening < end:
                self._openings[copy] = opening

    def _judge(self, moments: np.ndarray, rewards: np.ndarray, rng: np.random.Generator) -> None:
        totals = rewards.cumsum()
        if len(self._scores) >= _FEWEST:
            usual, high = np.percentile(self._scores, [50, 90])
            if totals[-1] > 2 * high - usual:
                moments = moments[max(int((totals > high).argmax()) - _RUN_UP, 0) :][:_LONGEST]
                count = self._times * max(len(moments), BLOCK) // BLOCK
                starts = moments[rng.integers(-BLOCK // 2, len(moments), count).clip(0)]
                self._due = rng.permutation(np.append(self._due, starts))[:_MOST_BLOCKS]
        self._scores.append(totals[-1])

    def take(self, replay: SparseReplay, count: int) -> np.ndarray:
        """At most so many of the blocks that are due."""
        starts, self._due = self._due[:count], self._due[count:]
        return starts[starts >= replay.first]

    def state(self) -> State:
        openings = np.array(sorted(self._openings.items()), np.int64)
        return {"openings": openings, "scores": np.array(self._scores), "due": self._due}

    def restore(self, state: State) -> None:
        """An exported agent has none."""
        if state:
            self._openings, self._due = dict(state["openings"].tolist()), state["due"]
            self._scores.extend(state["scores"].tolist())
