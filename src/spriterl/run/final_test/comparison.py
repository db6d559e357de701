"""Whether the bot's episodes beat the blind policy's."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np

from spriterl.run.final_test.budget import FEWEST
from spriterl.run.rollout import Trajectory

LEARNED = 0.9  # the probability of improvement
_ERRORS = 1.645  # standard errors, for 95% on one side
_FEWEST_BEHIND = 5  # episodes on each side, which show that a bot that is not ahead has not learned

Doubt = Literal["few", "cut", "close"]
"""There were too few episodes; those that were cut could have turned it; or chance could have."""


class Comparison(NamedTuple):
    probability: float
    """This is how often an episode of the bot beats a blind one. A tie counts as half."""
    close: bool
    """Whether `LEARNED` is within the probability's margin of error."""
    doubt: Doubt | None
    """Why these episodes cannot tell, if they cannot."""

    @property
    def learned(self) -> bool:
        return self.probability >= LEARNED and not self.doubt


def compare(bot: Sequence[Trajectory], blind: Sequence[Trajectory]) -> Comparison:
    """The probability is rliable's (Agarwal et al., 2021), and its error is DeLong's (1988)."""
    ours = np.array([[one.last.score] for one in bot])
    theirs = np.array([one.last.score for one in blind])
    wins = (ours > theirs) + (ours == theirs) / 2
    probability = float(wins.mean())
    going = np.array([[not one.ended] for one in bot])
    over = np.array([one.ended for one in blind])
    # A bot that is still going may yet pass an episode that is over, or one that it ties with.
    best = np.where(going & (over | (ours == theirs)), 1, wins)
    if min(wins.shape) < FEWEST:
        behind = min(wins.shape) >= _FEWEST_BEHIND and best.mean() <= 0.5
        return Comparison(probability, False, None if behind else "few")
    variance = sum(wins.mean(axis).var(ddof=1) / wins.shape[1 - axis] for axis in (0, 1))
    close = bool(abs(probability - LEARNED) <= _ERRORS * np.sqrt(variance))
    if probability >= LEARNED:
        # A bot that is still going with a score below zero may only be losing more slowly.
        worst = np.where(going & over & (ours < 0), np.minimum(wins, 0.5), wins)
        if worst.mean() < LEARNED:
            return Comparison(probability, close, "cut")
        return Comparison(probability, close, "close" if close and len(bot) < 2 * FEWEST else None)
    if best.mean() >= LEARNED:
        return Comparison(probability, close, "cut")
    return Comparison(probability, close, "close" if close else None)
