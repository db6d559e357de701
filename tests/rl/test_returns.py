"""The returns, against their forward views and worked examples."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from spriterl.rl.returns import n_step_returns, q_lambda_returns


def forward_view(rewards, values, gamma, lambda_):
    """The λ-weighted mean of the first step's n-step returns. The longest has the weight left."""
    n = np.arange(1, len(values))
    returns = np.cumsum(gamma ** (n - 1) * rewards[1:]) + gamma**n * values[1:]
    return returns @ (lambda_ ** (n - 1) * np.where(n < n[-1], 1 - lambda_, 1))


@given(st.lists(st.integers(1, 12), min_size=1, max_size=4), st.floats(0, 1), st.floats(0, 1))
def test_q_lambda_equals_its_forward_view_within_each_sequence(lengths, gamma, lambda_):
    ends = np.repeat(np.cumsum(lengths), lengths)
    rewards, bonuses, values = np.random.default_rng(0).normal(size=(3, len(ends)))
    continues = np.arange(len(ends)) + 1 < ends
    expected = values.copy()
    for t in np.flatnonzero(continues):
        rest = slice(t, ends[t])
        expected[t] = forward_view((rewards + bonuses)[rest], values[rest], gamma, lambda_)
    discounts = np.full(len(ends), gamma)
    returns = q_lambda_returns(rewards, bonuses, values, continues, discounts, lambda_)
    np.testing.assert_allclose(returns, expected, atol=1e-9)


def test_an_n_step_return_bootstraps_unless_the_episode_has_terminated():
    rewards, steps = np.array([[1, 2, 4], [1, 2, 0], [1, 2, 0]]), np.array([3, 2, 2])
    returns = n_step_returns(rewards, steps, np.array([False, False, True]), np.full(3, 80), 0.5)
    assert returns.tolist() == pytest.approx([3 + 10, 2 + 20, 2])
