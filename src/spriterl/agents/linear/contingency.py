"""The pixels that the player controls are learned as in Bellemare, Veness and Bowling 2012.

A pixel is *contingent* when another action would have changed it. Branching the game shows that,
and a logistic model then learns to tell it from the screen alone. Only pixels that differ from the
background are judged, each by six cues: its colour, alone and with each of its band of rows, its
band of columns, whether it has just changed, and which of its neighbours share it, near and far.
"""

import numpy as np

from spriterl.core.kernels import kernel

_BANDS = 64
_NEAR, _FAR = 1, 3  # pixels to the eight neighbours
_STARTS = np.cumsum(np.array([0, 1, _BANDS, _BANDS, 2, 256]))
_PER_COLOUR = int(_STARTS[-1]) + 256
CUES = 128 * _PER_COLOUR
_SAMPLE = 400  # pixels of a labelled screen that are learned from, at most
_STEP = np.array([1, 2, 3, 4, 5, 4, 3, 2, 1], np.float32) / 25  # a move along one axis, in cells
_REGION = np.array([1, 2, 1], np.float32) / 2  # how the object spreads over the cells beside it
_JUMP = 0.05  # the chance that it reappears anywhere
_UNSEEN = 0.01  # the evidence of an empty cell, so that the belief outlasts a blink


def examples(
    screens: np.ndarray, contingent: np.ndarray, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Sample pixels' cues and labels. `screens` are the background, the last and this one."""
    places, cues = _cues(screens[0], screens[1], screens[2])
    chosen = rng.permutation(len(places))[:_SAMPLE]
    return cues[chosen], contingent.ravel()[places[chosen]]


def learn(cues: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Give the weight of each cue, then the intercept. Labels of one kind leave them all zero."""
    from scipy.sparse import csr_array
    from sklearn.linear_model import LogisticRegression
    from threadpoolctl import threadpool_limits

    weights = np.zeros(CUES + 1, np.float32)
    if labels.any() and not labels.all():
        used, columns = np.unique(cues, return_inverse=True)
        starts = np.arange(0, cues.size + 1, cues.shape[1], dtype=np.int32)
        matrix = csr_array((np.ones(cues.size), columns.ravel().astype(np.int32), starts))
        with threadpool_limits(1):  # the order of a sum must not depend on the cores
            model = LogisticRegression(max_iter=1000).fit(matrix, labels)
        weights[used], weights[-1] = model.coef_[0], model.intercept_[0]
    return weights


@kernel
def evidence(
    background: np.ndarray, previous: np.ndarray, screen: np.ndarray, weights: np.ndarray, cell: int
) -> np.ndarray:
    """For each square cell of the screen, sum its pixels' squared probabilities.

    Squaring lets a small object that is surely contingent outweigh a large one that might be.
    """
    height, width = screen.shape
    sums = np.zeros((-(-height // cell), -(-width // cell)), np.float32)
    places, cues = _cues(background, previous, screen)
    for i in range(len(places)):
        logit = weights[-1]
        for k in range(cues.shape[1]):
            logit += weights[cues[i, k]]
        if logit > -5:  # below it, the square is under 0.00005
            y, x = divmod(places[i], width)
            sums[y // cell, x // cell] += (1 + np.exp(-logit)) ** -2
    return sums


@kernel
def _cues(
    background: np.ndarray, previous: np.ndarray, screen: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Give the flat places of the pixels that are not background, and (pixels, 6) cues."""
    height, width = screen.shape
    wide = width + 2 * _FAR
    padded = np.full((height + 2 * _FAR, wide), 255, np.uint8)
    for y in range(height):
        for x in range(width):
            padded[y + _FAR, x + _FAR] = screen[y, x] >> 1
    colours = padded.ravel()
    around = np.array([-wide - 1, -wide, 1 - wide, -1, 1, wide - 1, wide, wide + 1])
    places, cues = np.empty(screen.size, np.int64), np.empty((screen.size, 6), np.uint32)
    n = 0
    for y in range(height):
        for x in range(width):
            if screen[y, x] ^ background[y, x] < 2:
                continue
            here, colour = (y + _FAR) * wide + x + _FAR, screen[y, x] >> 1
            near = far = 0
            for k in range(8):
                near |= (colours[np.uint64(here + _NEAR * around[k])] == colour) << k
                far |= (colours[np.uint64(here + _FAR * around[k])] == colour) << k
            first = colour * _PER_COLOUR
            cues[n, 0] = first
            cues[n, 1] = first + _STARTS[1] + y * _BANDS // height
            cues[n, 2] = first + _STARTS[2] + x * _BANDS // width
            cues[n, 3] = first + _STARTS[3] + (previous[y, x] >> 1 != colour)
            cues[n, 4] = first + _STARTS[4] + near
            cues[n, 5] = first + _STARTS[5] + far
            places[n] = y * width + x
            n += 1
    return places[:n], cues[:n]


class BayesFilter:
    """The filter tracks the place of the contingent object, on a grid of cells."""

    def __init__(self) -> None:
        self.belief: np.ndarray | None = None

    def update(self, evidence: np.ndarray) -> tuple[int, int]:
        """Let the object move, and weigh the (rows, columns) evidence. Returns the best cell."""
        if self.belief is None:
            self.belief = np.full_like(evidence, 1 / evidence.size)
        self.belief = _update(self.belief, evidence)
        return divmod(int(self.belief.argmax()), evidence.shape[1])


@kernel
def _update(belief: np.ndarray, evidence: np.ndarray) -> np.ndarray:
    prior = np.float32(1 - _JUMP) * _spread(belief, _STEP) + np.float32(_JUMP / belief.size)
    posterior = prior * (_spread(evidence, _REGION) + np.float32(_UNSEEN))
    return posterior / posterior.sum()


@kernel
def _spread(grid: np.ndarray, taps: np.ndarray) -> np.ndarray:
    """Give the grid convolved with a symmetric kernel along both axes, with zeros outside it."""
    (rows, columns), radius = grid.shape, len(taps) // 2
    padded = np.zeros((rows + 2 * radius, columns + 2 * radius), np.float32)
    padded[radius : radius + rows, radius : radius + columns] = grid
    across = np.zeros((rows + 2 * radius, columns), np.float32)
    spread = np.zeros((rows, columns), np.float32)
    for k in range(len(taps)):
        for y in range(radius, radius + rows):
            for x in range(columns):
                across[y, x] += taps[k] * padded[y, x + k]
    for k in range(len(taps)):
        for y in range(rows):
            for x in range(columns):
                spread[y, x] += taps[k] * across[y + k, x]
    return spread
