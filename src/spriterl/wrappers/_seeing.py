"""What the wrappers share: the picture of the wrapped game, and fitting to it unasked."""

import copy
import warnings
from collections.abc import Iterator
from typing import Any, SupportsFloat

import gymnasium
import numpy as np

from spriterl.core.errors import SpriterlError
from spriterl.games.env import GameEnv
from spriterl.games.pictures import Camera

Env = gymnasium.Env[Any, Any]


class Seeing(gymnasium.Wrapper[np.ndarray, Any, Any, Any]):
    """A frame is palette bytes where the game is Atari's own screen, and RGB otherwise."""

    def __init__(self, env: Env, fit_steps: int, rgb: bool = False) -> None:
        super().__init__(env)
        if not 1 <= fit_steps <= 1_000_000:
            raise SpriterlError(f"fit_steps should be from 1 to 1,000,000, not {fit_steps}")
        self._fit_steps, self._fitted = fit_steps, False
        inner, shape = env.unwrapped, env.observation_space.shape or ()
        ale = getattr(inner, "ale", None)
        self._own_palette = isinstance(inner, GameEnv) and len(shape) == 2
        self._ale_palette = bool(ale) and not rgb and shape[:2] == inner.observation_space.shape[:2]  # type: ignore[index]
        self._camera = None if self._own_palette or self._ale_palette else Camera(env)
        if ale and env.spec and (skip := env.spec.kwargs.get("frameskip", 1)) in range(2, 61, 2):
            warnings.warn(
                f"{env.spec.id} shows one frame in {skip}, so an object that flickers on every "
                "other frame can stay hidden; with an odd frameskip, such as 5, it shows",
                stacklevel=3,
            )

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[np.ndarray, dict[str, Any]]:
        if not self._fitted:
            if seed is None:  # or every copy would go on from the seed of fitting
                seed = int(self.np_random.integers(2**31))
            self._fit(self._random_play())
            self._fitted = True
        observation, info = self.env.reset(seed=seed, options=options)
        self._forget()
        return self._see(self._frame(observation)), info

    def step(self, action: Any) -> tuple[np.ndarray, SupportsFloat, bool, bool, dict[str, Any]]:
        observation, reward, terminated, truncated, info = self.env.step(action)
        return self._see(self._frame(observation)), reward, terminated, truncated, info

    def _frame(self, observation: Any) -> np.ndarray:
        if self._camera:
            return self._camera.shoot(self.env, observation)
        return self.unwrapped.ale.getScreen() if self._ale_palette else observation  # type: ignore[attr-defined]

    def _random_play(self) -> Iterator[np.ndarray]:
        actions = copy.deepcopy(self.env.action_space)
        actions.seed(0)
        over = True
        for step in range(self._fit_steps):
            if over:
                observation, over = self.env.reset(seed=None if step else 0)[0], False
            else:
                observation, _, terminated, truncated, _ = self.env.step(actions.sample())
                over = terminated or truncated
            yield self._frame(observation)

    def _fit(self, frames: Iterator[np.ndarray]) -> None:
        raise NotImplementedError

    def _forget(self) -> None:
        """Start an episode."""
        raise NotImplementedError

    def _see(self, frame: np.ndarray) -> np.ndarray:
        """The observation."""
        raise NotImplementedError
