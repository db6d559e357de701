"""Learn a video game from its picture, through objects and their relative positions.

The names in `__all__` and the command line are public. Every submodule is private.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

import gymnasium

from spriterl.core.errors import SpriterlError

if TYPE_CHECKING:
    from spriterl._api import ObjectFinder, Run, load, make_encoder, make_env, train

__all__ = ["ObjectFinder", "Run", "SpriterlError", "load", "make_encoder", "make_env", "train"]

gymnasium.register("spriterl/BattleCity-v0", "spriterl.games.battle_city.env:BattleCityEnv")


def __getattr__(name: str) -> Any:
    """Load the rest on first use, so that `spriterl --help` need not wait for Numba."""
    if name not in __all__:
        raise AttributeError(f"module 'spriterl' has no attribute {name!r}")
    return getattr(import_module("spriterl._api"), name)


def __dir__() -> list[str]:
    return __all__
