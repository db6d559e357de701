"""A watch looks for lost lives in one game, and keeps what the counter is learned from."""

import numpy as np

from spriterl.core.state import State, pack, unpack
from spriterl.perception.lives.counter import BUSY, Key, LifeCounter, LostGame
from spriterl.perception.lives.strips import CHANGE_FIELDS, Strips, strip_numbers

_MOST_CHANGES = 200_000  # in an episode that teaches the counter
_SHORTEST_LIFE = 15  # steps
_SHORTEST_GAIN = 40  # steps for which an extra life shows. A passing sprite leaves sooner.
_MOST_GAINS = 16
_WIN = 8  # steps before the end, in which a reward marks a win


class LifeWatch:
    """A watch serves one episode."""

    def __init__(self, counter: LifeCounter, shape: tuple[int, ...]) -> None:
        self._counter, self._strips = counter, Strips(shape)
        self._changes, self._noted = [np.zeros((0, CHANGE_FIELDS), np.int32)], 0
        self._rewarded: list[int] = []
        self._last_loss, self._last_win = 0, -_WIN
        self._gains: list[tuple[int, list[Key]]] = []  # each one's step, and what undoes it

    def lost(self, picture: np.ndarray, reward: float) -> bool:
        """See the next step, and tell whether the counter has just gone down."""
        counter = self._counter
        if not counter.learning and not counter.losses:
            return False
        changes = self._strips.changes(picture, None if counter.learning else counter.rows)
        if counter.learning and self._noted <= _MOST_CHANGES:
            self._changes.append(changes)
            self._noted += len(changes) + 1
            self._rewarded += [self._strips.step] if reward else []
            self._last_win = self._strips.step if reward > 0 else self._last_win
        if not len(changes) or not counter.losses:
            return False
        keys = {
            (row, column, before, after)
            for _, row, column, before, after in changes.tolist()
            if row in counter.rows and column in counter.columns
        }
        if not keys or not self._is_loss(keys):
            return False
        lived, self._last_loss = self._strips.step - self._last_loss, self._strips.step
        return lived >= _SHORTEST_LIFE

    def _is_loss(self, keys: set[Key]) -> bool:
        """A loss is a known one, or else undoes what may have been the gain of an extra life."""
        losses, step = self._counter.losses, self._strips.step
        if any(2 * len(keys & loss) > len(loss) for loss in losses):
            return True
        for n, (gained, undoing) in enumerate(self._gains):
            if keys == set(undoing):
                del self._gains[n]
                return step - gained >= _SHORTEST_GAIN
        undoing = sorted((row, column, after, before) for row, column, before, after in keys)
        sizes = [len(loss) for loss in losses]
        if min(sizes) <= 2 * len(keys) <= 4 * max(sizes):
            self._gains = [*self._gains[1 - _MOST_GAINS :], (step, undoing)]
        return False

    def lost_game(self) -> LostGame | None:
        """Give an episode that has terminated as evidence, unless it is a win or none is needed."""
        steps = self._strips.step
        won = steps - self._last_win < _WIN
        if not self._counter.learning or won or self._noted > _MOST_CHANGES:
            return None
        changes = np.concatenate(self._changes)
        strips = strip_numbers(changes)
        order = np.argsort(strips, kind="stable")
        rank = np.arange(len(order)) - np.searchsorted(strips[order], strips[order])
        return LostGame(changes[order[rank < BUSY]], np.array(self._rewarded, np.int32), steps)

    def state(self) -> State:
        changes = np.concatenate(self._changes).ravel()
        rest = pack([self._noted, self._rewarded, self._last_loss, self._last_win, self._gains])
        return self._strips.state() | {"changes": changes, "rest": rest}

    def restore(self, state: State) -> None:
        self._strips.restore(state)
        self._changes = [state["changes"].reshape(-1, CHANGE_FIELDS)]
        self._noted, self._rewarded, self._last_loss, self._last_win, gains = unpack(state["rest"])
        self._gains = [(step, [tuple(key) for key in undoing]) for step, undoing in gains]
