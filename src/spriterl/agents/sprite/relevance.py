"""The agent drops the kinds of object that are not worth their features.

As in AOD-RL, a kind's effect is how far Q moves without it. But a network gives junk as large an
effect as anything else, by fitting noise. So each effect is put to a test, on steps that have not
been learned from yet: a regression asks how much of it comes true in the return that follows.
A kind is dropped when its effect is large and mostly false, and only while junk is drowning a real
signal: more than all of the best kind's effect comes true. After a rest the kind gets a trial, in
which most of its effect must come true.
The test can be wrong, so a kind comes back at once, and for good, if scores fall after its first
drop. A fall after a later one proves nothing: the trial before it may be the cause.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from spriterl.agents.sprite.encoder import Objects
from spriterl.agents.sprite.feature_ids import shared_ids
from spriterl.agents.sprite.network import EmbeddingNetwork
from spriterl.agents.sprite.passes import ablated_values
from spriterl.core.state import State, nest, numbers, part, restore_numbers
from spriterl.perception.finder.detections import MAX_KINDS
from spriterl.rl.embedding_index import find_rows
from spriterl.rl.q_lambda import QLambda
from spriterl.rl.sequence_replay import SequenceReplay, Span

# The regression's terms, with the kind left out, and then what it predicts.
_EFFECT, _ADVANTAGE, _LEVEL_EFFECT, _LEVEL, _ONE, _RETURN = range(6)
_NO_KIND = MAX_KINDS  # the regression with nothing left out
_FALSE = 0.6  # of the share that comes true of the whole advantage
_FALSE_AGAIN = 0.75  # the same, for a kind on trial
_OF_BEST = 0.35  # of the share that comes true for the best kind
_DOUBT = 3.0  # standard errors
_LOUD = 0.2  # of the largest effect
_MEMORY = 0.5  # of the sums, from one review to the next
_FALL = 2.5  # standard errors of a period's mean score
_REST = 5  # reviews; three times as many after each further drop
_TRIAL = 2  # reviews, which a kind's rest counts on below zero
_HORIZON, _LAMBDA = 250, 0.9  # of the returns that Q is tested against, which lean little on Q
_KIND = np.dtype([("drops", "i8"), ("rest", "i8"), ("just_dropped", "?"), ("needed", "?")])


@dataclass
class _Scores:
    """These sums are over the episodes since the last review."""

    count: float = 0.0
    total: float = 0.0
    squares: float = 0.0
    mean_before: float = 0.0


class Relevance:
    """`sums` has, for each kind and for none, the regression's sums of products."""

    def __init__(self, drowning: float) -> None:
        self._drowning = drowning
        self._sums = np.zeros((MAX_KINDS + 1, _RETURN + 1, _RETURN + 1))
        self._kinds = np.zeros(MAX_KINDS, _KIND).view(np.recarray)
        self._scores = _Scores()

    def add(
        self, kinds: np.ndarray, q: np.ndarray, actions: np.ndarray, returns: np.ndarray
    ) -> None:
        """`kinds` and `q` are from `ablated_values`."""
        level = q.mean(2)
        advantage = q[:, np.arange(len(actions)), actions] - level
        terms = (advantage[-1] - advantage, advantage, level[-1] - level, level, 1.0, returns)
        table = np.stack(np.broadcast_arrays(*terms), 2, dtype=float)
        self._sums[[*kinds, _NO_KIND]] += table.transpose(0, 2, 1) @ table

    def add_episode(self, score: float) -> None:
        self._scores.count += 1
        self._scores.total += score
        self._scores.squares += score * score

    def review(self) -> np.ndarray:
        """Give the (MAX_KINDS,) mask of the kinds to keep until the next review."""
        kinds, (true, error, whole) = self._kinds, self._regress()
        effect = np.sqrt(self._sums[:_NO_KIND, _EFFECT, _EFFECT])
        shown = effect > 0
        best = np.argmax(np.where(shown, true / error, -np.inf))

        bar = min(_FALSE * whole, _OF_BEST * true[best])
        doubt = 1 if kinds.drops[~kinds.needed].any() else _DOUBT  # junk seldom comes alone
        dropped = (true + doubt * error < bar) & (effect > _LOUD * effect.max())
        dropped &= true[best] - _DOUBT * error[best] > self._drowning
        on_trial = (kinds.drops > 0) & (kinds.rest > -_TRIAL)
        dropped |= on_trial & shown & (true + error < _FALSE_AGAIN * whole)
        dropped &= kinds.rest <= 0
        missed = kinds.just_dropped & (kinds.drops == 1) & self._scores_fell()
        kinds.needed |= missed
        dropped &= ~kinds.needed & ~missed.any()
        kinds.just_dropped, kinds.rest[missed] = dropped, 0
        served = (kinds.rest > 0) | shown  # a trial waits for its kind
        rest = np.maximum(kinds.rest - served, -_TRIAL)
        kinds.rest = np.where(dropped, _REST * 3 ** np.minimum(kinds.drops, 4), rest)
        kinds.drops += dropped
        self._sums *= _MEMORY
        self._sums[:_NO_KIND][dropped] = 0
        return kinds.rest <= 0

    def _regress(self) -> tuple[np.ndarray, np.ndarray, float]:
        """Give the share of each kind's effect that comes true, its error, and the advantage's."""
        sums = self._sums
        inverse = np.linalg.inv(sums[:, :_RETURN, :_RETURN] + 1e-6 * np.eye(_RETURN))
        slopes = (inverse @ sums[:, :_RETURN, _RETURN:])[..., 0]
        left = sums[:, _RETURN, _RETURN] - (slopes * sums[:, :_RETURN, _RETURN]).sum(1)
        noise = np.maximum(left, 0) / np.maximum(sums[:, _ONE, _ONE], 1)
        error = np.sqrt(np.maximum(inverse[:, _EFFECT, _EFFECT] * noise, 1e-12))
        return slopes[:_NO_KIND, _EFFECT], error[:_NO_KIND], slopes[_NO_KIND, _ADVANTAGE]

    def _scores_fell(self) -> bool:
        """End the period since the last review, and compare it with the one before."""
        scores = self._scores
        mean = scores.total / scores.count if scores.count else scores.mean_before
        self._scores = _Scores(mean_before=mean)
        if scores.count < 3:
            return False
        variance = max(scores.squares / scores.count - mean * mean, 0)
        return scores.mean_before - mean > _FALL * (variance / scores.count) ** 0.5

    def state(self) -> State:
        kinds = {name: self._kinds[name] for name in _KIND.names or ()}
        return kinds | {"sums": self._sums} | nest(scores=numbers(self._scores))

    def restore(self, state: State) -> None:
        self._sums[:] = state["sums"]
        for name in _KIND.names or ():
            self._kinds[name] = state[name]
        restore_numbers(self._scores, part(state, "scores"))


class RelevanceFilter:
    """The filter tests each round before it is learned from, and drops and brings back kinds."""

    def __init__(
        self, encoder: Objects, network: EmbeddingNetwork, review_rounds: int, drowning: float
    ) -> None:
        self._encoder, self._network, self._review_rounds = encoder, network, max(review_rounds, 2)
        self._relevance, self._rounds, self.kept = Relevance(drowning), 0, encoder.kept

    def update(
        self, rule: QLambda, replay: SequenceReplay, added: Sequence[Span], scores: np.ndarray
    ) -> None:
        weights, relevance = self._network.weights, self._relevance
        for score in scores.tolist():
            relevance.add_episode(score)
        self._rounds += 1
        if self._rounds % 2 == 0:  # half of the steps say enough
            found = rule.returns(replay, replay.covering(added, _HORIZON), _HORIZON, _LAMBDA)
            if len(found.slots):
                owners, copies = self._owners(), self._copies()
                kinds, q = ablated_values(weights, replay.rings, found.slots, owners, copies)
                relevance.add(kinds, q, found.actions, found.returns.astype(np.float32))
        if self._rounds % self._review_rounds == 0:
            self.kept[:], owners = relevance.review(), self._owners()
            weights.muted[: len(owners)] = np.isin(owners, np.flatnonzero(~self.kept)).max(1)

    def _owners(self) -> np.ndarray:
        return self._encoder.kinds_of(self._network.index.ids(first=0))

    def _copies(self) -> np.ndarray:
        """Give the row of each embedding's shared copy, or 0."""
        index = self._network.index
        ids = shared_ids(index.ids(first=0))
        return find_rows(index.arrays, np.maximum(ids, 0)) * (ids >= 0)

    def state(self) -> State:
        return self._relevance.state() | {"rounds": np.array([self._rounds])}

    def restore(self, state: State) -> None:
        self._relevance.restore(state)
        self._rounds = state["rounds"].item()
