"""`spriterl.ObjectFinder` checks what users pass; the finder inside it does not."""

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
from spriterl.perception.finder.model import REVISION, FinderModel
from spriterl.perception.legacy import completed_model
from spriterl.system.files import replacing

_NEWEST = {"format": 1, "revision": REVISION}  # how a file is laid out, and what its finder does


class FoundObject(NamedTuple):
    """This is one object. Its box is in the frame's pixels, from the top left."""

    kind: int
    """A kind keeps its meaning for the finder's life. 0 is for what has been seen too seldom."""
    x: int
    y: int
    width: int
    height: int
    dx: float
    """The velocity is in pixels a frame given. Where the view scrolls, it is over the world."""
    dy: float
    track: int
    """This number is the same for one object from frame to frame."""


class ObjectFinder:
    """This finds and tracks the objects of one game. Make one with `fit` or `load`."""

    def __init__(self, finder: Finder) -> None:
        self._finder = finder

    @classmethod
    def fit(cls, frames: Iterable[np.ndarray]) -> Self:
        """Learn from consecutive uint8 frames: (H, W) palette bytes, or (H, W, 3) RGB."""
        return cls(fitted_finder(one_episode(frames))._finder)

    @property
    def kinds(self) -> int:
        """This is the number of kinds so far. Every kind is below it."""
        return len(self._finder.model.kinds)

    @property
    def learning(self) -> bool:
        """While this is true, `find` adds new kinds and scenes. It is false after `load`."""
        return self._finder.tracker.collecting

    @learning.setter
    def learning(self, value: bool) -> None:
        if bool(value) != self.learning:
            self._finder.tracker.set_collecting(bool(value))

    def find(self, frame: np.ndarray) -> list[FoundObject]:
        """Return the objects of the game's next frame."""
        model = self._finder.model
        detections = self._finder.find(checked_frame(frame, model.shape))
        return _found_objects(detections, model.lens.scale, model.shape)

    def reset(self) -> None:
        """Forget the tracks. Call this between episodes."""
        self._finder.tracker.reset()

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write what it has learned to one safetensors file."""
        model = self._finder.model
        header = {"format": np.array([_NEWEST["format"]]), "shape": np.array(model.shape)}
        with replacing(Path(path).expanduser()) as partial:
            save_file(header | model.state(), partial)

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Self:
        """Read a saved finder. It learns no more, so that all its copies agree on the kinds."""
        try:
            state = completed_model(load_file(Path(path).expanduser()))
            for name, newest in _NEWEST.items():
                if (found := state[name].item()) > newest:
                    raise ValueError(f"its {name}, {found}, is newer than this spriterl's")
            model = FinderModel(tuple(state["shape"].tolist()))
            model.restore(state)
        except (OSError, SafetensorError, KeyError, ValueError) as error:
            raise SpriterlError(f"cannot load a finder from {path}: {error}") from None
        return cls(Finder(model, learning=False))


def one_episode(frames: Iterable[np.ndarray]) -> Iterator[RandomStep]:
    return (RandomStep(frame, number == 0) for number, frame in enumerate(frames))


def fitted_finder(play: Iterable[RandomStep]) -> ObjectFinder:
    """Fit a finder to play whose episodes are marked: each may have its own background."""
    play = iter(play)
    first = next(play, None)
    if first is None:
        raise SpriterlError("there are no frames to fit to; pass some consecutive ones")
    shape = checked_frame(first.view).shape
    finder = Finder(FinderModel(shape))
    checked = (step._replace(view=checked_frame(step.view, shape)) for step in chain([first], play))
    for _ in finder.fit(checked, solids=True):
        pass
    return ObjectFinder(finder)


def inner_finder(finder: ObjectFinder) -> Finder:
    """Our own code uses this to get DETECTION records, and checks its frames itself."""
    return finder._finder


def _found_objects(found: np.ndarray, scale: float, shape: tuple[int, ...]) -> list[FoundObject]:
    """Scale DETECTION records to the frame's pixels, and cut them to the frame."""
    objects = []
    for kind, x, y, width, height, dx, dy, track in found[list(FoundObject._fields)].tolist():
        left, top = max(round(x * scale), 0), max(round(y * scale), 0)
        right = min(round((x + width) * scale), shape[1])
        bottom = min(round((y + height) * scale), shape[0])
        if left < right and top < bottom:
            box = (left, top, right - left, bottom - top)
            objects.append(FoundObject(kind, *box, dx * scale, dy * scale, track))
    return objects
