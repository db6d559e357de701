"""A tracker collects statistics here as it looks, which the finder's model merges later."""

from typing import NamedTuple, Self

import numpy as np

from spriterl.core.kernels import kernel, leaf
from spriterl.core.state import State
from spriterl.perception.finder.detections import DETECTION, SHAPE

SIGHTING = np.dtype(
    [
        ("shape", "f4", SHAPE),
        ("track", "i4"),
        ("place", "i4"),  # its cell, as an index of `Kinds.places`; -1 if it has travelled
        ("pose", "i2"),  # the track's last, or -1
        ("kind", "i2"),  # that of the track's last settled pose
        ("family", "i2"),
        ("follows", "i2"),  # whether the track's last sighting was collected too
    ]
)
"""A sighting is a detection whose pose has not settled, or whose track's last pose had not."""
RETURNS, PLACES, SIGHTINGS, LOOKS, MARKS, FRAMES = range(6)
_ROOM = (1 << 15, 1 << 16, 256, 128, 1 << 17)


class Buffer(NamedTuple):
    """Statistics wait in these lists, which have a fixed room. What finds none is dropped."""

    returns: np.ndarray  # flat indices of `FinderModel.returns`, each to be counted once
    places: np.ndarray  # the same for `Kinds.places`
    sightings: np.ndarray
    looks: np.ndarray  # detections that may become templates
    marks: np.ndarray  # their boxes' marks, row after row
    used: np.ndarray  # the length of each list, and last the frames searched for templates

    @classmethod
    def blank(cls, collecting: bool) -> Self:
        dtypes = (np.dtype("i4"), np.dtype("i4"), SIGHTING, DETECTION, np.dtype("u1"))
        lists = map(np.zeros, _ROOM if collecting else [0] * len(_ROOM), dtypes)
        return cls._make([*lists, np.zeros(FRAMES + 1, np.int64)])

    def statistics(self) -> State:
        """Hand over all that is collected. Indices come as rows of an index and its count."""
        *lengths, frames = self.used.tolist()
        self.used[:] = 0
        statistics = {"frames": np.array([frames])} if frames else {}
        for number, length in enumerate(lengths):
            if length and number < SIGHTINGS:
                statistics[self._fields[number]] = _counted(np.sort(self[number][:length]))
            elif length:
                statistics[self._fields[number]] = self[number][:length].view(np.uint8).copy()
        return statistics


@kernel
def _counted(indices: np.ndarray) -> np.ndarray:
    rows, n = np.empty((len(indices), 2), np.int32), 0
    for index in indices:
        if not n or rows[n - 1, 0] != index:
            rows[n, 0], rows[n, 1] = index, 0
            n += 1
        rows[n - 1, 1] += 1
    return rows[:n]


@leaf
def count(counts: np.ndarray, rows: np.ndarray) -> None:
    """Add rows of an index and its count to the flat array that they index."""
    for n in range(len(rows)):
        counts[rows[n, 0]] += rows[n, 1]


@leaf
def append(indices: np.ndarray, used: np.ndarray, which: int, index: int) -> None:
    if used[which] < len(indices):
        indices[used[which]] = index
        used[which] += 1
