"""The statistics of reports."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from spriterl.run.storage.log import RECENT, RECENT_SHARE

_RESAMPLES = 2000


def trailing_mean(scores: Sequence[float] | np.ndarray, window: int) -> np.ndarray:
    """At each episode, the mean of the last `window` scores, or of all until there are as many."""
    sums = np.cumsum(scores)
    sums[window:] -= sums[:-window].copy()
    return sums / np.minimum(np.arange(1, len(sums) + 1), window)


def training_scores(frames: np.ndarray, scores: np.ndarray, window: int | None) -> np.ndarray:
    """At each episode, the mean of what `EpisodeLog.recent` gave then."""
    if not window:
        return trailing_mean(scores, RECENT)
    starts = frames.searchsorted(frames - np.minimum(window, RECENT_SHARE * frames), "right")
    sums = np.concatenate([[0], np.cumsum(scores)])
    return (sums[1:] - sums[starts]) / (np.arange(1, len(sums)) - starts)


def is_best(means: np.ndarray) -> np.ndarray:
    """Where a (games, methods) table has its row's highest score. NaN is no score."""
    best = np.fmax.reduce(means, axis=1, keepdims=True)
    return np.isclose(means, best, rtol=1e-12, atol=0)


def times_best(means: np.ndarray) -> np.ndarray:
    """Count the games in which each method is best. Methods that tie share the game."""
    best = is_best(means)
    return (best / best.sum(axis=1, keepdims=True)).sum(axis=0)


def inter_algorithm(means: np.ndarray) -> np.ndarray:
    """Each score between its game's worst, 0, and its best, 1. If all are equal, all are best."""
    low, span = means.min(axis=1, keepdims=True), np.ptp(means, axis=1, keepdims=True)
    return np.divide(means - low, span, out=np.ones_like(means), where=span > 0)


class Estimate(NamedTuple):
    value: float
    interval: tuple[float, float] | None
    """95%. None where no game has two seeds."""


def median_and_iqm(games: Sequence[np.ndarray]) -> tuple[Estimate, Estimate]:
    """The median of the games' means, and the interquartile mean of all their seeds' scores.

    These are rliable's (Agarwal et al. 2021): a quarter of the scores, rounded down, is cut from
    each end, and the intervals are percentiles of a bootstrap that draws seeds within each game.
    It needs as many seeds in every game; where they differ, every game still weighs the same.
    """
    drawn = _resampled(games)
    medians = np.median([scores.mean(axis=1) for scores in drawn], axis=0)
    pooled = np.hstack(drawn)
    weights = np.concatenate([np.full(len(s), 1 / len(s) / len(games)) for s in games])
    order = pooled.argsort(axis=1)
    cut = len(weights) // 4 / len(weights)
    inside = np.diff(weights[order].cumsum(axis=1).clip(cut, 1 - cut), axis=1, prepend=cut)
    iqms = (inside * np.take_along_axis(pooled, order, axis=1)).sum(axis=1) / (1 - 2 * cut)
    return _estimate(medians), _estimate(iqms)


def mean(games: Sequence[np.ndarray]) -> Estimate:
    """The mean of the games' means, with an interval from the same bootstrap."""
    return _estimate(np.mean([scores.mean(axis=1) for scores in _resampled(games)], axis=0))


def _resampled(games: Sequence[np.ndarray]) -> list[np.ndarray]:
    """Each game gets a row for each draw of its seeds. Row 0 is the data itself."""
    rng = np.random.default_rng(0)
    repeats = _RESAMPLES if any(len(scores) > 1 for scores in games) else 0
    return [np.vstack([s, rng.choice(s, (repeats, len(s)))]) for s in games]


def _estimate(values: np.ndarray) -> Estimate:
    if len(values) == 1:
        return Estimate(float(values[0]), None)
    low, high = np.percentile(values[1:], [2.5, 97.5]).tolist()
    return Estimate(float(values[0]), (low, high))


def band(curves: Sequence[np.ndarray], axis: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The seeds' curves against column `axis`, as far as all of them go: x, mean and deviation."""
    end = min(curve[-1, axis] for curve in curves)
    x = np.linspace(min(max(curve[0, axis] for curve in curves), end), end, 100)
    scores = np.array([np.interp(x, curve[:, axis], curve[:, 2]) for curve in curves])
    return x, scores.mean(axis=0), scores.std(axis=0, ddof=min(1, len(curves) - 1))
