"""Small Gymnasium games on boards, or played by pointing."""

import gymnasium
import numpy as np
from gymnasium.spaces import Box, Discrete

COLOURS = np.random.default_rng(4).integers(60, 256, (20, 3)).astype(np.uint8)
WAYS = {"left": (0, -1), "right": (0, 1), "up": (-1, 0), "down": (1, 0)}


def drawn(tiles, pitch, corner=(24, 8), inset=0.15, shape=(208, 176, 3)):
    """On a grey board, tile 0 is empty, and any other is a square of its colour."""
    picture = np.full(shape, 20, np.uint8)
    (top, left), (rows, columns) = corner, np.round(np.multiply(tiles.shape, pitch)).astype(int)
    picture[top : top + rows, left : left + columns] = 50
    for (row, column), tile in np.ndenumerate(tiles):
        if tile:
            top, left = corner[0] + row * pitch, corner[1] + column * pitch
            near, far = inset * pitch, (1 - inset) * pitch
            rows, columns = (slice(round(at + near), round(at + far)) for at in (top, left))
            picture[rows, columns] = COLOURS[tile]
    return picture


class Tiles(gymnasium.Env):
    observation_space = Box(0, 255, (208, 176, 3), np.uint8)
    side, verbs, length = 8, ("click",), 100

    def __init__(self, render_mode=None):
        self.pitch = 160 / self.side
        self.action_space = Discrete(len(self.get_action_meanings()))

    def get_action_meanings(self):
        middles = (np.arange(self.side) + 0.5) * self.pitch
        spots = [f"{8 + x:.0f},{24 + y:.0f}" for y in middles for x in middles]
        return [f"{verb}@{spot}" for verb in self.verbs for spot in spots]

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.steps = 0
        self.deal()
        return drawn(self.tiles, self.pitch), {}

    def step(self, action):
        self.steps += 1
        verb, tile = divmod(int(action), self.side**2)
        reward, over = self.play(verb, *divmod(tile, self.side))
        return drawn(self.tiles, self.pitch), float(reward), over, self.steps == self.length, {}


class OddOneOut(Tiles):
    """A click on the one tile of colour 1 earns a point. Every click deals a new board."""

    length = 20

    def deal(self):
        self.tiles = self.np_random.integers(2, 5, (self.side, self.side))
        self.tiles.flat[self.np_random.integers(self.side**2)] = 1

    def play(self, verb, row, column):
        reward = self.tiles[row, column] == 1
        self.deal()
        return reward, False
