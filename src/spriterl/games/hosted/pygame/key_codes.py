"""The names of keys, as pygame's constants and codes. Nothing here starts pygame."""

from contextlib import redirect_stdout
from functools import cache
from typing import Any

from spriterl.core.errors import SpriterlError
from spriterl.games.hosted.keys import Held, KeyNames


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


@cache
def _names() -> KeyNames:
    return KeyNames(codes(), {constant[2:]: name for constant, name in constants().items()})


def key_name(typed: str) -> str:
    """Return the name of "left", "Left" or "K_LEFT"."""
    return _names().name(typed)


def action(typed: str) -> KeyState:
    return KeyState(_names().action(typed))
