"""Learn a video game from its picture, through objects and their relative positions.

The names in `__all__` and the command line are public. Every other submodule is private.
"""

import sys
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

from spriterl.core.errors import SpriterlError

if TYPE_CHECKING:
    from spriterl import wrappers
    from spriterl._api import (
        ObjectFinder,
        PygameEnv,
        Run,
        evaluate,
        explain,
        load,
        make_encoder,
        make_env,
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
    "resume",
    "train",
    "watch",
    "wrappers",
]

# This registers Battle City. The command loads it when it needs a game, and `--help` never does.
if [Path(program).stem for program in sys.argv[:1]] != ["spriterl"]:
    import_module("spriterl.games")


def __getattr__(name: str) -> Any:
    """Load the rest on first use, so that `spriterl --help` need not wait for Numba."""
    if name not in __all__:
        raise AttributeError(f"module 'spriterl' has no attribute {name!r}")
    if name == "wrappers":
        return import_module("spriterl.wrappers")
    return getattr(import_module("spriterl._api"), name)


def __dir__() -> list[str]:
    return __all__
