"""A screen cut into blocks, and the colours that each block holds.

Which cells hold which colours is written as *strips*: an (n, 3) int64 array with a row
(colour, block row, mask) for each colour in each row of blocks, sorted. Bit c of the mask
stands for block column c.
"""

import numpy as np
from numba import njit
from numba.cpython.unsafe.numbers import trailing_zeros

from spriterl.core.errors import SpriterlError

MAX_BLOCKS = 63  # along either side; a row of blocks must fit one mask
_COLOUR_BITS = np.uint64(0xFEFEFEFEFEFEFEFE)  # a palette byte's lowest bit is not colour


class Tiling:
    """Blocks of `width` × `height` pixels. Those at the right and lower edge may be smaller."""

    def __init__(self, shape: tuple[int, ...], width: int, height: int, colours: int = 128) -> None:
        self.rows, self.columns = -(-shape[0] // height), -(-shape[1] // width)
        if max(self.rows, self.columns) > MAX_BLOCKS:
            raise SpriterlError(
                f"a screen of shape {shape} has {self.rows} × {self.columns} blocks, and the limit "
                f"is {MAX_BLOCKS} a side; use a smaller screen or larger blocks"
            )
        self.width, self.height, self.colours = width, height, colours
        self.size = colours * self.rows * self.columns
        self._padding = -shape[1] % 8
        self._bits = np.pad(1 << np.arange(shape[1]) // width, (0, self._padding))
        self._masks = np.zeros((colours, self.rows), np.int64)

    def strips(self, screen: np.ndarray, background: np.ndarray | None) -> np.ndarray:
        """The colours in each block, not counting pixels that show the background."""
        behind = None if background is None else self._words(background)
        _mark_pixels(self._masks, self._words(screen), behind, self._bits, self.height)
        return _drain(self._masks)

    def ids(self, strips: np.ndarray) -> np.ndarray:
        """An id for each colour in each block: (colour × rows + row) × columns + column."""
        return _ids(strips, self.rows, self.columns)

    def describe(self, index: int) -> str:
        colour, row, column = np.unravel_index(index, (self.colours, self.rows, self.columns))
        return f"colour {colour} in the block at column {column}, row {row}"

    def _words(self, screen: np.ndarray) -> np.ndarray:
        if self._padding:
            screen = np.pad(screen, ((0, 0), (0, self._padding)))
        return screen.view(np.uint64)


@njit(cache=True)
def _mark_pixels(
    masks: np.ndarray,
    screen: np.ndarray,
    background: np.ndarray | None,
    bits: np.ndarray,
    height: int,
) -> None:
    """Screens are words of eight pixels, so most background is passed over a word at a time.

    masks: (colours, block rows), all zero on entry. bits: each pixel column's bit in a mask.
    With 8 colours, the low bits of a colour are its SECAM colour.
    """
    top = np.uint64(masks.shape[0] - 1)
    for y in range(screen.shape[0]):
        row = np.uint64(y // height)
        for w in range(screen.shape[1]):
            word = screen[y, w]
            shown = _COLOUR_BITS
            if background is not None:
                shown &= word ^ background[y, w]
            if shown:
                for i in range(8):
                    shift = np.uint64(8 * i)
                    bit = bits[np.uint64(8 * w + i)] * (shown >> shift & np.uint64(255) != 0)
                    masks[word >> shift + np.uint64(1) & top, row] |= bit


@njit(cache=True)
def _drain(masks: np.ndarray) -> np.ndarray:
    """The masks that are not zero, as strips. Leaves all of them zero."""
    strips = np.empty((np.count_nonzero(masks), 3), np.int64)
    n = 0
    for colour in range(masks.shape[0]):
        for row in range(masks.shape[1]):
            if masks[colour, row]:
                strips[n, 0], strips[n, 1], strips[n, 2] = colour, row, masks[colour, row]
                masks[colour, row] = 0
                n += 1
    return strips


@njit(cache=True)
def _ids(strips: np.ndarray, rows: int, columns: int) -> np.ndarray:
    ids = np.empty(len(strips) * columns, np.int64)
    n = 0
    for i in range(len(strips)):
        first, mask = (strips[i, 0] * rows + strips[i, 1]) * columns, strips[i, 2]
        while mask:
            ids[n] = first + trailing_zeros(mask)
            mask &= mask - 1
            n += 1
    return ids[:n]
