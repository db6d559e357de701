"""The section `agent` of `sprite`."""

from typing import Literal

from pydantic import Field

from spriterl.core.settings import Count, PositiveCount, Probability, Settings


class NetworkAgentSettings(Settings):
    """Counts are of decisions."""

    epsilon: Probability = 0.01
    epsilon_decisions: Count = 40_000
    """ε falls in a straight line from 1 to `epsilon` over this many, from the first reward on.
    With `curiosity` and a player, from the start."""
    hold: bool = True
    """While ε falls, hold each random action for a while, so that exploring goes somewhere."""
    test_epsilon: Probability = 0.01
    replay: int = Field(200_000, ge=4, le=10**9)
    replay_features: int = Field(30_000_000, ge=100, le=2 * 10**9)
    """The most features that the replay holds, at four bytes each."""
    learn_every: int = Field(250, ge=1, le=10**6)
    """The length of a round."""
    replays: int = Field(16, ge=1, le=256)
    """Moments fitted for each one played."""
    rewards: Literal["scale", "root", "clip"] = "scale"
    """`scale` divides by Σ r² / Σ |r| so far, and `root` then takes the square root. Both cut at
    ±5, and `clip` at ±1."""
    curiosity: float = Field(0, ge=0, le=100)
    """The mean bonus of a decision for reaching new places, in units of reward, while none come."""
    relevance: bool = True
    """Whether irrelevant kinds are dropped, where the encoder has kinds."""
    drowning: float = Field(1, ge=0, le=100)
    """A kind is dropped only while the best one's effect comes true this many times over."""
    review_every: PositiveCount = 10_000
