"""Play as a GIF."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFont

_SCALE = 2
_CAPTION = 12  # rows under the picture, before scaling
_FASTEST = 0.02  # seconds; browsers slow down any frame that is shorter


def save_film(path: Path, shots: Iterable[tuple[np.ndarray, str]], seconds: float) -> None:
    """Each shot is an RGB picture and its caption, and lasts `seconds`."""
    font = ImageFont.load_default_imagefont()

    def framed(rgb: np.ndarray, caption: str) -> Image.Image:
        image = Image.fromarray(np.pad(rgb, ((0, _CAPTION), (0, 0), (0, 0))))
        ImageDraw.Draw(image).text((3, len(rgb)), caption, fill="white", font=font)
        size = (_SCALE * image.width, _SCALE * image.height)
        return image.quantize(dither=Image.Dither.NONE).resize(size, Image.Resampling.NEAREST)

    images = (framed(*shot) for shot in shots)
    duration = round(1000 * max(seconds, _FASTEST))
    next(images).save(path, "GIF", save_all=True, append_images=images, duration=duration, loop=0)
