"""The player of revision 1: the kinds whose moves depend on the actions of random play."""

import numpy as np

from spriterl.core.kernels import leaf
from spriterl.perception.finder.detections import MAX_KINDS, UNKNOWN

_MOVES = 9  # the signs of a move, across and down
_SURE = 5.0  # standard deviations above chance
_PEER = 0.25  # of the best kind's evidence


class ControlTest:
    """A G-test of independence, between the action and each of a kind's velocity and its change."""

    def __init__(self) -> None:
        self._rows: list[tuple[int, ...]] = []
        self._velocities: dict[int, tuple[float, float]] = {}

    def add(self, things: np.ndarray, action: int | None) -> None:
        """The things that `action` led to."""
        seen = things[(things["missed"] == 0) & (things["age"] > 1)]
        order = np.lexsort((seen["track"], -seen["travelled"]))
        rows = seen[order][["track", "kind", "dx", "dy"]].tolist()
        witnesses = {row[1]: row for row in reversed(rows)}  # a crowd moves as one
        for track, kind, dx, dy in witnesses.values() if action is not None else ():
            old_dx, old_dy = self._velocities.get(track, (dx, dy))
            self._rows.append((kind, action or 0, _move(dx, dy), _move(dx - old_dx, dy - old_dy)))
        self._velocities = {track: (dx, dy) for track, _, dx, dy in rows}

    def evidence(self) -> np.ndarray:
        """(MAX_KINDS,) float32: how sure it is of each kind, and 0 where that is not enough."""
        scores = np.zeros(MAX_KINDS, np.float32)
        rows = np.array(self._rows, np.int64).reshape(-1, 4)
        for kind in np.setdiff1d(rows[:, 0], UNKNOWN):
            _, actions, *moves = rows[rows[:, 0] == kind].T
            scores[kind] = max(_dependence(actions, move) for move in moves)
        return np.where(scores > max(_SURE, _PEER * scores.max()), scores, 0)


@leaf
def likeliest(things: np.ndarray, track: int, control: np.ndarray) -> int:
    """The player's index, or -1. It stays so while it is tracked, unless a likelier one shows."""
    best, best_score = -1, 0.0
    for i in range(len(things)):
        thing = things[i]
        score = control[thing.kind] * (1 + thing.travelled) * (0.5 if thing.missed else 1)
        if thing.track == track:
            score = 1.5 * score + 1
        if score > best_score:
            best, best_score = i, score
    return best


def _move(dx: float, dy: float) -> int:
    return 4 + (dx > 0) - (dx < 0) + 3 * ((dy > 0) - (dy < 0))


def _dependence(actions: np.ndarray, moves: np.ndarray) -> float:
    """G's excess over its mean under independence, in standard deviations."""
    counts = np.zeros((actions.max() + 1, _MOVES))
    np.add.at(counts, (actions, moves), 1)
    expected = np.outer(counts.sum(1), counts.sum(0)) / counts.sum()
    g = 2 * (counts[counts > 0] * np.log(counts[counts > 0] / expected[counts > 0])).sum()
    freedom = (counts.any(1).sum() - 1) * (counts.any(0).sum() - 1)
    return float((g - freedom) / np.sqrt(2 * freedom)) if freedom else 0.0
