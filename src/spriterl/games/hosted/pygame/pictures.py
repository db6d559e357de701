"""From a pygame Surface to an array. Nothing here starts pygame."""

import sys
from functools import cache
from typing import Any

import numpy as np

from spriterl.core.errors import SpriterlError
from spriterl.core.lens import Lens
from spriterl.games.hosted.pygame.key_codes import library

_USUAL = (0xFF0000, 0xFF00, 0xFF)  # where red, green and blue lie in a pixel of four bytes


@cache
def lens(size: tuple[int, int]) -> Lens:
    return Lens((size[1], size[0], 3), "skip")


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


class SurfaceLens:
    """This applies the lens to Surfaces of one size, and reads only the pixels that it keeps.

    Each view takes the place of the last, in `memory` if that is given.
    """

    def __init__(self, size: tuple[int, int], memory: Any = None) -> None:
        self._lens, self._stride = lens(size), int(lens(size).scale)
        self._view: np.ndarray = np.ndarray(self._lens.shape, np.uint8, memory)
        self._kept = np.empty(self._lens.shape[:2], np.uint32)
        self._source, self._target = _source(self._kept), _target(self._view)

    def __call__(self, surface: Any) -> np.ndarray:
        words = _words(surface) if self._stride > 1 else None
        if words is None:
            self._view[:] = self._lens.picture(rgb(surface))
            return self._view
        words = words[:: self._stride, :: self._stride]
        width = words.shape[1]
        self._kept[:, :width], self._kept[:, width:] = words, words[:, -1:]
        self._target.blit(self._source, (0, 0))  # SDL reorders bytes faster than NumPy does
        return self._view


def view(picture: Any, size: tuple[int, int]) -> np.ndarray:
    """Apply the lens to a Surface or an RGB array, from a game of this width and height."""
    if isinstance(picture, np.ndarray):
        shape = (size[1], size[0], 3)
        if (picture.dtype, picture.shape) != (np.uint8, shape):
            raise SpriterlError(
                f"the picture is {picture.dtype} of shape {picture.shape}; "
                f"pass a pygame Surface, or a uint8 array of shape {shape}"
            )
        return lens(size).picture(np.ascontiguousarray(picture))
    if not is_surface(picture):
        raise SpriterlError(
            f"the picture is a {type(picture).__name__}; pass a pygame Surface or an RGB array"
        )
    if picture.get_size() != size:
        raise SpriterlError(f"the Surface's size is {picture.get_size()}, and the game's {size}")
    return SurfaceLens(size)(picture)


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
