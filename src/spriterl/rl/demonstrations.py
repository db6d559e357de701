"""The agent learns from a person's episodes as in DQfD (Hester et al., 2018).

They are kept for good, and their returns are targets as those of any play are. Besides, the best
action that was not taken is pushed to a margin below the one that was, or nothing would bound it.
"""

from collections.abc import Sequence

import numpy as np

from spriterl.core.interfaces import Encoder
from spriterl.core.state import State, nest, part
from spriterl.rl.q_lambda import SEQUENCE, QLambda, Returns
from spriterl.rl.sequence_replay import WIDEST, SequenceReplay

_MARGIN = 0.1  # in units of reward
_SHARE = 0.125  # of the steps that a round trains on
_EPOCHS, _LEAST = 40, 200_000  # of pretraining: passes over all steps, and the fewest steps
_BATCH = 2000  # steps


def margin_targets(found: Returns, margin: float) -> np.ndarray:
    """Give each step its return, and its best other action a ceiling if that action is above it."""
    ceilings, others = found.q_taken.astype(float) - margin, found.q.copy()
    others[np.arange(len(others)), found.actions] = -np.inf
    pairs = found.targets(found.actions, found.returns), found.targets(others.argmax(1), ceilings)
    wanted = np.ones(len(others), bool), others.max(1) > ceilings
    return np.stack(pairs, 1)[np.stack(wanted, 1)]


class Demonstrations:
    """This is a replay that forgets nothing. It is true if it holds any steps."""

    def __init__(self, encoder: Encoder, rule: QLambda) -> None:
        self._encoder, self._rule = encoder, rule
        self._replay = self._empty(0, 0)

    def __bool__(self) -> bool:
        return self._replay.end > 0

    def _empty(self, steps: int, features: int) -> SequenceReplay:
        return SequenceReplay(steps, features, self._encoder, self._rule.learner.keys)

    def keep(self, segments: Sequence[State]) -> None:
        counts = np.concatenate([segment["counts"] for segment in segments])
        self._replay = self._empty(len(counts), int(counts.sum() + WIDEST * counts.max() + 1))
        for segment in segments:
            self._replay.add(segment)

    def pretrain(self) -> None:
        for _ in range(max(_EPOCHS * self._replay.end, _LEAST) // _BATCH):
            self._update(_BATCH)

    def rehearse(self, own_steps: int) -> None:
        """Train on them after a round that trained on so many of the agent's own steps."""
        self._update(int(_SHARE * own_steps))

    def _update(self, steps: int) -> None:
        rule, replay = self._rule, self._replay
        starts = rule.rng.integers(1 - SEQUENCE, replay.end, -(-steps // SEQUENCE)).clip(0)
        found = rule.returns(replay, starts, SEQUENCE, rule.learner.settings.lambda_)
        rule.update(replay, margin_targets(found, _MARGIN))

    def state(self) -> State:
        sizes = np.array([len(self._replay.rings.steps), len(self._replay.rings.keys)])
        return {"sizes": sizes} | nest(replay=self._replay.state()) if self else {}

    def restore(self, state: State) -> None:
        if replay := part(state, "replay"):
            self._replay = self._empty(*state["sizes"].tolist())
            self._replay.restore(replay)
