"""The Atari palette: from its bytes to RGB and back, and the blend of two screens."""

import tomllib
from functools import cache
from importlib.resources import files
from typing import Literal

import numpy as np

from spriterl.core.kernels import kernel
from spriterl.games.screen_score.settings import ScoreSettings

Palette = Literal["ntsc", "pal"]

_PAL_SCREEN = (250, 160)  # ALE shows an NTSC cartridge on fewer rows
_PERSISTENCE = 77  # per cent of the brighter frame's lead that is left after a blend


class RgbSettings(ScoreSettings):
    """Those of a user's game, which draws in RGB and is put into the palette for some agents."""

    palette: Literal["ntsc", "by-height"] = "ntsc"
    """Runs of formats 1 and 2 learned on PAL's colours wherever the view was as high as PAL's."""

    def palette_for(self, shape: tuple[int, ...]) -> Palette:
        return "pal" if self.palette == "by-height" and shape[0] == _PAL_SCREEN[0] else "ntsc"


def palette_of(shape: tuple[int, ...]) -> Palette:
    """The palette of a screen that may be ALE's."""
    return "pal" if shape[:2] == _PAL_SCREEN else "ntsc"


@cache
def colours(palette: Palette) -> np.ndarray:
    """(128, 3) uint8: the RGB of each colour."""
    palettes = tomllib.loads(files(__package__).joinpath("palette.toml").read_text("utf-8"))
    return np.frombuffer(bytes.fromhex(palettes[palette]), np.uint8).reshape(128, 3)


def to_rgb(screen: np.ndarray, palette: Palette | None = None) -> np.ndarray:
    """(H, W) palette bytes as (H, W, 3) RGB."""
    return colours(palette or palette_of(screen.shape)).take(screen >> 1, axis=0)


def quantise(rgb: np.ndarray, palette: Palette | None = None) -> np.ndarray:
    """(H, W, 3) RGB as the bytes of the nearest palette colours."""
    return _quantise(rgb, _nearest_bytes(palette or palette_of(rgb.shape)))


def blend(previous: np.ndarray, current: np.ndarray) -> np.ndarray:
    """Two consecutive screens as ALE's colour averaging shows them. The width divides by 8."""
    table = _blend_table(palette_of(current.shape))
    return _blend(previous.view(np.uint64), current.view(np.uint64), table)


@cache
def _nearest_bytes(palette: Palette) -> np.ndarray:
    """(64, 64, 64) uint8: the nearest colour by L1 to RGB without its two low bits, as in ALE."""
    return _nearest(colours(palette).astype(np.int64))


@cache
def _blend_table(palette: Palette) -> np.ndarray:
    rgb = colours(palette).astype(np.int64)
    low, high = np.minimum(rgb[:, None], rgb), np.maximum(rgb[:, None], rgb)
    mixed = low + (high - low) * _PERSISTENCE // 100
    return _quantise(mixed.astype(np.uint8), _nearest_bytes(palette))


@kernel
def _nearest(rgb: np.ndarray) -> np.ndarray:
    table = np.empty((64, 64, 64), np.uint8)
    for r, g, b in np.ndindex(64, 64, 64):
        least = 1000
        for k in range(128):
            distance = abs(rgb[k, 0] - 4 * r) + abs(rgb[k, 1] - 4 * g) + abs(rgb[k, 2] - 4 * b)
            if distance < least:
                least, table[r, g, b] = distance, 2 * k
    return table


@kernel
def _quantise(rgb: np.ndarray, table: np.ndarray) -> np.ndarray:
    screen = np.empty(rgb.shape[:2], np.uint8)
    for y in range(rgb.shape[0]):
        for x in range(rgb.shape[1]):
            screen[y, x] = table[rgb[y, x, 0] >> 2, rgb[y, x, 1] >> 2, rgb[y, x, 2] >> 2]
    return screen


@kernel
def _blend(previous: np.ndarray, current: np.ndarray, table: np.ndarray) -> np.ndarray:
    """The screens are words of eight pixels. Most words repeat the one before, and its result."""
    blended = np.empty_like(current)
    old, new, out = previous.ravel(), current.ravel(), blended.ravel()
    word = np.uint64(0)
    for i in range(len(new)):
        if i == 0 or old[i] != old[i - 1] or new[i] != new[i - 1]:
            word = np.uint64(0)
            for shift in range(0, 64, 8):
                byte = table[old[i] >> shift + 1 & 127, new[i] >> shift + 1 & 127]
                word |= np.uint64(byte) << np.uint64(shift)
        out[i] = word
    return blended.view(np.uint8)
