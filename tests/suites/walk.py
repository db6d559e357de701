"""A user's game, for the suites to find in their current folder."""

import os
import sys
import time
from pathlib import Path

import gymnasium
import numpy as np


class Walk(gymnasium.Env):
    observation_space = gymnasium.spaces.Box(0, 255, (16, 16, 3), np.uint8)
    action_space = gymnasium.spaces.Discrete(3)

    def __init__(self, render_mode=None):
        print(f"GPUs: {os.environ.get('CUDA_VISIBLE_DEVICES')!r}", file=sys.stderr, flush=True)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.place = int(self.np_random.integers(4))
        return self._picture(), {}

    def step(self, action):
        time.sleep(0.03 * Path("brake").exists())
        self.place += int(action)
        return self._picture(), float(self.np_random.integers(9)), self.place > 12, False, {}

    def _picture(self):
        picture = np.zeros((16, 16, 3), np.uint8)
        picture[8, self.place] = 255
        return picture
