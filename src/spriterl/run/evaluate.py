"""Playing a trained agent without teaching it: what `spriterl eval` does."""

import math
import warnings
from contextlib import ExitStack
from dataclasses import replace
from statistics import fmean
from typing import Any

from pydantic import Field

from spriterl.core.errors import SpriterlError
from spriterl.core.interfaces import Agent, Game
from spriterl.core.settings import PositiveCount, Settings
from spriterl.core.validation import validated
from spriterl.games.fingerprints import differences, listing, short_form
from spriterl.games.gymnasium.game import name_of
from spriterl.run import assembly
from spriterl.run.config.config import Config
from spriterl.run.crashes import Crashes
from spriterl.run.shards import Played, play_lanes
from spriterl.run.storage.folder import RunFolder
from spriterl.run.storage.log import EpisodeLog
from spriterl.run.training.pacing import checked_workers


class _Request(Settings):
    seed: int = Field(ge=0, le=2**63 - 1)
    episodes: PositiveCount = 1
    seconds: float = Field(1.0, gt=0, le=300)  # of play in a GIF


def evaluation_of(
    config: Config, kind: str, log: EpisodeLog, seed: int, played: list[Played]
) -> dict[str, Any]:
    """An evaluation, as the run folder keeps it."""
    cap = config.settings().get("game.max_frames", math.inf)
    return {
        "kind": kind,
        "frames": log.total_frames,
        "episodes": len(played),
        "seed": seed,
        "score": fmean(one.score for one in played),
        "scores": [one.score for one in played],
        "game": config.game,
        **_conditions(config),
        "unfinished": sum(not one.ended for one in played),
        "truncated_at_cap": sum(one.truncated and one.frames >= cap for one in played),
        "crashed": sum(one.crash is not None for one in played),
        "distinct_episodes": len({(one.checksum, one.score) for one in played}),
    }


def open_run(
    folder: RunFolder, seed: int | None, env: Any, trust: bool, **given: object
) -> tuple[Config, _Request, Game, Agent, EpisodeLog]:
    """The config is of the game as it is now, which may not be the one that the run holds."""
    config = assembly.playable(folder, assembly.read_config(folder, env, trust), trust)
    request = validated(_Request, {"seed": config.run.seed if seed is None else seed, **given})
    game = assembly.build_game(config, "eval", request.seed)
    with ExitStack() as stack:
        stack.callback(game.close)
        agent, log = assembly.trained_agent(folder, config, game)
        stack.pop_all()
    now = game.fingerprint()
    if changed := differences(config.fingerprint, now):
        warnings.warn(
            f"this is another game than the run was trained on: it differs in {listing(changed)}",
            stacklevel=1,
        )
        name = config.game if env is None else name_of(env)
        config = replace(config, game=name, fingerprint=now, differences=tuple(changed))
    return config, request, game, agent, log


def described(config: Config) -> dict[str, Any]:
    """What every score is given with."""
    names = {"game": config.game, "agent": config.agent, "protocol": config.run.protocol}
    return names | _conditions(config)


def _conditions(config: Config) -> dict[str, Any]:
    return {
        "changed": config.changed(),
        "fingerprint": short_form(config.fingerprint),
        "differs_from_training": list(config.differences),
    }


def evaluate(
    folder: RunFolder,
    episodes: object,
    seed: int | None,
    show: bool,
    env: Any = None,
    workers: object = None,
    trust: bool = False,
) -> dict[str, Any]:
    """Play test episodes with the last checkpoint, and keep their scores in the run folder."""
    config, request, game, agent, log = open_run(folder, seed, env, trust, episodes=episodes)
    game.close()
    crashes, count = Crashes(folder, config, game, show), checked_workers(workers)
    seed = request.seed
    played = play_lanes(config, agent, "eval", request.episodes, seed, count, show, crashes.meet)
    evaluation = evaluation_of(config, "eval", log, seed, played)
    try:
        kept = str(folder.add_evaluation(evaluation))
    except SpriterlError as error:  # someone else's run can still be scored
        warnings.warn(f"this evaluation is not kept: {error}", stacklevel=1)
        kept = None
    return described(config) | evaluation | {"out": kept}
