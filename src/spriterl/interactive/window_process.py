"""The window's own process, which imports nothing of ours.

A game in the caller's process may own pygame's one display, and quit it. So the window lives here,
reads requests from stdin, and answers on stdout.
"""

import os
import pickle
import signal
import sys
import time

import pygame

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
    """The first answer is the name of SDL's video driver, or "" if none works."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the caller ends us, by closing stdin

    def answer(value: object) -> None:
        pickle.dump(value, sys.stdout.buffer)
        sys.stdout.flush()

    errors = os.dup(2)
    os.dup2(os.open(os.devnull, os.O_WRONLY), 2)  # each driver that SDL tries in vain complains
    try:
        pygame.display.init()
    except pygame.error:
        return answer("")
    os.dup2(errors, 2)
    answer(pygame.display.get_driver())
    display = Display()
    try:
        while True:
            answer(display.show(*pickle.load(sys.stdin.buffer)))
    except (EOFError, pickle.UnpicklingError, BrokenPipeError):
        pygame.quit()


if __name__ == "__main__":
    main()
