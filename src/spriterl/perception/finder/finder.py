"""A vocabulary with a tracker of its own, from which it learns after each frame."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice

import numpy as np

from spriterl.core.interfaces import RandomStep
from spriterl.perception.finder.ends import find_long_ink, set_apart
from spriterl.perception.finder.families import find_families
from spriterl.perception.finder.foreground import Viewer
from spriterl.perception.finder.model import FinderModel
from spriterl.perception.finder.picture_profile import World
from spriterl.perception.finder.scenes import Scenes, find_background
from spriterl.perception.finder.tracker import Tracker

_HELD_BYTES = 120_000_000  # of pictures, while fitting
_FAMILY_PICTURES = 400
_FEWEST = 100  # pictures that kinds need to settle; a shorter play is gone through several times
_SURVEY = ("places", "frames", "looks", "marks")  # what the first kinds rely on


class Finder:
    """It learns while its tracker is collecting."""

    def __init__(self, vocabulary: FinderModel, learning: bool = True) -> None:
        self.vocabulary, self.tracker = vocabulary, Tracker(vocabulary, learning)

    def fit(self, play: Iterable[RandomStep]) -> Iterator[tuple[RandomStep, np.ndarray]]:
        """Learn from play. As it is iterated, it gives each glimpse with its things."""
        known, tracker = self.vocabulary, self.tracker
        pictures = (g._replace(view=known.lens.picture(g.view).copy()) for g in play)
        held = list(islice(pictures, _HELD_BYTES // int(np.prod(known.lens.shape))))
        known.scenes = Scenes([find_background([glimpse.view for glimpse in held])])
        if known.revision > 1:
            self._survey(held)
        every = -(-len(held) // _FAMILY_PICTURES)
        runs = list(islice(self._foregrounds(held), 0, None, every))
        known.families = find_families(runs, known.lens.shape, known.revision)
        if known.world.long_ink >= 0:
            set_apart(known.families)
        rehearsal = held * -(-_FEWEST // len(held))
        for glimpse in rehearsal:
            if glimpse.first:
                tracker.reset()
            tracker.look(glimpse.view)
            known.merge({name: a for name, a in tracker.statistics().items() if name in _SURVEY})
        for glimpse in rehearsal:  # so that kinds have settled in what is given below
            self._look(glimpse.view, glimpse.first)
        moves = 0
        for number, glimpse in enumerate(chain(held, pictures), 1):
            yield glimpse, self._look(glimpse.view, glimpse.first)
            moves += tracker.camera != (0, 0) and not tracker.still
            known.world.note_moves(moves, max(number, len(held)), known.lens.shape[2] == 3)
        tracker.reset()

    def _survey(self, held: Sequence[RandomStep]) -> None:
        known, starts = self.vocabulary, [n for n, glimpse in enumerate(held) if glimpse.first]
        known.world = World.of([glimpse.view for glimpse in held], starts, self.tracker.background)
        foregrounds = list(self._foregrounds(held[:_FAMILY_PICTURES]))
        known.world.long_ink = find_long_ink(foregrounds, known.lens.shape)

    def _foregrounds(self, held: Sequence[RandomStep]) -> Iterator[np.ndarray]:
        viewer = Viewer(self.vocabulary)
        for glimpse in held:
            if glimpse.first:
                viewer.reset()
            yield viewer.runs(glimpse.view).copy()

    def find(self, frame: np.ndarray) -> np.ndarray:
        """The DETECTION records of the game's next frame, valid until the one after."""
        return self._look(self.vocabulary.lens.picture(frame), False)

    def _look(self, picture: np.ndarray, first: bool) -> np.ndarray:
        if first:
            self.tracker.reset()
        things = self.tracker.look(picture)
        if self.tracker.collecting:
            self.vocabulary.merge(self.tracker.statistics())
        return things
