"""Play as a GIF."""

from collections.abc import Iterable
from colorsys import hsv_to_rgb
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from PIL import Image, ImageDraw, ImageFont

_DOUBLED = 300  # pixels; a picture with no longer side is shown at twice its size
_CAPTION = 12  # rows under the picture, before scaling
_FASTEST = 0.02  # seconds; browsers slow down any frame that is shorter


def kind_colour(kind: int) -> tuple[int, ...]:
    """Bright, and far from its neighbours'."""
    return tuple(round(255 * part) for part in hsv_to_rgb(kind * 0.618 % 1, 0.7 * (kind > 0), 1))


def with_boxes(rgb: np.ndarray, boxes: Iterable[Any]) -> np.ndarray:
    """A copy with a frame around each box, which has a kind, x, y, width and height by name."""
    image = Image.fromarray(rgb)
    draw, thickness = ImageDraw.Draw(image), 1 + max(image.size) // 400
    for box in boxes:
        x, y = box["x"], box["y"]
        corners = (x - 1, y - 1, x + box["width"], y + box["height"])
        draw.rectangle(corners, outline=kind_colour(box["kind"]), width=thickness)
    return np.asarray(image)


def save_film(
    path: Path | BinaryIO, shots: Iterable[tuple[np.ndarray, str]], seconds: float
) -> None:
    """Each shot is an RGB picture and its caption, and lasts `seconds`."""
    font = ImageFont.load_default_imagefont()

    def framed(rgb: np.ndarray, caption: str) -> Image.Image:
        image = Image.fromarray(np.pad(rgb, ((0, _CAPTION), (0, 0), (0, 0))))
        ImageDraw.Draw(image).text((3, len(rgb)), caption, fill="white", font=font)
        scale = 2 if max(rgb.shape) <= _DOUBLED else 1
        size = (scale * image.width, scale * image.height)
        return image.quantize(dither=Image.Dither.NONE).resize(size, Image.Resampling.NEAREST)

    images = (framed(*shot) for shot in shots)
    duration = round(1000 * max(seconds, _FASTEST))
    next(images).save(path, "GIF", save_all=True, append_images=images, duration=duration, loop=0)
