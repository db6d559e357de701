"""The index gives a feature its row in a table of embeddings, or of weights, when first seen."""

from math import prod

import numpy as np

from spriterl.core.kernels import kernel

_LINE = 64  # bytes
_PAGE_BITS = 4
_PAGE = 1 << _PAGE_BITS
_BATCH = 1 << 16  # ids claimed at a time on a restore, so that the room kept for them is small
NO_LIMIT = 1 << 32

IndexArrays = tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]
"""Kernels take an index as these arrays:

directory  (slots, 2) int64: id >> 4, and its page; page 0 marks a free slot
pages      (pages, 16) uint32: rows; page 0 stays empty
owners     (rows,) int64: each row's id
used       (2,) int64: the numbers of rows and of pages
"""


def grown(array: np.ndarray, length: int) -> np.ndarray:
    """Give `array`, or a copy with zeros added so that it has at least `length` rows."""
    if length <= len(array):
        return array
    shape = (max(length, 2 * len(array)), *array.shape[1:])
    memory = np.zeros(prod(shape) * array.itemsize + _LINE, np.uint8)
    start = -memory.ctypes.data % _LINE  # so that no row straddles more cache lines than it must
    larger = memory[start : start - _LINE].view(array.dtype).reshape(shape)
    larger[: len(array)] = array
    return larger


class EmbeddingIndex:
    """It maps any int64 ids to rows 1, 2, 3, …, exactly and for good. Row 0 means "not seen".

    Neighbouring ids tend to be on together, so they share a page: one cache line of 16 rows.
    A hash table with linear probing leads to the pages.
    """

    def __init__(self) -> None:
        self.arrays: IndexArrays = (
            np.zeros((2, 2), np.int64),
            np.zeros((1, _PAGE), np.uint32),
            np.full(1, -1, np.int64),
            np.ones(2, np.int64),
        )

    @property
    def rows(self) -> int:
        """This is one more than the highest row."""
        return self.arrays[3].item(0)

    def claim(self, ids: np.ndarray, limit: int = NO_LIMIT) -> np.ndarray:
        """Give the ids' rows. New ids get new ones, in order, while `rows` < `limit`."""
        rows = find_rows(self.arrays, ids)
        new = min(len(rows) - int(np.count_nonzero(rows)), limit - self.rows)
        if new > 0:
            self.reserve(new)
            fill_rows(self.arrays, ids, rows, limit)
        return rows

    def reserve(self, new: int) -> int:
        """Make room for so many new rows, and say how many there is room for."""
        directory, pages, owners, used = self.arrays
        rows, filled = used.tolist()
        if filled + new > len(pages):  # each row may need a page
            pages = grown(pages, filled + new)
            directory = _rehash(directory, 1 << (2 * len(pages)).bit_length())
        owners = grown(owners, rows + new)
        self.arrays = (directory, pages, owners, used)
        return min(len(pages) - filled, len(owners) - rows)

    def ids(self, first: int = 1) -> np.ndarray:
        """Give the id of each row from the `first` on. Row 0 has −1."""
        return self.arrays[2][first : self.rows]

    def restore(self, ids: np.ndarray) -> None:
        """Give a new index the rows that `ids()` listed."""
        for start in range(0, len(ids), _BATCH):
            self.claim(ids[start : start + _BATCH])


@kernel
def _home(key: int, length: int) -> np.uint64:
    """Give the first slot to try for a key. The directory's length is a power of two."""
    return np.uint64(key) * np.uint64(0x9E3779B97F4A7C15) >> np.uint64(32) & np.uint64(length - 1)


@kernel
def _slot(directory: np.ndarray, key: int) -> np.uint64:
    """Find where the key is, or the free slot where it belongs."""
    slot = _home(key, len(directory))
    while directory[slot, 0] != key and directory[slot, 1] != 0:
        slot = slot + np.uint64(1) & np.uint64(len(directory) - 1)
    return slot


@kernel
def find_rows(index: IndexArrays, ids: np.ndarray) -> np.ndarray:
    directory, pages, _, _ = index
    rows = np.empty(len(ids), np.uint32)
    for i in range(len(ids)):
        key = ids[i] >> _PAGE_BITS
        slot = _home(key, len(directory))
        if directory[slot, 0] != key:  # seldom, so the usual case is spared the call
            slot = _slot(directory, key)
        rows[i] = pages[np.uint64(directory[slot, 1]), ids[i] & _PAGE - 1]
    return rows


@kernel
def fill_rows(index: IndexArrays, ids: np.ndarray, rows: np.ndarray, limit: int) -> None:
    """Put new rows where `find_rows` gave 0, up to the limit. Room must have been reserved."""
    directory, pages, owners, used = index
    for i in range(len(ids)):
        if rows[i] == 0:
            key, place = ids[i] >> _PAGE_BITS, ids[i] & _PAGE - 1
            slot = _slot(directory, key)
            if directory[slot, 1] == 0 and used[0] < limit:
                directory[slot, 0], directory[slot, 1] = key, used[1]
                used[1] += 1
            page = directory[slot, 1]
            if pages[page, place] == 0 and used[0] < limit:
                pages[page, place], owners[used[0]] = used[0], ids[i]
                used[0] += 1
            rows[i] = pages[page, place]


@kernel
def _rehash(directory: np.ndarray, length: int) -> np.ndarray:
    larger = np.zeros((length, 2), np.int64)
    for old in range(len(directory)):
        key, page = directory[old, 0], directory[old, 1]
        if page:
            slot = _slot(larger, key)
            larger[slot, 0], larger[slot, 1] = key, page
    return larger
