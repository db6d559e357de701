"""Any Gymnasium game that has discrete actions and a picture."""

import importlib
import json
import math
import sys
import warnings
from contextlib import suppress
from importlib.metadata import entry_points
from pathlib import Path
from types import ModuleType
from typing import Any

import gymnasium
import numpy as np
from gymnasium.envs.registration import EnvSpec
from pydantic import ConfigDict, Field, model_validator

from spriterl.core.errors import SpriterlError
from spriterl.core.lens import Lens
from spriterl.core.protocols import Game, Outcome, View
from spriterl.core.settings import GameSettings, PositiveCount
from spriterl.core.state import State, pack, unpack
from spriterl.games.branching import copy_of
from spriterl.games.palette import quantise
from spriterl.games.pictures import Camera, Source, is_picture

MAX_ACTIONS = 1024
IN_MEMORY = "<in memory>"
"""Ends the name of a game that was passed as an object, which no id can make again."""

Env = gymnasium.Env[Any, Any]


class GymSettings(GameSettings):
    """Any other key is a keyword argument of the game's."""

    model_config = ConfigDict(extra="allow")

    repeat: int = Field(1, ge=1, le=1000)
    max_frames: PositiveCount = 10_000
    picture: Source = "auto"

    @model_validator(mode="before")
    @classmethod
    def _read_arguments(cls, values: dict[str, Any]) -> dict[str, Any]:
        return {k: v if k in cls.model_fields else _argument(v) for k, v in values.items()}


def _argument(value: Any) -> Any:
    """From `--set` all is text, so 3, 0.5, True and [1, 2] are read as what they spell."""
    if not isinstance(value, str):
        try:
            return json.loads(json.dumps(value, allow_nan=False))
        except (TypeError, ValueError):
            raise ValueError(f"a game's argument must fit in JSON, unlike {value!r:.60}") from None
    words = {"true": "true", "false": "false", "none": "null"}
    with suppress(ValueError):
        return json.loads(words.get(value.lower(), value), parse_constant=str)
    return value


class GymGame(Game):
    """Its pictures are at the lens's size, so that every agent's defaults suit them."""

    Settings = GymSettings

    def __init__(self, settings: GymSettings, rng: np.random.Generator, source: Any = None) -> None:
        self._settings, self._rng, self._source = settings, rng, source
        self._env = env = _make(settings) if source is None else _given(source, settings)
        space = env.action_space
        if not isinstance(space, gymnasium.spaces.Discrete) or space.n > MAX_ACTIONS:
            raise SpriterlError(
                f"the game's actions are {space!s:.80}, and spriterl needs Discrete ones, up to "
                f"{MAX_ACTIONS}; wrap the game so that each action is one of a few choices"
            )
        self.actions, self._first_action = int(space.n), int(space.start)
        named = getattr(env.unwrapped, "get_action_meanings", None)
        names = list(map(str, named())) if named else []
        numbers = [f"action {space.start + n}" for n in range(self.actions)]
        self.action_names = names if len(names) == self.actions else numbers
        self.repeat = settings.repeat
        self.frame_rate = float(env.metadata.get("render_fps") or 30)
        self._camera = Camera(env, settings.picture)
        self._observation, _ = env.reset(seed=0)
        self._lens = Lens(self._camera.shoot(env, self._observation).shape)
        self.shapes: dict[View, tuple[int, ...]] = {
            "rgb": self._lens.shape,
            "palette": self._lens.shape[:2],
        }
        self._frames, self._picture = 0, np.zeros(0)
        self._stale = True

    def reset(self) -> int:
        self._observation, _ = self._env.reset(seed=int(self._rng.integers(2**31)))
        self._frames, self._stale = 0, True
        return 0

    def step(self, action: int) -> Outcome:
        cap = self._settings.max_frames
        total, frames, terminated, truncated = 0.0, 0, False, False
        while frames < self.repeat and not (terminated or truncated):
            step = self._env.step(self._first_action + action)
            self._observation, reward, terminated, truncated, _ = step
            total, frames = total + float(reward), frames + 1
            if not math.isfinite(total):
                raise SpriterlError(f"the game gave the reward {reward}; rewards must be finite")
            if self._frames + frames >= cap and not (terminated or truncated):
                warnings.warn(f"an episode was cut at game.max_frames, {cap:,} steps", stacklevel=1)
                truncated = True
        self._frames, self._stale = self._frames + frames, True
        return Outcome(total, frames, bool(terminated), bool(truncated and not terminated))

    def bare_step(self, action: int) -> None:
        self.step(action)
        if self._camera.renders:
            self._env.render()

    def branch(self, action: int, name: View) -> np.ndarray:
        with copy_of(self) as other:
            other.step(action)
            return other.view(name)

    def view(self, name: View) -> np.ndarray:
        if self._stale:
            self._picture = self._lens.picture(self._camera.shoot(self._env, self._observation))
            self._stale = False
        return quantise(self._picture) if name == "palette" else self._picture

    def prepare(self, picture: Any) -> np.ndarray:
        """The view "rgb" of an observation or a rendering that comes straight from the game."""
        if self._camera.renders and np.ndim(picture) < 2:
            raise SpriterlError(
                "this agent learned from the game's rendering; pass it env.render()"
            )
        return self._lens.picture(self._camera.develop(picture))

    def state(self) -> State:
        return {"rng": pack(self._rng.bit_generator.state)}

    def restore(self, state: State) -> None:
        self._rng.bit_generator.state = unpack(state["rng"])

    def close(self) -> None:
        if self._source is None or _is_new(self._env, self._source, self._settings):
            self._env.close()


def can_be_copied(source: Any, settings: GymSettings | None = None) -> bool:
    """Whether each game that is built from `env=` is its own. `settings` has its arguments."""
    if source is None:
        return True
    settings = settings or GymSettings(name="")
    env = _given(source, settings)
    if new := _is_new(env, source, settings):
        env.close()
    return new


def _is_new(env: Env, source: Any, settings: GymSettings) -> bool:
    """Whether the source made `env` for us alone, as shown by what it gives next."""
    other = _given(source, settings)
    if new := other.unwrapped is not env.unwrapped:
        other.close()
    return new


def name_of(source: Any) -> str:
    """The game's name in a run folder, for an environment or its factory."""
    if isinstance(source, gymnasium.Env):
        name = source.spec.id if source.spec else type(source.unwrapped).__name__
    else:
        name = getattr(source, "__name__", type(source).__name__).strip("<>")
    return f"gym:{name} {IN_MEMORY}"


def _given(source: Any, settings: GymSettings) -> Env:
    arguments = settings.model_extra or {}
    if isinstance(source, gymnasium.Env) and arguments:
        raise SpriterlError(
            f"game.{min(arguments)} cannot reach an environment that exists already"
        )
    env = source(**arguments) if callable(source) else source
    if not isinstance(env, gymnasium.Env):
        raise SpriterlError(f"the game should be a gymnasium.Env, not a {type(env).__name__}")
    return env


def _make(settings: GymSettings) -> Env:
    if settings.name.endswith(IN_MEMORY):
        raise SpriterlError(
            "this run's game was passed to spriterl.train, and a folder cannot store it; "
            "in Python, pass it again as env="
        )
    module, _, name = settings.name.removeprefix("gym:").rpartition(":")
    source = _find(module, name)
    arguments = settings.model_extra or {}
    try:
        env = gymnasium.make(source, disable_env_checker=True, **arguments)
        renders = settings.picture == "render" or not is_picture(env.observation_space)
        if renders and "rgb_array" in env.metadata.get("render_modes", ()):
            env.close()
            arguments = arguments | {"render_mode": "rgb_array"}
            env = gymnasium.make(source, disable_env_checker=True, **arguments)
    except gymnasium.error.UnregisteredEnv as error:
        hint = "" if module else " If a module registers it, write gym:MODULE:ID."
        raise SpriterlError(f"unknown Gymnasium id {name!r}: {error}{hint}") from None
    except (gymnasium.error.Error, ModuleNotFoundError) as error:
        raise SpriterlError(f"cannot make {name!r}: {' '.join(str(error).split())}") from None
    except TypeError as error:
        if "argument" not in str(error) and "gymnasium.Env" not in str(error):
            raise
        raise SpriterlError(f"{name}: {str(error).partition(' was raised from')[0]}") from None
    return env


def _find(module: str, name: str) -> str | EnvSpec:
    """A registered id, or else the module's class or function of that name."""
    imported = _import(module or "ale_py")  # which registers the ALE/ ids
    if name in gymnasium.registry:
        return name
    if module and callable(maker := getattr(imported, name, None)):
        return EnvSpec(name, maker)
    for plugin in entry_points(group="gymnasium.envs"):  # Gymnasium 1.0 no longer loads these
        if plugin.name.casefold() in name.casefold():
            plugin.load()()
    return name


def _import(module: str) -> ModuleType:
    """From the current folder too, as Python itself would."""
    if (here := str(Path.cwd())) not in sys.path:
        sys.path.append(here)
    try:
        return importlib.import_module(module.removesuffix(".py"))
    except Exception as error:
        raise SpriterlError(f"cannot import {module!r}: {type(error).__name__}: {error}") from None
