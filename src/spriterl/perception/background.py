"""The linear agents' background is each pixel's most frequent colour."""

from collections.abc import Iterable

import numpy as np

from spriterl.core.kernels import kernel


def most_frequent(screens: Iterable[np.ndarray], shape: tuple[int, ...]) -> np.ndarray:
    """Return the background of (H, W) palette screens. A tie goes to the lower byte."""
    counts = np.zeros((128, *shape), np.uint32)
    for screen in screens:
        _count(counts, screen)
    return (2 * counts.argmax(axis=0)).astype(np.uint8)


@kernel
def _count(counts: np.ndarray, screen: np.ndarray) -> None:
    for y in range(screen.shape[0]):
        for x in range(screen.shape[1]):
            counts[screen[y, x] >> 1, y, x] += 1
