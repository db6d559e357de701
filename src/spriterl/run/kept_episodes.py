"""Kept episodes, and the games that they belong to."""

import os
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from spriterl.core.errors import SpriterlError, naming
from spriterl.core.interfaces import Game
from spriterl.games import kinds
from spriterl.run.config.config import Config, new_config
from spriterl.run.config.overrides import dotted
from spriterl.run.storage import episodes
from spriterl.run.storage.episodes import Label, PlayedBy
from spriterl.run.storage.migrations.format_3 import migrate_label
from spriterl.run.tape import Tape

_OF_TRAINING = {"copies", "on_crash"}


def label_of(
    config: Config, game: Game, score: float = 0, crash: str | None = None, by: PlayedBy = "agent"
) -> Label:
    settings = config.sections["game"]
    settings = type(settings).model_validate(settings.model_dump() | dict(game.chosen))
    return Label(
        game=settings.model_dump(mode="json", exclude=_OF_TRAINING),
        protocol=config.run.protocol,
        action_names=list(game.action_names),
        score=score,
        played_by=by,
        # A path in a traceback may hold bytes that are not text.
        crash=crash and crash.encode(errors="backslashreplace").decode(),
    )


def config_of(
    path: Path, label: Label, env: Any = None, settings: Mapping[str, Any] | None = None
) -> Config:
    """A config that builds the episode's game again, but for the user's `settings`."""
    own = {"game": migrate_label(label.game), "protocol": label.protocol, "agent": "random"}
    with naming(path):
        return new_config(dotted(own) | dotted(settings or {})).with_env(env)


def read_demos(path: str | os.PathLike[str], config: Config, game: Game) -> list[Tape]:
    """The tapes of a folder from `record`, or of one file. One that crashed ends just before."""
    place = Path(path).expanduser()
    own, tapes = label_of(config, game), []
    for file in episodes.files(place) if place.is_dir() else [place]:
        state, label = episodes.read(file)
        refuse_if_foreign(file, label, own)
        tape = Tape.of(state)
        tapes.append(replace(tape, actions=tape.actions[:-1]) if label.crash else tape)
    if not (tapes := [tape for tape in tapes if tape.actions]):
        raise SpriterlError(f"{place} holds no demonstration; `spriterl record` makes them")
    return tapes


def refuse_if_foreign(path: Path, label: Label, own: Label) -> None:
    """Refuse an episode whose actions would mean something else in the game of `own`."""
    name, own_name = str(label.game.get("name")), own.game["name"]
    kind = kinds.kind_of(own_name)
    if kinds.kind_of(name) is not kind or kind.short_name(name) != kind.short_name(own_name):
        raise SpriterlError(f"{path} is an episode of {name}, not of {own_name}")
    theirs = config_of(path, label).sections["game"].model_dump(mode="json", exclude=_OF_TRAINING)
    for key in own.game | theirs:
        if theirs.get(key) != own.game.get(key) and key not in kind.incidental:
            raise SpriterlError(
                f"{path} was played with game.{key} = {theirs.get(key)!r:.200}, "
                f"and this game has {own.game.get(key)!r:.200}"
            )
    refuse_other_actions(path, label, own.action_names)


def refuse_other_actions(path: Path, label: Label, names: list[str]) -> None:
    if label.action_names != names:
        raise SpriterlError(
            f"{path} was played with the actions {', '.join(label.action_names):.200}; "
            f"this game has {', '.join(names):.200}"
        )
