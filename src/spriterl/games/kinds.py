"""The table of game kinds. All that differs between kinds outside their own folders is here."""

import json
import os
import pkgutil
import re
from pathlib import Path, PureWindowsPath
from typing import Any
from urllib.parse import quote, urlsplit
from urllib.request import url2pathname

from spriterl.core.errors import SpriterlError
from spriterl.core.names import fold, nearest
from spriterl.games.atari import roms

_OTHER_FILES = {
    ".js": "a browser's script, and not the page that loads it",
    **dict.fromkeys((".lua", ".love"), "a Lua game"),
    **dict.fromkeys((".gd", ".godot"), "a Godot game"),
    **dict.fromkeys((".exe", ".app", ".jar"), "a built program"),
}


class Kind:
    """A row of the table. Its game's code is imported only when it is used."""

    prefix = ""
    """What its games' names start with, if they are not from a list."""
    suffixes: tuple[str, ...] = ()
    """Files of these types are its games."""
    noun = ""
    """What such a file is called."""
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


class _Hosted(Kind):
    """Its games run in a process of their own, and their settings are worked out by trials."""

    is_users = True
    incidental: tuple[str, ...] = (
        *("name", "hang_seconds", "palette", "survival", "lives", "fall", "end_on_reset"),
        *("browser", "download"),
    )
    """The name is among them since its folder may have moved."""

    def runs_when_built(self, settings: Any) -> bool:
        return settings.needs_trials

    def snapshot(self, settings: Any) -> Any:
        return settings.snapshot()

    def _evaluated(self, settings: Any) -> list[str]:
        """List the expressions that are more than a path, and so are code of their own."""
        from spriterl.games.hosted.expressions import is_plain

        expressions = filter(None, (settings.counted, settings.over, settings.lives))
        return [json.dumps(text) for text in expressions if not is_plain(text)]


class _Pygame(_Hosted):
    prefix, game = "pygame:", "hosted.pygame.game:ScriptGame"
    suffixes, noun = (".py",), "a pygame script"

    def full_name(self, typed: str) -> str:
        """Its path is from the root, so that a run finds it from any folder. It need not exist."""
        from spriterl.games.hosted.pygame.entry import script_of

        _refuse_other_files(typed, self)
        if not (text := typed.strip("'\"")):
            raise SpriterlError(f"name the script, as in {self.prefix}game.py")
        if text.startswith("/") or PureWindowsPath(text).is_absolute():
            return self.prefix + (str(script_of(Path(text), text)) if Path(text).is_dir() else text)
        return f"{self.prefix}{script_of(_full_path(text), text)}"

    def short_name(self, game: str) -> str:
        """A script goes by its file, and a `main.py` by its folder."""
        path = PureWindowsPath(game.removeprefix(self.prefix))  # which reads either kind of slash
        return path.parent.name or path.stem if path.stem.strip("_") == "main" else path.stem

    def code(self, settings: Any) -> list[str]:
        words = f"run the script {json.dumps(str(settings.script))}"
        if settings.args:
            words += f" with the command line {json.dumps(settings.args)}"
        if settings.folder not in (None, "."):
            words += f" in the folder {json.dumps(settings.folder)}"
        if code := self._evaluated(settings):
            words += f", and evaluate {' and '.join(code)} in it"
        return [words]

    def portable(self, game: str) -> dict[str, Any]:
        return {"name": f"{self.prefix}{self.short_name(game)}.py", "folder": ".", "args": ""}


class _Web(_Hosted):
    prefix, game = "web:", "hosted.web.game:PageGame"
    suffixes, noun = (".html", ".htm"), "a game for a browser"

    def full_name(self, typed: str) -> str:
        """A folder stands for its index.html. A URL may leave out the scheme of a local server."""
        if not (text := typed.strip("'\"")):
            raise SpriterlError(f"name the page, as in {self.prefix}index.html")
        if re.match(r"(localhost|127\.0\.0\.1)(:\d+|/|$)", text):
            text = f"http://{text}"
        if re.match(r"(?i)https?://", text):
            return self.prefix + _full_url(text)
        if text.lower().startswith("file://"):
            text = url2pathname(urlsplit(text).path)
        _refuse_other_files(text, self)
        path = _full_path(text)
        return f"{self.prefix}{path / 'index.html' if path.is_dir() else path}"

    def short_name(self, game: str) -> str:
        """A page goes by its file, and an `index.html` by its folder or its host."""
        path = PureWindowsPath(re.sub(r"^web:(https?://)?|[?#].*", "", game).replace(":", "-"))
        name = path.stem if path.suffix.lower() in self.suffixes else path.name
        return (path.parent.name or name) if name == "index" else name

    def code(self, settings: Any) -> list[str]:
        words = f"open the page {json.dumps(settings.page)}"
        if settings.browser:
            words += f" with the program {json.dumps(settings.browser)}"
        if settings.folder != ".":
            words += f", serve it the folder {json.dumps(settings.folder)}"
        if code := self._evaluated(settings):
            words += f", and evaluate {' and '.join(code)} in it"
        return [words]

    def portable(self, game: str) -> dict[str, Any]:
        name = game if "://" in game else f"{self.prefix}{self.short_name(game)}.html"
        return {"name": name, "folder": ".", "browser": None}


class _Retro(_Hosted):
    prefix, game = "retro:", "hosted.retro.game:ConsoleGame"
    suffixes = (".nes", ".sfc", ".smc", ".gb", ".gbc", ".gba", ".gen", ".sms", ".gg", ".pce")
    noun = "a console's ROM"

    def full_name(self, typed: str) -> str:
        """A name with a suffix or a folder is a file. A whole ID is not looked up, as in a bot."""
        from spriterl.games.hosted.retro.roms import game_id

        if not (text := typed.strip("'\"")):
            raise SpriterlError(f"name the game or its ROM, as in {self.prefix}Airstriker")
        if re.search(r"[/\\]|\.\w{1,4}$", text) or _full_path(text).is_file():
            return f"{self.prefix}{_full_path(text)}"
        return self.prefix + (
            text if re.fullmatch(r"[\w-]+-[A-Z0-9]\w+-v\d+", text) else game_id(text)
        )

    def short_name(self, game: str) -> str:
        return re.sub(r"-v\d+$", "", PureWindowsPath(game.removeprefix(self.prefix)).stem)

    def code(self, settings: Any) -> list[str]:
        """An emulator is compiled code that was not written to withstand a hostile file."""
        files = [
            name for name in (settings.target, settings.state or "") if Path(name).is_absolute()
        ]
        words = [f"load {json.dumps(file)} into an emulator" for file in files]
        return words + [f"evaluate {code}" for code in self._evaluated(settings)]

    def portable(self, game: str) -> dict[str, Any]:
        name = PureWindowsPath(game.removeprefix(self.prefix)).name
        return {"name": self.prefix + name}


KINDS = _Gymnasium(), _Pygame(), _Web(), _Retro(), _BattleCity(), _Atari()
GYMNASIUM, PYGAME, WEB, RETRO, BATTLE_CITY, ATARI = KINDS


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
    if re.match(r"(?i)(https?|file)://", typed):
        hint = f"for {WEB.noun}, write '{WEB.prefix}{typed}'"
    elif name := BATTLE_CITY.full_name(typed) or ATARI.full_name(typed):
        return name
    elif re.search(r"-v\d+$", typed) and not typed.upper().startswith("ALE/"):
        hint = f"for a Gymnasium game, write '{GYMNASIUM.prefix}{typed}'"
    else:
        hint = f"did you mean {nearest(roms.bare_name(typed), names())!r}?"
    raise SpriterlError(f"unknown game {typed!r}; {hint}")


def _full_path(text: str) -> Path:
    """A path from the root stays as it is, since it may be another system's."""
    if text.startswith("/") or PureWindowsPath(text).is_absolute():
        return Path(text)
    text = text if Path(text).exists() else text.replace("\\", "/")
    return Path(os.path.expanduser(text)).resolve()  # noqa: PTH111


def _full_url(text: str) -> str:
    """Spell it as a browser will."""
    try:
        parts = urlsplit(text)
        port = (
            ""
            if parts.port in (None, {"http": 80, "https": 443}[parts.scheme])
            else f":{parts.port}"
        )
    except ValueError as error:
        raise SpriterlError(f"{text!r} is no URL: {error}") from None
    if not parts.hostname or parts.username:
        raise SpriterlError("a page's URL should have a host, and no name or password")
    host = f"[{parts.hostname}]" if ":" in parts.hostname else parts.hostname
    path, query = (quote(part, "%/:=&?~+!$,;@()*[]") for part in (parts.path or "/", parts.query))
    return parts._replace(netloc=host + port, path=path, query=query).geturl()


def _refuse_other_files(typed: str, named: Kind | None = None) -> None:
    """Refuse a file that is not of the kind that was `named`."""
    suffix = PureWindowsPath(typed.strip("'\"")).suffix.lower()
    for kind in KINDS:
        if suffix in kind.suffixes and kind is not named:
            raise SpriterlError(f"{typed} is {kind.noun}; write '{kind.prefix}{typed}'")
    if what := _OTHER_FILES.get(suffix):
        from spriterl.games.hosted.pygame.entry import SUPPORTED

        raise SpriterlError(f"{typed} is {what}; {SUPPORTED}")


def whence(*modules: str) -> str:
    """A module's name means other code in another folder, unless the module is installed."""
    from spriterl.games.gymnasium.making import own_file

    return "".join(f" from {json.dumps(str(f))}" for f in filter(None, map(own_file, modules)))
