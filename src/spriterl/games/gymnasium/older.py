"""Games with the interface of the older `gym`, or with a part of it, as Gymnasium games."""

import sys
import traceback
from collections.abc import Callable
from typing import Any

import gymnasium
from gymnasium import spaces

from spriterl.core.errors import SpriterlError
from spriterl.games.gymnasium import resetting
from spriterl.games.gymnasium.unsupported import refuse_unsupported

Step = tuple[Any, Any, bool, bool, dict[str, Any]]


class Foreign(gymnasium.Env[Any, Any]):
    """This adapts any object with `reset`, `step` and the two spaces, for `Lenient` to wrap."""

    def __init__(self, game: Any) -> None:
        needed = ("reset", "step", "action_space", "observation_space")
        if not all(hasattr(game, name) for name in needed):
            raise SpriterlError(f"the game should be a gymnasium.Env, not a {type(game).__name__}")
        self.game = game
        self.action_space = _space(game.action_space)
        self.observation_space = _space(game.observation_space)
        old = getattr(game, "metadata", None) or {}
        self.metadata = {
            "render_modes": old.get("render_modes") or old.get("render.modes", []),
            "render_fps": old.get("render_fps") or old.get("video.frames_per_second"),
        }
        self._mode = {"mode": "rgb_array"} if _takes_mode(game) else {}

    @property
    def render_mode(self) -> str | None:  # type: ignore[override]
        if self._mode and "rgb_array" in self.metadata["render_modes"]:
            return "rgb_array"
        return getattr(self.game, "render_mode", None)

    def render(self) -> Any:
        return self.game.render(**self._mode)

    def close(self) -> None:
        getattr(self.game, "close", lambda: None)()


class Lenient(gymnasium.Wrapper[Any, Any, Any, Any]):
    """This takes `reset` and `step` in their older forms too, and lets no game end the process."""

    def __init__(self, env: Any) -> None:
        refuse_unsupported(env)
        super().__init__(env if isinstance(env, gymnasium.Env) else Foreign(env))
        self._is_modern = resetting.takes_keywords(stack := _stack(env))
        self.seeded = resetting.can_be_seeded(stack)
        """Whether it can be given a seed at all."""

    @property
    def game(self) -> Any:
        """This is what the user made."""
        return self.env.game if isinstance(self.env, Foreign) else self.env

    @property
    def spec(self) -> Any:  # type: ignore[override]
        """This is the game's own, or `gymnasium.make` would count this among the id's wrappers."""
        return self.env.spec

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[Any, dict[str, Any]]:
        if self._is_modern and self.game is self.env:
            start = unexiting(self.env.reset, seed=seed, options=options)
        else:
            start = unexiting(resetting.reset_through, _stack(self.game), seed, options)
        pair = isinstance(start, tuple | list) and len(start) == 2
        return start if pair and isinstance(start[1], dict | None) else (start, {})

    def step(self, action: Any) -> Step:
        try:
            return five_values(unexiting(self.game.step, action))
        except ValueError as error:
            if "(expected 5, got 4)" not in str(error):
                raise
            raise SpriterlError(
                "the game's step gives four values, inside a wrapper that needs Gymnasium's five; "
                "pass the game without it, or by its id"
            ) from None

    def render(self) -> Any:
        return unexiting(self.env.render)

    def close(self) -> None:
        """Many games close by quitting pygame, which their other copies are still drawing with."""
        names = sys.modules.keys() & {"pygame", "pygame.display", "pygame.font"}
        quits = {sys.modules[name]: sys.modules[name].quit for name in names}
        for module in quits:
            vars(module)["quit"] = lambda: None
        try:
            unexiting(self.env.close)
        finally:
            for module, real in quits.items():
                vars(module)["quit"] = real


def five_values(step: Any) -> Step:
    """Return observation, reward, terminated, truncated and info."""
    count = len(step) if isinstance(step, tuple | list) else 0
    if count == 4:
        observation, reward, done, info = step
        cut = bool(done and isinstance(info, dict) and info.get("TimeLimit.truncated"))
        return observation, reward, bool(done) and not cut, cut, info
    if count != 5:
        found = f"{count} values" if count else f"a {type(step).__name__}"
        raise SpriterlError(
            f"the game's step gave {found}; "
            "it should give observation, reward, terminated, truncated and info"
        )
    return step


def unexiting(call: Callable[..., Any], /, *arguments: Any, **keywords: Any) -> Any:
    """A game's `sys.exit()` would pass for the end of a run that went well."""
    try:
        return call(*arguments, **keywords)
    except SystemExit as stop:
        place = [f for f in traceback.extract_tb(stop.__traceback__) if f.filename[0] != "<"][-1]
        raise SpriterlError(
            f"the game exited, in {place.name} ({place.filename}, line {place.lineno}); to end an "
            "episode, its step should return terminated=True"
        ) from None


def _stack(game: Any) -> list[Any]:
    """List the wrappers from the outside in, and then the game. Its own insides are left out."""
    inner = getattr(game, "env", None)
    is_last = isinstance(game, Lenient) or getattr(game, "unwrapped", None) is game
    if is_last or inner is game or not hasattr(inner, "reset"):
        return [game]
    return [game, *_stack(inner)]


def _takes_mode(game: Any) -> bool:
    """Whether its `render` is told the mode at each call. A wrapper may only hand keywords on."""
    for layer in _stack(game):
        names = resetting.parameters(layer, "render")
        if "mode" in names or "**" not in names:
            return "mode" in names
    return not getattr(game, "render_mode", None)


def _space(old: Any) -> spaces.Space[Any]:
    """Some games have look-alikes of `gym`'s spaces, so these go by their attributes."""
    if isinstance(old, spaces.Space):
        return old
    parts = getattr(old, "spaces", None)
    if isinstance(parts, dict):
        return spaces.Dict({key: _space(part) for key, part in parts.items()})
    if parts:
        return spaces.Tuple(map(_space, parts))
    if hasattr(old, "low"):
        return spaces.Box(old.low, old.high, old.shape, old.dtype)
    if hasattr(old, "nvec"):
        return spaces.MultiDiscrete(old.nvec)
    if type(old).__name__ == "MultiBinary":
        return spaces.MultiBinary(old.n)
    if hasattr(old, "n"):
        return spaces.Discrete(old.n, start=getattr(old, "start", 0))
    return spaces.Space()
