"""AOD-RL: Algorithm 1 of Chen, Yuan and Li (2019). Lines 5–7 are `ReplayAgent`."""

from typing import Literal

import numpy as np
from pydantic import Field

from spriterl.core.settings import MAX_COUNT, Count
from spriterl.core.state import State, nest, pack, part, unpack
from spriterl.deep import centroids_update as algorithm_2
from spriterl.deep.deep_q import DeepQ
from spriterl.deep.found_grid import CODE, FoundGrid
from spriterl.deep.replay_agent import ReplayAgent, ReplaySettings

_SHOWN = 8  # crops of each class


class AodSettings(ReplaySettings):
    iteration: int = Field(5_000, ge=2, le=MAX_COUNT)
    """Decisions between runs of k-means."""
    filter_iterations: Count = 10
    """Irrelevant classes are dropped in this many iterations, from the first on."""
    states: int = Field(1_000, ge=1, le=5_000)
    """The size of an iteration's sample."""
    explore: Literal["boxes", "anywhere"] = "boxes"
    """Where the centroid of a dropped class starts again."""


class AodAgent(ReplayAgent):
    """Learns Q on the encoder's grid, and between iterations updates the grid's classes."""

    Settings: type[ReplaySettings] = AodSettings
    takes = FoundGrid
    encoder: FoundGrid
    _settings: AodSettings

    def __init__(
        self, settings: AodSettings, encoder: FoundGrid, learner: DeepQ, rng: np.random.Generator
    ) -> None:
        super().__init__(settings, encoder, learner, rng)
        self._clustering = rng.spawn(1)[0]
        self._verdict: State = {}

    def act(self, view: np.ndarray, reward: float) -> int:
        action = super().act(view, reward)
        if self.decisions % self._settings.iteration == 0:
            self._update_centroids()
        return action

    def state(self) -> State:
        stream = pack(self._clustering.bit_generator.state)
        return super().state() | {"clustering": stream} | nest(classes=self._verdict)

    def restore(self, state: State) -> None:
        super().restore(state)
        self._clustering.bit_generator.state = unpack(state["clustering"])
        self._verdict = part(state, "classes")

    def _update_centroids(self) -> None:
        """Lines 8–12. Q keeps its weights, since class k stays channel k."""
        settings, encoder, rng = self._settings, self.encoder, self._clustering
        sample = [self.replay[i] for i in self.replay.sample(settings.states, 1, 1, rng)]
        boxes = encoder.boxes([moment.record for moment in sample])
        encoder.centroids[:] = algorithm_2.k_means(boxes.codes, encoder.centroids)
        if self.decisions > settings.filter_iterations * settings.iteration:
            return

        actions = np.array([moment.action for moment in sample])

        def q(grids: np.ndarray, states: np.ndarray) -> np.ndarray:
            return self.learner.batch_values(grids)[np.arange(len(states)), actions[states]]

        random = algorithm_2.anywhere(len(encoder.centroids), CODE, rng)
        shape = (len(sample), *encoder.shape)
        scores = algorithm_2.relevance(boxes, encoder.centroids, random, q, shape)
        kept = scores >= algorithm_2.threshold(scores)
        self._note_verdict(scores / len(sample), kept)
        if settings.explore == "boxes":
            encoder.centroids[:] = algorithm_2.explore(boxes.codes, encoder.centroids, kept, rng)
        else:
            encoder.centroids[:] = np.where(kept[:, None], encoder.centroids, random)

    def _note_verdict(self, scores: np.ndarray, kept: np.ndarray) -> None:
        """Keep what Fig. 2c shows, before the dropped classes are gone."""
        examples = self.encoder.examples
        classes = algorithm_2.distances(self.encoder.encode(examples), self.encoder.centroids)
        classes = classes.argmin(1)
        shown = np.concatenate([np.flatnonzero(classes == k)[:_SHOWN] for k in range(len(kept))])
        self._verdict = {
            "decisions": np.array([self.decisions]),
            "scores": scores,
            "kept": kept,
            "crops": examples[shown],
            "crop_classes": classes[shown],
        }
