"""From the pictures of one episode to their foregrounds, and the camera's moves."""

import numpy as np

from spriterl.core.state import State
from spriterl.perception.finder.camera import shift
from spriterl.perception.finder.cell_grid import cell_runs
from spriterl.perception.finder.colours import LIVELY, Sketch, standing_out, survey
from spriterl.perception.finder.ends import mark_ends
from spriterl.perception.finder.model import FinderModel
from spriterl.perception.finder.scenes import BACKGROUND, differ, foreground, nearest, pixels_of

_NOTHING = np.zeros((0, 0), np.uint16)
_EVERY = 48  # pictures between two surveys
_FLOOD = 0.03  # of the picture: so much more foreground than usual calls for a closer look
_CLUTTER = 0.02  # of a new, still view: if more stands out, it is the furniture
_DOOR = 0.07  # of the picture changes at once: this may be another room
_CUT = 0.25  # of the picture


class Viewer:
    """A stored background serves while the picture fits it and the camera has not left it."""

    def __init__(self, vocabulary: FinderModel) -> None:
        self.vocabulary = vocabulary
        self.reset()

    def reset(self) -> None:
        self.scene, self.still = 0, True
        """The nearest stored scene, and whether the picture fits it."""
        self.unfamiliar = False
        """Whether much has stood out ever since a sudden change."""
        self.camera = self.travel = (0, 0)
        """How far the view moved over the world: in this step, and since the start or a cut."""
        self.picture = self.background
        self._verdicts = self.vocabulary.world.verdicts.copy()
        self._behind = _NOTHING
        self._sketch: Sketch | None = None  # the last picture's, if it was drawn
        self._times, self._clock = np.zeros((0, 0, 2), np.int32), np.zeros(2, np.int64)
        self._seen = self._due = 0  # pictures so far, and their number at the next survey
        self._usual = self._surveyed = 0  # foreground pixels: in the scene, and after that survey

    @property
    def background(self) -> np.ndarray:
        background: np.ndarray = self.vocabulary.scenes.layers[self.scene, BACKGROUND]
        return background

    def runs(self, picture: np.ndarray) -> np.ndarray:
        """The next picture's foreground, as rows of ink, y, left and right."""
        known, world = self.vocabulary, self.vocabulary.world
        if known.revision == 1:
            runs, self.scene, strange = foreground(picture, known.scenes.layers, self.scene)
            self.picture, self.still = picture, not strange
            return runs
        if len(world.colours):
            runs = cell_runs(picture, world.grain, world.colours)
        else:
            runs = self._foreground(picture)
        self.picture, self._seen = picture.copy(), self._seen + 1
        if world.long_ink < 0:
            return runs
        if not self._times.size:
            self._times = np.full((*picture.shape[:2], 2), -1, np.int32)
        return mark_ends(runs, world.long_ink, self._times, self._clock)

    def _foreground(self, picture: np.ndarray) -> np.ndarray:
        world = self.vocabulary.world
        was_still, before, self._sketch, self.camera = self.still, self._sketch, None, (0, 0)
        fits, cut = False, not self._seen
        if not world.roams:
            runs, pixels, fits = self._in_scene(picture)
            calm = cut or pixels <= self._usual + _FLOOD * picture[..., 0].size
            if fits and (calm or picture.shape[2] == 1):  # a palette's colours tell too little
                return self._stay(runs, pixels)
        self._sketch = Sketch.of(picture, world.grain)
        if self._seen:
            tones = (before or Sketch.of(self.picture, world.grain)).tones
            dx, dy, cut = shift(*self._sketch, tones, self._verdicts)
            self.camera = dx, dy = dx * world.grain, dy * world.grain
            self.travel = (0, 0) if cut else (self.travel[0] + dx, self.travel[1] + dy)
        if fits and self.travel == self.camera == (0, 0):
            return self._stay(runs, pixels)
        self.still = False
        return self._by_colour(picture, self._sketch.codes, cut or was_still)

    def _in_scene(self, picture: np.ndarray) -> tuple[np.ndarray, int, bool]:
        """The runs, their pixels, and whether the scene fits. Rooms may differ by a few walls."""
        layers, area = self.vocabulary.scenes.layers, picture[..., 0].size
        runs, self.scene, strange = foreground(picture, layers, self.scene)
        pixels = pixels_of(runs)
        self.unfamiliar = pixels > _FLOOD * area and (
            self.unfamiliar or differ(picture, self.picture, _DOOR)
        )
        if self.unfamiliar and (scene := nearest(picture, layers)[0]) != self.scene:
            runs, self.scene, strange = foreground(picture, layers, scene)
            pixels = pixels_of(runs)
        self.unfamiliar &= self._seen > 0  # an episode starts with all that play will clear away
        return runs, pixels, not strange

    def _stay(self, runs: np.ndarray, pixels: int) -> np.ndarray:
        self.still, self.travel = True, (0, 0)
        self._usual += (pixels - self._usual) // (16 if self._seen else 1)
        return runs

    def _by_colour(self, picture: np.ndarray, codes: np.ndarray, new: bool) -> np.ndarray:
        """`new` is for the first picture of a place."""
        world, verdicts = self.vocabulary.world, self._verdicts
        if world.varied and self.travel != (0, 0):
            self._behind = _NOTHING
        if not new:
            runs, pixels = standing_out(picture, codes, verdicts, self._behind)
            new = pixels > max(_CUT * codes.size, 2 * self._surveyed)
            due = self._seen >= self._due or pixels > self._surveyed + _FLOOD * codes.size
            if not (new or (due and (world.scrolls or not world.varied))):
                return runs
        if new:
            verdicts[:] = world.verdicts  # or a white flash would hide a white sprite
        survey(codes, picture.shape[2] == 3, verdicts)
        if new and not world.roams:
            self._behind = Sketch.of(self.background, world.grain).codes
        elif new and not world.scrolls:
            unknown = ((verdicts <= 0) & (verdicts != LIVELY))[codes]
            self._behind = codes.copy() if unknown.mean() > _CLUTTER else _NOTHING
        runs, self._surveyed = standing_out(picture, codes, verdicts, self._behind)
        self._due = self._seen + _EVERY
        return runs

    def state(self) -> State:
        state = {"scene": np.array([self.scene])}
        if self.vocabulary.revision == 1:
            return state
        counts = (self._seen, self._due, self._usual, self._surveyed)
        return state | {
            "view": np.array([self.still, self.unfamiliar, *self.camera, *self.travel, *counts]),
            "picture": self.picture,
            "verdicts": self._verdicts,
            "behind": self._behind,
            "times": self._times,
            "clock": self._clock,
        }

    def restore(self, state: State) -> None:
        self.reset()
        self.scene = state["scene"].item()
        if self.vocabulary.revision == 1:
            return
        still, unfamiliar, dx, dy, x, y, *counts = state["view"].tolist()
        self.still, self.camera, self.travel = bool(still), (dx, dy), (x, y)
        self.unfamiliar = bool(unfamiliar)
        self._seen, self._due, self._usual, self._surveyed = counts
        self.picture, self._verdicts, self._behind, self._times, self._clock = (
            state[name].copy() for name in ("picture", "verdicts", "behind", "times", "clock")
        )
