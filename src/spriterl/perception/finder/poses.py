"""Detections are sorted into kinds by their poses.

A *pose* is a family and a shape. A pose that has been seen often enough settles for good. It joins
the kind that its tracks keep turning into, as the frames of an animation do, or else starts a kind.

A *fixed* object, such as a digit of the score, has not moved and stands where its family never
moves. Its poses are apart from those of moving objects, and go by height alone.
"""

from typing import NamedTuple

import numpy as np

from spriterl.core.kernels import leaf
from spriterl.core.state import State
from spriterl.perception.finder.detections import MAX_KINDS, SHAPE, UNKNOWN
from spriterl.perception.finder.inks import INKS
from spriterl.perception.finder.statistics_buffer import PLACES, SIGHTING, SIGHTINGS, Buffer, append

_MAX_POSES = 1024
_SETTLE = 24  # sightings
_ANIMATED = 0.15  # of a pose's sightings follow, or are followed by, one of the kind that it joins
_CELL = 8  # pixels
_RESTED, _RESTS_A_MOVE = 10, 500  # sightings at rest make a place fixed: in all; for each move
_DISPLAY_CELLS = 12  # a display, such as the score, has its family's rests in no more cells
_FAMILY, _FIXED, _KIND, _SEEN, _NEXT = range(5)


class Poses(NamedTuple):
    poses: np.ndarray  # (_MAX_POSES, 5): family, fixed, kind, sightings, the family's next or -1
    shapes: np.ndarray
    turns: np.ndarray  # (_MAX_POSES, MAX_KINDS): how often a track went between a pose and a kind
    places: np.ndarray
    """(INKS, rows, columns, 2) counts a family's sightings in a cell, at rest and travelling.
    The last row has the total at rest."""
    heads: np.ndarray  # (INKS + 2,): each family's first pose or -1; the numbers of poses and kinds


class Kinds:
    def __init__(self, shape: tuple[int, ...], by_shape: bool) -> None:
        self.places = np.zeros((INKS, shape[0] // _CELL + 2, shape[1] // _CELL + 1, 2), np.int64)
        self.poses = Poses(
            np.zeros((_MAX_POSES, 5), np.int64),
            np.zeros((_MAX_POSES, SHAPE), np.float32),
            np.zeros((_MAX_POSES, MAX_KINDS), np.uint8),
            self.places,
            np.array([*[-1] * INKS, 0, UNKNOWN + 1]),
        )
        self.limit = 1.0 if by_shape else np.inf  # the difference in shape that makes another pose

    def __len__(self) -> int:
        return self.poses.heads.item(-1)

    def merge(self, sightings: np.ndarray) -> None:
        """Learn from the bytes of SIGHTING records."""
        _learn(sightings.copy().view(SIGHTING), self.poses, self.limit)

    def state(self) -> State:
        return self.poses._asdict()

    def restore(self, state: State) -> None:
        for name, array in self.state().items():
            array[:] = state[name]


@leaf
def _is_fixed(places: np.ndarray, place: int) -> bool:
    rests = places[place] if place >= 0 else 0
    return bool(rests >= _RESTED and _RESTS_A_MOVE * places[place + 1] < rests)


@leaf
def _nearest(
    known: Poses, family: int, fixed: bool, shape: np.ndarray, limit: float
) -> tuple[int, int]:
    """Return a shape's own pose, and the nearest that has a kind. Either may be -1."""
    poses, shapes = known.poses, known.shapes
    own = settled = -1
    own_gap, settled_gap = limit, np.inf
    pose = known.heads[family]
    while pose >= 0:
        if poses[pose, _FIXED] == fixed:
            gap = 0.0
            for d in range(1 if fixed else SHAPE):
                gap = max(gap, abs(shape[d] - shapes[pose, d]))
            if gap < own_gap:
                own, own_gap = pose, gap
            if gap < settled_gap and poses[pose, _KIND] != UNKNOWN:
                settled, settled_gap = pose, gap
        pose = poses[pose, _NEXT]
    return settled if settled_gap < limit else own, settled


@leaf
def sort(
    detections: np.ndarray, known: Poses, limit: float, buffer: Buffer, scrolling: bool
) -> None:
    """Fill in `kind`, `pose`, `known`, `fixed` and `display`."""
    poses, places, used = known.poses, known.places.reshape(-1), buffer.used
    rows, columns = known.places.shape[1:3]
    for one in detections:
        row, column = (one.y + one.height // 2) // _CELL, (one.x + one.width // 2) // _CELL
        family = np.int64(one.family)
        cell = 2 * ((family * rows + row) * columns + column)
        total = 2 * (family * rows + rows - 1) * columns
        place = -1 if one.travelled else cell
        one.fixed = fixed = _is_fixed(places, place)
        one.display = fixed and _DISPLAY_CELLS * places[cell] > places[total]
        still = one.dx == 0 and one.dy == 0 and one.growth == 4
        if one.travelled and (scrolling or not still):
            append(buffer.places, used, PLACES, cell + 1)
        elif still and not one.travelled and one.age > 1:
            append(buffer.places, used, PLACES, cell)
            append(buffer.places, used, PLACES, total)

        own, settled = _nearest(known, family, fixed, one.shape, limit)
        sure = own >= 0 and own == settled
        follows = one.age > 1 and (one.pose < 0 or poses[one.pose, _KIND] == UNKNOWN)
        if (follows or not sure) and used[SIGHTINGS] < len(buffer.sightings):
            seen = buffer.sightings[used[SIGHTINGS]]
            used[SIGHTINGS] += 1
            seen.track, seen.place, seen.family, seen.follows = one.track, place, family, follows
            seen.pose, seen.kind = one.pose, one.kind if one.known else UNKNOWN
            for d in range(SHAPE):
                seen.shape[d] = one.shape[d]
        one.pose = own
        if sure or (one.kind == UNKNOWN and settled >= 0):
            one.kind, one.known = poses[settled, _KIND], sure


@leaf
def _learn(sightings: np.ndarray, known: Poses, limit: float) -> None:
    """Each sighting is left with the pose and the kind that its track has after it."""
    poses, shapes, turns, places, heads = known
    for n in range(len(sightings)):
        seen = sightings[n]
        for earlier in range(n - 1 if seen.follows else -1, -1, -1):
            if sightings[earlier].track == seen.track:  # its pose may be new in these sightings
                seen.pose, seen.kind = sightings[earlier].pose, sightings[earlier].kind
                break
        family, fixed = np.int64(seen.family), _is_fixed(places.reshape(-1), np.int64(seen.place))
        own, _ = _nearest(known, family, fixed, seen.shape, limit)
        if own < 0 and heads[-2] < _MAX_POSES:
            own = heads[-2]
            poses[own, _FAMILY], poses[own, _FIXED] = family, fixed
            poses[own, _NEXT], heads[family] = heads[family], own
            heads[-2] += 1
        before, seen.pose = np.int64(seen.pose), own
        if own < 0:
            continue

        if before >= 0 and before != own and poses[own, _FIXED] == poses[before, _FIXED]:
            turns[own, seen.kind] += seen.kind != UNKNOWN and poses[own, _KIND] == UNKNOWN
            turns[before, poses[own, _KIND]] += poses[before, _KIND] == UNKNOWN
        if poses[own, _KIND] == UNKNOWN:
            poses[own, _SEEN] += 1
            for d in range(SHAPE):
                shapes[own, d] += (seen.shape[d] - shapes[own, d]) / poses[own, _SEEN]
            if poses[own, _SEEN] >= _SETTLE:
                _settle(known, own)
        if poses[own, _KIND] != UNKNOWN:
            seen.kind = poses[own, _KIND]


@leaf
def _settle(known: Poses, own: int) -> None:
    poses, _, turns, _, heads = known
    partner = 1
    for kind in range(2, MAX_KINDS):
        partner = kind if turns[own, kind] > turns[own, partner] else partner
    if turns[own, partner] >= _ANIMATED * _SETTLE:
        poses[own, _KIND] = partner
    elif heads[-1] < MAX_KINDS:
        poses[own, _KIND] = heads[-1]
        heads[-1] += 1
        pose = heads[poses[own, _FAMILY]]
        while pose >= 0:  # the family's other poses get time to show that they are its
            poses[pose, _SEEN] = min(poses[pose, _SEEN], _SETTLE // 4)
            pose = poses[pose, _NEXT]
