"""A keyboard, a mouse and an event queue of one game's own."""

from collections import deque
from collections.abc import Callable, Collection, Iterable
from typing import Any, Self

import pygame
from pygame.event import Event

from spriterl.games.hosted.keys import DRAGGING, Held
from spriterl.games.hosted.pygame.clocks import StandIns, Time
from spriterl.games.hosted.pygame.key_codes import KeyState, constants

_UNREAD = 1024  # events that outlast their frame; older ones are dropped
_SCANCODES = {
    getattr(pygame, constant): getattr(pygame, f"KSCAN_{constant[2:].upper()}", 0)
    for constant in constants()
}
_MODS = {
    getattr(pygame, f"K_{side}{name}"): getattr(pygame, f"KMOD_{side}{name}")
    for side in "LR"
    for name in ("SHIFT", "CTRL", "ALT", "GUI")
}
_SHIFTED = dict(zip("`1234567890-=[]\\;',./", '~!@#$%^&*()_+{}|:"<>?', strict=True))
_KEYPAD = {getattr(pygame, f"K_KP{n}"): str(n) for n in range(10)} | {pygame.K_KP_ENTER: "\r"}


class _Pressed(tuple[bool, ...]):
    """Like pygame's own, this is laid out by scancode and indexed by key code."""

    _keys: frozenset[int]

    def __new__(cls, keys: Collection[int]) -> Self:
        flags = [False] * 512
        for key in keys:
            flags[_SCANCODES[key]] = True
        pressed = super().__new__(cls, flags)
        pressed._keys = frozenset(keys)
        return pressed

    def __getitem__(self, key: Any) -> Any:
        return key in self._keys


class Controls:
    """`polled` is called when the game looks for events, and `idle` to pass a frame as it waits."""

    def __init__(self, time: Time, polled: Callable[[], None], idle: Callable[[], None]) -> None:
        self._time, self._polled, self._idle = time, polled, idle
        self.restart()

    def restart(self) -> None:
        self._queue: deque[Any] = deque()
        self._allowed: dict[int | None, bool] = {None: True}  # None stands for all other types
        self._held, self._pressed = Held(), _Pressed(())
        self._keys: list[int] = []
        self._buttons: list[int] = []
        self._just: dict[int, set[int]] = {}  # by the type of their event
        self._noticed, self._typing = False, True
        self._place = self._asked_place = (0, 0)
        self._mods, self._repeat = 0, (0, 0)
        self._repeating: tuple[int, float] | None = None  # the key, and when it is next due

    def hold(self, held: Held) -> None:
        """Begin a frame, with these keys down."""
        if self._noticed:
            self._just, self._noticed = {}, False
        while len(self._queue) > _UNREAD:
            self._queue.popleft()
        if held != self._held:
            self._held = held
            self._collect()
            self._press(KeyState(held).codes)
            self._point(held.place or self._place, held.buttons, DRAGGING in held)

    def events(self, held: Held) -> list[Any]:
        """Hold these keys, and take the events that it causes."""
        self.hold(held)
        return self._get()

    def _press(self, keys: list[int]) -> None:
        before, self._keys, self._pressed = self._keys, keys, _Pressed(keys)
        for key in before:
            if key not in keys:
                self._mods &= ~_MODS.get(key, 0)
                self._just.setdefault(pygame.KEYUP, set()).add(key)
                self._key_event(pygame.KEYUP, key)
                if self._repeating and self._repeating[0] == key:
                    self._repeating = None
        for key in sorted(keys, key=lambda key: key not in _MODS):
            if key not in before:
                self._mods |= _MODS.get(key, 0)
                self._just.setdefault(pygame.KEYDOWN, set()).add(key)
                self._key_event(pygame.KEYDOWN, key)
                self._repeating = key, self._time.now + self._repeat[0]

    def _key_event(self, kind: int, key: int) -> None:
        text = chr(key) if key < 128 else _KEYPAD.get(key, "")
        if self._mods & pygame.KMOD_CTRL and text.isalpha():
            text = chr(key % 32)
        elif self._mods & pygame.KMOD_SHIFT:
            text = _SHIFTED.get(text, text.upper())
        self._send(kind, key=key, mod=self._mods, unicode=text, scancode=_SCANCODES[key])
        if kind == pygame.KEYDOWN and self._typing and text and text.isprintable():
            self._send(pygame.TEXTINPUT, text=text)

    def _point(self, place: tuple[int, int], buttons: list[int], dragging: bool) -> None:
        """A button that is held at a new place is a new click there, unless it is `dragging`."""
        stays = dragging or place == self._place
        kept = [button for button in self._buttons if button in buttons and stays]
        self._click(pygame.MOUSEBUTTONUP, set(self._buttons) - set(kept))
        self._buttons = kept
        self._move(place)
        self._click(pygame.MOUSEBUTTONDOWN, set(buttons) - set(kept))
        self._buttons = buttons

    def _click(self, kind: int, buttons: set[int]) -> None:
        self._just.setdefault(kind, set()).update(buttons)
        for button in sorted(buttons):
            self._send(kind, pos=self._place, button=button, touch=False, clicks=1)

    def _move(self, *where: Any) -> None:
        x, y = map(int, where[0] if len(where) == 1 else where)
        if (x, y) != self._place:
            moved, self._place = (x - self._place[0], y - self._place[1]), (x, y)
            buttons = tuple(map(int, _flags(self._buttons, 3)))
            self._send(pygame.MOUSEMOTION, pos=(x, y), rel=moved, buttons=buttons, touch=False)

    def _moved(self) -> tuple[int, int]:
        (x, y), self._asked_place = self._asked_place, self._place
        return self._place[0] - x, self._place[1] - y

    def _send(self, kind: int, **details: Any) -> None:
        self._post(Event(kind, window=None, **details))

    def _post(self, event: Any) -> bool:
        if allowed := not self._blocked(event.type):
            self._queue.append(event)
        return allowed

    def _collect(self) -> None:
        """Queue what time alone brings."""
        for event in self._time.rung():
            self._post(event)
        while self._repeat[0] and self._repeating and self._repeating[1] <= self._time.now + 1e-6:
            key, due = self._repeating
            self._key_event(pygame.KEYDOWN, key)
            self._repeating = key, due + self._repeat[1]

    def _pump(self, pump: bool = True) -> None:
        if pump:
            self._polled()
            self._noticed = True
        self._collect()

    def _get(self, eventtype: Any = None, pump: bool = True, exclude: Any = None) -> list[Any]:
        self._pump(pump)
        events, self._queue = list(self._queue), deque()
        if eventtype is None and exclude is None:
            return events
        wanted = exclude is None
        kinds = _kinds(eventtype if wanted else exclude)
        self._queue.extend(event for event in events if (event.type in kinds) != wanted)
        return [event for event in events if (event.type in kinds) == wanted]

    def _clear(self, eventtype: Any = None, pump: bool = True) -> None:
        self._get(eventtype, pump)

    def _poll(self) -> Any:
        self._pump(not self._queue)
        return self._queue.popleft() if self._queue else Event(pygame.NOEVENT)

    def _peek(self, eventtype: Any = None, pump: bool = True) -> Any:
        self._pump(pump)
        if eventtype is None:
            return self._queue[0] if self._queue else Event(pygame.NOEVENT)
        return any(event.type in _kinds(eventtype) for event in self._queue)

    def _wait(self, timeout: int = 0) -> Any:
        until = self._time.now + timeout if timeout > 0 else float("inf")
        self._pump(not self._queue)
        while not self._queue and self._time.now < until:
            self._idle()
            self._collect()
        self._noticed = True
        return self._queue.popleft() if self._queue else Event(pygame.NOEVENT)

    def _allow(self, kinds: Any, allowed: bool) -> None:
        if kinds is None:
            self._allowed = {None: allowed}
        else:
            self._allowed |= dict.fromkeys(_kinds(kinds), allowed)
        self._queue = deque(event for event in self._queue if not self._blocked(event.type))

    def _blocked(self, kind: int) -> bool:
        return not self._allowed.get(kind, self._allowed[None])

    def _lately(self, kind: int) -> Collection[int]:
        self._noticed = True
        return self._just.get(kind, ())

    def _set_repeat(self, delay: int = 0, interval: int = 0) -> None:
        if min(delay, interval) < 0:
            raise ValueError("delay and interval parameters must be positive")
        self._repeat, self._repeating = (delay, interval or delay), None

    def stand_ins(self) -> StandIns:
        return {
            pygame.event: {
                "get": self._get,
                "poll": self._poll,
                "peek": self._peek,
                "wait": self._wait,
                "pump": self._pump,
                "clear": self._clear,
                "post": self._post,
                "set_allowed": lambda kinds: self._allow(kinds, True),
                "set_blocked": lambda kinds: self._allow(kinds, False),
                "get_blocked": lambda kinds: any(map(self._blocked, _kinds(kinds))),
            },
            pygame.key: {
                "get_pressed": lambda: self._pressed,
                "get_just_pressed": lambda: _Pressed(self._lately(pygame.KEYDOWN)),
                "get_just_released": lambda: _Pressed(self._lately(pygame.KEYUP)),
                "get_mods": lambda: self._mods,
                "set_mods": lambda mods: setattr(self, "_mods", mods),
                "get_repeat": lambda: self._repeat,
                "set_repeat": self._set_repeat,
                "start_text_input": lambda: setattr(self, "_typing", True),
                "stop_text_input": lambda: setattr(self, "_typing", False),
                "get_focused": lambda: True,
            },
            pygame.mouse: {
                "get_pos": lambda desktop=False: self._place,
                "set_pos": self._move,
                "get_rel": self._moved,
                "get_pressed": lambda num_buttons=3, desktop=False: _flags(
                    self._buttons, num_buttons
                ),
                "get_just_pressed": lambda: _flags(self._lately(pygame.MOUSEBUTTONDOWN), 5),
                "get_just_released": lambda: _flags(self._lately(pygame.MOUSEBUTTONUP), 5),
                "get_focused": lambda: True,
                "set_cursor": lambda *cursor, **named: None,  # a display with no window has none
                "set_system_cursor": lambda cursor: None,
            },
            pygame.joystick: {"get_count": lambda: 0},
        }


def _kinds(kinds: Any) -> Iterable[int]:
    return (kinds,) if isinstance(kinds, int) else kinds


def _flags(buttons: Collection[int], count: int) -> tuple[bool, ...]:
    return tuple(button in buttons for button in range(1, count + 1))
