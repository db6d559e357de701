"""These functions find where episodes end, and where the agent gets stuck."""

import math
import zlib
from collections import deque
from collections.abc import Iterator, Sequence
from itertools import pairwise
from statistics import mode
from typing import Any, NamedTuple

import numpy as np
from PIL import Image, ImageDraw

from spriterl.analysis.explain.decisions import Decision
from spriterl.analysis.film import enlarged
from spriterl.analysis.reports.html import png

_STUCK_SECONDS = 10
_STUCK_DECISIONS = 20  # at least
_CELL = 24  # pixels
_REMEMBERED = 50  # scenes
_UNSEEN = 3  # seconds for which the player may be missing before an episode ends
_ALIKE = 5  # of 255: the mean difference between the thumbnails of one scene
_SHOWN = 6  # scenes
_MARK, _RADIUS = (255, 40, 40), 9


class Event(NamedTuple):
    step: Decision
    weight: float = 1  # an episode, or seconds


def places(play: Sequence[Decision], seconds: float) -> dict[str, Any]:
    """A decision lasts `seconds`."""
    starts = [number for number, step in enumerate(play) if step.first]
    episodes = [play[start:stop] for start, stop in pairwise([*starts, len(play)])]
    ends = [_end(episode, seconds) for episode in episodes if episode[-1].terminated]
    usual = mode(reward for episode in episodes for reward in _rewards(episode))  # 0, or a fee
    stuck = [event for episode in episodes for event in _stuck(episode, seconds, usual)]
    return {
        "ended": len(ends),
        "ends": _scenes(ends),
        "stuck": _scenes(stuck),
        "stuck_share": sum(event.weight for event in stuck) / (seconds * len(play)),
        "stuck_seconds": _patience(seconds) * seconds,
    }


def _end(episode: Sequence[Decision], seconds: float) -> Event:
    """Take the last step at which the player was seen: it may explode, or fall out of view."""
    latest = reversed(episode[-math.ceil(_UNSEEN / seconds) :])
    return Event(next((step for step in latest if step.player), episode[-1]))


def _patience(seconds: float) -> int:
    return max(round(_STUCK_SECONDS / seconds), _STUCK_DECISIONS)


def _rewards(episode: Sequence[Decision]) -> list[str]:
    """Return the rewards as text, in which the noise of their sums is rounded away."""
    return [f"{reward:.4g}" for reward in np.diff([step.score for step in episode], prepend=0)]


def _stuck(episode: Sequence[Decision], seconds: float, usual: str) -> Iterator[Event]:
    """Yield the long segments with only the `usual` reward, in which it gets nowhere new."""
    advances, visited = [], _Visited()
    for number, (step, reward) in enumerate(zip(episode, _rewards(episode), strict=True)):
        if reward != usual:
            visited = _Visited()
        if visited.add(step):
            advances.append(number)
    for start, stop in pairwise([*advances, len(episode)]):
        if stop - start >= _patience(seconds):
            yield Event(episode[(start + stop) // 2], (stop - start) * seconds)


class _Visited:
    """A place is the player's cell in a scene. With no player, it is the very picture."""

    def __init__(self) -> None:
        self._pictures = set[int]()
        self._scenes: deque[tuple[np.ndarray, set[tuple[int, int]]]] = deque(maxlen=_REMEMBERED)

    def add(self, step: Decision) -> bool:
        """Note the step's place, and tell if it is new."""
        picture, player = zlib.crc32(step.packed), step.player
        if picture in self._pictures:
            return False
        self._pictures.add(picture)
        if not player:
            return True
        thumbnail, cell = _thumbnail(step), (player[0] // _CELL, player[1] // _CELL)
        alike = [cells for own, cells in self._scenes if _alike(own, thumbnail)]
        if not alike:
            self._scenes.append((thumbnail, {cell}))
            return True
        new = not any(cell in cells for cells in alike)
        alike[0].add(cell)
        return new


def _scenes(events: Sequence[Event]) -> list[dict[str, Any]]:
    """A game with one screen gives one scene. One that scrolls gives a scene for each place."""
    groups: list[tuple[np.ndarray, list[Event]]] = []
    for event in events:
        thumbnail = _thumbnail(event.step)
        for own, group in groups:
            if _alike(own, thumbnail):
                group.append(event)
                break
        else:
            groups.append((thumbnail, [event]))
    scenes = sorted((group for _, group in groups), key=_weight, reverse=True)
    return [
        {"picture": png(_marked(group)), "count": len(group), "weight": _weight(group)}
        for group in scenes[:_SHOWN]
    ]


def _weight(events: Sequence[Event]) -> float:
    return sum(event.weight for event in events)


def _marked(events: Sequence[Event]) -> Image.Image:
    """The first event's picture, with a ring at the player of each. Rings in one place fill up."""
    picture = events[0].step.picture()
    image = Image.fromarray(enlarged(picture))
    draw, zoom = ImageDraw.Draw(image, "RGBA"), image.height / len(picture)
    for x, y in (event.step.player for event in events if event.step.player):
        for radius, colour in ((_RADIUS + 1, (255, 255, 255)), (_RADIUS, _MARK)):
            corners = [zoom * x - radius, zoom * y - radius, zoom * x + radius, zoom * y + radius]
            draw.ellipse(corners, (*_MARK, 25), colour, 2)
    return image


def _thumbnail(step: Decision) -> np.ndarray:
    small = Image.fromarray(step.picture()).resize((32, 32), Image.Resampling.BOX)
    return np.asarray(small, np.int16)


def _alike(one: np.ndarray, other: np.ndarray) -> bool:
    return bool(abs(one - other).mean() <= _ALIKE)
