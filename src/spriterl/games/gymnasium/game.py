"""Any Gymnasium game that has a picture."""

import json
import math
import traceback
import warnings
from collections.abc import Callable
from contextlib import closing, suppress
from dataclasses import replace
from typing import Any, Literal

import gymnasium
import numpy as np
from pydantic import ConfigDict, Field, field_validator, model_validator

from spriterl.core.errors import GameCrash, SpriterlError
from spriterl.core.interfaces import Game, Insight, Inspection, Outcome, Variables, View
from spriterl.core.lens import Shrink
from spriterl.core.names import nearest
from spriterl.core.settings import PositiveCount
from spriterl.games.gymnasium import making
from spriterl.games.gymnasium.actions import MAX_ACTIONS, action_map
from spriterl.games.gymnasium.branching import copy_of
from spriterl.games.gymnasium.fingerprint import env_fingerprint
from spriterl.games.gymnasium.hangs import Watchdog
from spriterl.games.gymnasium.inspection import Inspector, attributes
from spriterl.games.gymnasium.instances import Lease, Recipe
from spriterl.games.gymnasium.making import IN_MEMORY
from spriterl.games.gymnasium.picture_layout import PictureSearch, PictureSettings
from spriterl.games.palette import RgbSettings, palette_of, quantise

_LISTED = 8  # choices in a note


class GymSettings(PictureSettings, RgbSettings):
    """`args.NAME` is a keyword argument of the game."""

    model_config = ConfigDict(extra="allow")

    shrink: Shrink = "keep-thin"
    repeat: int = Field(1, ge=1, le=1000)
    max_frames: PositiveCount = 10_000
    action_choices: Literal["auto"] | int | list[Any] = "auto"
    hang_seconds: float = Field(30.0, gt=0, le=86_400)
    """This limits a step or a rendering. A reset has ten times as long."""

    @model_validator(mode="before")
    @classmethod
    def _read_arguments(cls, values: dict[str, Any]) -> dict[str, Any]:
        others = [key for key in values if key not in cls.model_fields]
        for key in others:
            if not key.startswith("args."):
                raise ValueError(
                    f"'game.{key}' is not a setting; did you mean 'game.args.{key}', an argument "
                    f"of the game, or 'game.{nearest(key, cls.model_fields)}'?"
                )
        return values | {key: _argument(values[key]) for key in others}

    @field_validator("action_choices", mode="before")
    @classmethod
    def _read_choices(cls, value: Any) -> Any:
        value = _argument(value.strip().lower() if isinstance(value, str) else value)
        if isinstance(value, str) and "," in value:  # a list without its brackets
            value = _argument(f"[{value}]")
        count = len(value) if isinstance(value, list) else value
        if value != "auto" and (type(count) is not int or not 1 <= count <= MAX_ACTIONS):
            raise ValueError(
                f"should be a number from 1 to {MAX_ACTIONS}, or a list of the game's actions, "
                "such as [[0, 1], [-1, 0]]"
            )
        return value

    @property
    def arguments(self) -> dict[str, Any]:
        return {key.removeprefix("args."): v for key, v in (self.model_extra or {}).items()}

    def lease(self, source: Any) -> Lease:
        """`source` is what was given as `env=`, or None."""
        return Lease(Recipe(self.name, source, self.arguments, self))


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
    """A Gymnasium game's pictures are at the lens's size, so that every agent's defaults suit them.

    `reader` and `action_map` are all that stands between an agent and the game itself.
    """

    Settings = GymSettings

    def __init__(self, settings: GymSettings, rng: np.random.Generator, source: Any = None) -> None:
        self._settings, self._rng, self._lease = settings, rng, settings.lease(source)
        self._env = self._lease.env
        self._inspector: Inspector | None = None
        try:
            self._survey()
        except BaseException:
            self.close()  # or a game that allows one instance could not be tried again
            raise

    def _survey(self) -> None:
        """Work out its actions and its picture, which resets it."""
        env, settings = self._env, self._settings
        self._lease.take_turn()
        self.action_map = action_map(env.action_space, settings.action_choices)
        self.actions = len(self.action_map.choices)
        self._name_actions()
        self.repeat = settings.repeat
        self.frame_rate = float(env.metadata.get("render_fps") or 30)
        search = PictureSearch(env, settings)
        self.reader = replace(search.reader(env), shrink=settings.shrink)
        self.chosen = search.chosen
        self.notes = self._notes()
        shape = self.reader.lens.shape
        self.shapes: dict[View, tuple[int, ...]] = {"rgb": shape, "palette": shape[:2]}
        atari = hasattr(env.unwrapped, "ale")
        self._palette = palette_of(shape) if atari else settings.palette_for(shape)
        self._frames, self._watchdog = 0, Watchdog(settings.hang_seconds)
        self._moved(search.last)

    def _name_actions(self) -> None:
        env, choices = making.adapter(self._env), self.action_map.choices
        game, space = self._users_game, self._env.action_space
        self.action_names = self.action_map.names()
        named = getattr(game, "get_action_meanings", None)
        names = named() if named else getattr(game, "action_names", None) or ()
        if isinstance(space, gymnasium.spaces.Discrete) and len(names) == space.n:
            self.action_names = [str(names[choice - space.start]) for choice in choices]
        # ALE has the method for continuous actions too, but raises this.
        with suppress(AttributeError, NotImplementedError):
            own = env.game if hasattr(env.game, "get_keys_to_action") else game
            keys = zip(
                self.action_names, self.action_map.keys(own.get_keys_to_action()), strict=True
            )
            self.action_keys = [frozenset() if name == "NOOP" else held for name, held in keys]

    def _notes(self) -> list[str]:
        notes = []
        if self.action_map.dtype:
            listed = ", ".join(self.action_names[:_LISTED])
            if self.actions > _LISTED:
                listed += ", etc"
            notes.append(
                f"The game's actions become {self.actions} choices: {listed}. "
                "game.action_choices takes another number, or a list."
            )
        meanings = {
            "picture_key": "The picture is one part of the observation",
            "picture_layout": "The observation is a stack of frames, and the newest is used",
            "picture_range": "The picture has no bounds, so black and white come from its values",
        }
        notes += [f"{meanings[key]} (game.{key}={value})." for key, value in self.chosen.items()]
        if not making.adapter(self._env).seeded:
            notes.append("The game takes no seed, so its episodes may not repeat.")
        return notes

    def _moved(self, observation: Any) -> None:
        self._shown = None if self.reader.renders else observation
        self._view: np.ndarray | None = None

    def reset(self) -> int:
        self._lease.take_turn()
        with self._watchdog.patient():
            start = self._call(self._env.reset, seed=int(self._rng.integers(2**31)))
        self._moved(start[0])
        self._frames = 0
        return 0

    def step(self, action: int) -> Outcome:
        self._lease.check_turn()
        if self._inspector:
            self._inspector.forget()
        cap = self._settings.max_frames
        total, frames, terminated, truncated = 0.0, 0, False, False
        while frames < self.repeat and not (terminated or truncated):
            with self._watchdog:
                step = self._call(self._env.step, self.action_map.own(action))
            observation, reward, terminated, truncated, _ = step
            self._moved(observation)
            total, frames = total + _number(reward), frames + 1
            if not math.isfinite(total):
                raise SpriterlError(f"the game gave the reward {reward}; rewards must be finite")
            if self._frames + frames >= cap and not (terminated or truncated):
                warnings.warn(f"an episode was cut at game.max_frames, {cap:,} steps", stacklevel=1)
                truncated = True
        self._frames += frames
        return Outcome(total, frames, bool(terminated), bool(truncated and not terminated))

    def _call(self, call: Callable[..., Any], *arguments: Any, **keywords: Any) -> Any:
        if not self._inspector:
            return _users_code(call, *arguments, **keywords)
        return self._inspector.call(lambda: _users_code(call, *arguments, **keywords))

    @property
    def _users_game(self) -> Any:
        game = making.adapter(self._env).game
        return getattr(game, "unwrapped", game)

    def inspect(self, inspection: Inspection) -> bool:
        self._inspector = self._inspector or Inspector(self._users_game, inspection.lines)
        return False

    def insight(self) -> Insight:
        return self._inspector.insight() if self._inspector else Insight()

    def variables(self) -> Variables:
        return attributes(self._users_game)

    def bare_step(self, action: int) -> None:
        self.step(action)
        self._picture()

    def branch(self, action: int, name: View) -> np.ndarray:
        with copy_of(self) as other:
            other.step(action)
            return other.view(name)

    def _picture(self) -> Any:
        """The game renders only when this is asked for, and once."""
        if self._shown is None and self.reader.renders:
            with self._watchdog:
                self._shown = self._call(self._env.render)
        return self._shown

    def view(self, name: View) -> np.ndarray:
        if self._view is None:
            self._view = self.reader.view(self._picture())
        return quantise(self._view, self._palette) if name == "palette" else self._view

    def full_picture(self) -> np.ndarray:
        return self.reader.rgb(self._picture())

    def conversions(self) -> dict[str, Any]:
        pictures = {"size": self.reader.size[::-1], "reader": self.reader, "palette": self._palette}
        return pictures | {"shrink": self.reader.shrink, "action_map": self.action_map}

    def fingerprint(self) -> dict[str, str]:
        return env_fingerprint(self._env)

    def raised(self, error: BaseException) -> bool:
        calls = (frame.f_code for frame, _ in traceback.walk_tb(error.__traceback__))
        return isinstance(error, GameCrash) or _users_code.__code__ in calls

    def close(self) -> None:
        self._lease.close()


def _users_code(call: Callable[..., Any], *arguments: Any, **keywords: Any) -> Any:
    """Every call of the game passes through here, which marks its exceptions as the game's."""
    return call(*arguments, **keywords)


def _number(reward: Any) -> float:
    try:
        return float(reward if isinstance(reward, int | float) else np.asarray(reward).item())
    except (TypeError, ValueError):
        found = " ".join(f"{reward!r:.60}".split())
        raise SpriterlError(f"the game gave the reward {found}; it should be one number") from None


def why_alone(source: Any, settings: GymSettings) -> str | None:
    """Say why the games that are built from these take turns on one environment, if they do."""
    with closing(settings.lease(source)) as lease:
        return lease.why_alone()


def name_of(source: Any) -> str:
    """Name an environment or its factory, for a run folder."""
    if callable(source):
        name = getattr(source, "__name__", type(source).__name__).strip("<>")
    else:
        registered = getattr(getattr(source, "spec", None), "id", None)
        name = registered or type(getattr(source, "unwrapped", source)).__name__
    return f"gym:{name} {IN_MEMORY}"
