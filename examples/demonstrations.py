"""A game whose reward random play never reaches, learned with and without demonstrations.

python examples/demonstrations.py with|without [FRAMES]

A script stands in for the person who would play under `spriterl record`.
"""

import sys

import gymnasium
import numpy as np

import spriterl

MAP = """
####################
#.....#......#.....#
#.....#......#.....#
#.....#..#...#.....#
#.....#..#...#..#..#
#..#..#..#......#..#
#..#.....#......#..#
#..#.....#...#..#..#
#..#..#..#...#..#..#
#..#..#..#...#..#..#
####################
"""
WALLS = np.array([[cell == "#" for cell in row] for row in MAP.split()])
MOVES = [(0, 1), (1, 0), (0, -1), (-1, 0)]
CELL, HERO, KEY, DOOR = 8, (60, 140, 250), (250, 220, 40), (220, 60, 60)


class Vault(gymnasium.Env):
    """Fetch the key from the far end, and bring it back to the door, within 200 steps."""

    action_space = gymnasium.spaces.Discrete(4)
    observation_space = gymnasium.spaces.Box(0, 255, (88, 160, 3), np.uint8)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        rows = self.np_random.integers(1, 10, 3)
        self.hero, self.door, self.key, self.time = (rows[0], 2), (rows[1], 1), (rows[2], 18), 0
        return self.picture(), {}

    def step(self, action):
        ahead = tuple(np.add(self.hero, MOVES[action]))
        self.hero, self.time = self.hero if WALLS[ahead] else ahead, self.time + 1
        self.key = None if self.hero == self.key else self.key
        won = not self.key and self.hero == self.door
        return self.picture(), float(won), won, self.time == 200, {}

    def picture(self):
        cells = np.where(WALLS[..., None], 110, np.zeros(3)).astype(np.uint8)
        for place, colour in ((self.door, DOOR), (self.key, KEY), (self.hero, HERO)):
            if place:
                cells[place] = colour
        return cells.repeat(CELL, 0).repeat(CELL, 1)


def guide(picture: np.ndarray) -> int:
    """The first step of a shortest way to the key or, once that is taken, to the door."""
    cells = picture[::CELL, ::CELL]
    hero, key, door = (np.argwhere((cells == colour).all(2)) for colour in (HERO, KEY, DOOR))
    front, seen = [(tuple(hero[0]), None)], set()
    for place, first in front:
        if place == tuple([*key, *door][0]):
            return first
        for action, move in enumerate(MOVES):
            if (ahead := tuple(np.add(place, move))) not in seen and not WALLS[ahead]:
                seen.add(ahead)
                front.append((ahead, action if first is None else first))
    raise ValueError("there is no way")


if __name__ == "__main__":
    demos = "runs/vault-demos" if sys.argv[1] == "with" else None
    if demos:
        spriterl.record(Vault, demos, policy=guide, episodes=10)
    frames = sys.argv[2] if sys.argv[2:] else "500k"
    run = spriterl.train(Vault, frames=frames, demos=demos, out=f"runs/vault-{sys.argv[1]}")
    print(f"score {run.score:.2f} after {run.seconds:.0f} s")
