"""A gallery shows examples of each kind of object."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import Any

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from spriterl.analysis.film import kind_colour
from spriterl.core.interfaces import Box

_EXAMPLES = 6
_SIDE = 56  # pixels
_PITCH = _SIDE + 4
_LABEL = 150
_PAPER = (246, 247, 249)


class Gallery:
    """This keeps a few crops of each kind, by reservoir sampling over all that it is shown."""

    def __init__(self) -> None:
        self.counts: Counter[int] = Counter()
        self._crops: dict[int, list[Image.Image]] = defaultdict(list)
        self._rng = np.random.default_rng(0)

    def add(self, rgb: np.ndarray, boxes: Iterable[Any]) -> None:
        """A box has a kind, x, y, width and height by name."""
        for box in boxes:
            kind, x, y, width, height = (int(box[name]) for name in ("kind", *Box._fields))
            self.counts[kind] += 1
            crops = self._crops[kind]
            place = len(crops) if len(crops) < _EXAMPLES else self._rng.integers(self.counts[kind])
            if place < _EXAMPLES:
                corners = (x - 1, y - 1, x + width + 1, y + height + 1)
                crop = Image.fromarray(rgb).crop(corners)
                zoom = min(_SIDE / max(crop.size), 4)
                size = (max(round(crop.width * zoom), 1), max(round(crop.height * zoom), 1))
                crops[place : place + 1] = [crop.resize(size, Image.Resampling.NEAREST)]

    def strip(self, kind: int) -> Image.Image:
        """Draw a kind's crops, side by side."""
        strip = Image.new("RGB", (_EXAMPLES * _PITCH, _PITCH), _PAPER)
        for n, crop in enumerate(self._crops[kind]):
            left, top = (_PITCH - crop.width) // 2, (_PITCH - crop.height) // 2
            strip.paste(crop, (n * _PITCH + left, top))
        return strip

    def sheet(self) -> Image.Image:
        """Draw every kind's strip, beside its number, its colour and its count."""
        width, columns = _LABEL + _EXAMPLES * _PITCH + 20, 2 if len(self.counts) > 12 else 1
        rows = max(-(-len(self.counts) // columns), 1)
        sheet = Image.new("RGB", (columns * width, rows * _PITCH), _PAPER)
        draw, font = ImageDraw.Draw(sheet), ImageFont.load_default(14)
        for n, (kind, count) in enumerate(sorted(self.counts.items())):
            x, y = n // rows * width, n % rows * _PITCH
            draw.rectangle((x + 4, y + 8, x + 14, y + _PITCH - 8), kind_colour(kind), "grey")
            draw.text((x + 22, y + 12), f"{kind_name(kind)}\nseen {count:,} times", "black", font)
            sheet.paste(self.strip(kind), (x + _LABEL, y))
        if not self.counts:
            draw.text((8, 20), "No object was found.", "black", font)
        return sheet


def kind_name(kind: int) -> str:
    return f"kind {kind}" if kind else "unknown"
