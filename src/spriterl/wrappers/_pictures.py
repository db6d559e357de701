"""What the wrappers share: the picture of the wrapped game, and fitting to it unasked."""

import copy
import warnings
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import islice
from typing import Any, SupportsFloat

import gymnasium
import numpy as np
from gymnasium import wrappers as stock
from gymnasium.spaces import Box
from gymnasium.utils import RecordConstructorArgs

from spriterl.api import make_env
from spriterl.core.errors import SpriterlError
from spriterl.core.interfaces import RandomStep
from spriterl.core.validation import validated
from spriterl.core.views import PictureCheck
from spriterl.games.env import GameEnv
from spriterl.games.gymnasium import making
from spriterl.games.gymnasium.older import Lenient
from spriterl.games.gymnasium.picture_layout import (
    Env,
    PictureSearch,
    PictureSettings,
    layers,
    random_play,
)
from spriterl.games.gymnasium.picture_reader import Reader
from spriterl.games.gymnasium.render_mode import hide_window, show_window
from spriterl.games.palette import quantise

Source = str | Env | Callable[..., Env]
"""This is what `train` takes: a game's name, an environment, or a function that makes one."""

_ADVICE = "wrap the game in spriterl.wrappers.Picture(env, {})"
_RECORDERS = (
    stock.HumanRendering,
    stock.NormalizeReward,
    stock.RecordEpisodeStatistics,
    stock.RecordVideo,
)
_KEEP_THE_PICTURE = (
    Lenient,
    gymnasium.ActionWrapper,
    gymnasium.RewardWrapper,
    stock.OrderEnforcing,
    stock.PassiveEnvChecker,
    stock.TimeLimit,
)


class Picture(gymnasium.ObservationWrapper[np.ndarray, Any, Any], RecordConstructorArgs):
    """(H, W, 3) uint8: the game's picture in RGB. The arguments are a run's `game.picture...`.

    The other wrappers find the picture by themselves; put this inside one where it cannot.
    """

    def __init__(
        self,
        env: Source,
        picture: str = "auto",
        picture_key: str | int = "auto",
        picture_layout: str = "auto",
        picture_range: str | tuple[float, float] = "auto",
    ) -> None:
        given: dict[str, Any] = {"picture": picture, "picture_key": picture_key}
        given |= {"picture_layout": picture_layout, "picture_range": picture_range}
        RecordConstructorArgs.__init__(self, **given)
        super().__init__(env := _environment(env))
        search = PictureSearch(env, validated(PictureSettings, given), _ADVICE)
        self._reader = search.reader(_unrecorded(env), seed=None)
        self.observation_space = Box(0, 255, (*self._reader.size, 3), np.uint8)

    def observation(self, observation: Any) -> np.ndarray:
        return self._reader.rgb(self.env.render() if self._reader.renders else observation)


class PictureWrapper(gymnasium.Wrapper[np.ndarray, Any, Any, Any]):
    """A frame is palette bytes where the game is Atari's own screen, and RGB otherwise."""

    def __init__(self, env: Source, fit_steps: int, rgb: bool = False) -> None:
        super().__init__(env := _environment(env))
        if not 1 <= fit_steps <= 1_000_000:
            raise SpriterlError(f"fit_steps should be from 1 to 1,000,000, not {fit_steps}")
        self._fit_steps, self._fitted, self._rgb = fit_steps, False, rgb
        self._search = PictureSearch(env, PictureSettings(), _ADVICE)
        self._reading: Reader | None = None
        self._in_palette = self._from_emulator = False
        skip = env.spec.kwargs.get("frameskip", 1) if env.spec else 1
        if env.spec and hasattr(env.unwrapped, "ale") and skip in range(2, 61, 2):
            warnings.warn(
                f"{env.spec.id} shows one frame in {skip}, so an object that flickers on every "
                "other frame can stay hidden; with an odd frameskip, such as 5, it shows",
                stacklevel=3,
            )

    def _reader(self, seed: int | None = 0) -> Reader:
        """The first call resets the game."""
        if not self._reading:
            self._reading = reader = self._search.reader(_unrecorded(self.env), seed)
            *wrappers, game = layers(self.env)
            grey, self._search.last = reader.frame(self._search.last).shape[2] == 1, None
            if isinstance(game, GameEnv):
                self._in_palette = game.view == "palette" and grey
            elif hasattr(game, "ale") and not (self._rgb or reader.renders):
                self._from_emulator = all(
                    isinstance(w, _KEEP_THE_PICTURE) or _is_recorder(w) for w in wrappers
                )
                whole = not grey and reader.size == tuple(game.ale.getScreenDims())
                self._in_palette = self._from_emulator or whole
        return self._reading

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[np.ndarray, dict[str, Any]]:
        if not self._fitted:
            if seed is None:  # or every copy would go on from the seed of fitting
                seed = int(self.np_random.integers(2**31))
            with _unseen(self.env):
                self._fit(self._random_play())
                self._check()
            self._fitted = True
        observation, info = self.env.reset(seed=seed, options=options)
        self._start_episode()
        return self._observe(self._frame(self.env, observation)), info

    def step(self, action: Any) -> tuple[np.ndarray, SupportsFloat, bool, bool, dict[str, Any]]:
        observation, reward, terminated, truncated, info = self.env.step(action)
        return (
            self._observe(self._frame(self.env, observation)),
            reward,
            terminated,
            truncated,
            info,
        )

    def _frame(self, env: Env, observation: Any) -> np.ndarray:
        if self._from_emulator:
            return env.unwrapped.ale.getScreen()  # type: ignore[attr-defined]
        reader = self._reader()
        shown = env.render() if reader.renders else observation
        if not self._in_palette:
            return reader.rgb(shown)
        frame = reader.frame(shown)
        if frame.shape[2] == 1:
            return np.ascontiguousarray(frame[..., 0])
        return quantise(reader.rgb(shown))

    def _random_play(self) -> Iterator[RandomStep]:
        self._reader()
        env = _unrecorded(self.env)
        for observation, first in islice(random_play(env), self._fit_steps):
            yield RandomStep(self._frame(env, observation), first)

    def _check(self) -> None:
        """Warn of a picture with nothing in it. A sound game shows itself in a step or two."""
        check = PictureCheck()
        self._start_episode()
        frames = (step.view for step in self._random_play())
        if not any(check.see(frame, bool(self._observe(frame).any())) for frame in frames):
            check.warn()

    def _fit(self, play: Iterator[RandomStep]) -> None:
        raise NotImplementedError

    def _start_episode(self) -> None:
        raise NotImplementedError

    def _observe(self, frame: np.ndarray) -> np.ndarray:
        """Turn a frame into the observation."""
        raise NotImplementedError


def _environment(source: Source) -> Env:
    if isinstance(source, str):
        return Lenient(make_env(source))
    env = making.given(source, {})
    if callable(source):
        hide_window(making.users_layers(env))
    return env


@contextmanager
def _unseen(env: Env) -> Iterator[None]:
    """A game that its user shows in a window is not shown, or slowed, while it is fitted to."""
    hidden = hide_window(making.users_layers(env))
    try:
        yield
    finally:
        show_window(hidden)


def _unrecorded(env: Env) -> Env:
    """Put the same game in copies of its wrappers and without those that keep records."""
    *wrappers, env = layers(env)
    for wrapper in reversed(wrappers):
        if not _is_recorder(wrapper):
            inner, env = env, copy.copy(wrapper)
            own = {k: v.copy() for k, v in vars(env).items() if type(v) in (list, dict, deque)}
            vars(env).update(own, env=inner)
    return env


def _is_recorder(wrapper: Env) -> bool:
    """Stable-Baselines3 takes seconds to import, so its Monitor goes by name."""
    names = {cls.__name__ for cls in type(wrapper).__mro__}
    return isinstance(wrapper, _RECORDERS) or "Monitor" in names
