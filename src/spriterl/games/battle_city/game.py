"""Battle City behind the `Game` protocol: rules, picture and disturbances, joined."""

import copy
from collections.abc import Sequence

import numpy as np

from spriterl.core.interfaces import Game, Outcome, Saved, View
from spriterl.core.seeding import stream
from spriterl.games.battle_city import rules
from spriterl.games.battle_city.disturbances import Blur, Interference
from spriterl.games.battle_city.rendering import Renderer
from spriterl.games.battle_city.rules import KINDS
from spriterl.games.battle_city.settings import BattleCitySettings
from spriterl.games.palette import quantise

__all__ = ["KINDS", "BattleCity"]  # the docs send users here for the kinds' names

_SAVED_BYTES = 100_000


class BattleCity(Game):
    """Battle City draws its picture only when it is asked for."""

    Settings = BattleCitySettings
    actions = len(rules.ACTIONS)
    action_names: Sequence[str] = rules.ACTIONS
    action_keys = tuple(
        frozenset(name.replace("fire", "space").split("-")) - {"stay", "move"}
        for name in rules.ACTIONS
    )
    frame_rate = 15.0

    def __init__(self, settings: BattleCitySettings, rng: np.random.Generator) -> None:
        self.settings = settings
        self.repeat = settings.repeat
        self.shapes: dict[View, tuple[int, ...]] = {
            "rgb": (rules.SIDE, rules.SIDE, 3),
            "palette": (rules.SIDE, rules.SIDE),
            "objects": (rules.MAX_OBJECTS, 5),
        }
        self._rng = rng
        self._map = settings.chosen_map()
        self._renderer = Renderer()
        self._blur = Blur(settings.blur, self.shapes["rgb"])
        self._objects = np.empty(self.shapes["objects"], np.int16)
        self._frame: np.ndarray | None = None
        self._begin(seed=0)

    def reset(self) -> int:
        self._begin(seed=int(self._rng.integers(2**63)))
        return 0

    def step(self, action: int) -> Outcome:
        frames = max(1, min(self.repeat, rules.STEPS - self._time))
        reward = 0.0
        for _ in range(frames):
            killed = rules.advance(self._world, self._time, int(action))
            reward += rules.KILL_REWARD if killed else rules.STEP_REWARD
            self._time += 1
        self._frame = None
        return Outcome(reward, frames, False, self._time >= rules.STEPS)

    def bare_step(self, action: int) -> None:
        self.step(action)
        self._picture()

    def branch(self, action: int, name: View) -> np.ndarray:
        other = copy.deepcopy(self)
        other.step(action)
        return other.view(name)

    def save(self) -> Saved:
        return Saved(copy.deepcopy((self._world, self._interference, self._time)), _SAVED_BYTES)

    def load(self, saved: Saved) -> bool:
        self._world, self._interference, self._time = copy.deepcopy(saved.content)
        self._frame = None
        return True

    def view(self, name: View) -> np.ndarray:
        if name == "objects":
            rules.list_objects(self._world, self._objects)
            return self._objects
        return self._picture() if name == "rgb" else quantise(self._picture())

    def _begin(self, seed: int) -> None:
        self._world = rules.new_world(self._map, stream(seed, "rules"))
        self._interference = Interference(
            self.settings.interference, self.shapes["rgb"], stream(seed, "disturbances")
        )
        self._time = 0
        self._frame = None

    def _picture(self) -> np.ndarray:
        if self._frame is None:
            self._frame = self._renderer.draw(self._world)
            self._interference.apply(self._frame, self._time)
            self._blur.apply(self._frame)
        return self._frame
