"""The foreground's runs become detections: pieces of one family, with their trim attached."""

from typing import NamedTuple

import numpy as np

from spriterl.core.kernels import kernel, leaf
from spriterl.perception.blobs import blobs_of
from spriterl.perception.finder.detections import DETECTION, INK_BITS, MAX_DETECTIONS
from spriterl.perception.finder.families import LEADING, REACH, TRIM, UNSEEN
from spriterl.perception.finder.inks import ink_at
from spriterl.perception.finder.template_search import paint

WIDEST, LARGEST = 0.75, 0.2  # of the picture's width and area: a piece beyond these is scenery
_MAX_PIECES = 384
_SPECK = 0.25  # of its family's usual pixels: a smaller piece is trim
_OVERHANG = 6  # pixels; trim that reaches further belongs to several sprites, and is left out
_LEADS = 1e6  # added to the rank of a piece that is not trim
_DUST = 6  # specks in a picture
_HOLLOW = 0.5  # of its box: a piece with fewer pixels is mostly empty
_LEAN = 0.025  # of the box
_PIXELS, _X, _Y, _XX, _YY, _XY, _ENDS, _BLENDING, _INKS = range(9)
_BLANK = np.zeros(1, DETECTION)


class PieceRules(NamedTuple):
    speck: int  # pixels: a piece with no more may be dust
    stacks: bool  # whether pieces that lie flush, one on the other, are one sprite
    sprawl: float  # pixels: a hollow piece that is longer takes in no small one


@kernel
def find_detections(
    detections: np.ndarray,
    runs: np.ndarray,
    picture: np.ndarray,
    ground: np.ndarray,
    families: np.ndarray,
    marks: np.ndarray,
    rules: tuple[int, bool, float],
) -> int:
    """Fill in `detections`, and `marks` unless it is empty, and return the number of detections.

    They are the largest, in reading order. `runs` is overwritten, and `rules` are `PieceRules`.
    """
    if len(marks):
        paint(marks, runs)
    traits = _prepare(runs, picture, ground, families)
    boxes, runs = blobs_of(runs, picture.shape[1], REACH)
    sums = _moments(runs, traits, len(boxes))
    return _assemble(detections, boxes, sums, families, picture.shape, PieceRules(*rules))


@kernel
def _prepare(
    runs: np.ndarray, picture: np.ndarray, ground: np.ndarray, families: np.ndarray
) -> np.ndarray:
    """Turn inks into families. Return each run's ink, and how many of its ends go on as ground."""
    traits = np.zeros((len(runs), 2), np.int64)
    for n in range(len(runs)):
        ink, y = runs[n, 0], runs[n, 1]
        runs[n, 0], traits[n, 0] = families[ink].family, ink
        if not ground[ink]:
            continue
        for x in (runs[n, 2] - 1, runs[n, 3] + 1):
            traits[n, 1] += 0 <= x < picture.shape[1] and ink_at(picture, y, x) == ink
    return traits


@kernel
def _moments(runs: np.ndarray, traits: np.ndarray, pieces: int) -> np.ndarray:
    """Return each piece's sums over its pixels of 1, x, y, x², y² and xy, its ends and its inks."""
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
        sums[piece, _BLENDING] += traits[n, 1]
        sums[piece, _INKS] = np.int64(sums[piece, _INKS]) | 1 << traits[n, 0] % INK_BITS
    return sums


@kernel
def _assemble(
    detections: np.ndarray,
    boxes: np.ndarray,
    sums: np.ndarray,
    families: np.ndarray,
    shape: tuple[int, int, int],
    rules: PieceRules,
) -> int:
    """Fill in `detections`, and count them. It overwrites `boxes`, which are as in `Blobs`."""
    pieces, ranks = np.empty(_MAX_PIECES, np.int64), np.zeros(len(boxes))
    count, speck = 0, rules.speck
    for p in range(len(boxes)):
        width, height = boxes[p, 3] - boxes[p, 1] + 1, boxes[p, 4] - boxes[p, 2] + 1
        scenery = width > WIDEST * shape[1] or width * height > LARGEST * shape[0] * shape[1]
        blends = sums[p, _BLENDING] >= (0.6 if sums[p, _PIXELS] <= speck else 0.25) * sums[p, _ENDS]
        if count < _MAX_PIECES and not (scenery or blends):
            family = families[boxes[p, 0]]
            leads = family.role == LEADING and sums[p, _PIXELS] >= _SPECK * family.pixels
            ranks[p] = sums[p, _PIXELS] + (_LEADS if leads else 0) - p / len(boxes)
            pieces[count] = p
            count += 1

    roots = count
    for _ in range(2):  # a sprite that has grown by its trim may now reach more of its own
        roots = _attach(pieces[:roots], ranks, boxes, sums, families, rules)

    specks = np.zeros(len(families), np.int64)
    for p in pieces[:roots]:
        specks[boxes[p, 0]] += sums[p, _PIXELS] <= speck
    if specks.sum() > _DUST:
        count, roots = roots, 0
        for p in pieces[:count]:
            pieces[roots] = p
            roots += sums[p, _PIXELS] > speck or specks[boxes[p, 0]] < 3

    n = 0
    for p in pieces[:roots]:
        larger = 0
        if roots > MAX_DETECTIONS:
            for q in pieces[:roots]:
                larger += (sums[q, _PIXELS], p) > (sums[p, _PIXELS], q)
        if larger < MAX_DETECTIONS:
            _describe(detections, n, boxes[p], sums[p])
            n += 1
    return int(n)


@kernel
def _attach(
    pieces: np.ndarray,
    ranks: np.ndarray,
    boxes: np.ndarray,
    sums: np.ndarray,
    families: np.ndarray,
    rules: PieceRules,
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
            if rules.stacks and _is_stack(boxes, p, q) and ranks[q] > ranks[owner[p]]:
                owner[p] = q
                continue
            bonded = low.bonds[boxes[q, 0]]
            if not (trim or bonded) or _surrounds(boxes, sums, p, q, rules.sprawl):
                continue
            across = max(boxes[q, 1] - boxes[p, 1], boxes[p, 3] - boxes[q, 3])
            down = max(boxes[q, 2] - boxes[p, 2], boxes[p, 4] - boxes[q, 4])
            beside = boxes[p, 1] > boxes[q, 3] or boxes[q, 1] > boxes[p, 3]
            beside |= boxes[p, 2] > boxes[q, 4] or boxes[q, 2] > boxes[p, 4]
            half = beside and bonded and boxes[p, 0] != boxes[q, 0]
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
    """Tell if q is large and mostly empty, as a ledge with a crate is, and p is small beside it."""
    width, height = boxes[q, 3] - boxes[q, 1] + 1, boxes[q, 4] - boxes[q, 2] + 1
    side = max(boxes[p, 3] - boxes[p, 1], boxes[p, 4] - boxes[p, 2]) + 1
    hollow = sums[q, _PIXELS] < _HOLLOW * width * height
    return bool(hollow and max(width, height) > max(sprawl, 3 * side) and sums[p, _PIXELS] > 8)


@leaf
def _is_stack(boxes: np.ndarray, p: int, q: int) -> bool:
    """Tell if one piece lies flush on the other: a palette's sprites are coloured by rows."""
    flush = abs(boxes[p, 1] - boxes[q, 1]) + abs(boxes[p, 3] - boxes[q, 3]) <= 1
    gap = max(boxes[p, 2] - boxes[q, 4], boxes[q, 2] - boxes[p, 4])
    return bool(flush and gap == 1)


@leaf
def _is_limb(boxes: np.ndarray, sums: np.ndarray, p: int, q: int) -> bool:
    """Tell if piece p is a large part that sticks out of q, as a pole or a barrel does."""
    shared = 1.0  # of q's box
    for side in (1, 2):
        low, high = max(boxes[p, side], boxes[q, side]), min(boxes[p, side + 2], boxes[q, side + 2])
        shared *= max(high - low + 1, 0) / (boxes[q, side + 2] - boxes[q, side] + 1)
    return bool(shared < 0.5 and sums[p, _PIXELS] > _SPECK * sums[q, _PIXELS])


@leaf
def _describe(detections: np.ndarray, n: int, box: np.ndarray, sums: np.ndarray) -> None:
    detections[n] = _BLANK[0]
    own, pixels = detections[n], sums[_PIXELS]
    own.family, own.x, own.y, own.inks = box[0], box[1], box[2], sums[_INKS]
    own.width, own.height = box[3] - box[1] + 1, box[4] - box[2] + 1
    x, y = sums[_X] / pixels, sums[_Y] / pixels
    across, down = (x - own.x) / own.width - 0.5, (y - own.y) / own.height - 0.5
    own.shape[0] = np.log(own.height + 2) / 0.35
    own.shape[1] = np.log(own.width + 2) / 0.35
    own.shape[2] = np.log(pixels + 6) / 0.45
    own.shape[3] = np.sqrt(sums[_XX] / pixels - x * x) / own.width / 0.06
    own.shape[4] = np.sqrt(sums[_YY] / pixels - y * y) / own.height / 0.06
    own.shape[5] = down / 0.12
    own.lean = 4 + int(across > _LEAN) - int(across < -_LEAN)
    own.lean += 3 * (int(down > _LEAN) - int(down < -_LEAN))
    own.slant = min(max((sums[_XY] / pixels - x * y) / (sums[_YY] / pixels - y * y), -0.6), 0.6)
