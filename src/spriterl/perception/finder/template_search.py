"""Patches of 3 × 3 vote for the places where templates lie in a frame, hidden in part or not.

Frames and templates are in *marks*: 0 for the background, an ink's number plus one, or TAKEN where
a template has been laid. A frame has a margin of SIDE. `Templates` describes `inks` and `table`.
"""

import numpy as np

from spriterl.core.kernels import kernel, leaf

SIDE = 32
TAKEN = 255
PLACES = 4  # in which a look must be seen to become a template
IN_VIEW = 0.2  # of a template's pixels must show
SLOT = np.dtype(
    [(n, "i8") for n in ("family", "width", "height", "pixels", "seen", "x", "y", "when")]
)
"""A slot's look has been `seen` in so many places, of which the last was `x`, `y`, at `when`."""
_PIXELS_A_VOTE = 80  # a larger template needs more patches before it is tried
_MAX_GUESSES = 512
_BITS = 12  # of a hash
_MIX = np.uint64(0x9E3779B97F4A7C15)


def blank_marks(shape: tuple[int, ...]) -> np.ndarray:
    """Make room for a picture's marks. The margin stays taken: a sprite may be off the screen."""
    return np.full((shape[0] + 2 * SIDE, shape[1] + 2 * SIDE), TAKEN, np.uint8)


@leaf
def paint(marks: np.ndarray, runs: np.ndarray) -> None:
    """Put a frame's foreground in the place of the last one's."""
    for y in range(np.uint64(SIDE), np.uint64(len(marks) - SIDE)):
        for x in range(np.uint64(SIDE), np.uint64(marks.shape[1] - SIDE)):
            marks[y, x] = 0
    for n in range(len(runs)):
        for x in range(runs[n, 2], runs[n, 3] + 1):
            marks[runs[n, 1] + SIDE, x + SIDE] = runs[n, 0] + 1


@leaf
def _patch(marks: np.ndarray, y: int, x: int) -> int:
    """Return the 3 × 3 marks around a pixel as one number, or 0 if they have under three inks."""
    key = seen = 0
    for row in range(y - 1, y + 2):
        for column in range(x - 1, x + 2):
            mark = int(np.int64(marks[row, column] & 31))
            key, seen = key << 5 | mark, seen | 1 << mark
    seen &= (1 << 31) - 2
    seen &= seen - 1
    return key if seen & seen - 1 else 0


@leaf
def _bucket(number: int) -> int:
    return int(np.int64(np.uint64(number) * _MIX >> np.uint64(64 - _BITS)))


def patch_index(inks: np.ndarray, table: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the templates' patches as rows of bucket, patch, slot, y, x; and buckets' starts."""
    patches = _patches(inks, table)
    patches = patches[np.argsort(patches[:, 0].astype(np.int16), kind="stable")]
    return patches, np.searchsorted(patches[:, 0], np.arange(2**_BITS + 1))


@kernel
def _patches(inks: np.ndarray, table: np.ndarray) -> np.ndarray:
    patches, n = np.empty((len(inks) * SIDE * SIDE, 5), np.int64), 0
    for slot in range(len(inks)):
        if table[slot].seen != PLACES:
            continue
        for y in range(1, table[slot].height - 1):
            for x in range(1, table[slot].width - 1):
                patch = _patch(inks[slot], y, x)
                if patch:
                    for column, value in enumerate((_bucket(patch), patch, slot, y, x)):
                        patches[n, column] = value
                    n += 1
    return patches[:n]


@leaf
def compare(
    marks: np.ndarray, inks: np.ndarray, table: np.ndarray, slot: int, y: int, x: int
) -> tuple[int, int]:
    """Count a template's pixels that agree with the marks at a place, and those that are taken."""
    agree = taken = np.uint16(0)
    for row in range(table[slot].height):
        for column in range(SIDE):  # a fixed length compiles to vector instructions
            ink, mark = inks[slot, row, column], marks[np.uint64(y + row), np.uint64(x + column)]
            agree = np.uint16(agree + np.uint16((ink != 0) & (mark == ink)))
            taken = np.uint16(taken + np.uint16((ink != 0) & (mark == TAKEN)))
    return int(np.int64(agree)), int(np.int64(taken))


@leaf
def take(marks: np.ndarray, inks: np.ndarray, table: np.ndarray, slot: int, y: int, x: int) -> None:
    for row in range(table[slot].height):
        for column in range(SIDE):
            taken = np.uint8(TAKEN * (inks[slot, row, column] != 0))
            marks[np.uint64(y + row), np.uint64(x + column)] |= taken


@kernel
def likely_places(
    marks: np.ndarray, inks: np.ndarray, table: np.ndarray, index: tuple[np.ndarray, np.ndarray]
) -> np.ndarray:
    """Return the slot, y and x of each template that the marks' patches vote for, best first."""
    patches, starts = index
    ballots = np.zeros((2**_BITS, 2), np.int32)  # a guess and its votes; a clash starts them anew
    guesses, shares = np.empty((_MAX_GUESSES + 1, 3), np.int64), np.empty(_MAX_GUESSES + 1)
    n = 0
    for y in range(SIDE, len(marks) - SIDE):
        for x in range(SIDE + y % 2, marks.shape[1] - SIDE, 2):
            patch = _patch(marks, y, x) if 0 < marks[np.uint64(y), np.uint64(x)] < TAKEN else 0
            if not patch:
                continue
            for at in range(starts[_bucket(patch)], starts[_bucket(patch) + 1]):
                if patches[at, 1] != patch:
                    continue
                slot, top, left = patches[at, 2], y - patches[at, 3], x - patches[at, 4]
                guess = slot << 20 | top << 10 | left
                box = _bucket(guess)
                votes = 1 + ballots[box, 1] * (ballots[box, 0] == guess)
                ballots[box, 0], ballots[box, 1] = guess, votes
                if votes != 1 + table[slot].pixels // _PIXELS_A_VOTE:
                    continue
                share = compare(marks, inks, table, slot, top, left)[0] / table[slot].pixels
                place = n
                while place and shares[place - 1] < share:
                    shares[place] = shares[place - 1]
                    for column in range(3):
                        guesses[place, column] = guesses[place - 1, column]
                    place -= 1
                guesses[place, 0], guesses[place, 1], guesses[place, 2] = slot, top, left
                shares[place], n = share, min(n + (share >= IN_VIEW), _MAX_GUESSES)
    return guesses[:n]
