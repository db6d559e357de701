"""A record is what `sprite` keeps of a step: the objects, the last action and the surroundings.

It is flat bytes: one HEAD; an OBJECT for each object, the player first and then the nearest
to it; then any CELLs; and for a board, its `Tiles`, in a whole number of CELLs.
Replays store it, so a change of layout needs a migration.
"""

from typing import Any, NamedTuple

import numpy as np

from spriterl.core.kernels import kernel, leaf
from spriterl.core.lattice import Lattice
from spriterl.perception.finder.inks import ink_at
from spriterl.perception.tiles import CELL, cells_around, cells_of_screen

RAY_LENGTH = 48  # pixels
RAYS = ((1, 0), (1, 1), (0, 1), (-1, 1), (-1, 0), (-1, -1), (0, -1), (1, -1))
HEAD = np.dtype(
    [
        ("action", "<i2"),  # the last one, or -1
        ("rest", "<i2"),  # decisions for which the player has been at rest or absent
        *((name, "<i2") for name in ("left", "top")),  # of the view in the world, in 4 px
        *((name, "i1") for name in ("scene", "dx", "dy")),  # the moves are the camera's
        ("objects", "u1"),
        ("players", "i1"),  # 0 or 1
        ("rays", "i1"),  # how many: all or none
        ("reach", "i1", len(RAYS)),  # each ray's distance to the first scenery
        ("ink", "i1", len(RAYS)),  # of that scenery
        ("thick", "i1", len(RAYS)),  # whether it is a wall, not a pill
    ]
)
OBJECT = np.dtype(
    [
        *((name, "<i2") for name in ("x", "y", "width", "height")),  # x and y are of its centre
        ("turn", "<i2"),  # in 400ths
        ("slant", "i1"),  # in 100ths
        *((name, "i1") for name in ("dx", "dy")),  # rounded away from 0
        *((name, "i1") for name in ("kind", "lean", "growth")),
        ("fixed", "i1"),  # the detection's `display`
    ]
)
MEMORY = np.dtype([("action", "<i4"), ("player", "<i4"), ("rest", "<i4")])
"""This is what a record needs of the steps before. `player` is a track."""
NO_PICTURE = np.zeros((0, 0, 1), np.uint8)
_HEAD_BYTES, _OBJECT_BYTES = HEAD.itemsize, OBJECT.itemsize
MOST_TRIED = 16  # actions are remembered, of those that have left a board as it was
_TRIED_BYTES, _SHOWN_BYTES = 2 * MOST_TRIED, 256 // 8
_LONGEST_REST = 200
_THICK = 6  # pixels along a ray: a wall, not a pill


class Tiles(NamedTuple):
    """This is what is known of a board at one step."""

    tokens: np.ndarray
    """This is (rows, columns)."""
    tried: np.ndarray
    """These actions have failed to change the tokens, the latest first."""
    shown: np.ndarray
    """This tells of each of 256 tokens whether the episode has shown it."""


def blank_memory() -> np.ndarray:
    return np.array([(-1, -1, -1)], MEMORY)


@kernel
def opened(record: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return views of a record's head, as an array of one, of its objects, and of its cells."""
    heads = record[:_HEAD_BYTES].view(HEAD)
    end = _HEAD_BYTES + np.int64(heads[0]["objects"]) * _OBJECT_BYTES
    return heads, record[_HEAD_BYTES:end].view(OBJECT), record[end:].view(CELL)


def read(record: np.ndarray) -> tuple[np.void, np.ndarray]:
    """Return a record's head and objects, outside a kernel."""
    heads, objects, _ = opened.py_func(record)
    return heads[0], objects


def with_board(record: np.ndarray, tiles: Tiles) -> np.ndarray:
    tried = np.full(MOST_TRIED, -1, "<i2")
    tried[: len(tiles.tried)] = tiles.tried
    padding = np.zeros(-tiles.tokens.size % CELL.itemsize, np.uint8)
    parts = record, tried.view(np.uint8), np.packbits(tiles.shown), tiles.tokens.ravel(), padding
    return np.concatenate(parts)


def split_board(record: np.ndarray, lattice: Lattice) -> tuple[np.ndarray, Tiles]:
    """Return what `with_board` was given."""
    count = lattice.rows * lattice.columns
    start = len(record) - count - -count % CELL.itemsize
    tokens = record[start : start + count].reshape(lattice.rows, -1)
    shown = np.unpackbits(record[start - _SHOWN_BYTES : start]).view(bool)
    end = start - _SHOWN_BYTES - _TRIED_BYTES
    tried = record[end : end + _TRIED_BYTES].view("<i2")
    return record[:end], Tiles(tokens, tried[tried >= 0], shown)


@kernel
def record(
    detections: np.ndarray,
    player: int,
    memory: np.ndarray,
    kept: np.ndarray,
    picture: np.ndarray,
    floor: np.ndarray,
) -> np.ndarray:
    """`player` is an index, or -1. It updates the one row of `memory`. NO_PICTURE gives no rays."""
    last = memory[0]
    track = detections[player].track if player >= 0 else -1
    moving = player >= 0 and (detections[player].dx != 0 or detections[player].dy != 0)
    resting = track == last.player and not moving
    last.player, last.rest = track, min(last.rest + 1, _LONGEST_REST) if resting else 0
    order = np.empty(len(detections), np.int64)  # the distance, and then the index
    n = 0
    for i in range(len(detections)):
        one = detections[i]
        if i != player and not kept[one.kind]:
            continue
        distance = one.kind + 1
        if player >= 0:
            own = detections[player]
            distance = abs(2 * (one.x - own.x) + one.width - own.width) + (i != player)
            distance += abs(2 * (one.y - own.y) + one.height - own.height)
        key, place = distance << 8 | i, n
        while place and order[place - 1] > key:
            order[place] = order[place - 1]
            place -= 1
        order[place] = key
        n += 1

    out = np.zeros(_HEAD_BYTES + n * _OBJECT_BYTES, np.uint8)
    head, objects = out[:_HEAD_BYTES].view(HEAD)[0], out[_HEAD_BYTES:].view(OBJECT)
    head.objects = n
    head.action, head.rest, head.players = last.action, last.rest, player >= 0
    for r in range(n):
        one, row = detections[order[r] & 255], objects[r]
        row.kind, row.lean, row.fixed, row.growth = one.kind, one.lean, one.display, one.growth
        row.slant, row.turn = np.rint(100 * one.slant), np.rint(400 * one.turn)
        row.x, row.y = one.x + one.width // 2, one.y + one.height // 2
        row.width, row.height = one.width, one.height
        row.dx = np.sign(one.dx) * np.ceil(abs(one.dx))
        row.dy = np.sign(one.dy) * np.ceil(abs(one.dy))
    if len(picture) and player >= 0:
        _cast_rays(head, objects[0], detections, picture, floor)
    return out


@kernel
def with_scenery(
    record: np.ndarray,
    pictures: tuple[np.ndarray, np.ndarray],
    view: tuple[int, int, int, int, int],
    size: tuple[int, int],
    ring: bool,
) -> np.ndarray:
    """`pictures` are this one and its background, and `size` is the player's usual one.

    `view` is the scene, the camera's move, and its travel.
    """
    (heads, objects, _), (scene, dx, dy, left, top) = opened(record), view
    head = heads[0]
    head.scene, head.left, head.top = scene, left // 4, top // 4
    head.dx, head.dy = min(max(dx, -127), 127), min(max(dy, -127), 127)
    if head.players:
        centre = np.int64(objects[0].x), np.int64(objects[0].y)
        cells = cells_around(pictures[0], pictures[1], centre, size, ring)
    else:
        cells = cells_of_screen(pictures[0], pictures[1])
    return np.concatenate((record, cells.view(np.uint8)))


@leaf
def _covering(detections: np.ndarray, likeliest: int, x: int, y: int) -> int:
    """Return the index of a detection whose box has this pixel or touches it, or -1."""
    for i in range(-1 if likeliest >= 0 else 0, len(detections)):
        index = likeliest if i < 0 else i
        one = detections[index]
        if -1 <= x - one.x <= one.width and -1 <= y - one.y <= one.height:
            return index
    return -1


@leaf
def _cast_rays(
    head: Any, player: Any, detections: np.ndarray, picture: np.ndarray, floor: np.ndarray
) -> None:
    """Fill in the head's rays, which start at the player's OBJECT.

    A ray is three lines wide. Scenery is neither the floor under the player nor a detection.
    """
    height, width, _ = picture.shape
    head.rays = len(RAYS)
    x0, y0 = min(max(player.x, 0), width - 1), min(max(player.y, 0), height - 1)
    under = ink_at(floor, y0, x0)
    for ray, (across, down) in enumerate(RAYS):
        nearest, found, thickness = RAY_LENGTH, under, 0
        for side in (0, -2, 2):
            run, box = 0, -1
            for step in range(2, RAY_LENGTH):
                x, y = x0 + step * across - side * down, y0 + step * down + side * across
                if not (0 <= x < width and 0 <= y < height) or (step >= nearest and not run):
                    break
                ink = ink_at(picture, y, x)
                if run:
                    if ink != found or run == _THICK:
                        break
                    run += 1
                elif ink != under:
                    covering = _covering(detections, box, x, y)
                    if covering >= 0:
                        box = covering
                    else:
                        nearest, found, run = step, ink, 1
                thickness = run or thickness
        head.reach[ray], head.ink[ray], head.thick[ray] = nearest, found, thickness == _THICK
