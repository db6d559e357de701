"""Junk is dropped, and what matters is kept."""

import numpy as np

from spriterl.sprite.relevance import Relevance

REAL, JUNK = 3, 7


def review(relevance, kinds, rng):
    """Q has a real effect at half its true size, and one of junk, which never comes true."""
    real, junk = rng.normal(size=(2, 2000))
    junk *= JUNK in kinds
    without = {REAL: junk, JUNK: real}
    advantage = np.array([*(without[kind] for kind in kinds), real + junk])
    q = np.stack([advantage, -advantage], 2)
    returns = 2 * real + rng.normal(size=2000)
    relevance.add(np.array(kinds), q, np.zeros(2000, int), returns)
    return relevance.review()[[REAL, JUNK]].tolist()


def test_a_trial_waits_until_its_kind_shows():
    relevance, rng = Relevance(), np.random.default_rng(0)
    assert review(relevance, [REAL, JUNK], rng) == [True, False]
    absent = [review(relevance, [REAL], rng) for _ in range(12)]
    assert absent == [[True, False]] * 4 + [[True, True]] * 8
    assert review(relevance, [REAL, JUNK], rng) == [True, False]
