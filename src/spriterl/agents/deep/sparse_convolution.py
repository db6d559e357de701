"""This convolution costs in proportion to the numbers that are not zero, on one CPU core.

Arrays are channels-last and contiguous. Weights are (side, side, channels, filters), so that each
number of the input adds its multiple of one row of them.
"""

import math
from typing import NamedTuple, Self

import numpy as np
import torch
from numba.cpython.unsafe.numbers import trailing_zeros

from spriterl.core.kernels import kernel, leaf
from spriterl.rl.simd import add_times, differing, dot, filled, larger, load_row, store_row


class Geometry(NamedTuple):
    """This has the input's size, the kernel's, and the output's. Outside the input is zero."""

    height: int
    width: int
    channels: int
    side: int
    stride: int
    padding: int
    rows: int
    columns: int


class Input(NamedTuple):
    """A batch stands for `gain` × (`values` − `usual`), with a bit for each nonzero."""

    values: np.ndarray
    usual: np.ndarray | None
    gain: float
    bits: np.ndarray

    @classmethod
    def of(cls, values: np.ndarray, usual: np.ndarray | None = None, gain: float = 1.0) -> Self:
        return cls(values, usual, gain, _bits(values, usual))


class Scratch:
    """It holds one array at a time. Fresh pages would cost more than the sums that fill them."""

    def __init__(self) -> None:
        self._memory = np.empty(0, np.float32)

    def empty(self, *shape: int) -> np.ndarray:
        if (size := math.prod(shape)) > len(self._memory):
            self._memory = torch.empty(size, dtype=torch.float32).numpy()  # starts on a cache line
        return self._memory[:size].reshape(shape)

    def zeros(self, *shape: int) -> np.ndarray:
        array = self.empty(*shape)
        array.view(np.uint8).fill(0)
        return array


class SparseConvolution:
    """It works on `weights` as they stand. A result holds until the method's next call."""

    def __init__(self, weights: np.ndarray, geometry: Geometry) -> None:
        self.weights, self._shape = weights, (geometry.rows, geometry.columns, weights.shape[-1])
        self._plan = tuple(geometry), (False,) * weights.shape[-1]
        self._overlapping = geometry.stride == 1 < geometry.side
        self._out, self._before = Scratch(), Scratch()

    def forward(self, x: Input, start: np.ndarray, floor: float = 0.0) -> np.ndarray:
        """Give max(`start` + convolution, `floor`). `start` is one row, or one a position."""
        out = self._out.empty(len(x.values), *self._shape)
        if x.usual is not None and self._overlapping:
            _pour(*self._plan, *x, self.weights, out, start, floor)
        else:
            _sweep(*self._plan, *x, self.weights, out, start, floor, _NOTHING, _NOTHING)
        return out

    def backward(self, x: Input, slopes: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, ...]:
        """From the gradient of the sums, add the weights' to `weights`, and give the other two.

        Those are the gradient of `start`, by position, and of the input where it is not zero. The
        second is empty for an input that has a `usual`.
        """
        start = np.zeros(self._shape, np.float32)
        before = self._before.zeros(*x.values.shape) if x.usual is None else _NOTHING
        _sweep(*self._plan, *x, self.weights, slopes, start, 0.0, weights, before)
        return start, before


_ALL = np.uint64(2**64 - 1)
_NOTHING = np.empty((0, 0, 0, 0), np.float32)


@kernel
def _bits(values: np.ndarray, usual: np.ndarray | None) -> np.ndarray:
    """Give each member of the batch a bit for each number, in whole words."""
    size = values.size // len(values)
    bits = np.zeros((len(values), (size + 63) // 64), np.uint64)
    for b in range(len(values)):
        for word in range(size // 64):
            bits[b, word] = differing(values, b * size + 64 * word, usual, 64 * word)
        for n in range(size // 64 * 64, size):
            other = 0 if usual is None else usual.flat[n]
            bits[b, -1] |= np.uint64(values.flat[b * size + n] != other) << np.uint64(n % 64)
    return bits


@leaf
def _sweep(
    geometry: tuple[int, ...],
    lanes: tuple[bool, ...],
    values: np.ndarray,
    usual: np.ndarray | None,
    gain: float,
    bits: np.ndarray,
    weights: np.ndarray,
    out: np.ndarray,
    start: np.ndarray,
    floor: float,
    weight_slopes: np.ndarray,
    value_slopes: np.ndarray,
) -> None:
    """Visit each output's nonzero inputs. It runs backward if it is given `weight_slopes`."""
    height, width, channels, side, stride, padding, rows, columns = geometry
    backward, last_start = len(weight_slopes) > 0, start.size // len(lanes) - 1
    here = -1
    for b in range(len(out)):
        first = b * height * width * channels
        for i in range(rows):
            for j in range(columns):
                here += 1
                place = min(i * columns + j, last_start)
                row = load_row(start, place, lanes)
                if backward:
                    slopes = load_row(out, here, lanes)
                    if dot(slopes, slopes) == 0:
                        continue
                    store_row(start, place, add_times(row, 1, slopes))
                    row = slopes
                top, left = i * stride - padding, j * stride - padding
                for y in range(max(top, 0), min(top + side, height)):
                    line = y * width * channels
                    low = line + max(left, 0) * channels
                    high = line + min(left + side, width) * channels
                    to_weight = ((y - top) * side - left) * channels - line
                    for word in range(low >> 6, (high + 63) >> 6):
                        on = bits[b, np.uint64(word)]
                        if not on:
                            continue
                        on &= _ALL << np.uint64(max(low - 64 * word, 0))
                        on &= _ALL >> np.uint64(max(64 * word + 64 - high, 0))
                        while on:
                            n = 64 * word + np.int64(trailing_zeros(on))
                            on &= on - np.uint64(1)
                            value = np.float32(values.flat[np.uint64(first + n)])
                            if usual is not None:
                                value -= np.float32(usual.flat[np.uint64(n)])
                                value *= np.float32(gain)
                            w = n + to_weight
                            if not backward:
                                row = add_times(row, value, load_row(weights, w, lanes))
                                continue
                            total = load_row(weight_slopes, w, lanes)
                            store_row(weight_slopes, w, add_times(total, value, row))
                            if usual is None:
                                slope = dot(row, load_row(weights, w, lanes))
                                value_slopes.flat[np.uint64(first + n)] += slope
                if not backward:
                    store_row(out, here, larger(row, filled(floor, lanes)))


@leaf
def _pour(
    geometry: tuple[int, ...],
    lanes: tuple[bool, ...],
    values: np.ndarray,
    usual: np.ndarray,
    gain: float,
    bits: np.ndarray,
    weights: np.ndarray,
    out: np.ndarray,
    start: np.ndarray,
    floor: float,
) -> None:
    """For stride 1: visit each nonzero input's outputs, which is faster where very few are."""
    height, width, channels, side, _, padding, rows, columns = geometry
    places, last_start = rows * columns, start.size // len(lanes) - 1
    for b in range(len(out)):
        for place in range(places):
            store_row(out, b * places + place, load_row(start, min(place, last_start), lanes))
        for word, on in enumerate(bits[b]):
            while on:
                n = 64 * word + np.int64(trailing_zeros(on))
                on &= on - np.uint64(1)
                value = np.float32(values.flat[b * height * width * channels + n])
                value = (value - np.float32(usual.flat[n])) * np.float32(gain)
                y, x = int(n // channels // width + padding), int(n // channels % width + padding)
                for i in range(max(y - side + 1, 0), min(y + 1, rows)):
                    first = ((y - i) * side + x) * channels + n % channels
                    for j in range(max(x - side + 1, 0), min(x + 1, columns)):
                        here = b * places + i * columns + j
                        row = load_row(weights, first - j * channels, lanes)
                        store_row(out, here, add_times(load_row(out, here, lanes), value, row))
        for here in range(b * places, (b + 1) * places):
            store_row(out, here, larger(load_row(out, here, lanes), filled(floor, lanes)))


@leaf
def find_peaks(lanes: tuple[bool, ...], x: np.ndarray, peaks: np.ndarray) -> None:
    """Give the maxima of (B, positions, F) `x` over its positions."""
    for b in range(len(x)):
        peak = load_row(x, b * x.shape[1], lanes)
        for here in range(b * x.shape[1], (b + 1) * x.shape[1]):
            peak = larger(load_row(x, here, lanes), peak)
        store_row(peaks, b, peak)


@leaf
def to_peaks(x: np.ndarray, peaks: np.ndarray, slopes: np.ndarray, out: np.ndarray) -> None:
    """Put the gradient of each positive maximum where `x` first has it."""
    for b in range(len(x)):
        for f in range(x.shape[2]):
            for place in range(x.shape[1] if peaks[b, f] > 0 else 0):
                if x[b, place, f] == peaks[b, f]:
                    out[b, place, f] = slopes[b, f]
                    break
