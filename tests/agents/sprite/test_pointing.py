"""An action at a place is valued from what lies there."""

import numpy as np
import pytest
from board_games import OddOneOut

import spriterl
from spriterl.agents.sprite.feature_ids import ID_BITS, Feature
from spriterl.agents.sprite.place_ids import PLACE_SHIFT, lane_ids, object_place_ids, tile_place_ids
from spriterl.agents.sprite.pointing import Places
from spriterl.perception.finder.detections import DETECTION, MAX_KINDS
from spriterl.perception.records import NO_PICTURE, blank_memory, record

GAME, QUIET = "gym:board_games:OddOneOut", {"test.episodes": 0, "game.copies": 2}
QUIET["agent.epsilon_decisions"] = 200  # which would otherwise follow the budget
NONE_TRIED = np.zeros(0, np.int16)


def grid(side, pitch=10):
    places = Places()
    spots = [f"{pitch * x},{pitch * y}" for y in range(side) for x in range(side)]
    places.fit(["wait", *(f"{verb}@{spot}" for verb in ("dig", "flag") for spot in spots)], 1)
    return places.pointing


def at(ids, place):
    return sorted(ids[ids >> PLACE_SHIFT == place + 1] & (1 << ID_BITS) - 1)


def test_names_give_verbs_and_places_and_a_few_places_stay_plain_actions():
    pointing = grid(4)
    assert pointing.verbs.tolist() == [0, *[1] * 16, *[2] * 16]
    assert pointing.targets.tolist() == [-1, *range(16), *range(16)]
    assert grid(3) is None


def test_exploring_presses_a_key_as_often_among_many_places_as_among_few():
    for side in (4, 20):
        pointing = grid(side)
        assert np.bincount(pointing.verbs, pointing.chances()) == pytest.approx(
            [1 / 9, 4 / 9, 4 / 9]
        )


def test_a_tile_has_the_same_features_wherever_its_surroundings_lie():
    tokens = np.random.default_rng(0).integers(0, 4, (12, 12), np.uint8)
    here, moved = (
        tile_place_ids(t, NONE_TRIED, grid(12)) for t in (tokens, np.roll(tokens, (3, 2), (0, 1)))
    )
    assert at(here, 4 * 12 + 4) == at(moved, 7 * 12 + 6) != at(moved, 4 * 12 + 4)


def test_a_place_in_an_objects_direction_sees_it_and_one_in_the_other_does_not():
    scene = np.zeros(2, DETECTION)
    scene[["kind", "x", "y", "width", "height"]] = [(1, 48, 48, 4, 4), (2, 148, 48, 4, 4)]
    step = record(scene, 0, blank_memory(), np.ones(MAX_KINDS, bool), NO_PICTURE, NO_PICTURE)
    ids = object_place_ids(step, np.array([(20, 50), (90, 50), (150, 50)], float))
    features = [{feature >> 40 for feature in at(ids, place)} for place in range(3)]
    assert features == [set(), {Feature.AIM}, {Feature.AIM, Feature.UNDER}]


@pytest.mark.parametrize("along, across", [("x", "y"), ("y", "x")])
def test_the_lane_that_a_ball_will_reach_looks_alike_wherever_the_ball_comes_from(along, across):
    def landing(start, drift, lane):
        """A ball reaches the paddle's line after 10 steps, at start + 10 × drift."""
        scene = np.zeros(2, DETECTION)
        scene[["kind", along, across]] = [(1, 5, 90), (2, start, 50)]
        scene[1][f"d{along}"], scene[1][f"d{across}"] = drift, 4
        step = record(scene, 0, blank_memory(), np.ones(MAX_KINDS, bool), NO_PICTURE, NO_PICTURE)
        places = np.array([(10.0 * n, 48) for n in range(16)])
        return set(at(lane_ids(step, places if along == "x" else places[:, ::-1].copy()), lane))

    assert len(landing(20, 3, lane=5) & landing(140, -2, lane=12)) == 1
    assert not landing(20, 3, lane=5) & landing(140, -2, lane=9)


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    out = tmp_path_factory.mktemp("pointing") / "run"
    spriterl.train(GAME, frames=1000, out=out, settings=QUIET, workers=1, progress=False)
    return out


def test_a_resumed_run_plays_the_episodes_of_an_unbroken_one(run, tmp_path):
    spriterl.train(GAME, frames=500, out=tmp_path, settings=QUIET, workers=1, progress=False)
    spriterl.resume(tmp_path, frames=1000, workers=1, progress=False)
    broken, whole = (
        [line.rpartition(",")[0] for line in (folder / "episodes.csv").read_text().split()]
        for folder in (tmp_path, run)
    )
    assert broken == whole


def test_the_exported_bot_clicks_the_odd_tile_though_it_has_won_at_few_places(run, tmp_path):
    spriterl.export(run, tmp_path / "odd.bot")
    bot, game = spriterl.load(tmp_path / "odd.bot"), OddOneOut()
    picture, score = game.reset(seed=5)[0], 0
    for _ in range(20):
        picture, reward, *_ = game.step(bot.act(picture))
        score += reward
    assert score >= 18  # Random play has 0.3.
