"""Object features, the player, and relevance."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from spriterl.agents.sprite.coarse_ids import coarse_ids
from spriterl.agents.sprite.feature_ids import MAX_FEATURES, PLAYER, Feature, feature_ids, kinds_of
from spriterl.agents.sprite.relevance import Relevance
from spriterl.perception.finder.detections import DETECTION, MAX_DETECTIONS, MAX_KINDS
from spriterl.perception.player.player_model import fit_player
from spriterl.perception.records import (
    NO_PICTURE,
    RAY_LENGTH,
    RAYS,
    blank_memory,
    opened,
    read,
    record,
    with_scenery,
)
from spriterl.perception.tiles import OUTSIDE, painted_out

DROWNING = 2.0  # as `sprite` has it
ALL = np.ones(MAX_KINDS, bool)
NO_RAYS = NO_PICTURE, NO_PICTURE


def detections(*rows):
    """Each row is a kind, x, y, dx and dy."""
    array = np.zeros(len(rows), DETECTION)
    array["width"], array["height"], array["age"], array["track"] = 6, 6, 2, range(1, len(rows) + 1)
    for name, column in zip(
        ("kind", "x", "y", "dx", "dy"), np.reshape(rows, (-1, 5)).T, strict=True
    ):
        array[name] = column
    return array


def recorded(scene, kept=ALL, pictures=NO_RAYS):
    """The first detection of kind 1 is the player."""
    player = next(iter(np.flatnonzero(scene["kind"] == 1).tolist()), -1)
    return record(scene, player, blank_memory(), kept, *pictures)


def ids(*rows, kept=ALL):
    return feature_ids(recorded(detections(*rows), kept), True, False, False)


def test_offsets_stay_when_the_whole_scene_moves_and_change_when_one_object_does():
    def offsets(x, ball_x):
        found = ids((1, x, 100, 0, 0), (2, ball_x, 80, 2, 1))
        return set(found[found >> 40 >= Feature.OFFSET])

    assert offsets(20, 30) == offsets(90, 100) and len(offsets(20, 30)) == 7
    assert not offsets(20, 30) & offsets(20, -10)


def coarse(feature, *rows, widths=6):
    scene = detections((1, 80, 150, 0, 0), *rows)
    scene["width"][1:] = widths
    found = coarse_ids(recorded(scene), False)
    return set(found[found >> 40 == feature])


def test_only_the_nearest_of_each_kind_has_a_direction_and_a_small_move_keeps_it():
    near, far, other = (2, 110, 60, 1, 0), (2, 10, 10, 1, 0), (3, 10, 10, 1, 0)
    alone = coarse(Feature.DIRECTION, near)
    assert alone == coarse(Feature.DIRECTION, far, near) < coarse(Feature.DIRECTION, other, near)
    assert alone == coarse(Feature.DIRECTION, (2, 114, 52, -3, 2))
    assert not alone & coarse(Feature.DIRECTION, (2, 50, 60, 1, 0))


def test_balls_that_will_hit_the_player_together_share_a_crossing_and_one_that_leaves_has_none():
    straight = coarse(Feature.CROSSING, (2, 80, 130, 0, 2))
    assert straight and straight < coarse(Feature.CROSSING, (2, 20, 100, 6, 5))
    assert not straight & coarse(Feature.CROSSING, (2, 80, 130, 3, 2))
    assert not coarse(Feature.CROSSING, (2, 80, 130, 0, -2))


def test_a_long_object_and_a_short_one_share_the_gap_to_their_nearer_edge():
    short = coarse(Feature.GAP, (2, 90, 150, 1, 0))
    assert len(short & coarse(Feature.GAP, (2, 90, 150, 1, 0), widths=60)) == 1
    assert not short & coarse(Feature.GAP, (2, 63, 150, 1, 0), widths=60)  # with the same middle


def test_where_a_fixed_object_stands_is_never_read_as_how_a_moving_one_looks():
    scene = detections((2, 13, 13, 0, 0))
    scene["lean"] = 1  # its size in threes and its lean are 2, 2, 1, as its cell and its width are
    moving = feature_ids(recorded(scene), True, False, False)
    scene["display"] = 1
    fixed = feature_ids(recorded(scene), True, False, False)
    assert not set(moving[2:]) & set(fixed[2:]) and len(fixed) == 3


def test_a_dropped_kind_has_no_features_and_the_player_is_never_dropped():
    found = ids((1, 9, 9, 0, 0), (2, 20, 9, 1, 0), (3, 30, 9, 1, 0), kept=np.arange(MAX_KINDS) > 2)
    assert set(kinds_of(found).ravel()) & {1, 2, 3, PLAYER} == {3, PLAYER}


place, speed = st.integers(-100, 350), st.integers(-34, 34)


@given(
    st.lists(st.tuples(st.integers(0, 127), place, place, speed, speed), max_size=MAX_DETECTIONS)
)
def test_any_scene_has_distinct_features_under_the_cap(rows):
    found = ids(*rows)
    assert 2 <= len(set(found)) == len(found) <= MAX_FEATURES


def test_rays_find_walls_and_pills_and_see_through_objects():
    floor = np.zeros((100, 104, 1), np.uint8)
    picture = floor.copy()
    picture[:, 80:], picture[52:54, 31:33], picture[30:36, 50:56] = 20, 40, 60
    scene = detections((1, 50, 50, 0, 0), (2, 50, 30, 0, 0))
    head, objects = read(recorded(scene, ALL, (picture, floor)))
    assert objects["kind"].tolist() == [1, 2]
    rows = np.column_stack([head["reach"], head["ink"], head["thick"]])
    rays = dict(zip(RAYS, rows.tolist(), strict=True))
    assert (rays[1, 0], rays[-1, 0], rays[0, -1]) == ([27, 10, 1], [21, 20, 0], [RAY_LENGTH, 0, 0])


def cells_of(scene, picture, background):
    whole = with_scenery(recorded(scene), (picture, background), (0,) * 5, (10, 10), False)
    return set(opened.py_func(whole)[2].tolist())


def test_cells_show_the_inks_around_the_player_and_the_edge_of_the_picture():
    background = np.zeros((100, 104, 1), np.uint8)
    background[45:55, 35:45] = 20  # a wall, two cells to the right
    picture = background.copy()
    picture[29:31, 18:21] = 40  # a pill, two cells up
    beyond = {(0, row, 0, OUTSIDE) for row in range(7)}
    assert cells_of(detections((1, 17, 47, 0, 0)), picture, background) == beyond | {
        (5, 3, 2, 10),
        (3, 1, 0, 20),
    }


def test_with_no_player_cells_show_what_differs_from_the_background():
    background = np.full((100, 104, 1), 6, np.uint8)
    background[:30] = 8
    picture = background.copy()
    picture[64:80, 32:44], picture[64:80, 44:48] = 20, 40
    assert cells_of(detections(), picture, background) == {(2, 4, 2, 10), (2, 4, 1, 20)}


def test_a_dropped_kind_is_painted_out():
    background, scene = (
        np.zeros((20, 24, 3), np.uint8),
        detections((2, -2, 3, 0, 0), (3, 15, 9, 0, 0)),
    )
    painted = painted_out(background + 9, background, scene, np.arange(MAX_KINDS) != 2)
    assert not painted[3:9, :4].any() and (painted == 0).sum() == 6 * 4 * 3


def test_the_player_is_the_kind_that_follows_the_actions():
    rng, steps = np.random.default_rng(0), []
    actions = rng.integers(3, size=500)
    for action in actions.tolist():
        obeyed = action if rng.random() < 0.6 else rng.integers(3)
        crowd = [(3, 0, 0, rng.integers(3) - 1, 0)] * 20
        steps.append(
            detections((2, 0, 0, rng.integers(3) - 1, 1), (5, 0, 0, 0, obeyed - 1), *crowd)
        )
    player = fit_player(steps, actions, (210, 160), scrolls=False)
    assert np.flatnonzero(player.shares > 0.2).tolist() == [5]


def test_a_kind_whose_effect_is_false_is_dropped_and_kept_again_once_it_comes_true():
    rng, relevance, kept = np.random.default_rng(0), Relevance(DROWNING), []
    for review in range(9):
        real, junk, faint = rng.normal(size=(3, 2000, 4)) * [[[1]], [[1]], [[0.05]]]
        whole, actions = real + junk + faint, rng.integers(4, size=2000)
        truth = 4 * real + 4 * junk * (review > 3) + rng.normal(size=real.shape)
        q = np.array([whole - real, whole - junk, whole - faint, whole])
        relevance.add(np.array([1, 2, 3]), q, actions, truth[np.arange(2000), actions])
        kept.append(relevance.review()[1:4].tolist())
    assert kept == [[True, False, True]] * 5 + [[True, True, True]] * 4


def reviews(shares, drowning=DROWNING):
    """Whether kind 2 is kept at each review, given how much of kinds 1 and 2 comes true."""
    rng, relevance = np.random.default_rng(0), Relevance(drowning)
    for share in shares:
        effects, actions = rng.normal(size=(2, 2000, 4)), rng.integers(4, size=2000)
        truth = np.tensordot(share, effects, 1) + rng.normal(size=(2000, 4))
        q = np.array([effects[1], effects[0], effects.sum(0)])
        relevance.add(np.array([1, 2]), q, actions, truth[np.arange(2000), actions])
        yield bool(relevance.review()[2])


def test_nothing_is_dropped_while_no_kind_is_underrated():
    assert list(reviews([(0.8, 0)] * 3)) == [True] * 3


def test_a_kind_is_dropped_only_once_the_best_is_underrated_by_as_much_as_is_set():
    assert (
        list(reviews([(1.3, 0)], drowning=1.0)) == [False] == list(reviews([(3, 0)], drowning=1.5))
    )
    assert list(reviews([(1.3, 0)] * 3, drowning=1.5)) == [True] * 3


def test_a_kind_that_half_comes_true_stays_unless_it_is_on_trial():
    assert list(reviews([(3, 1.2)] * 3)) == [True] * 3
    assert list(reviews([(4, 0)] + [(3, 1.2)] * 7)) == [False] * 5 + [True, False, False]


def test_a_kind_comes_back_for_good_when_scores_fall_without_it():
    rng, relevance, kept = np.random.default_rng(0), Relevance(DROWNING), []
    for _ in range(4):
        real, junk = rng.normal(size=(2, 2000, 4))
        actions, level = rng.integers(4, size=2000), 3 if not kept or kept[-1] else 2
        q = np.array([junk, real, real + junk])
        relevance.add(np.array([1, 2]), q, actions, 4 * real[np.arange(2000), actions])
        for score in rng.normal(level, 0.5, 20):
            relevance.add_episode(score)
        kept.append(relevance.review()[2])
    assert kept == [False, True, True, True]


def test_a_fall_in_scores_after_a_failed_trial_does_not_bring_a_kind_back():
    rng, relevance, kept = np.random.default_rng(0), Relevance(DROWNING), []
    for _ in range(10):
        real, junk = rng.normal(size=(2, 2000, 4))
        actions, level = rng.integers(4, size=2000), 2 if kept[-2:] == [True, False] else 3
        q = np.array([junk, real, real + junk])
        relevance.add(np.array([1, 2]), q, actions, 4 * real[np.arange(2000), actions])
        for _ in range(20):
            relevance.add_episode(level)
        kept.append(relevance.review()[2])
    assert kept == [False] * 5 + [True] + [False] * 4


def test_two_kinds_at_one_offset_share_features_only_with_sharing():
    def common(sharing):
        red, blue = (recorded(detections((1, 80, 80, 0, 0), (k, 150, 20, -2, 0))) for k in (2, 3))
        return set(feature_ids(red, True, sharing, False)) & set(
            feature_ids(blue, True, sharing, False)
        )

    added = np.array(sorted(common(True) - common(False)))
    assert Feature.APPROACH in added >> 40 and (kinds_of(added)[:, 0] == PLAYER).all()


def test_the_ring_shows_what_lies_beyond_the_players_cells():
    floor = np.zeros((160, 160, 1), np.uint8)
    picture = floor.copy()
    picture[70:90, 135:150] = 60  # two cells of the ring to the right

    def new(ring):
        scene = recorded(detections((1, 77, 77, 0, 0)))
        with_it, without = (
            with_scenery(scene, (p, floor), (0,) * 5, (10, 10), ring) for p in (picture, floor)
        )
        return set(feature_ids(with_it, True, False, True)) - set(
            feature_ids(without, True, False, True)
        )

    assert not new(False)
    assert [(feature >> 40, feature >> 8 & 63, feature & 255) for feature in new(True)] == [
        (Feature.FAR, 3, 5)
    ]
