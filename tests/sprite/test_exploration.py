"""How the network's agent explores, on a screen that never changes."""

import numpy as np
import pytest
from deep.toys import Corridor

from spriterl.experiments.assembly import build_agent
from spriterl.experiments.config import new_config


def share_of_commonest_action(first_reward, later_rewards):
    game, settings = Corridor(), {"agent.epsilon": 0, "agent.epsilon_decisions": 1}
    agent = build_agent(new_config({"game": "battle-city", "agent": "sprite"}, settings), game)
    blank = np.zeros(game.shapes["rgb"], np.uint8)
    agent.reset()
    actions = [agent.act(blank, reward) for reward in [first_reward, *[later_rewards] * 240]]
    return np.bincount(actions[1:]).max() / 240


@pytest.mark.parametrize("first_reward", [0, 1], ids=["before any reward", "in a rut"])
def test_it_explores_though_epsilon_is_zero(first_reward):
    assert share_of_commonest_action(first_reward, 0) < 0.8


@pytest.mark.parametrize("rewards", [(-1, 0), (1, 1)], ids=["only punished", "still winning"])
def test_a_loop_that_pays_is_left_alone(rewards):
    assert share_of_commonest_action(*rewards) == 1
