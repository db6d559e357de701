"""What the rewards of training have been like, and so how to scale them and how to explore."""

from dataclasses import dataclass

import numpy as np

from spriterl.rl.returns import Worth

_DENSE = 0.25  # of the decisions have a reward
_MOST_UNITS = 5.0


@dataclass
class Rewards:
    decisions: int = 0
    unrewarded: int = 0
    """The decisions before the first reward."""
    lost: int = 0
    won: int = 0
    total: float = 0.0
    """Σ |r|"""
    unit: float = 0.0
    """Σ r² / Σ |r|, kept without a square, which could overflow."""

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

    def worth(self, rule: str) -> Worth:
        if rule == "clip" or not self.unit:
            return Worth()
        return Worth(self.unit, 0.5 if rule == "root" else 1.0, _MOST_UNITS)

    @property
    def loops_are_ruts(self) -> bool:
        """Where rewards are dense or only punish, a loop may be the best play."""
        return self.lost + self.won <= _DENSE * self.decisions and (self.won > 0 or not self.lost)
