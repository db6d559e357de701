"""Some colours seem scenery by their amount or their size, but lie in separate things.

A *crowd* is many small things of one colour, such as a fleet of invaders. They are sprites, and
their march is no move of the camera. A *solid* is a large thing in front of a plain ground in a
scrolling view, such as a ledge or a pipe. It is scenery to the camera, and an object as well.
Solids are detected apart from sprites, so that a player does not merge with its ledge.

All of this is for RGB. In a palette, sprites and scenery share too many colours.
"""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from spriterl.perception.blobs import IGNORED, find_blobs
from spriterl.perception.finder.colours import CODES, COMMON, LARGE_SIDE, SPECK
from spriterl.perception.finder.inks import INKS, RGB_INKS, inks
from spriterl.perception.finder.pieces import LARGEST, WIDEST
from spriterl.perception.finder.scenes import MAX_RUNS

_MAX_SOLIDS = 16  # in a picture
_SHORTEST = 0.1  # of the picture's longer side: a shorter piece is a patch on something else
_INKS = inks(np.indices((16, 16, 16)).transpose(1, 2, 3, 0) * 16 + 8).ravel()  # of each code
_REACH = 2  # bricks join across a pixel of mortar
_MOSTLY = 0.75  # of a colour's pixels
_PLAIN = 0.4  # of the pictures have the colour of a plain ground
_MOVING = 0.1  # of a colour's pixels are of another in the next picture of the sample


def find_crowds(sample: Sequence[np.ndarray]) -> np.ndarray:
    """Flag the colours of crowds, from the codes of some pictures."""
    amounts, small = _amounts(sample), np.zeros(CODES)
    common = np.flatnonzero(amounts.max(0) > COMMON * sample[0].size)
    labels = np.full(CODES, IGNORED, np.uint8)
    labels[common] = np.arange(len(common)) % INKS
    for codes in sample:
        own, width, height, pixels = _blobs_of_pixels(codes, labels)
        sprites = (np.maximum(width, height) <= LARGE_SIDE * max(codes.shape)) & (pixels > SPECK)
        small += np.bincount(own[sprites], minlength=CODES)
    return np.asarray(small > _MOSTLY * amounts.sum(0))


def find_solids(sample: Sequence[np.ndarray], scenery: np.ndarray) -> np.ndarray:
    """Return each code's ink as a solid, or IGNORED; or nothing, if there are no solids.

    The inks of solids follow those of sprites.
    """
    amounts = _amounts(sample).sum(0)
    moved = _amounts([one[one != later] for one, later in pairwise(sample)])
    likely = scenery & (moved.sum(0) > _MOVING * amounts) & (amounts < LARGEST * amounts.sum())
    labels, bounded = np.where(likely, RGB_INKS + _INKS, IGNORED).astype(np.uint8), np.zeros(CODES)
    for codes in sample:
        own, width, height, pixels = _blobs_of_pixels(codes, labels)
        things = (width <= WIDEST * codes.shape[1]) & (width * height <= LARGEST * codes.size)
        bounded += np.bincount(own[things & (pixels > 4 * SPECK)], minlength=CODES)
    labels[bounded <= _MOSTLY * amounts] = IGNORED
    plain = amounts.max() > _PLAIN * amounts.sum()
    return labels if plain and labels.min() < IGNORED else labels[:0]


def solid_runs(codes: np.ndarray, solids: np.ndarray, grain: int) -> np.ndarray:
    """Return the pixels of solids, as rows of ink, y, left and right in the picture."""
    labels = solids.take(codes)
    boxes, runs = find_blobs(labels.repeat(grain, 1).repeat(grain, 0) if grain > 1 else labels, 0)
    runs[:, 0] = boxes[runs[:, 0], 0]
    return runs[:MAX_RUNS]


def longest(pieces: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """Return the indices of the detections that count as solids, the longest first."""
    lengths = np.maximum(pieces["width"], pieces["height"])
    count = min(np.count_nonzero(lengths >= _SHORTEST * max(shape)), _MAX_SOLIDS)
    return np.argsort(-lengths, kind="stable")[:count]


def _amounts(sample: Sequence[np.ndarray]) -> np.ndarray:
    """Return (pictures, CODES) counts of pixels."""
    counts = [np.bincount(codes.ravel(), minlength=CODES) for codes in sample]
    return np.reshape(counts, (-1, CODES))


def _blobs_of_pixels(codes: np.ndarray, labels: np.ndarray) -> tuple[np.ndarray, ...]:
    """For each pixel that has a label, return its code and its blob's width, height and pixels."""
    labelled = labels[codes]
    boxes, runs = find_blobs(labelled, _REACH)
    blob = np.repeat(runs[:, 0], runs[:, 3] - runs[:, 2] + 1)
    width, height = (boxes[:, 3:] - boxes[:, 1:3] + 1).T
    return codes[labelled != IGNORED], width[blob], height[blob], np.bincount(blob)[blob]
