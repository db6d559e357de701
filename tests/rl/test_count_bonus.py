"""The bonus for new places."""

import numpy as np
import pytest

from spriterl.rl.count_bonus import Curiosity, Trail
from spriterl.rl.returns import Worth


def test_a_place_counts_once_in_an_episode_and_once_more_after_each_reward():
    trail = Trail()
    a, b, again, punished, rewarded = (
        trail.reach(*s) for s in [(5, 0), (6, 0), (5, 0), (5, -1), (5, 1)]
    )
    assert (again, punished) == (0, 0) and len({0, a, b, rewarded}) == 4
    restored = Trail()
    restored.restore(trail.state())
    assert restored.reach(5, 0) == 0 and restored.reach(6, 0) == trail.reach(6, 0) != 0
    trail.reset()
    assert trail.reach(5, 0) == a


def segment(rewarded=0):
    landmarks, rewards = np.zeros(1000, np.int32), np.zeros(1000)
    landmarks[:101], rewards[:rewarded] = [7] + [9] * 100, 1
    return [{"landmarks": landmarks, "rewards": rewards}]


def test_the_mean_bonus_is_the_setting_until_rewards_come():
    worth = Curiosity(0.001).added_to(Worth(), segment())
    assert worth.visits[[7, 9]].tolist() == [1, 100]
    assert worth.bonus * (1 + 100 / 10) / 1000 == pytest.approx(0.001)
    assert Curiosity(0.001).added_to(Worth(), segment(40)).bonus < worth.bonus / 100


def test_it_goes_on_from_its_state():
    first, second = Curiosity(0.001), Curiosity(0.001)
    first.added_to(Worth(), segment(3))
    second.restore(first.state())
    assert first.added_to(Worth(), segment()).bonus == second.added_to(Worth(), segment()).bonus
