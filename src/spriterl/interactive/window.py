"""A live window on a game, and the person at its keys."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from typing import Any

import numpy as np

from spriterl.analysis.film import enlarged
from spriterl.core.errors import SpriterlError
from spriterl.core.interfaces import Game
from spriterl.games.kinds import short_name
from spriterl.interactive.keyboard import Keyboard, keys_of
from spriterl.system.child import Child

_POINTING = 0.5  # seconds for which a mouse that has moved counts as held
_LINGER = 0.6  # seconds for which an episode's last picture stays

Display = Callable[..., Any]
"""As `window_process.Display.show`."""


class Closed(Exception):
    """The person has had enough."""


@contextmanager
def open_display(otherwise: str) -> Iterator[Display]:
    """Nothing appears until its first picture. `otherwise` says what to do with no display."""
    if not find_spec("pygame"):
        raise SpriterlError("the window needs pygame; run `pip install pygame-ce`")
    variables = {"PYGAME_HIDE_SUPPORT_PROMPT": "1", "SDL_VIDEO_X11_WMCLASS": "spriterl"}
    child = Child.start(["-m", "spriterl.interactive.window_process"], variables)

    def display(*request: object) -> Any:
        try:
            child.send(request)
            return child.receive()
        except EOFError:  # a desktop may close a window by killing its process
            raise Closed from None

    try:
        try:
            child.receive()
        except EOFError:
            raise SpriterlError(f"there is no display to open a window on; {otherwise}") from None
        yield display
    finally:
        child.close(None)


class Window:
    """The game's own keys come before the window's."""

    def __init__(self, display: Display, game: Game, name: str) -> None:
        self._display, self._names, self._name = display, game.action_names, short_name(name)
        self._seconds = game.repeat / game.frame_rate
        self._keyboard = keyboard = Keyboard(keys_of(game))
        self.boxes_key = next((key for key in ("b", "tab") if key not in keyboard.used), "f2")
        self._closing = {"close", "escape"} - keyboard.used
        self._pointer, self._pointing = (0.0, 0.0), 0.0
        self.boxes = False
        self.touched = False
        """Whether any key at all was pressed during the last picture."""

    @property
    def busy(self) -> bool:
        """Whether the person is playing."""
        return self._keyboard.busy or self._pointing > 0

    def legend(self) -> str:
        ending = "Escape" if "escape" in self._closing else "Closing the window"
        return f"Your keys: {self._keyboard.legend(self._names)}. {ending} ends it."

    def show(
        self,
        picture: np.ndarray,
        title: str,
        drawn: np.ndarray | None = None,
        seconds: float | None = None,
    ) -> None:
        """Show the game's own picture, or what was `drawn` from it, for the time of a decision."""
        rgb, seconds = enlarged(picture) if drawn is None else drawn, seconds or self._seconds
        title = f"{self._name} - {title}"
        events, (x, y) = self._display(rgb.tobytes(), rgb.shape[1::-1], title, seconds)
        self._pointer = x * picture.shape[1], y * picture.shape[0]
        self._pointing -= seconds
        self.touched = False
        for key, down in events:
            if down and key in self._closing:
                raise Closed
            if key != "move":
                self._keyboard.hear(key, down)
                self.touched |= down
                self.boxes ^= down and key == self.boxes_key
            elif self._keyboard.points:
                self._pointing = _POINTING

    def linger(self, picture: np.ndarray, title: str) -> None:
        """Show how an episode ended. Taps in the meantime are not for the next."""
        self.show(picture, title, seconds=_LINGER)
        self._keyboard.forget_taps()

    def action(self) -> int | None:
        return self._keyboard.action(self._pointer, self._pointing > 0)
