"""The names of keys, as pygame's constants and codes. Nothing here starts pygame."""

import re
from contextlib import redirect_stdout
from functools import cache
from typing import Any

from spriterl.core.errors import SpriterlError
from spriterl.core.names import fold, nearest
from spriterl.games.hosted.keys import BUTTONS, EVERY_PLACE, PLACE, Held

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


class KeyState(Held):
    """These keys also answer as `pygame.key.get_pressed()` does: `held[K_LEFT]`."""

    def __getitem__(self, code: int) -> bool:
        return code in self.codes

    def __contains__(self, key: object) -> bool:
        return key in self.codes if isinstance(key, int) else super().__contains__(key)

    @property
    def codes(self) -> list[int]:
        return sorted(codes()[name] for name in self if name in codes())


@cache
def library() -> Any:
    """Import pygame, without its greeting."""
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
    """Map each K_ constant to its key's name."""
    pygame = library()
    names = {c: pygame.key.name(code) for c, code in vars(pygame).items() if c.startswith("K_")}
    names["K_KP_ENTER"] = ""  # pygame calls it "enter", by which people mean the main one
    return {constant: name or constant[2:].lower() for constant, name in names.items()}


@cache
def codes() -> dict[str, int]:
    return {name: getattr(library(), constant) for constant, name in constants().items()}


def key_name(typed: str) -> str:
    """Return the name of "left", "Left" or "K_LEFT"."""
    text = typed.strip().lower()
    if text in codes():
        return text
    place = text.replace(" ", "")
    if PLACE.fullmatch(place):
        return place
    names = {fold(name): name for name in (*codes(), *BUTTONS, EVERY_PLACE) if fold(name)}
    names |= {fold(constant[2:]): name for constant, name in constants().items()} | _OTHER_NAMES
    text = fold(text.removeprefix("pygame.").removeprefix("k_"))
    if text not in names:
        raise SpriterlError(f"unknown key {typed!r}; did you mean {names[nearest(text, names)]!r}?")
    return names[text]


def action(typed: str) -> KeyState:
    """Read the keys of "", "left" or "left+space"."""
    parts = re.split(r"\+(?!\])", typed)  # the keypad's plus is "[+]"
    return KeyState(key_name(part) for part in parts if part.strip().lower() not in _NO_KEY)
