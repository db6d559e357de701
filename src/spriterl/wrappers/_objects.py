"""A game's objects, as a list or on a grid."""

import copy
import os
from collections.abc import Iterator

import numpy as np
from gymnasium.spaces import Box
from gymnasium.utils import RecordConstructorArgs

from spriterl.core.errors import SpriterlError
from spriterl.core.interfaces import RandomStep
from spriterl.core.views import checked_frame
from spriterl.perception.object_finder import ObjectFinder, fitted_finder, inner_finder
from spriterl.wrappers._arrays import COLUMNS, gridded, listed
from spriterl.wrappers._pictures import PictureWrapper, Source

Given = ObjectFinder | str | os.PathLike[str] | None


class _FinderWrapper(PictureWrapper):
    def __init__(self, env: Source, finder: Given, fit_steps: int, **sizes: int) -> None:
        for name, size in sizes.items():
            if size not in range(1, 257):
                raise SpriterlError(f"{name} should be from 1 to 256, not {size!r}")
        self._finder = (
            ObjectFinder.load(finder)
            if isinstance(finder, str | os.PathLike)
            else copy.deepcopy(finder)
        )
        shape = inner_finder(self._finder).model.shape if self._finder else ()
        super().__init__(env, fit_steps, rgb=len(shape) == 3)

    @property
    def finder(self) -> ObjectFinder:
        """It learns no new kinds. Reading this before the first `reset` fits it."""
        if self._finder is None:
            self.reset()
        assert self._finder
        return self._finder

    def _fit(self, play: Iterator[RandomStep]) -> None:
        self._finder = self._finder or fitted_finder(play)
        self._finder.learning = False

    def _start_episode(self) -> None:
        self.finder.reset()
        self._inner = inner_finder(self.finder)

    def _detections(self, frame: np.ndarray) -> tuple[np.ndarray, tuple[int, ...]]:
        """The DETECTION records, and the shape of the picture that they are measured in."""
        known = self._inner.model
        return self._inner.find(checked_frame(frame, known.shape)), known.lens.shape


class ObjectList(_FinderWrapper, RecordConstructorArgs):
    """(max_objects, 8) float32. A row is 1, kind / 128, x, y, width, height, dx, dy; or all zeros.

    The centre x, y runs from -1 to 1, sizes are shares of the frame, and a velocity of 1 is about a
    twentieth of the frame a step. Moving objects come first, in order of kind.
    """

    def __init__(
        self, env: Source, max_objects: int = 32, finder: Given = None, fit_steps: int = 2000
    ) -> None:
        RecordConstructorArgs.__init__(
            self, max_objects=max_objects, finder=_storable(finder), fit_steps=fit_steps
        )
        super().__init__(env, finder, fit_steps, max_objects=max_objects)
        self._rows = max_objects
        self.observation_space = Box(-1, 1, (max_objects, COLUMNS), np.float32)

    def _observe(self, frame: np.ndarray) -> np.ndarray:
        return listed(*self._detections(frame), self._rows)


class ObjectGrid(_FinderWrapper, RecordConstructorArgs):
    """(cells, cells, kinds) float32: 1 where an object of that kind has its centre, as in AOD-RL.

    Kinds from `kinds` up share channel 0 with those that are not known.
    """

    def __init__(
        self,
        env: Source,
        cells: int = 16,
        kinds: int = 32,
        finder: Given = None,
        fit_steps: int = 2000,
    ) -> None:
        RecordConstructorArgs.__init__(
            self, cells=cells, kinds=kinds, finder=_storable(finder), fit_steps=fit_steps
        )
        super().__init__(env, finder, fit_steps, cells=cells, kinds=kinds)
        self._cells, self._kinds = cells, kinds
        self.observation_space = Box(0, 1, (cells, cells, kinds), np.float32)

    def _observe(self, frame: np.ndarray) -> np.ndarray:
        return gridded(*self._detections(frame), self._cells, self._kinds)


def _storable(finder: Given) -> Given:
    """A path as text, which `env.spec` can write to JSON."""
    return os.fspath(finder) if isinstance(finder, os.PathLike) else finder
