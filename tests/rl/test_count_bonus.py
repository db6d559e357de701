"""The bonus for new places."""

import numpy as np
import pytest

from spriterl.rl.count_bonus import CountBonus, EpisodeVisits
from spriterl.rl.rewards import RewardTransform


def test_a_place_counts_once_in_an_episode_and_once_more_after_each_reward():
    visits = EpisodeVisits()
    a, b, again, punished, rewarded = (
        visits.reach(*s) for s in [(5, 0), (6, 0), (5, 0), (5, -1), (5, 1)]
    )
    assert (again, punished) == (0, 0) and len({0, a, b, rewarded}) == 4
    restored = EpisodeVisits()
    restored.restore(visits.state())
    assert restored.reach(5, 0) == 0 and restored.reach(6, 0) == visits.reach(6, 0) != 0
    assert EpisodeVisits().reach(5, 0) == a


def counted(bonus, rewarded=0):
    landmarks, rewards = np.zeros(1000, np.int32), np.zeros(1000)
    landmarks[:101], rewards[:rewarded] = [7] + [9] * 100, 1
    bonus.count(landmarks, rewards)
    return bonus.added_to(RewardTransform())


def test_the_mean_bonus_is_the_setting_until_rewards_come():
    transform = counted(CountBonus(0.001))
    assert transform.visits[[7, 9]].tolist() == [1, 100]
    assert transform.bonus * (1 + 100 / 10) / 1000 == pytest.approx(0.001)
    assert counted(CountBonus(0.001), 40).bonus < transform.bonus / 100


def test_it_goes_on_from_its_state():
    first, second = CountBonus(0.001), CountBonus(0.001)
    counted(first, 3)
    second.restore(first.state())
    assert counted(first).bonus == counted(second).bonus
