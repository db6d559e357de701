"""A game's true objects can take the place of the finder's, as a yardstick for it."""

from collections.abc import Iterable, Iterator

import numpy as np

from spriterl.agents.sprite.encoder import Objects, ObjectSettings
from spriterl.core.interfaces import RandomStep, View
from spriterl.core.state import State
from spriterl.perception.finder.detections import DETECTION, MAX_DETECTIONS, MAX_KINDS
from spriterl.perception.records import NO_PICTURE


class TrueObjects(Objects):
    """This gives `sprite`'s features of the game's true objects."""

    view: View = "objects"

    def __init__(
        self, settings: ObjectSettings, shape: tuple[int, ...], rng: np.random.Generator
    ) -> None:
        super().__init__(settings, (8, 8), rng)  # as a picture, 160 px wide like Battle City
        self._moving = np.zeros(MAX_KINDS, bool)

    def _start(self, collecting: bool) -> None:
        super()._start(collecting=False)
        self._collecting, self._moved = collecting, np.zeros(MAX_KINDS, bool)

    def statistics(self) -> State:
        kinds = np.flatnonzero(self._moved & ~self._moving)
        self._moved[:] = False
        return {"moving": kinds} if len(kinds) else {}

    def merge(self, statistics: State) -> None:
        if statistics:
            self._moving[statistics["moving"]] = True

    def state(self) -> State:
        return super().state() | {"moving": self._moving}

    def restore(self, state: State) -> None:
        super().restore(state)
        self._moving[:] = state["moving"]

    def _fitting(self, play: Iterable[RandomStep]) -> Iterator[tuple[RandomStep, np.ndarray]]:
        fork = self.fork(collecting=True)
        for step in play:
            if step.first:
                fork.reset()
            fork.observe(step.view)
            self.merge(fork.statistics())
            yield step, fork.detections

    def observe(self, view: np.ndarray) -> np.ndarray:
        true = view[view[:, 0] >= 0][-MAX_DETECTIONS:]
        detections = np.zeros(len(true), DETECTION)
        for name, column in zip(("family", "x", "y", "width", "height"), true.T, strict=True):
            detections[name] = column
        detections = self._tracker.follow(detections)
        detections["kind"] = detections["family"] + 1
        moving = self._moving.copy()
        moving[detections["kind"][detections["travelled"] > 0]] = True
        detections["fixed"] = detections["display"] = ~moving[detections["kind"]]
        if self._collecting:
            self._moved |= moving
        return self._record(detections, NO_PICTURE, NO_PICTURE)
