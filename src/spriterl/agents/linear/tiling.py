"""A screen is cut into blocks, each of which holds some colours.

Which cells hold which colours is written as *strips*: an (n, 3) int64 array with a row
(colour, block row, mask) for each colour in each row of blocks, sorted. Bit c of the mask
stands for block column c.
"""

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from spriterl.core.errors import SpriterlError
from spriterl.core.kernels import kernel

MAX_BLOCKS = 63  # along either side; a row of blocks must fit one mask
_COLOUR_BITS = np.uint64(0xFEFEFEFEFEFEFEFE)  # a palette byte's lowest bit is not colour


class Tiling:
    """Blocks have `width` × `height` pixels. Those at the right and lower edge may be smaller."""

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

    def strips(self, screen: np.ndarray, background: np.ndarray) -> np.ndarray:
        """Give the colours in each block, not counting pixels that show the background."""
        if self._padding:
            screen, background = np.pad([screen, background], ((0, 0), (0, 0), (0, self._padding)))
        return _strips(self._masks, screen, background, self._bits, self.height)

    def strips_of_boxes(self, boxes: np.ndarray) -> np.ndarray:
        """Give the strips of the centres of boxes, which are (colour, left, top, right, bottom)."""
        return _strips_of_boxes(self._masks, boxes, self._bits, self.height)

    def ids(self, strips: np.ndarray) -> np.ndarray:
        """An id for each colour in each block: (colour × rows + row) × columns + column."""
        return block_ids(strips, self.rows, self.columns)

    def describe(self, index: int) -> str:
        colour, row, column = np.unravel_index(index, (self.colours, self.rows, self.columns))
        return f"colour {colour} in the block at column {column}, row {row}"


@kernel
def _strips(
    masks: np.ndarray,
    screen: np.ndarray,
    background: np.ndarray,
    bits: np.ndarray,
    height: int,
) -> np.ndarray:
    """Screens are read as words of eight pixels, so most background is passed a word at a time.

    masks: (colours, block rows), all zero between calls. bits: each pixel column's bit in a mask.
    The words that differ are listed first, since a branch on each would often be guessed wrong.
    With 8 colours, the low bits of a colour are its SECAM colour.
    """
    words, behind = screen.reshape(-1).view(np.uint64), background.reshape(-1).view(np.uint64)
    across = len(bits) // 8
    top = np.uint64(masks.shape[0] - 1)
    places = np.empty(across * height, np.uint32)
    for row in range(masks.shape[1]):
        first = np.uint64(row * height * across)
        n = np.uint64(0)
        for place in range(np.uint32(min(height * across, len(words) - int(first)))):
            places[n] = place
            n += np.uint64((words[first + place] ^ behind[first + place]) & _COLOUR_BITS != 0)
        for k in range(n):
            word = words[first + places[k]]
            shown = (word ^ behind[first + places[k]]) & _COLOUR_BITS
            x = np.uint64(8) * (places[k] % np.uint32(across))
            for i in range(np.uint64(8)):
                shift = np.uint64(8) * i
                bit = bits[x + i] * (shown >> shift & np.uint64(255) != 0)
                masks[word >> shift + np.uint64(1) & top, row] |= bit
    return _drain(masks)


@kernel
def _strips_of_boxes(
    masks: np.ndarray, boxes: np.ndarray, bits: np.ndarray, height: int
) -> np.ndarray:
    for i in range(len(boxes)):
        x, y = (boxes[i, 1] + boxes[i, 3]) // 2, (boxes[i, 2] + boxes[i, 4]) // 2
        masks[boxes[i, 0], y // height] |= bits[x]
    return _drain(masks)


@kernel
def _drain(masks: np.ndarray) -> np.ndarray:
    """Give the masks that are not zero, as strips. Leave all of them zero."""
    flat = masks.ravel()
    found = np.empty(len(flat), np.uint32)
    n = np.uint64(0)
    for i in range(len(flat)):
        found[n] = i
        n += np.uint64(flat[i] != 0)
    strips = np.empty((np.int64(n), 3), np.int64)
    for i in range(len(strips)):
        strips[i, 0], strips[i, 1] = divmod(found[i], np.uint32(masks.shape[1]))
        strips[i, 2], flat[found[i]] = flat[found[i]], 0
    return strips


@kernel
def block_ids(strips: np.ndarray, rows: int, columns: int) -> np.ndarray:
    ids = np.empty(len(strips) * columns, np.int64)
    n = 0
    for i in range(len(strips)):
        first, mask = (strips[i, 0] * rows + strips[i, 1]) * columns, strips[i, 2]
        while mask:
            ids[n] = first + trailing_zeros(mask)
            mask &= mask - 1
            n += 1
    return ids[:n]
