"""An extractor takes the foreground from each picture of an episode, and follows the camera."""

from functools import cached_property

import numpy as np

from spriterl.core.state import State
from spriterl.perception.blobs import IGNORED
from spriterl.perception.finder import scenes
from spriterl.perception.finder.camera import shift
from spriterl.perception.finder.cell_grid import cell_runs
from spriterl.perception.finder.colours import LIVELY, NativeImage, standing_out, survey
from spriterl.perception.finder.ends import mark_ends
from spriterl.perception.finder.inks import INKS
from spriterl.perception.finder.islands import solid_runs
from spriterl.perception.finder.model import FinderModel
from spriterl.perception.finder.pieces import PieceRules

_NOTHING, _NO_GROUND = np.zeros((0, 0), np.uint16), np.zeros(INKS, bool)
_EVERY = 48  # pictures between two surveys
_FLOOD = 0.03  # of the picture: so much more foreground than usual calls for a closer look
_CLUTTER = 0.02  # of a new, still view: if more stands out, it is the furniture
_DOOR = 0.07  # of the picture changes at once: this may be another room
_CUT = 0.25  # of the picture: if more stands out at once, the view has cut to another place
_ANOTHER = 0.04  # of the pixels, by which a new scene differs from all that are stored
_SPRAWL = 0.25  # of the picture's longer side


class ForegroundExtractor:
    """A stored background serves while the picture fits it and the camera has not left it."""

    def __init__(self, model: FinderModel) -> None:
        self.model = model
        self.scene, self.still = 0, True  # the nearest stored scene; whether the picture fits it
        self.unfamiliar = False  # whether much has stood out ever since a sudden change
        self.camera = self.travel = (0, 0)  # the view's move: in this step; since a start or a cut
        self.picture = self.background
        self._verdicts = self.model.profile.verdicts.copy()
        self._behind = _NOTHING
        self._image: NativeImage | None = None  # the last picture's, if it was drawn
        self._times, self._clock = np.zeros((0, 0, 2), np.int32), np.zeros(2, np.int64)
        self._seen = self._due = 0  # pictures so far, and their number at the next survey
        self._usual = self._surveyed = 0  # foreground pixels: in the scene, and after that survey

    @property
    def background(self) -> np.ndarray:
        return self.model.scenes.layers[self.scene, scenes.BACKGROUND]

    @cached_property
    def piece_rules(self) -> PieceRules:
        grain, (height, width, channels) = self.model.profile.grain, self.model.lens.shape
        return PieceRules(2 * grain**2 + 1, channels == 1, _SPRAWL * max(height, width))

    def ground(self) -> np.ndarray:
        """Return a flag for each ink that covers much of the last picture's background."""
        return self.model.scenes.grounds[self.scene] if self.still else _NO_GROUND

    def is_new(self, background: np.ndarray) -> bool:
        stored = self.model.scenes.layers[:, scenes.BACKGROUND]
        return all(scenes.differ(background, other, _ANOTHER) for other in stored)

    def runs(self, picture: np.ndarray) -> np.ndarray:
        """Return the next picture's foreground, as rows of ink, y, left and right."""
        profile = self.model.profile
        if len(profile.colours):
            runs = cell_runs(picture, profile.grain, profile.colours)
        else:
            runs = self._by_scene_or_colour(picture)
        self.picture, self._seen = picture.copy(), self._seen + 1
        if profile.long_ink < 0:
            return runs
        if not self._times.size:
            self._times = np.full((*picture.shape[:2], 2), -1, np.int32)
        return mark_ends(runs, profile.long_ink, self._times, self._clock)

    def solid_runs(self) -> np.ndarray:
        """Return the runs of the last picture's solids. Only a scrolling view has any."""
        assert self._image
        profile = self.model.profile
        solids = np.where(self._verdicts > 0, profile.solids, IGNORED)  # or they are foreground
        return solid_runs(self._image.codes, solids, profile.grain)

    def _by_scene_or_colour(self, picture: np.ndarray) -> np.ndarray:
        profile = self.model.profile
        was_still, before, self._image, self.camera = self.still, self._image, None, (0, 0)
        fits, cut = False, not self._seen
        if not profile.roams:
            runs, pixels, fits = self._in_scene(picture)
            calm = cut or pixels <= self._usual + _FLOOD * picture[..., 0].size
            if fits and (calm or picture.shape[2] == 1):  # a palette's colours tell too little
                return self._stay(runs, pixels)
        self._image = NativeImage.of(picture, profile.grain)
        if self._seen:
            tones = (before or NativeImage.of(self.picture, profile.grain)).tones
            dx, dy, cut = shift(*self._image, tones, self._verdicts)
            self.camera = dx, dy = dx * profile.grain, dy * profile.grain
            self.travel = (0, 0) if cut else (self.travel[0] + dx, self.travel[1] + dy)
        if fits and self.travel == self.camera == (0, 0):
            return self._stay(runs, pixels)
        self.still = False
        return self._by_colour(picture, self._image.codes, cut or was_still)

    def _in_scene(self, picture: np.ndarray) -> tuple[np.ndarray, int, bool]:
        """Return the runs, their pixels, and whether the scene fits.

        Rooms may differ by only a wall, so after a sudden change a scene that fits may not be the
        nearest. One that misfits is.
        """
        layers, area = self.model.scenes.layers, picture[..., 0].size
        runs, self.scene, misfits = scenes.subtract_background(picture, layers, self.scene)
        pixels = scenes.pixels_of(runs)
        if pixels <= _FLOOD * area:
            self.unfamiliar = False
        elif self.unfamiliar or scenes.differ(picture, self.picture, _DOOR):
            self.unfamiliar = True
            scene = self.scene if misfits else scenes.nearest(picture, layers)[0]
            if scene != self.scene:
                runs, self.scene, misfits = scenes.subtract_background(picture, layers, scene)
                pixels = scenes.pixels_of(runs)
        self.unfamiliar &= self._seen > 0  # an episode starts with all that play will clear away
        return runs, pixels, not misfits

    def _stay(self, runs: np.ndarray, pixels: int) -> np.ndarray:
        self.still, self.travel = True, (0, 0)
        self._usual += (pixels - self._usual) // (16 if self._seen else 1)
        return runs

    def _by_colour(self, picture: np.ndarray, codes: np.ndarray, new: bool) -> np.ndarray:
        """`new` is for the first picture of a place."""
        profile, verdicts = self.model.profile, self._verdicts
        if profile.varied and self.travel != (0, 0):
            self._behind = _NOTHING
        if not new:
            runs, pixels = standing_out(picture, codes, verdicts, self._behind)
            new = pixels > max(_CUT * codes.size, 2 * self._surveyed)
            due = self._seen >= self._due or pixels > self._surveyed + _FLOOD * codes.size
            if not (new or (due and (profile.scrolls or not profile.varied))):
                return runs
        if new:
            verdicts[:] = profile.verdicts  # or a white flash would hide a white sprite
        survey(codes, picture.shape[2] == 3, verdicts)
        if new and not profile.roams:
            self._behind = NativeImage.of(self.background, profile.grain).codes
        elif new and not profile.scrolls:
            unknown = ((verdicts <= 0) & (verdicts != LIVELY))[codes]
            self._behind = codes.copy() if unknown.mean() > _CLUTTER else _NOTHING
        runs, self._surveyed = standing_out(picture, codes, verdicts, self._behind)
        self._due = self._seen + _EVERY
        return runs

    def state(self) -> State:
        counts = (self._seen, self._due, self._usual, self._surveyed)
        return {
            "scene": np.array([self.scene]),
            "view": np.array([self.still, self.unfamiliar, *self.camera, *self.travel, *counts]),
            "picture": self.picture,
            "verdicts": self._verdicts,
            "behind": self._behind,
            "times": self._times,
            "clock": self._clock,
        }

    def restore(self, state: State) -> None:
        self.scene = state["scene"].item()
        still, unfamiliar, dx, dy, x, y, *counts = state["view"].tolist()
        self.still, self.camera, self.travel = bool(still), (dx, dy), (x, y)
        self.unfamiliar = bool(unfamiliar)
        self._seen, self._due, self._usual, self._surveyed = counts
        self.picture, self._verdicts, self._behind, self._times, self._clock = (
            state[name].copy() for name in ("picture", "verdicts", "behind", "times", "clock")
        )
