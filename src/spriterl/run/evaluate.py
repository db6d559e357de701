"""Playing a trained agent without teaching it: `spriterl eval`, and the test that ends a run."""

import math
import warnings
from statistics import fmean
from typing import Any

from spriterl.core.errors import SpriterlError
from spriterl.core.interfaces import Agent
from spriterl.core.seeding import stream
from spriterl.core.validation import checked_count
from spriterl.games.fingerprints import short_form
from spriterl.run import assembly
from spriterl.run.config.config import Config
from spriterl.run.rollout import OnCrash, Rollout, Trajectory
from spriterl.run.shards import play_shards
from spriterl.run.storage.log import EpisodeLog
from spriterl.run.stored_run import StoredRun
from spriterl.run.tape import taping
from spriterl.run.training.pacing import checked_workers
from spriterl.system.progress import progress

_SHARE = 10  # the training frames for each frame of the test
_MOST_EPISODES = 100
_FIRST_EPISODE = 1000  # decisions that it may take even in a short run, to have one whole episode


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


def final_test(
    config: Config, agent: Agent, trained_frames: int, show: bool, on_crash: OnCrash
) -> list[Trajectory]:
    """Play fresh episodes for a share of the run's frames, where no protocol says how to score it.

    The episode that the frames run out in counts only if it has outlasted all the others. Leaving
    it out then would understate an agent whose good episodes are the long ones.
    """
    allowed, used, played = trained_frames // _SHARE, 0, list[Trajectory]()
    player = agent.player(stream(config.run.seed, "test/actions"))
    with (
        taping(assembly.build_game(config, "test")) as game,
        progress("testing", allowed, "frames", show) as bar,
    ):
        left = max(allowed, _FIRST_EPISODE * game.repeat)
        while left >= game.repeat and len(played) < _MOST_EPISODES:
            with Rollout(game, player, on_crash) as rollout:
                for step in rollout:
                    bar.update(min(used + step.frames, allowed), used + step.frames)
                    if step.frames + game.repeat > left:
                        break
            frames = rollout.trajectory.last.frames
            if rollout.trajectory.ended or all(frames > other.last.frames for other in played):
                played.append(rollout.trajectory)
            bar.score = fmean(trajectory.last.score for trajectory in played)
            used += frames
            left = allowed - used
    return played
