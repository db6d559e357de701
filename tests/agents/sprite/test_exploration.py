"""How the network's agent explores, on a screen that never changes."""

import numpy as np
import pytest
from agents.deep.toys import Corridor

from spriterl.rl.demonstrations import Demonstrations
from spriterl.run.assembly import build_agent
from spriterl.run.config.config import new_config


def shares_of_commonest_action(first_rewards, later_rewards):
    """In training, and then in play. ε is zero in both."""
    game, settings = Corridor(), {"epsilon": 0, "epsilon_decisions": 1, "test_epsilon": 0}
    config = new_config({"game": "battle-city", "agent": "sprite"}, {"agent": settings})
    agent, blank = build_agent(config, game), np.zeros(game.shapes["rgb"], np.uint8)
    explorer = agent.explorer(0, np.random.default_rng(1))
    explorer.reset()
    for reward in [*first_rewards, *[later_rewards] * 10]:
        explorer.act(blank, reward)
        agent.update([explorer.segment()])
    trained = [explorer.act(blank, later_rewards) for _ in range(480)]
    player = agent.player(np.random.default_rng(0))
    player.reset()
    played = [player.act(blank, 0) for _ in range(480)]
    return [np.bincount(actions).max() / 480 for actions in (trained, played)]


@pytest.mark.parametrize("first_reward", [0, 1], ids=["before any reward", "in a loop"])
def test_it_explores_though_epsilon_is_zero(first_reward):
    assert max(shares_of_commonest_action([first_reward], 0)) < 0.8


@pytest.mark.parametrize("rewards", [([-1], 0), ([1], 1)], ids=["only punished", "still winning"])
def test_a_loop_that_may_pay_is_left_alone(rewards):
    assert shares_of_commonest_action(*rewards) == [1, 1]


def test_training_leaves_a_last_screen_where_play_was_paid_at_every_step():
    trained, played = shares_of_commonest_action([1] * 10, 0)
    assert trained < 0.8 and played == 1


@pytest.mark.parametrize("reward", [0, 1])
def test_demonstrations_do_not_advance_epsilon_even_after_a_restore(reward, monkeypatch):
    monkeypatch.setattr(Demonstrations, "pretrain", lambda *_: None)  # it is slow
    game, settings = Corridor(), {"epsilon": 0.02, "epsilon_decisions": 40}
    config = new_config({"game": "battle-city", "agent": "sprite"}, {"agent": settings})
    agent, blank = build_agent(config, game), np.zeros(game.shapes["rgb"], np.uint8)

    def played(decisions, reward):
        explorer = agent.explorer(0, np.random.default_rng(1))
        explorer.reset()
        for _ in range(decisions):
            explorer.act(blank, reward)
        explorer.finish(blank, reward, True)
        return [explorer.segment()]

    agent.pretrain(played(100, reward))
    assert agent.metrics()["epsilon"] == pytest.approx(0.1)
    agent.update(played(20, 1))
    restored = build_agent(config, game)
    restored.restore(agent.state())
    assert [one.metrics()["epsilon"] for one in (agent, restored)] == pytest.approx([0.06, 0.06])
