"""A run's peak memory at 1920 × 1080, over that with a tenth of the pixels. For Linux and macOS."""

import os
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import gymnasium
import numpy as np
from gymnasium.spaces import Box, Discrete

SIZES = ((608, 342), (1920, 1080))
FLAGS = ["--frames=3000", "--set=encoder.fit_frames=2000", "--set=test.episodes=2", "--json"]


class Catch(gymnasium.Env):
    """A ball falls for 14 steps, on a board of 32 × 18 cells."""

    def __init__(self, width: int, height: int) -> None:
        self.action_space, self.cell = Discrete(3, start=-1), width // 32
        self.observation_space = Box(0, 255, (height, width, 3), np.uint8)

    def reset(self, *, seed: int | None = None, options: object = None) -> tuple:
        super().reset(seed=seed)
        (self.x, self.ball), self.time = self.np_random.integers(10, 22, 2), 0
        return self.picture(), {}

    def step(self, action: int) -> tuple:
        self.x, self.time = min(max(self.x + action, 0), 31), self.time + 1
        over = self.time == 14
        return self.picture(), float(over and self.x == self.ball), over, False, {}

    def picture(self) -> np.ndarray:
        picture, cell = np.full(self.observation_space.shape, 30, np.uint8), self.cell
        for x, y, colour in ((self.ball, self.time, (250, 220, 40)), (self.x, 16, (40, 120, 250))):
            picture[y * cell : (y + 1) * cell, x * cell : (x + 1) * cell] = colour
        return picture


def run(width: int, height: int) -> tuple[float, float]:
    """The megabytes of the run's largest process, and the seconds of CPU time."""
    with TemporaryDirectory() as out:
        command = [sys.executable, "-m", "spriterl", "train", "gym:large_picture:Catch", *FLAGS]
        command += [
            f"--set=game.args.width={width}",
            f"--set=game.args.height={height}",
            f"--out={out}",
        ]
        child = subprocess.Popen(
            command + sys.argv[1:], cwd=Path(__file__).parent, stdout=subprocess.DEVNULL
        )
        _, status, used = os.wait4(child.pid, 0)
    if status:
        sys.exit("the run failed")
    megabyte = 2**20 if sys.platform == "darwin" else 2**10
    return used.ru_maxrss / megabyte, used.ru_utime + used.ru_stime


if __name__ == "__main__":
    run(*SIZES[0])  # compiling takes memory of its own
    small, large = (run(*size) for size in SIZES)
    for (width, height), (megabytes, seconds) in zip(SIZES, (small, large), strict=True):
        print(f"{width} × {height}: {megabytes:.0f} MB, {seconds:.1f} s")
    print(f"ratio: {large[0] / small[0]:.2f} in memory, {large[1] / small[1]:.2f} in time")
