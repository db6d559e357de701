"""Moments of play, as the network's kernels read them."""

from enum import IntEnum
from typing import NamedTuple

import numpy as np

from spriterl.core.interfaces import Features, Sparse
from spriterl.core.kernels import kernel

NO_VALUES = np.zeros(0, np.float32)
MOMENT = np.dtype(
    [
        ("entry", "i8"),  # of its first link, counted on past the ring's end
        ("next", "i8"),  # the number of its game's next moment, or -1
        ("reward", "f8"),  # the one that came with it
        ("count", "i4"),  # of its links
        ("landmark", "i4"),  # what curiosity counts it under, or 0
        ("action", "i4"),
        ("ending", "i4"),
    ]
)
TARGET = np.dtype([("place", "i8"), ("action", "i4"), ("value", "f4")])
"""What the Q of an action should be, at the moment in this place of the ring."""


class Ending(IntEnum):
    """Whether a moment is its episode's last, which has no action."""

    NONE = 0
    TRUNCATED = 1
    TERMINATED = 2


class Steps(NamedTuple):
    """Moments and their features, in rings. `values` is empty if the features are binary.

    A link is 4 × a feature's row, plus the mirror that the row is read through.
    """

    moments: np.ndarray
    links: np.ndarray
    values: np.ndarray


@kernel
def features_at(steps: Steps, place: int) -> tuple[np.ndarray, np.ndarray]:
    start = steps.moments[place].entry % len(steps.links)
    end = start + steps.moments[place].count
    return steps.links[start:end], steps.values[start:end]


def as_sparse(features: Features) -> Sparse:
    """A dense array is its elements that are not zero; a whole number there has 255 for 1."""
    if isinstance(features, Sparse):
        return features
    ids = np.flatnonzero(features)
    return Sparse(ids, None if features.dtype == bool else features.ravel()[ids] / np.float32(255))
