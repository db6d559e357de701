"""Some pictures, such as MinAtar's, are a coarse grid of flat cells. There a cell is an object."""

from collections.abc import Sequence

import numpy as np

from spriterl.core.kernels import kernel, leaf
from spriterl.perception.finder.detections import DETECTION, MAX_DETECTIONS

CELL = 8  # pixels: a grain of this size or more is a grid
MAX_COLOURS = 64
COLOUR = np.dtype([("value", "i4"), ("scenery", "i4"), ("whole", "i4")])
"""Each family has a row. The cells of one that is `whole` are one object where they touch."""
_CALM = 0.02  # of the steps, at most, add a cell to scenery
_MANY = 4  # cells of scenery in a picture
_BLANK = np.zeros(1, DETECTION)


def find_grain(pictures: Sequence[np.ndarray]) -> int:
    """Return the side of the game's own pixels. Pictures that never change do not show it."""
    rows, columns = (np.zeros(side - 1, bool) for side in pictures[0].shape[:2])
    for picture in pictures:
        rows |= (picture[1:] != picture[:-1]).any((1, 2))
        columns |= (picture[:, 1:] != picture[:, :-1]).any(0).any(1)
    edges = np.concatenate([np.flatnonzero(rows), np.flatnonzero(columns)]) + 1
    return int(np.gcd.reduce([*edges, len(rows) + 1])) if len(edges) > 2 * _MANY else 1


def find_colours(pictures: Sequence[np.ndarray], starts: Sequence[int], grain: int) -> np.ndarray:
    """Return the COLOUR rows of consecutive pictures, or none if they have too many."""
    cells = np.array([picture[::grain, ::grain] for picture in pictures], np.int32)
    values = cells @ 256 ** np.arange(cells.shape[-1])
    kinds = np.unique(values)
    colours = np.zeros(len(kinds) if len(kinds) <= MAX_COLOURS else 0, COLOUR)
    for colour, value in zip(colours, kinds, strict=False):
        own = values == value
        gains = np.delete((own & ~np.roll(own, 1, 0)).any((1, 2)), starts)
        calm, own = gains.sum() <= _CALM * len(gains), own[own.any((1, 2))]
        counts, rows, columns = own.sum((1, 2)), own.any(2), own.any(1)
        solid = counts == _extent(rows) * _extent(columns)
        whole = (solid & (counts == np.median(counts))).mean() > 0.9 and np.median(counts) > 1
        scenery = counts.mean() > _MANY and (calm or counts.mean() > own[0].size / 3)
        colour["value"], colour["scenery"], colour["whole"] = value, scenery, whole
    return colours


def _extent(flags: np.ndarray) -> np.ndarray:
    """Return each row's length from its first flag to its last."""
    extents: np.ndarray = flags.shape[1] - flags.argmax(1) - flags[:, ::-1].argmax(1)
    return extents


@kernel
def cell_runs(picture: np.ndarray, grain: int, colours: np.ndarray) -> np.ndarray:
    """Return a run for each cell that is not scenery, in cells. New colours share a family."""
    height, width = len(picture) // grain, picture.shape[1] // grain
    runs, n = np.empty((height * width, 4), np.int64), 0
    for y in range(height):
        for x in range(width):
            value = family = 0
            for channel in range(picture.shape[2]):
                value |= int(np.int64(picture[y * grain, x * grain, channel])) << 8 * channel
            while family < len(colours) and colours[family].value != value:
                family += 1
            if family == len(colours) or not colours[family].scenery:
                runs[n, 0], runs[n, 1], runs[n, 2], runs[n, 3] = family, y, x, x
                n += 1
    return runs[:n]


@leaf
def cell_detections(
    detections: np.ndarray, runs: np.ndarray, grain: int, colours: np.ndarray
) -> int:
    """Fill in `detections`, and count them."""
    n = 0
    for k in range(len(runs)):
        family, y, x = runs[k, 0], runs[k, 1] * grain, runs[k, 2] * grain
        i = 0 if family < len(colours) and colours[family].whole else n
        while i < n and not (
            detections[i].family == family
            and 0 <= x - detections[i].x <= detections[i].width
            and y - detections[i].y <= detections[i].height
        ):
            i += 1
        if i == MAX_DETECTIONS:
            continue
        if i == n:
            detections[n] = _BLANK[0]
            own = detections[n]
            own.family, own.x, own.y, own.lean = family, x, y, 4
            own.shape[2] = family  # so that no track takes a neighbour's colour for its own
            n += 1
        own = detections[i]
        own.width, own.height = max(own.width, x + grain - own.x), y + grain - own.y
    return n
