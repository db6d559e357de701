"""A finder is a model with a tracker of its own, whose statistics it merges after each frame."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice

import numpy as np

from spriterl.core.interfaces import RandomStep
from spriterl.perception.finder.colours import NativeImage
from spriterl.perception.finder.ends import find_long_ink, set_apart
from spriterl.perception.finder.families import find_families
from spriterl.perception.finder.foreground import ForegroundExtractor
from spriterl.perception.finder.inks import RGB_INKS
from spriterl.perception.finder.islands import solid_runs
from spriterl.perception.finder.model import FinderModel
from spriterl.perception.finder.picture_profile import PictureProfile
from spriterl.perception.finder.scenes import Scenes, find_background
from spriterl.perception.finder.tracker import Tracker

_HELD_BYTES = 120_000_000  # of pictures, while fitting
_FAMILY_PICTURES = 400
_FEWEST = 100  # pictures that kinds need to settle; a shorter play is gone through several times
_FIRST_STATISTICS = ("places", "frames", "looks", "marks")  # what the first kinds rely on


class Finder:
    """The finder learns while its tracker is collecting."""

    def __init__(self, model: FinderModel, learning: bool = True) -> None:
        self.model, self.tracker = model, Tracker(model, learning)

    def fit(
        self, play: Iterable[RandomStep], solids: bool = False
    ) -> Iterator[tuple[RandomStep, np.ndarray]]:
        """Learn from play, and yield each step with its detections.

        `solids` makes objects of ledges and pipes, for a learner that sees no scenery.
        """
        model, tracker = self.model, self.tracker
        pictures = (step._replace(view=model.lens.picture(step.view).copy()) for step in play)
        held = list(islice(pictures, _HELD_BYTES // int(np.prod(model.lens.shape))))
        model.scenes = Scenes([find_background([step.view for step in held])])
        self._profile(held, solids)
        every = -(-len(held) // _FAMILY_PICTURES)
        runs = list(islice(self._foregrounds(held), 0, None, every))
        model.families = find_families(runs, model.lens.shape)
        if model.profile.long_ink >= 0:
            set_apart(model.families)
        if len(model.profile.solids):
            self._add_solid_families(held[::every])
        rehearsal = held * -(-_FEWEST // len(held))
        for step in rehearsal:
            if step.first:
                tracker.reset()
            tracker.look(step.view)
            model.merge({k: a for k, a in tracker.statistics().items() if k in _FIRST_STATISTICS})
        for step in rehearsal:  # so that kinds have settled in what is yielded below
            self._look(step.view, step.first)
        moves = 0
        for number, step in enumerate(chain(held, pictures), 1):
            yield step, self._look(step.view, step.first)
            moves += tracker.extractor.camera != (0, 0) and not tracker.extractor.still
            model.profile.note_moves(moves, max(number, len(held)), model.lens.shape[2] == 3)
        tracker.reset()

    def _profile(self, held: Sequence[RandomStep], solids: bool) -> None:
        model, starts = self.model, [n for n, step in enumerate(held) if step.first]
        background = self.tracker.extractor.background
        model.profile = PictureProfile.of([step.view for step in held], starts, background, solids)
        foregrounds = list(self._foregrounds(held[:_FAMILY_PICTURES]))
        model.profile.long_ink = find_long_ink(foregrounds, model.lens.shape)

    def _add_solid_families(self, steps: Sequence[RandomStep]) -> None:
        """They are found apart, or a player that stands on a ledge would be taken for its trim."""
        model, profile = self.model, self.model.profile
        images = (NativeImage.of(step.view, profile.grain) for step in steps)
        runs = [solid_runs(image.codes, profile.solids, profile.grain) for image in images]
        own = slice(RGB_INKS, 2 * RGB_INKS)
        model.families[own] = find_families(runs, model.lens.shape)[own]

    def _foregrounds(self, held: Sequence[RandomStep]) -> Iterator[np.ndarray]:
        for number, step in enumerate(held):
            if step.first or number == 0:
                extractor = ForegroundExtractor(self.model)
            yield extractor.runs(step.view).copy()

    def find(self, frame: np.ndarray) -> np.ndarray:
        """Return the detections of the game's next frame, which are valid until the one after."""
        return self._look(self.model.lens.picture(frame), False)

    def _look(self, picture: np.ndarray, first: bool) -> np.ndarray:
        if first:
            self.tracker.reset()
        detections = self.tracker.look(picture)
        if self.tracker.collecting:
            self.model.merge(self.tracker.statistics())
        return detections
