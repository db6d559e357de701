"""The rewards seen in training decide how rewards are scaled, and whether loops are broken."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from spriterl.core.kernels import kernel

_DENSE = 0.25  # rewards are dense if more than this share of the decisions have one
_LIMIT = 5.0  # units of reward, so that a rare prize cannot swamp the rest
_LONGEST_HORIZON = 1000  # decisions, which keeps a sum of bonuses finite where γ is 1


class RewardTransform(NamedTuple):
    """A reward r counts as sign(r) min((|r| / unit) ^ power, limit), and a landmark as a bonus."""

    unit: float = 1.0
    power: float = 1.0
    limit: float = 1.0
    bonus: float = 0.0
    """A landmark with n `visits` earns this / √n."""
    mean_bonus: float = 0.0
    visits: np.ndarray = np.zeros(0, np.float32)

    def rewards(self, rewards: np.ndarray) -> np.ndarray:
        return _transformed(rewards.copy(), self.unit, self.power, self.limit)

    def bonuses(self, landmarks: np.ndarray) -> np.ndarray:
        if not self.bonus:
            return np.zeros(len(landmarks))
        visits = np.maximum(self.visits[landmarks], 1, dtype=float)
        return np.where(landmarks > 0, self.bonus / np.sqrt(visits), 0.0)

    def terminal_values(self, rewards: np.ndarray, gamma: float) -> np.ndarray:
        """An episode that ends in a win keeps the bonuses to come, or winning would be put off."""
        return np.where(rewards > 0, self.mean_bonus / max(1 - gamma, 1 / _LONGEST_HORIZON), 0.0)


@kernel
def _transformed(rewards: np.ndarray, unit: float, power: float, limit: float) -> np.ndarray:
    for t, reward in enumerate(rewards):
        if reward:
            rewards[t] = np.sign(reward) * min((abs(reward) / unit) ** power, limit)
    return rewards


@dataclass
class RewardStatistics:
    decisions: int = 0
    unrewarded: int = 0  # decisions before the first reward
    lost: int = 0
    won: int = 0
    total: float = 0.0  # Σ |r|
    unit: float = 0.0  # Σ r² / Σ |r|, kept without a square, which could overflow

    def add(self, rewards: np.ndarray, decisions: int) -> None:
        self.decisions += decisions
        rewards = rewards[rewards != 0]
        if len(rewards):
            sizes, won = abs(rewards), int((rewards > 0).sum())
            self.lost, self.won = self.lost + len(rewards) - won, self.won + won
            self.total += float(sizes.sum())
            self.unit += float(((sizes - self.unit) * (sizes / self.total)).sum())
        if not self.total:
            self.unrewarded = self.decisions

    def transform(self, rule: str) -> RewardTransform:
        if rule == "clip" or not self.unit:
            return RewardTransform()
        return RewardTransform(self.unit, 0.5 if rule == "root" else 1.0, _LIMIT)

    @property
    def are_dense(self) -> bool:
        return self.lost + self.won > _DENSE * self.decisions

    @property
    def only_punish(self) -> bool:
        return self.lost > 0 and not self.won
