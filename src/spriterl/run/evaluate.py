"""Playing a trained agent without teaching it, as `spriterl eval` does, and keeping its scores."""

import math
import warnings
from statistics import fmean
from typing import Any

from spriterl.core.errors import SpriterlError
from spriterl.core.validation import checked_count
from spriterl.games.fingerprints import short_form
from spriterl.run.config.config import Config
from spriterl.run.rollout import Trajectory
from spriterl.run.shards import play_shards
from spriterl.run.storage.log import EpisodeLog
from spriterl.run.stored_run import StoredRun
from spriterl.run.training.pacing import checked_workers


def described(config: Config) -> dict[str, Any]:
    """What every score is given with."""
    return {
        "game": config.game,
        "agent": config.agent,
        "protocol": config.run.protocol,
        "changed": config.changed(),
        "fingerprint": short_form(config.fingerprint),
        "differs_from_training": list(config.differences),
    }


def evaluation_of(
    config: Config, kind: str, log: EpisodeLog, seed: int, played: list[Trajectory]
) -> dict[str, Any]:
    """An evaluation, as the run folder keeps it."""
    cap = config.settings().get("game.max_frames", math.inf)
    scores = [one.last.score for one in played]
    return described(config) | {
        "kind": kind,
        "frames": log.total_frames,
        "episodes": len(played),
        "seed": seed,
        "score": fmean(scores),
        "scores": scores,
        "unfinished": sum(not one.ended for one in played),
        "cut_at": min((one.last.frames for one in played if not one.ended), default=None),
        "truncated_at_cap": sum(one.last.truncated and one.last.frames >= cap for one in played),
        "crashed": sum(one.crash is not None for one in played),
        "distinct_episodes": len({(one.checksum, one.last.score) for one in played}),
    }


def evaluate(
    run: StoredRun, episodes: object, seed: int | None, workers: object, show: bool
) -> dict[str, Any]:
    """Play test episodes with the last checkpoint, and keep their scores in the run folder."""
    count, workers = checked_count("episodes", episodes), checked_workers(workers)
    with run.session(seed, show) as session:
        config, agent, seed = session.config, session.agent, session.seed
    played = play_shards(config, agent, "eval", count, seed, workers, show, session.crashes.meet)
    evaluation = evaluation_of(config, "eval", session.log, seed, played)
    try:
        kept = str(run.folder.add_evaluation(evaluation))
    except SpriterlError as error:  # someone else's run can still be scored
        warnings.warn(f"this evaluation is not kept: {error}", stacklevel=1)
        kept = None
    return evaluation | {"out": kept}
