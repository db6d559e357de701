"""From what a game shows to RGB. It needs no game, so an exported bot can do the same.

A layout has a letter for each axis: h and w, c for the colour, and s for a stack of frames with the
newest last, or r with the newest first. A c of 6, 9, 12 … is RGB frames end to end.
"""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from spriterl.core.errors import SpriterlError
from spriterl.core.lens import Lens, Shrink

CHANNELS = (1, 3, 4)
PLAIN = "plain"
"""In place of a layout: one frame, with its channels last, or else first."""


@dataclass(frozen=True)
class Reader:
    """A reader turns one game's pictures into RGB. It survives JSON."""

    renders: bool
    """Whether they come from `render()`, and not from the observation."""
    path: Sequence[str | int]
    """The keys that lead to the picture, in an observation that has parts."""
    layout: str
    levels: Sequence[float] | None
    """The values of black and of white. By default 0 and 255, or 0 and 1 for fractions."""
    size: Sequence[int]
    """Height and width."""
    shrink: Shrink = "skip"
    """A game replaces this with its setting. Bots of format 2 do not store it."""

    @cached_property
    def lens(self) -> Lens:
        return Lens((*self.size, 3), self.shrink)

    def frame(self, shown: Any) -> np.ndarray:
        """(H, W, C): the newest frame of an observation or a rendering, not copied."""
        if self.renders and (isinstance(shown, dict | tuple) or np.ndim(shown) == 1):
            raise SpriterlError(
                "this agent learned from the game's rendering; pass it env.render()"
            )
        frame = frames(inside(shown, self.path), self.layout)[-1]
        size = tuple(self.size)
        if frame.shape[:2] != size:
            raise SpriterlError(
                f"the game's picture changed its size, from {size} to {frame.shape[:2]}"
            )
        return frame

    def rgb(self, shown: Any) -> np.ndarray:
        """(H, W, 3) uint8, at the game's own size."""
        return self._develop(self.frame(shown))

    def view(self, shown: Any) -> np.ndarray:
        """Return RGB at the lens's size. A large picture is shrunk before it is converted."""
        if self.lens.scale > 1:
            frame = self.frame(shown)
            black, white = self._levels(frame)
            return self._develop(self.lens.picture(frame, white - black))
        return self.lens.picture(self.rgb(shown))

    def _levels(self, frame: np.ndarray) -> Sequence[float]:
        return self.levels or (0, 255 if frame.dtype.kind in "iu" else 1)

    def _develop(self, frame: np.ndarray) -> np.ndarray:
        frame = frame[..., :3]
        black, white = self._levels(frame)
        if frame.dtype != np.uint8 or (black, white) != (0, 255):
            values = frame - np.float32(black) if black else frame
            values = np.nan_to_num(values * np.float32(255 / (white - black)), copy=False)
            if values.min() < -16 or values.max() > 255 + 16:
                warnings.warn(
                    f"the game's picture has values outside {black:g} to {white:g}, which are "
                    "taken for black and white; the setting picture_range gives others",
                    stacklevel=1,
                )
            frame = values.clip(0, 255).round().astype(np.uint8)
        return frame.repeat(3, 2) if frame.shape[2] == 1 else np.ascontiguousarray(frame)


def inside(shown: Any, path: Sequence[str | int]) -> np.ndarray:
    """The array that the keys lead to, or the one that is given in place of the whole."""
    for key in () if isinstance(shown, np.ndarray) else path:
        shown = shown[key]
    array = np.asarray(shown)
    if array.dtype.kind not in "biuf" or array.ndim < 2 or not array.size:
        found = f"{array.dtype} of shape {array.shape}" if array.ndim else f"{shown!r:.60}"
        raise SpriterlError(f"the game's picture is {found}; it should be grey, RGB or RGBA pixels")
    return array


def plain_layout(shape: Sequence[int]) -> str | None:
    if len(shape) == 3 and (shape[2] in CHANNELS or shape[0] in CHANNELS):
        return "hwc" if shape[2] in CHANNELS else "chw"
    return "hw" if len(shape) == 2 else None


def fits(layout: str, shape: Sequence[int]) -> bool:
    if len(layout) != len(shape):
        return False
    colours = dict(zip(layout, shape, strict=True)).get("c", 1)
    return colours in CHANNELS or (colours % 3 == 0 and len(shape) == 3)


def frames(array: np.ndarray, layout: str) -> np.ndarray:
    """(S, H, W, C), oldest first. One plain frame is taken too, whatever the layout."""
    if layout == PLAIN or not fits(layout, array.shape):
        plain = plain_layout(array.shape)
        if not plain:
            raise SpriterlError(
                f"the game's picture has the shape {array.shape}; it should be grey, RGB or RGBA"
            )
        layout = plain
    axes = layout.replace("r", "s")
    axes += "".join(letter for letter in "sc" if letter not in axes)
    array = array.reshape(array.shape + (1,) * (4 - array.ndim))
    array = array.transpose([axes.index(letter) for letter in "shwc"])
    if np.shape(array)[-1] not in CHANNELS:
        array = array[0].reshape(*array.shape[1:3], -1, 3).transpose(2, 0, 1, 3)
    return array[::-1] if "r" in layout else array
