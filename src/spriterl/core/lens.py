"""Frames of any size at a working size, about that of an Atari screen.

A picture is (H, W, C) uint8 with a width that divides by 8. C is 1 for palette bytes and 3 for RGB.
"""

import numpy as np

_LONGEST, _SHORTEST = 256, 160  # pixels on the longer side


class Lens:
    """Large frames lose rows and columns, and tiny ones repeat theirs."""

    def __init__(self, shape: tuple[int, ...]) -> None:
        longer = max(shape[:2])
        self._stride, self._zoom = -(-longer // _LONGEST), max(_SHORTEST // longer, 1)
        self.scale = self._stride / self._zoom
        """The frame's pixels to one of the picture's."""
        rows, columns = (-(-side // self._stride) * self._zoom for side in shape[:2])
        self._padding = -columns % 8
        self.shape: tuple[int, ...] = (rows, columns + self._padding, *(shape[2:] or (1,)))

    def picture(self, frame: np.ndarray) -> np.ndarray:
        """It may share its memory with the contiguous `frame`."""
        picture = frame[..., None] if frame.ndim == 2 else frame
        if self._stride > 1:
            kept = picture[:: self._stride, :: self._stride]
            picture = np.empty(kept.shape, kept.dtype)
            for channel in range(kept.shape[2]):  # NumPy is slow over a last axis of three
                picture[..., channel] = kept[..., channel]
        if self._zoom > 1:
            picture = picture.repeat(self._zoom, 1).repeat(self._zoom, 0)
        if self._padding:
            picture = np.pad(picture, ((0, 0), (0, self._padding), (0, 0)), "edge")
        return picture
