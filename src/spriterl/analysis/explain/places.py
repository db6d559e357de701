"""These functions find where episodes end, and where the agent gets stuck."""

import math
import zlib
from collections import deque
from collections.abc import Iterator, Sequence
from itertools import pairwise
from statistics import mode
from typing import Any

import numpy as np

from spriterl.analysis.explain.decisions import Decision
from spriterl.analysis.scenes import Event, alike, scenes, thumbnail

_STUCK_SECONDS = 10
_STUCK_DECISIONS = 20  # at least
_CELL = 24  # pixels
_REMEMBERED = 50  # scenes
_UNSEEN = 3  # seconds for which the player may be missing before an episode ends


def places(play: Sequence[Decision], seconds: float) -> dict[str, Any]:
    """A decision lasts `seconds`."""
    starts = [number for number, step in enumerate(play) if step.first]
    episodes = [play[start:stop] for start, stop in pairwise([*starts, len(play)])]
    ends = [_end(episode, seconds) for episode in episodes if episode[-1].terminated]
    usual = mode(reward for episode in episodes for reward in _rewards(episode))  # 0, or a fee
    stuck = [event for episode in episodes for event in _stuck(episode, seconds, usual)]
    return {
        "ended": len(ends),
        "ends": scenes(ends),
        "stuck": scenes(stuck),
        "stuck_share": sum(event.weight for event in stuck) / (seconds * len(play)),
        "stuck_seconds": _patience(seconds) * seconds,
    }


def _end(episode: Sequence[Decision], seconds: float) -> Event:
    """Take the last step at which the player was seen: it may explode, or fall out of view."""
    latest = reversed(episode[-math.ceil(_UNSEEN / seconds) :])
    return _event(next((step for step in latest if step.player), episode[-1]))


def _event(step: Decision, weight: float = 1) -> Event:
    return Event(step.picture(), step.player, weight)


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
            yield _event(episode[(start + stop) // 2], (stop - start) * seconds)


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
        small, cell = thumbnail(step.picture()), (player[0] // _CELL, player[1] // _CELL)
        known = [cells for own, cells in self._scenes if alike(own, small)]
        if not known:
            self._scenes.append((small, {cell}))
            return True
        new = not any(cell in cells for cells in known)
        known[0].add(cell)
        return new
