"""An ink is one of a few classes of colour: a palette's own colours, or coarse classes of RGB."""

import numpy as np

from spriterl.core.kernels import leaf

INKS = 128
_HUES = 12
RGB_INKS = 4 + 2 * _HUES


def inks(picture: np.ndarray) -> np.ndarray:
    """Return the ink of each pixel of (..., C)."""
    if picture.shape[-1] == 1:
        return picture[..., 0] >> 1
    return _TABLE[*np.moveaxis(picture >> 3, -1, 0)]


def _table() -> np.ndarray:
    """Return (32, 32, 32) uint8: the ink of RGB without its three low bits.

    The inks are four greys, and twelve hues each dark or light.
    Shading and blur seldom change a pixel's.
    """
    red, green, blue = rgb = 8.0 * np.indices((32, 32, 32)) + 4
    high, chroma = rgb.max(0), np.ptp(rgb, axis=0)
    angle = np.arctan2(3**0.5 * (green - blue), 2 * red - green - blue)
    hue = np.round(angle / (2 * np.pi) * _HUES) % _HUES
    grey = (chroma < 28) | (chroma < 0.2 * high)
    return np.where(grey, high // 64, 4 + 2 * hue + (high > 140)).astype(np.uint8)


_TABLE = _table()


@leaf
def ink_at(picture: np.ndarray, y: int, x: int) -> int:
    """Return the ink of one pixel of (H, W, C)."""
    if picture.shape[2] == 1:
        return int(np.int64(picture[y, x, 0] >> 1))
    red, green, blue = picture[y, x, 0] >> 3, picture[y, x, 1] >> 3, picture[y, x, 2] >> 3
    return int(np.int64(_TABLE[red, green, blue]))
