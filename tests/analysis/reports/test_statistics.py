import numpy as np
import pytest
from scipy.stats import trim_mean

from spriterl.analysis.reports import published, statistics
from spriterl.suites.definition import read_suite

SCORES = np.array(
    [[12, 95, 40, 310, 7, 66, 150], [30, 80, 55, 120, 2, 71, 190], [21, 130, 38, 260, 15, 49, 90]]
)


def test_the_papers_table_1_gives_its_times_best_row():
    suite = read_suite("bpro-table1", {})
    rows = [{p.agent: p.score for p in published.of_agents(g, "ale2013")} for g in suite.games]
    table = np.array([[row[agent] for agent in suite.agents] for row in rows])
    assert statistics.times_best(table).round(2).tolist() == [6, 6.33, 1.33, 7.33, 33]


def test_inter_algorithm_scores_run_from_a_games_worst_to_its_best():
    scores = statistics.inter_algorithm(np.array([[-10.0, 0, 30], [5, 5, 5]]))
    assert scores.tolist() == [[0, 0.25, 1], [1, 1, 1]]


@pytest.mark.parametrize(
    ("seeds", "games", "median", "iqm"),
    [(3, 7, 62, 66.72727273), (3, 6, 53.16666667, 54.5), (2, 3, 47.5, 51.25), (1, 3, 40, 49)],
)
def test_the_aggregates_are_those_of_rliable_1_2(seeds, games, median, iqm):
    estimates = statistics.median_and_iqm(list(SCORES[:seeds, :games].T))
    assert [estimate.value for estimate in estimates] == pytest.approx([median, iqm])


def test_the_intervals_are_those_of_rliable_1_2():
    """Its `get_interval_estimates` gave these with 10,000 resamples."""
    median, iqm = statistics.median_and_iqm(list(SCORES.T))
    assert [*median.interval, *iqm.interval] == pytest.approx([49, 71, 60.18, 76.91], rel=0.01)


def test_the_median_and_the_interquartile_mean_equal_scipys():
    for seeds in range(1, 5):
        scores = np.random.default_rng(0).exponential(size=(7, seeds))
        median, iqm = statistics.median_and_iqm(list(scores))
        assert median.value == pytest.approx(np.median(scores.mean(axis=1)))
        assert iqm.value == pytest.approx(trim_mean(scores, 0.25, axis=None))


def test_a_game_with_more_seeds_weighs_no_more():
    assert statistics.median_and_iqm([np.zeros(7), np.ones(1)])[1].value == pytest.approx(0.5)


def test_the_bootstrap_draws_seeds_within_a_game_and_never_games():
    steady = [np.full(5, float(score)) for score in (0, 10, 100)]
    assert statistics.median_and_iqm(steady)[0] == (10, (10, 10))
    seeds = np.random.default_rng(0).normal(size=400)
    low, high = statistics.median_and_iqm([seeds])[0].interval
    assert high - low == pytest.approx(2 * 1.96 * seeds.std() / 20, rel=0.1)
    assert statistics.median_and_iqm([np.ones(1), np.zeros(1)])[1] == (0.5, None)
