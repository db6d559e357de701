"""Learn a video game from its picture, through objects and their relative positions.

The names in `__all__` and the command line are public. Every other submodule is private.
"""

import os
from importlib import import_module
from typing import TYPE_CHECKING, Any

from spriterl.core.errors import SpriterlError

if TYPE_CHECKING:
    from spriterl import parts, wrappers
    from spriterl.api import (
        ObjectFinder,
        Run,
        check,
        evaluate,
        explain,
        export,
        load,
        make_encoder,
        make_env,
        play,
        playtest,
        record,
        register,
        replay,
        resume,
        train,
        watch,
    )

__all__ = [
    "ObjectFinder",
    "Run",
    "SpriterlError",
    "check",
    "evaluate",
    "explain",
    "export",
    "load",
    "make_encoder",
    "make_env",
    "parts",
    "play",
    "playtest",
    "record",
    "register",
    "replay",
    "resume",
    "train",
    "watch",
    "wrappers",
]


def _register() -> None:
    """Importing Gymnasium sets variables for pygame, which belong to the user's own game."""
    names = ("PYGAME_HIDE_SUPPORT_PROMPT", "SDL_AUDIODRIVER")
    before = {name: os.environ[name] for name in names if name in os.environ}
    import gymnasium

    for name in set(names) - set(before):
        os.environ.pop(name, None)
    os.environ.update(before)
    gymnasium.register("spriterl/BattleCity-v0", "spriterl.games.battle_city.env:BattleCityEnv")


_register()


def __getattr__(name: str) -> Any:
    """Load the rest on first use, so that `spriterl --help` need not wait for Numba."""
    if name not in __all__:
        raise AttributeError(f"module 'spriterl' has no attribute {name!r}")
    if name in ("parts", "wrappers"):
        return import_module(f"spriterl.{name}")
    return getattr(import_module("spriterl.api"), name)


def __dir__() -> list[str]:
    return __all__
