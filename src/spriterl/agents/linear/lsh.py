"""This is locality-sensitive hashing of the screen (Bellemare et al. 2013).

The screen is written as bits. A mask picks some of them and gives each a random number. Its hash
is the sum of the numbers whose bits are on, modulo the size of its table, and the mask turns on
that one feature of the table. A pixel has one of two codes:

binary   the 7 bits of its colour; a bit's place is 7 × pixel + k
one-hot  a bit for each colour, and none for the background; the place is colour × pixels + pixel
"""

import math
from collections.abc import Sequence
from typing import Literal

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros
from pydantic import Field

from spriterl.agents.linear.screen import ScreenEncoder, ScreenSettings
from spriterl.core.errors import SpriterlError
from spriterl.core.interfaces import Sparse
from spriterl.core.kernels import kernel
from spriterl.core.settings import Count
from spriterl.core.state import State

_MAX_PIXELS = 512 * 512  # the index has 512 bytes a pixel


class LshSettings(ScreenSettings):
    fit_frames: Count = 0  # only the one-hot code removes a background
    pixel_code: Literal["one-hot", "binary"] = "binary"
    masks: int = Field(2000, ge=1, le=10_000)
    mask_bits: int = Field(1000, ge=1, le=5000)
    table_size: int = Field(50, ge=2, le=256)


class Lsh(ScreenEncoder):
    """A record is each mask's hash. Few bits are on, or change: an index leads to their masks."""

    Settings = LshSettings

    def __init__(
        self, settings: LshSettings, shape: tuple[int, ...], rng: np.random.Generator
    ) -> None:
        super().__init__(settings, shape)
        if math.prod(shape) > _MAX_PIXELS:
            raise SpriterlError(f"lsh takes screens of up to {_MAX_PIXELS:,} pixels, not {shape}")
        self._table_size = settings.table_size
        self._firsts = settings.table_size * np.arange(settings.masks)
        self.size = settings.masks * settings.table_size
        self._binary = settings.pixel_code == "binary"
        self._bit_count = (7 if self._binary else 128) * math.prod(shape)
        picks = min(settings.mask_bits, self._bit_count)
        bits = [rng.choice(self._bit_count, picks, replace=False) for _ in range(settings.masks)]
        numbers = rng.integers(settings.table_size, size=(settings.masks, picks), dtype=np.uint8)
        self._use(np.array(bits, np.uint32), numbers)

    def _use(self, bits: np.ndarray, numbers: np.ndarray) -> None:
        """Both are (masks, mask_bits)."""
        self._bits, self._numbers = bits, numbers
        self._starts, self._entries = _index(bits, numbers, self._bit_count)
        self._known = np.zeros(self.shape, np.uint8), np.zeros(len(bits), np.uint32)
        """The next screen's sums are quickly found from any screen and its sums."""

    def observe(self, view: np.ndarray) -> np.ndarray:
        if self._binary:
            sums = _changed_sums(view, *self._known, self._starts, self._entries)
            self._known = view.copy(), sums
        else:
            sums = _sums(view, self.behind(view), self._starts, self._entries, len(self._bits))
        return (sums % self._table_size).astype(np.uint8)

    def features(self, records: Sequence[np.ndarray]) -> Sparse:
        return Sparse(self._firsts + records[-1])

    def describe(self, index: int) -> str:
        return "random mask {} hashes the screen to {}".format(*divmod(index, self._table_size))

    def state(self) -> State:
        """The masks are stored, since another NumPy may draw others from the same seed."""
        return super().state() | {"bits": self._bits, "numbers": self._numbers}

    def restore(self, state: State) -> None:
        super().restore(state)
        if state["bits"].shape != self._bits.shape or state["bits"].max() >= self._bit_count:
            raise ValueError("the masks are for other settings")
        self._use(state["bits"], state["numbers"])


@kernel
def _index(bits: np.ndarray, numbers: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """entries[starts[bit] : starts[bit + 1]] hold 256 × mask + number, for each mask of the bit."""
    starts = np.zeros(count + 1, np.uint32)
    for bit in bits.flat:
        starts[bit] += 1
    for bit in range(count):
        starts[bit + 1] += starts[bit]
    entries = np.empty(bits.size, np.uint32)
    for mask, k in np.ndindex(*bits.shape):
        starts[bits[mask, k]] -= 1
        entries[starts[bits[mask, k]]] = 256 * mask + numbers[mask, k]
    return starts, entries


@kernel
def _sums(
    screen: np.ndarray, background: np.ndarray, starts: np.ndarray, entries: np.ndarray, masks: int
) -> np.ndarray:
    """The bits of a run of one colour are neighbours, so their entries are too."""
    pixels, behind = screen.ravel(), background.ravel()
    sums = np.zeros(masks, np.uint32)
    i = 0
    while i < len(pixels):
        first, colour = i, pixels[i] >> 1
        while i < len(pixels) and pixels[i] >> 1 == colour != behind[i] >> 1:
            i += 1
        if i == first:
            i += 1
            continue
        for k in range(starts[colour * len(pixels) + first], starts[colour * len(pixels) + i]):
            sums[entries[k] >> 8] += entries[k] & 255
    return sums


@kernel
def _changed_sums(
    screen: np.ndarray, other: np.ndarray, sums: np.ndarray, starts: np.ndarray, entries: np.ndarray
) -> np.ndarray:
    """Give a screen's sums in the binary code, from the `sums` of an `other` screen."""
    pixels, others, sums = screen.ravel(), other.ravel(), sums.copy()
    for i in range(len(pixels)):
        changed = np.int64(pixels[i] ^ others[i]) >> 1
        while changed:
            bit = trailing_zeros(changed)
            changed &= changed - 1
            sign = 1 if pixels[i] >> bit + 1 & 1 else -1
            for k in range(starts[7 * i + bit], starts[7 * i + bit + 1]):
                sums[entries[k] >> 8] += sign * (entries[k] & 255)
    return sums
