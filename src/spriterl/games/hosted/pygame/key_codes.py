"""Actions as the keys that are held, by name. Nothing here starts pygame.

A key is named as `pygame.key.name` names it, a button "mouse1" to "mouse3", a place "mouse@X,Y".
"""

import re
from collections.abc import Iterable
from contextlib import redirect_stdout
from functools import cache
from typing import Any

from spriterl.core.errors import SpriterlError
from spriterl.core.names import fold, nearest

BUTTONS = {"mouse1": 1, "mouse2": 2, "mouse3": 3}
EVERY_PLACE = "mouse"
"""Stands for each place of a grid in turn."""
_PLACE = re.compile(r"mouse@(\d+),(\d+)")
_NO_KEY = ("", "none", "nokey", "noop")
_OTHER_NAMES = {
    "enter": "return",
    "esc": "escape",
    "spacebar": "space",
    "shift": "left shift",
    "ctrl": "left ctrl",
    "alt": "left alt",
    "click": "mouse1",
} | {f"{way}arrow": way for way in ("left", "right", "up", "down")}


class Held(frozenset[str]):
    """Names of keys, which also answer as `pygame.key.get_pressed()` does: `held[K_LEFT]`."""

    def __getitem__(self, code: int) -> bool:
        return code in self.codes

    def __contains__(self, key: object) -> bool:
        return key in self.codes if isinstance(key, int) else super().__contains__(key)

    @property
    def codes(self) -> list[int]:
        return sorted(codes()[name] for name in self if name in codes())

    @property
    def buttons(self) -> list[int]:
        return sorted(BUTTONS[name] for name in self if name in BUTTONS)

    @property
    def place(self) -> tuple[int, int] | None:
        found = next(filter(None, map(_PLACE.fullmatch, self)), None)
        return (int(found[1]), int(found[2])) if found else None


@cache
def library() -> Any:
    """pygame, without its greeting."""
    try:
        with redirect_stdout(None):
            import pygame
    except ImportError:
        raise SpriterlError(
            "pygame is not installed; run `pip install pygame-ce` or `pip install pygame`, "
            "whichever your game uses"
        ) from None
    return pygame


@cache
def constants() -> dict[str, str]:
    """The name of the key of each K_ constant."""
    pygame = library()
    names = {c: pygame.key.name(code) for c, code in vars(pygame).items() if c.startswith("K_")}
    names["K_KP_ENTER"] = ""  # pygame calls it "enter", by which people mean the main one
    return {constant: name or constant[2:].lower() for constant, name in names.items()}


@cache
def codes() -> dict[str, int]:
    return {name: getattr(library(), constant) for constant, name in constants().items()}


def key_name(typed: str) -> str:
    """The name of "left", "Left" or "K_LEFT"."""
    text = typed.strip().lower()
    if text in codes():
        return text
    if _PLACE.fullmatch(place := text.replace(" ", "")):
        return place
    names = {fold(name): name for name in (*codes(), *BUTTONS, EVERY_PLACE) if fold(name)}
    names |= {fold(constant[2:]): name for constant, name in constants().items()} | _OTHER_NAMES
    if (text := fold(text.removeprefix("pygame.").removeprefix("k_"))) not in names:
        raise SpriterlError(f"unknown key {typed!r}; did you mean {names[nearest(text, names)]!r}?")
    return names[text]


def action(typed: str) -> Held:
    """The keys of "", "left" or "left+space"."""
    parts = re.split(r"\+(?!\])", typed)  # the keypad's plus is "[+]"
    return Held(key_name(part) for part in parts if part.strip().lower() not in _NO_KEY)


def pause(tap: str) -> float | None:
    """The seconds of "2s" or "0.5s"."""
    return float(tap[:-1]) if re.fullmatch(r"\d+(\.\d+)?s", tap) else None


def spelt(keys: Iterable[str]) -> str:
    """The text that `action` reads back."""
    return "+".join(sorted({"+": "plus", ",": "comma"}.get(key, key) for key in keys))


def listed(typed: str) -> list[str]:
    """The items of "left,right,mouse@10,20+mouse1", which may stand in brackets and quotes."""
    if re.fullmatch(r"\[.{2,}\]|\(.*\)", typed := typed.strip()) and typed.count("[") < 2:
        typed = typed[1:-1]
    items = re.findall(r",((?:@ *\d+ *,|[^,])*)", "," + typed)
    return [re.sub(r"""^(["'])(.*)\1$""", r"\2", item.strip()) for item in items]


def actions(typed: Iterable[str], grid: tuple[int, int], size: tuple[int, int]) -> list[Held]:
    """No key, and then each that is typed. The grid's places are the middles of its cells."""
    (columns, rows), (width, height) = grid, size
    places = [
        f"mouse@{(2 * x + 1) * width // (2 * columns)},{(2 * y + 1) * height // (2 * rows)}"
        for y in range(rows)
        for x in range(columns)
    ]
    found = [Held()]
    for keys in map(action, typed):
        rest = keys - {EVERY_PLACE}
        found += [Held(rest | {place}) for place in places] if EVERY_PLACE in keys else [keys]
    return list(dict.fromkeys(found))
