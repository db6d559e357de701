"""Which character a glyph is. `scripts/train_glyphs.py` makes the network's weights."""

import string
from functools import cache, lru_cache
from importlib.resources import files

import numpy as np
from PIL import Image
from safetensors.numpy import load

OTHER = "?"
CHARACTERS = string.digits + "abcdefghjkmnpqrstuvwxyz" + OTHER
"""The network's classes. Case is ignored, and i, l and o are taken for the digits like them."""
AS_DIGITS = str.maketrans("ilo", "110")
FULL = 7
"""A glyph's pixels go from 0, for no ink, to this."""
WEIGHT_STEP = 1 / 128
"""Weights are multiples of this, so no sum is ever rounded, and all machines read alike."""

_GRID = (12, 16)  # the columns and rows that every glyph is stretched to
_ASPECTS = np.array([0.2, 0.3, 0.4, 0.5, 0.65, 0.8, 1.0, 1.3, 1.7, 2.2])
_HEIGHTS = np.array([6, 8, 11, 16])
_DIGIT_PRIOR = 2.5  # in log odds: a shape that may be S or 5 is a 5, where a score is sought
_DOUBT = 5  # in log odds, within which a second character is possible
_REMEMBERED = 20_000  # glyphs


def features(ink: np.ndarray) -> np.ndarray:
    """Give the stretched glyph, and what the stretching has lost: its proportions and height."""
    height, width = ink.shape
    image = Image.fromarray(ink * np.uint8(255 // FULL)).resize(_GRID, Image.Resampling.BILINEAR)
    pixels = np.asarray(image).ravel() / 256
    return np.concatenate([pixels, width / height > _ASPECTS, height > _HEIGHTS]) - 0.5


def recognise(ink: np.ndarray) -> str:
    """Give the characters that a glyph may be, the likeliest first. Each glyph is judged once."""
    return _recognise(ink.tobytes(), len(ink))[0]


def log_odds(ink: np.ndarray) -> np.ndarray:
    """Give each of `CHARACTERS` its log odds against the likeliest, with no favour to digits."""
    return _recognise(ink.tobytes(), len(ink))[1]


@lru_cache(_REMEMBERED)
def _recognise(pixels: bytes, height: int) -> tuple[str, np.ndarray]:
    values = features(np.frombuffer(pixels, np.uint8).reshape(height, -1))
    *hidden, output = _layers()
    for layer in hidden:
        values = np.maximum(values @ layer[:-1] + layer[-1], 0)
    odds = values @ output[:-1] + output[-1]
    plain = odds - odds.max()
    odds[:10] += _DIGIT_PRIOR
    order = np.argsort(-odds, kind="stable")
    return "".join(CHARACTERS[k] for k in order[:3] if odds[k] > odds.max() - _DOUBT), plain


@cache
def _layers() -> list[np.ndarray]:
    """A layer's last row is its bias."""
    stored = load(files(__package__).joinpath("glyphs.safetensors").read_bytes())
    return [stored[name] * WEIGHT_STEP for name in sorted(stored)]
