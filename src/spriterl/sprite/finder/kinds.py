"""Sorting things into kinds.

A *pose* is a family and a shape. A pose that has been seen often enough settles for good. It joins
the kind that its tracks keep turning into, as the frames of an animation do, or else starts a kind.

A *fixed* thing, such as a digit of the score, has not moved and stands where its family never
moves. Its poses are apart from those of moving things, and go by height alone.
"""

import numpy as np

from spriterl.core.kernels import kernel
from spriterl.core.state import State
from spriterl.sprite.finder.inks import INKS
from spriterl.sprite.finder.things import MAX_KINDS, SHAPE, UNKNOWN

_MAX_POSES = 1024
_SETTLE = 24  # sightings
_ANIMATED = 0.15  # of a pose's sightings follow, or are followed by, one of the kind that it joins
_CELL = 8  # pixels
_FAMILY, _FIXED, _KIND, _SEEN, _NEXT = range(5)


class Kinds:
    """The arrays are the whole state:

    poses   (_MAX_POSES, 5): family, fixed, kind, sightings, and the family's next pose or -1
    shapes  (_MAX_POSES, SHAPE)
    turns   (_MAX_POSES, MAX_KINDS): how often a track went between a pose and a kind
    places  (INKS, rows, columns, 2): a family's sightings in a cell, at rest and travelling;
            the last row has the total at rest
    heads   (INKS + 2,): each family's first pose or -1; then the numbers of poses and of kinds
    """

    def __init__(self, shape: tuple[int, ...]) -> None:
        self._arrays: State = {
            "poses": np.zeros((_MAX_POSES, 5), np.int64),
            "shapes": np.zeros((_MAX_POSES, SHAPE), np.float32),
            "turns": np.zeros((_MAX_POSES, MAX_KINDS), np.uint8),
            "places": np.zeros((INKS, shape[0] // _CELL + 2, shape[1] // _CELL + 1, 2), np.int64),
            "heads": np.array([*[-1] * INKS, 0, UNKNOWN + 1]),
        }

    def __len__(self) -> int:
        return self._arrays["heads"].item(-1)

    def survey(self, things: np.ndarray) -> None:
        """Note only where things stand and move, so that the first kinds can rely on it."""
        _place(things, self._arrays["places"], True)

    def sort(self, things: np.ndarray, learn: bool, by_shape: bool) -> None:
        """Fill in `kind`, `pose` and `fixed`."""
        arrays = self._arrays
        memory = (arrays["poses"], arrays["shapes"], arrays["turns"], arrays["heads"])
        _sort(things, arrays["places"], memory, learn, 1.0 if by_shape else np.inf)

    def state(self) -> State:
        return self._arrays

    def restore(self, state: State) -> None:
        for name, array in self._arrays.items():
            array[:] = state[name]


@kernel
def _place(things: np.ndarray, places: np.ndarray, learn: bool) -> None:
    for thing in things:
        if thing.missed:
            continue
        row, column = (thing.y + thing.height // 2) // _CELL, (thing.x + thing.width // 2) // _CELL
        resting = places[thing.family, row, column, 0]
        travelling = places[thing.family, row, column, 1]
        thing.fixed = not thing.travelled and resting >= 10 and 500 * travelling < resting
        thing.display = thing.fixed and 12 * resting > places[thing.family, -1, 0, 0]
        if learn:
            still = thing.dx == 0 and thing.dy == 0 and thing.growth == 4
            rests = still and not thing.travelled and thing.age > 1
            places[thing.family, row, column, 0] += rests
            places[thing.family, -1, 0, 0] += rests
            places[thing.family, row, column, 1] += thing.travelled and not still


@kernel
def _sort(
    things: np.ndarray,
    places: np.ndarray,
    memory: tuple[np.ndarray, ...],
    learn: bool,
    limit: float,
) -> None:
    _place(things, places, learn)
    poses, shapes, turns, heads = memory
    for thing in things:
        if thing.missed:
            continue
        own = settled = -1  # the nearest pose, and the nearest that has a kind
        own_gap, settled_gap = limit, np.inf
        pose = heads[thing.family]
        while pose >= 0:
            if poses[pose, _FIXED] == thing.fixed:
                gap = 0.0
                for d in range(1 if thing.fixed else SHAPE):
                    gap = max(gap, abs(thing.shape[d] - shapes[pose, d]))
                if gap < own_gap:
                    own, own_gap = pose, gap
                if gap < settled_gap and poses[pose, _KIND] != UNKNOWN:
                    settled, settled_gap = pose, gap
            pose = poses[pose, _NEXT]
        if settled_gap < limit:
            own = settled
        elif learn and own < 0 and heads[-2] < _MAX_POSES:
            own = heads[-2]
            poses[own, _FAMILY], poses[own, _FIXED] = thing.family, thing.fixed
            poses[own, _NEXT], heads[thing.family] = heads[thing.family], own
            heads[-2] += 1

        before = np.int64(thing.pose)
        if learn and own >= 0 and before >= 0 and before != own:
            alike = poses[own, _FIXED] == poses[before, _FIXED]
            turns[own, thing.kind] += alike and thing.known and poses[own, _KIND] == UNKNOWN
            turns[before, poses[own, _KIND]] += alike and poses[before, _KIND] == UNKNOWN
        if learn and own >= 0 and poses[own, _KIND] == UNKNOWN:
            poses[own, _SEEN] += 1
            for d in range(SHAPE):
                shapes[own, d] += (thing.shape[d] - shapes[own, d]) / poses[own, _SEEN]
            if poses[own, _SEEN] >= _SETTLE:
                partner = 1 + turns[own, 1:].argmax()
                if turns[own, partner] >= _ANIMATED * _SETTLE:
                    poses[own, _KIND] = partner
                elif heads[-1] < MAX_KINDS:
                    poses[own, _KIND] = heads[-1]
                    heads[-1] += 1
                    pose = heads[thing.family]
                    while pose >= 0:  # the family's other poses get time to show that they are its
                        poses[pose, _SEEN] = min(poses[pose, _SEEN], _SETTLE // 4)
                        pose = poses[pose, _NEXT]

        thing.pose = own
        if own >= 0 and poses[own, _KIND] != UNKNOWN:
            thing.kind, thing.known = poses[own, _KIND], True
        elif thing.kind == UNKNOWN and settled >= 0:
            thing.kind = poses[settled, _KIND]
