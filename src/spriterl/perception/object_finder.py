"""`spriterl.ObjectFinder`. It checks what users pass; the finder inside does not."""

import os
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np
from safetensors import SafetensorError
from safetensors.numpy import load_file, save_file

from spriterl.core.errors import SpriterlError
from spriterl.core.interfaces import RandomStep
from spriterl.core.views import checked_frame
from spriterl.perception.finder.finder import Finder
from spriterl.perception.finder.model import FinderModel
from spriterl.system.files import replacing

_NEWEST = {"format": 1, "revision": 2}  # how a file is laid out, and what its finder does


class FoundObject(NamedTuple):
    """One object. Its box is in the frame's pixels, from the top left."""

    kind: int
    """It keeps its meaning for the finder's life. 0 is for what has not been seen often enough."""
    x: int
    y: int
    width: int
    height: int
    dx: float
    """Its velocity, in pixels a frame given. Where the view scrolls, it is over the world."""
    dy: float
    track: int
    """The same for one object from frame to frame."""


class ObjectFinder:
    """Finds and tracks the objects of one game. Make one with `fit` or `load`."""

    def __init__(self, finder: Finder) -> None:
        self._finder = finder

    @classmethod
    def fit(cls, frames: Iterable[np.ndarray]) -> Self:
        """Learn from consecutive uint8 frames: (H, W) palette bytes, or (H, W, 3) RGB."""
        return cls(inner_finder(fitted_finder(one_episode(frames))))

    @property
    def kinds(self) -> int:
        """How many there are so far. Every kind is below this number."""
        return len(self._finder.vocabulary.kinds)

    @property
    def learning(self) -> bool:
        """Whether `find` adds kinds and backgrounds as they show. False after `load`."""
        return self._finder.tracker.collecting

    @learning.setter
    def learning(self, value: bool) -> None:
        if bool(value) != self.learning:
            self._finder.tracker.set_noting(bool(value))

    def find(self, frame: np.ndarray) -> list[FoundObject]:
        """The objects of the game's next frame."""
        known = self._finder.vocabulary
        things = self._finder.find(checked_frame(frame, known.shape))
        return _found_objects(things, known.lens.scale, known.shape)

    def reset(self) -> None:
        """Forget the tracks. Call this between episodes."""
        self._finder.tracker.reset()

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write what it has learned to one safetensors file."""
        known = self._finder.vocabulary
        numbers = _NEWEST | {"revision": known.revision}
        header = {name: np.array([number]) for name, number in numbers.items()}
        with replacing(Path(path).expanduser()) as partial:
            save_file(header | {"shape": np.array(known.shape)} | known.state(), partial)

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Self:
        """A saved finder. It learns no more, so that all its copies agree on the kinds."""
        try:
            state = {"revision": np.array([1])} | load_file(Path(path).expanduser())
            for name, newest in _NEWEST.items():
                if (found := state[name].item()) > newest:
                    raise ValueError(f"its {name}, {found}, is newer than this spriterl's")
            known = FinderModel(tuple(state["shape"].tolist()), revision=state["revision"].item())
            known.restore(state)
        except (OSError, SafetensorError, KeyError, ValueError) as error:
            raise SpriterlError(f"cannot load a finder from {path}: {error}") from None
        return cls(Finder(known, learning=False))


def one_episode(frames: Iterable[np.ndarray]) -> Iterator[RandomStep]:
    return (RandomStep(frame, number == 0) for number, frame in enumerate(frames))


def fitted_finder(play: Iterable[RandomStep]) -> ObjectFinder:
    """For our own code, which knows where episodes start: each may have its own background."""
    play = iter(play)
    if (first := next(play, None)) is None:
        raise SpriterlError("there are no frames to fit to; pass some consecutive ones")
    shape = checked_frame(first.view).shape
    finder = Finder(FinderModel(shape, revision=_NEWEST["revision"]))
    for _ in finder.fit(
        g._replace(view=checked_frame(g.view, shape)) for g in chain([first], play)
    ):
        pass
    return ObjectFinder(finder)


def inner_finder(finder: ObjectFinder) -> Finder:
    """For our own code, which wants DETECTION records and checks its frames itself."""
    return finder._finder


def _found_objects(things: np.ndarray, scale: float, shape: tuple[int, ...]) -> list[FoundObject]:
    """DETECTION records in the frame's pixels, cut to the frame."""
    objects = []
    for kind, x, y, width, height, dx, dy, track in things[list(FoundObject._fields)].tolist():
        left, top = max(round(x * scale), 0), max(round(y * scale), 0)
        right = min(round((x + width) * scale), shape[1])
        bottom = min(round((y + height) * scale), shape[0])
        if left < right and top < bottom:
            box = (left, top, right - left, bottom - top)
            objects.append(FoundObject(kind, *box, dx * scale, dy * scale, track))
    return objects
