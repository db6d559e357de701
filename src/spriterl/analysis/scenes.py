"""Events of play, such as deaths, grouped by the scene that they happened in."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from PIL import Image, ImageDraw

from spriterl.analysis.film import enlarged
from spriterl.analysis.reports.html import png

_ALIKE = 5  # of 255: the mean difference between the thumbnails of one scene
_SHOWN = 6  # scenes
_MARK, _RADIUS = (255, 40, 40), 9


class Event(NamedTuple):
    picture: np.ndarray
    player: tuple[float, float] | None
    weight: float = 1  # episodes, or seconds


def scenes(events: Sequence[Event]) -> list[dict[str, Any]]:
    """A game with one screen gives one scene. One that scrolls gives a scene for each place."""
    groups: list[tuple[np.ndarray, list[Event]]] = []
    for event in events:
        small = thumbnail(event.picture)
        for own, group in groups:
            if alike(own, small):
                group.append(event)
                break
        else:
            groups.append((small, [event]))
    heaviest = sorted((group for _, group in groups), key=_weight, reverse=True)
    return [
        {"picture": png(_marked(group)), "count": len(group), "weight": _weight(group)}
        for group in heaviest[:_SHOWN]
    ]


def _weight(events: Sequence[Event]) -> float:
    return sum(event.weight for event in events)


def _marked(events: Sequence[Event]) -> Image.Image:
    """The first event's picture, with a ring at the player of each."""
    picture = events[0].picture
    image = Image.fromarray(enlarged(picture))
    draw, zoom = ImageDraw.Draw(image, "RGBA"), image.height / len(picture)
    for x, y in (event.player for event in events if event.player):
        ring(draw, (zoom * x, zoom * y))
    return image


def ring(draw: ImageDraw.ImageDraw, at: tuple[float, float], radius: float = _RADIUS) -> None:
    """Rings in one place fill up."""
    x, y = at
    for size, colour in ((radius + 1, (255, 255, 255)), (radius, _MARK)):
        draw.ellipse([x - size, y - size, x + size, y + size], (*_MARK, 25), colour, 2)


def thumbnail(picture: np.ndarray) -> np.ndarray:
    return np.asarray(Image.fromarray(picture).resize((32, 32), Image.Resampling.BOX), np.int16)


def alike(one: np.ndarray, other: np.ndarray) -> bool:
    """Whether two thumbnails show one scene."""
    return bool(abs(one - other).mean() <= _ALIKE)
