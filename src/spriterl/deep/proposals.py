"""Box proposals: squares that may hold an object, and their crops. A box is (top, left, side)."""

import zlib
from typing import Literal, Self

import numba
import numpy as np
from pydantic import Field, model_validator

from spriterl.core.settings import Settings

CROP = 20
"""The side of a crop, in pixels."""
_FEWEST_PIXELS = 4
_MOST_SHIFTS = 8


class ProposalSettings(Settings):
    proposals: Literal["foreground", "random"] = "foreground"
    boxes: int = Field(300, ge=1, le=2000)
    """N; with `foreground`, the most in a frame."""
    min_side: int = Field(20, ge=2, le=512)
    max_side: int = Field(40, ge=2, le=512)
    """Random boxes have sides from one to the other; `foreground` boxes have `min_side`."""
    contrast: int = Field(32, ge=0, le=254)
    """A pixel differs from another if one of its channels does by more than this."""

    @model_validator(mode="after")
    def _sides_in_order(self) -> Self:
        if self.proposals == "random" and self.min_side > self.max_side:
            raise ValueError("min_side must not be over max_side")
        return self


class Proposer:
    """Proposes boxes in RGB frames. One frame always gets the same boxes."""

    def __init__(self, settings: ProposalSettings, background: np.ndarray) -> None:
        self._settings = settings
        self._background = background
        floor = np.median(background, axis=(0, 1)).astype(np.uint8)
        self._floor = np.full_like(background, floor)

    def propose(self, frame: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """(n, 3) boxes and their (n, CROP, CROP, 3) crops."""
        settings = self._settings
        frame = np.ascontiguousarray(frame)
        if settings.proposals == "random":
            shown = np.ones(frame.shape[:2], bool)
            boxes = random_boxes(frame, settings)
        else:
            shown = differs(frame, self._background, settings.contrast)
            shown &= differs(frame, self._floor, settings.contrast)
            boxes = centred_boxes(shown, settings.min_side, settings.boxes)
        return boxes, crop(frame, shown, boxes)


def random_boxes(frame: np.ndarray, settings: ProposalSettings) -> np.ndarray:
    """Boxes with uniform sides and centres, seeded by the frame so that play moves no stream."""
    rng = np.random.default_rng(zlib.crc32(frame.data))
    sides = rng.integers(settings.min_side, settings.max_side + 1, (settings.boxes, 1))
    centres = rng.integers(frame.shape[:2], size=(settings.boxes, 2))
    return np.hstack([centres - sides // 2, sides])


@numba.njit(cache=True)
def differs(frame: np.ndarray, other: np.ndarray, contrast: int) -> np.ndarray:
    """(H, W) bool: where two contiguous RGB frames are over `contrast` apart in some channel."""
    a, b = frame.reshape(-1), other.reshape(-1)
    apart = np.empty(len(a), np.bool_)
    for i in range(len(a)):
        apart[i] = np.uint8(max(a[i], b[i]) - min(a[i], b[i])) > np.uint8(contrast)
    pixels = np.empty(len(a) // 3, np.bool_)
    for i in range(len(pixels)):
        pixels[i] = apart[3 * i] | apart[3 * i + 1] | apart[3 * i + 2]
    return pixels.reshape(frame.shape[:2])


@numba.njit(cache=True)
def centred_boxes(foreground: np.ndarray, side: int, most: int) -> np.ndarray:
    """Cover the foreground with boxes, each centred on the pixels that it is the first to hold.

    A box starts on the first pixel that no box holds, and moves by mean shift until it rests.
    """
    free = foreground.copy()
    boxes = np.empty((most, 3), np.int64)
    count = 0
    for start in np.flatnonzero(foreground):
        row, column = divmod(start, free.shape[1])
        if not free[row, column]:
            continue
        top, left = row - side // 2, column - side // 2
        for _ in range(_MOST_SHIFTS):
            pixels = row_sum = column_sum = 0
            for y in range(max(top, 0), min(top + side, free.shape[0])):
                for x in range(max(left, 0), min(left + side, free.shape[1])):
                    pixels += free[y, x]
                    row_sum += y * free[y, x]
                    column_sum += x * free[y, x]
            moved = (row_sum // pixels - (side - 1) // 2, column_sum // pixels - (side - 1) // 2)
            if moved == (top, left):
                break
            top, left = moved
        free[max(top, 0) : top + side, max(left, 0) : left + side] = False
        if pixels >= _FEWEST_PIXELS:
            boxes[count] = top, left, side
            count += 1
            if count == most:
                break
    return boxes[:count]


@numba.njit(cache=True)
def crop(frame: np.ndarray, shown: np.ndarray, boxes: np.ndarray) -> np.ndarray:
    """Each box at CROP × CROP, by nearest pixel. Black outside the frame and where not `shown`."""
    crops = np.zeros((len(boxes), CROP, CROP, 3), np.uint8)
    for n, (top, left, side) in enumerate(boxes):
        offsets = (2 * np.arange(CROP) + 1) * side // (2 * CROP)
        for i in range(CROP):
            for j in range(CROP):
                y, x = top + offsets[i], left + offsets[j]
                if 0 <= y < frame.shape[0] and 0 <= x < frame.shape[1] and shown[y, x]:
                    for channel in range(3):
                        crops[n, i, j, channel] = frame[y, x, channel]
    return crops
