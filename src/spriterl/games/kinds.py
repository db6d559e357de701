"""The games on offer, by their names."""

import os
import pkgutil
import re
from pathlib import Path, PureWindowsPath
from typing import Any

from spriterl.core.errors import SpriterlError
from spriterl.core.names import fold, nearest
from spriterl.games.atari import roms

GYM, PYGAME = "gym:", "pygame:"
_OWN_GAMES = {"battle-city": "games.battle_city.game:BattleCity"}


def names() -> list[str]:
    return [*_OWN_GAMES, *roms.supported()]


def game_name(typed: object) -> str:
    """The game that a name spells."""
    if not isinstance(typed, str):
        raise SpriterlError(f"a game is given by its name, such as 'pong', not as {typed!r}")
    if is_gym(typed := typed.strip()):
        return GYM + typed[len(GYM) :].strip()
    if is_script(typed):
        return PYGAME + _script_path(typed.partition(":")[2])
    if typed.lower().endswith(".py"):
        raise SpriterlError(f"unknown game {typed!r}; for a pygame script, write '{PYGAME}{typed}'")
    if own := {fold(name): name for name in _OWN_GAMES}.get(fold(typed)):
        return own
    if rom := roms.rom_id(typed):
        roms.path(rom)
        return rom
    if re.search(r"-v\d+$", typed) and not typed.upper().startswith("ALE/"):
        raise SpriterlError(f"unknown game {typed!r}; for a Gymnasium game, write '{GYM}{typed}'")
    offer = nearest(roms.bare_name(typed), names())
    raise SpriterlError(f"unknown game {typed!r}; did you mean {offer!r}?")


def _script_path(typed: str) -> str:
    """From the root, so that a run finds its script from any folder. It need not exist here."""
    if not (text := typed.strip().strip("'\"")):
        raise SpriterlError(f"name the script, as in {PYGAME}game.py")
    if text.startswith("/") or PureWindowsPath(text).is_absolute():
        return text
    text = text if Path(text).exists() else text.replace("\\", "/")
    return str(Path(os.path.expanduser(text)).resolve())  # noqa: PTH111, which never raises


def short_name(game: str) -> str:
    """For a folder or a heading. A script goes by its file, or a `main.py` by its folder."""
    if not is_script(game):
        return game
    path = PureWindowsPath(game.removeprefix(PYGAME))  # which reads either kind of slash
    return path.parent.name or path.stem if path.stem.strip("_") == "main" else path.stem


def is_atari(game: str) -> bool:
    return game not in _OWN_GAMES and not is_users(game)


def is_gym(game: str) -> bool:
    return game.lower().startswith(GYM)


def is_script(game: str) -> bool:
    return bool(re.match(r"pygame\s*:", game, re.IGNORECASE))


def game_class(game: str) -> Any:
    if is_script(game):
        return pkgutil.resolve_name("spriterl.games.hosted.pygame.game:ScriptGame")
    if is_gym(game):
        return pkgutil.resolve_name("spriterl.games.gymnasium.game:GymGame")
    return pkgutil.resolve_name("spriterl." + _OWN_GAMES.get(game, "games.atari.game:Atari"))


def game_classes() -> list[Any]:
    return [game_class(game) for game in (GYM, PYGAME, "pong", *_OWN_GAMES)]


def is_users(game: str) -> bool:
    """Whether its code is the user's own."""
    return is_gym(game) or is_script(game)
