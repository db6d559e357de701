"""The sparse network and its replay, against float64 twins."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from spriterl.agents.sprite import passes
from spriterl.agents.sprite.network import EmbeddingNetwork, NetworkSettings
from spriterl.core.errors import DivergedError
from spriterl.core.interfaces import Encoder, Sparse
from spriterl.rl.demonstrations import margin_targets
from spriterl.rl.learner import TARGET, Batch
from spriterl.rl.policy import Sight
from spriterl.rl.q_lambda import QLambda
from spriterl.rl.rewards import RewardTransform
from spriterl.rl.segments import NO_VALUES, Ending, SegmentRecorder
from spriterl.rl.sequence_replay import STEP, Rings, SequenceReplay, features_at

FEATURES, WIDTH = 12, 64


def network(width=WIDTH, **settings):
    rng = np.random.default_rng(0)
    net = EmbeddingNetwork(NetworkSettings(width=width, average=0, **settings), None, 3, rng)
    net.keys(np.arange(FEATURES))  # feature n has row n + 1
    net.weights.embeddings[1 : FEATURES + 1] = rng.normal(size=(FEATURES, width))
    net.weights.head[0] = rng.normal(0, 0.2, (4, width + 1))
    return net


class Plain(Encoder):
    """A record is ids; its features have the last record's too, and perhaps values."""

    history = 2

    def __init__(self, valued=False):
        self.valued = valued

    def observe(self, view):
        return view

    def features(self, records):
        ids = np.concatenate([records[-1], *list(records)[:-1]])
        return Sparse(ids, np.sqrt(ids, dtype=np.float32) if self.valued else None)


def replay_of(*games):
    """Each game is steps of (rows, action, reward, ending). They take turns, a step each."""
    replay = SequenceReplay(1000, 10**5, Plain(), lambda ids: 4 * ids.astype(np.uint32))
    for steps in zip(*games, strict=True):
        for copy, (rows, action, reward, ending) in enumerate(steps):
            recorder = SegmentRecorder(copy)
            recorder.add([rows], Sparse(rows.astype(np.int64)), reward, ending, rows[0])
            recorder.actions[-1] = action
            replay.add(recorder.segment())
    return replay


def naive_q(h, head):
    z = np.maximum((h - h.mean()) / np.sqrt(h.var() + 1e-5), 0)
    return (head[:-1] + head[-1]) @ np.append(z, 1)


def naive_values(net, rows, values=1.0):
    table = net.weights.embeddings.astype(float)
    h = table[0] + (table[rows] * np.reshape(values, (-1, 1))).sum(0)
    return naive_q(h, net.weights.head[0].astype(float))


def numerical(function, array):
    gradient = np.zeros(array.shape)
    for slot in np.ndindex(array.shape):
        nudge = np.zeros(array.shape)
        nudge[slot] = 1e-6
        gradient[slot] = (function(array + nudge) - function(array - nudge)) / 2e-6
    return gradient


def test_values_equal_the_twins_and_unseen_or_muted_features_count_for_nothing():
    net, values = network(), np.array([0.5, -2, 1], np.float32)
    expected = naive_values(net, [3, 6], values[:2])
    np.testing.assert_allclose(
        net.values(Sparse(np.array([2, 5, 99]), values)), expected, atol=1e-5
    )
    net.weights.muted[8] = True
    np.testing.assert_allclose(net.values(Sparse(np.array([2, 5, 7]), values)), expected, atol=1e-5)


@pytest.mark.parametrize(("width", "settle", "share"), [(64, 0, 1), (128, 4000, 1), (64, 800, 0.5)])
def test_a_step_follows_the_gradient_that_finite_differences_give(width, settle, share):
    net, rows, target = network(width, decay=0.01, settle=settle), np.array([2, 5], np.uint32), 3.0
    net.restore(net.state() | {"adam_steps": np.array([3200 // passes.BATCH])})
    before, head = net.weights.embeddings.astype(float), net.weights.head[0].astype(float)
    h = before[0] + before[rows].sum(0)
    by_h = numerical(lambda h: (naive_q(h, head)[1] - target) ** 2 / 2, h)
    by_head = numerical(lambda head: (naive_q(h, head)[1] - target) ** 2 / 2, head)
    rings, q = replay_of([(rows, 1, 0.0, 0)]).rings, naive_q(h, head)[1]
    metrics = net.update(Batch(rings, np.array([(0, 1, target)], TARGET)))
    assert metrics == pytest.approx((1, (q - target) ** 2 / 2, abs(q - target), q), abs=1e-4)

    expected = np.zeros_like(before)
    expected[[0, *rows]] = -share * net.settings.alpha * by_h / np.linalg.norm(by_h)
    expected[[0, *rows]] -= share**2 * 0.01 * before[[0, *rows]]
    np.testing.assert_allclose(net.weights.embeddings - before, expected, atol=1e-6)
    first_moment = net.weights.head[1] / (1 - passes._BETAS[0])
    np.testing.assert_allclose(first_moment, by_head, atol=1e-4)


@pytest.mark.parametrize(("power", "bonus"), [(1.0, 0.0), (0.5, 0.3)])
def test_targets_are_pengs_returns_less_the_advantage_term(power, bonus):
    net, rng = network(gamma=0.9, lambda_=0.6, advantage=0.3), np.random.default_rng(1)
    actions, endings = [0, 2, 1, 0, 1, 1, 0, 2, 0, 1], np.zeros(10, int)
    endings[[3, 6]] = Ending.TERMINATED, Ending.TRUNCATED
    rewards = [0, 2, -80, 2, 0, 0.5, 4, 0, 1, 1]
    rows = [rng.choice(np.arange(1, FEATURES + 1), 3, replace=False) for _ in actions]
    other = [(np.array([1]), 0, 100.0, 0)] * len(actions)
    replay = replay_of(list(zip(rows, actions, rewards, endings, strict=True)), other)
    q = [naive_values(net, own) for own in rows]

    visits = np.arange(FEATURES + 1, dtype=np.float32)  # of the landmark, which is the first row
    rule = QLambda(net, rng)
    rule.transform = RewardTransform(2.0, power, 5.0, bonus, bonus / 7, visits)

    def following(t):
        reward, best = rewards[t + 1] / 2, q[t + 1].max()
        reward = np.clip(np.sign(reward) * abs(reward) ** power, -5, 5)
        reward += bonus / np.sqrt(rows[t + 1][0])
        if endings[t + 1] == Ending.TERMINATED:
            return reward + 0.9 * bonus / 7 / (1 - 0.9)
        last = endings[t + 1] == Ending.TRUNCATED or t + 2 == len(actions)
        return reward + 0.9 * (best if last else 0.4 * best + 0.6 * following(t + 1))

    targets = rule.targets(replay, np.array([0]))
    steps = targets["slot"] // 2
    assert sorted(steps) == [0, 1, 2, 4, 5, 7, 8]
    expected = [following(t) - 0.3 * (q[t].max() - q[t][actions[t]]) for t in steps]
    np.testing.assert_allclose(targets["value"], expected, atol=1e-4)

    rule.transform = RewardTransform(2.0)
    shown = margin_targets(rule.returns(replay, np.array([0]), 1, 0.6), margin=100)
    assert shown["action"].tolist() == [0, 1 + q[0][1:].argmax()]
    np.testing.assert_allclose(shown["value"], [1 + 0.9 * q[1].max(), q[0][0] - 100], atol=1e-4)


def test_values_that_are_not_finite_stop_learning():
    net = network()
    net.weights.head[0, 0, 0] = np.nan
    with pytest.raises(DivergedError, match=r"learner\.head_alpha"):
        net.replay_values(replay_of([(np.array([1]), 0, 0.0, 0)]).rings, np.array([0]))


def test_it_acts_by_a_running_average_which_survives_a_restore():
    def fresh():
        settings = NetworkSettings(average=10, average_share=0)
        return EmbeddingNetwork(settings, None, 3, np.random.default_rng(0))

    net, ids, rate = fresh(), np.array([0, 1]), 1 - np.exp(-5 / 10)
    net.keys(ids)
    rings = replay_of([(np.array([1]), 0, 0.0, 0), (np.array([2]), 0, 0.0, 0)]).rings
    rows, head = net.weights.embeddings[:3].astype(float), net.weights.head[0].astype(float)
    for slot in (0, 0, 1, 1, 1):
        net.update(Batch(rings, np.array([(slot, 1, 3.0)] * 5, TARGET)))
        rows += rate * (net.weights.embeddings[:3] - rows)
        head += rate * (net.weights.head[0] - head)
        saved, net = net.state(), fresh()
        net.restore(saved)
    np.testing.assert_allclose(net.values(Sparse(ids)), naive_q(rows.sum(0), head), atol=1e-5)
    assert abs(net.values(Sparse(ids)) - naive_values(net, [1, 2])).max() > 1e-3
    bot = fresh()
    bot.restore(net.exported(10**6))
    np.testing.assert_array_equal(bot.values(Sparse(ids)), net.values(Sparse(ids)))


def test_a_young_networks_average_spans_a_share_of_its_targets():
    net = EmbeddingNetwork(NetworkSettings(average_share=0.5), None, 3, np.random.default_rng(0))
    net.keys(np.array([0]))
    before, rings = net.weights.head[0].copy(), replay_of([(np.array([1]), 0, 0.0, 0)]).rings
    net.update(Batch(rings, np.array([(0, 1, 3.0)] * 64, TARGET)))
    expected = before + (1 - np.exp(-2)) * (net.weights.head[0] - before)
    np.testing.assert_allclose(net.state()["average/head"][0], expected, atol=1e-7)


def test_features_past_the_cap_on_embeddings_get_none():
    net = network(rows=FEATURES + 3)
    assert net.keys(np.array([50, 51])).all()
    assert net.keys(np.array([3, 52])).tolist() == [4 * 4, 0]


def test_a_kinds_embeddings_and_their_shared_copies_give_way_to_their_mean():
    net, steps = network(), [np.array([1, 2, 4, 5]), np.array([3, 5])]
    copies = np.zeros(FEATURES + 1, np.uint32)
    copies[2] = 4
    owners = np.full((FEATURES + 1, 2), 200, np.uint8)
    owners[[1, 2, 3], 1] = 7
    rings = replay_of([(rows, 0, 0.0, 0) for rows in steps]).rings
    kinds, q = passes.ablated_values(net.weights, rings, np.arange(2), owners, copies)
    assert kinds.tolist() == [7]
    np.testing.assert_allclose(q[1], [naive_values(net, rows) for rows in steps], atol=1e-4)
    without = naive_values(net, [1, 2, 3, 4, 5], [0.5] * 4 + [1])
    np.testing.assert_allclose(q[0, 1], without, atol=1e-4)


@pytest.mark.parametrize(("most", "valued"), [(5, False), (400, False), (400, True)])
def test_the_replay_keeps_the_latest_steps_through_wrapping_and_restoring(most, valued):
    def empty():
        return SequenceReplay(1000, 10**5, encoder, lambda ids: ids.astype(np.uint32))

    rng, encoder, added = np.random.default_rng(0), Plain(valued), []
    replay, games = empty(), [(SegmentRecorder(copy), Sight(encoder)) for copy in range(2)]
    for turn in range(130):
        recorder, sight = games[turn % 2]
        for _ in range(20):
            added.append(sight.see(rng.integers(10**6, size=1 + rng.integers(most // 2))))
            recorder.add(sight.records, added[-1], len(added) - 1, ending := rng.random() < 0.1)
            if ending:
                sight.reset()
        replay.add(recorder.segment())
        if turn % 35 == 34:
            first, state, replay = replay.first, replay.state(), empty()
            replay.restore(state)
            assert replay.first == first
    assert replay.end == 2600 and 400 < replay.end - replay.first <= 1000
    for number in range(replay.first, 2600):
        (ids, values), step = added[number], replay.rings.steps[number % 1000]
        np.testing.assert_array_equal(features_at(replay.rings, number % 1000)[0], ids)
        kept = replay.rings.values[step["entry"] % 10**5 :][: len(ids)]
        np.testing.assert_array_equal(kept, values if valued else [])
        following = number + 1 + 20 * (number % 20 == 19)
        assert (step["reward"], step["next"]) == (number, following if following < 2600 else -1)


def trained_bytes():
    net, rng, targets = network(), np.random.default_rng(0), np.zeros(200, TARGET)
    targets["slot"], targets["action"] = range(200), rng.integers(3, size=200)
    targets["value"] = rng.normal(size=200)
    steps = np.zeros(200, STEP)
    steps["entry"], steps["count"] = range(0, 1000, 5), 5
    rows = rng.integers(4, 4 * FEATURES, 1000, np.uint32)
    net.update(Batch(Rings(steps, rows, NO_VALUES), targets))
    return net.weights.embeddings[:FEATURES].tobytes() + net.values(Sparse(np.arange(5))).tobytes()


def test_freshly_compiled_kernels_round_as_the_cached_ones_do(tmp_path):
    words = [sys.executable, "-c", "from test_network import *; print(trained_bytes())"]
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
    cold, warm = (
        subprocess.check_output(words, cwd=Path(__file__).parent, env=environment) for _ in range(2)
    )
    assert list(tmp_path.rglob("*.nbc")) and cold == warm
