import numpy as np
import pytest
from scipy.stats import trim_mean

from spriterl.reports import published, statistics
from spriterl.suites.definition import read_suite


def test_the_papers_table_1_gives_its_times_best_row():
    suite = read_suite("bpro-table1", {})
    rows = [{p.agent: p.score for p in published.of_agents(g, "ale2013")} for g in suite.games]
    table = np.array([[row[agent] for agent in suite.agents] for row in rows])
    assert statistics.times_best(table).round(2).tolist() == [6, 6.33, 1.33, 7.33, 33]


def test_inter_algorithm_scores_run_from_a_games_worst_to_its_best():
    scores = statistics.inter_algorithm(np.array([[-10.0, 0, 30], [5, 5, 5]]))
    assert scores.tolist() == [[0, 0.25, 1], [1, 1, 1]]


def test_the_median_and_the_interquartile_mean_equal_scipys():
    scores = np.random.default_rng(0).exponential(size=(7, 4))
    median, iqm = statistics.median_and_iqm(list(scores))
    assert median.value == pytest.approx(np.median(scores.mean(axis=1)))
    assert iqm.value == pytest.approx(trim_mean(scores, 0.25, axis=None))


def test_the_bootstrap_draws_seeds_within_a_game_and_never_games():
    steady = [np.full(5, float(score)) for score in (0, 10, 100)]
    assert statistics.median_and_iqm(steady)[0] == (10, (10, 10))
    seeds = np.random.default_rng(0).normal(size=400)
    low, high = statistics.median_and_iqm([seeds])[0].interval
    assert high - low == pytest.approx(2 * 1.96 * seeds.std() / 20, rel=0.1)
    assert statistics.median_and_iqm([np.ones(1), np.zeros(1)])[1] == (0.5, None)
