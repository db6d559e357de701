"""The moving end of a long object, such as a snake's head, is detected on its own.

An ink has an end if its fresh pixels are one square block, next to the block before, that goes in
any direction and is only a part of what has that ink.
"""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from spriterl.core.kernels import kernel
from spriterl.perception.finder.families import LEADING
from spriterl.perception.finder.inks import INKS

END = INKS - 1  # the ink that an end is given
_STEADY = 0.7  # of the steps with fresh pixels
_FEWEST = 20  # steps


def find_long_ink(foregrounds: Sequence[np.ndarray], shape: tuple[int, ...]) -> int:
    """Return the ink that has an end, or -1, from the runs of consecutive pictures."""
    blocks = np.reshape([_fresh(*two, *shape[:2]) for two in pairwise(foregrounds)], (-1, INKS, 6))
    for ink in np.flatnonzero((blocks[..., 4] > 0).sum(0) >= _FEWEST):
        left, top, right, bottom, fresh, pixels = blocks[blocks[:, ink, 4] > 0, ink].T
        width, height = right - left + 1, bottom - top + 1
        side = np.median(width)
        square = (abs(width - side) <= side // 4) & (abs(height - side) <= side // 4)
        block = square & (2 * fresh > side**2) & (pixels > 1.5 * fresh)
        across, down = abs(np.diff(left)), abs(np.diff(top))
        steps = block[1:] & (across * down == 0) & (abs(across + down - side) <= side / 3)
        # The block after a meal or a restart has no block before it, and does not count against.
        steady = block.mean() > _STEADY and steps.sum() > _STEADY * (block[1:] & block[:-1]).sum()
        if steady and 0.1 < (across[steps] > 0).mean() < 0.9:
            return int(ink)
    return -1


def set_apart(families: np.ndarray) -> None:
    """An end is always found with its body, which would make them one sprite."""
    families["family"][families["family"] == END] = np.flatnonzero(families["family"] == END)[0]
    families["family"][END], families["role"][END], families["pixels"][END] = END, LEADING, 0
    families["bonds"][END] = families["bonds"][:, END] = False


@kernel
def _fresh(before: np.ndarray, runs: np.ndarray, height: int, width: int) -> np.ndarray:
    """Return each ink's row: the box of its fresh pixels, their number, and that of all of them."""
    inks, blocks = np.zeros((height, width), np.uint8), np.zeros((INKS, 6), np.int32)
    for n in range(len(before)):
        for x in range(before[n, 2], before[n, 3] + 1):
            inks[before[n, 1], x] = before[n, 0] + 1
    for n in range(len(runs)):
        y, block = runs[n, 1], blocks[runs[n, 0]]
        for x in range(runs[n, 2], runs[n, 3] + 1):
            block[5] += 1
            if inks[y, x] != runs[n, 0] + 1:
                if not block[4]:
                    block[0], block[1] = x, y
                block[0], block[2], block[3] = min(block[0], x), max(block[2], x), y
                block[4] += 1
    return blocks


@kernel
def mark_ends(runs: np.ndarray, ink: int, times: np.ndarray, clock: np.ndarray) -> np.ndarray:
    """Return the runs, with the pixels of `ink` that were the last to come given the ink END.

    times  (H, W, 2) int32: the step at which a pixel last had the ink, and since which it has
    clock  the step, from 1, and the last step with fresh pixels
    """
    clock[0] += 1
    now, pixels = clock[0], 0
    for n in range(len(runs)):
        for x in range(runs[n, 2], runs[n, 3] + 1 if runs[n, 0] == ink else 0):
            time = times[runs[n, 1], x]
            if time[0] != now - 1:
                time[1] = clock[1] = now
            time[0], pixels = now, pixels + 1
    marked, m = np.empty((len(runs) + pixels, 4), np.int64), 0
    for n in range(len(runs)):
        own, y, left, right = runs[n, 0], runs[n, 1], runs[n, 2], runs[n, 3]
        for x in range(left, right + 1 if own == ink else left + 1):
            label = END if own == ink and 1 < times[y, x, 1] == clock[1] else own
            if x == left or marked[m - 1, 0] != label:
                marked[m, 0], marked[m, 1], marked[m, 2] = label, y, x
                m += 1
            marked[m - 1, 3] = x if own == ink else right
    return marked[:m]
