"""Learn a video game from its picture, through objects and their relative positions.

The names in `__all__` and the command line are public. Every other submodule is private.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

import gymnasium

from spriterl.core.errors import SpriterlError

if TYPE_CHECKING:
    from spriterl import parts, wrappers
    from spriterl._api import (
        ObjectFinder,
        PygameEnv,
        Run,
        evaluate,
        explain,
        load,
        make_encoder,
        make_env,
        register,
        resume,
        train,
        watch,
    )

__all__ = [
    "ObjectFinder",
    "PygameEnv",
    "Run",
    "SpriterlError",
    "evaluate",
    "explain",
    "load",
    "make_encoder",
    "make_env",
    "parts",
    "register",
    "resume",
    "train",
    "watch",
    "wrappers",
]

gymnasium.register("spriterl/BattleCity-v0", "spriterl.games.battle_city.env:BattleCityEnv")


def __getattr__(name: str) -> Any:
    """Load the rest on first use, so that `spriterl --help` need not wait for Numba."""
    if name not in __all__:
        raise AttributeError(f"module 'spriterl' has no attribute {name!r}")
    if name in ("parts", "wrappers"):
        return import_module(f"spriterl.{name}")
    return getattr(import_module("spriterl._api"), name)


def __dir__() -> list[str]:
    return __all__
