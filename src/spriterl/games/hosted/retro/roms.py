"""Finding a console game's ROM, and what stable-retro knows of it."""

import io
import json
import re
from importlib import import_module
from pathlib import Path
from typing import Any, NamedTuple

from spriterl.core.errors import SpriterlError
from spriterl.core.names import fold, nearest
from spriterl.games.fingerprints import Fingerprint, checksum
from spriterl.games.hosted.keys import KeyNames
from spriterl.games.hosted.layouts import UNUSED_KEY
from spriterl.system.files import reading

MAX_BYTES = 1 << 27  # twice the largest cartridge
MENU_BUTTONS = ("start", "run", "pause", "reset", "select", "mode")
"""These never play a game. The first that a console has is the one that starts it."""
_OTHER_SUFFIXES = {".gen": ".md", ".smd": ".md", ".smc": ".sfc"}
_MARKS = {
    ".md": (0x100, rb" ?SEGA"),
    ".32x": (0x100, rb" ?SEGA"),
    ".nes": (0, rb"NES\x1a"),
    ".gb": (0x104, rb"\xce\xed\x66\x66"),
    ".gbc": (0x104, rb"\xce\xed\x66\x66"),
    ".gba": (0xB2, rb"\x96"),
}
"""What a ROM has at this offset. Several emulators would run any bytes at all."""


def library() -> Any:
    try:
        return import_module("stable_retro")
    except ImportError:
        raise SpriterlError(
            "console games need stable-retro, which the extra `retro` installs"
        ) from None


def game_id(typed: str) -> str:
    """Give stable-retro's name of a game, which may be typed without its console or version."""
    data = library().data
    games = data.list_games(data.Integrations.ALL)
    for ending in ("$", r"-v\d+$", r"-[^-]+-v\d+$"):
        found = [game for game in games if fold(re.sub(ending, "", game)) == fold(typed)]
        if len(found) == 1:
            return str(found[0])
    raise SpriterlError(
        f"{typed!r} is neither a file nor a game that stable-retro knows; "
        f"did you mean {nearest(typed, found or games)!r}?"
    )


class Rom(NamedTuple):
    """A game's ROM as it stood at one moment."""

    content: bytes
    file_name: str
    """An emulator goes by its suffix."""
    game: str | None
    """This names its integration in stable-retro: its variables, rewards and saved states."""

    @classmethod
    def of(cls, name: str) -> "Rom":
        """`name` is a file's full path, or an integration's name."""
        if Path(name).is_absolute():
            return _from_file(Path(name))
        data = library().data
        try:
            path = Path(data.get_original_romfile_path(game_id(name), data.Integrations.ALL))
        except FileNotFoundError:
            raise SpriterlError(
                f"stable-retro has no ROM for {name}; name your own copy, as in retro:FILE, or "
                "import it with `python -m stable_retro.import FOLDER`"
            ) from None
        return cls(path.read_bytes(), path.name, name)

    def file(self, name: str) -> Path | None:
        """Find one of its integration's files."""
        data = library().data
        path = self.game and data.get_file_path(self.game, name, data.Integrations.ALL)
        return Path(path) if path else None

    def document(self, name: str) -> dict[str, Any]:
        """Read one of its integration's JSON files. It is empty if there is none."""
        return json.loads(file.read_bytes()) if (file := self.file(name)) else {}

    @property
    def keyboard(self) -> dict[str, str]:
        """Map the console's buttons, in the emulator's order, to the keys that a person uses."""
        retro = library()
        console = retro.get_system_info(retro.get_romfile_system(self.file_name))
        pairs = enumerate(zip(console["buttons"], console["keybinds"], strict=True))
        return {(button or f"#{n}").lower(): (key or "").lower() for n, (button, key) in pairs}

    @property
    def buttons(self) -> list[str]:
        return [button for button, key in self.keyboard.items() if key]

    def key_names(self) -> KeyNames:
        return KeyNames(self.buttons, {UNUSED_KEY: UNUSED_KEY}, mouse=False)

    def fingerprint(self) -> Fingerprint:
        return {"the ROM": checksum(self.content)}


def _from_file(path: Path) -> Rom:
    data = library().data
    with reading(path):
        if (size := path.stat().st_size) > MAX_BYTES or not size:
            raise SpriterlError(f"{path.name} is no ROM: it has {size:,} bytes")
        content = path.read_bytes()
    game = None
    if size <= MAX_BYTES // 4:  # which is all that stable-retro will look at
        content, digest = data.groom_rom(path.name, io.BytesIO(content))
        game, suffix, *_ = data.get_known_hashes().get(digest, (None, None))
    if not game:
        suffix = _suffix(path, content)
    return Rom(content, path.stem + suffix, game)


def _suffix(path: Path, content: bytes) -> str:
    """Give the suffix by which stable-retro knows the file's console."""
    suffix, known = path.suffix.lower(), library().data.EMU_EXTENSIONS
    suffix = _OTHER_SUFFIXES.get(suffix, suffix)
    if suffix == ".bin":  # which is used for every console
        suffix = next((one for one in _MARKS if _has_mark(content, one)), suffix)
    if suffix not in known:
        raise SpriterlError(f"{path.name} is no ROM: it should end in {', '.join(sorted(known))}")
    if suffix in _MARKS and not _has_mark(content, suffix):
        raise SpriterlError(f"{path.name} is no ROM: it lacks the header of a {known[suffix]} game")
    return suffix


def _has_mark(content: bytes, suffix: str) -> bool:
    offset, mark = _MARKS[suffix]
    return bool(re.match(mark, content[offset : offset + 8]))
