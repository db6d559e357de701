"""Names as people type them."""

import difflib
import re
import shlex
import sys
import unicodedata
from collections.abc import Iterable
from decimal import Decimal

from spriterl.core.errors import SpriterlError


def fold(name: str) -> str:
    """Drop letter case and separators, so that `Ms. Pac-Man` equals `ms_pacman`."""
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKC", name).casefold()))


def nearest(name: str, choices: Iterable[str]) -> str:
    """The choice that is most like `name`."""
    folded = {fold(choice): choice for choice in choices}
    return folded[difflib.get_close_matches(fold(name)[:100], folded, n=1, cutoff=0)[0]]


def alike(name: str, choices: Iterable[str]) -> str | None:
    """The choice that `name` may be a slip for, if any is that near."""
    folded = {fold(choice): choice for choice in choices}
    matches = difflib.get_close_matches(fold(name)[:100], folded, n=1, cutoff=0.72)
    return folded[matches[0]] if matches else None


def choose(what: str, name: object, choices: Iterable[str]) -> str:
    """The choice that `name` spells, or an error that offers the nearest."""
    folded = {fold(choice): choice for choice in choices}
    if (choice := folded.get(fold(str(name)))) is None:
        offer = nearest(str(name), folded.values())
        raise SpriterlError(
            f"unknown {what} {name!r}; did you mean {offer!r}? "
            f"The choices are {', '.join(folded.values())}"
        )
    return choice


def natural(text: str) -> list[str | Decimal]:
    """A key that sorts as people number things: 2 before 10, in any letter case."""
    parts = re.split(r"(\d+(?:\.\d+)?)", text.casefold())
    return [Decimal(part) if i % 2 else part for i, part in enumerate(parts)]


def shell_command(*words: object) -> str:
    """A line to paste into this system's shell. Windows' cmd knows no single quotes."""
    if sys.platform != "win32":
        return shlex.join(map(str, words))
    return " ".join(w if re.fullmatch(r"[\w+:./\\-]+", w) else f'"{w}"' for w in map(str, words))
