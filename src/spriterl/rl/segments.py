"""Some moments in a row of one game, on their way from an explorer to the replay.

A stretch has, for each moment, `actions`, `endings`, `landmarks`, `rewards`, and `counts` of
features; then all their `ids`, and their `values` unless they are binary. `packed` is what is
stored: the same, but with the encoder's records in place of the features.
"""

from collections import deque
from collections.abc import Sequence

import numpy as np

from spriterl.core.interfaces import Encoder, Sparse
from spriterl.core.state import State, compress, expand, joined, nest, part, split
from spriterl.rl.transitions import NO_VALUES, Ending, as_sparse


class Recorder:
    def __init__(self, copy: int) -> None:
        self._copy = np.array([copy])
        self._clear()

    def _clear(self) -> None:
        self.actions: list[int] = []
        self.landmarks: list[int] = []
        self._moments: list[tuple[Sparse, float, int]] = []
        self._records: list[np.ndarray] = []

    def add(
        self,
        records: Sequence[np.ndarray],
        features: Sparse,
        reward: float,
        ending: int,
        landmark: int = 0,
    ) -> None:
        """`records` are those that the features were made from. Then set `actions[-1]`."""
        self._records += [records[-1]] if self._records else records
        self._moments.append((features, reward, ending))
        self.actions.append(0)
        self.landmarks.append(landmark)

    def segment(self) -> State:
        moments = self._moments
        columns: State = {
            "copy": self._copy,
            "actions": np.array(self.actions, np.int32),
            "landmarks": np.array(self.landmarks, np.int32),
            "rewards": np.array([reward for _, reward, _ in moments], np.float64),
            "endings": np.array([ending for _, _, ending in moments], np.uint8),
        }
        packed = compress(columns | nest(records=joined(self._records)))
        self._clear()
        return columns | _features([features for features, _, _ in moments]) | {"packed": packed}


def unpacked(packed: np.ndarray, encoder: Encoder) -> State:
    """The stretch again. One from a run of format 1 has features, and no records."""
    stretch = expand(packed) | {"packed": packed}
    if "ids" in stretch:
        return stretch
    records = split(part(stretch, "records"))
    earlier = len(records) - len(stretch["endings"])
    latest, features = deque(records[:earlier], encoder.history), []
    for record, ending in zip(records[earlier:], stretch["endings"].tolist(), strict=True):
        latest.append(record)
        features.append(as_sparse(encoder.features(latest)))
        if ending != Ending.NONE:
            latest.clear()
    return stretch | _features(features)


def _features(moments: Sequence[Sparse]) -> State:
    values = [values for _, values in moments if values is not None]
    return {
        "counts": np.array([len(ids) for ids, _ in moments], np.int32),
        "ids": np.concatenate([np.zeros(0, np.int64), *(ids for ids, _ in moments)]),
        "values": np.concatenate([NO_VALUES, *values]),
    }
