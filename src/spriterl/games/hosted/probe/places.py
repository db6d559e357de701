"""The places of a picture at which there may be a button."""

import numpy as np
from scipy import ndimage

_MOST = 24  # of each sort
_EDGE = 40  # a difference between neighbouring pixels, in one colour's 255 levels
_COLUMN = 15  # places


def down_the_middle(width: int, height: int) -> list[tuple[int, int]]:
    """List places where most menus are, from the centre outward."""
    rows = sorted(range(_COLUMN), key=lambda row: abs(row - _COLUMN // 2))
    return [(width // 2, (2 * row + 1) * height // (2 * _COLUMN)) for row in rows]


def in_reading_order(places: set[tuple[int, int]]) -> list[tuple[int, int]]:
    return sorted(places, key=lambda place: place[::-1])[:_MOST]


def shapes(picture: np.ndarray) -> set[tuple[int, int]]:
    """Find the centres of the largest groups of edges. The letters of a line make one group."""
    levels = picture.astype(np.int16)
    edges = np.abs(levels[1:, 1:] - levels[:-1, :-1]).max(axis=2) > _EDGE
    joined = ndimage.maximum_filter(edges, (3, max(picture.shape[1] // 40, 3)))
    boxes = ndimage.find_objects(ndimage.label(joined)[0])
    boxes.sort(key=lambda box: -(box[0].stop - box[0].start) * (box[1].stop - box[1].start))
    return {((x.start + x.stop) // 2, (y.start + y.stop) // 2) for y, x in boxes[:_MOST]}
