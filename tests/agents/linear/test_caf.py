import numpy as np
import pytest
from agents.linear import naive
from scipy import ndimage

import spriterl
from spriterl.agents.linear.contingency import BayesFilter
from spriterl.run.config.config import new_config


@pytest.mark.parametrize(
    ("game", "player"),
    [
        ("asterix", lambda ram: (ram[41] + 4, 31 + 16 * ram[39])),
        ("seaquest", lambda ram: (ram[70] + 8, ram[97] + 38)),
    ],
)
def test_the_tracked_region_follows_the_player_that_the_ram_shows(game, player):
    encoder = spriterl.make_encoder("caf", settings={"fit_frames": 25_000}).fit(game)
    env, rng = spriterl.make_env(game), np.random.default_rng(1)
    env.reset(seed=1)
    found, true = [], []
    for action in np.repeat(rng.integers(18, size=100), 6):
        screen, _, terminated, _, _ = env.step(action)
        ids = encoder.encode(screen)
        blocks = naive.basic(screen, encoder._encoder.background) if len(found) < 5 else None
        *_, column, row = naive.numbers(encoder.describe(ids[-1]))
        if blocks is not None:
            crossed = {(*block, column, row) for block in blocks}
            assert {naive.numbers(encoder.describe(index)) for index in ids} == blocks | crossed
        found.append((10 * column + 5, 15 * row + 7))
        true.append(player(env.game._ale.getRAM().tolist()))
        if terminated:
            env.reset()
            encoder.reset()

    def share_near(places):
        return (np.abs(np.subtract(places, true)) <= (15, 15)).all(axis=1).mean()

    assert share_near(found) > 0.8
    assert share_near(np.median(true, axis=0)) < 0.6, "the player should have moved about"


def test_the_filter_equals_its_equations_and_outlasts_a_blink_and_a_decoy():
    def spread(grid, kernel):
        return ndimage.convolve(grid, np.outer(kernel, kernel), mode="constant")

    tracker, belief = BayesFilter(), np.full((20, 30), 1 / 600)
    for t in range(12):
        evidence = np.zeros((20, 30), np.float32)
        evidence[5, 3 + t] = 10 * (t != 6)
        evidence[17, 25] = 15 * (t == 9)
        belief = 0.95 * spread(belief, (5 - abs(np.arange(-4, 5))) / 25) + 0.05 / 600
        belief *= spread(evidence, [0.5, 1, 0.5]) + 0.01
        belief /= belief.sum()
        assert tracker.update(evidence) == (5, 3 + t - (t == 6))
        np.testing.assert_allclose(tracker.belief, belief, rtol=1e-4)


def test_caf_cannot_be_fitted_to_screens_alone():
    with pytest.raises(spriterl.SpriterlError, match="pass a game"):
        spriterl.make_encoder("caf").fit([np.zeros((210, 160), np.uint8)])


def test_cafs_budget_under_the_papers_protocol_is_its_published_one():
    assert (
        new_config({"game": "pong", "agent": "caf", "protocol": "ale2013"}).run.episodes == 10_000
    )
