"""How an agent that was trained on one game goes on to learn another.

Its replay starts empty. At the full replay ratio it would fit those few steps, and forget much of
what it knew. So the ratio grows as the replay fills, unless its rewards show that what it knew
no longer serves.
"""

from dataclasses import replace

from spriterl.core.state import State, numbers, restore_numbers
from spriterl.rl.rewards import RewardStatistics

START_EPSILON = 0.3  # enough to try new actions, and to find the player in a new look
_LEAST_SHARE = 0.2  # of the replay ratio


class HeadStart:
    """It is true once it has begun."""

    def __init__(self) -> None:
        self._before = RewardStatistics()

    def __bool__(self) -> bool:
        return self._before.decisions > 0

    def begin(self, rewards: RewardStatistics) -> None:
        self._before = replace(rewards)

    def replay_ratio(self, usual: int, capacity: int, rewards: RewardStatistics) -> int:
        """`rewards` covers both games, and `capacity` is the replay's."""
        before = self._before
        if not self or not (decisions := rewards.decisions - before.decisions):
            return usual
        filled = decisions / min(before.decisions, capacity)
        # Rewards are counted by their signs, so that a change in their scale means nothing.
        expected = (before.won - before.lost) * decisions / before.decisions
        gained = (rewards.won - before.won) - (rewards.lost - before.lost)
        events = (before.won + before.lost) * decisions / before.decisions
        shortfall = (expected - gained) / events if events else 1
        return max(round(usual * min(max(_LEAST_SHARE, filled, shortfall), 1)), 1)

    def state(self) -> State:
        return numbers(self._before) if self else {}

    def restore(self, state: State) -> None:
        if state:
            restore_numbers(self._before, state)
