"""The public functions that show a game being played."""

import os
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

import gymnasium

from spriterl.analysis import replay as replaying
from spriterl.games.gymnasium.game import name_of
from spriterl.interactive import play as playing
from spriterl.interactive import record as recording
from spriterl.run.config.config import new_config
from spriterl.run.storage.folder import RunFolder

_Path = str | os.PathLike[str]
_Count = int | float | str
_Env = gymnasium.Env[Any, Any] | Callable[..., gymnasium.Env[Any, Any]]


def play(
    path: _Path,
    *,
    episodes: _Count | None = None,
    boxes: bool = False,
    seed: int | None = None,
    env: _Env | None = None,
    trust: bool = False,
    progress: bool = True,
) -> dict[str, Any]:
    """Show a run's agent in a window, where your keys take over. This is `spriterl play`.

    It goes on until the window is closed, or for so many `episodes`. The result has `scores`.
    """
    return playing.play(RunFolder(path), episodes, seed, boxes, progress, env, trust)


def record(
    game: str | _Env,
    out: _Path,
    *,
    policy: recording.Policy | None = None,
    episodes: _Count | None = None,
    protocol: str | None = None,
    seed: int | None = None,
    settings: Mapping[str, Any] | None = None,
    progress: bool = True,
) -> dict[str, Any]:
    """Play in a window, and add the episodes to the folder `out`. This is `spriterl record`.

    A `policy` plays in your place, with no window, for one episode or so many `episodes`. It takes
    the game's own RGB picture, and gives an action's number or the keys to hold: "left+space".
    """
    env = game if isinstance(game, gymnasium.Env) or callable(game) else None
    named = {"game": game if env is None else name_of(env), "protocol": protocol, "seed": seed}
    config = replace(new_config(settings or {}, named), env=env)
    return recording.record(config, out, episodes, policy, progress)


def replay(
    path: _Path,
    out: _Path | None = None,
    *,
    seconds: float | None = None,
    settings: Mapping[str, Any] | None = None,
    env: _Env | None = None,
    trust: bool = False,
    progress: bool = True,
) -> dict[str, Any]:
    """Play a kept episode again, and film its last `seconds`. This is `spriterl replay`.

    If the game crashes, the film is written, and then the game's error is raised.
    """
    result, crash = replaying.replay(path, out, seconds, settings, progress, env, trust)
    if crash:
        raise crash
    return result
