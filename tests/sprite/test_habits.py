"""Playing on by habit, where Q sees nothing to win."""

import numpy as np
import pytest

from spriterl.sprite.habits import Habits
from spriterl.sprite.rewards import Rewards

RNG = np.random.default_rng(0)


def rewarded():
    """Eight of action 0 and three of action 1 led to a reward, at a Q of 5. Then came a 2."""
    habits = Habits(3)
    for action in [0] * 8 + [1] * 3:
        habits.action(5, 0.1, RNG)
        habits.note(action)
    habits.pay()
    habits.note(2)
    return habits


def takes_over(habits, values, share=0.1):
    return [habits.action(value, share, RNG) is not None for value in values]


def test_it_takes_over_once_q_has_stayed_under_a_tenth_of_its_mean():
    values = [50, 0.6, 0.4, 0.4, 0.4, 0.4, -0.4, 0.6, 0.4]
    assert takes_over(rewarded(), values) == [False] * 5 + [True, True, False, False]


def test_it_draws_by_the_root_of_one_more_than_the_count_up_to_the_last_reward():
    habits = rewarded()
    takes_over(habits, [5, 0, 0, 0])
    actions = [habits.action(0, 0.1, RNG) for _ in range(2000)]
    assert np.bincount(actions, minlength=3) / 2000 == pytest.approx(
        [3 / 6, 2 / 6, 1 / 6], abs=0.03
    )


def test_it_leaves_alone_a_threat_an_episode_with_no_reward_and_a_share_of_zero():
    new = rewarded()
    new.reset()
    assert not any(takes_over(rewarded(), [5] + [-1] * 9))
    assert not any(takes_over(new, [5] + [0] * 9))
    assert not any(takes_over(rewarded(), [5] + [0] * 9, share=0))


def test_it_goes_on_from_its_state():
    first, second = rewarded(), Habits(3)
    takes_over(first, [5, 0, 0])
    second.restore(first.state())
    assert takes_over(second, [0, 0]) == [False, True]


@pytest.mark.parametrize(("rewards", "rare"), [([1] * 9 + [-1], True), ([1, -1] * 5, False)])
def test_it_is_not_for_an_even_contest(rewards, rare):
    seen = Rewards()
    seen.add(np.array(rewards, float), 1000)
    assert seen.losses_are_rare == rare
