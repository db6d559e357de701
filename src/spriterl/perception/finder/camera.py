"""The camera's move is the shift that explains most of what has changed between two pictures.

An edge is two pixels of a native image, a little apart, whose tones differ. One that has changed
votes for each shift at which the last picture had the same two tones. Where layers slide past each
other, the world is the fastest that has a texture: far hills have more edges than the ground.
"""

import numpy as np

from spriterl.core.kernels import kernel, leaf

REACH = 16  # a shift is less than this, in the game's own pixels
_SPAN = 2 * REACH
_GAP = 2  # between an edge's pixels
_FAINT, _SHARP = 12, 120  # contrasts. An edge has a third of its own in votes, less the tones' gap
_CELLS = 12  # along each side of the picture; each gives an edge across and an edge down
_FEWEST = 3  # edges
_AGREE = 0.2  # of all votes
_WIDE = 0.65  # of the picture's width or height
_ROWS, _TEXTURED = 40, 0.12  # rows that are read for a nearer layer; and of one's pixels, in edges
_X, _Y, _DOWN, _SCENERY, _CHANGED, _VOTES = range(6)


@kernel
def shift(
    codes: np.ndarray, tones: np.ndarray, earlier: np.ndarray, verdicts: np.ndarray
) -> tuple[int, int, bool]:
    """Return the view's move since the `earlier` tones, and whether this is a cut."""
    height, width = tones.shape
    edges = np.empty((2 * _CELLS * _CELLS, 6), np.int64)
    edges = edges[: _find_edges(edges, codes, tones, earlier, verdicts)]
    before = np.zeros((height + _SPAN + _GAP, width + _SPAN + _GAP), np.uint8)
    for y in range(height):
        source, target = earlier[y], before[y + REACH, REACH:]
        for x in range(width):
            target[x] = source[x]
    votes, voters, total = np.zeros(_SPAN * _SPAN, np.uint16), 0, 0
    alike = np.empty(_SPAN * _SPAN, np.uint8), np.empty(_SPAN * _SPAN, np.uint8)
    lines = np.zeros((2, max(height, width)), np.int64)
    for n in range(len(edges)):
        down = edges[n, _DOWN]
        lines[down, edges[n, down]] += edges[n, _CHANGED]  # a border would outvote the world
        if edges[n, _CHANGED] and lines[down, edges[n, down]] <= _FEWEST:
            _vote(votes, alike, tones, before, edges[n])
            voters, total = voters + 1, total + edges[n, _VOTES]
    most, dx, dy = 0.0, 0, 0
    for row in range(1 - REACH, REACH):
        for column in range(1 - REACH, REACH):
            count = votes[(row + REACH) * _SPAN + column + REACH]
            count *= 1 - 0.004 * (abs(row) + abs(column))  # a pattern may repeat further on
            if count > most:
                most, dx, dy = count, column, row
    if most <= _AGREE * total or voters < _FEWEST:
        return 0, 0, voters > max(len(edges) / 2, 4 * _CELLS)
    if not _is_scenery(edges, tones, before, dx, dy):
        return 0, 0, False
    if dx:
        dx = _nearest_layer(codes, tones, before, verdicts, dx, dy)
    return dx, dy, False


@kernel
def _nearest_layer(
    codes: np.ndarray, tones: np.ndarray, before: np.ndarray, verdicts: np.ndarray, dx: int, dy: int
) -> int:
    """Return the shift across of textured rows that go the same way as dx but faster, or dx."""
    height, width = tones.shape
    way, rows = np.sign(dx), np.zeros(REACH + 1, np.int64)
    edges, matches = np.zeros(width - 1, np.uint8), np.zeros(REACH, np.int64)
    for y in range(0, height, max(height // _ROWS, 1)):
        now, code, count = tones[y], codes[y], 0
        for x in range(width - 1):
            edges[x] = _gap(now[x], now[x + 1]) >= _FAINT
            count += edges[x]
        if count < _TEXTURED * width:
            continue
        for x in range(width - 1):
            edges[x] &= (verdicts[code[x]] > 0) & (verdicts[code[x + 1]] > 0)
        count, slowest = edges.sum(), abs(dx)
        matches[:] = 0
        for speed in range(slowest, REACH if count >= _TEXTURED * width else 0):
            matches[speed] = _matches(edges, now, before[y + dy + REACH, REACH + way * speed :])
            if 4 * matches[slowest] > 3 * count:
                break
        best = int(matches.argmax())
        rival = matches[slowest]
        for period in range(max(best - slowest - 1, 2), best + 2):  # a slow row may repeat
            rival = max(rival, _matches(edges[:-period], now, now[period:]))
        rows[best] += 3 * matches[best] > count and matches[best] > 2 * rival
    best = int(rows.argmax())
    return int(way * best) if rows[max(best - 1, 0) : best + 2].sum() >= _FEWEST else dx


@leaf
def _gap(a: np.uint8, b: np.uint8) -> np.uint8:
    return np.uint8(max(a, b) - min(a, b))


@leaf
def _matches(edges: np.ndarray, now: np.ndarray, then: np.ndarray) -> int:
    """Count the flagged pixels that were the same, and whose next ones were too."""
    count, next_now, next_then = np.uint16(0), now[1:], then[1:]
    for x in range(len(edges)):
        gap = max(_gap(now[x], then[x]), _gap(next_now[x], next_then[x]))
        count = np.uint16(count + (edges[x] & np.uint8(gap < _FAINT)))
    return int(count)


@leaf
def _find_edges(
    edges: np.ndarray,
    codes: np.ndarray,
    tones: np.ndarray,
    earlier: np.ndarray,
    verdicts: np.ndarray,
) -> int:
    """On a line through each cell, take the sharpest edge that has changed, or else of scenery."""
    height, width, n = tones.shape[0] - _GAP, tones.shape[1] - _GAP, 0
    for cell in range(2 * _CELLS * _CELLS if min(height, width) >= _CELLS else 0):
        down, row, column = cell % 2, cell // 2 // _CELLS, cell // 2 % _CELLS
        x, y = width * column // _CELLS, height * row // _CELLS
        across, tall = width * (column + 1) // _CELLS - x, height * (row + 1) // _CELLS - y
        x, y = (x + across * (row % 3) // 3, y) if down else (x, y + tall * (column % 3) // 3)
        best = 0
        for _ in range(tall if down else across):
            x2, y2 = x + _GAP * (1 - down), y + _GAP * down
            contrast = int(np.int64(_gap(tones[y, x], tones[y2, x2])))
            if contrast >= _FAINT:
                changed = tones[y, x] != earlier[y, x] or tones[y2, x2] != earlier[y2, x2]
                scenery = verdicts[codes[y, x]] > 0 and verdicts[codes[y2, x2]] > 0
                if (changed or scenery) and contrast + 256 * changed > best:
                    best = contrast + 256 * changed
                    edges[n, _X], edges[n, _Y], edges[n, _DOWN] = x, y, down
                    edges[n, _SCENERY], edges[n, _CHANGED] = scenery, changed
                    edges[n, _VOTES] = min(contrast, _SHARP if scenery else 3 * _FAINT) // 3
            x, y = x + 1 - down, y + down
        n += best > 0
    return n


@leaf
def _vote(
    votes: np.ndarray,
    alike: tuple[np.ndarray, np.ndarray],
    tones: np.ndarray,
    before: np.ndarray,
    edge: np.ndarray,
) -> None:
    """`before` has margins. Its windows are copied to `alike`, so that one long loop compares."""
    x, y, down = edge[_X], edge[_Y], edge[_DOWN]
    x2, y2, (firsts, seconds) = x + _GAP * (1 - down), y + _GAP * down, alike
    for window, left, top in ((firsts, x, y), (seconds, x2, y2)):
        for row in range(_SPAN):
            words = before[top + row, left : left + _SPAN].view(np.uint64)
            for word in range(_SPAN // 8):
                window.view(np.uint64)[row * _SPAN // 8 + word] = words[word]
    a, b, full = tones[y, x], tones[y2, x2], np.uint8(edge[_VOTES])
    for k in range(_SPAN * _SPAN):
        gap = max(_gap(a, firsts[k]), _gap(b, seconds[k]))
        votes[k] += np.uint8(full - min(gap, full))


@kernel
def _is_scenery(edges: np.ndarray, tones: np.ndarray, before: np.ndarray, dx: int, dy: int) -> bool:
    """Objects that march in step are no camera: scenery all over the picture must agree.

    Edges that stay count against it, but a straight line of them, such as a border, only once.
    """
    height, width = tones.shape
    lines, agreed, against = np.zeros((2, max(height, width)), np.bool_), 0, 0
    left, top, right, bottom, witnesses = width, height, 0, 0, 0
    for n in range(len(edges)):
        x, y, down = edges[n, _X], edges[n, _Y], edges[n, _DOWN]
        gap = 0
        for i, j in ((x, y), (x + _GAP * (1 - down), y + _GAP * down)):
            then = before[j + dy + REACH, i + dx + REACH]
            gap = max(gap, int(np.int64(_gap(tones[j, i], then))))
        if gap < edges[n, _VOTES]:
            agreed += edges[n, _CHANGED]
            telling = edges[n, _CHANGED] or max(abs(dx), abs(dy)) >= _GAP
            if edges[n, _SCENERY] and telling and down == (abs(dy) > abs(dx)):
                left, top, right, bottom = min(left, x), min(top, y), max(right, x), max(bottom, y)
                witnesses += 1
        elif not edges[n, _CHANGED] and 0 <= x + dx < width - _GAP and 0 <= y + dy < height - _GAP:
            against += not lines[down, y if down else x]
            lines[down, y if down else x] = True
    wide = right - left > _WIDE * width or bottom - top > _WIDE * height
    return wide and witnesses > _FEWEST and agreed > 1.5 * against
