"""These kernels give the features of a record of objects. `docs/sprite.md` lists them.

An id is six bytes: the feature's type, two kinds, and three binned values.
"""

from enum import IntEnum

import numpy as np

from spriterl.core.kernels import kernel, leaf
from spriterl.perception.finder.detections import MAX_KINDS
from spriterl.perception.records import opened
from spriterl.perception.tiles import FAR

PLAYER, NOBODY = MAX_KINDS, MAX_KINDS + 1  # in place of a kind
MAX_FEATURES = 256  # of the objects; each cell has one more
ID_BITS = 48
_DETAILED, _NEAR, _PAIRED = 5, 10, 28  # objects, counted outward from the player
_FEW = 2  # of one kind: with more, they are a crowd, and get no detail
_CLOSE, _PLACE = 52, 12  # pixels
_IF_CLOSE, _ROUGHLY, _CLOSELY, _IN_DETAIL = range(4)  # how a pair of objects is described


class Feature(IntEnum):
    ACTION = 0
    REST = 1
    COLUMN = 2
    ROW = 3
    CELL = 4
    REGION = 5
    VELOCITY = 6
    LOOK = 7
    RUN_ACROSS = 8
    RUN_DOWN = 9
    TURNING = 10
    RAY = 11
    OFFSET = 12
    APPROACH = 13
    ACROSS = 14
    DOWN = 15
    CHASE_ACROSS = 16
    CHASE_DOWN = 17
    ANY_APPROACH = 18
    STANDING = 19
    NEAR = 20
    SCREEN = 21
    CAMERA = 22
    PLACE = 23
    FAR = 24
    DIRECTION = 25  # The coarse ones start here, and `coarse_ids.py` has them.
    CROSSING = 26
    GAP = 27
    TILE = 28  # Those of a board start here, and `tile_ids.py` has them.
    SQUARE = 29
    PAIR = 30
    RELATION = 31
    CENSUS = 32
    TRIED = 33
    SHOWN = 34
    AT = 35  # Those of a place start here, and `place_ids.py` has them.
    RUN = 36
    BESIDE = 37
    SIDE = 38
    UNDER = 39
    AIM = 40
    LANE = 41


def _bins(*edges: int) -> np.ndarray:
    """Return the bin of each value from -512 to 511, which indexes it. The middle bin is 32."""
    values = np.roll(np.arange(-512, 512), 512)
    return 32 + np.sign(values) * np.searchsorted(edges, abs(values))


FINE, MEDIUM, COARSE, SPEED, SIGN = range(5)
BINS = np.array(
    [
        _bins(1, 4, 7, 10, 13, 16, 22, 28, 34, 40, 46, 52, 68, 84, 100, 116, 132, 164),
        _bins(3, 11, 19, 27, 39, 55, 79, 111),
        _bins(7, 23, 56),
        _bins(0, 2, 4, 7, 11, 16),
        _bins(0),
    ],
    np.uint8,
)


def kinds_of(ids: np.ndarray) -> np.ndarray:
    """Return (ids, 2): the kinds that each feature is about, as a view of its id's bytes."""
    return ids[:, None].view(np.uint8)[:, 4:2:-1]


@leaf
def feature_id(feature: int, kind: int, other: int, a: int, b: int, c: int) -> int:
    return feature << 40 | kind << 32 | other << 24 | (a & 255) << 16 | (b & 255) << 8 | c & 255


@leaf
def _heading(dx: int, dy: int) -> int:
    return 4 + np.sign(dx) + 3 * np.sign(dy)


@kernel
def place_id(record: np.ndarray) -> int:
    """Return the feature that says where the player is in the world."""
    heads, rows, _ = opened(record)
    head = heads[0]
    x, y = 4 * head.left, 4 * head.top
    if head.players:
        x, y = x + rows[0].x, y + rows[0].y
    return feature_id(Feature.PLACE.value, PLAYER, NOBODY, head.scene, y // _PLACE, x // _PLACE)


@kernel
def feature_ids(record: np.ndarray, offsets: bool, sharing: bool, scenery: bool) -> np.ndarray:
    """Return the distinct ids of a record."""
    heads, rows, cells = opened(record)
    own = _object_ids(heads, rows, offsets)
    if sharing:
        own = with_shared(own)
    if not scenery:
        return own
    ids = np.empty(len(own) + len(cells) + 2, np.int64)
    for i in range(len(own)):
        ids[i] = own[i]
    grid = Feature.NEAR.value if heads[0].players else Feature.SCREEN.value
    for i, cell in enumerate(cells):
        feature, row = Feature.FAR.value if cell.column & FAR else grid, cell.cover << 6 | cell.row
        ids[len(own) + i] = feature_id(feature, NOBODY, NOBODY, cell.ink, row, cell.column & ~FAR)
    dx, dy = BINS[SPEED, heads[0].dx], BINS[SPEED, heads[0].dy]
    ids[-2], ids[-1] = feature_id(Feature.CAMERA.value, NOBODY, NOBODY, 0, dy, dx), place_id(record)
    return ids


@leaf
def shared_id(feature: int) -> int:
    """Leave the object's kind out of an offset from the player. Any other feature gives -1."""
    if feature >> 32 & 255 == PLAYER and feature >> 24 & 255 < MAX_KINDS:
        return feature & ~(255 << 24) | NOBODY << 24
    return -1


@kernel
def shared_ids(ids: np.ndarray) -> np.ndarray:
    return np.array([shared_id(feature) for feature in ids])


@kernel
def with_shared(ids: np.ndarray) -> np.ndarray:
    """Add a copy of each offset from the player, without the object's kind."""
    both, n = np.empty(2 * len(ids), np.int64), len(ids)
    for i, feature in enumerate(ids):
        both[i] = feature
        if shared_id(feature) >= 0:
            both[n], n = shared_id(feature), n + 1
    return distinct(both[:n])


@kernel
def _object_ids(heads: np.ndarray, rows: np.ndarray, offsets: bool) -> np.ndarray:
    """Return at most MAX_FEATURES ids, those of the nearest objects."""
    head = heads[0]
    action, players = head.action, np.int64(head.players)
    ids = np.empty(2 * MAX_FEATURES, np.int64)
    ids[0] = feature_id(Feature.ACTION.value, NOBODY, NOBODY, 0, action >> 8, action)
    ids[1] = feature_id(Feature.REST.value, NOBODY, NOBODY, 0, players, BINS[FINE, head.rest])
    n = 2
    for ray in range(head.rays):
        which, reach = 2 * ray + head.thick[ray], BINS[FINE, head.reach[ray]] // 2
        ids[n], n = (
            feature_id(Feature.RAY.value, PLAYER, NOBODY, which, head.ink[ray], reach),
            n + 1,
        )
    crowds = np.zeros(MAX_KINDS, np.int16)
    for r in range(len(rows)):
        crowds[rows[r].kind] += 1

    detailed = moving = 0
    for r in range(len(rows)):
        if n >= MAX_FEATURES:
            break
        kind, x, y = rows[r].kind, rows[r].x, rows[r].y
        fixed, own = rows[r].fixed, r < players
        detail = own or (not fixed and crowds[kind] <= _FEW and detailed < _DETAILED)
        detailed += detail and not own
        moving += not fixed and not own
        name = PLAYER if own else kind
        if fixed and not own:
            ids[n] = feature_id(
                Feature.STANDING.value, name, NOBODY, x // 8, y // 8, rows[r].width // 4
            )
        else:
            heading = _heading(rows[r].dx, rows[r].dy)
            ids[n] = feature_id(Feature.REGION.value, name, NOBODY, heading, y // 20, x // 20)
        n += 1
        if detail:
            n = _own_features(ids, n, rows, r, name)
        if not offsets or own:
            continue
        if players and moving <= _PAIRED:
            depth = _CLOSELY if moving <= _NEAR else _ROUGHLY
            if detail or fixed:
                depth = _IN_DETAIL if detail else _IF_CLOSE
            n = _pair_features(ids, n, rows, players, 0, r, depth)
        if not fixed and moving <= _NEAR:
            n = _neighbour_features(ids, n, rows, players, r, detail)
    return distinct(ids[:n])[:MAX_FEATURES]


@leaf
def _own_features(ids: np.ndarray, n: int, rows: np.ndarray, r: int, name: int) -> int:
    x, y, dx, dy = rows[r].x, rows[r].y, BINS[SPEED, rows[r].dx], BINS[SPEED, rows[r].dy]
    width, height = rows[r].width // 3, rows[r].height // 3
    ids[n] = feature_id(Feature.COLUMN.value, name, NOBODY, 0, 0, x // 4)
    ids[n + 1] = feature_id(Feature.ROW.value, name, NOBODY, 0, 0, y // 4)
    ids[n + 2] = feature_id(Feature.CELL.value, name, NOBODY, 0, (y + 4) // 8, (x + 4) // 8)
    ids[n + 3] = feature_id(Feature.VELOCITY.value, name, NOBODY, 0, dy, dx)
    ids[n + 4] = feature_id(Feature.LOOK.value, name, NOBODY, width, height, rows[r].lean)
    ids[n + 5] = feature_id(Feature.RUN_ACROSS.value, name, NOBODY, 0, dx, (x + 6) // 12)
    ids[n + 6] = feature_id(Feature.RUN_DOWN.value, name, NOBODY, 0, dy, (y + 6) // 12)
    slant, turn = BINS[FINE, rows[r].slant], BINS[SPEED, rows[r].turn]
    ids[n + 7] = feature_id(Feature.TURNING.value, name, NOBODY, rows[r].growth, slant, turn)
    return n + 8


@leaf
def _pair_features(
    ids: np.ndarray, n: int, rows: np.ndarray, players: int, r: int, s: int, depth: int
) -> int:
    """Add the features of object s as seen from object r. `depth` says how closely."""
    first, kind = PLAYER if r < players else rows[r].kind, rows[s].kind
    x, y, dx, dy = rows[s].x - rows[r].x, rows[s].y - rows[r].y, rows[s].dx, rows[s].dy
    heading, close = _heading(dx, dy), max(abs(x), abs(y)) <= _CLOSE
    fine_x, medium_x, coarse_x = BINS[FINE, x], BINS[MEDIUM, x], BINS[COARSE, x]
    fine_y, medium_y, coarse_y = BINS[FINE, y], BINS[MEDIUM, y], BINS[COARSE, y]
    if depth >= _ROUGHLY or close:
        ids[n] = feature_id(Feature.APPROACH.value, first, kind, heading, medium_y, medium_x)
        n += 1
    if depth >= _CLOSELY:
        ids[n] = feature_id(Feature.ACROSS.value, first, kind, np.sign(dy) + 1, coarse_y, fine_x)
        ids[n + 1] = feature_id(Feature.DOWN.value, first, kind, np.sign(dx) + 1, coarse_x, fine_y)
        n += 2
    if depth >= _CLOSELY and close:
        size = heading + 9 * (int(rows[s].width > 4) + 2 * int(rows[s].height > 4))
        ids[n] = feature_id(Feature.OFFSET.value, first, kind, 0, fine_y, fine_x)
        ids[n + 1] = feature_id(Feature.ANY_APPROACH.value, first, NOBODY, size, medium_y, medium_x)
        n += 2 if first == PLAYER else 1
    if depth == _IN_DETAIL:
        across, down = BINS[SPEED, dx - rows[r].dx], BINS[SPEED, dy - rows[r].dy]
        ids[n] = feature_id(Feature.CHASE_ACROSS.value, first, kind, across, coarse_y, medium_x)
        ids[n + 1] = feature_id(Feature.CHASE_DOWN.value, first, kind, down, coarse_x, medium_y)
        n += 2
    return n


@leaf
def _neighbour_features(
    ids: np.ndarray, n: int, rows: np.ndarray, players: int, r: int, detail: bool
) -> int:
    """Pair object r with the nearest moving one of another kind: a shot and its target, say.

    Where there is no player, this pair has to say all, so it is looked at closely.
    """
    nearest, least = -1, _CLOSE if players else 1000
    for s in range(players, len(rows)):
        distance = max(abs(rows[s].x - rows[r].x), abs(rows[s].y - rows[r].y))
        if distance < least and rows[s].kind != rows[r].kind and not rows[s].fixed:
            nearest, least = s, distance
    if nearest < 0:
        return n
    first, second = (r, nearest) if rows[r].kind < rows[nearest].kind else (nearest, r)
    depth = _IN_DETAIL if detail else _CLOSELY
    return _pair_features(ids, n, rows, players, first, second, _ROUGHLY if players else depth)


@kernel
def distinct(ids: np.ndarray) -> np.ndarray:
    """Return the ids without repeats, in their order. It overwrites them."""
    slots = np.zeros(1024, np.int16)  # 1 + an index of the result
    n = 0
    for feature in ids:
        slot = np.uint64(feature) * np.uint64(0x9E3779B97F4A7C15) >> np.uint64(54)
        while slots[slot] and ids[slots[slot] - 1] != feature:
            slot = slot + np.uint64(1) & np.uint64(1023)
        if not slots[slot]:
            ids[n] = feature
            slots[slot] = n = n + 1
    return ids[:n]
