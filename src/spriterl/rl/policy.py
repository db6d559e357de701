"""ε-greedy play, with and without learning."""

from collections import deque

import numpy as np

from spriterl.core.interfaces import Actor, Encoder, Features, Learner
from spriterl.core.kernels import kernel
from spriterl.core.state import State, joined, nest, part, split


def epsilon_greedy(values: np.ndarray, epsilon: float, rng: np.random.Generator) -> int:
    """A random action with probability ε, else a best one. Ties break at random."""
    return drawn_action(values, epsilon, rng.random())


@kernel
def drawn_action(values: np.ndarray, epsilon: float, draw: float) -> int:
    """One uniform draw does for both choices: it is uniform again on either side of ε."""
    if draw < epsilon:
        return int(draw / epsilon * len(values)) % len(values)
    best = np.flatnonzero(~(values < values.max()))  # all of them, if one is NaN
    return best[int((draw - epsilon) / (1 - epsilon) * len(best)) % len(best)]


def falling(start: float, end: float, length: int, decisions: int) -> float:
    """ε after so many decisions, on a straight line of that length."""
    return end + max(length - decisions, 0) / max(length, 1) * (start - end)


class Sight:
    """An encoder together with the episode's latest records."""

    def __init__(self, encoder: Encoder) -> None:
        self.encoder = encoder
        self.records: deque[np.ndarray] = deque(maxlen=encoder.history)

    def note_action(self, action: int) -> None:
        self.encoder.note_action(action)

    def reset(self) -> None:
        self.encoder.reset()
        self.records.clear()

    def see(self, view: np.ndarray) -> Features:
        """The features of the episode's next view."""
        self.records.append(self.encoder.observe(view))
        return self.encoder.features(self.records)

    def episode_state(self) -> State:
        return nest(encoder=self.encoder.episode_state(), records=joined([*self.records]))

    def restore_episode(self, state: State) -> None:
        self.encoder.restore_episode(part(state, "encoder"))
        self.records.extend(split(part(state, "records")))


class Player(Actor):
    """Plays ε-greedily by a learner's values, and teaches it nothing."""

    def __init__(
        self, encoder: Encoder, learner: Learner, epsilon: float, rng: np.random.Generator
    ) -> None:
        self.view = encoder.view
        self.sight = Sight(encoder.fork())
        self._learner = learner
        self._epsilon = epsilon
        self._rng = rng

    def reset(self) -> None:
        self.sight.reset()

    def act(self, view: np.ndarray, reward: float) -> int:
        features = self.sight.see(view)
        action = epsilon_greedy(self._learner.values(features), self._chance(features), self._rng)
        self.sight.note_action(action)
        return action

    def _chance(self, features: Features) -> float:
        """That of a random action."""
        return self._epsilon

    def overruled(self, action: int) -> None:
        self.sight.note_action(action)

    def found(self) -> np.ndarray | None:
        return self.sight.encoder.found()
