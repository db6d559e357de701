"""A script's display, and where its frames end."""

from collections.abc import Callable
from typing import Any

import pygame

from spriterl.games.hosted.messages import MOST_FLIPS
from spriterl.games.hosted.pygame.clocks import StandIns, Time

_POLLS = 100  # looks at the events, with no wait and no flip, that make a frame
_FRAME_TIMER = 100  # milliseconds: a slower timer does not set a game's frame rate
_NOWHERE = (0, 0, 0, 0)


class Screen:
    """A frame ends at a flip or, if `frame_end` is "tick", at the first wait or poll after one.

    It also ends when the game goes round a loop that reads events and draws nothing. If `frame_end`
    is "timer", sleeping until a fast timer's event is no such round. A frame in which the game did
    not wait takes 1/fps of a second.
    """

    def __init__(self, ended: Callable[[], None], refuse: Callable[[str], None]) -> None:
        self._ended, self._refuse = ended, refuse
        self.time = Time(self._waits)
        self._close = pygame.display.quit
        self.restart(60, "flip")

    def restart(self, fps: float, frame_end: str) -> None:
        self._close()
        self._period, self._frame_end = 1000 / fps, frame_end
        self.surface: Any = None
        self.closed = False
        self.flips = self.extra_flips = self.timer_waits = 0
        self._unshown = self._polls = self._rounds = 0
        self._waited, self._ever_waited, self._just_waited = True, False, False
        self._same_frame = False
        self._clipped: tuple[Any, Any] | None = None

    def skip_drawing(self) -> None:
        """Let nothing reach the display until this frame ends."""
        if (display := pygame.display.get_surface()) is not None:
            self._clipped = display, display.get_clip()
            display.set_clip(_NOWHERE)

    def _draw_again(self) -> None:
        """A script that has set a clip of its own keeps it."""
        if self._clipped:
            (display, before), self._clipped = self._clipped, None
            is_open = display is pygame.display.get_surface()
            if is_open and not display.get_clip():
                display.set_clip(before)

    def blot(self) -> None:
        self.surface.fill("magenta")

    def _flip(self, *areas: Any, **named: Any) -> None:
        self._show(pygame.display.get_surface())

    def _show(self, surface: Any) -> None:
        if surface is None:
            raise pygame.error("Display mode not set")
        self.surface, self.closed = surface, False
        self.flips, self.extra_flips = self.flips + 1, self.extra_flips + self._same_frame
        self._unshown, self._same_frame = self._unshown + 1, True
        if self._frame_end != "tick" or self._unshown >= MOST_FLIPS:
            self._end()

    def _waits(self) -> None:
        if self._unshown:
            self._end()
        self._waited = self._ever_waited = self._just_waited = True
        self._same_frame = False

    def polled(self) -> None:
        if self.closed and not pygame.display.get_init():
            raise pygame.error("video system not initialized")
        if self._unshown:
            self._end()
        self._polls, self._rounds = self._polls + 1, self._rounds + self._just_waited
        self._same_frame = self._just_waited = False
        if self._rounds > 1 or self._polls > _POLLS:
            self._end()
            self._rounds = 1

    def idle(self) -> None:
        """Pass time while the game sleeps until its next event."""
        timers = self.time.timers.values()
        if self._frame_end == "timer" and any(timer.period <= _FRAME_TIMER for timer in timers):
            self.timer_waits += 1
            self.time.wait(min(timer.due for timer in timers) - self.time.now)
            return
        self.time.wait(self._period)
        self._end()
        self._waited = True

    def _end(self) -> None:
        if not self._waited:  # a second flip between two ticks is no whole frame
            self.time.now += 1 if self._ever_waited and not self._polls else self._period
        self._unshown = self._polls = self._rounds = 0
        self._waited = self._just_waited = False
        self._draw_again()
        self._ended()

    def _quit(self) -> None:
        """Fonts and sound stay open, which no script minds."""
        if self.surface is not None and not self.closed:
            self.surface = self.surface.copy()
        self.closed = True
        self._close()

    def stand_ins(self) -> StandIns:
        screen, real = self, pygame.display.set_mode

        def set_mode(size: Any = (0, 0), flags: int = 0, *rest: Any, **named: Any) -> Any:
            """Open a plain window, since full screen has the size of no real monitor."""
            if flags & pygame.OPENGL:
                self._refuse("it draws with OpenGL, which needs a real display")
            surface = real(size)
            self.surface = None if self.surface is None else surface
            self.closed = False
            return surface

        class Window(getattr(pygame, "Window", object)):  # type: ignore[misc]
            def flip(self) -> None:
                screen._show(self.get_surface())

            def destroy(self) -> None:
                screen._quit()

        return {
            pygame: {"quit": self._quit, "Window": Window},
            pygame.display: {
                "set_mode": set_mode,
                "flip": self._flip,
                "update": self._flip,
                "quit": self._quit,
                "toggle_fullscreen": lambda: 1,
                "get_active": lambda: True,
            },
        }
