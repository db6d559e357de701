"""These kernels give the features of the places at which actions point.

A place's features are kept apart from the step's: an id has the number of its place, counted from
1, in the bits from PLACE_SHIFT up. Three more bits let a place have one feature several times.
"""

import numpy as np

from spriterl.agents.sprite.coarse_ids import crossing
from spriterl.agents.sprite.feature_ids import (
    BINS,
    COARSE,
    FINE,
    ID_BITS,
    MEDIUM,
    NOBODY,
    PLAYER,
    SIGN,
    Feature,
    feature_id,
)
from spriterl.agents.sprite.pointing import Pointing
from spriterl.core.kernels import kernel, leaf
from spriterl.perception.records import opened
from spriterl.perception.tiles import SCREEN_CELL

_REPEAT_SHIFT = ID_BITS + 2
PLACE_SHIFT = _REPEAT_SHIFT + 3
HEADING = NOBODY << 32 | NOBODY << 24 | 255 << 40
"""This id starts each place's features. It is of no type, and about no kind."""
_OUTSIDE = 255  # in place of a token
_LINE = 3  # tiles on either side, in which those of the same token are noted
_NEAR = 8  # pixels beyond its box, within which an object is at a place
_OBJECTS = 24  # the nearest to the player, which are seen from each place
_IN_LINE = 0.35  # radians, within which an object lies in the direction of a place
_MOST_FEATURES = 24  # of the objects at a place
_LANE_OBJECTS = 8  # the nearest that move, which are seen from each lane
_TILE_FEATURES = 1 + 6 * (_LINE + 1) + 8 + 4  # at most: a tile, its runs, and its neighbours


@leaf
def _at(place: int, repeat: int, feature: int) -> int:
    return place + 1 << PLACE_SHIFT | repeat << _REPEAT_SHIFT | feature


@kernel
def marked(ids: np.ndarray) -> np.ndarray:
    """Put a HEADING with the place's number before the ids of each place."""
    out, n, last = np.empty(2 * len(ids), np.int64), 0, 0
    for feature in ids:
        if feature >> PLACE_SHIFT != last:
            last = feature >> PLACE_SHIFT
            out[n], n = last << PLACE_SHIFT | HEADING, n + 1
        out[n], n = feature, n + 1
    return out[:n]


@leaf
def _token(tokens: np.ndarray, y: int, x: int) -> int:
    inside = 0 <= y < tokens.shape[0] and 0 <= x < tokens.shape[1]
    return int(np.int64(tokens[y, x])) if inside else _OUTSIDE


@kernel
def tile_place_ids(tokens: np.ndarray, tried: np.ndarray, pointing: Pointing) -> np.ndarray:
    """Describe the tile at each place, its neighbours, and the runs of its like that pass by it."""
    places = pointing.places
    ids, n = np.empty(len(places) * _TILE_FEATURES + len(tried), np.int64), 0
    for place in range(len(places)):
        for action in tried:
            if pointing.targets[action] == place:
                vain = feature_id(Feature.TRIED.value, NOBODY, NOBODY, 1, 0, pointing.verbs[action])
                ids[n], n = _at(place, 0, vain), n + 1
        y, x = divmod(place, tokens.shape[1])
        own = _token(tokens, y, x)
        ids[n], n = _at(place, 0, feature_id(Feature.AT.value, NOBODY, NOBODY, 0, 0, own)), n + 1
        for line in range(6):
            down, side, length = line // 3, line % 3 - 1, 0
            for step in range(-_LINE, _LINE + 2):
                dy, dx = (step, side) if down else (side, step)
                if step <= _LINE and (dy or dx) and _token(tokens, y + dy, x + dx) == own:
                    length += 1
                elif length:
                    run = feature_id(Feature.RUN.value, NOBODY, NOBODY, line, step, length)
                    ids[n], n, length = _at(place, 0, run), n + 1, 0
        repeat = 0
        for dy in range(-1, 2):
            for dx in range(-1, 2):
                other = _token(tokens, y + dy, x + dx)
                if other == own:
                    continue
                alike = 0 if other == _OUTSIDE else _around(tokens, y + dy, x + dx, own)
                beside = feature_id(Feature.BESIDE.value, NOBODY, NOBODY, own, other, alike)
                ids[n], n, repeat = _at(place, repeat, beside), n + 1, repeat + 1
                if not (dy and dx):
                    side = feature_id(Feature.SIDE.value, NOBODY, NOBODY, other, dy + 1, dx + 1)
                    ids[n], n = _at(place, 0, side), n + 1
    return ids[:n]


@leaf
def _around(tokens: np.ndarray, y: int, x: int, token: int) -> int:
    """Count the tiles around this one that have the token."""
    count = 0
    for dy in range(-1, 2):
        for dx in range(-1, 2):
            count += _token(tokens, y + dy, x + dx) == token
    return count


@kernel
def object_place_ids(record: np.ndarray, places: np.ndarray) -> np.ndarray:
    """Describe the objects and inks at each place, and those in its direction from the player."""
    heads, rows, cells = opened(record)
    players, count = np.int64(heads[0].players), min(len(rows), _OBJECTS)
    bearings = np.empty(count)
    for r in range(count):
        bearings[r] = np.arctan2(rows[r].y - rows[0].y, rows[r].x - rows[0].x)
    ids, n = np.empty(len(places) * (_MOST_FEATURES + 4), np.int64), 0
    for place in range(len(places)):
        x, y, first = int(places[place, 0]), int(places[place, 1]), n
        aim = np.arctan2(y - rows[0].y, x - rows[0].x) if players else 0.0
        for r in range(len(rows)):
            if n - first >= _MOST_FEATURES:
                break
            kind, dx, dy = rows[r].kind, rows[r].x - x, rows[r].y - y
            if max(abs(dx) - rows[r].width // 2, abs(dy) - rows[r].height // 2) <= _NEAR:
                name = PLAYER if r < players else kind
                across, down = BINS[MEDIUM, dx], BINS[MEDIUM, dy]
                near = feature_id(Feature.UNDER.value, name, NOBODY, 0, down, across)
                inside = 2 * abs(dx) <= rows[r].width and 2 * abs(dy) <= rows[r].height
                over = feature_id(Feature.UNDER.value, name, NOBODY, 1, 0, inside)
                ids[n], ids[n + 1], n = _at(place, r & 7, near), _at(place, r & 7, over), n + 2
            if players and 0 < r < count and not rows[r].fixed:
                off = (bearings[r] - aim + np.pi) % (2 * np.pi) - np.pi
                if abs(off) <= _IN_LINE:
                    far = np.hypot(rows[r].x - rows[0].x, rows[r].y - rows[0].y)
                    miss, reach = BINS[FINE, int(abs(off) * far / 2)], BINS[COARSE, int(far)]
                    line = feature_id(Feature.AIM.value, kind, NOBODY, 0, reach, miss)
                    ids[n], n = _at(place, r & 7, line), n + 1
        for cell in cells[: 0 if players else len(cells)]:
            if cell.column == x // SCREEN_CELL and cell.row == y // SCREEN_CELL:
                ink = feature_id(Feature.AT.value, NOBODY, NOBODY, 1, cell.cover, cell.ink)
                ids[n], n = _at(place, 0, ink), n + 1
    return ids[:n]


@kernel
def lane_ids(record: np.ndarray, places: np.ndarray) -> np.ndarray:
    """Where the places form a line, as a paddle's do, tell where each object is along that line.

    For one that approaches the player's line, tell too when and where it will reach it.
    """
    heads, rows, _ = opened(record)
    players, is_row = np.int64(heads[0].players), places[0, 1] == places[-1, 1]
    moving = [r for r in range(players, len(rows)) if not rows[r].fixed][:_LANE_OBJECTS]
    ids, n = np.empty(len(places) * 2 * len(moving), np.int64), 0
    for place in range(len(places)):
        for repeat, r in enumerate(moving):
            one, x, y = rows[r], int(places[place, 0]), int(places[place, 1])
            if is_row:
                along, away = one.x - x, one.y - (rows[0].y if players else y)
                drift, speed = one.dx, one.dy
            else:
                along, away = one.y - y, one.x - (rows[0].x if players else x)
                drift, speed = one.dy, one.dx
            depth, offset = BINS[COARSE, away], BINS[MEDIUM, along]
            here = feature_id(
                Feature.LANE.value, one.kind, NOBODY, BINS[SIGN, speed], depth, offset
            )
            ids[n], n = _at(place, repeat, here), n + 1
            if away * speed < 0:
                when, miss = crossing(-away / speed, along, drift)
                there = feature_id(Feature.LANE.value, one.kind, NOBODY, 0, when, miss)
                ids[n], n = _at(place, repeat, there), n + 1
    return ids[:n]
