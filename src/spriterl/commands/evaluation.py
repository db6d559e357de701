"""Playing a trained agent without teaching it: what `eval` and `watch` do."""

import os
import warnings
from collections.abc import Iterator
from pathlib import Path
from statistics import fmean
from typing import Any

import numpy as np
from pydantic import Field

from spriterl.config import assembly
from spriterl.config.config import Config
from spriterl.core.errors import SpriterlError
from spriterl.core.protocols import Agent, Game
from spriterl.core.seeding import stream
from spriterl.core.settings import PositiveCount, Settings
from spriterl.core.validation import validated
from spriterl.storage.files import replacing
from spriterl.storage.folder import RunFolder
from spriterl.storage.log import EpisodeLog
from spriterl.training.loop import Moment, decisions, episode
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


def _names(config: Config) -> dict[str, Any]:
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
    return _names(config) | evaluation | {"out": kept}


def watch(
    folder: RunFolder,
    out: str | os.PathLike[str],
    seed: int | None,
    seconds: float,
    boxes: bool,
    show: bool,
    env: Any,
) -> dict[str, Any]:
    """Film the first episode that `evaluate` plays with this seed, for `seconds` at most."""
    from spriterl.reports.film import save_film, with_boxes  # loads Pillow
    from spriterl.sprite.features.encoder import Objects

    path = Path(out).expanduser()
    if path.suffix.lower() != ".gif":
        raise SpriterlError(f"watch writes a GIF, so the name {str(path)!r} should end in .gif")
    config, request, game, agent, _ = open_run(folder, seed, env, seconds=seconds)
    player = agent.player(stream(request.seed, "eval/actions"))
    limit = max(1, round(request.seconds * game.frame_rate))
    last = Moment(0, 0.0, None)

    encoder = getattr(agent, "encoder", None)
    if boxes and not isinstance(encoder, Objects):
        raise SpriterlError(f"{config.agent} finds no objects, so it has no boxes; sprite does")

    def shots() -> Iterator[tuple[np.ndarray, str]]:
        nonlocal last
        with progress("filming", limit, "frames", show) as bar:
            for last, rgb in decisions(game, player):
                bar.update(last.frames, last.frames)
                if boxes and isinstance(encoder, Objects):
                    rgb = with_boxes(rgb, encoder.things[encoder.kept[encoder.things["kind"]]])
                yield rgb, f"{config.agent}   score {last.score:g}"
                if last.frames >= limit:
                    return

    with replacing(path) as partial:
        save_film(partial, shots(), game.repeat / game.frame_rate)
    film = {"seed": request.seed, "frames": last.frames, "score": last.score, "out": str(path)}
    return _names(config) | film
