"""A family is the inks that make up a sprite. Sprites of two families stay apart as they touch.

An ink *leads* if it is often the main one of what it is found in. Leading inks that are nearly
always found together are one family. Any other ink that was seen is a *trim*: an outline, a
highlight, or the edge of a blur. Two families have a *bond* if their pieces keep one arrangement
wherever they touch, as the colours of one sprite do and two sprites do not; or if one is
seldom seen without the other.
"""

from collections.abc import Sequence

import numpy as np

from spriterl.perception.blobs import join_runs
from spriterl.perception.finder.inks import INKS

UNSEEN, TRIM, LEADING = 0, 1, 2
FAMILY = np.dtype([("family", "i4"), ("role", "i4"), ("pixels", "f4"), ("bonds", "u1", INKS)])
"""There is a row for each ink. `pixels` is the usual number of its family's in one sprite."""
REACH = 3  # pixels of one family join across a gap of two

_LEADS = 0.3  # of an ink's pixels are in blobs where it is the main ink
_TOGETHER = 0.85  # of an ink's pixels are in blobs that hold the other
_MOST_BLOBS = 200  # of a picture, so that noise costs little
_PLACES = 8  # an arrangement seen in so many is rigid
_RIGID = 0.6  # of the meetings of two families
_ATTACHED = 0.75  # of a family's area touches the other
_LARGEST = 0.05  # of the picture: a larger blob is scenery


def find_families(foregrounds: Sequence[np.ndarray], shape: tuple[int, ...]) -> np.ndarray:
    """Return a FAMILY row for each ink, from the foreground runs of some pictures."""
    blobs = np.vstack([np.zeros((0, INKS)), *(_histograms(runs, shape[1]) for runs in foregrounds)])
    blobs = blobs[blobs.sum(1) < _LARGEST * shape[0] * shape[1]]
    pixels = blobs.sum(0)
    main = blobs.argmax(1)[:, None] == np.arange(INKS)
    leading = (blobs * main).sum(0) > _LEADS * pixels
    holds = blobs > 0.1 * blobs.sum(1, keepdims=True)
    together = blobs.T @ holds > _TOGETHER * pixels[:, None]

    families = np.zeros(INKS, FAMILY)
    families["role"] = np.where(leading, LEADING, np.where(pixels > 0, TRIM, UNSEEN))
    family = families["family"]
    family[:] = np.arange(INKS)
    for a, b in np.argwhere(together & together.T & leading & leading[:, None]):
        family[family == family[b]] = family[a]
    for ink in np.flatnonzero(leading):
        own = blobs[:, family == family[ink]].sum(1)
        sizes = np.sort(own[own > 0])
        families["pixels"][ink] = sizes[np.searchsorted(sizes.cumsum(), sizes.sum() / 2)]
    families["bonds"] = _bonds(foregrounds, family, shape[1])
    return families


def _bonds(foregrounds: Sequence[np.ndarray], family: np.ndarray, width: int) -> np.ndarray:
    meetings = [np.zeros((0, 6), np.int64)]  # two families, their offset, and the place
    pixels, touching = np.zeros(INKS), np.zeros((INKS, INKS))
    for runs in foregrounds:
        labelled = np.column_stack([family[runs[:, 0]], runs[:, 1:]])
        boxes = join_runs(labelled, width, REACH).boxes[:_MOST_BLOBS]
        reaches = (boxes[:, None, 1:3] <= boxes[:, 3:5] + REACH).all(2)
        sides = boxes[:, 3:5] - boxes[:, 1:3] + 1
        areas, stout = sides.prod(1), sides.max(1) < 3 * sides.min(1) + 8  # a pole may sway
        piece, other = np.nonzero(reaches & reaches.T & stout & stout[:, None])
        piece, other = divmod(np.unique(piece * INKS + boxes[other, 0]), INKS)
        np.add.at(pixels, boxes[:, 0], areas)
        np.add.at(touching, (boxes[piece, 0], other), areas[piece])
        first, second = np.nonzero(reaches & reaches.T & (boxes[:, None, 0] < boxes[:, 0]))
        a, b = boxes[first[:400]], boxes[second[:400]]
        meetings.append(np.column_stack([a[:, 0], b[:, 0], a[:, 1:3] - b[:, 1:3], a[:, 1:3]]))
    codes = np.unique((np.vstack(meetings) % 512) @ 512 ** np.arange(5, -1, -1))
    arrangements, places = np.unique(codes // 512**2, return_counts=True)
    balance = np.zeros((INKS, INKS))
    np.add.at(balance, divmod(arrangements // 512**2, 512), places * ((places >= _PLACES) - _RIGID))
    attached = touching > _ATTACHED * pixels[:, None]
    return (balance + balance.T > 0) | attached | attached.T | np.eye(INKS, dtype=bool)


def _histograms(runs: np.ndarray, width: int) -> np.ndarray:
    """Return (blobs, INKS) pixel counts, where touching pixels of any ink are one blob."""
    blobs = join_runs(runs * (0, 1, 1, 1), width, 1)
    counts = np.zeros((len(blobs.boxes), INKS), np.float32)
    np.add.at(counts, (blobs.runs[:, 0], runs[:, 0]), runs[:, 3] - runs[:, 2] + 1)
    return counts[:_MOST_BLOBS]
