"""The public functions. `spriterl` itself loads them when they are first used."""

import os
from collections.abc import Callable, Mapping
from contextlib import closing
from pathlib import Path
from typing import Any

import gymnasium
import numpy as np
from gymnasium.envs.registration import EnvSpec

from spriterl.analysis import check as checking
from spriterl.analysis import replay_film as replaying
from spriterl.analysis import run_output
from spriterl.analysis import watch as filming
from spriterl.core.errors import SpriterlError
from spriterl.core.names import choose
from spriterl.core.seeding import stream
from spriterl.core.validation import validated
from spriterl.core.views import MAX_SIDE, checked
from spriterl.deploy import bot
from spriterl.deploy import export as exporting
from spriterl.deploy.feature_encoder import FeatureEncoder
from spriterl.games.env import GameEnv, ReplayedEnv
from spriterl.games.kinds import GYMNASIUM
from spriterl.interactive import play as playing
from spriterl.interactive import record as recording
from spriterl.perception.object_finder import ObjectFinder as ObjectFinder
from spriterl.run import assembly
from spriterl.run import evaluate as evaluation
from spriterl.run import train as training
from spriterl.run.config import catalogue, overrides, own_agents
from spriterl.run.config.config import new_config
from spriterl.run.config.trust import remember
from spriterl.run.precompile import precompiling
from spriterl.run.stored_run import StoredAgent, StoredRun, open_stored
from spriterl.run.train import Run
from spriterl.run.training.clock import Clock
from spriterl.run.transfer import starting_config
from spriterl.system.progress import showing_setup

_Path = str | os.PathLike[str]
_Count = int | float | str
_Env = gymnasium.Env[Any, Any] | Callable[..., gymnasium.Env[Any, Any]]


def check(
    game: str | _Env,
    out: _Path | None = None,
    *,
    protocol: str | None = None,
    seed: int | None = None,
    config: _Path | None = None,
    settings: Mapping[str, Any] | None = None,
    progress: bool = True,
) -> dict[str, Any]:
    """Work out a game's set-up, film random play, and train nothing. This is `spriterl check`.

    The result has the `settings` as worked out, `advice`, and the path of the `film`, which is
    `out`. Of the file `config`, only what concerns the game is read.
    """
    name, env = _name_and_env(game)
    file = overrides.from_file(config) if config else {}
    layers = (
        {key: value for key, value in file.items() if checking.concerns_the_game(key)},
        settings or {},
        {"game": name, "protocol": protocol, "seed": seed},
    )
    whole = new_config(*layers).with_env(env)
    with showing_setup(progress), precompiling(whole, training=False):
        return checking.check(whole, out, progress)


def playtest(
    game: str | _Env,
    out: _Path,
    *,
    minutes: float | str | None = None,
    frames: _Count | None = None,
    goal: str | None = None,
    bot: _Path | None = None,
    against: _Path | None = None,
    seed: int | None = None,
    settings: Mapping[str, Any] | None = None,
    workers: int | None = None,
    trust: bool = False,
    progress: bool = True,
) -> dict[str, Any]:
    """Search a game for faults, and report in the folder `out`. This is `spriterl playtest`.

    `goal` is an expression in the game, `bot` a run or an exported bot whose play is explored from
    too, and `against` an earlier report. The result has `findings`, `goal`, `unrun_lines`, `passed`
    and the path of the `report`.
    """
    from spriterl.analysis import playtest as playtesting

    budget = playtesting.Budget(minutes, frames)
    name, env = _name_and_env(game)
    config = playtesting.config_for(name, seed, settings or {}).with_env(env)
    stored = None if bot is None else open_stored(bot, trusted=trust)
    with showing_setup(progress):
        return playtesting.playtest(config, out, budget, goal, stored, against, workers, progress)


def train(
    game: str | _Env,
    agent: str | None = None,
    *,
    protocol: str | None = None,
    frames: _Count | None = None,
    episodes: _Count | None = None,
    minutes: float | str | None = None,
    seed: int | None = None,
    out: _Path | None = None,
    config: _Path | None = None,
    settings: Mapping[str, Any] | None = None,
    workers: int | None = None,
    demos: _Path | None = None,
    start: _Path | None = None,
    trust: bool = False,
    progress: bool = True,
) -> Run:
    """Train an agent, and keep the run in the folder `out`. This is `spriterl train`.

    `game` is a name, a Gymnasium environment, or a function that makes one.
    `config` is a TOML file, and `settings` holds dotted keys such as `{"learner.alpha": 0.1}`.
    The arguments win over `settings`, and `settings` over the file. Progress goes to stderr.
    `workers` changes only the speed. `demos` is a folder from `record`.
    `minutes` is a budget on the clock for the whole call, in place of `frames` or `episodes`.
    `start` is a run folder or an exported bot, whose agent and game settings the run begins with.
    """
    clock = Clock.of(minutes, frames, episodes)
    name, env = _name_and_env(game)
    named = {"game": name, "agent": agent, "protocol": protocol, "seed": seed}
    file = overrides.from_file(config) if config else {}
    layers = (
        {key: value for key, value in file.items() if key not in ("game", "game.name")},
        settings or {},
        named | {"frames": frames, "episodes": episodes, "demos": demos},
    )
    decisions = clock.decisions if clock else None
    source = None if start is None else open_stored(start, trusted=trust)
    with showing_setup(progress):
        if source:
            whole = starting_config(source, layers, env, decisions, progress)
        else:
            whole = new_config(*layers, decisions=decisions).with_env(env)
        with precompiling(whole, training=True):
            return training.start(whole, out, workers, run_output, progress, clock, source)


def resume(
    path: _Path,
    *,
    frames: _Count | None = None,
    episodes: _Count | None = None,
    minutes: float | str | None = None,
    env: _Env | None = None,
    trust: bool = False,
    workers: int | None = None,
    progress: bool = True,
) -> Run:
    """Go on with a run, to its old total or a new one, or for `minutes`. This is `spriterl resume`.

    Here and below, `env` is the environment or the factory that the run was trained on,
    and `trust` lets the run's folder name code that you have never named yourself.
    """
    clock, run = Clock.of(minutes, frames, episodes), StoredRun(path, env, trust)
    return training.resume(run, frames, episodes, workers, run_output, progress, clock)


def evaluate(
    path: _Path,
    *,
    game: str | _Env | None = None,
    settings: Mapping[str, Any] | None = None,
    at_least: float | str | None = None,
    episodes: _Count = 30,
    seed: int | None = None,
    env: _Env | None = None,
    trust: bool = False,
    workers: int | None = None,
    progress: bool = True,
) -> dict[str, Any]:
    """Score the agent of a run folder or an exported bot. This is `spriterl eval`.

    The result has `score` and `scores`, and `passed`, which says if the score is `at_least` this.
    Here and below, `game` and `settings` such as `{"game.mode": 4}` change what is played.
    """
    stored, changes = _stored_and_changes(path, game, settings, env, trust)
    with showing_setup(progress):
        return evaluation.evaluate(stored, changes, episodes, at_least, seed, workers, progress)


def watch(
    path: _Path,
    out: _Path | None = None,
    *,
    game: str | _Env | None = None,
    settings: Mapping[str, Any] | None = None,
    seconds: float = 60,
    boxes: bool = False,
    seed: int | None = None,
    env: _Env | None = None,
    trust: bool = False,
    progress: bool = True,
) -> dict[str, Any]:
    """Film one episode as a GIF. This is `spriterl watch`.

    By default the film is `play.gif` in a run folder, or lies beside an exported bot.
    """
    stored, changes = _stored_and_changes(path, game, settings, env, trust)
    place = stored.path
    usual = place / "play.gif" if place.is_dir() else place.with_name(f"{place.name}.gif")
    return filming.watch(stored, changes, out or usual, seed, seconds, boxes, progress)


def explain(
    path: _Path,
    *,
    decisions: _Count | None = None,
    env: _Env | None = None,
    trust: bool = False,
    progress: bool = True,
) -> Path:
    """Write a run's `explain.html`, and return its path. This is `spriterl explain`."""
    from spriterl.analysis.explain import explain_run

    return explain_run(StoredRun(path, env, trust), decisions, progress)


def export(
    path: _Path, out: _Path, *, megabytes: float = 4, env: _Env | None = None, trust: bool = False
) -> dict[str, Any]:
    """Write a run's bot alone, in one small file for `load`. This is `spriterl export`."""
    return exporting.export(StoredRun(path, env, trust), out, megabytes)


def load(
    path: _Path, *, seed: int | None = None, env: _Env | None = None, trust: bool = False
) -> bot.Bot:
    """The agent of a run folder, or of a file from `export`. It needs no game.

    `seed` drives its exploration; by default it is the run's.
    """
    return bot.load(open_stored(path, env, trust), seed)


def play(
    path: _Path,
    *,
    game: str | _Env | None = None,
    settings: Mapping[str, Any] | None = None,
    episodes: _Count | None = None,
    boxes: bool = False,
    seed: int | None = None,
    env: _Env | None = None,
    trust: bool = False,
    progress: bool = True,
) -> dict[str, Any]:
    """Show a stored agent in a window, where your keys take over. This is `spriterl play`.

    It goes on until the window is closed, or for so many `episodes`. The result has `scores`.
    """
    stored, changes = _stored_and_changes(path, game, settings, env, trust)
    return playing.play(stored, changes, episodes, seed, boxes, progress)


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
    name, env = _name_and_env(game)
    named = {"game": name, "protocol": protocol, "seed": seed}
    config = new_config(settings or {}, named).with_env(env)
    with showing_setup(progress):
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
    result, crash = replaying.replay(path, out, seconds, settings or {}, env, trust, progress)
    if crash:
        raise crash
    return result


def register(name: str, cls: type) -> None:
    """Offer a subclass of `spriterl.parts.Encoder` or `.Agent` as the agent of this name."""
    own_agents.register(name, cls)


def make_env(
    game: str,
    protocol: str | None = None,
    *,
    agent: str | None = None,
    settings: Mapping[str, Any] | None = None,
    render_mode: str | None = None,
) -> gymnasium.Env[np.ndarray, Any]:
    """A game as a Gymnasium environment. `settings` holds keys such as `{"game.sticky": 0}`.

    Observations are the game's own picture: palette bytes in Atari, RGB in Battle City.
    With `agent`, they are the view which that agent reads; only `opt` needs this.
    """
    config = new_config(
        settings or {}, {"game": game, "protocol": protocol, "agent": agent or "random"}
    )
    config = config.pinned()
    with closing(assembly.build_game(config, "eval")) as first:
        config = config.with_game(first.chosen)  # or each seeded reset would work them out again
        remember(config)
        view = assembly.view_of(config, first)
    cls = GameEnv if config.kind.can_be_pickled else ReplayedEnv
    env = cls(assembly.game_maker(config), view, render_mode)
    given = {"game": game, "protocol": protocol, "agent": agent, "render_mode": render_mode}
    env.spec = EnvSpec(
        "GameEnv",
        "spriterl:make_env",
        order_enforce=False,
        disable_env_checker=True,
        kwargs=given | {"settings": dict(settings or {})},
    )
    return env


def make_encoder(
    name: str,
    shape: tuple[int, int] = (210, 160),
    background: np.ndarray | None = None,
    *,
    settings: Mapping[str, Any] | None = None,
) -> FeatureEncoder:
    """An agent's encoder, for screens of ALE palette bytes with this (height, width).

    Pixels that show the `background`, which is such a screen too, are ignored.
    `settings` holds keys such as `{"encoder.block_width": 5}`.
    """
    name = choose("encoder", name, catalogue.agents())
    if name not in catalogue.encoders():
        raise SpriterlError(
            f"the agent {name!r} has no feature set of its own; "
            f"these have: {', '.join(catalogue.encoders())}"
        )
    if np.shape(shape) != (2,) or not all(side in range(1, MAX_SIDE + 1) for side in shape):
        raise SpriterlError(f"shape should be (height, width), each 1 to {MAX_SIDE}, not {shape}")
    shape = (int(shape[0]), int(shape[1]))
    cls = catalogue.resolve(catalogue.encoders()[name])
    given = overrides.dotted(settings or {})
    values = {key.removeprefix("encoder."): value for key, value in given.items()}
    encoder = cls(validated(cls.Settings, values, "encoder"), shape, stream(0, "encoder"))
    if background is not None:
        encoder.background = checked(background, "palette", shape, "background").copy()
    return FeatureEncoder(name, encoder)


def _stored_and_changes(
    path: _Path,
    game: str | _Env | None,
    settings: Mapping[str, Any] | None,
    env: _Env | None,
    trust: bool,
) -> tuple[StoredAgent, dict[str, Any]]:
    changes = overrides.dotted(settings or {})
    if game is not None:
        changes["game"], given = _name_and_env(game)
        env = env if given is None else given
    return open_stored(path, env, trust), changes


def _name_and_env(game: str | _Env) -> tuple[Any, _Env | None]:
    if not isinstance(game, str) and (hasattr(game, "step") or callable(game)):
        return GYMNASIUM.name_of(game), game
    return game, None
