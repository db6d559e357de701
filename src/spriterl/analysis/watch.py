"""Filming an episode: what `spriterl watch` does."""

import os
import warnings
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Annotated, Any

import numpy as np
from pydantic import Field

from spriterl.analysis.film import enlarged, save_film, with_boxes
from spriterl.core.errors import SpriterlError
from spriterl.core.interfaces import Actor, Found, Game
from spriterl.core.validation import checked_argument
from spriterl.run.evaluate import described
from spriterl.run.rollout import Rollout
from spriterl.run.stored_run import Session, StoredAgent
from spriterl.system.files import replacing
from spriterl.system.progress import progress

_LONGEST = 300  # seconds of play in a GIF


def gif_path(out: str | os.PathLike[str]) -> Path:
    path = Path(out).expanduser()
    if path.suffix.lower() != ".gif":
        raise SpriterlError(f"the film is a GIF, so the name {str(path)!r} should end in .gif")
    return path


def boxed(picture: np.ndarray, found: Found, game: Game) -> np.ndarray:
    """The game's own picture, with the objects and the player that were found in its view."""
    picture = enlarged(picture)
    return with_boxes(picture, found.objects, found.player, len(picture) / game.shapes["rgb"][0])


def watch(
    stored: StoredAgent,
    changes: Mapping[str, Any],
    out: str | os.PathLike[str],
    seed: int | None,
    seconds: float,
    boxes: bool,
    show: bool,
) -> dict[str, Any]:
    """Film the first episode that `evaluate` plays with this seed, for `seconds` at most."""
    path = gif_path(out)
    seconds = checked_argument("seconds", seconds, Annotated[float, Field(gt=0, le=_LONGEST)])
    with stored.session(seed, show, changes) as session, replacing(path) as partial:
        game, player = session.game, session.player()
        rollout = Rollout(game, player, session.crashes.meet)
        limit = max(1, round(seconds * game.frame_rate))
        pictures = _pictures(session, rollout, player if boxes else None, limit, show)
        save_film(partial, pictures, game.repeat / game.frame_rate)
    last = rollout.trajectory.last
    film = {"seed": session.seed, "frames": last.frames, "score": last.score, "out": str(path)}
    return described(session.config) | film


def _pictures(
    session: Session, rollout: Rollout, finder: Actor | None, limit: int, show: bool
) -> Iterator[tuple[np.ndarray, str]]:
    """Each is the one that a decision was made on, with any boxes that `finder` found in it."""
    game, agent, picture = session.game, session.config.agent, None
    with rollout, progress("filming", limit, "frames", show) as bar:
        for step in rollout:
            if picture is not None:
                bar.update(step.frames, step.frames)
                if finder:
                    if (found := finder.found()) is None:
                        raise SpriterlError(
                            f"{agent} finds no objects, so it has no boxes; sprite does"
                        )
                    picture = boxed(picture, found, game)
                yield picture, f"{agent}   score {step.score:g}"
                if step.frames >= limit:
                    return
            picture = game.full_picture().copy()
    if picture is None:
        raise SpriterlError("the game crashed at its start, so there is nothing to film")
    if rollout.trajectory.crash:
        warnings.warn("the film ends where the game crashed", stacklevel=1)
        yield enlarged(picture) if finder else picture, "crashed"
