"""A kept episode, played again and filmed: what `spriterl replay` does."""

import os
import warnings
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import chain, repeat
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import Field

from spriterl.analysis.film import save_film
from spriterl.analysis.watch import gif_path
from spriterl.core.errors import SpriterlError
from spriterl.core.settings import Settings
from spriterl.core.validation import validated
from spriterl.run import assembly
from spriterl.run.config import trust
from spriterl.run.config.config import Config, new_config
from spriterl.run.config.overrides import dotted
from spriterl.run.game_copy import Crash, crash_of
from spriterl.run.kept_episodes import config_of, refuse_other_actions, taping
from spriterl.run.rollout import Step
from spriterl.run.storage import episodes
from spriterl.run.tape import Tape, Taped
from spriterl.system.files import replacing
from spriterl.system.progress import progress

_START = Step(0)
_BEFORE_CRASH = 10  # seconds that are filmed
_AT_CRASH = 1  # seconds for which the last picture stays


class _Request(Settings):
    seconds: float | None = Field(gt=0)


@dataclass
class _Showing:
    """What has come of a tape so far. Unlike `Taped.repeated`, it goes on when pictures differ."""

    decisions: int = 0
    last: Step = _START
    differs: int | None = None
    """The decisions after which a picture was first seen to be another."""
    crash: Crash | None = None
    filmed: bool = False

    def shots(
        self, game: Taped, tape: Tape, first: int, show: bool
    ) -> Iterator[tuple[np.ndarray, str]]:
        """The pictures from the decision `first` on."""
        picture = None
        try:
            game.game.restore(tape.start)
            game.reset()
            with progress("playing", len(tape.actions), "decisions", show) as bar:
                while True:
                    done = self.decisions
                    game.view(next(iter(game.shapes)))  # as in training: a game may crash in it
                    check = tape.checks.get(done)
                    if self.differs is None and check is not None and game.check() != check:
                        self.differs = done
                    if done >= first:
                        picture = game.full_picture().copy()
                        yield picture, f"score {self.last.score:g}"
                    if self.last.over or done == len(tape.actions):
                        return
                    action = tape.actions[done]
                    self.last, self.decisions = self.last.after(action, game.step(action)), done + 1
                    bar.update(self.decisions, self.last.frames)
        except Exception as error:
            if not (crash := crash_of(game, error)):
                raise
            self.crash = crash
        if picture is not None:
            stay = max(round(_AT_CRASH * game.frame_rate / game.repeat), 1)
            yield from repeat((picture, "crashed"), stay)

    def film(self, game: Taped, tape: Tape, first: int, path: Path, show: bool) -> None:
        shots = self.shots(game, tape, first, show)
        if shot := next(shots, None):
            with replacing(path) as partial:
                save_film(partial, chain([shot], shots), game.repeat / game.frame_rate)
            self.filmed = True


def _playable(path: Path, config: Config, settings: Mapping[str, Any], trusted: bool) -> Config:
    """A game that `settings` name is the user's choice, but its stored arguments are not."""
    if named := dotted(settings).get("game.name"):
        trust.remember(new_config(settings, {"game": named, "agent": "random"}))
    try:
        trust.require(trust.game_code(config), trusted)
    except SpriterlError as error:
        raise SpriterlError(f"{path}: {error}") from None
    return assembly.pinned(config)


def replay(
    file: str | os.PathLike[str],
    out: str | os.PathLike[str] | None,
    seconds: float | None,
    settings: Mapping[str, Any] | None,
    show: bool,
    env: Any,
    trusted: bool,
) -> tuple[dict[str, Any], BaseException | None]:
    """Gives the result, and what the game raised, if it did."""
    path = Path(file).expanduser()
    state, label = episodes.read(path)
    film, tape = gif_path(out or path.with_suffix(".gif")), Tape.of(state)
    seconds = validated(_Request, {"seconds": seconds}).seconds
    seconds = seconds or (_BEFORE_CRASH if label.crash else None)
    config = _playable(path, config_of(path, label, env, settings), settings or {}, trusted)
    with taping(assembly.build_game(config, "replay")) as game:
        refuse_other_actions(path, label, list(game.action_names))
        length = len(tape.actions)
        filmed = max(round(seconds * game.frame_rate / game.repeat), 1) if seconds else length
        (showing := _Showing()).film(game, tape, length - filmed, film, show)
        if not showing.filmed and length > filmed:  # it ended before the film was to begin
            first = showing.decisions - filmed
            (showing := _Showing()).film(game, tape, first, film, show)

    early = showing.decisions < length - bool(showing.crash and label.crash)
    score = showing.last.score
    if difference := (
        f"after {showing.differs:,} of the same actions its picture is another"
        if showing.differs is not None
        else f"it ended after {showing.decisions:,} of the {length:,} actions"
        if early
        else f"its score is {score:g}, and was {label.score:g}"
        if not label.crash and score != label.score
        else ""
    ):
        warnings.warn(
            f"the game has changed, or does not repeat itself: {difference}", stacklevel=1
        )
    result = {
        "game": config.game,
        "protocol": label.protocol,
        "played_by": label.played_by,
        "decisions": showing.decisions,
        "score": score,
        "repeated": not difference,
        "kept_crash": label.crash,
        "crash": showing.crash and showing.crash.text,
        "out": str(film) if showing.filmed else None,
    }
    return result, showing.crash.error if showing.crash else None
