"""A pygame loop as a Gymnasium environment."""

import inspect
import os
import random
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import gymnasium
import numpy as np
from gymnasium.spaces import Box, Discrete

from spriterl.core.errors import SpriterlError
from spriterl.core.names import fold, nearest

Loop = Callable[[], Generator[float | None, None, Any]]


class _Pressed(frozenset[int]):
    """What `pygame.key.get_pressed` gives."""

    def __getitem__(self, key: int) -> bool:
        return key in self


class _Clock:
    """A `pygame.time.Clock` that never waits. Each frame takes the same game time."""

    def __init__(self, fps: float) -> None:
        self._fps = fps

    def tick(self, framerate: float = 0) -> int:
        return round(1000 / (framerate or self._fps))

    def get_fps(self) -> float:
        return self._fps

    tick_busy_loop = get_time = get_rawtime = tick


class PygameEnv(gymnasium.Env[np.ndarray, Any]):
    """`loop` is your game's main function, with `yield score` added after each frame is drawn.

    The episode ends when it returns, and the reward is the change in the score. Each action is the
    keys that are held, such as "", "left" or "left+space". No window opens, and no clock waits.
    """

    metadata: dict[str, Any] = {"render_modes": ["rgb_array"]}  # noqa: RUF012

    def __init__(
        self, loop: Loop, actions: Sequence[str], fps: float = 60, render_mode: str | None = None
    ) -> None:
        for driver in ("SDL_VIDEODRIVER", "SDL_AUDIODRIVER"):
            os.environ[driver] = "dummy"
        import pygame

        if isinstance(actions, str) or not actions:
            raise SpriterlError('actions should be a list of keys, such as ["", "left", "right"]')
        pygame.init()
        self._loop, self._names, self._fps = loop, list(actions), fps
        self._keys = [_Pressed(map(_key, filter(fold, name.split("+")))) for name in actions]
        self._frames: Generator[float | None, None, Any] | None = None
        self._held, self._time, self._score = _Pressed(), 0, 0.0
        self._picture = np.zeros((0, 0, 3), np.uint8)
        self.render_mode = render_mode
        self.metadata = {**self.metadata, "render_fps": fps}
        self.action_space = Discrete(len(actions))
        self.observation_space = Box(0, 255, self._start().shape, np.uint8)

    def get_action_meanings(self) -> list[str]:
        return [name or "no key" for name in self._names]

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[np.ndarray, dict[str, Any]]:
        """It seeds `random` and `numpy.random`, which are what games draw from."""
        super().reset(seed=seed)
        number = int(self.np_random.integers(2**32))
        random.seed(number)
        np.random.seed(number)
        return self._start(), {}

    def step(self, action: Any) -> tuple[np.ndarray, float, bool, bool, dict[str, Any]]:
        import pygame

        keys, before = self._keys[action], self._score
        for kind, changed in (
            (pygame.KEYUP, self._held - keys),
            (pygame.KEYDOWN, keys - self._held),
        ):
            for key in sorted(changed):
                pygame.event.post(pygame.event.Event(kind, key=key, mod=0, unicode="", scancode=0))
        self._held = keys
        over = not self._advance()
        return self._picture, self._score - before, over, False, {}

    def render(self) -> Any:
        return self._picture if self.render_mode else None

    def _start(self) -> np.ndarray:
        import pygame

        if self._frames:
            self._frames.close()
        pygame.init()  # the loop may have ended with pygame.quit()
        pygame.event.clear()
        self._held, self._time, self._score = _Pressed(), 0, 0.0
        if not inspect.isgeneratorfunction(self._loop):
            raise SpriterlError("the loop should `yield` its score after it draws each frame")
        self._frames = self._loop()
        if not self._advance():
            raise SpriterlError("the loop returned before its first frame")
        return self._picture

    def _advance(self) -> bool:
        """Run one frame. False if the loop has ended; what it returns is its last score."""
        import pygame

        assert self._frames
        self._time += 1
        try:
            with self._in_charge():
                score, going = next(self._frames), True
        except StopIteration as end:
            score, going = end.value, False
        except SystemExit:
            score, going = None, False
        self._score = self._score if score is None else float(score)
        if going:
            if (surface := pygame.display.get_surface()) is None:
                raise SpriterlError(
                    "the loop has no picture; it should call pygame.display.set_mode"
                )
            pixels = bytearray(pygame.image.tobytes(surface, "RGB"))
            self._picture = np.frombuffer(pixels, np.uint8).reshape(*surface.get_size()[::-1], 3)
        return going

    @contextmanager
    def _in_charge(self) -> Iterator[None]:
        """Stand in for the keyboard and the clocks, those made at the top of the module too."""
        import pygame

        clock, time = _Clock(self._fps), vars(pygame.time)
        names = getattr(self._loop, "__globals__", {})
        real = type(time["Clock"]())
        changes = [(names, n, clock) for n, value in names.items() if isinstance(value, real)] + [
            (vars(pygame.key), "get_pressed", lambda: self._held),
            (time, "Clock", lambda: clock),
            (vars(pygame), "Clock", lambda: clock),
            (time, "get_ticks", lambda: round(1000 * self._time / self._fps)),
            (time, "wait", int),
            (time, "delay", int),
        ]
        before = [(place, name, place[name]) for place, name, _ in changes if name in place]
        for place, name, value in changes:
            if name in place:
                place[name] = value
        try:
            yield
        finally:
            for place, name, value in before:
                place[name] = value


def _key(name: str) -> int:
    """The code of "left", "Left" or "K_LEFT"."""
    import pygame

    keys = {fold(key[2:]): code for key, code in vars(pygame).items() if key.startswith("K_")}
    keys["enter"] = pygame.K_RETURN
    if (typed := fold(name.strip().lower().removeprefix("k_"))) not in keys:
        raise SpriterlError(f"unknown key {name!r}; did you mean {nearest(typed, keys)!r}?")
    return keys[typed]
