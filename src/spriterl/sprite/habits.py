"""Going on where the network sees nothing more to win.

Past the last reward that it knows, Q is near zero, and the best action by Q is to keep out of harm.
Nothing is at stake there, so the episode draws its actions from those that brought it so far.
Unlike uniform ones, they keep its direction and its gait.
"""

import numpy as np

from spriterl.core.state import State

_PATIENCE = 3  # decisions


class Habits:
    """One episode's. What is `paid` is as it stood at the last reward."""

    def __init__(self, actions: int) -> None:
        self._played, self._paid = np.zeros((2, actions), np.int64)
        self.reset()

    def reset(self) -> None:
        self._played[:] = self._paid[:] = 0
        self._stakes, self._paid_stake, self._idle = 0.0, 0.0, 0  # Σ |Q|, its mean, and decisions

    def note(self, action: int) -> None:
        self._played[action] += 1

    def pay(self) -> None:
        self._paid[:], self._idle = self._played, 0
        self._paid_stake = self._stakes / max(int(self._played.sum()), 1)

    def action(self, value: float, share: float, rng: np.random.Generator) -> int | None:
        """The next one, where the best Q is `value`; None while something is at stake.

        Nothing is while |Q| stays under this share of its mean up to the last reward.
        """
        self._stakes += abs(value)
        self._idle = self._idle + 1 if abs(value) < share * self._paid_stake else 0
        if self._idle <= _PATIENCE:
            return None
        odds = np.sqrt(self._paid + 1)  # so that every action has its chance
        return int(rng.choice(len(odds), p=odds / odds.sum()))

    def state(self) -> State:
        return {
            "counts": np.array([self._played, self._paid]),
            "stakes": np.array([self._stakes, self._paid_stake]),
            "idle": np.array([self._idle]),
        }

    def restore(self, state: State) -> None:
        self._played[:], self._paid[:] = state["counts"]
        self._stakes, self._paid_stake = state["stakes"].tolist()
        self._idle = state["idle"].item()
