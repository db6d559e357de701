"""From a pygame Surface to an array. Nothing here starts pygame."""

import sys
from functools import cache
from typing import Any

import numpy as np

from spriterl.core.errors import SpriterlError
from spriterl.core.lens import Lens, Shrink
from spriterl.games.hosted.pygame.key_codes import library

_USUAL = (0xFF0000, 0xFF00, 0xFF)  # where red, green and blue lie in a pixel of four bytes


@cache
def lens(size: tuple[int, int], shrink: Shrink) -> Lens:
    return Lens((size[1], size[0], 3), shrink)


def is_surface(picture: Any) -> bool:
    """This needs no pygame: a program that has a Surface has imported it."""
    return "pygame" in sys.modules and isinstance(picture, sys.modules["pygame"].Surface)


def rgb(surface: Any) -> np.ndarray:
    """Copy the Surface into a new (H, W, 3) array."""
    picture = np.empty((*surface.get_size()[::-1], 3), np.uint8)
    if (words := _words(surface)) is None:
        picture.data.cast("B")[:] = library().image.tobytes(surface, "RGB")
    else:
        _target(picture).blit(_source(np.ascontiguousarray(words)), (0, 0))
    return picture


def cropped(surface: Any, box: tuple[int, int, int, int]) -> np.ndarray:
    """Copy as much of a box as lies on the Surface."""
    if not (area := surface.get_rect().clip(box)):
        return np.zeros((0, 0, 3), np.uint8)
    return rgb(surface.subsurface(area))


class SurfaceLens:
    """This applies the lens to Surfaces of one size, and reads their pixels in place.

    Each view takes the place of the last, in `memory` if that is given.
    """

    def __init__(self, size: tuple[int, int], shrink: Shrink = "skip", memory: Any = None) -> None:
        self._lens = lens(size, shrink)
        self._view: np.ndarray = np.ndarray(self._lens.shape, np.uint8, memory)
        self._target = _target(self._view)

    def __call__(self, surface: Any) -> np.ndarray:
        words = _words(surface) if self._lens.scale > 1 else None
        if words is None:
            self._view[:] = self._lens.picture(rgb(surface))
        else:
            kept = self._lens.picture(words[..., None].view(np.uint8)).view(np.uint32)[..., 0]
            self._target.blit(_source(kept), (0, 0))  # SDL reorders bytes faster than NumPy does
        return self._view


def view(picture: Any, size: tuple[int, int], shrink: Shrink) -> np.ndarray:
    """Apply the lens to a Surface or an RGB array, from a game of this width and height."""
    if isinstance(picture, np.ndarray):
        shape = (size[1], size[0], 3)
        if (picture.dtype, picture.shape) != (np.uint8, shape):
            raise SpriterlError(
                f"the picture is {picture.dtype} of shape {picture.shape}; "
                f"pass a pygame Surface, or a uint8 array of shape {shape}"
            )
        return lens(size, shrink).picture(np.ascontiguousarray(picture))
    if not is_surface(picture):
        raise SpriterlError(
            f"the picture is a {type(picture).__name__}; pass a pygame Surface or an RGB array"
        )
    if picture.get_size() != size:
        raise SpriterlError(f"the Surface's size is {picture.get_size()}, and the game's {size}")
    return SurfaceLens(size, shrink)(picture)


def _words(surface: Any) -> np.ndarray | None:
    """Give the Surface's pixels in place, if they are laid out as usual."""
    if surface.get_masks()[:3] != _USUAL or surface.get_bytesize() != 4 or surface.get_parent():
        return None
    width, height = surface.get_size()
    return np.frombuffer(surface.get_buffer(), np.uint32).reshape(height, -1)[:, :width]


def _source(words: np.ndarray) -> Any:
    surface = library().image.frombuffer(words, words.shape[::-1], "BGRA")
    surface.set_alpha(None)
    return surface


def _target(picture: np.ndarray) -> Any:
    return library().image.frombuffer(picture, picture.shape[1::-1], "RGB")
