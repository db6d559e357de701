"""The window's own process. A game in the caller's process may own pygame's one display."""

import os
import time
from contextlib import suppress

import pygame

from spriterl.system.channel import connect

_UNSEEN = ("", "dummy", "offscreen", "evdev")  # SDL's video drivers that show nothing
_LAG = 0.1  # seconds; a longer delay is not made up for by hurrying

Events = list[tuple[str, bool]]


class Display:
    def __init__(self) -> None:
        self._due = -_LAG
        self._shown = pygame.Rect(0, 0, 0, 0)

    def show(
        self, pixels: bytes, size: tuple[int, int], title: str, seconds: float
    ) -> tuple[Events, tuple[float, float]]:
        """Show a picture until it has had its time.

        Gives what was pressed and released since the last call, and the mouse's place as shares of
        the picture. "close" and "move" count as keys.
        """
        screen = pygame.display.get_surface() or pygame.display.set_mode(size, pygame.RESIZABLE)
        shown = pygame.Rect((0, 0), size).fit(screen.get_rect())
        if shown != self._shown:
            screen.fill("black")
        self._shown = shown
        picture = pygame.image.frombuffer(pixels, size, "RGB")
        if shown.size != size:
            picture = pygame.transform.scale(picture, shown.size)
        screen.blit(picture, shown)
        pygame.display.flip()
        if pygame.display.get_caption()[:1] != (title,):
            pygame.display.set_caption(title)

        now = time.perf_counter()
        self._due = (self._due if now - self._due < _LAG else now) + seconds
        time.sleep(max(self._due - now, 0))
        events = _events()
        x, y = pygame.mouse.get_pos()
        return events, ((x - shown.x) / max(shown.w, 1), (y - shown.y) / max(shown.h, 1))


def _events() -> Events:
    events = []
    for event in pygame.event.get():
        if event.type in (pygame.KEYDOWN, pygame.KEYUP):
            events.append((pygame.key.name(event.key), event.type == pygame.KEYDOWN))
        elif event.type in (pygame.MOUSEBUTTONDOWN, pygame.MOUSEBUTTONUP):
            events.append((f"mouse{event.button}", event.type == pygame.MOUSEBUTTONDOWN))
        elif event.type in (pygame.MOUSEMOTION, pygame.QUIT):
            events.append(("close" if event.type == pygame.QUIT else "move", True))
    return events


def main() -> None:
    """It greets its parent if it has a display to show a window on, and otherwise just ends."""
    parent = connect()
    if os.environ.get("SDL_VIDEODRIVER", "").lower() in _UNSEEN:  # meant for a game, not for us
        os.environ.pop("SDL_VIDEODRIVER", None)
    errors = os.dup(2)
    os.dup2(os.open(os.devnull, os.O_WRONLY), 2)  # each driver that SDL tries in vain complains
    try:
        pygame.display.init()
    except pygame.error:
        return
    os.dup2(errors, 2)
    if pygame.display.get_driver().lower() not in _UNSEEN:
        display = Display()
        with suppress(EOFError):
            parent.send(None)
            while True:
                parent.send(display.show(*parent.receive()))
    pygame.quit()


if __name__ == "__main__":
    main()
