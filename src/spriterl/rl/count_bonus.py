"""A count-based bonus pays for going where the player has seldom been, while rewards are rare.

A landmark is a place in the world, together with the number of rewards that the episode has won:
with a key in hand, the way back is new again. Only an episode's first visit to one counts, and its
bonus is 1 / √visits, by the present count. It is no part of any stored reward, so the replay's old
steps lose theirs as it fades.
"""

import numpy as np

from spriterl.core.state import State
from spriterl.rl.rewards import RewardTransform

_BITS = 18  # of a landmark's hash; those that share one share a count
_WINS = 15  # more count as this many
_RARE = 0.004  # with a reward at this share of the decisions, half of the bonus is left
_MEMORY = 20_000  # decisions
_MOST = 1.0  # units of reward, for a first visit


class EpisodeVisits:
    """This holds the landmarks that one episode has reached."""

    def __init__(self) -> None:
        self._wins, self._reached = 0, set[int]()

    def reach(self, place: int, reward: float) -> int:
        """Give the landmark's hash, or 0 if the episode has been there."""
        if reward > 0:
            self._wins = min(self._wins + 1, _WINS)
        key = place * (_WINS + 1) + self._wins
        landmark = max(key * 0x9E3779B97F4A7C15 % 2**64 >> 64 - _BITS, 1)
        if landmark in self._reached:
            return 0
        self._reached.add(landmark)
        return landmark

    def state(self) -> State:
        reached = np.array(sorted(self._reached), np.int32)
        return {"wins": np.array([self._wins]), "reached": reached}

    def restore(self, state: State) -> None:
        self._wins, self._reached = state["wins"].item(), set(state["reached"].tolist())


class CountBonus:
    def __init__(self, mean: float) -> None:
        """`mean` is the mean bonus of a decision, in units of reward, while there are none."""
        self._mean, self._visits = mean, np.zeros(1 << _BITS, np.float32)
        self._recent = np.zeros(3)  # decaying sums of decisions, rewards and 1 / √visits

    def count(self, landmarks: np.ndarray, rewards: np.ndarray) -> None:
        """Take in the steps of a round."""
        landmarks = landmarks[landmarks > 0]
        np.add.at(self._visits, landmarks, 1)
        novelty = (1 / np.sqrt(self._visits[landmarks], dtype=float)).sum()
        self._recent *= 1 - min(len(rewards) / _MEMORY, 1)
        self._recent += np.array([len(rewards), np.count_nonzero(rewards), novelty])

    def added_to(self, transform: RewardTransform) -> RewardTransform:
        rate, novelty = (self._recent[1:] / max(self._recent[0], 1)).tolist()
        bonus = min(self._mean / (1 + (rate / _RARE) ** 2) / max(novelty, 1e-6), _MOST)
        return transform._replace(bonus=bonus, mean_bonus=bonus * novelty, visits=self._visits)

    def state(self) -> State:
        seen = np.flatnonzero(self._visits)
        return {"landmarks": seen, "visits": self._visits[seen], "recent": self._recent}

    def restore(self, state: State) -> None:
        if state:  # an exported agent has none
            self._visits[state["landmarks"]], self._recent[:] = state["visits"], state["recent"]
