"""Which kinds of object are worth their features.

As in AOD-RL, a kind's effect is how far Q moves without it. But a network gives junk as large an
effect as anything else, by fitting noise. So each effect is put to a test, on moments that have not
been learned from yet: a regression asks how much of it comes true in the return that follows.
A kind is dropped when its effect is large and mostly false, and only while junk is drowning a real
signal: more than all of the best kind's effect comes true. After a rest the kind gets a trial, in
which most of its effect must come true.
The test can be wrong, so a kind comes back at once, and for good, if scores fall without it.
"""

import numpy as np

from spriterl.core.state import State
from spriterl.sprite.finder.things import MAX_KINDS

_TERMS = 5
_FALSE = 0.6  # of the share that comes true of the whole advantage
_FALSE_AGAIN = 0.75  # the same, for a kind on trial
_OF_BEST = 0.35  # of the share that comes true for the best kind
_DOUBT = 3.0  # standard errors
_LOUD = 0.2  # of the largest effect
_MEMORY = 0.5  # of the sums, from one review to the next
_FALL = 2.5  # standard errors of a period's mean score
_REST = 5  # reviews; three times as many after each further drop
_TRIAL = 2  # reviews, which a kind's rest counts on below zero


class Relevance:
    """`sums` has, for each kind and last for none, the regression's sums of products."""

    def __init__(self) -> None:
        self._sums = np.zeros((MAX_KINDS + 1, _TERMS + 1, _TERMS + 1))
        self._drops = np.zeros(MAX_KINDS, np.int64)
        self._rests = np.zeros(MAX_KINDS, np.int64)
        self._just_dropped, self._needed = np.zeros((2, MAX_KINDS), bool)
        self._scores = np.zeros(4)  # Σ 1, Σ s and Σ s² since the review, and the mean before

    def add(
        self, kinds: np.ndarray, q: np.ndarray, actions: np.ndarray, returns: np.ndarray
    ) -> None:
        """`kinds` and `q` are from `ablated_values`."""
        level = q.mean(2)
        advantage = q[:, np.arange(len(actions)), actions] - level
        terms = (advantage[-1] - advantage, advantage, level[-1] - level, level, 1.0, returns)
        table = np.stack(np.broadcast_arrays(*terms), 2, dtype=float)
        self._sums[[*kinds, -1]] += table.transpose(0, 2, 1) @ table

    def add_episode(self, score: float) -> None:
        self._scores[:3] += 1, score, score * score

    def review(self) -> np.ndarray:
        """(MAX_KINDS,) bool: the kinds to keep until the next review."""
        sums, count = self._sums, np.maximum(self._sums[:, -2, -2], 1)
        inverse = np.linalg.inv(sums[:, :-1, :-1] + 1e-6 * np.eye(_TERMS))
        slopes = (inverse @ sums[:, :-1, -1:])[..., 0]
        noise = np.maximum(sums[:, -1, -1] - (slopes * sums[:, :-1, -1]).sum(1), 0) / count
        true, error = slopes[:-1, 0], np.sqrt(np.maximum(inverse[:, 0, 0] * noise, 1e-12))[:-1]
        effect, best = np.sqrt(sums[:-1, 0, 0]), np.argmax(true / error)

        bar = min(_FALSE * slopes[-1, 1], _OF_BEST * true[best])
        doubt = 1 if self._drops[~self._needed].any() else _DOUBT  # junk seldom comes alone
        dropped = (true + doubt * error < bar) & (effect > _LOUD * effect.max())
        dropped &= true[best] - _DOUBT * error[best] > 1
        on_trial = (self._drops > 0) & (self._rests > -_TRIAL)
        dropped |= on_trial & (true + error < _FALSE_AGAIN * slopes[-1, 1])
        dropped &= self._rests <= 0
        missed = self._just_dropped & self._scores_fell()
        self._needed |= missed
        dropped &= ~self._needed & ~missed.any()
        self._just_dropped[:], self._rests[missed] = dropped, 0
        self._rests = np.where(dropped, _REST * 3 ** np.minimum(self._drops, 4), self._rests - 1)
        self._rests = np.maximum(self._rests, -_TRIAL)
        self._drops += dropped
        sums *= _MEMORY
        sums[:-1][dropped] = 0
        return self._rests <= 0

    def _scores_fell(self) -> bool:
        """Ends the period since the last review, and compares it with the one before."""
        count, total, squares, before = self._scores
        mean = total / count if count else before
        self._scores[:] = 0, 0, 0, mean
        if count < 3:
            return False
        return bool(before - mean > _FALL * np.sqrt(max(squares / count - mean**2, 0) / count))

    def state(self) -> State:
        names = ("sums", "drops", "rests", "just_dropped", "needed", "scores")
        return {name: getattr(self, f"_{name}") for name in names}

    def restore(self, state: State) -> None:
        for name, array in self.state().items():
            array[:] = state[name]
