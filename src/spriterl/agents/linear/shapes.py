"""Classes of blobs by shape are found in advance, as DISCO has them (Bellemare et al. 2013).

A shape is a blob's pixels within 16 of its box's centre, as 16 words of two 32-bit rows each.
Two shapes overlap by the pixels that they share over the pixels that either has.
"""

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from spriterl.core.kernels import kernel
from spriterl.perception.blobs import Blobs

SIDE = 32
_WORDS = SIDE * SIDE // 64
_MAX_CANDIDATES = 500
_RARE = 0.01  # a class on a smaller share of the screens is dropped
_STILL = 8  # pixels; so is one that is never seen further apart than this


class ShapeClasses(NamedTuple):
    shapes: np.ndarray
    """This (2 × classes, 16) int64 has each class's commonest shape, then that shape mirrored."""
    overlap: float
    """A blob is a member of a class if it overlaps its shape by at least this."""

    def classify(self, blobs: Blobs) -> np.ndarray:
        """Give each blob's class, or -1."""
        return _best_matches(_shapes(*blobs, False), self.shapes, self.overlap) >> 1


def discover(screens: Iterable[Blobs], most: int, overlap: float) -> ShapeClasses:
    """Find the classes that are on most screens, but for those that are rare or stay in one place.

    Shapes are taken commonest first. Each joins the class that it overlaps most, or starts one.
    """
    sightings: dict[bytes, list[tuple[int, int, int]]] = defaultdict(list)  # screen, x, y
    mirrored: dict[bytes, bytes] = {}
    count = 0
    for count, blobs in enumerate(screens, 1):
        both = zip(_shapes(*blobs, False), _shapes(*blobs, True), blobs.boxes.tolist(), strict=True)
        for shape, mirror, (_, left, top, right, bottom) in both:
            sightings[shape.tobytes()].append((count, (left + right) // 2, (top + bottom) // 2))
            mirrored[shape.tobytes()] = mirror.tobytes()
    candidates = np.zeros((_MAX_CANDIDATES, 2, _WORDS), np.int64)
    members: list[list[tuple[int, int, int]]] = []
    for key in sorted(sightings, key=lambda key: -len(sightings[key])):
        pair = np.frombuffer(bytearray(key + mirrored[key]), np.int64).reshape(2, _WORDS)
        known = candidates[: len(members)].reshape(-1, _WORDS)
        if (match := _best_matches(pair[:1], known, overlap)[0] >> 1) >= 0:
            members[match] += sightings[key]
        elif len(members) < _MAX_CANDIDATES:
            candidates[len(members)] = pair
            members.append(sightings[key])
    shares = {}
    for number, seen in enumerate(map(np.array, members)):
        share = len(np.unique(seen[:, 0])) / count
        if share >= _RARE and np.ptp(seen[:, 1:], axis=0).max() > _STILL:
            shares[number] = share
    kept = sorted(shares, key=lambda number: -shares[number])[:most]
    return ShapeClasses(candidates[kept].reshape(-1, _WORDS), overlap)


@kernel
def _shapes(boxes: np.ndarray, runs: np.ndarray, mirror: bool) -> np.ndarray:
    shapes = np.zeros((len(boxes), _WORDS), np.int64)
    for i in range(len(runs)):
        blob, first, last = runs[i, 0], runs[i, 2], runs[i, 3]
        across, down = boxes[blob, 1] + boxes[blob, 3], boxes[blob, 2] + boxes[blob, 4]
        if mirror:
            first, last = across - last, across - first
        y = runs[i, 1] - down // 2 + SIDE // 2
        first = max(first - across // 2 + SIDE // 2, 0)
        last = min(last - across // 2 + SIDE // 2, SIDE - 1)
        if 0 <= y < SIDE and first <= last:
            shapes[blob, y // 2] |= (2 << last) - (1 << first) << SIDE * (y % 2)
    return shapes


@kernel
def _pixels(word: int) -> int:
    """Give the number of bits that are on. LLVM knows this loop, and makes it one instruction."""
    count = 0
    while word:
        word &= word - 1
        count += 1
    return count


@kernel
def _best_matches(shapes: np.ndarray, known: np.ndarray, least: float) -> np.ndarray:
    """For each shape, find the first known one that it overlaps most; -1 if under `least`."""
    matches = np.full(len(shapes), -1)
    for i in range(len(shapes)):
        best = 0.0
        for k in range(len(known)):
            both = either = 0
            for word in range(_WORDS):
                both += _pixels(shapes[i, word] & known[k, word])
                either += _pixels(shapes[i, word] | known[k, word])
            overlap = both / either if either else 1.0
            if overlap >= least and overlap > best:
                matches[i], best = k, overlap
    return matches
