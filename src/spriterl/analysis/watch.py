"""Filming an episode: what `spriterl watch` does."""

import os
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from spriterl.analysis.film import enlarged, save_film, with_boxes
from spriterl.core.errors import SpriterlError
from spriterl.core.interfaces import Game
from spriterl.core.seeding import stream
from spriterl.run.crashes import Crashes
from spriterl.run.evaluate import described, open_run
from spriterl.run.kept_episodes import taping
from spriterl.run.storage.folder import RunFolder
from spriterl.run.tape import Taped
from spriterl.system.files import replacing
from spriterl.system.progress import progress


def gif_path(out: str | os.PathLike[str]) -> Path:
    path = Path(out).expanduser()
    if path.suffix.lower() != ".gif":
        raise SpriterlError(f"the film is a GIF, so the name {str(path)!r} should end in .gif")
    return path


def boxed(picture: np.ndarray, found: np.ndarray, game: Game) -> np.ndarray:
    """The game's own picture, with the objects that were found in its view."""
    picture = enlarged(picture)
    return with_boxes(picture, found, len(picture) / game.shapes["rgb"][0])


def watch(
    folder: RunFolder,
    out: str | os.PathLike[str],
    seed: int | None,
    seconds: float,
    boxes: bool,
    show: bool,
    env: Any,
    trust: bool,
) -> dict[str, Any]:
    """Film the first episode that `evaluate` plays with this seed, for `seconds` at most."""
    path = gif_path(out)
    config, request, game, agent, _ = open_run(folder, seed, env, trust, seconds=seconds)
    player = agent.player(stream(request.seed, "eval/actions"))
    limit = max(1, round(request.seconds * game.frame_rate))
    film = {"seed": request.seed, "frames": 0, "score": 0.0, "out": str(path)}
    crashes = Crashes(folder, config, game, show)

    def shots(game: Taped) -> Iterator[tuple[np.ndarray, str]]:
        moments = crashes.episode(game, player)
        if not (moment := next(moments, None)):
            raise SpriterlError("the game crashed at its start, so there is nothing to film")
        picture = game.full_picture().copy()
        with progress("filming", limit, "frames", show) as bar:
            for moment in moments:
                film.update(frames=moment.frames, score=moment.score)
                bar.update(moment.frames, moment.frames)
                if boxes:
                    if (found := player.found()) is None:
                        raise SpriterlError(
                            f"{config.agent} finds no objects, so it has no boxes; sprite does"
                        )
                    picture = boxed(picture, found, game)
                yield picture, f"{config.agent}   score {moment.score:g}"
                if moment.frames >= limit:
                    return
                picture = game.full_picture().copy()
        if not moment.over:
            warnings.warn("the film ends where the game crashed", stacklevel=1)
            yield enlarged(picture) if boxes else picture, "crashed"

    with taping(game) as taped, replacing(path) as partial:
        save_film(partial, shots(taped), game.repeat / game.frame_rate)
    return described(config) | film
