"""A pygame loop as a Gymnasium environment."""

import inspect
import weakref
from collections.abc import Callable, Generator, Sequence
from typing import Any

import gymnasium
import numpy as np
from gymnasium.spaces import Box, Discrete

from spriterl.core.errors import SpriterlError
from spriterl.games.hosted.pygame import keys, pictures

Loop = Callable[[], Generator[float | None, None, Any]]


class PygameEnv(gymnasium.Env[np.ndarray, Any]):
    """`loop` is your game's main function, with `yield score` added after each frame is drawn.

    The episode ends when it returns, and the reward is the change in the score. Each action is the
    keys that are held, such as "", "left" or "left+space". No window opens, and no clock waits.
    """

    metadata: dict[str, Any] = {"render_modes": ["rgb_array"]}  # noqa: RUF012

    def __init__(
        self, loop: Loop, actions: Sequence[str], fps: float = 60, render_mode: str | None = None
    ) -> None:
        keys.library()
        from spriterl.games.hosted.pygame.guest import Guest

        if isinstance(actions, str) or not actions:
            raise SpriterlError('actions should be a list of keys, such as ["", "left", "right"]')
        self._names, self.action_keys = list(actions), list(map(keys.action, actions))
        if not inspect.isgeneratorfunction(loop):
            raise SpriterlError("the loop should `yield` its score after it draws each frame")
        self._guest, self._score = Guest(loop, fps), 0.0
        weakref.finalize(self, self._guest.stop)  # or its `finally` would run on the real pygame
        self._picture = np.zeros((0, 0, 3), np.uint8)
        self.render_mode = render_mode
        self.metadata = {**self.metadata, "render_fps": fps}
        self.action_space = Discrete(len(actions))
        self.observation_space = Box(0, 255, self._start(0).shape, np.uint8)

    def get_action_meanings(self) -> list[str]:
        return [name or "no key" for name in self._names]

    def get_keys_to_action(self) -> dict[tuple[int, ...], int]:
        return {tuple(held.codes): action for action, held in enumerate(self.action_keys)}

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[np.ndarray, dict[str, Any]]:
        """It seeds the game's own `random` and `numpy.random`."""
        super().reset(seed=seed)
        return self._start(int(self.np_random.integers(2**32))), {}

    def step(self, action: Any) -> tuple[np.ndarray, float, bool, bool, dict[str, Any]]:
        return self.hold(action, 1)[0]

    def hold(
        self, action: Any, frames: int
    ) -> tuple[tuple[np.ndarray, float, bool, bool, dict[str, Any]], int]:
        """Several steps as one, which copies only the last picture, and how many were played."""
        before = self._score
        played, going = self._advance(self.action_keys[action], frames)
        return (self._picture, self._score - before, not going, False, {}), played

    def render(self) -> Any:
        return self._picture if self.render_mode else None

    def close(self) -> None:
        self._guest.close()

    def _start(self, seed: int) -> np.ndarray:
        self._guest.restart(seed)
        self._score = 0.0
        if not self._advance(keys.Held(), 1)[1]:
            raise SpriterlError("the loop returned before its first frame")
        return self._picture

    def _advance(self, held: keys.Held, frames: int) -> tuple[int, bool]:
        """The frames played, and whether the loop goes on. What it returns is its last score."""
        scores, going = self._guest.play(held, frames)
        for score in scores:
            try:
                self._score = self._score if score is None else float(score)
            except (TypeError, ValueError):
                raise SpriterlError(f"the loop's score is {score!r:.60}, not a number") from None
        if going or len(scores) > 1:
            if (surface := self._guest.surface()) is None:
                raise SpriterlError(
                    "the loop has no picture; it should call pygame.display.set_mode"
                )
            self._picture = pictures.rgb(surface)
        return len(scores), going
