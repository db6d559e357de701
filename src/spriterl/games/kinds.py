"""The table of game kinds. All that differs between kinds outside their own folders is here."""

import json
import os
import pkgutil
import re
from pathlib import Path, PureWindowsPath
from typing import Any

from spriterl.core.errors import SpriterlError
from spriterl.core.names import fold, nearest
from spriterl.games.atari import roms

_OTHER_FILES = {
    **dict.fromkeys((".html", ".htm", ".js"), "a game for a browser"),
    **dict.fromkeys((".lua", ".love"), "a Lua game"),
    **dict.fromkeys((".gd", ".godot"), "a Godot game"),
    **dict.fromkeys((".exe", ".app", ".jar"), "a built program"),
    **dict.fromkeys((".nes", ".sfc", ".smc", ".gb", ".gba"), "a console's ROM"),
}


class Kind:
    """A row of the table. Its game's code is imported only when it is used."""

    prefix = ""
    """What its games' names start with, if they are not from a list."""
    game: str
    """Its `Game`, as "module:Class" under this package."""
    has_protocols = False
    is_users = False
    """Whether its code is the user's own."""
    runs_here = False
    """Whether a user's code runs in our process. Such a game can be passed as `env=`."""
    can_be_pickled = True
    episode_decisions = 500
    """A guess, for the cost of a budget in episodes."""
    incidental: tuple[str, ...] = ()
    """The settings that may differ between a demonstration and the run that learns from it."""

    @property
    def game_class(self) -> Any:
        return pkgutil.resolve_name(f"{__package__}.{self.game}")

    def names(self) -> list[str]:
        return []

    def full_name(self, typed: str) -> str | None:
        """The name under which a run stores the game, or None if it is not of this kind."""
        return next((name for name in self.names() if fold(name) == fold(typed)), None)

    def short_name(self, game: str) -> str:
        """Its name in a folder or a heading."""
        return game

    def name_of(self, env: Any) -> str:
        """The name of a game that was passed as an object."""
        raise NotImplementedError

    def code(self, settings: Any) -> list[str]:
        """In words, the user's code that the game runs. JSON keeps control characters out."""
        return []

    def runs_when_built(self, settings: Any) -> bool:
        """Whether that code runs before the first episode."""
        return self.is_users

    def snapshot(self, settings: Any) -> Any:
        """The game's files as they are now, for its constructor's `source`, if it has any."""
        return None

    def portable(self, game: str) -> dict[str, Any]:
        """Settings that replace those which hold a path of this machine, in an exported bot."""
        return {}


class _Atari(Kind):
    game = "atari.game:Atari"
    has_protocols, can_be_pickled, episode_decisions = True, False, 1000

    def names(self) -> list[str]:
        return [*roms.supported()]

    def full_name(self, typed: str) -> str | None:
        if rom := roms.rom_id(typed):
            roms.path(rom)  # which refuses a ROM that ALE cannot play
        return rom


class _BattleCity(Kind):
    game = "battle_city.game:BattleCity"

    def names(self) -> list[str]:
        return ["battle-city"]


class _Gymnasium(Kind):
    prefix, game = "gym:", "gymnasium.game:GymGame"
    is_users = runs_here = True
    incidental = ("hang_seconds", "palette")

    def full_name(self, typed: str) -> str:
        return self.prefix + typed

    def name_of(self, env: Any) -> str:
        from spriterl.games.gymnasium.game import name_of

        return name_of(env)

    def code(self, settings: Any) -> list[str]:
        from spriterl.games.gymnasium import making

        name = settings.name.removeprefix(self.prefix)
        if name.endswith(making.IN_MEMORY) or (
            making.is_registered(name) and not settings.arguments
        ):
            return []
        words = f"import and call {json.dumps(name)}{whence(*making.modules_behind(name))}"
        if settings.arguments:
            words += f" with the arguments {json.dumps(settings.arguments, sort_keys=True)}"
        return [words]


class _Pygame(Kind):
    prefix, game = "pygame:", "hosted.pygame.game:ScriptGame"
    is_users = True
    incidental = ("name", "hang_seconds", "palette", "survival", "lives", "fall", "end_on_reset")
    """The name is among them since its folder may have moved."""

    def full_name(self, typed: str) -> str:
        """Its path is from the root, so that a run finds it from any folder. It need not exist."""
        from spriterl.games.hosted.pygame.entry import script_of

        _refuse_other_files(typed)
        if not (text := typed.strip("'\"")):
            raise SpriterlError(f"name the script, as in {self.prefix}game.py")
        if text.startswith("/") or PureWindowsPath(text).is_absolute():
            return self.prefix + (str(script_of(Path(text), text)) if Path(text).is_dir() else text)
        text = text if Path(text).exists() else text.replace("\\", "/")
        path = Path(os.path.expanduser(text)).resolve()  # noqa: PTH111
        return f"{self.prefix}{script_of(path, text)}"

    def short_name(self, game: str) -> str:
        """A script goes by its file, and a `main.py` by its folder."""
        path = PureWindowsPath(game.removeprefix(self.prefix))  # which reads either kind of slash
        return path.parent.name or path.stem if path.stem.strip("_") == "main" else path.stem

    def code(self, settings: Any) -> list[str]:
        from spriterl.games.hosted.expressions import is_plain

        words = f"run the script {json.dumps(str(settings.script))}"
        if settings.args:
            words += f" with the command line {json.dumps(settings.args)}"
        if settings.folder not in (None, "."):
            words += f" in the folder {json.dumps(settings.folder)}"
        expressions = filter(None, (settings.score, settings.over, settings.lives))
        if code := [json.dumps(text) for text in expressions if not is_plain(text)]:
            words += f", and evaluate {' and '.join(code)} in it"
        return [words]

    def runs_when_built(self, settings: Any) -> bool:
        return settings.needs_trials

    def snapshot(self, settings: Any) -> Any:
        from spriterl.games.hosted.pygame.snapshot import Snapshot

        return Snapshot(settings.script, settings.folder)

    def portable(self, game: str) -> dict[str, Any]:
        return {"name": f"{self.prefix}{self.short_name(game)}.py", "folder": ".", "args": ""}


GYMNASIUM, PYGAME, BATTLE_CITY, ATARI = KINDS = _Gymnasium(), _Pygame(), _BattleCity(), _Atari()


def prefixed_kind(typed: str) -> Kind | None:
    """The kind whose prefix a name starts with, in any letter case."""
    prefix, colon, _ = typed.partition(":")
    return next((k for k in KINDS if colon and k.prefix == f"{prefix.strip().lower()}:"), None)


def kind_of(game: str) -> Kind:
    """`game` is a full name. Atari's are not looked up, since an exported bot has no ale-py."""
    return prefixed_kind(game) or (BATTLE_CITY if game in BATTLE_CITY.names() else ATARI)


def short_name(game: str) -> str:
    return kind_of(game).short_name(game)


def names() -> list[str]:
    return [name for kind in KINDS for name in kind.names()]


def game_name(typed: object) -> str:
    """The full name of the game that a user has named."""
    if not isinstance(typed, str):
        raise SpriterlError(f"a game is given by its name, such as 'pong', not as {typed!r}")
    typed = typed.strip()
    if kind := prefixed_kind(typed):
        return str(kind.full_name(typed.partition(":")[2].strip()))
    _refuse_other_files(typed)
    if typed.lower().endswith(".py"):
        hint = f"for a pygame script, write '{PYGAME.prefix}{typed}'"
    elif name := BATTLE_CITY.full_name(typed) or ATARI.full_name(typed):
        return name
    elif re.search(r"-v\d+$", typed) and not typed.upper().startswith("ALE/"):
        hint = f"for a Gymnasium game, write '{GYMNASIUM.prefix}{typed}'"
    else:
        hint = f"did you mean {nearest(roms.bare_name(typed), names())!r}?"
    raise SpriterlError(f"unknown game {typed!r}; {hint}")


def _refuse_other_files(typed: str) -> None:
    if what := _OTHER_FILES.get(PureWindowsPath(typed.strip("'\"")).suffix.lower()):
        from spriterl.games.hosted.pygame.entry import SUPPORTED

        raise SpriterlError(f"{typed} is {what}; {SUPPORTED}")


def whence(*modules: str) -> str:
    """A module's name means other code in another folder, unless the module is installed."""
    from spriterl.games.gymnasium.making import own_file

    return "".join(f" from {json.dumps(str(f))}" for f in filter(None, map(own_file, modules)))
