"""A game that shows its score among other numbers, and text to test the reader on."""

from functools import cache
from pathlib import Path

import gymnasium
import matplotlib
import numpy as np
from gymnasium.spaces import Box, Discrete
from PIL import Image, ImageDraw, ImageFont

WIDTH, HEIGHT = 240, 96
NIGHT = (20, 24, 60)


@cache
def font(size, name=None):
    """Pillow's own font, or one of Matplotlib's. The recogniser was not trained on them."""
    if name is None:
        return ImageFont.load_default(size)
    return ImageFont.truetype(Path(matplotlib.get_data_path(), "fonts/ttf", f"{name}.ttf"), size)


def drawn(*texts, background=NIGHT, size=16, name=None, **style):
    """Each text is a place and a string. The background is a colour or a picture."""
    image = Image.fromarray(np.broadcast_to(np.uint8(background), (HEIGHT, WIDTH, 3)).copy())
    for place, text in texts:
        ImageDraw.Draw(image).text(place, text, font=font(size, name), **{"fill": "white"} | style)
    return np.asarray(image)


class Arcade(gymnasium.Env):
    """Action 1 scores 35 in each fourth step. Its own reward is a decoy; `info` has the truth."""

    metadata = {"render_fps": 2}  # noqa: RUF012
    action_space = Discrete(2)
    observation_space = Box(0, 255, (HEIGHT, WIDTH, 3), np.uint8)

    def __init__(self, shown=True):
        self.shown = shown

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.time = self.score = 0
        return self._picture(), {}

    def step(self, action):
        self.time += 1
        self.score += 35 * (action == 1 and self.time % 4 == 0)
        return self._picture(), -7.0, self.time == 24, False, {"score": self.score}

    def _picture(self):
        return _arcade(self.time // 2, self.score if self.shown else None)


@cache
def _arcade(seconds, score):
    texts = [((4, 4), "Best: 500"), ((150, 4), f"{seconds}"), ((200, 70), f"{3 - seconds // 5}")]
    return drawn(*texts, *[((4, 40), f"Score: {score}")] * (score is not None))
