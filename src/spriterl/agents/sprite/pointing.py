"""An action that points is a verb at a place, such as a click on a tile or a shot at a spot.

Its value comes from what lies around the place, by weights that all places share.
"""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from spriterl.core.lattice import Lattice
from spriterl.core.state import State, copied

_FEWEST_PLACES = 10  # with fewer, each is learned as an action of its own
_MOST_PLACES = 1023
_VERB_WEIGHT = 4  # in a random action, a verb that points counts as this many keys
_AT = re.compile(r"@ *(\d+) *, *(\d+)")


class Pointing(NamedTuple):
    """Kernels take the actions as these arrays."""

    verbs: np.ndarray
    """Each action has one. They are numbered from 0."""
    targets: np.ndarray
    """This is each action's row of `places`, or -1."""
    places: np.ndarray
    """This is (places, 2): x and y in the picture, row by row."""

    @property
    def is_line(self) -> bool:
        """Tell if the places form one row or one column."""
        return bool((self.places == self.places[0]).all(0).any())

    def chances(self) -> list[float]:
        """Give each action's chance in exploring. Uniform draws would hardly ever press a key."""
        weights = np.minimum(_VERB_WEIGHT / np.bincount(self.verbs)[self.verbs], 1)
        return list(weights / weights.sum())


class Places:
    """This is shared by an encoder's forks. Without `pointing`, no action points."""

    def __init__(self) -> None:
        self.pointing: Pointing | None = None

    def fit(self, names: Sequence[str], scale: float) -> None:
        """An action points if its name has "@X,Y". `scale` is those pixels to one of ours."""
        spots = [(int(at[2]), int(at[1])) if at else None for at in map(_AT.search, names)]
        places = {spot: n for n, spot in enumerate(sorted(set(filter(None, spots))))}
        if _FEWEST_PLACES <= len(places) <= _MOST_PLACES:
            words = [_AT.sub("@", name) for name in names]
            verbs = {word: n for n, word in enumerate(dict.fromkeys(words))}
            self.pointing = Pointing(
                np.array([verbs[word] for word in words]),
                np.array([places[spot] if spot else -1 for spot in spots]),
                np.array([(x, y) for y, x in places]) / scale,
            )

    def lattice(self, found: Lattice) -> Lattice | None:
        """Where actions point, a board counts only if they point at its tiles."""
        if not self.pointing:
            return found
        xs, ys = (np.unique(self.pointing.places[:, axis]) for axis in (0, 1))
        pitch = float(np.ptp(xs) + np.ptp(ys)) / (len(xs) + len(ys) - 2)
        if len(xs) * len(ys) != len(self.pointing.places) or abs(pitch / found.pitch - 1) > 0.05:
            return None
        return Lattice(xs.item(0) - pitch / 2, ys.item(0) - pitch / 2, pitch, len(xs), len(ys))

    def state(self) -> State:
        return self.pointing._asdict() if self.pointing else {}

    def restore(self, state: State) -> None:
        if state:
            self.pointing = Pointing(**copied(state))
