"""Following things from frame to frame: their velocities, and their places while they flicker."""

import numpy as np

from spriterl.core.kernels import kernel, leaf
from spriterl.perception.finder.detections import MAX_DETECTIONS, MAX_KINDS, UNKNOWN
from spriterl.perception.finder.statistics_buffer import RETURNS, Notes, append

_GAP = 5  # frames that a track outlives its thing
_FASTEST = 34.0  # pixels a decision
_REAPPEARS = 8.0  # pixels from where a thing was expected, and 4 more for each frame that it missed
_FAR = 12  # pixels from home
_SMOOTH = 4  # pixels from where a thing was expected
NO_CAMERA = (0, 0, 0, 0)
RETURNS_SHAPE = (MAX_KINDS, _GAP + 1, 2)
"""By kind and frames missed: the tracks that were lost, and those of them that came back.

For no frames missed, it has the smooth moves from one frame to the next, and all comebacks.
"""


@leaf
def _wait(returns: np.ndarray, kind: int) -> int:
    """If a kind's things take turns to be drawn, the frames that each usually misses; else 0.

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
    things: np.ndarray, tracks: np.ndarray, returns: np.ndarray, pan: int, tilt: int
) -> np.ndarray:
    """Each thing's track, or -1. Pairs that are each other's best go first.

    Only a track that is due may jump, or it would hop between things that take turns.
    """
    pairs = np.empty((len(things) * len(tracks), 2), np.int32)
    costs = np.empty(len(pairs), np.float32)
    xs, ys = np.empty(len(tracks), np.float32), np.empty(len(tracks), np.float32)
    lates = np.empty(len(tracks), np.int64)
    for j in range(len(tracks)):
        track = tracks[j]
        lates[j] = track.missed - _wait(returns, np.int64(track.kind))
        xs[j], ys[j] = track.x + track.width / 2, track.y + track.height / 2
    n = 0
    for i in range(len(things)):
        thing = things[i]
        x, y = np.float32(thing.x + thing.width / 2), np.float32(thing.y + thing.height / 2)
        for j in range(len(tracks)):
            if abs(x - xs[j]) + abs(y - ys[j]) > _FASTEST:
                continue
            track, late = tracks[j], lates[j]
            surprise = abs(x - xs[j] - track.dx) + abs(y - ys[j] - track.dy)
            if pan or tilt:  # it goes on through the world, or else stays on the screen
                surprise = abs(x - xs[j] - track.dx + pan) + abs(y - ys[j] - track.dy + tilt)
                surprise = min(surprise, abs(x - xs[j]) + abs(y - ys[j]) + 1)
            unlike = abs(thing.shape[2] - track.shape[2])
            if thing.family != track.family:
                possible = surprise <= 2 and unlike == 0 and not track.missed  # it changed colour
            else:
                unsure = late == 0 or (late > 0 and track.age == 1)
                possible = surprise <= _REAPPEARS + 4 * track.missed or (unsure and unlike < 2)
            if possible:
                pairs[n, 0], pairs[n, 1] = i, j
                costs[n] = surprise + 6 * unlike + 2 * abs(late) + (thing.family != track.family)
                n += 1

    source, taken = np.empty(len(things), np.int64), np.zeros(len(tracks), np.bool_)
    things_best, tracks_best = np.empty(len(things), np.float32), np.empty(len(tracks), np.float32)
    source[:] = -1
    while n:
        for k in range(n):
            things_best[pairs[k, 0]] = tracks_best[pairs[k, 1]] = np.inf
        for k in range(n):
            i, j = pairs[k, 0], pairs[k, 1]
            things_best[i], tracks_best[j] = (
                min(things_best[i], costs[k]),
                min(tracks_best[j], costs[k]),
            )
        for k in range(n):
            i, j = pairs[k, 0], pairs[k, 1]
            if source[i] < 0 and not taken[j] and things_best[i] == costs[k] == tracks_best[j]:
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
    """How far a box has moved, from the moves of two opposite sides. Growing is not moving."""
    return 0 if near * far <= 0 else min(near, far) if near > 0 else max(near, far)


@leaf
def _in_world(speed: float, camera: int) -> float:
    """What slides with the scenery to within a pixel is at rest: both were rounded."""
    return 0.0 if speed * camera < 0 and abs(speed + camera) <= 1 else speed + camera


@leaf
def _lost(kind: int, gap: int) -> int:
    """The flat index in `returns` of such tracks that were lost. Those that came back follow."""
    return 2 * (kind * (_GAP + 1) + gap)


@kernel
def carry(
    things: np.ndarray,
    tracks: np.ndarray,
    out: np.ndarray,
    returns: np.ndarray,
    numbered: int,
    notes: Notes,
    view: tuple[int, ...],
) -> tuple[int, int, int]:
    """Put the new tracks in `out`. Returns their count, how many to show, and `numbered`.

    A missing thing moves on at its velocity. `view` is the camera's move across and down, which
    is added to velocities, and the picture's height and width.
    """
    pan, tilt, height, width = view
    source = _match(things, tracks, returns, pan, tilt)
    found = np.zeros(len(tracks), np.bool_)
    for i in range(len(things)):
        out[i] = things[i]
        thing = out[i]
        if source[i] < 0:
            numbered += 1
            thing.track, thing.age, thing.pose, thing.growth = numbered, 1, -1, 4
            thing.home_x, thing.home_y = thing.x, thing.y
            continue
        track, found[source[i]] = tracks[source[i]], True
        across, down, steps = thing.x - track.x, thing.y - track.y, track.missed + 1
        wider, taller = thing.width - track.width, thing.height - track.height
        thing.growth = 4 + np.sign(wider) + 3 * np.sign(taller)
        thing.turn = thing.slant - track.slant
        thing.changes = track.changes + (across != 0 or down != 0 or thing.growth != 4)
        across, down = _shift(across, across + wider), _shift(down, down + taller)
        thing.dx = (across + track.missed * np.rint(track.dx)) / steps
        thing.dy = (down + track.missed * np.rint(track.dy)) / steps
        thing.track, thing.age = track.track, track.age + 1
        thing.kind, thing.known = track.kind, track.known
        thing.pose, thing.home_x, thing.home_y = track.pose, track.home_x, track.home_y
        far = max(abs(thing.x - thing.home_x), abs(thing.y - thing.home_y)) > _FAR
        thing.moves = track.moves + (across != 0 or down != 0)
        restless = thing.changes >= 5 and 3 * thing.changes > thing.age
        thing.travelled = track.travelled or (far and thing.moves >= 3) or restless
        central = abs(4 * thing.x + 2 * thing.width - 2 * width) < width
        central &= abs(4 * thing.y + 2 * thing.height - 2 * height) < height
        if (pan or tilt) and (central or far or across or down):  # else it is of a status bar
            thing.dx, thing.dy = _in_world(thing.dx, pan), _in_world(thing.dy, tilt)
            thing.travelled = True
        surprise = abs(thing.dx - track.dx) + abs(thing.dy - track.dy)
        if not track.missed and (across or down) and surprise <= _SMOOTH:
            append(notes.returns, notes.used, RETURNS, _lost(track.kind, np.int64(0)))
        for gap in range(steps if track.missed else 0):
            append(notes.returns, notes.used, RETURNS, _lost(track.kind, gap) + 1)

    n = shown = len(things)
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
            append(notes.returns, notes.used, RETURNS, _lost(track.kind, gap))
            n += 1
        shown = n if showing else shown
    return n, shown, numbered
