"""Lost lives are read from a counter, among a score, a clock and a sprite."""

import numpy as np
import pytest

from spriterl.perception.lives.counter import LifeCounter, LostGame, find_losses
from spriterl.perception.lives.strips import LASTING
from spriterl.perception.lives.watch import LifeWatch

SHAPE = (40, 160)
GLYPHS = np.random.default_rng(0).integers(0, 2, (10, 4, 8))


def episode(counter, seed, lives=3, gain_at=None, colour=9, paid=True, wins=False, resumed=False):
    """Give the steps at which lives were lost, and those at which the watch said so."""
    rng, watch = np.random.default_rng(seed), LifeWatch(counter, SHAPE)
    score, step, lost, seen, due = 0, 0, [], [], rng.integers(60, 120)
    while lives:
        step += 1
        score += (reward := paid and step % 37 == seed % 30)
        lives += step == gain_at
        if step == due:
            lives, due = lives - 1, step + rng.integers(60, 120)
            lost += [step] * bool(lives)
        picture = np.zeros(SHAPE, np.uint8)
        picture[2:6, 136:144], picture[10:14, 16:24] = GLYPHS[score % 10], GLYPHS[step // 50 % 10]
        picture[20:26, step // 4 * 7 % 150 :][:, :6] = 5
        for life in range(lives - 1):
            picture[2:6, 18 + 8 * life : 22 + 8 * life] = colour
        if watch.lost(picture, reward or (wins and not lives)):
            seen.append(step - LASTING + 1)
        if resumed:
            state, watch = watch.state(), LifeWatch(counter, SHAPE)
            watch.restore(state)
    if game := watch.lost_game():
        counter.add(game)
    return lost, seen


def taught(**given):
    counter = LifeCounter()
    for seed in range(16):
        episode(counter, seed, **given)
    return counter


@pytest.fixture(scope="module")
def counter():
    restored = LifeCounter()
    restored.restore(taught().state())
    return restored


@pytest.mark.parametrize(
    "given", [{}, {"colour": 77}, {"gain_at": 10}, {"gain_at": 10, "resumed": True}], ids=str
)
def test_each_lost_life_is_seen_once_and_nothing_else_is(counter, given):
    lost, seen = episode(counter, 100, **given)
    assert seen == lost and len(lost) == 2 + ("gain_at" in given)
    assert not counter.learning


@pytest.mark.parametrize("given", [{"lives": 1}, {"wins": True}, {"paid": False}], ids=str)
def test_no_return_is_cut_without_lives_or_where_a_count_down_leads_to_the_reward(given):
    assert taught(**given).losses == []


def six_changes(jitter, before, after):
    """Give lost games in which six strips change one by one, with a pause before the fourth."""
    rng, games = np.random.default_rng(0), []
    for pause in range(0, 120, 10):
        gaps = np.array([100, 40, 40, 40 + pause, 40, 40])
        steps = np.cumsum(gaps + rng.integers(0, jitter + 1, 6))
        changes = np.array([(step, 5, n, before, after) for n, step in enumerate(steps)])
        games.append(LostGame(changes, np.array([20]), 600))
    return games


@pytest.mark.parametrize(("jitter", "losses"), [(0, 0), (20, 6)])
def test_a_march_at_fixed_intervals_is_no_counter_though_a_pause_delays_it(jitter, losses):
    assert len(find_losses(six_changes(jitter, 1, 0))) == losses


@pytest.mark.parametrize(
    ("before", "after", "losses"), [(0, 9, 0), (1, 17, 0), (9, 0, 6), (3, 9, 6)]
)
def test_a_scorecard_that_fills_up_is_no_counter_but_icons_and_digits_are(before, after, losses):
    assert len(find_losses(six_changes(20, before, after))) == losses


@pytest.mark.parametrize("digits", [1, 2, 5])
def test_a_score_that_touches_the_counter_loses_no_life(digits):
    """Each of the score's changes follows a reward. One death does too, by chance."""
    rng, games = np.random.default_rng(0), []
    deaths = [(5, 2, 1, 0), (5, 1, 1, 0), (5, 0, 1, 0)]
    for _ in range(12):
        died = np.array([100, 300, 500]) + rng.integers(0, 40, 3)
        scored = 50 + 100 * np.arange(digits) + rng.integers(0, 30, digits)
        changes = [(step, *death) for step, death in zip(died, deaths, strict=True)]
        changes += [(step + LASTING, 4, 1, n, n + 1) for n, step in enumerate(scored)]
        rewarded = scored if games else np.append(scored, died[0] - LASTING)
        games.append(LostGame(np.array(changes), rewarded, 600))
    assert find_losses(games) == [{death} for death in deaths]
