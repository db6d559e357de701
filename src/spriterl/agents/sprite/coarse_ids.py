"""These kernels give coarse features of where objects lie from the player.

Each holds in many steps, so it is learned long before the fine offsets of `feature_ids.py` are.
"""

import numpy as np

from spriterl.agents.sprite.feature_ids import (
    BINS,
    COARSE,
    MEDIUM,
    NOBODY,
    PLAYER,
    SIGN,
    SPEED,
    Feature,
    distinct,
    feature_id,
    with_shared,
)
from spriterl.core.kernels import kernel, leaf
from spriterl.perception.finder.detections import MAX_KINDS
from spriterl.perception.records import opened

_KINDS = 10  # the nearest, of each of which one object is described
_FOLLOWED, _MEASURED = 8, 5  # the nearest moving objects, whose courses and gaps are described
_HORIZON = 32  # steps, within which a crossing is foreseen
_FURTHEST = 500  # pixels, which the bins cover
_TOUCHING = 16  # pixels between two boxes, up to which the gap is binned finely
_MOST = 4 * _KINDS + 2 * _FOLLOWED + 2 * _MEASURED


@kernel
def coarse_ids(record: np.ndarray, sharing: bool) -> np.ndarray:
    """Return distinct ids. Without a player there are none."""
    heads, rows, _ = opened(record)
    ids, n = np.empty(_MOST, np.int64), 0
    described, kinds, moving = np.zeros(MAX_KINDS, np.bool_), 0, 0
    for r in range(1, len(rows) if heads[0].players else 0):
        if not described[rows[r].kind] and kinds < _KINDS:
            described[rows[r].kind], kinds = True, kinds + 1
            n = _direction(ids, n, rows, r)
        if rows[r].fixed:
            continue
        moving += 1
        if moving <= _FOLLOWED:
            n = _crossings(ids, n, rows, r)
        if moving <= _MEASURED:
            n = _gaps(ids, n, rows, r)
    return with_shared(ids[:n]) if sharing else distinct(ids[:n])


@leaf
def _direction(ids: np.ndarray, n: int, rows: np.ndarray, r: int) -> int:
    """Add roughly where object r lies, and if it moves, how nearly it is in line on each axis."""
    kind, x, y = rows[r].kind, rows[r].x - rows[0].x, rows[r].y - rows[0].y
    feature, octant = Feature.DIRECTION.value, 1 + (abs(x) > abs(y))
    ids[n] = feature_id(feature, PLAYER, kind, 0, BINS[COARSE, y], BINS[COARSE, x])
    ids[n + 1] = feature_id(feature, PLAYER, kind, octant, BINS[SIGN, y], BINS[SIGN, x])
    if rows[r].fixed:
        return n + 2
    ids[n + 2] = feature_id(feature, PLAYER, kind, 3, BINS[SIGN, y], BINS[MEDIUM, x])
    ids[n + 3] = feature_id(feature, PLAYER, kind, 4, BINS[MEDIUM, y], BINS[SIGN, x])
    return n + 4


@leaf
def _crossings(ids: np.ndarray, n: int, rows: np.ndarray, r: int) -> int:
    """Add when object r will reach the player's row and column, and how far from the player."""
    kind, x, y = rows[r].kind, rows[r].x - rows[0].x, rows[r].y - rows[0].y
    dx, dy, feature = rows[r].dx, rows[r].dy, Feature.CROSSING.value
    if y * dy < 0 and -y / dy < _HORIZON:
        when, miss = crossing(-y / dy, x, dx)
        ids[n], n = feature_id(feature, PLAYER, kind, 2 * when, BINS[SIGN, y], miss), n + 1
    if x * dx < 0 and -x / dx < _HORIZON:
        when, miss = crossing(-x / dx, y, dy)
        ids[n], n = feature_id(feature, PLAYER, kind, 2 * when + 1, miss, BINS[SIGN, x]), n + 1
    return n


@leaf
def crossing(steps: float, offset: int, speed: int) -> tuple[int, int]:
    """Bin the time, and the offset on the other axis at that time."""
    miss = min(max(int(offset + speed * steps), -_FURTHEST), _FURTHEST)
    return int(np.log2(steps + 1)), BINS[MEDIUM, miss]


@leaf
def _gaps(ids: np.ndarray, n: int, rows: np.ndarray, r: int) -> int:
    """Add the gap between the edges of object r and the player, and how their sizes compare."""
    own, other, feature = rows[0], rows[r], Feature.GAP.value
    x = _gap(other.x - own.x, other.width + own.width)
    y = _gap(other.y - own.y, other.height + own.height)
    ratio = (other.width * other.height + 1) / (own.width * own.height + 1)
    size = min(max(int(np.rint(1.5 * np.log2(ratio))), -3), 3)
    ids[n] = feature_id(feature, PLAYER, NOBODY, 4 + size, BINS[COARSE, y], BINS[COARSE, x])
    if max(abs(x), abs(y)) > _TOUCHING:
        return n + 1
    ids[n + 1] = feature_id(feature, PLAYER, other.kind, 0, BINS[SPEED, y], BINS[SPEED, x])
    return n + 2


@leaf
def _gap(offset: int, lengths: int) -> int:
    """This is 0 where two boxes overlap on an axis, and ±1 where they touch."""
    return int(np.sign(offset) * max(abs(offset) - lengths // 2 + 1, 0))
