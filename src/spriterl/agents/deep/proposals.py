"""Proposals are squares that may hold an object, and their crops. A box is (top, left, side)."""

import zlib
from collections import defaultdict
from typing import Literal, Self

import numpy as np
from pydantic import Field, model_validator

from spriterl.agents.deep.looks import Looks
from spriterl.core.kernels import kernel
from spriterl.core.settings import Settings

CROP = 20  # the side of a crop, in pixels
_FEWEST_PIXELS = 4
_MOST_SHIFTS = 8
_FEWEST_PLACES = 2  # where a crop must have been, to be a look
_MOST_LOOKS = 128


class ProposalSettings(Settings):
    proposals: Literal["recurring", "foreground", "random"] = "recurring"
    """`recurring` is `foreground`, after the boxes of crops that keep coming back."""
    boxes: int = Field(300, ge=1, le=2000)  # N; unless they are random, the most in a frame
    min_side: int = Field(20, ge=2, le=512)
    max_side: int = Field(40, ge=2, le=512)
    """Random boxes have sides from one to the other; the others have `min_side`."""
    contrast: int = Field(32, ge=0, le=254)
    """A pixel differs from another if one of its channels does by more than this."""

    @model_validator(mode="after")
    def _sides_in_order(self) -> Self:
        if self.proposals == "random" and self.min_side > self.max_side:
            raise ValueError("min_side must not be over max_side")
        return self


class Proposer:
    """It proposes boxes in RGB frames. One frame always gets the same boxes."""

    def __init__(
        self, settings: ProposalSettings, background: np.ndarray, looks: np.ndarray | None = None
    ) -> None:
        self._settings = settings
        self.background = background
        floor = np.median(background, axis=(0, 1)).astype(np.uint8)
        self._floor = np.full_like(background, floor)
        side = settings.min_side
        self._set_looks(np.zeros((0, side, side, 3), np.uint8) if looks is None else looks)

    def learn_looks(self, frames: np.ndarray) -> None:
        """Keep the crops that recur in most places, but for those that earlier ones account for."""
        side = self._settings.min_side
        places = defaultdict(set)
        for frame in frames:
            shown = self._foreground(frame)
            boxes = centred_boxes(shown, side, self._settings.boxes)
            for box, picture in zip(boxes, crop(frame, shown, boxes, side), strict=True):
                places[picture.tobytes()].add(box.tobytes())
        for key in sorted(places, key=lambda key: -len(places[key])):
            if len(places[key]) < _FEWEST_PLACES or len(self.looks.pictures) == _MOST_LOOKS:
                break
            picture = np.frombuffer(key, np.uint8).reshape(side, side, 3)
            if not self.looks.account_for(picture):
                self._set_looks(np.concatenate([self.looks.pictures, _centred(picture)[None]]))

    def propose(self, frame: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Give (n, 3) boxes and their (n, CROP, CROP, 3) crops."""
        boxes, looks, others = self.propose_briefly(frame)
        return boxes, np.concatenate([self.look_crops[looks], others])

    def propose_briefly(self, frame: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Give the boxes, the look of each of the first, and the crops of the rest."""
        settings = self._settings
        frame = np.ascontiguousarray(frame)
        if settings.proposals == "random":
            boxes = random_boxes(frame, settings)
            everything = np.ones(frame.shape[:2], bool)
            return boxes, np.zeros(0, int), crop(frame, everything, boxes, CROP)
        shown = self._foreground(frame)
        known, looks = self.looks.take(frame, shown, settings.boxes)
        rest = centred_boxes(shown, settings.min_side, settings.boxes - len(known))
        return np.concatenate([known, rest]), looks, crop(frame, shown, rest, CROP)

    def _foreground(self, frame: np.ndarray) -> np.ndarray:
        shown = differs(frame, self.background, self._settings.contrast)
        shown &= differs(frame, self._floor, self._settings.contrast)
        return shown

    def _set_looks(self, pictures: np.ndarray) -> None:
        self.looks = Looks(pictures, self._settings.contrast)
        side = pictures.shape[1]
        column = pictures.reshape(-1, side, 3)
        boxes = np.arange(len(pictures))[:, None] * (side, 0, 0) + (0, 0, side)
        self.look_crops = crop(column, np.ones(column.shape[:2], bool), boxes, CROP)


def _centred(picture: np.ndarray) -> np.ndarray:
    """Move its outline to the middle, so that an object's centre stays put when it turns."""
    pixels = np.argwhere(picture.any(2))
    return np.roll(picture, (len(picture) - pixels.min(0) - pixels.max(0) - 1) // 2, (0, 1))


def random_boxes(frame: np.ndarray, settings: ProposalSettings) -> np.ndarray:
    """Draw uniform sides and centres, seeded by the frame so that play moves no stream."""
    rng = np.random.default_rng(zlib.crc32(frame.data))
    sides = rng.integers(settings.min_side, settings.max_side + 1, (settings.boxes, 1))
    centres = rng.integers(frame.shape[:2], size=(settings.boxes, 2))
    return np.hstack([centres - sides // 2, sides])


@kernel
def differs(frame: np.ndarray, other: np.ndarray, contrast: int) -> np.ndarray:
    """Mark where two contiguous RGB frames are over `contrast` apart in some channel."""
    a, b = frame.reshape(-1), other.reshape(-1)
    apart = np.empty(len(a), np.bool_)
    for i in range(len(a)):
        apart[i] = np.uint8(max(a[i], b[i]) - min(a[i], b[i])) > np.uint8(contrast)
    pixels = np.empty(len(a) // 3, np.bool_)
    for i in range(len(pixels)):
        pixels[i] = apart[3 * i] | apart[3 * i + 1] | apart[3 * i + 2]
    return pixels.reshape(frame.shape[:2])


@kernel
def centred_boxes(foreground: np.ndarray, side: int, most: int) -> np.ndarray:
    """Cover the foreground with boxes, each centred on the pixels that it is the first to hold.

    A box starts on the first pixel that no box holds, and moves by mean shift until it rests.
    """
    free = foreground.copy()
    boxes = np.empty((most, 3), np.int64)
    count = 0
    for start in np.flatnonzero(foreground):
        row, column = divmod(start, free.shape[1])
        if count == most or not free[row, column]:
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
    return boxes[:count]


@kernel
def crop(frame: np.ndarray, shown: np.ndarray, boxes: np.ndarray, size: int) -> np.ndarray:
    """Resize boxes by nearest pixel. They are black outside the frame and where not `shown`."""
    crops = np.zeros((len(boxes), size, size, 3), np.uint8)
    for n, (top, left, side) in enumerate(boxes):
        offsets = (2 * np.arange(size) + 1) * side // (2 * size)
        for i in range(size):
            for j in range(size):
                y, x = top + offsets[i], left + offsets[j]
                if 0 <= y < frame.shape[0] and 0 <= x < frame.shape[1] and shown[y, x]:
                    for channel in range(3):
                        crops[n, i, j, channel] = frame[y, x, channel]
    return crops
