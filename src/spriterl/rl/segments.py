"""A segment is some steps in a row of one game, on their way from an explorer to the replay.

It has, for each step, `actions`, `endings`, `landmarks`, `rewards`, and `counts` of features; then
all their `ids`, and their `values` unless they are binary. `packed` is what is stored: the same,
but with the encoder's records in place of the features wherever the records are known.
"""

from collections import deque
from collections.abc import Sequence
from enum import IntEnum

import numpy as np

from spriterl.core.interfaces import Encoder, Sparse, as_sparse
from spriterl.core.state import State, compress, expand, joined, nest, part, split

NO_VALUES = np.zeros(0, np.float32)


class Ending(IntEnum):
    """An ending says what has ended on arriving at a step. An episode's last step has no action."""

    NONE = 0
    TRUNCATED = 1
    TERMINATED = 2
    DIED = 3
    """A life has ended, and the episode goes on."""


LAST = (Ending.TRUNCATED.value, Ending.TERMINATED.value)  # the endings of an episode


class SegmentRecorder:
    def __init__(self, copy: int) -> None:
        self._copy = np.array([copy])
        self._clear()

    def _clear(self) -> None:
        self.actions: list[int] = []
        self._landmarks: list[int] = []
        self._rewards: list[float] = []
        self._endings: list[int] = []
        self._features: list[Sparse] = []
        self._records: list[np.ndarray] = []

    def add(
        self,
        records: Sequence[np.ndarray],
        features: Sparse,
        reward: float,
        ending: int,
        landmark: int = 0,
    ) -> None:
        """Add a step, with the `records` that its features were made from. Set `actions[-1]`."""
        self._records += [records[-1]] if self._records else records
        self._features.append(features)
        self._rewards.append(reward)
        self._endings.append(ending)
        self._landmarks.append(landmark)
        self.actions.append(0)

    def segment(self) -> State:
        columns: State = {
            "copy": self._copy,
            "actions": np.array(self.actions, np.int32),
            "landmarks": np.array(self._landmarks, np.int32),
            "rewards": np.array(self._rewards, np.float64),
            "endings": np.array(self._endings, np.uint8),
        }
        packed = compress(columns | nest(records=joined(self._records)))
        segment = columns | _flattened(self._features) | {"packed": packed}
        self._clear()
        return segment


def unpacked(packed: np.ndarray, encoder: Encoder) -> State:
    """Rebuild a segment from what is stored of it."""
    segment = expand(packed) | {"packed": packed}
    if "ids" in segment:
        return segment
    records = split(part(segment, "records"))
    earlier = len(records) - len(segment["endings"])
    latest, features = deque(records[:earlier], encoder.history), []
    for record, ending in zip(records[earlier:], segment["endings"].tolist(), strict=True):
        latest.append(record)
        features.append(as_sparse(encoder.features(latest)))
        if ending in LAST:
            latest.clear()
    return segment | _flattened(features)


def _flattened(steps: Sequence[Sparse]) -> State:
    values = [step.values for step in steps if step.values is not None]
    return {
        "counts": np.array([len(step.ids) for step in steps], np.int32),
        "ids": np.concatenate([np.zeros(0, np.int64), *(step.ids for step in steps)]),
        "values": np.concatenate([NO_VALUES, *values]),
    }
