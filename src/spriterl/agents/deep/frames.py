"""The picture encoders take a sample of frames from random play, and its background."""

from collections.abc import Iterable

import numpy as np

from spriterl.core.interfaces import RandomStep


def sample_frames(play: Iterable[RandomStep], most: int) -> np.ndarray:
    """Take at most `most` frames, evenly spaced, from play of unknown length."""
    frames: list[np.ndarray] = []
    gap = 1
    for number, step in enumerate(play):
        if number % gap == 0:
            frames.append(step.view.copy())
        if len(frames) > most:
            frames, gap = frames[::2], gap * 2
    return np.array(frames)


def median_frame(frames: np.ndarray) -> np.ndarray:
    """Give each pixel's median over about a hundred of the frames."""
    spread = frames[:: max(len(frames) // 100, 1)]
    return np.partition(spread, len(spread) // 2, axis=0)[len(spread) // 2].copy()
