"""A vocabulary with a tracker of its own, from which it learns after each frame."""

from collections.abc import Iterable, Iterator
from itertools import chain, islice

import numpy as np

from spriterl.core.protocols import Glimpse
from spriterl.sprite.finder.families import find_families
from spriterl.sprite.finder.scenes import Scenes, find_background, foreground
from spriterl.sprite.finder.tracker import Tracker
from spriterl.sprite.finder.vocabulary import Vocabulary

_HELD_BYTES = 120_000_000  # of pictures, while fitting
_FAMILY_PICTURES = 400
_FEWEST = 100  # pictures that kinds need to settle; a shorter play is gone through several times
_SURVEY = ("places", "frames", "looks", "marks")  # what the first kinds rely on


class Finder:
    """It learns while its tracker is noting."""

    def __init__(self, vocabulary: Vocabulary, learning: bool = True) -> None:
        self.vocabulary, self.tracker = vocabulary, Tracker(vocabulary, learning)

    def fit(self, play: Iterable[Glimpse]) -> Iterator[tuple[Glimpse, np.ndarray]]:
        """Learn from play. As it is iterated, it gives each glimpse with its things."""
        known, tracker = self.vocabulary, self.tracker
        pictures = (g._replace(view=known.lens.picture(g.view).copy()) for g in play)
        held = list(islice(pictures, _HELD_BYTES // int(np.prod(known.lens.shape))))
        known.scenes = Scenes([find_background([glimpse.view for glimpse in held])])
        sample = held[:: -(-len(held) // _FAMILY_PICTURES)]
        runs = [foreground(glimpse.view, known.scenes.layers, 0)[0].copy() for glimpse in sample]
        known.families = find_families(runs, known.lens.shape)
        rehearsal = held * -(-_FEWEST // len(held))
        for glimpse in rehearsal:
            if glimpse.first:
                tracker.reset()
            tracker.look(glimpse.view)
            known.learn({name: a for name, a in tracker.lesson().items() if name in _SURVEY})
        for glimpse in rehearsal:  # so that kinds have settled in what is given below
            self._look(glimpse.view, glimpse.first)
        for glimpse in chain(held, pictures):
            yield glimpse, self._look(glimpse.view, glimpse.first)
        tracker.reset()

    def find(self, frame: np.ndarray) -> np.ndarray:
        """The THING records of the game's next frame, valid until the one after."""
        return self._look(self.vocabulary.lens.picture(frame), False)

    def _look(self, picture: np.ndarray, first: bool) -> np.ndarray:
        if first:
            self.tracker.reset()
        things = self.tracker.look(picture)
        if self.tracker.noting:
            self.vocabulary.learn(self.tracker.lesson())
        return things
