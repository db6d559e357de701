"""In training, each game is played ε-greedily, with held random actions and a loop breaker."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from spriterl.core.interfaces import Encoder, Learner, Sparse, as_sparse
from spriterl.core.parallel import STATISTICS, Explorer
from spriterl.core.state import State, nest, numbers, part, restore_numbers
from spriterl.rl.count_bonus import EpisodeVisits
from spriterl.rl.policy import LoopBreaker, Sight, epsilon_greedy
from spriterl.rl.segments import Ending, SegmentRecorder

_LONGEST_HOLD = 30  # decisions
_MEAN_HOLD = 3  # decisions, under a Zipf distribution that is cut there
_LOOPS = "ruts/recent"  # the loop breaker's name in checkpoints


class ExplorationParameters(NamedTuple):
    """These hold for one round."""

    epsilon: float
    hold: bool
    break_loops: bool
    chances: list[float] | None = None
    """A held random action is drawn with these, or else uniformly."""


@dataclass
class _Episode:
    score: float = 0.0
    held: int = 0  # the action
    hold: int = 0  # decisions for which it is still to be held


class EpsilonExplorer(Explorer):
    """`place_of` gives a record's place, for the count-based bonus. Without it there is none."""

    def __init__(
        self,
        copy: int,
        encoder: Encoder,
        learner: Learner,
        schedule: Callable[[], ExplorationParameters],
        place_of: Callable[[np.ndarray], int] | None,
        rng: np.random.Generator,
    ) -> None:
        self.view, self._sight = encoder.view, Sight(encoder.fork(collecting=True))
        self._learner, self._schedule, self._place_of, self._rng = learner, schedule, place_of, rng
        self._episode, self._loops, self._visits = _Episode(), LoopBreaker(), EpisodeVisits()
        self._recorder = SegmentRecorder(copy)
        self._parameters: ExplorationParameters | None = None
        self._scores: list[float] = []
        self._died = False  # from `note_death` until the step that follows it is recorded

    def reset(self) -> None:
        self._sight.reset()
        self._episode, self._loops, self._visits = _Episode(), LoopBreaker(), EpisodeVisits()

    def act(self, view: np.ndarray, reward: float) -> int:
        action = self._choose(self._see(view, reward, Ending.DIED if self._died else Ending.NONE))
        self.overruled(action)
        return action

    def note_death(self) -> None:
        self._died = True

    def overruled(self, action: int) -> None:
        self._recorder.actions[-1] = action
        self._sight.note_action(action)

    def finish(self, view: np.ndarray, reward: float, terminated: bool) -> None:
        self._see(view, reward, Ending.TERMINATED if terminated or self._died else Ending.TRUNCATED)
        self._scores.append(self._episode.score)

    def _see(self, view: np.ndarray, reward: float, ending: Ending) -> Sparse:
        self._episode.score, self._died = self._episode.score + reward, False
        if reward > 0:  # a loop that pays is not broken
            self._loops.recent.clear()
        features = as_sparse(self._sight.see(view))
        landmark = 0
        if self._place_of and ending not in (Ending.TERMINATED, Ending.DIED):
            landmark = self._visits.reach(self._place_of(self._sight.records[-1]), reward)
        self._recorder.add(self._sight.records, features, reward, ending, landmark)
        return features

    def _choose(self, features: Sparse) -> int:
        if self._parameters is None:
            self._parameters = self._schedule()
        epsilon, hold, break_loops, chances = self._parameters
        rng, episode, actions = self._rng, self._episode, self._learner.actions
        if break_loops and rng.random() < self._loops.epsilon(features.ids):
            return int(rng.integers(actions))
        if not hold:
            return epsilon_greedy(self._learner.values(features), epsilon, rng)
        # Holds start at the rate that leaves ε as the share of random actions.
        if not episode.hold and rng.random() < epsilon / (_MEAN_HOLD - (_MEAN_HOLD - 1) * epsilon):
            episode.held = int(rng.choice(actions, p=chances))
            episode.hold = min(int(rng.zipf(2)), _LONGEST_HOLD)
        if episode.hold:
            episode.hold -= 1
            return episode.held
        return epsilon_greedy(self._learner.values(features), 0.0, rng)

    def segment(self) -> State:
        scores, self._scores, self._parameters = np.array(self._scores), [], None
        statistics = nest(**{STATISTICS: self._sight.encoder.statistics()})
        return self._recorder.segment() | statistics | {"scores": scores}

    def episode_state(self) -> State:
        own = numbers(self._episode) | {_LOOPS: np.array(self._loops.recent, np.int64)}
        return own | nest(sight=self._sight.episode_state(), trail=self._visits.state())

    def restore_episode(self, state: State) -> None:
        restore_numbers(self._episode, state)
        self._sight.restore_episode(part(state, "sight"))
        self._loops.recent.extend(state[_LOOPS].tolist())
        self._visits.restore(part(state, "trail"))
