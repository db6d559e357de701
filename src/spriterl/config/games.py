"""The games on offer, by their names."""

import pkgutil
import re
from typing import Any

from spriterl.core.errors import SpriterlError
from spriterl.core.names import fold, nearest
from spriterl.games import roms

GYM = "gym:"
_OWN_GAMES = {"battle-city": "games.battle_city.game:BattleCity"}


def names() -> list[str]:
    return [*_OWN_GAMES, *roms.supported()]


def game_name(typed: object) -> str:
    """The game that a name spells."""
    if not isinstance(typed, str):
        raise SpriterlError(f"a game is given by its name, such as 'pong', not as {typed!r}")
    if is_gym(typed := typed.strip()):
        return GYM + typed[len(GYM) :].strip()
    if own := {fold(name): name for name in _OWN_GAMES}.get(fold(typed)):
        return own
    if rom := roms.rom_id(typed):
        roms.path(rom)
        return rom
    if re.search(r"-v\d+$", typed) and not typed.upper().startswith("ALE/"):
        raise SpriterlError(f"unknown game {typed!r}; for a Gymnasium game, write '{GYM}{typed}'")
    offer = nearest(roms.bare_name(typed), names())
    raise SpriterlError(f"unknown game {typed!r}; did you mean {offer!r}?")


def is_atari(game: str) -> bool:
    return game not in _OWN_GAMES and not is_gym(game)


def is_gym(game: str) -> bool:
    return game.lower().startswith(GYM)


def game_class(game: str) -> Any:
    if is_gym(game):
        return pkgutil.resolve_name("spriterl.games.gym:GymGame")
    return pkgutil.resolve_name("spriterl." + _OWN_GAMES.get(game, "games.atari:Atari"))


def is_users(game: str) -> bool:
    """Whether its code is the user's own."""
    return is_gym(game)
