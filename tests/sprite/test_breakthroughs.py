"""Which moments are rehearsed, in two games that take turns."""

import numpy as np
import pytest

from spriterl.core.protocols import Sparse
from spriterl.sprite.breakthroughs import Breakthroughs
from spriterl.sprite.network.moments import Ending
from spriterl.sprite.replay import SparseReplay
from spriterl.sprite.stretches import Recorder

TIMES = 100


def episode(length, rewards, marked=False):
    """Moments of (action, reward, ending). A marked one has 1 + the index as its action."""
    return [
        (marked * (1 + i), rewards.get(i, 0), Ending.TERMINATED * (i == length - 1))
        for i in range(length)
    ]


def usual(count):
    """They score 1, 2 and 3 in turn."""
    return [moment for n in range(count) for moment in episode(10, {5: 1 + n % 3})]


def rehearsed(first_game, capacity=10_000, resumed=False):
    """The marks of the moments at which the rehearsed blocks start."""
    replay = SparseReplay(capacity, 10**5, None, lambda ids: ids.astype(np.uint32))
    breakthroughs, rng = Breakthroughs(TIMES), np.random.default_rng(0)
    games, ids = (first_game, usual(len(first_game) // 10)), np.arange(1)
    for start in range(0, len(first_game), 7):
        stretches = []
        for copy, moments in enumerate(games):
            recorder = Recorder(copy)
            for action, reward, ending in moments[start : start + 7]:
                recorder.add([ids], Sparse(ids, None), reward, ending)
                recorder.actions[-1] = action
            stretches.append(recorder.stretch())
        breakthroughs.hear(replay, stretches, [replay.add(s) for s in stretches], rng)
        if resumed:
            state, breakthroughs = breakthroughs.state(), Breakthroughs(TIMES)
            breakthroughs.restore(state)
    starts = breakthroughs.take(replay, 10**6)
    assert not len(breakthroughs.take(replay, 10**6))
    return replay.steps.moments["action"][starts % capacity]


@pytest.mark.parametrize("resumed", [False, True])
def test_a_breakthrough_is_rehearsed_from_100_decisions_before_it_passed_the_rest(resumed):
    marks = rehearsed(usual(30) + episode(400, {20: 3, 300: 5}, marked=True), resumed=resumed)
    assert len(marks) == TIMES * 200 // 50
    assert marks.min() == 1 + 200 and marks.max() > 390


def test_a_good_episode_is_none():
    assert not len(rehearsed(usual(30) + episode(400, {300: 4}, marked=True)))


def test_there_is_none_before_the_usual_score_is_known():
    assert not len(rehearsed(usual(3) + episode(20, {10: 99}, marked=True)))


def test_an_episode_that_outlasts_the_replay_is_passed_over():
    assert not len(rehearsed(usual(30) + episode(400, {300: 99}, marked=True), capacity=500))
