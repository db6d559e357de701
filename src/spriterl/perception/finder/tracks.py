"""A track follows an object from frame to frame: its velocity, and its place while it flickers."""

import numpy as np

from spriterl.core.kernels import kernel, leaf
from spriterl.perception.finder.detections import MAX_DETECTIONS, MAX_KINDS, UNKNOWN
from spriterl.perception.finder.statistics_buffer import RETURNS, Buffer, append

_GAP = 5  # frames that a track outlives its object
_FASTEST = 34.0  # pixels a decision
_REAPPEARS = 8.0  # pixels from where an object was expected, and 4 more for each frame missed
_FAR = 12  # pixels from home
_SMOOTH = 4  # pixels from where an object was expected
NO_CAMERA = (0, 0, 0, 0)
RETURNS_SHAPE = (MAX_KINDS, _GAP + 1, 2)
"""`returns` counts, by kind and frames missed, the tracks that were lost and those that came back.

For no frames missed, it has the smooth moves from one frame to the next, and all comebacks.
"""


@leaf
def _wait(returns: np.ndarray, kind: int) -> int:
    """Return the frames that a kind's objects usually miss if they take turns to be drawn, or 0.

    They do if they come back more often than they move smoothly, and a third of the lost do.
    """
    if kind == UNKNOWN or returns[kind, 0, 1] < max(returns[kind, 0, 0], 20):
        return 0
    gap = _GAP
    while 2 * returns[kind, gap, 1] < returns[kind, 1, 1]:
        gap -= 1
    return gap if 3 * returns[kind, gap, 1] > returns[kind, 1, 0] else 0


@kernel
def _match(
    detections: np.ndarray, tracks: np.ndarray, returns: np.ndarray, pan: int, tilt: int
) -> np.ndarray:
    """Return each detection's track, or -1. Pairs that are each other's best go first.

    Only a track that is due may jump, or it would hop between objects that take turns.
    """
    pairs = np.empty((len(detections) * len(tracks), 2), np.int32)
    costs = np.empty(len(pairs), np.float32)
    xs, ys = np.empty(len(tracks), np.float32), np.empty(len(tracks), np.float32)
    lates = np.empty(len(tracks), np.int64)
    for j in range(len(tracks)):
        track = tracks[j]
        lates[j] = track.missed - _wait(returns, np.int64(track.kind))
        xs[j], ys[j] = track.x + track.width / 2, track.y + track.height / 2
    n = 0
    for i in range(len(detections)):
        new = detections[i]
        x, y = np.float32(new.x + new.width / 2), np.float32(new.y + new.height / 2)
        for j in range(len(tracks)):
            if abs(x - xs[j]) + abs(y - ys[j]) > _FASTEST:
                continue
            track, late = tracks[j], lates[j]
            surprise = abs(x - xs[j] - track.dx) + abs(y - ys[j] - track.dy)
            if pan or tilt:  # it goes on through the world, or else stays on the screen
                surprise = abs(x - xs[j] - track.dx + pan) + abs(y - ys[j] - track.dy + tilt)
                surprise = min(surprise, abs(x - xs[j]) + abs(y - ys[j]) + 1)
            unlike = abs(new.shape[2] - track.shape[2])
            if new.family != track.family:
                possible = surprise <= 2 and unlike == 0 and not track.missed  # it changed colour
            else:
                unsure = late == 0 or (late > 0 and track.age == 1)
                possible = surprise <= _REAPPEARS + 4 * track.missed or (unsure and unlike < 2)
            if possible:
                pairs[n, 0], pairs[n, 1] = i, j
                costs[n] = surprise + 6 * unlike + 2 * abs(late) + (new.family != track.family)
                n += 1

    source, taken = np.empty(len(detections), np.int64), np.zeros(len(tracks), np.bool_)
    best_new, best_old = np.empty(len(detections), np.float32), np.empty(len(tracks), np.float32)
    source[:] = -1
    while n:
        for k in range(n):
            best_new[pairs[k, 0]] = best_old[pairs[k, 1]] = np.inf
        for k in range(n):
            i, j = pairs[k, 0], pairs[k, 1]
            best_new[i] = min(best_new[i], costs[k])
            best_old[j] = min(best_old[j], costs[k])
        for k in range(n):
            i, j = pairs[k, 0], pairs[k, 1]
            if source[i] < 0 and not taken[j] and best_new[i] == costs[k] == best_old[j]:
                source[i], taken[j] = j, True
        left = 0
        for k in range(n):
            if source[pairs[k, 0]] < 0 and not taken[pairs[k, 1]]:
                pairs[left, 0], pairs[left, 1], costs[left] = pairs[k, 0], pairs[k, 1], costs[k]
                left += 1
        n = left
    return source


@leaf
def _shift(near: int, far: int) -> int:
    """Return a box's move, from the moves of two opposite sides. Growing is not moving."""
    if near * far <= 0:
        return 0
    return min(near, far) if near > 0 else max(near, far)


@leaf
def _in_world(speed: float, camera: int) -> float:
    """What slides with the scenery to within a pixel is at rest: both were rounded."""
    return 0.0 if speed * camera < 0 and abs(speed + camera) <= 1 else speed + camera


@leaf
def _lost(kind: int, gap: int) -> int:
    """Return the flat index in `returns` of such lost tracks. Those that came back follow."""
    return 2 * (kind * (_GAP + 1) + gap)


@kernel
def carry(
    detections: np.ndarray,
    tracks: np.ndarray,
    out: np.ndarray,
    returns: np.ndarray,
    numbered: int,
    buffer: Buffer,
    view: tuple[int, ...],
) -> tuple[int, int, int]:
    """Put the new tracks in `out`. Return their count, how many to show, and `numbered`.

    A missing object moves on at its velocity. `view` is the camera's move across and down, which
    is added to velocities, and the picture's height and width.
    """
    pan, tilt, height, width = view
    source = _match(detections, tracks, returns, pan, tilt)
    found = np.zeros(len(tracks), np.bool_)
    for i in range(len(detections)):
        out[i] = detections[i]
        new = out[i]
        if source[i] < 0:
            numbered += 1
            new.track, new.age, new.pose, new.growth = numbered, 1, -1, 4
            new.home_x, new.home_y = new.x, new.y
            continue
        track, found[source[i]] = tracks[source[i]], True
        across, down, steps = new.x - track.x, new.y - track.y, track.missed + 1
        wider, taller = new.width - track.width, new.height - track.height
        new.growth = 4 + np.sign(wider) + 3 * np.sign(taller)
        new.turn = new.slant - track.slant
        new.changes = track.changes + (across != 0 or down != 0 or new.growth != 4)
        across, down = _shift(across, across + wider), _shift(down, down + taller)
        new.dx = (across + track.missed * np.rint(track.dx)) / steps
        new.dy = (down + track.missed * np.rint(track.dy)) / steps
        new.track, new.age = track.track, track.age + 1
        new.kind, new.known = track.kind, track.known
        new.pose, new.home_x, new.home_y = track.pose, track.home_x, track.home_y
        far = max(abs(new.x - new.home_x), abs(new.y - new.home_y)) > _FAR
        new.moves = track.moves + (across != 0 or down != 0)
        restless = new.changes >= 5 and 3 * new.changes > new.age
        new.travelled = track.travelled or (far and new.moves >= 3) or restless
        central = abs(4 * new.x + 2 * new.width - 2 * width) < width
        central &= abs(4 * new.y + 2 * new.height - 2 * height) < height
        if (pan or tilt) and (central or far or across or down):  # else it is of a status bar
            new.dx, new.dy = _in_world(new.dx, pan), _in_world(new.dy, tilt)
            new.travelled = True
        surprise = abs(new.dx - track.dx) + abs(new.dy - track.dy)
        if not track.missed and (across or down) and surprise <= _SMOOTH:
            append(buffer.returns, buffer.used, RETURNS, _lost(track.kind, 0))
        if track.missed:
            for gap in range(steps):
                append(buffer.returns, buffer.used, RETURNS, _lost(track.kind, gap) + 1)

    n = shown = len(detections)
    for showing in (True, False):
        for j, track in enumerate(tracks):
            if found[j] or track.missed == _GAP or n == len(out):
                continue
            kind, gap = np.int64(track.kind), track.missed + 1
            lost, back = returns[kind, gap, 0], returns[kind, gap, 1]
            if showing and not (lost >= 10 and 2 * back > lost and n < MAX_DETECTIONS):
                continue
            out[n], found[j] = track, True
            out[n].x += int(np.rint(track.dx)) - pan
            out[n].y += int(np.rint(track.dy)) - tilt
            out[n].missed += 1
            append(buffer.returns, buffer.used, RETURNS, _lost(track.kind, gap))
            n += 1
        shown = n if showing else shown
    return n, shown, numbered
