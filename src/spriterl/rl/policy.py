"""A policy here is ε-greedy on a learner's values."""

import zlib
from collections import deque

import numpy as np

from spriterl.core.interfaces import Actor, Encoder, Features, Found, Learner, as_sparse
from spriterl.core.kernels import kernel
from spriterl.core.state import State, joined, nest, part, split

_WINDOW = 64  # decisions
_USUAL = 3  # visits in the window that are no loop yet


def epsilon_greedy(values: np.ndarray, epsilon: float, rng: np.random.Generator) -> int:
    """Choose a random action with probability ε, and else a best one. Ties break at random."""
    return drawn_action(values, epsilon, rng.random())


@kernel
def drawn_action(values: np.ndarray, epsilon: float, draw: float) -> int:
    """One uniform draw does for both choices: it is uniform again on either side of ε."""
    if draw < epsilon:
        return int(draw / epsilon * len(values)) % len(values)
    highest = values[0]
    for value in values:
        highest = np.maximum(highest, value)
    best, ties = np.empty(len(values), np.int64), 0
    for action in range(len(values)):
        if not values[action] < highest:  # all of them, if one is NaN
            best[ties] = action
            ties += 1
    return best[int((draw - epsilon) / (1 - epsilon) * ties) % ties]


def linear_schedule(start: float, end: float, length: int, decisions: int) -> float:
    """Give the value after so many decisions, on a straight line of that length."""
    return end + max(length - decisions, 0) / max(length, 1) * (start - end)


class Sight:
    """A sight is an encoder together with the episode's latest records."""

    def __init__(self, encoder: Encoder) -> None:
        self.encoder = encoder
        self.records: deque[np.ndarray] = deque(maxlen=encoder.history)

    def note_action(self, action: int) -> None:
        self.encoder.note_action(action)

    def reset(self) -> None:
        self.encoder.reset()
        self.records.clear()

    def see(self, view: np.ndarray) -> Features:
        """Give the features of the episode's next view."""
        self.records.append(self.encoder.observe(view))
        return self.encoder.features(self.records)

    def episode_state(self) -> State:
        return nest(encoder=self.encoder.episode_state(), records=joined([*self.records]))

    def restore_episode(self, state: State) -> None:
        self.encoder.restore_episode(part(state, "encoder"))
        self.records.extend(split(part(state, "records")))


class Player(Actor):
    """A player acts ε-greedily on a learner's values, and never updates it."""

    def __init__(
        self,
        encoder: Encoder,
        learner: Learner,
        epsilon: float,
        rng: np.random.Generator,
        break_loops: bool = False,
    ) -> None:
        self.view, self.sight = encoder.view, Sight(encoder.fork())
        self._learner, self._epsilon, self._rng = learner, epsilon, rng
        self._break_loops, self._loops = break_loops, LoopBreaker()

    def reset(self) -> None:
        self.sight.reset()
        self._loops = LoopBreaker()

    def act(self, view: np.ndarray, reward: float) -> int:
        features, epsilon = self.sight.see(view), self._epsilon
        if self._break_loops:
            epsilon = max(epsilon, self._loops.epsilon(as_sparse(features).ids))
        action = epsilon_greedy(self._learner.values(features), epsilon, self._rng)
        self.sight.note_action(action)
        return action

    def overruled(self, action: int) -> None:
        self.sight.note_action(action)

    def found(self) -> Found | None:
        return self.sight.encoder.found()


class LoopBreaker:
    """A greedy policy can loop, since standing still costs only 1 − γ of Q: less than Q's error.

    The breaker reads no reward, so that a loaded agent plays as it did in training.
    """

    def __init__(self) -> None:
        self.recent: deque[int] = deque(maxlen=_WINDOW)

    def epsilon(self, ids: np.ndarray) -> float:
        """Note the features of the next step, and give the chance of a random action there."""
        self.recent.append(zlib.crc32(ids.tobytes()))
        return max(1 - _USUAL / self.recent.count(self.recent[-1]), 0)
