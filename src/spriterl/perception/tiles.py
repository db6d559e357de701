"""Cells over the picture list the inks in them. They need no objects to have been found.

A grid is centred on the player. Where there is no player, one covers the screen instead, and has
only what differs from the background. Where the view moves, the finder may take things for scenery,
so a ring of larger cells goes around the player's grid.
"""

import numpy as np

from spriterl.core.kernels import kernel, leaf
from spriterl.perception.finder.inks import INKS, ink_at

CELL = np.dtype([("column", "u1"), ("row", "u1"), ("cover", "u1"), ("ink", "u1")])
"""This is one ink in one cell. It covers under an eighth of it, under half, or more."""
OUTSIDE = INKS  # in place of an ink, beyond the picture's edge
SIDE = 7  # cells across the grid around the player
FAR = 128  # is added to the column of a cell in the ring
_FAR_SIDE = 3  # cells of the grid, to a side of one in the ring
SCREEN_CELL = 16  # pixels
MAX_CELLS = 2 * (256 // SCREEN_CELL) ** 2
_SMALLEST, _LARGEST = 6, 16  # pixels on a side of a cell, which is otherwise the player's size
_SAMPLE = 12  # pixels between those that vote on the ground


@kernel
def cells_around(
    picture: np.ndarray,
    background: np.ndarray,
    centre: tuple[int, int],
    size: tuple[int, int],
    ring: bool,
) -> np.ndarray:
    """Return CELL records as words. The background's commonest ink is left out."""
    out, counts = np.empty(4 * SIDE**2, np.uint32), np.zeros((2, INKS), np.int32)
    width, height = min(max(size[0], _SMALLEST), _LARGEST), min(max(size[1], _SMALLEST), _LARGEST)
    ground, n = _ground(background, counts[0]), 0
    for far in range(1 + ring):
        for row in range(SIDE):
            for column in range(SIDE):
                across, down = column - SIDE // 2, row - SIDE // 2
                if far and not (across or down):
                    continue
                left = centre[0] + across * width - width // 2
                top = centre[1] + down * height - height // 2
                box, name = (left, top, left + width, top + height), row << 8 | column + far * FAR
                if not far or _overlaps(box, picture):
                    n = _cell(out, n, name, (picture, background), ground, box, counts)
        width, height = _FAR_SIDE * width, _FAR_SIDE * height
    return out[:n]


@kernel
def cells_of_screen(picture: np.ndarray, background: np.ndarray) -> np.ndarray:
    """Return CELL records as words, of what differs from the background."""
    out, counts = np.empty(MAX_CELLS, np.uint32), np.zeros((2, INKS), np.int32)
    now, usual = picture.reshape(-1).view(np.uint64), background.reshape(-1).view(np.uint64)
    no_ground, n = -1, 0
    for row, top in enumerate(range(0, picture.shape[0], SCREEN_CELL)):
        for column, left in enumerate(range(0, picture.shape[1], SCREEN_CELL)):
            box = (left, top, left + SCREEN_CELL, top + SCREEN_CELL)
            if _changed(now, usual, picture.shape, box):
                n = _cell(out, n, row << 8 | column, (picture, background), no_ground, box, counts)
    return out[:n]


@kernel
def painted_out(
    picture: np.ndarray, background: np.ndarray, detections: np.ndarray, kept: np.ndarray
) -> np.ndarray:
    """Return a copy, with the background in the box of each detection whose kind is not kept."""
    painted, (height, width, channels) = picture.copy(), picture.shape
    for one in detections:
        if kept[one.kind]:
            continue
        for y in range(max(one.y, 0), min(one.y + one.height, height)):
            for x in range(max(one.x, 0), min(one.x + one.width, width)):
                for channel in range(channels):
                    painted[y, x, channel] = background[y, x, channel]
    return painted


@leaf
def _ground(background: np.ndarray, counts: np.ndarray) -> int:
    """Return the background's commonest ink. `counts` are zeros, before and after."""
    best = 0
    for y in range(_SAMPLE // 3, background.shape[0], _SAMPLE):
        for x in range(_SAMPLE // 3, background.shape[1], _SAMPLE):
            ink = ink_at(background, y, x)
            counts[ink] += 1
            best = ink if counts[ink] > counts[best] else best
    counts[:] = 0
    return best


@leaf
def _changed(
    now: np.ndarray, usual: np.ndarray, shape: tuple[int, int, int], box: tuple[int, int, int, int]
) -> bool:
    """Tell if two pictures, as flat words, differ in the box's odd rows."""
    height, width, channels = shape
    bits = np.uint64(0)
    for y in range(box[1] + 1, min(box[3], height), 2):
        first, end = y * width + box[0], y * width + min(box[2], width)
        for word in range(np.uint64(first * channels // 8), np.uint64(end * channels // 8)):
            bits |= now[word] ^ usual[word]
    return bool(bits)


@leaf
def _overlaps(box: tuple[int, int, int, int], picture: np.ndarray) -> bool:
    return box[2] > 0 and box[3] > 0 and box[0] < picture.shape[1] and box[1] < picture.shape[0]


@leaf
def _cell(
    out: np.ndarray,
    n: int,
    name: int,
    pictures: tuple[np.ndarray, np.ndarray],
    ground: int,
    box: tuple[int, int, int, int],
    counts: np.ndarray,
) -> int:
    """Add the cell's two commonest inks, but for the ground's or the background's."""
    (left, top, right, bottom), (picture, background) = box, pictures
    height, width, _ = picture.shape
    if not _overlaps(box, picture):
        out[n] = name | OUTSIDE << 24
        return n + 1
    kinds, pixels, stride = 0, 0, 1 + (right - left > 8) + (right - left > _LARGEST)
    for y in range(max(top, 0) + 1, min(bottom, height), max(stride, 2)):
        for x in range(max(left, 0) + stride // 2, min(right, width), stride):
            uy, ux = np.uint64(y), np.uint64(x)
            ink = ink_at(picture, uy, ux)
            pixels += 1
            if ink != (ink_at(background, uy, ux) if ground < 0 else ground):
                counts[1, kinds] = ink
                kinds += counts[0, ink] == 0
                counts[0, ink] += 1
    for _ in range(min(kinds, 2)):
        best = counts[1, 0]
        for k in range(1, kinds):
            best = counts[1, k] if counts[0, counts[1, k]] > counts[0, best] else best
        cover = int(8 * counts[0, best] >= pixels) + int(2 * counts[0, best] >= pixels)
        out[n], counts[0, best], n = name | cover << 16 | best << 24, 0, n + 1
    for k in range(kinds):
        counts[0, counts[1, k]] = 0
    return n
