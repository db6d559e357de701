"""A picture is read as strips of eight pixels in a row, and each lasting change of one is noted.

A strip's pattern has a bit for each pixel that differs from the one on its left. So it stays the
same when a new level brings new colours.
"""

import numpy as np

from spriterl.core.kernels import kernel
from spriterl.core.state import State

CHANGE_FIELDS = 5  # the step, the strip's row and column, and its patterns before and after
ROW, COLUMN = 1, 2
LASTING = 3  # steps for which a pattern must hold
_MOST_ROWS = 128  # that are read, evenly spaced
_SHOWN, _AGE, _SETTLED = range(3)


def strip_numbers(changes: np.ndarray) -> np.ndarray:
    """Give each change one number for its row and column."""
    return changes[:, ROW] << 16 | changes[:, COLUMN]


class Strips:
    """This follows the strips through one episode."""

    def __init__(self, shape: tuple[int, ...]) -> None:
        self._stride = -(-shape[0] // _MOST_ROWS)
        self._strips = np.full((shape[0] // self._stride, shape[1] // 8, 3), -1, np.int16)
        self.step = 0

    def changes(self, picture: np.ndarray, rows: range | None = None) -> np.ndarray:
        """Give the changes that have just proved to last, in these rows of strips or in all."""
        top, bottom = (0, len(self._strips)) if rows is None else (rows.start, rows.stop)
        pixels = picture.reshape(len(picture), -1)
        channels = pixels.shape[1] // picture.shape[1]
        self.step += 1
        return _changes(pixels, channels, self._stride, top, bottom, self._strips, self.step)

    def state(self) -> State:
        return {"strips": self._strips, "step": np.array([self.step])}

    def restore(self, state: State) -> None:
        self._strips[:], self.step = state["strips"], state["step"].item()


@kernel
def _changes(
    pixels: np.ndarray,
    channels: int,
    stride: int,
    top: int,
    bottom: int,
    strips: np.ndarray,
    step: int,
) -> np.ndarray:
    found, n = np.empty(((bottom - top) * strips.shape[1], CHANGE_FIELDS), np.int32), 0
    edges = np.zeros(pixels.shape[1], np.uint8)
    for row in range(top, bottom):
        line = pixels[row * stride + stride // 2]
        for i in range(len(line) - channels):
            edges[np.uint64(i + channels)] = line[np.uint64(i + channels)] != line[np.uint64(i)]
        for column in range(strips.shape[1]):
            pattern = 0
            for channel in range(channels):
                for bit in range(8):
                    pattern |= edges[np.uint64((8 * column + bit) * channels + channel)] << bit
            age = strips[row, column, _AGE] if strips[row, column, _SHOWN] == pattern else 0
            strips[row, column, _SHOWN] = pattern
            strips[row, column, _AGE] = min(age, LASTING) + 1
            before = strips[row, column, _SETTLED]
            if age + 1 != LASTING or before == pattern:
                continue
            strips[row, column, _SETTLED] = pattern
            if before >= 0:
                found[n, 0], found[n, 1], found[n, 2] = step, row, column
                found[n, 3], found[n, 4] = before, pattern
                n += 1
    return found[:n].copy()
