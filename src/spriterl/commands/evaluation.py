"""Playing a trained agent without teaching it: what `spriterl eval` does."""

import math
import warnings
from statistics import fmean
from typing import Any

from pydantic import Field

from spriterl.commands.crashes import Crashes
from spriterl.commands.lanes import play_lanes
from spriterl.config import assembly
from spriterl.config.config import Config
from spriterl.core.errors import SpriterlError
from spriterl.core.protocols import Agent, Game
from spriterl.core.settings import PositiveCount, Settings
from spriterl.core.validation import validated
from spriterl.storage.folder import RunFolder
from spriterl.storage.log import EpisodeLog
from spriterl.training.pacing import checked_workers


class _Request(Settings):
    seed: int = Field(ge=0, le=2**63 - 1)
    episodes: PositiveCount = 1
    seconds: float = Field(1.0, gt=0, le=300)  # of play in a GIF


def play_episodes(
    config: Config,
    agent: Agent,
    log: EpisodeLog,
    crashes: Crashes,
    kind: str,
    episodes: int,
    seed: int,
    workers: int | None,
    show: bool,
) -> dict[str, Any]:
    """An evaluation, as the run folder keeps it."""
    played = play_lanes(config, agent, kind, episodes, seed, workers, show, crashes.meet)
    cap = config.settings().get("game.max_frames", math.inf)
    return {
        "kind": kind,
        "frames": log.total_frames,
        "episodes": episodes,
        "seed": seed,
        "score": fmean(one.score for one in played),
        "scores": [one.score for one in played],
        "changed": config.changed(),
        "truncated_at_cap": sum(one.truncated and one.frames >= cap for one in played),
        "crashed": sum(one.crash is not None for one in played),
        "distinct_episodes": len({(one.checksum, one.score) for one in played}),
    }


def open_run(
    folder: RunFolder, seed: int | None, env: Any, **given: object
) -> tuple[Config, _Request, Game, Agent, EpisodeLog]:
    config = assembly.read_config(folder, env)
    request = validated(_Request, {"seed": config.run.seed if seed is None else seed, **given})
    game = assembly.build_game(config, "eval", request.seed)
    return config, request, game, *assembly.trained_agent(folder, config, game)


def described(config: Config) -> dict[str, Any]:
    """What every score is given with."""
    names = {"game": config.game, "agent": config.agent, "protocol": config.run.protocol}
    return names | {"changed": config.changed()}


def evaluate(
    folder: RunFolder,
    episodes: object,
    seed: int | None,
    show: bool,
    env: Any = None,
    workers: object = None,
) -> dict[str, Any]:
    """Play test episodes with the last checkpoint, and keep their scores in the run folder."""
    config, request, game, agent, log = open_run(folder, seed, env, episodes=episodes)
    game.close()
    crashes, count = Crashes(folder, config, game, show), checked_workers(workers)
    evaluation = play_episodes(
        config, agent, log, crashes, "eval", request.episodes, request.seed, count, show
    )
    try:
        kept = str(folder.add_evaluation(evaluation))
    except SpriterlError as error:  # someone else's run can still be scored
        warnings.warn(f"this evaluation is not kept: {error}", stacklevel=1)
        kept = None
    return described(config) | evaluation | {"out": kept}
