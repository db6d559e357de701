"""Play as a GIF."""

import math
from collections.abc import Iterable, Iterator
from colorsys import hsv_to_rgb
from contextlib import nullcontext
from functools import lru_cache
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from PIL import GifImagePlugin, Image, ImageDraw, ImageFont

from spriterl.core.interfaces import Box

_SMALL = 300  # pixels; a picture with no longer side is enlarged
_ARROW = 28  # the picture's longer side, in lengths of the player's arrow
_CAPTION = 12  # rows under the picture, before they are doubled
_SHORTEST = 2  # hundredths of a second; browsers slow down any frame that is shorter
_LONGEST = 65_535  # hundredths of a second: what a GIF's delay can hold
_CLEAR = 255  # the colour of pixels that stay as they were


def kind_colour(kind: int) -> tuple[int, ...]:
    """Each kind's colour is bright, and far from its neighbours'. Kind 0 is white."""
    saturation = 0.7 if kind > 0 else 0
    return tuple(round(255 * part) for part in hsv_to_rgb(kind * 0.618 % 1, saturation, 1))


def enlarged(rgb: np.ndarray) -> np.ndarray:
    """Enlarge a small picture by a whole factor. Any other is left as it is."""
    zoom = _SMALL // max(rgb.shape[:2]) + 1
    return rgb.repeat(zoom, 1).repeat(zoom, 0) if zoom > 1 else rgb


def with_boxes(
    rgb: np.ndarray, boxes: Iterable[Any], player: Box | None = None, scale: float = 1
) -> np.ndarray:
    """Outline each box, which has a kind, x, y, width and height by name, in a copy.

    An arrow points at the `player`. `scale` is the picture's pixels to one of the boxes'.
    """
    image = Image.fromarray(rgb)
    draw, thickness = ImageDraw.Draw(image), 1 + max(image.size) // _SMALL
    for box in boxes:
        x, y = box["x"], box["y"]
        edges = np.rint(scale * np.array([x, y, x + box["width"], y + box["height"]]))
        corners = edges + np.repeat([-thickness, thickness - 1], 2)
        draw.rectangle(corners.tolist(), outline=kind_colour(box["kind"]), width=thickness)
    if player:
        corners = _arrow(Box(*(round(scale * side) for side in player)), image.size, thickness)
        draw.line([*corners, *corners[:2]], "black", 2 * thickness + 1, "curve")
        draw.polygon(corners, "white")
    return np.asarray(image)


def _arrow(box: Box, size: tuple[int, int], thickness: int) -> list[tuple[int, int]]:
    """Give a triangle that points down at the box, or up where the picture has no room above."""
    length, gap = max(max(size) // _ARROW, 4), 3 * thickness
    x = min(max(box.x + box.width // 2, 0), size[0] - 1)
    tip, back = box.y - gap, -length
    if tip - length < 0:
        tip, back = min(box.y + box.height + gap, size[1] - length - 1), length
    half = 2 * length // 3
    return [(x, tip), (x - half, tip + back), (x + half, tip + back)]


def save_film(
    path: Path | BinaryIO, frames: Iterable[tuple[np.ndarray, str]], seconds: float
) -> None:
    """Each frame is an RGB picture and its caption, and lasts `seconds`.

    It is written frame by frame: Pillow's own `save` would hold the whole film in memory.
    """
    before = None
    with path.open("wb") if isinstance(path, Path) else nullcontext(path) as file:
        for picture, delay in _timed(frames, seconds):
            if before is None:
                blank = Image.new("P", picture.shape[1::-1])
                file.writelines(GifImagePlugin.getheader(blank, info={"loop": 0})[0])
            patch, corner = _changes(~picture if before is None else before, picture)
            options = {"duration": 10 * min(delay, _LONGEST), "include_color_table": True}
            options |= {} if before is None else {"transparency": _CLEAR}
            file.writelines(GifImagePlugin.getdata(patch, corner, disposal=1, **options))
            before = picture
        file.write(b";")


def _timed(
    frames: Iterable[tuple[np.ndarray, str]], seconds: float
) -> Iterator[tuple[np.ndarray, int]]:
    """Yield pictures with delays that add up to the true time. Quick ones are thinned evenly."""
    every = math.ceil(_SHORTEST / 100 / seconds)
    held: list[tuple[np.ndarray, int]] = []  # the last two pictures, and when each appears
    end = 0
    for number, (rgb, caption) in enumerate(frames):
        start, end = end, round(100 * seconds * (number + 1))
        if number % every:
            continue
        rgb = enlarged(rgb)
        picture = np.vstack([rgb, _caption(caption, rgb.shape[1])])
        if not (held and np.array_equal(picture, held[-1][0])):
            held.append((picture, start))
        if len(held) > 2:
            oldest, shown = held.pop(0)
            yield oldest, held[0][1] - shown
    if len(held) == 2 and end - held[1][1] < _SHORTEST:
        held.pop()
    ends = [start for _, start in held[1:]] + [end]
    for (picture, start), stop in zip(held, ends, strict=False):
        yield picture, max(stop - start, _SHORTEST)


@lru_cache(1)
def _caption(text: str, width: int) -> np.ndarray:
    strip = Image.new("RGB", (width // 2 + 1, _CAPTION))
    text = text.encode("latin-1", "replace").decode("latin-1")  # all that this font has
    ImageDraw.Draw(strip).text((3, 0), text, "white", ImageFont.load_default_imagefont())
    return np.asarray(strip).repeat(2, 0).repeat(2, 1)[:, :width]


def _changes(before: np.ndarray, picture: np.ndarray) -> tuple[Image.Image, tuple[int, int]]:
    """Return a patch that turns one picture into the other, and its top left corner."""
    red, green, blue = np.moveaxis(before != picture, 2, 0)
    changed = red | green | blue
    pixels = Image.fromarray(picture.reshape(-1, 3).compress(changed.ravel(), 0)[None])
    count = len(pixels.getcolors(_CLEAR) or range(_CLEAR))  # each one asked for costs time
    colours = pixels.quantize(count, Image.Quantize.MAXCOVERAGE)
    indices = np.full(changed.shape, _CLEAR, np.uint8)
    indices[changed] = np.asarray(colours)[0]
    rows, columns = np.flatnonzero(changed.any(1)), np.flatnonzero(changed.any(0))
    patch = Image.fromarray(indices[rows[0] : rows[-1] + 1, columns[0] : columns[-1] + 1])
    patch.putpalette(bytes(colours.getpalette() or ()).ljust(3 * 256, b"\0"))
    return patch, (int(columns[0]), int(rows[0]))
