"""What `sprite` keeps of a moment: the objects, the last action, and the player's surroundings.

A record is (rows, COLUMNS) int16. Row 0 has the last action, the numbers of players (0 or 1)
and of objects, and the decisions for which the player has been at rest or absent.
The objects follow, the player first and then the nearest to it; then the rays.
"""

import numpy as np

from spriterl.core.kernels import kernel
from spriterl.sprite.finder.inks import ink_table

KIND, X, Y, WIDTH, HEIGHT, DX, DY, LEAN, GROWTH, FIXED, SLANT, TURN = range(12)
COLUMNS = 12
RAY_LENGTH = 48  # pixels
RAYS = ((1, 0), (1, 1), (0, 1), (-1, 1), (-1, 0), (-1, -1), (0, -1), (1, -1))
_LONGEST_REST = 200
_THICK = 6  # pixels along a ray: a wall, not a pill


def record(
    things: np.ndarray,
    memory: np.ndarray,
    control: np.ndarray,
    kept: np.ndarray,
    around: tuple[np.ndarray, np.ndarray] | None,
) -> np.ndarray:
    """`memory` holds the last action, and the player's track and rest, which this updates.

    `around` is the picture and its floor, for the rays.
    """
    return _record(things, memory, control, kept, around, ink_table())


@kernel
def _player(things: np.ndarray, track: int, control: np.ndarray) -> int:
    """Its index, or -1. It stays the player while it is tracked, unless a likelier one shows."""
    best, best_score = -1, 0.0
    for i in range(len(things)):
        thing = things[i]
        score = control[thing.kind] * (1 + thing.travelled) * (0.5 if thing.missed else 1)
        if thing.track == track:
            score = 1.5 * score + 1
        if score > best_score:
            best, best_score = i, score
    return best


@kernel
def _record(
    things: np.ndarray,
    memory: np.ndarray,
    control: np.ndarray,
    kept: np.ndarray,
    around: tuple[np.ndarray, np.ndarray] | None,
    table: np.ndarray,
) -> np.ndarray:
    player = _player(things, memory[1], control)
    track = things[player].track if player >= 0 else -1
    resting = track == memory[1] and (player < 0 or things[player].dx == things[player].dy == 0)
    memory[1], memory[2] = track, min(memory[2] + 1, _LONGEST_REST) if resting else 0
    order = np.empty(len(things), np.int64)  # the distance, and then the index
    n = 0
    for i in range(len(things)):
        thing = things[i]
        if i != player and not kept[thing.kind]:
            continue
        distance = thing.kind + 1
        if player >= 0:
            own = things[player]
            distance = abs(2 * (thing.x - own.x) + thing.width - own.width) + (i != player)
            distance += abs(2 * (thing.y - own.y) + thing.height - own.height)
        key, place = distance << 8 | i, n
        while place and order[place - 1] > key:
            order[place] = order[place - 1]
            place -= 1
        order[place] = key
        n += 1

    rows = np.zeros((1 + n + len(RAYS), COLUMNS), np.int16)
    rows[0, 0], rows[0, 1], rows[0, 2], rows[0, 3] = memory[0], player >= 0, n, memory[2]
    for r in range(1, n + 1):
        thing = things[order[r - 1] & 255]
        rows[r, KIND], rows[r, LEAN], rows[r, FIXED] = thing.kind, thing.lean, thing.display
        rows[r, GROWTH] = thing.growth
        rows[r, SLANT], rows[r, TURN] = np.rint(100 * thing.slant), np.rint(400 * thing.turn)
        rows[r, X], rows[r, Y] = thing.x + thing.width // 2, thing.y + thing.height // 2
        rows[r, WIDTH], rows[r, HEIGHT] = thing.width, thing.height
        rows[r, DX] = np.sign(thing.dx) * np.ceil(abs(thing.dx))
        rows[r, DY] = np.sign(thing.dy) * np.ceil(abs(thing.dy))
    if around is not None and player >= 0:
        _cast_rays(rows, things, around[0], around[1], table)
        return rows
    return rows[: 1 + n]


@kernel
def _cast_rays(
    rows: np.ndarray, things: np.ndarray, picture: np.ndarray, floor: np.ndarray, table: np.ndarray
) -> None:
    """Each ray's row: the distance to the first scenery, its ink, and whether it is thick.

    Scenery is what is neither the floor under the player nor in a thing's box.
    A ray is three lines wide.
    """
    height, width, channels = picture.shape
    x0, y0 = min(max(rows[1, X], 0), width - 1), min(max(rows[1, Y], 0), height - 1)
    under = floor[y0, x0, 0] >> 1
    if channels == 3:
        under = table[floor[y0, x0, 0] >> 3, floor[y0, x0, 1] >> 3, floor[y0, x0, 2] >> 3]
    for ray, (across, down) in enumerate(RAYS):
        nearest, found, thickness = RAY_LENGTH, under, 0
        for side in (0, -2, 2):
            run, box = 0, -1
            for step in range(2, RAY_LENGTH):
                x, y = x0 + step * across - side * down, y0 + step * down + side * across
                if not (0 <= x < width and 0 <= y < height) or (step >= nearest and not run):
                    break
                ink = picture[y, x, 0] >> 1
                if channels == 3:
                    ink = table[picture[y, x, 0] >> 3, picture[y, x, 1] >> 3, picture[y, x, 2] >> 3]
                if run:
                    if ink != found or run == _THICK:
                        break
                    run += 1
                elif ink != under:
                    covered = False
                    for i in range(-1 if box >= 0 else 0, len(things)):  # the last box first
                        thing = things[box if i < 0 else i]
                        inside = -1 <= x - thing.x <= thing.width
                        if covered := inside and -1 <= y - thing.y <= thing.height:
                            box = box if i < 0 else i
                            break
                    if not covered:
                        nearest, found, run = step, ink, 1
                thickness = run or thickness
        row = len(rows) - len(RAYS) + ray
        rows[row, 0], rows[row, 1], rows[row, 2] = nearest, found, thickness == _THICK
