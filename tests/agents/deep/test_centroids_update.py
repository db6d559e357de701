import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist
from scipy.stats import ttest_1samp

from spriterl.agents.deep.centroids_update import (
    Boxes,
    anywhere,
    distances,
    explore,
    k_means,
    lloyd,
    mark,
    relevance,
    threshold,
)

STATES, CELLS, CLASSES, SIZE = 30, 4, 8, 12
SHAPE = (STATES, CELLS, CELLS, CLASSES)


def crowds(rng, count=150):
    """Class centres, and boxes whose codes lie close about them."""
    centres = rng.uniform(30, 225, (CLASSES, SIZE)).astype(np.float32)
    codes = centres[np.arange(count) % CLASSES] + rng.normal(0, 3, (count, SIZE))
    return centres, Boxes(rng.integers(SHAPE[:3], size=(count, 3)), codes.astype(np.uint8))


@pytest.mark.parametrize(
    ("scores", "kept"),
    [
        # t = 2.27, 27.71, 3.46, 3: the ratios are 0.08, 8 and 1.15
        ([10, 9, 4, 3, 2, 1], 2),
        ([100, 4, 3, 2, 1], 1),
        ([1, 50, 2, 52, 3, 51, 2.5], 3),
        ([9, 8, 0, 0, 0, 0], 2),  # no variance below the gap
        ([9, 0, 0, 0, 0], 1),
        ([7, 7, 7, 1, 1, 1], 3),  # ties
        ([5, 5, 5, 5, 5], 5),
        ([0, 0, 0, 0], 4),
        ([9, 5, 1], 3),  # no two tails that are long enough
        ([9, 1], 2),
        ([3], 1),
    ],
)
def test_the_threshold_on_worked_examples(scores, kept):
    scores = np.array(scores, float)
    assert (scores >= threshold(scores)).sum() == kept


@given(st.integers(0, 999), st.integers(4, 30))
def test_the_threshold_follows_scipys_t_test(seed, count):
    ranked = np.sort(np.random.default_rng(seed).lognormal(size=count))[::-1]
    t = np.array([-ttest_1samp(ranked[i + 1 :], ranked[i]).statistic for i in range(count - 2)])
    assert threshold(ranked[::-1]) == ranked[np.argmax(t[:-1] / t[1:])]


@given(st.lists(st.sampled_from([0, 0.1, 0.3, 1, 1e-30, 1e30]), min_size=1, max_size=12))
@pytest.mark.filterwarnings("error")
def test_the_threshold_always_keeps_a_class(scores):
    assert threshold(np.array(scores)) in scores


@given(st.integers(0, 999))
def test_distances_equal_scipys(seed):
    centres, boxes = crowds(np.random.default_rng(seed))
    expected = cdist(boxes.codes, centres, "sqeuclidean")
    np.testing.assert_allclose(distances(boxes.codes, centres), expected, rtol=1e-4)


def test_relevance_equals_abstracting_every_state_again_for_every_class():
    rng = np.random.default_rng(0)
    centres, boxes = crowds(rng)
    substitutes, weights = anywhere(CLASSES, SIZE, rng), rng.normal(size=SHAPE)
    substitutes[0] = centres[1] + 1  # one that takes another class's boxes

    def q(grids, states):
        return np.tanh((grids * weights[states]).sum((1, 2, 3)))

    def values(centroids):
        grids = np.zeros(SHAPE, bool)
        for place, code in zip(*boxes, strict=True):
            grids[*place, np.linalg.norm(centroids - code, axis=1).argmin()] = True
        return q(grids, range(STATES))

    swaps = np.where(np.eye(CLASSES, dtype=bool)[..., None], substitutes, centres)
    expected = [abs(values(centres) - values(swapped)).sum() for swapped in swaps]
    np.testing.assert_allclose(relevance(boxes, centres, substitutes, q, SHAPE), expected)


@pytest.mark.parametrize("relevant", [[5], [0, 3], [1, 2, 6, 7]])
def test_just_the_classes_that_q_depends_on_are_kept(relevant):
    rng = np.random.default_rng(0)
    centres, boxes = crowds(rng)
    # The others lie close together, so that the boxes of one that is removed go to another of them.
    shift = np.where(np.isin(range(CLASSES), relevant)[:, None], 0, 0.8 * (128 - centres))
    codes = (boxes.codes + shift[np.arange(len(boxes.codes)) % CLASSES]).astype(np.uint8)
    centroids = k_means(codes, (centres + shift).astype(np.float32))
    scores = relevance(
        Boxes(boxes.places, codes),
        centroids,
        anywhere(CLASSES, SIZE, rng),
        lambda grids, states: grids[..., relevant].sum((1, 2, 3)),
        SHAPE,
    )
    assert np.flatnonzero(scores >= threshold(scores)).tolist() == relevant


def test_k_means_moves_each_centroid_to_its_own_crowd():
    rng = np.random.default_rng(0)
    centres, boxes = crowds(rng)
    order = rng.permutation(CLASSES)
    np.testing.assert_allclose(k_means(boxes.codes, centres[order] + 15), centres[order], atol=4)


def test_as_printed_a_centroid_that_wins_no_box_stays_where_it_is():
    centres, boxes = crowds(np.random.default_rng(0))
    start = np.vstack([centres + 15, np.full((1, SIZE), 900, np.float32)])
    np.testing.assert_allclose(lloyd(boxes.codes, start), [*centres, start[-1]], atol=4)


def test_a_grid_marks_the_nearest_class_of_each_box_unless_it_is_dropped():
    centres, boxes = crowds(np.random.default_rng(0), 20)
    shown, (grid, expected) = np.arange(CLASSES) != 3, np.zeros((2, *SHAPE[1:]), bool)
    mark(np.hstack([boxes.places[:, 1:], boxes.codes]).astype(np.uint8), centres, shown, grid)
    expected[*boxes.places.T[1:], np.arange(20) % CLASSES] = True
    np.testing.assert_array_equal(grid, expected & shown)


def test_exploring_centroids_find_the_crowds_that_have_none():
    rng = np.random.default_rng(0)
    centres, boxes = crowds(rng)
    kept = np.arange(CLASSES) < 5
    moved = explore(boxes.codes, np.where(kept[:, None], centres, 0), kept, rng)
    assert (moved[kept] == centres[kept]).all()
    assert sorted(cdist(moved[~kept], centres).argmin(1)) == [5, 6, 7]
