"""From a pygame Surface to an array. Nothing here starts pygame."""

import sys
from functools import cache
from typing import Any

import numpy as np

from spriterl.core.errors import SpriterlError
from spriterl.core.lens import Lens
from spriterl.games.pygame.keys import library


def rgb(surface: Any, stride: int = 1) -> np.ndarray:
    """Every `stride`th pixel of every `stride`th row, in a new (H, W, 3) array."""
    width, height = surface.get_size()
    if surface.get_bytesize() != 4 or surface.get_parent() or sys.byteorder != "little":
        pixels = np.frombuffer(library().image.tobytes(surface, "RGB"), np.uint8)
        return pixels.reshape(height, width, 3)[::stride, ::stride].copy()
    words = np.frombuffer(surface.get_buffer(), np.uint32).reshape(height, -1)
    channels = np.ascontiguousarray(words[::stride, :width:stride])[..., None].view(np.uint8)
    picture = np.empty((*channels.shape[:2], 3), np.uint8)
    for channel, shift in enumerate(surface.get_shifts()[:3]):  # far quicker than all at once
        picture[..., channel] = channels[..., shift // 8]
    return picture


@cache
def lens(size: tuple[int, int]) -> Lens:
    return Lens((size[1], size[0], 3))


def view(picture: Any, size: tuple[int, int]) -> np.ndarray:
    """What an agent sees of a Surface or an RGB array, from a game of this width and height."""
    if isinstance(picture, np.ndarray):
        if (picture.dtype, picture.shape) != (np.uint8, shape := (size[1], size[0], 3)):
            raise SpriterlError(
                f"the picture is {picture.dtype} of shape {picture.shape}; "
                f"pass a pygame Surface, or a uint8 array of shape {shape}"
            )
        return lens(size).picture(np.ascontiguousarray(picture))
    if not isinstance(picture, library().Surface):
        raise SpriterlError(
            f"the picture is a {type(picture).__name__}; pass a pygame Surface or an RGB array"
        )
    if picture.get_size() != size:
        raise SpriterlError(f"the Surface's size is {picture.get_size()}, and the game's {size}")
    if (stride := int(lens(size).scale)) <= 1:
        return lens(size).picture(rgb(picture))
    small = rgb(picture, stride)
    width = small.shape[1]
    if lens(size).shape[1] == width:
        return small
    padded = np.empty(lens(size).shape, np.uint8)
    padded[:, :width], padded[:, width:] = small, small[:, -1:]
    return padded
