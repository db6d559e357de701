import random
import threading

import gymnasium
import numpy as np
import pytest
from gymnasium.utils import EzPickle

from spriterl import SpriterlError
from spriterl.games.gymnasium.game import GymGame


class Walk(gymnasium.Env, EzPickle):
    """A bar that the action moves across, and that chance moves down."""

    action_space = gymnasium.spaces.Discrete(3)
    observation_space = gymnasium.spaces.Box(0, 255, (64, 64, 3), np.uint8)

    def __init__(self):
        EzPickle.__init__(self)
        self.x = 0

    def reset(self, *, seed=None, options=None):
        self.x = 0
        return self.step(0)[0], {}

    def step(self, action):
        self.x += action
        picture = np.zeros((64, 64, 3), np.uint8)
        picture[random.randrange(30) + np.random.randint(30), self.x : self.x + 4] = 255
        return picture, 0.0, False, False, {}


def game_of(env):
    game = GymGame(GymGame.Settings(name="gym:Walk <in memory>"), np.random.default_rng(0), env)
    game.reset()
    return game


def test_a_branch_of_an_ezpickle_game_goes_on_from_the_present_with_the_same_luck():
    game = game_of(gymnasium.wrappers.TimeLimit(Walk(), 100))
    for action in (2, 1, 2, 0, 1, 2):
        branches = [game.branch(tried, "rgb") for tried in range(3)]
        game.step(action)
        same = [np.array_equal(branch, game.view("rgb")) for branch in branches]
        assert same == [tried == action for tried in range(3)]
    assert not hasattr(EzPickle, "__deepcopy__")


def test_an_ezpickle_game_that_cannot_be_copied_is_refused_with_the_cause():
    env = Walk()
    env.engine = threading.Lock()
    with pytest.raises(SpriterlError, match=r"can be copied.*lock"):
        game_of(env).branch(0, "rgb")
