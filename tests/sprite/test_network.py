"""The sparse network and its replay, against float64 twins."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from spriterl.core.protocols import TERMINATED, TRUNCATED, Sparse
from spriterl.sprite.network import network as sparse_network
from spriterl.sprite.network.ablation import ablated_values
from spriterl.sprite.network.network import NO_VALUES, WIDTH, NetworkSettings, SparseNetwork
from spriterl.sprite.replay import SparseReplay

FEATURES = 12


def network(**settings):
    rng = np.random.default_rng(0)
    net = SparseNetwork(NetworkSettings(**settings), None, 3, rng)
    net.claim(np.arange(FEATURES))  # feature n has row n + 1
    net._weights.rows[1 : FEATURES + 1] = rng.normal(size=(FEATURES, WIDTH))
    net._weights.head[0] = rng.normal(0, 0.2, (4, WIDTH + 1))
    return net


def naive_q(h, head):
    z = np.maximum((h - h.mean()) / np.sqrt(h.var() + 1e-5), 0)
    return (head[:-1] + head[-1]) @ np.append(z, 1)


def naive_values(net, rows, values=1.0):
    table = net._weights.rows.astype(float)
    h = table[0] + (table[rows] * np.reshape(values, (-1, 1))).sum(0)
    return naive_q(h, net._weights.head[0].astype(float))


def numerical(function, array):
    gradient = np.zeros(array.shape)
    for place in np.ndindex(array.shape):
        nudge = np.zeros(array.shape)
        nudge[place] = 1e-6
        gradient[place] = (function(array + nudge) - function(array - nudge)) / 2e-6
    return gradient


def test_values_equal_the_twins_and_unseen_or_muted_features_count_for_nothing():
    net, values = network(), np.array([0.5, -2, 1], np.float32)
    expected = naive_values(net, [3, 6], values[:2])
    np.testing.assert_allclose(
        net.values(Sparse(np.array([2, 5, 99]), values)), expected, atol=1e-5
    )
    net.mute(np.arange(FEATURES + 1) == 8)
    np.testing.assert_allclose(net.values(Sparse(np.array([2, 5, 7]), values)), expected, atol=1e-5)


def test_a_step_follows_the_gradient_that_finite_differences_give():
    net, rows, target = network(), np.array([2, 5], np.uint32), 3.0
    before, head = net._weights.rows.astype(float), net._weights.head[0].astype(float)
    h = before[0] + before[rows].sum(0)
    by_h = numerical(lambda h: (naive_q(h, head)[1] - target) ** 2 / 2, h)
    by_head = numerical(lambda head: (naive_q(h, head)[1] - target) ** 2 / 2, head)
    replay = SparseReplay(1000, 10**5)
    replay.add(rows, NO_VALUES, 1, 0.0)
    net.fit(replay.steps, np.array([0]), np.array([target], np.float32))

    expected = np.zeros_like(before)
    expected[[0, *rows]] = -net.settings.alpha * by_h / np.linalg.norm(by_h)
    np.testing.assert_allclose(net._weights.rows - before, expected, atol=1e-6)
    first_moment = net._weights.head[1] / (1 - sparse_network._BETAS[0])
    np.testing.assert_allclose(first_moment, by_head, atol=1e-4)


def test_targets_are_pengs_returns_less_the_advantage_term():
    net, rng = network(gamma=0.9, lambda_=0.6, advantage=0.3), np.random.default_rng(1)
    actions = [0, 2, 1, TERMINATED, 1, 1, TRUNCATED, 2, 0, 1]
    rewards = [0, 1, -30, 2, 0, 0.5, 4, 0, 1, 1]
    replay = SparseReplay(1000, 10**5)
    q = []
    for action, reward in zip(actions, rewards, strict=True):
        rows = rng.choice(np.arange(1, FEATURES + 1, dtype=np.uint32), 3, replace=False)
        replay.add(rows, NO_VALUES, action, reward)
        q.append(naive_values(net, rows))

    def following(t):
        reward, best = np.clip(rewards[t + 1] / 2, -5, 5), q[t + 1].max()
        if actions[t + 1] == TERMINATED:
            return reward
        last = actions[t + 1] == TRUNCATED or t + 2 == len(actions)
        return reward + 0.9 * (best if last else 0.4 * best + 0.6 * following(t + 1))

    moments, targets = net.targets(replay.steps, np.array([[0, 9]]), (2.0, 5.0))
    assert sorted(moments) == [0, 1, 2, 4, 5, 7, 8]
    expected = [following(t) - 0.3 * (q[t].max() - q[t][actions[t]]) for t in moments]
    np.testing.assert_allclose(targets, expected, atol=1e-4)


def test_features_past_the_cap_on_rows_get_none():
    net = network(rows=FEATURES + 3)
    assert net.claim(np.array([50, 51])).all()
    assert net.claim(np.array([3, 52])).tolist() == [4, 0]


def test_a_kinds_rows_give_way_to_their_mean():
    net, moments = network(), [np.array([1, 2, 5]), np.array([3, 5])]
    owners = np.full((FEATURES + 1, 2), 99)
    owners[[1, 2, 3], 1] = 7
    kinds, q = ablated_values(net, moments, owners, 50)
    assert kinds.tolist() == [7]
    np.testing.assert_allclose(q[1], [naive_values(net, rows) for rows in moments], atol=1e-4)
    np.testing.assert_allclose(q[0, 1], naive_values(net, [1, 2, 3, 5], [0.5] * 3 + [1]), atol=1e-4)


@pytest.mark.parametrize(("most", "valued"), [(5, False), (400, False), (400, True)])
def test_the_replay_keeps_the_latest_moments_through_wrapping_and_restoring(most, valued):
    rng, replay, added = np.random.default_rng(0), SparseReplay(1000, 10**5), []
    for number in range(2600):
        rows = rng.integers(10**6, size=rng.integers(most), dtype=np.uint32)
        added.append((rows, rng.random(len(rows), np.float32) if valued else NO_VALUES, number))
        replay.add(*added[-1], 0.0)
        if number % 700 == 699:
            state, replay = replay.state(), SparseReplay(1000, 10**5)
            replay.restore(state)
    assert replay.end == 2600 and 400 < replay.end - replay.first <= 1000
    for rows, values, number in added[replay.first :]:
        place = number % 1000
        np.testing.assert_array_equal(replay.rows(place), rows)
        np.testing.assert_array_equal(
            replay.steps.values[replay.steps.starts[place] :][: len(rows)], values
        )
        assert replay.steps.actions[place] == number


def fitted_bytes():
    net, replay, rng = network(), SparseReplay(1000, 10**5), np.random.default_rng(0)
    for action in rng.integers(3, size=200):
        replay.add(rng.integers(1, FEATURES, 5, np.uint32), NO_VALUES, action, 0.0)
    net.fit(replay.steps, np.arange(200), rng.normal(size=200).astype(np.float32))
    return net._weights.rows[:FEATURES].tobytes() + net.values(Sparse(np.arange(5))).tobytes()


def test_freshly_compiled_kernels_round_as_the_cached_ones_do(tmp_path):
    words = [sys.executable, "-c", "from test_network import *; print(fitted_bytes())"]
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
    cold, warm = (
        subprocess.check_output(words, cwd=Path(__file__).parent, env=environment) for _ in range(2)
    )
    assert list(tmp_path.rglob("*.nbc")) and cold == warm
