"""Whether the code that a stored file names may run.

It may if this user has named the same code themselves. Each piece that they name leaves an empty
file in their state folder, under the hash of its description.
"""

import hashlib
import json
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from platformdirs import user_state_path

from spriterl.core.errors import SpriterlError
from spriterl.games import kinds as games
from spriterl.games.gymnasium import making

if TYPE_CHECKING:
    from spriterl.run.config.config import Config

_named_here: set[str] = set()  # for a user whose home folder cannot be written


def remember(config: "Config") -> None:
    """Note that the user has named this game and this agent."""
    for code in (*game_code(config), *agent_code(config.row.get("source"))):
        _named_here.add(code)
        with suppress(OSError):
            _mark(code).parent.mkdir(parents=True, exist_ok=True)
            _mark(code).touch()


def require(code: Iterable[str], trusted: bool) -> None:
    """Refuse what the user has never named, unless they have passed `--trust`."""
    if trusted:
        return
    if unknown := [one for one in code if one not in _named_here and not _is_marked(one)]:
        raise SpriterlError(
            f"it would {' and '.join(unknown)}, which you have not named on this machine. "
            "If you trust that code, add --trust, or trust=True in Python"
        )


def game_code(config: "Config") -> list[str]:
    """What building the game would run, in words. JSON keeps control characters out of them."""
    settings = config.sections["game"]
    if games.is_script(config.game):
        words = f"run the script {json.dumps(str(settings.script))}"
        if settings.args:
            words += f" with the command line {json.dumps(settings.args)}"
        if settings.folder not in (None, "."):
            words += f" in the folder {json.dumps(settings.folder)}"
        return [words]
    if (
        not games.is_gym(config.game)
        or config.env is not None
        or config.game.endswith(making.IN_MEMORY)
    ):
        return []
    name = config.game.removeprefix(games.GYM)
    if making.is_registered(name) and not settings.arguments:
        return []
    words = f"import and call {json.dumps(name)}{_whence(making.modules_behind(name))}"
    if settings.arguments:
        words += f" with the arguments {json.dumps(settings.arguments, sort_keys=True)}"
    return [words]


def agent_code(source: str | None) -> list[str]:
    if not source:
        return []
    place = source.rpartition(":")[0].strip()
    modules = [] if place.lower().endswith(".py") else [place]
    return [f"import the agent {json.dumps(source)}{_whence(modules)}"]


def _whence(modules: list[str]) -> str:
    """A module's name means other code in another folder, unless the module is installed."""
    files = filter(None, map(making.own_file, modules))
    return "".join(f" from {json.dumps(str(file))}" for file in files)


def _mark(code: str) -> Path:
    folder = user_state_path("spriterl", appauthor=False) / "trusted"
    return folder / hashlib.sha256(code.encode()).hexdigest()


def _is_marked(code: str) -> bool:
    with suppress(OSError):
        return _mark(code).exists()
    return False
