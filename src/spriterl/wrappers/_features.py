"""A linear agent's features of a game."""

import warnings
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
from gymnasium.spaces import Box
from gymnasium.utils import RecordConstructorArgs

from spriterl.api import make_encoder
from spriterl.core.errors import SpriterlError
from spriterl.core.interfaces import RandomStep
from spriterl.deploy.feature_encoder import FeatureEncoder
from spriterl.games.palette import quantise
from spriterl.wrappers._pictures import PictureWrapper, Source


class SparseFeatures(PictureWrapper, RecordConstructorArgs):
    """(max_active,) int64: the indices of the features that are on, and then -1s.

    `encoder` has their number as `size`, and `describe` and `values`.
    """

    def __init__(
        self,
        env: Source,
        name: str = "bpro",
        max_active: int = 16_384,
        settings: Mapping[str, Any] | None = None,
        fit_steps: int = 2000,
    ) -> None:
        RecordConstructorArgs.__init__(
            self, name=name, max_active=max_active, settings=settings, fit_steps=fit_steps
        )
        super().__init__(env, fit_steps)
        if max_active not in range(1, 10**7):
            raise SpriterlError(f"max_active should be from 1 to 9,999,999, not {max_active!r}")
        reader = self._reader(seed=None)
        self._lens = None if self._in_palette else reader.lens
        rows, columns, *_ = self._lens.shape if self._lens else reader.size
        self.encoder: FeatureEncoder = make_encoder(name, (rows, columns), settings=settings)
        self._empty = np.full(max_active, -1)
        self.observation_space = Box(-1, self.encoder.size - 1, (max_active,), np.int64)

    def _screen(self, frame: np.ndarray) -> np.ndarray:
        return quantise(self._lens.picture(frame)) if self._lens else frame

    def _fit(self, play: Iterator[RandomStep]) -> None:
        self.encoder.fit(self._screen(step.view) for step in play)

    def _start_episode(self) -> None:
        self.encoder.reset()

    def _observe(self, frame: np.ndarray) -> np.ndarray:
        indices, padded = self.encoder.encode(self._screen(frame)), self._empty.copy()
        if len(indices) > len(padded):
            warnings.warn(
                "more features are on than max_active, so some are left out", stacklevel=1
            )
        padded[: len(indices)] = indices[: len(padded)]
        return padded
