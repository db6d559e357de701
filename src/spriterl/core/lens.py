"""Frames of any size at a working size, about that of an Atari screen.

A picture is (H, W, C) uint8 with a width that divides by 8. C is 1 for palette bytes and 3 for RGB.
This module has no kernels, since a hosted script's process uses it and does not load Numba.
"""

from typing import Literal

import numpy as np

Shrink = Literal["keep-thin", "skip"]
"""Whether a thin thing between the rows and columns that stay is kept, or lost with them."""

_LONGEST, _SHORTEST = 256, 160  # pixels on the longer side
_PLAIN = 0.1  # of a channel's range: ground whose pixels differ by no more is plain
_STANDS_OUT = 0.25  # of that range: less may be a texture or a faint grid
_SPECKS = 16  # so many lone specks may be shots; among more, such as stars, only lines are added


class Lens:
    """Large frames lose rows and columns, and tiny ones repeat theirs."""

    def __init__(self, shape: tuple[int, ...], shrink: Shrink = "keep-thin") -> None:
        longer, self.shrink = max(shape[:2]), shrink
        self._stride, self._zoom = -(-longer // _LONGEST), max(_SHORTEST // longer, 1)
        self.scale = self._stride / self._zoom
        """The frame's pixels to one of the picture's."""
        rows, columns = (-(-side // self._stride) * self._zoom for side in shape[:2])
        self._padding = -columns % 8
        self.shape: tuple[int, ...] = (rows, columns + self._padding, *(shape[2:] or (1,)))

    def picture(self, frame: np.ndarray, span: float = 255) -> np.ndarray:
        """It has the frame's type and channels, and may share its memory with a contiguous one.

        `span` is the difference between black and white.
        """
        picture = frame[..., None] if frame.ndim == 2 else frame
        if self._stride > 1:
            kept = _columns(picture[:: self._stride], self._stride)
            if self.shrink == "keep-thin":
                top, bottom = _block_extremes(picture, self._stride)
                add_thin(kept, top, bottom, span)
            picture = kept
        if self._zoom > 1:
            picture = picture.repeat(self._zoom, 1).repeat(self._zoom, 0)
        if self._padding:
            picture = np.concatenate([picture, picture[:, -1:].repeat(self._padding, 1)], 1)
        return picture


def _columns(picture: np.ndarray, stride: int) -> np.ndarray:
    """Copy every `stride`th column. NumPy is slow over a short last axis."""
    if picture.shape[2] == 4 and picture.dtype == np.uint8 and picture.strides[2] == 1:
        return picture.view(np.uint32)[:, ::stride].copy().view(np.uint8)
    columns = picture[:, ::stride]
    copy = np.empty(columns.shape, columns.dtype)
    for channel in range(columns.shape[2]):
        copy[..., channel] = columns[..., channel]
    return copy


def add_thin(kept: np.ndarray, top: np.ndarray, bottom: np.ndarray, span: float = 255) -> None:
    """Write into `kept` what stands out of plain ground and lies wholly between kept pixels.

    Each kept pixel is the top left of a block of the frame, whose highest and lowest values are
    `top` and `bottom`. Where the block's four corners are alike, each channel takes the one that
    is further from them. So a line or a shot keeps its exact colour, while a sprite that covers a
    corner keeps its size.
    """
    if kept.dtype == bool:  # which cannot be subtracted
        kept, top, bottom = (one.view(np.uint8) for one in (kept, top, bottom))
    plain, far = (
        share * span if kept.dtype.kind == "f" else int(share * span)
        for share in (_PLAIN, _STANDS_OUT)
    )
    rise, fall = top - kept, kept - bottom
    high, low = (_over_corners(pick, kept) for pick in (np.maximum, np.minimum))
    marked = _any_channel(np.maximum(rise, fall) > far)
    between = marked & ~_any_channel(high - low > plain)
    thin, width = np.flatnonzero(between), marked.shape[1]
    around = [[-width - 1], [-width], [1 - width], [-1], [1], [width - 1], [width], [width + 1]]
    if np.count_nonzero(~marked.take(thin + around, mode="wrap").any(0)) > _SPECKS:
        thin = thin[between.take(thin + around, mode="wrap").sum(0) > 1]  # the insides of lines
    at = thin * kept.shape[2] + np.arange(kept.shape[2])[:, None]
    kept.put(at, np.where(rise.take(at) > fall.take(at), top.take(at), bottom.take(at)))


def _block_extremes(frame: np.ndarray, stride: int) -> list[np.ndarray]:
    """Give each block's maximum and minimum. All the work is on long runs of values."""
    (height, width, channels), whole = frame.shape, len(frame) // stride
    work = np.empty((2, -(-height // stride), width + -width % stride, channels), frame.dtype)
    (rows, blocks), extremes = work, []
    bands = frame[: whole * stride].reshape(whole, stride, width, channels)
    for pick in (np.maximum, np.minimum):
        pick.reduce(bands, 1, out=rows[:whole, :width])
        if height % stride:
            pick.reduce(frame[whole * stride :], 0, out=rows[whole, :width])
        rows[:, width:] = rows[:, width - 1 : width]
        source, length = rows.ravel(), rows.size - (stride - 1) * channels
        most = source[:length]
        for start in range(channels, stride * channels, channels):
            most = pick(most, source[start : start + length], out=blocks.ravel()[:length])
        extremes.append(_columns(blocks, stride))
    return extremes


def _over_corners(pick: np.ufunc, kept: np.ndarray) -> np.ndarray:
    """Give the maximum or minimum of each pixel and of those to its right and below."""
    rows = kept.copy()
    pick(kept[:-1], kept[1:], out=rows[:-1])
    corners = rows.copy()
    pick(rows[:, :-1], rows[:, 1:], out=corners[:, :-1])
    return corners


def _any_channel(flags: np.ndarray) -> np.ndarray:
    """A fourth channel is no colour, and does not count."""
    if flags.shape[2] == 4:
        return np.asarray(flags.view("<u4")[..., 0] & 0xFFFFFF != 0)
    return np.asarray(flags[..., 0] | flags[..., flags.shape[2] // 2] | flags[..., -1])
