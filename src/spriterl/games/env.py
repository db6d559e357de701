"""Any of our games as a Gymnasium environment."""

from collections.abc import Callable
from typing import Any

import gymnasium
import numpy as np
from gymnasium.spaces import Box, Discrete

from spriterl.core.errors import SpriterlError
from spriterl.core.interfaces import Game, View
from spriterl.core.state import State


class GameEnv(gymnasium.Env[np.ndarray, Any]):
    """Observations are one view of the game. `info["frames"]` counts the episode's frames."""

    metadata: dict[str, Any] = {"render_modes": ["rgb_array"]}  # noqa: RUF012

    def __init__(
        self,
        make_game: Callable[[np.random.Generator], Game],
        view: View,
        render_mode: str | None = None,
    ) -> None:
        if render_mode not in (None, "rgb_array"):
            raise SpriterlError(f"unknown render_mode {render_mode!r}; use 'rgb_array' or None")
        self._make_game = make_game
        self.view = view
        self._frames: int | None = None
        self.game = make_game(self.np_random)
        self.render_mode = render_mode
        self.metadata = {**self.metadata, "render_fps": self.game.frame_rate / self.game.repeat}
        self.action_space = Discrete(self.game.actions)
        shape = self.game.shapes[view]
        self.observation_space = (
            Box(-1, np.iinfo(np.int16).max, shape, np.int16)
            if view == "objects"
            else Box(0, 255, shape, np.uint8)
        )

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[np.ndarray, dict[str, Any]]:
        super().reset(seed=seed)
        if seed is not None:
            self.game.close()
            self.game = self._make_game(self.np_random)
        self._frames = self._begin()
        return self.game.view(self.view).copy(), {"frames": self._frames}

    def _begin(self) -> int:
        return self.game.reset()

    def step(self, action: Any) -> tuple[np.ndarray, float, bool, bool, dict[str, Any]]:
        if self._frames is None:
            raise gymnasium.error.ResetNeeded("call reset() before step()")
        if not self.action_space.contains(action):
            raise SpriterlError(f"the action {action!r} is not one of 0 to {self.game.actions - 1}")
        reward, frames, terminated, truncated, _ = self.game.step(int(action))
        self._frames += frames
        observation = self.game.view(self.view).copy()
        return observation, float(reward), terminated, truncated, {"frames": self._frames}

    def render(self) -> Any:
        return self.game.view("rgb").copy() if self.render_mode else None

    def close(self) -> None:
        self.game.close()


class ReplayedEnv(GameEnv):
    """This game cannot be pickled, but repeats itself, so a copy plays the episode again."""

    _episode: tuple[State, list[int]] | None = None

    def _begin(self) -> int:
        self._episode = self.game.state(), []
        return super()._begin()

    def step(self, action: Any) -> tuple[np.ndarray, float, bool, bool, dict[str, Any]]:
        step = super().step(action)
        assert self._episode
        self._episode[1].append(int(action))
        return step

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"game": self._episode[0] if self._episode else self.game.state()}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self.game = self._make_game(self.np_random)
        self.game.restore(state["game"])
        if self._episode:
            self.game.reset()
            for action in self._episode[1]:
                self.game.step(action)
