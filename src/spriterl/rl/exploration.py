"""How `sprite` plays one of its games in training."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from spriterl.agents.sprite.feature_ids import place_id
from spriterl.agents.sprite.network import SparseNetwork
from spriterl.core.interfaces import Encoder, Sparse
from spriterl.core.parallel import Explorer
from spriterl.core.state import State, nest, numbers, pack, part, restore_numbers, unpack
from spriterl.rl.count_bonus import Trail
from spriterl.rl.loop_breaker import Ruts
from spriterl.rl.policy import Sight, epsilon_greedy
from spriterl.rl.segments import Recorder
from spriterl.rl.transitions import Ending, as_sparse

_LONGEST_HOLD = 30  # decisions


@dataclass(frozen=True)
class Mood:
    """How to explore, for one round."""

    epsilon: float
    holding: bool
    restless: bool


@dataclass
class _Episode:
    score: float = 0.0
    held: int = 0
    hold: int = 0
    """The decisions for which that action is still to be held."""


class NetworkExplorer(Explorer):
    def __init__(
        self,
        copy: int,
        encoder: Encoder,
        network: SparseNetwork,
        mood: Callable[[], Mood],
        rng: np.random.Generator,
        curious: bool,
    ) -> None:
        self.view, self._curious = encoder.view, curious
        self._network, self._ask_mood, self._rng = network, mood, rng
        self._sight, self._ruts = Sight(encoder.fork(collecting=True)), Ruts()
        self._recorder, self._episode = Recorder(copy), _Episode()
        self._trail = Trail()
        self._mood: Mood | None = None
        self._scores: list[float] = []

    def reset(self) -> None:
        self._sight.reset()
        self._ruts.reset()
        self._trail.reset()
        self._episode = _Episode()

    def act(self, view: np.ndarray, reward: float) -> int:
        action = self._choose(self._see(view, reward, Ending.NONE))
        self.overruled(action)
        return action

    def overruled(self, action: int) -> None:
        self._recorder.actions[-1] = action
        self._sight.note_action(action)

    def finish(self, view: np.ndarray, reward: float, terminated: bool) -> None:
        self._see(view, reward, Ending.TERMINATED if terminated else Ending.TRUNCATED)
        self._scores.append(self._episode.score)

    def _see(self, view: np.ndarray, reward: float, ending: Ending) -> Sparse:
        self._episode.score += reward
        features = as_sparse(self._sight.see(view))
        landmark = 0
        if self._curious and ending != Ending.TERMINATED:
            landmark = self._trail.reach(place_id(self._sight.records[-1]), reward)
        self._recorder.add(self._sight.records, features, reward, ending, landmark)
        return features

    def _choose(self, features: Sparse) -> int:
        mood = self._mood = self._mood or self._ask_mood()
        rng, episode, actions = self._rng, self._episode, self._network.actions
        if mood.restless and rng.random() < self._ruts.chance(features.ids):
            return int(rng.integers(actions))
        epsilon = mood.epsilon
        if mood.holding:
            if not episode.hold and rng.random() < epsilon / (3 - 2 * epsilon):  # a hold averages 3
                episode.held = int(rng.integers(actions))
                episode.hold = min(int(rng.zipf(2)), _LONGEST_HOLD)
            if episode.hold:
                episode.hold -= 1
                return episode.held
            epsilon = 0
        return epsilon_greedy(self._network.values(features), epsilon, rng)

    def segment(self) -> State:
        scores, self._scores, self._mood = np.array(self._scores), [], None
        lesson = nest(lesson=self._sight.encoder.statistics())
        return self._recorder.segment() | lesson | {"scores": scores}

    def state(self) -> State:
        return {"rng": pack(self._rng.bit_generator.state)}

    def restore(self, state: State) -> None:
        self._rng.bit_generator.state = unpack(state["rng"])

    def episode_state(self) -> State:
        sight, ruts = self._sight.episode_state(), self._ruts.episode_state()
        return numbers(self._episode) | nest(sight=sight, ruts=ruts, trail=self._trail.state())

    def restore_episode(self, state: State) -> None:
        restore_numbers(self._episode, state)
        self._sight.restore_episode(part(state, "sight"))
        self._ruts.restore_episode(part(state, "ruts"))
        self._trail.restore(part(state, "trail"))
