"""Algorithm 2 of Chen, Yuan and Li (2019) runs k-means, scores relevance, and moves centroids.

Codes and centroids are points in [0, 255]ᵖ.
"""

import warnings
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from spriterl.core.kernels import kernel

_DRAWS, _ROUNDS = 64, 50  # boxes tried for a new centroid, and the most iterations of k-means


class Boxes(NamedTuple):
    """Each box of a sample of states has its (state, row, column) and its code."""

    places: np.ndarray
    codes: np.ndarray


@kernel(fastmath=True)
def distances(codes: np.ndarray, centroids: np.ndarray) -> np.ndarray:
    """Give (n, K) squared distances from (n, p) uint8 codes to (K, p) float32 centroids."""
    table = np.empty((len(codes), len(centroids)), np.float32)
    point = np.empty(codes.shape[1], np.float32)
    for n in range(len(codes)):
        for d in range(len(point)):
            point[d] = codes[n, d]
        for k in range(len(centroids)):
            total = np.float32(0)
            for d in range(len(point)):
                total += (point[d] - centroids[k, d]) ** 2
            table[n, k] = total
    return table


@kernel(fastmath=True)
def mark(boxes: np.ndarray, centroids: np.ndarray, shown: np.ndarray, grid: np.ndarray) -> None:
    """Apply Φ: for each (row, column, code) of bytes, turn on that cell of its nearest centroid."""
    point = np.empty(centroids.shape[1], np.float32)
    for n in range(len(boxes)):
        for d in range(len(point)):
            point[d] = boxes[n, 2 + d]
        nearest, least = 0, np.float32(1e30)
        for k in range(len(centroids)):
            total = np.float32(0)
            for d in range(len(point)):
                total += (point[d] - centroids[k, d]) ** 2
            if total < least:
                nearest, least = k, total
        grid[boxes[n, 0], boxes[n, 1], nearest] = shown[nearest]


def lloyd(codes: np.ndarray, centroids: np.ndarray) -> np.ndarray:
    """Run line 2 as printed: a centroid that wins no box stays where it is."""
    centroids, before = centroids.copy(), None
    for _ in range(_ROUNDS):
        classes = distances(codes, centroids).argmin(1)
        if before is not None and (classes == before).all():
            break
        before = classes
        for k in np.unique(classes):
            centroids[k] = codes[classes == k].mean(0)
    return centroids


def k_means(codes: np.ndarray, centroids: np.ndarray) -> np.ndarray:
    """Run line 2. Centroid k grows out of the old one, so Q's channels keep their meaning.

    scikit-learn moves a centroid that wins no box onto the box that fits worst.
    """
    from sklearn.cluster import KMeans
    from sklearn.exceptions import ConvergenceWarning
    from threadpoolctl import threadpool_limits

    if len(codes) < len(centroids):
        return centroids
    # More threads would add in a varying order, and a resumed run would no longer be exact.
    with threadpool_limits(1), warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)  # fewer distinct codes than classes
        fitted = KMeans(len(centroids), init=centroids, n_init=1, max_iter=_ROUNDS, random_state=0)
        return fitted.fit(codes.astype(np.float32)).cluster_centers_


def relevance(
    boxes: Boxes,
    centroids: np.ndarray,
    substitutes: np.ndarray,
    q: Callable[[np.ndarray, np.ndarray], np.ndarray],
    shape: tuple[int, ...],
) -> np.ndarray:
    """Run lines 5–8. Score(i) = Σ |Q(φ(s), a) − Q(φ₋ᵢ(s), a)|, with `substitutes[i]` as centroid i.

    `q(grids, states)` is Q for the sampled action of each state. `shape` is (states, L, L, K).
    The boxes are the same in φ and φ₋ᵢ, and Q is asked again only where the grid has changed.
    """

    def abstract(table: np.ndarray) -> np.ndarray:
        grids = np.zeros(shape, bool)
        grids[*boxes.places.T, table.argmin(1)] = True
        return grids

    table, to_substitutes = distances(boxes.codes, centroids), distances(boxes.codes, substitutes)
    grids = abstract(table)
    values = q(grids, np.arange(len(grids)))
    scores = np.zeros(len(centroids))
    for i in range(len(centroids)):
        swapped = table.copy()
        swapped[:, i] = to_substitutes[:, i]
        without = abstract(swapped)
        changed = np.flatnonzero((without != grids).any((1, 2, 3)))
        if len(changed):
            scores[i] = np.abs(values[changed] - q(without[changed], changed)).sum()
    return scores


def threshold(scores: np.ndarray) -> float:
    """Give Score(argmax tᵢ/tᵢ₊₁), where tᵢ tests the i-th highest score against those below it.

    A tail needs two scores to have a variance, so with fewer than four classes there is no ratio,
    and all stay. Above a tail without variance t is ∞, or 0 for a tie. x/0 is ∞, and 0/0 and
    ∞/∞ are 0. Of equal ratios the last wins, which keeps more classes.
    """
    ranked = np.sort(scores)[::-1].astype(float)
    if len(ranked) < 4:
        return float(ranked[-1])
    t = np.array([_t_value(ranked[i], ranked[i + 1 :]) for i in range(len(ranked) - 2)])
    with np.errstate(divide="ignore", invalid="ignore"):
        ratios = np.nan_to_num(t[:-1] / t[1:], nan=0, posinf=np.inf)
    if not ratios.any():
        return float(ranked[-1])
    return float(ranked[np.flatnonzero(ratios == ratios.max())[-1]])


def _t_value(score: float, tail: np.ndarray) -> float:
    if tail[0] == tail[-1]:
        return np.inf if score > tail[0] else 0.0
    return float((score - tail.mean()) / tail.std(ddof=1) * np.sqrt(len(tail)))


def anywhere(count: int, size: int, rng: np.random.Generator) -> np.ndarray:
    """Draw random(ℝᵖ): points that are uniform in the space of codes."""
    return rng.uniform(0, 255, (count, size)).astype(np.float32)


def explore(
    codes: np.ndarray, centroids: np.ndarray, kept: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """Run lines 10–11: each centroid that is not `kept` moves to a random box, to win some.

    As in greedy k-means++, it takes the one of several boxes that most lowers the k-means error.
    That finds crowds that have no centroid yet, where a single draw often finds a stray.
    """
    centroids = centroids.copy()
    nearest = distances(codes, centroids[kept]).min(1, initial=255**2 * codes.shape[1])
    for k in np.flatnonzero(~kept):
        weights = nearest.astype(float)
        if not weights.any():  # every box has a centroid on it
            break
        drawn = codes[rng.choice(len(codes), _DRAWS, p=weights / weights.sum())].astype(np.float32)
        errors = np.minimum(nearest[:, None], distances(codes, drawn))
        best = errors.sum(0, float).argmin()
        centroids[k], nearest = drawn[best], errors[:, best]
    return centroids
