"""Silence that lasts as long as the sound would, in the game's time."""

import math
import os
from collections.abc import Callable
from functools import cache
from typing import Any

import pygame

from spriterl.games.hosted.pygame.clocks import StandIns, Time


class _Channel:
    def __init__(self, time: Time) -> None:
        self._time, self._ending = time, 0
        self._sound: Any = None
        self._began, self._length = 0.0, lambda: 0.0

    def begin(self, length: Callable[[], float]) -> None:
        """The length is asked for only if it matters, since music must be decoded for it."""
        self._began, self._length = self._time.now, length
        self.set_endevent(self._ending)

    def play(self, sound: Any, loops: int = 0, maxtime: int = 0, fade_ms: int = 0) -> None:
        self._sound = sound
        self.begin(lambda: min(_repeated(sound.get_length(), loops), maxtime or math.inf))

    def stop(self, *fading: Any, **named: Any) -> None:
        self._length = lambda: 0.0
        self._time.set_timer(self._ending, 0)

    def get_busy(self) -> bool:
        return self._time.look() < self._began + self._length()

    def get_sound(self) -> Any:
        return self._sound if self.get_busy() else None

    def get_pos(self) -> int:
        return round(self._time.now - self._began) if self.get_busy() else -1

    def set_endevent(self, kind: int = 0) -> None:
        self._ending = kind
        if kind and (left := self._began + self._length() - self._time.now) < math.inf:
            self._time.set_timer(kind, math.ceil(left), 1)

    def get_volume(self) -> float:
        return 1.0

    def __getattr__(self, name: str) -> Callable[..., None]:
        return lambda *given, **named: None

    fadeout = stop


def _repeated(seconds: float, loops: int) -> float:
    return math.inf if loops < 0 else 1000 * seconds * (loops + 1)


class Mixer:
    """Files are decoded once, however many episodes load them."""

    def __init__(self, time: Time) -> None:
        self._time = time
        self.restart()

    def restart(self) -> None:
        self._channels = [_Channel(self._time) for _ in range(8)]
        self._music = _Channel(self._time)
        self._tune: Any = None

    def _channel(self, id: int) -> _Channel:
        self._channels += [_Channel(self._time) for _ in range(len(self._channels), id + 1)]
        return self._channels[id]

    def _free(self, force: bool = False) -> _Channel:
        return next((c for c in self._channels if not c.get_busy()), self._channels[0])

    def _stop(self, sound: Any = None) -> None:
        for channel in self._channels:
            if sound is None or channel.get_sound() is sound:
                channel.stop()

    def stand_ins(self) -> StandIns:
        mixer, real, load = self, pygame.mixer.Sound, pygame.mixer.music.load
        in_format: Any = cache(lambda file, format: real(file))

        def decoded(file: Any) -> Any:
            return in_format(file, pygame.mixer.get_init())

        class Channel:
            def __new__(cls, id: int) -> Any:
                return mixer._channel(id)

        class Sound(real):  # type: ignore[valid-type, misc]
            def __init__(self, *given: Any, **named: Any) -> None:
                if len(given) == 1 and isinstance(given[0], str | os.PathLike):
                    named = {"buffer": decoded(given[0])}
                    given = ()
                super().__init__(*given, **named)

            def play(self, *given: Any, **named: Any) -> _Channel:
                channel = mixer._free()
                channel.play(self, *given, **named)
                return channel

            def stop(self, *fading: Any) -> None:
                mixer._stop(self)

            def get_num_channels(self) -> int:
                return sum(channel.get_sound() is self for channel in mixer._channels)

            fadeout = stop

        def choose(filename: Any, namehint: str = "") -> None:
            load(filename, namehint)
            self._tune = filename if isinstance(filename, str | os.PathLike) else None

        def play(loops: int = 0, start: float = 0, fade_ms: int = 0) -> None:
            tune = self._tune
            self._music.begin(
                lambda: _repeated(decoded(tune).get_length() if tune and loops >= 0 else 0, loops)
            )

        def of_music(name: str) -> Callable[..., Any]:
            return lambda *given: getattr(self._music, name)(*given)

        passed_on = ("stop", "fadeout", "get_busy", "get_pos", "set_endevent", "set_pos", "rewind")
        return {
            pygame.mixer: {
                "Sound": Sound,
                "Channel": Channel,
                "find_channel": self._free,
                "get_busy": lambda: any(channel.get_busy() for channel in self._channels),
                "stop": self._stop,
                "fadeout": lambda time: self._stop(),
            },
            pygame.mixer.music: {"load": choose, "play": play}
            | {name: of_music(name) for name in passed_on},
        }
