"""A kept episode, played again and filmed: what `spriterl replay` does."""

import os
import warnings
from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import chain, repeat
from pathlib import Path
from typing import Annotated, Any

import numpy as np
from pydantic import Field

from spriterl.analysis.film import save_film
from spriterl.analysis.watch import gif_path
from spriterl.core.errors import naming
from spriterl.core.validation import checked_argument
from spriterl.run import assembly
from spriterl.run.config import trust
from spriterl.run.config.config import new_config
from spriterl.run.config.overrides import dotted
from spriterl.run.kept_episodes import config_of, refuse_other_actions
from spriterl.run.rollout import Rollout, Trajectory, difference
from spriterl.run.storage import episodes
from spriterl.run.tape import Tape, TapedGame, taping
from spriterl.system.files import replacing
from spriterl.system.progress import progress

_BEFORE_CRASH = 10  # seconds that are filmed
_AT_CRASH = 1  # seconds for which the last picture stays


def replay(
    file: str | os.PathLike[str],
    out: str | os.PathLike[str] | None,
    seconds: float | None,
    settings: Mapping[str, Any],
    env: Any,
    trusted: bool,
    show: bool,
) -> tuple[dict[str, Any], BaseException | None]:
    """Gives the result, and what the game raised, if it did."""
    path = Path(file).expanduser()
    state, label = episodes.read(path)
    film = gif_path(out or path.with_suffix(".gif"))
    tape = replace(Tape.of(state), looked=True)  # as in training: a game may crash as it draws
    seconds = checked_argument("seconds", seconds, Annotated[float, Field(gt=0)] | None)
    if label.crash:
        seconds = seconds or _BEFORE_CRASH
    config = config_of(path, label, env, settings)
    if "game.name" in dotted(settings):  # the user names the game, but not its stored arguments
        trust.remember(new_config(settings, {"agent": "random"}))
    with naming(path):
        trust.require(config.code(), trusted)

    with taping(assembly.build_game(config.pinned(), "replay")) as game:
        refuse_other_actions(path, label, list(game.action_names))
        length = len(tape.actions)
        shown = max(round(seconds * game.frame_rate / game.repeat), 1) if seconds else length
        replayed, filmed = _film(game, tape, length - shown, film, show)
        if not filmed and length > shown:  # it ended before the film was to begin
            replayed, filmed = _film(game, tape, replayed.last.decisions - shown, film, show)

    score, crash = replayed.last.score, replayed.crash
    cause = difference(tape, replayed)
    if not (cause or label.crash) and crash:
        cause = "it crashed at the last action"
    if not (cause or label.crash) and score != label.score:
        cause = f"its score is {score:g}, and was {label.score:g}"
    if cause:
        warnings.warn(f"the game has changed, or does not repeat itself: {cause}", stacklevel=1)
    result = {
        "game": config.game,
        "protocol": label.protocol,
        "played_by": label.played_by,
        "decisions": replayed.last.decisions,
        "score": score,
        "repeated": not cause,
        "kept_crash": label.crash,
        "crash": crash and crash.text,
        "out": str(film) if filmed else None,
    }
    return result, crash.error if crash else None


def _film(
    game: TapedGame, tape: Tape, first: int, path: Path, show: bool
) -> tuple[Trajectory, bool]:
    """Film from the decision `first` on. It also gives whether the episode got that far."""
    rollout = Rollout(game, None, tape=tape)

    def pictures() -> Iterator[tuple[np.ndarray, str]]:
        picture = None
        with rollout, progress("playing", len(tape.actions), "decisions", show) as bar:
            for step in rollout:
                bar.update(step.decisions, step.frames)
                if step.decisions >= first:
                    picture = game.full_picture().copy()
                    yield picture, f"score {step.score:g}"
        if rollout.trajectory.crash and picture is not None:
            stay = max(round(_AT_CRASH * game.frame_rate / game.repeat), 1)
            yield from repeat((picture, "crashed"), stay)

    later = pictures()
    if opening := next(later, None):
        with replacing(path) as partial:
            save_film(partial, chain([opening], later), game.repeat / game.frame_rate)
    return rollout.trajectory, opening is not None
