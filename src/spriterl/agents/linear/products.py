"""Products of binary features: on when both of their factors are."""

import math

import numpy as np

from spriterl.core.kernels import kernel


def pair_count(features: int) -> int:
    """How many pairs of two different features there are."""
    return features * (features - 1) // 2


def pair_of(number: int) -> tuple[int, int]:
    """The features a < b of the pair with this number, which is b (b - 1) / 2 + a."""
    b = (1 + math.isqrt(1 + 8 * number)) // 2
    return number - pair_count(b), b


@kernel
def with_pairs(ids: np.ndarray, start: int) -> np.ndarray:
    """`ids`, which are sorted, and then `start` + the number of each pair of them."""
    n = len(ids)
    out = np.empty(n + n * (n - 1) // 2, np.int64)
    out[:n] = ids
    for j in range(1, len(ids)):
        first = start + ids[j] * (ids[j] - 1) // 2
        for i in range(j):
            out[np.uint64(n + i)] = first + ids[i]
        n += j
    return out


def with_cross(ids: np.ndarray, features: int, value: int) -> np.ndarray:
    """`ids`, and then their products with the one-hot feature `value`, in a copy of their range."""
    return np.concatenate((ids, ids + (1 + value) * features))
