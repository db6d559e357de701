"""Small games with known answers, and agents of the catalogue to play them."""

import numpy as np

from spriterl.core.interfaces import Outcome, RandomStep
from spriterl.run.assembly import build_agent
from spriterl.run.config.config import new_config
from spriterl.run.rollout import episode

LEFT, RIGHT = 0, 1


class Corridor:
    """A red square in one of four places. Leaving on the right pays `prize` and ends the episode.

    So going right from place i is worth γ^(3 − i) prizes, and going left γ times the value of
    the place that it leads to. An episode is truncated after `limit` steps.
    """

    actions = 2

    def __init__(self, shape=(32, 64, 3), prize=1.0, limit=6, seed=0):
        self.shapes = {"rgb": shape}
        self.prize, self.limit = prize, limit
        self.rng = np.random.default_rng(seed)

    @staticmethod
    def true_values(gamma):
        right = gamma ** np.arange(3, -1, -1)
        return np.column_stack([gamma * right[[0, 0, 1, 2]], right])

    def reset(self):
        self.place, self.time = int(self.rng.integers(4)), 0
        return 0

    def step(self, action):
        self.place = max(self.place + (1 if action == RIGHT else -1), 0)
        self.time += 1
        won = self.place == 4
        return Outcome(self.prize * won, 1, won, not won and self.time == self.limit)

    def view(self, name):
        frame = np.zeros(self.shapes["rgb"], np.uint8)
        width = frame.shape[1] // 4
        frame[:width, self.place * width : (self.place + 1) * width] = (255, 80, 80)
        return frame


def fitted_agent(name, game, **sections):
    agent = build_agent(new_config({"game": "battle-city", "agent": name}, sections), game)

    def random_steps():
        for _ in range(50):
            game.reset()
            yield RandomStep(game.view(agent.view), True)

    agent.fit(random_steps())
    return agent


def play(game, agent, decisions):
    while agent.decisions < decisions:
        for _ in episode(game, agent):
            pass


def learned_values(game, agent):
    """Q in each place of a corridor, on an episode's first frame."""
    values = []
    for game.place in range(4):
        record = agent.encoder.observe(game.view(agent.view))
        values.append(agent.learner.values(agent.encoder.features([record])))
    return np.array(values)
