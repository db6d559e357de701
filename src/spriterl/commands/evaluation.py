"""Playing a trained agent without teaching it: what `spriterl eval` does."""

import warnings
from statistics import fmean
from typing import Any

from pydantic import Field

from spriterl.config import assembly
from spriterl.config.config import Config
from spriterl.core.errors import SpriterlError
from spriterl.core.protocols import Agent, Game
from spriterl.core.seeding import stream
from spriterl.core.settings import PositiveCount, Settings
from spriterl.core.validation import validated
from spriterl.storage.folder import RunFolder
from spriterl.storage.log import EpisodeLog
from spriterl.training.loop import episode
from spriterl.training.progress import progress


class _Request(Settings):
    seed: int = Field(ge=0, le=2**63 - 1)
    episodes: PositiveCount = 1
    seconds: float = Field(1.0, gt=0, le=300)  # of play in a GIF, which is built in memory


def play_episodes(
    game: Game, agent: Agent, log: EpisodeLog, kind: str, episodes: int, seed: int, show: bool
) -> dict[str, Any]:
    """An evaluation, as the run folder keeps it."""
    player = agent.player(stream(seed, f"{kind}/actions"))
    scores: list[float] = []
    frames = 0
    with progress("testing", episodes, "episodes", show) as bar:
        for done in range(episodes):
            for moment in episode(game, player):
                bar.update(done, frames + moment.frames)
            frames += moment.frames
            scores.append(moment.score)
            bar.score = fmean(scores)
        bar.update(episodes, frames)
    return {
        "kind": kind,
        "frames": log.total_frames,
        "episodes": episodes,
        "seed": seed,
        "score": fmean(scores),
        "scores": scores,
    }


def open_run(
    folder: RunFolder, seed: int | None, env: Any, **given: object
) -> tuple[Config, _Request, Game, Agent, EpisodeLog]:
    config = assembly.read_config(folder, env)
    request = validated(_Request, {"seed": config.run.seed if seed is None else seed, **given})
    game = assembly.build_game(config, "eval", request.seed)
    return config, request, game, *assembly.trained_agent(folder, config, game)


def described(config: Config) -> dict[str, Any]:
    return {"game": config.game, "agent": config.agent, "protocol": config.run.protocol}


def evaluate(
    folder: RunFolder, episodes: object, seed: int | None, show: bool, env: Any = None
) -> dict[str, Any]:
    """Play test episodes with the last checkpoint, and keep their scores in the run folder."""
    config, request, game, agent, log = open_run(folder, seed, env, episodes=episodes)
    evaluation = play_episodes(game, agent, log, "eval", request.episodes, request.seed, show)
    try:
        kept = str(folder.add_evaluation(evaluation))
    except SpriterlError as error:  # someone else's run can still be scored
        warnings.warn(f"this evaluation is not kept: {error}", stacklevel=1)
        kept = None
    return described(config) | evaluation | {"out": kept}
