"""From the foreground's runs to things: pieces of one family, with their trim attached."""

import numpy as np

from spriterl.core.kernels import kernel, leaf
from spriterl.perception.blobs import blobs_of
from spriterl.perception.finder.detections import DETECTION, INK_BITS, MAX_DETECTIONS
from spriterl.perception.finder.families import LEADING, REACH, TRIM, UNSEEN
from spriterl.perception.finder.inks import ink_at
from spriterl.perception.finder.template_search import paint

_MAX_PIECES = 384
_SPECK = 0.25  # of its family's usual pixels: a smaller piece is trim
_OVERHANG = 6  # pixels; trim that reaches further belongs to several sprites, and is left out
_LEADS = 1e6  # added to the rank of a piece that is not trim
_DUST = 6  # specks in a picture
_SPRAWLS, _HOLLOW = 0.25, 0.5  # of the picture's longer side; and of its box, in pixels
_LEAN = 0.025  # of the box
_PIXELS, _X, _Y, _XX, _YY, _XY, _ENDS, _BLENDING, _INKS = range(9)
_BLANK = np.zeros(1, DETECTION)


@kernel
def find_things(
    things: np.ndarray,
    runs: np.ndarray,
    picture: np.ndarray,
    ground: np.ndarray,
    families: np.ndarray,
    marks: np.ndarray,
    grain: int,
) -> int:
    """Fill in `things`, and `marks` unless it is empty. Returns their number.

    They are the the most largest, in reading order. `runs` is overwritten. `grain` is the side
    of the game's own pixels; it is 0 for revision 1, which keeps dust and joins no stacks.
    """
    if len(marks):
        paint(marks, runs)
    notes = _prepare(runs, picture, ground, families)
    boxes, runs = blobs_of(runs, picture.shape[1], np.int64(REACH))
    sums = _moments(runs, notes, len(boxes))
    return _things(things, boxes, sums, families, picture.shape, grain)


@kernel
def _prepare(
    runs: np.ndarray, picture: np.ndarray, ground: np.ndarray, families: np.ndarray
) -> np.ndarray:
    """Turn inks into families. Gives each run's ink, and its ends that go on as ground of it."""
    notes = np.zeros((len(runs), 2), np.int64)
    for n in range(len(runs)):
        ink, y = runs[n, 0], runs[n, 1]
        runs[n, 0], notes[n, 0] = families[ink].family, ink
        if not ground[ink]:
            continue
        for x in (runs[n, 2] - 1, runs[n, 3] + 1):
            notes[n, 1] += 0 <= x < picture.shape[1] and ink_at(picture, y, x) == ink
    return notes


@kernel
def _moments(runs: np.ndarray, notes: np.ndarray, pieces: int) -> np.ndarray:
    """For each piece, the sums over its pixels of 1, x, y, x², y² and xy; its ends; its inks."""
    sums = np.zeros((pieces, 9))
    for n in range(len(runs)):
        piece, y, length = runs[n, 0], runs[n, 1] + 0.5, runs[n, 3] - runs[n, 2] + 1
        x = runs[n, 2] + length / 2
        sums[piece, _PIXELS] += length
        sums[piece, _X] += length * x
        sums[piece, _Y] += length * y
        sums[piece, _XX] += length * (x * x + length * length / 12)
        sums[piece, _YY] += length * (y * y + 1 / 12)
        sums[piece, _XY] += length * x * y
        sums[piece, _ENDS] += 2
        sums[piece, _BLENDING] += notes[n, 1]
        sums[piece, _INKS] = np.int64(sums[piece, _INKS]) | 1 << notes[n, 0] % INK_BITS
    return sums


@kernel
def _things(
    things: np.ndarray,
    boxes: np.ndarray,
    sums: np.ndarray,
    families: np.ndarray,
    shape: tuple[int, int, int],
    grain: int,
) -> int:
    """Fill in `things`, and count them.

    boxes (pieces, 5): family, left, top, right, bottom. It is overwritten.
    """
    pieces, ranks = np.empty(_MAX_PIECES, np.int64), np.zeros(len(boxes))
    count, speck = np.int64(0), 2 * grain**2 + (grain > 0)
    for p in range(len(boxes)):
        width, height = boxes[p, 3] - boxes[p, 1] + 1, boxes[p, 4] - boxes[p, 2] + 1
        scenery = width > 0.75 * shape[1] or width * height > 0.2 * shape[0] * shape[1]
        blends = sums[p, _BLENDING] >= (0.6 if sums[p, _PIXELS] <= speck else 0.25) * sums[p, _ENDS]
        if count < _MAX_PIECES and not (scenery or blends):
            family = families[boxes[p, 0]]
            leads = family.role == LEADING and sums[p, _PIXELS] >= _SPECK * family.pixels
            ranks[p] = sums[p, _PIXELS] + _LEADS * leads - p / len(boxes)
            pieces[count] = p
            count += 1

    roots, stacks = count, grain > 0 and shape[2] == 1
    sprawl = _SPRAWLS * max(shape[0], shape[1]) if grain else np.inf
    for _ in range(2):  # a sprite that has grown by its trim may now reach more of its own
        roots = _attach(pieces[:roots], ranks, boxes, sums, families, stacks, sprawl)

    specks = np.zeros(len(families), np.int64)
    for p in pieces[:roots]:
        specks[boxes[p, 0]] += sums[p, _PIXELS] <= speck
    if specks.sum() > _DUST:
        count, roots = roots, np.int64(0)
        for p in pieces[:count]:
            pieces[roots] = p
            roots += sums[p, _PIXELS] > speck or specks[boxes[p, 0]] < 3

    n = np.int64(0)
    for p in pieces[:roots]:
        larger = 0
        for q in pieces[: roots if roots > MAX_DETECTIONS else 0]:
            larger += (sums[q, _PIXELS], p) > (sums[p, _PIXELS], q)
        if larger < MAX_DETECTIONS:
            _describe(things, n, boxes[p], sums[p])
            n += 1
    return int(n)


@kernel
def _attach(
    pieces: np.ndarray,
    ranks: np.ndarray,
    boxes: np.ndarray,
    sums: np.ndarray,
    families: np.ndarray,
    stacks: bool,
    sprawl: float,
) -> int:
    """Give each piece to the highest in rank that may have it.

    Going to one alone, a piece never joins two sprites. Those that remain move to the front
    of `pieces`. Returns their number.
    """
    owner, stray = np.empty(len(boxes), np.int64), np.zeros(len(boxes), np.bool_)
    for p in pieces:
        owner[p] = p
    for i in range(len(pieces)):
        for j in range(i + 1, len(pieces)):
            p, q = pieces[i], pieces[j]
            if boxes[q, 2] > boxes[p, 4] + REACH or boxes[p, 2] > boxes[q, 4] + REACH:
                continue
            if boxes[q, 1] > boxes[p, 3] + REACH or boxes[p, 1] > boxes[q, 3] + REACH:
                continue
            p, q = (p, q) if ranks[p] < ranks[q] else (q, p)
            low, high = families[boxes[p, 0]], families[boxes[q, 0]]
            trim = ranks[p] < _LEADS - 1 and (low.role != UNSEEN or high.role != LEADING)
            if stacks and _is_stack(boxes, p, q) and ranks[q] > ranks[owner[p]]:
                owner[p] = q
                continue
            if not (trim or low.bonds[boxes[q, 0]]) or _surrounds(boxes, sums, p, q, sprawl):
                continue
            across = max(boxes[q, 1] - boxes[p, 1], boxes[p, 3] - boxes[q, 3])
            down = max(boxes[q, 2] - boxes[p, 2], boxes[p, 4] - boxes[q, 4])
            beside = boxes[p, 1] > boxes[q, 3] or boxes[q, 1] > boxes[p, 3]
            beside |= boxes[p, 2] > boxes[q, 4] or boxes[q, 2] > boxes[p, 4]
            half = beside and low.bonds[boxes[q, 0]] and boxes[p, 0] != boxes[q, 0]
            half = half and sums[p, _PIXELS] > _SPECK * sums[q, _PIXELS]  # as a body is to a head
            if (min(across, down) if half else max(across, down)) > _OVERHANG:
                stray[p] |= low.role == TRIM and not _is_limb(boxes, sums, p, q)
            elif ranks[q] > ranks[owner[p]]:
                owner[p] = q
    roots = 0
    for p in pieces:
        root = p
        while owner[root] != root:
            root = owner[root]
        if root == p:
            pieces[roots] = p
            roots += not stray[p]
            continue
        for column in range(_ENDS):
            sums[root, column] += sums[p, column]
        sums[root, _INKS] = np.int64(sums[root, _INKS]) | np.int64(sums[p, _INKS])
        for side in (1, 2):
            boxes[root, side] = min(boxes[root, side], boxes[p, side])
            boxes[root, side + 2] = max(boxes[root, side + 2], boxes[p, side + 2])
    return roots


@leaf
def _surrounds(boxes: np.ndarray, sums: np.ndarray, p: int, q: int, sprawl: float) -> bool:
    """Whether q is large and mostly empty, as a ledge with a crate is, and p is small beside it."""
    width, height = boxes[q, 3] - boxes[q, 1] + 1, boxes[q, 4] - boxes[q, 2] + 1
    side = max(boxes[p, 3] - boxes[p, 1], boxes[p, 4] - boxes[p, 2]) + 1
    hollow = sums[q, _PIXELS] < _HOLLOW * width * height
    return bool(hollow and max(width, height) > max(sprawl, 3 * side) and sums[p, _PIXELS] > 8)


@leaf
def _is_stack(boxes: np.ndarray, p: int, q: int) -> bool:
    """Whether two pieces lie flush, one on the other: a palette's sprites are coloured by rows."""
    flush = abs(boxes[p, 1] - boxes[q, 1]) + abs(boxes[p, 3] - boxes[q, 3]) <= 1
    gap = max(boxes[p, 2] - boxes[q, 4], boxes[q, 2] - boxes[p, 4])
    return bool(flush and gap == 1)


@leaf
def _is_limb(boxes: np.ndarray, sums: np.ndarray, p: int, q: int) -> bool:
    """Whether piece p is a large part that sticks out of q, as a pole or a barrel does."""
    shared = 1.0  # of q's box
    for side in (1, 2):
        low, high = max(boxes[p, side], boxes[q, side]), min(boxes[p, side + 2], boxes[q, side + 2])
        shared *= max(high - low + 1, 0) / (boxes[q, side + 2] - boxes[q, side] + 1)
    return bool(shared < 0.5 and sums[p, _PIXELS] > _SPECK * sums[q, _PIXELS])


@leaf
def _describe(things: np.ndarray, n: int, box: np.ndarray, sums: np.ndarray) -> None:
    things[n] = _BLANK[0]
    thing, pixels = things[n], sums[_PIXELS]
    thing.family, thing.x, thing.y, thing.inks = box[0], box[1], box[2], sums[_INKS]
    thing.width, thing.height = box[3] - box[1] + 1, box[4] - box[2] + 1
    x, y = sums[_X] / pixels, sums[_Y] / pixels
    across, down = (x - thing.x) / thing.width - 0.5, (y - thing.y) / thing.height - 0.5
    thing.shape[0] = np.log(thing.height + 2) / 0.35
    thing.shape[1] = np.log(thing.width + 2) / 0.35
    thing.shape[2] = np.log(pixels + 6) / 0.45
    thing.shape[3] = np.sqrt(sums[_XX] / pixels - x * x) / thing.width / 0.06
    thing.shape[4] = np.sqrt(sums[_YY] / pixels - y * y) / thing.height / 0.06
    thing.shape[5] = down / 0.12
    thing.lean = 4 + int(across > _LEAN) - int(across < -_LEAN)
    thing.lean += 3 * (int(down > _LEAN) - int(down < -_LEAN))
    thing.slant = min(max((sums[_XY] / pixels - x * y) / (sums[_YY] / pixels - y * y), -0.6), 0.6)
