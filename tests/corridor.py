"""A Gymnasium game for searches. A key lies at one end of a corridor, and a door at the other."""

import gymnasium
import numpy as np

LENGTH, START = 24, 12


class Corridor(gymnasium.Env):
    """Its actions stay, go left, go right and use. `fault` names what is wrong with it."""

    observation_space = gymnasium.spaces.Box(0, 255, (16, 4 * LENGTH, 3), np.uint8)
    action_space = gymnasium.spaces.Discrete(4)
    metadata = {"render_fps": 5}  # noqa: RUF012
    action_names = ("stay", "left", "right", "use")

    def __init__(self, fault=None):
        self.fault = fault

    def reset(self, seed=None, options=None):
        super().reset(seed=seed)
        self.x, self.has_key, self.caught, self.steps = START, False, False, 0
        return self._picture(), {}

    def step(self, action):
        if not self.caught:
            self.x = min(max(self.x + (action == 2) - (action == 1), 0), LENGTH - 1)
        self.has_key |= self.x == 0
        self.steps += 1
        if self.has_key and self.x == 5 and action == 3:
            self._go_wrong()
        opens = bool(self.has_key and self.x == LENGTH - 1)
        return self._picture(), float(opens), opens, False, {}

    def _go_wrong(self):
        if self.fault == "crash":
            raise ValueError("<b>bad</b> \x1b key")
        if self.fault == "trap":
            self.caught = True
        if self.fault == "slow":
            sum(range(30_000_000))

    def _picture(self):
        picture = np.zeros(self.observation_space.shape, np.uint8)
        picture[4:12, 4 * self.x : 4 * self.x + 4] = 255, 255, 255 * self.has_key
        return picture
