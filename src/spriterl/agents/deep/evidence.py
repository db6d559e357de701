"""Algorithm 2's relevance is tested here on steps that Q has not learned from.

Q comes to depend on every class that is often in sight, by fitting noise. So a class is taken from
another step, and the test asks whether Q then foretells the return any worse.
"""

from collections.abc import Callable

import numpy as np

_BLOCK = 25  # steps in a row, whose errors are not independent
_ERRORS = 2  # standard errors, to either side of a share
_FALSE, _TRUE = 0.25, 0.5  # shares, below which an effect is mostly false, and above mostly true


def gather(
    grids: np.ndarray,
    returns: np.ndarray,
    shown: np.ndarray,
    q: Callable[[np.ndarray, np.ndarray], np.ndarray],
    rng: np.random.Generator,
) -> np.ndarray:
    """Give (3, K) sums that add up over samples: ΔQ², the rise in squared error, and its variance.

    `grids` are in the order of play, and have all classes. Q sees those that are `shown`, and the
    one that is being tested. `q` is as for `relevance`.
    """
    sums = np.zeros((3, len(shown)))
    seen = grids * shown
    values = q(seen, np.arange(len(grids)))
    for k in range(len(shown)):
        other = rng.permutation(grids[..., k])
        changed = np.flatnonzero((other != grids[..., k]).any((1, 2)))
        if not len(changed):
            continue
        tried = seen[changed]
        tried[..., k] = grids[changed, ..., k]
        real = values[changed] if shown[k] else q(tried, changed)
        tried[..., k] = other[changed]
        swapped = q(tried, changed)
        rises = (returns[changed] - swapped) ** 2 - (returns[changed] - real) ** 2
        blocks = np.bincount(changed // _BLOCK, rises)
        sums[:, k] = ((real - swapped) ** 2).sum(), rises.sum(), len(blocks) * blocks.var()
    return sums


def shares(sums: np.ndarray) -> np.ndarray:
    """Say how much of each class's effect on Q comes true: 0 for noise, and 1 if Q is right."""
    return sums[1] / np.maximum(sums[0], 1e-12)


def kept(sums: np.ndarray) -> np.ndarray:
    """Keep all but those whose effect is surely mostly false, once one is surely mostly true."""
    margins = _ERRORS * np.sqrt(sums[2]) / np.maximum(sums[0], 1e-12)
    false = (shares(sums) + margins < _FALSE) & (shares(sums) < margins)
    return ~(false & (shares(sums) - margins > _TRUE).any())
