"""Making a user's environment, from its id or from what was passed in Python."""

import importlib
import os
import re
import sys
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from functools import partial
from importlib.metadata import entry_points
from importlib.util import find_spec
from pathlib import Path
from types import ModuleType
from typing import Any

import gymnasium
import numpy as np
from gymnasium.envs.registration import EnvSpec, load_env_creator
from gymnasium.spaces import Box

from spriterl.core.errors import SpriterlError
from spriterl.games.gymnasium.older import Lenient
from spriterl.games.gymnasium.picture_layout import Env, PictureSettings, layers, prefers_rendering
from spriterl.games.gymnasium.render_mode import without_window
from spriterl.games.gymnasium.unsupported import VECTOR_ADVICE
from spriterl.games.hosted.lookup import is_installed

IN_MEMORY = "<in memory>"
"""This ends the name of a game that was passed as an object, which no id can make again."""
_LARGE = 2**18  # values in an observation


def given(source: Any, arguments: Mapping[str, Any]) -> Env:
    """Return the environment, or what its factory makes."""
    if callable(source):
        return _created(source, None, **arguments)
    if arguments:
        raise SpriterlError(
            f"game.args.{min(arguments)} cannot reach an environment that exists already"
        )
    return Lenient(source)


def named(game: str, arguments: Mapping[str, Any], pictures: PictureSettings) -> Env:
    """Make the game of a `gym:` name, in the render mode that its picture needs."""
    if game.endswith(IN_MEMORY):
        raise SpriterlError(
            "this run's game was passed to spriterl.train, and a folder cannot store it; "
            "in Python, pass it again as env="
        )
    name = game.removeprefix("gym:")
    env = _made(name, arguments)
    could = env.render_mode != "rgb_array" and "rgb_array" in env.metadata.get("render_modes", ())
    if could and prefers_rendering(env, pictures):
        env.close()
        env = _made(name, {**arguments, "render_mode": "rgb_array"})
    return env


def users_layers(env: Env) -> list[Any]:
    """List what the user made from the outside in, through any adapter that has a game as `env`."""
    found = [game := adapter(env).game]
    while hasattr(getattr(game, "env", None), "step") and game.env is not game:
        found.append(game := game.env)
    return found


def adapter(env: Env) -> Lenient:
    """Find the layer that is next to what the user made."""
    return next(layer for layer in layers(env) if isinstance(layer, Lenient))


def _made(game: str, arguments: Mapping[str, Any]) -> Env:
    """`game` is ID, MODULE:ID or MODULE:CLASS."""
    module, _, name = game.rpartition(":")
    os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "hide")  # its greeting would spoil --json
    try:
        spec = _find(module, name)
        if not spec:  # Gymnasium completes a version, or offers an id
            return Lenient(gymnasium.make(name, disable_env_checker=True, **arguments))
        maker: Any = spec.entry_point
        if maker is None:
            raise SpriterlError(
                f"{name} is registered only as a vector environment. {VECTOR_ADVICE}"
            )
        maker = load_env_creator(maker) if isinstance(maker, str) else maker
        presets = dict(spec.kwargs)
        create = partial(_created, maker, presets.pop("render_mode", None))
        spec = replace(spec, entry_point=create, kwargs=presets)
        return gymnasium.make(spec, disable_env_checker=True, **arguments)
    except gymnasium.error.UnregisteredEnv as error:
        hint = "If a module registers it, write gym:MODULE:ID."
        if "gym" in sys.modules:
            hint = "Nor does the older gym have it."
        elif module:
            hint = f"If {module} registers it with the older gym, that must be installed too."
        raise SpriterlError(f"unknown Gymnasium id {name!r}: {error} {hint}") from None
    except (gymnasium.error.Error, ModuleNotFoundError) as error:
        raise SpriterlError(f"cannot make {name!r}: {' '.join(str(error).split())}") from None
    except TypeError as error:
        if "argument" not in str(error) and "gymnasium.Env" not in str(error):
            raise
        raise SpriterlError(f"{name}: {str(error).partition(' was raised from')[0]}") from None


def _created(maker: Any, preset_mode: str | None, /, **arguments: Any) -> Env:
    env = Lenient(without_window(maker, arguments, preset_mode))
    for layer in layers(env):
        _fold_bounds(getattr(layer, "observation_space", None))
    return env


def _fold_bounds(space: Any) -> None:
    """A Box keeps four arrays of its picture's size, 25 MB at 1920 × 1080, for four numbers."""
    if isinstance(space, gymnasium.spaces.Dict):
        for part in space.values():
            _fold_bounds(part)
    if isinstance(space, Box) and space.low.size > _LARGE:
        for name in ("low", "high", "bounded_below", "bounded_above"):
            bounds = getattr(space, name)
            if any(bounds.strides) and bounds.min() == bounds.max():
                setattr(space, name, np.broadcast_to(bounds.flat[0], bounds.shape))


def _find(module: str, name: str) -> EnvSpec | None:
    """Look up an id of Gymnasium or of the older gym, or else the module's class or function."""
    imported = _import(module or "ale_py")  # which registers the ALE/ ids
    if module and name not in gymnasium.registry and callable(getattr(imported, name, None)):
        return EnvSpec(name, getattr(imported, name))
    if not _registered(name):
        for load in _registrars(module, name):
            load()
            if _registered(name):
                break
    return _registered(name)


def _registered(name: str) -> EnvSpec | None:
    gym = sys.modules.get("gym")
    if name in gymnasium.registry or not gym:
        return gymnasium.registry.get(name)
    try:
        old = gym.spec(name)
    except (AttributeError, gym.error.Error):
        return None
    arguments = getattr(old, "kwargs", None) or getattr(old, "_kwargs", {})  # by gym's version
    return EnvSpec(name, old.entry_point, max_episode_steps=old.max_episode_steps, kwargs=arguments)


def _registrars(module: str, name: str) -> Iterator[Callable[[], object]]:
    """Yield what may register an id: a plugin, the package that it starts with, or its `envs`."""
    for plugin in entry_points(group="gymnasium.envs"):  # Gymnasium 1.0 no longer loads these
        if plugin.name.casefold() in name.casefold():
            yield plugin.load()
    for package in [module] if module in sys.modules else _likely_packages(name):
        # Never a lone script, which might start to play.
        if (found := find_spec(package)) and found.submodule_search_locations:
            yield partial(_import, package)
            if find_spec(f"{package}.envs"):
                yield partial(_import, f"{package}.envs")


def _likely_packages(name: str) -> list[str]:
    words = re.findall(r"^[A-Za-z]\w*", name) + re.findall(r"^[A-Z][a-z]+", name)
    return list(dict.fromkeys(map(str.lower, words)))


def is_registered(game: str) -> bool:
    """Whether it is a bare id that Gymnasium knows already, so that no import is needed."""
    return ":" not in game and game in gymnasium.registry


def modules_behind(game: str) -> list[str]:
    """List the modules that `named` may import for this game."""
    module, _, name = game.rpartition(":")
    return [module.removesuffix(".py")] if module else _likely_packages(name)


def own_file(module: str) -> Path | None:
    """Find the file of a module that is not installed. Nothing is imported."""
    _search_here()
    try:
        spec = find_spec(module.partition(".")[0])
    except (ImportError, ValueError):
        return None
    if spec is None:
        return None
    places = [spec.origin] if spec.has_location else spec.submodule_search_locations or []
    return next((Path(str(p)).resolve() for p in places if not is_installed(str(p))), None)


def _search_here() -> None:
    """Import from the current folder too, as Python itself would."""
    if (here := str(Path.cwd())) not in sys.path:
        sys.path.append(here)


def _import(module: str) -> ModuleType:
    _search_here()
    try:
        return importlib.import_module(module.removesuffix(".py"))
    except (Exception, SystemExit) as error:
        raise SpriterlError(f"cannot import {module!r}: {type(error).__name__}: {error}") from None
