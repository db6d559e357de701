"""Battle City as a Gymnasium environment: `spriterl/BattleCity-v0`."""

from functools import partial
from os import PathLike
from typing import Any

import numpy as np

from spriterl.core.validation import validated
from spriterl.games.battle_city.game import BattleCity
from spriterl.games.env import GameEnv


class BattleCityEnv(GameEnv):
    """Observations are RGB pictures. With `objects`, the true ones are in `info["objects"]`."""

    def __init__(
        self,
        map: int | str | PathLike[str] = 1,
        interference: int = 0,
        blur: int = 0,
        objects: bool = False,
        render_mode: str | None = None,
    ) -> None:
        values = {"map": map, "interference": interference, "blur": blur}
        settings = validated(BattleCity.Settings, values, section="game")
        super().__init__(partial(BattleCity, settings), "rgb", render_mode)
        self._tell_objects = objects

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[np.ndarray, dict[str, Any]]:
        observation, info = super().reset(seed=seed, options=options)
        return observation, self._with_objects(info)

    def step(self, action: Any) -> tuple[np.ndarray, float, bool, bool, dict[str, Any]]:
        observation, reward, terminated, truncated, info = super().step(action)
        return observation, reward, terminated, truncated, self._with_objects(info)

    def _with_objects(self, info: dict[str, Any]) -> dict[str, Any]:
        return info | {"objects": self.game.view("objects").copy()} if self._tell_objects else info
