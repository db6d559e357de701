"""Playing a trained agent without teaching it, as `spriterl eval` does, and keeping its scores."""

import math
import warnings
from collections.abc import Mapping
from statistics import fmean
from typing import Any

from pydantic import FiniteFloat

from spriterl.core.errors import SpriterlError
from spriterl.core.validation import checked_argument, checked_count
from spriterl.games.fingerprints import short_form
from spriterl.run.config.config import Config
from spriterl.run.rollout import Trajectory
from spriterl.run.shards import play_shards
from spriterl.run.storage.log import EpisodeLog
from spriterl.run.stored_run import StoredAgent, StoredRun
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
    stored: StoredAgent,
    changes: Mapping[str, Any],
    episodes: object,
    at_least: object,
    seed: int | None,
    workers: object,
    show: bool,
) -> dict[str, Any]:
    """Play test episodes, on the game with these `changes`. A run folder keeps their scores."""
    count, workers = checked_count("episodes", episodes), checked_workers(workers)
    if at_least is not None:
        at_least = checked_argument("at_least", at_least, FiniteFloat)
    with stored.session(seed, show, changes) as session:
        config, agent, seed = session.config, session.agent, session.seed
    played = play_shards(config, agent, "eval", count, seed, workers, show, session.crashes.meet)
    evaluation = evaluation_of(config, "eval", session.log, seed, played)
    evaluation["set"] = _departures(stored.config(), config, changes)
    evaluation["at_least"] = at_least
    evaluation["passed"] = None if at_least is None else evaluation["score"] >= at_least
    return evaluation | {"out": _kept(stored, evaluation)}


def _departures(trained: Config, played: Config, changes: Mapping[str, Any]) -> dict[str, Any]:
    """Of the game's name and the settings that the user gave, those that were not training's."""
    then, now = trained.settings(), played.settings()
    keys = [key for key in now if key in changes or key == "game.name"]
    return {key: now[key] for key in keys if now[key] != then.get(key)}


def _kept(stored: StoredAgent, evaluation: dict[str, Any]) -> str | None:
    if not isinstance(stored, StoredRun):
        return None
    try:
        return str(stored.folder.add_evaluation(evaluation))
    except SpriterlError as error:  # someone else's run can still be scored
        warnings.warn(f"this evaluation is not kept: {error}", stacklevel=1)
        return None
