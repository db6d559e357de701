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
from spriterl.games.kinds import whence

if TYPE_CHECKING:
    from spriterl.run.config.config import Config

_named_here: set[str] = set()  # for a user whose home folder cannot be written


def remember(config: "Config") -> None:
    """Note that the user has named this game and this agent."""
    for code in (*config.code(), *agent_code(config.row.get("source"))):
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


def agent_code(source: str | None) -> list[str]:
    if not source:
        return []
    place = source.rpartition(":")[0].strip()
    modules = [] if place.lower().endswith(".py") else [place]
    return [f"import the agent {json.dumps(source)}{whence(*modules)}"]


def _mark(code: str) -> Path:
    folder = user_state_path("spriterl", appauthor=False) / "trusted"
    return folder / hashlib.sha256(code.encode()).hexdigest()


def _is_marked(code: str) -> bool:
    with suppress(OSError):
        return _mark(code).exists()
    return False
