"""The games, agents and protocols on offer. A part's code is imported only when it is used."""

import pkgutil
import tomllib
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from importlib.resources import files
from typing import Any

from spriterl.core.errors import SpriterlError
from spriterl.core.names import fold, nearest
from spriterl.games import roms

DEFAULT_AGENT = "bpro"
DEFAULT_PROTOCOL = "ale2018"

_OWN_GAMES = {"battle-city": "games.battle_city.game:BattleCity"}
_EXTRAS = {"torch": "deep", "ray": "cluster", "tensorboard": "tensorboard"}


@cache
def agents() -> dict[str, dict[str, Any]]:
    return _read("agents.toml")


@cache
def protocols() -> dict[str, dict[str, Any]]:
    return _read("protocols.toml")


def encoders() -> dict[str, str]:
    """The encoders of the linear agents, which work alone too."""
    return {
        name: row["parts"]["encoder"]
        for name, row in agents().items()
        if row["parts"].get("learner") == "learners.sarsa:Sarsa"
    }


def games() -> list[str]:
    return [*_OWN_GAMES, *roms.supported()]


def game_name(typed: object) -> str:
    """The game that a name spells."""
    if not isinstance(typed, str):
        raise SpriterlError(f"a game is given by its name, such as 'pong', not as {typed!r}")
    if own := {fold(name): name for name in _OWN_GAMES}.get(fold(typed)):
        return own
    if rom := roms.rom_id(typed):
        roms.path(rom)
        return rom
    offer = nearest(roms.bare_name(typed), games())
    raise SpriterlError(f"unknown game {typed!r}; did you mean {offer!r}?")


def is_atari(game: str) -> bool:
    return game not in _OWN_GAMES


def game_class(game: str) -> Any:
    return resolve(_OWN_GAMES.get(game, "games.atari:Atari"))


def parts(agent: str) -> dict[str, Any]:
    """The agent's classes, by the config section that each reads."""
    with needing_extras(f"the agent {agent!r}"):
        return {section: resolve(path) for section, path in agents()[agent]["parts"].items()}


def is_deep(agent: str) -> bool:
    return agents()[agent]["parts"].get("learner") == "learners.deep_q:DeepQ"


@contextmanager
def needing_extras(what: str) -> Iterator[None]:
    """Turn the failed import of an optional library into an error that says what to install."""
    try:
        yield
    except ModuleNotFoundError as error:
        library = (error.name or "").partition(".")[0]
        if (extra := _EXTRAS.get(library)) is None:
            raise
        raise SpriterlError(
            f"{what} needs {library}; install spriterl's {extra!r} extra: "
            f'pip install ".[{extra}]" in its clone'
        ) from None


def resolve(path: str) -> Any:
    """What a "module:name" of the catalogue stands for."""
    return pkgutil.resolve_name(f"spriterl.{path}")


def _read(name: str) -> dict[str, Any]:
    return tomllib.loads(files(__package__).joinpath(name).read_text("utf-8"))
