"""A screen with the sprites that only the frame before it drew."""

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from spriterl.core.kernels import kernel, leaf

_REACH = 10  # pixels: a colour that is still this near has only moved


@kernel
def pooled(previous: np.ndarray, current: np.ndarray) -> np.ndarray:
    """`current`, and each run of `previous` whose colour it has nowhere near.

    A maximum of the two would smear all that moves, and thin what is darker than its background.
    The width divides by 8, and is at most 512.
    """
    screen, old, new = current.copy(), previous.view(np.uint64), current.view(np.uint64)
    for y in range(len(screen)):
        colour, gone, end = -1, False, -1  # of the last run
        changed = np.uint64(0)  # a bit for each word
        for word in range(np.uint64(old.shape[1])):
            changed |= np.uint64(old[y, word] != new[y, word]) << word
        while changed:
            left = 8 * np.int64(trailing_zeros(changed))
            changed &= changed - np.uint64(1)
            for x in range(left, left + 8):
                if previous[y, x] == current[y, x]:
                    continue
                if previous[y, x] != colour or x != end:
                    colour = previous[y, x]
                    gone = not _is_near(current, colour, y, x)
                screen[y, x], end = colour if gone else current[y, x], x + 1
    return screen


@leaf
def _is_near(screen: np.ndarray, colour: int, y: int, x: int) -> bool:
    left, right = max(x - _REACH, 0), min(x + _REACH + 1, screen.shape[1])
    for step in range(2 * _REACH + 1):
        row = y + (step + 1) // 2 * (1 - 2 * (step % 2))  # the nearest rows first
        if 0 <= row < len(screen):
            for column in range(left, right):
                if screen[row, column] == colour:
                    return True
    return False
