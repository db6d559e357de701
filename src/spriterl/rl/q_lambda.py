"""This is `sprite`'s learning rule: Peng's Q(λ) from replay, with advantage learning.

After each round of play, it draws sequences from the replay, and computes for each step t

    G[t] = f(r[t + 1]) + b[t + 1] + γ (λ G[t + 1] + (1 − λ) max Q(s[t + 1], ·))
    y[t] = G[t] − κ (max Q(s[t], ·) − Q(s[t], a[t]))

f is the reward transform, and b the count-based bonus. κ is `advantage` (Bellemare et al., 2016).
γ is 0 on arriving at a death, so a return ends there though the episode goes on.
The learner then descends ½ (Q(s[t], a[t]) − y[t])², over the steps in random order. There is no
target network: all of a round's targets are computed before the weights change.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from spriterl.rl.learner import TARGET, Batch, Meter, SequenceLearner
from spriterl.rl.returns import q_lambda_returns
from spriterl.rl.rewards import RewardTransform
from spriterl.rl.segments import Ending
from spriterl.rl.sequence_replay import SequenceReplay, Span

SEQUENCE = 50  # decisions
_NEWEST = 2  # times that a new sequence is in its own round's batch


class Returns(NamedTuple):
    """Each array has an element for each decision. `q` is (decisions, actions)."""

    slots: np.ndarray
    actions: np.ndarray
    q: np.ndarray
    returns: np.ndarray

    @property
    def q_taken(self) -> np.ndarray:
        return self.q[np.arange(len(self.q)), self.actions]

    def targets(self, actions: np.ndarray, values: np.ndarray) -> np.ndarray:
        targets = np.empty(len(self.slots), TARGET)
        targets["slot"], targets["action"], targets["value"] = self.slots, actions, values
        return targets


class QLambda:
    """The rule trains any `SequenceLearner`. Its owner keeps `transform`, γ and λ up to date."""

    def __init__(self, learner: SequenceLearner, rng: np.random.Generator) -> None:
        self.learner, self.rng = learner, rng
        self.gamma, self.lambda_ = learner.settings.gamma, learner.settings.lambda_
        self.transform, self.meter = RewardTransform(), Meter()

    def learn(self, replay: SequenceReplay, added: Sequence[Span], replay_ratio: int) -> None:
        """Train on about `replay_ratio` steps for each new one: the new ones, and uniform draws."""
        new = sum(span.end - span.first for span in added)
        count = max(replay_ratio - _NEWEST, 0) * new // SEQUENCE
        uniform = self.rng.integers(replay.first, replay.end, count)
        starts = np.concatenate([np.tile(replay.covering(added, SEQUENCE), _NEWEST), uniform])
        self.update(replay, self.targets(replay, starts))

    def targets(self, replay: SequenceReplay, starts: np.ndarray) -> np.ndarray:
        """Compute y for the sequences that start at these steps."""
        found = self.returns(replay, starts, SEQUENCE, self.lambda_)
        gaps = (found.q.max(1) - found.q_taken).astype(float)
        return found.targets(found.actions, found.returns - self.learner.settings.advantage * gaps)

    def returns(
        self, replay: SequenceReplay, starts: np.ndarray, length: int, lambda_: float
    ) -> Returns:
        """Compute G for sequences of up to `length` decisions. Each is listed from its end back."""
        gamma, transform = self.gamma, self.transform
        slots, continues = replay.sequences(starts[::-1].copy(), length)
        steps = replay.rings.steps.take(slots)
        q = self.learner.replay_values(replay.rings, slots)
        values, terminal = q.max(1).astype(float), steps["ending"] == Ending.TERMINATED
        values[terminal] = transform.terminal_values(steps["reward"][terminal], gamma)
        rewards, bonuses = transform.rewards(steps["reward"]), transform.bonuses(steps["landmark"])
        discounts = np.where(steps["ending"] == Ending.DIED, 0.0, gamma)
        returns = q_lambda_returns(rewards, bonuses, values, continues, discounts, lambda_)
        kept = np.flatnonzero(continues)[::-1]
        return Returns(slots[kept], steps["action"][kept], q.take(kept, 0), returns[kept])

    def update(self, replay: SequenceReplay, targets: np.ndarray) -> None:
        self.meter.add(self.learner.update(Batch(replay.rings, self.rng.permutation(targets))))
