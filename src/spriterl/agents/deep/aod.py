"""AOD-RL is Algorithm 1 of Chen, Yuan and Li (2019). Lines 5–7 are `ReplayAgent`."""

from collections.abc import Callable, Iterable, Sequence
from typing import Literal

import numpy as np
from pydantic import Field

from spriterl.agents.deep import centroids_update as algorithm_2
from spriterl.agents.deep import evidence
from spriterl.agents.deep.deep_q import DeepQ
from spriterl.agents.deep.found_grid import CODE, FoundGrid
from spriterl.agents.deep.replay_agent import ReplayAgent, ReplaySettings
from spriterl.agents.deep.replay_buffer import StoredStep
from spriterl.core.interfaces import RandomStep
from spriterl.core.settings import MAX_COUNT, Count
from spriterl.core.state import State, nest, pack, part, unpack

_SHOWN = 8  # crops of each class


class AodSettings(ReplaySettings):
    iteration: int = Field(5_000, ge=2, le=MAX_COUNT)  # decisions between runs of k-means
    filter_iterations: Count = 10
    """Irrelevant classes are dropped in this many iterations, from the first on."""
    states: int = Field(2_500, ge=1, le=5_000)  # the size of an iteration's sample
    explore: Literal["boxes", "anywhere", "printed"] = "boxes"
    """Centroids start, and those of dropped classes start again, on `boxes`, or as `printed` at
    uniform points. Only stored runs have `anywhere`, in which only the restarts are uniform.
    """
    relevance: Literal["moves", "comes-true"] = "comes-true"
    """A class stays for moving Q, as printed, or for predicting the return. In the second
    case a dropped class keeps its centroid, so that its boxes join no other, and leaves the grid.
    """


class AodAgent(ReplayAgent):
    """It learns Q on the encoder's grid, and between iterations updates the grid's classes."""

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
        self._evidence = np.zeros((3, len(encoder.centroids)))

    def fit(self, play: Iterable[RandomStep]) -> None:
        super().fit(play)
        if self._settings.explore == "printed":
            classes = len(self.encoder.centroids)
            self.encoder.centroids[:] = algorithm_2.anywhere(classes, CODE, self._clustering)

    def act(self, view: np.ndarray, reward: float) -> int:
        action = super().act(view, reward)
        if self.decisions % self._settings.iteration == 0:
            self._update_centroids()
        return action

    def state(self) -> State:
        stream = pack(self._clustering.bit_generator.state)
        own = {"clustering": stream, "evidence": self._evidence}
        return super().state() | own | nest(classes=self._verdict)

    def restore(self, state: State) -> None:
        super().restore(state)
        self._clustering.bit_generator.state = unpack(state["clustering"])
        self._evidence = state["evidence"].copy()
        self._verdict = part(state, "classes")

    def _update_centroids(self) -> None:
        """Run lines 8–12. Q keeps its weights, since class k stays channel k."""
        settings, encoder, rng = self._settings, self.encoder, self._clustering
        sample = [self.replay[i] for i in self.replay.sample(settings.states, 1, 1, rng)]
        boxes = encoder.boxes([step.record for step in sample])
        k_means = algorithm_2.lloyd if settings.explore == "printed" else algorithm_2.k_means
        encoder.centroids[:] = k_means(boxes.codes, encoder.centroids)
        if self.decisions > settings.filter_iterations * settings.iteration:
            return
        if settings.relevance == "comes-true":
            self._test_classes()
            return

        random = algorithm_2.anywhere(len(encoder.centroids), CODE, rng)
        shape = (len(sample), *encoder.shape)
        scores = algorithm_2.relevance(boxes, encoder.centroids, random, self._q(sample), shape)
        kept = scores >= algorithm_2.threshold(scores)
        self._note_verdict(scores / len(sample), kept)
        if settings.explore == "boxes":
            encoder.centroids[:] = algorithm_2.explore(boxes.codes, encoder.centroids, kept, rng)
        else:
            encoder.centroids[~kept] = random[~kept]

    def _held_out(self) -> int:
        """While classes are tested, an iteration's steps wait for its end."""
        settings = self._settings
        iterations, steps = divmod(self.decisions - 1, settings.iteration)
        if settings.relevance == "comes-true" and 0 < iterations < settings.filter_iterations:
            return min(steps + 1, len(self.replay) // 2)
        return 0

    def _test_classes(self) -> None:
        """Test each class against the Monte Carlo returns of the held-out steps."""
        encoder, later, fresh = self.encoder, 0.0, []
        for index in range(len(self.replay))[: -self._held_out() - 1 : -1]:
            step = self.replay[index]
            if step.ending:
                later = 0.0
            else:
                fresh.append((step, later))
            later = self._scaled(step.reward) + self.learner.gamma * later
        if not fresh:
            return
        fresh = fresh[:: len(fresh) // self._settings.states + 1]
        sample, returns = zip(*fresh, strict=True)
        grids = np.array(
            [encoder.grid(step.record, np.ones_like(encoder.shown)) for step in sample]
        )
        self._evidence += evidence.gather(
            grids, np.array(returns), encoder.shown, self._q(sample), self._clustering
        )
        encoder.shown[:] = evidence.kept(self._evidence)
        self._note_verdict(evidence.shares(self._evidence), encoder.shown.copy())
        self._verdict["tested"] = np.array([True])

    def _q(self, sample: Sequence[StoredStep]) -> Callable[[np.ndarray, np.ndarray], np.ndarray]:
        """Make a function from the grids of some of the sample's states to their actions' Q."""
        actions = np.array([step.action for step in sample])

        def q(grids: np.ndarray, states: np.ndarray) -> np.ndarray:
            return self.learner.batch_values(grids)[np.arange(len(states)), actions[states]]

        return q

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
