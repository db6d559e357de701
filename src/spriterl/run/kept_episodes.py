"""Kept episodes, and the games that they belong to."""

import os
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

from spriterl.core.errors import SpriterlError
from spriterl.core.interfaces import Game
from spriterl.games import kinds as games
from spriterl.run.config.config import Config, new_config
from spriterl.run.config.overrides import dotted
from spriterl.run.storage import episodes
from spriterl.run.storage.episodes import Label, PlayedBy
from spriterl.run.storage.migrations.format_3 import migrate_label
from spriterl.run.tape import Randomness, Tape, Taped

_OF_TRAINING = {"copies", "on_crash"}


@contextmanager
def taping(game: Game) -> Iterator[Taped]:
    """The game as training and `eval` play it. It is closed afterwards."""
    with closing(game), Randomness().own():
        yield Taped(game)


def label_of(
    config: Config, game: Game, score: float = 0, crash: str | None = None, by: PlayedBy = "agent"
) -> Label:
    """`game` is the game itself, not a `Taped` one, which knows nothing of what it has chosen."""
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


def keep(
    path: Path, config: Config, game: Game, tape: Tape, score: float, crash: str | None = None
) -> None:
    """Keep an agent's episode for `replay`. `crash` is the traceback."""
    episodes.write(path, tape.state(), label_of(config, game, score, crash))


def config_of(
    path: Path, label: Label, env: Any = None, settings: Mapping[str, Any] | None = None
) -> Config:
    """A config that builds the episode's game again, but for the user's `settings`."""
    own = {"game": migrate_label(label.game), "protocol": label.protocol, "agent": "random"}
    try:
        config = new_config(dotted(own) | dotted(settings or {}))
    except SpriterlError as error:
        raise SpriterlError(f"{path}: {error}") from None
    if env is not None and not games.is_gym(config.game):
        raise SpriterlError(f"{path} is an episode of {config.game}, which takes no env")
    return replace(config, env=env)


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
    """Its actions would mean something else, or lead somewhere else, in the game of `own`."""
    name, script = str(label.game.get("name")), games.is_script(own.game["name"])
    # A script's folder may have moved, with its demonstrations.
    if games.short_name(name) != games.short_name(own.game["name"]) or (
        games.is_script(name) != script
    ):
        raise SpriterlError(f"{path} is an episode of {name}, not of {own.game['name']}")
    theirs = config_of(path, label).sections["game"].model_dump(mode="json", exclude=_OF_TRAINING)
    harmless = {"hang_seconds", "palette", *(("name", "survival") if script else ())}
    for key in own.game | theirs:
        if theirs.get(key) != own.game.get(key) and key not in harmless:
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
