import numpy as np
import pytest

from spriterl.agents.deep import evidence

STEPS = 2000


def verdict(paying, shown):
    """Q leans on four classes alike, of which some bring reward. A fifth never shows."""
    rng = np.random.default_rng(0)
    grids = rng.random((STEPS, 2, 2, 5)) < (0.3, 0.3, 0.3, 0.3, 0)
    weights = np.array([[1, -1], [-1, 1]])[..., None]
    returns = (grids * weights)[..., paying].sum((1, 2, 3)) + rng.normal(size=STEPS)
    sums = evidence.gather(
        grids, returns, np.array(shown, bool), lambda g, _: (g * weights).sum((1, 2, 3)), rng
    )
    return evidence.shares(sums), evidence.kept(sums).tolist()


@pytest.mark.parametrize("shown", [[1, 1, 1, 1, 1], [0, 0, 1, 1, 1]])
def test_a_class_that_moves_q_for_nothing_goes_and_one_that_pays_stays_or_returns(shown):
    shares, kept = verdict([0, 2], shown)
    np.testing.assert_allclose(shares, [1, 0, 1, 0, 0], atol=0.2)
    assert kept == [True, False, True, False, True]


def test_no_class_goes_while_q_foretells_nothing():
    assert all(verdict([], [1] * 5)[1])
