"""A tracker detects and tracks the objects of one game. `docs/finder.md` gives the stages."""

import numpy as np

from spriterl.core.kernels import kernel
from spriterl.core.state import State
from spriterl.perception import legacy
from spriterl.perception.finder.cell_grid import cell_detections
from spriterl.perception.finder.detections import DETECTION, MAX_DETECTIONS
from spriterl.perception.finder.families import UNSEEN
from spriterl.perception.finder.islands import longest
from spriterl.perception.finder.model import FinderModel
from spriterl.perception.finder.pieces import find_detections
from spriterl.perception.finder.poses import Poses, sort
from spriterl.perception.finder.scenes import MAX_SCENES, SETTLE, differ, new_background
from spriterl.perception.finder.statistics_buffer import Buffer
from spriterl.perception.finder.template_search import blank_marks
from spriterl.perception.finder.tracks import NO_CAMERA, carry

_NO_MARKS = np.zeros((0, 0), np.uint8)


class Tracker:
    """Looking changes only the tracker. While it is `collecting`, it gathers statistics."""

    def __init__(self, model: FinderModel, collecting: bool = False) -> None:
        self.model, self._marks = model, blank_marks(model.lens.shape)
        self._found, self._solids = (np.zeros(MAX_DETECTIONS, DETECTION) for _ in range(2))
        self._tracks, self._spare = (np.zeros(2 * MAX_DETECTIONS, DETECTION) for _ in range(2))
        self.set_collecting(collecting)
        self.reset()

    def set_collecting(self, collecting: bool) -> None:
        self.collecting, self._buffer = collecting, Buffer.blank(collecting)
        self._new_scene: State = {}

    def reset(self) -> None:
        """Forget the episode, but not the statistics."""
        self.extractor = legacy.extractor_class(self.model)(self.model)
        self._unmatched: list[np.ndarray] = []  # the latest pictures, while they fit no scene
        self._count = self._numbered = 0
        self.detections = self._tracks[:0]  # those found, then missing ones that are likely there

    def look(self, picture: np.ndarray) -> np.ndarray:
        """Return the detections of the next picture, which are valid until the one after."""
        model, found, extractor = self.model, self._found, self.extractor
        runs, profile, templates = extractor.runs(picture), model.profile, model.templates
        marks = self._marks if templates else _NO_MARKS
        if len(profile.colours):
            count = cell_detections(found, runs, profile.grain, profile.colours)
        else:
            ground, rules = extractor.ground(), tuple(extractor.piece_rules)
            count = find_detections(found, runs, picture, ground, model.families, marks, rules)
        if len(profile.solids):
            count = self._add_solids(picture, count)
        unmatched = (extractor.unfamiliar or not extractor.still) and not profile.roams
        unmatched &= extractor.travel == (0, 0) or picture.shape[2] == 1
        if unmatched and self.collecting and not self._new_scene and len(model.scenes) < MAX_SCENES:
            self._watch(picture)
        elif self._unmatched:
            self._unmatched = []
        if templates:
            count = templates.separate(found, count, marks, self._buffer)
        before, self._tracks, self._spare = self._tracks, self._spare, self._tracks
        counts = (count, self._count, self._numbered, *extractor.camera, *picture.shape[:2])
        poses, buffer = tuple(model.kinds.poses), tuple(self._buffer)  # Numba is slow on named ones
        self._count, shown, self._numbered = _track_and_sort(
            found, before, self._tracks, counts, model.returns, poses, model.kinds.limit, buffer
        )
        self.detections = self._tracks[:shown]
        return self.detections

    def _add_solids(self, picture: np.ndarray, count: int) -> int:
        """Put the longest solids after the `count` sprites that were found, and count them all."""
        extractor, solids, families = self.extractor, self._solids, self.model.families
        runs, ground, rules = extractor.solid_runs(), extractor.ground(), extractor.piece_rules
        found = find_detections(solids, runs, picture, ground, families, _NO_MARKS, tuple(rules))
        chosen = longest(solids[:found], picture.shape)[: MAX_DETECTIONS - count]
        solids.take(chosen, out=self._found[count : count + len(chosen)])
        return count + len(chosen)

    def follow(self, detections: np.ndarray) -> np.ndarray:
        """Only track detections that were made by other means. What is written to them stays."""
        before, tracks = self._tracks[: self._count], self._spare
        self._tracks, self._spare = tracks, self._tracks
        self._count, shown, self._numbered = carry(
            detections, before, tracks, self.model.returns, self._numbered, self._buffer, NO_CAMERA
        )
        self.detections = tracks[:shown]
        return self.detections

    def _watch(self, picture: np.ndarray) -> None:
        """Wait for a new scene to settle: a flash passes, but a new room stays."""
        if self._unmatched and differ(picture, self._unmatched[0]):
            self._unmatched = []
        self._unmatched.append(picture.copy())
        if len(self._unmatched) == SETTLE:
            background = new_background(self._unmatched, self.model.families["role"] != UNSEEN)
            if self.extractor.is_new(background):
                known = np.array([len(self.model.scenes)])
                self._new_scene = {"background": background, "scenes": known}
            else:
                self.extractor.unfamiliar = False
            self._unmatched = []

    def statistics(self) -> State:
        """Hand over what has been collected since the last call."""
        statistics, self._new_scene = self._buffer.statistics() | self._new_scene, {}
        return statistics

    def state(self) -> State:
        shape = (len(self._unmatched), *self.model.lens.shape)
        return self.extractor.state() | {
            "tracks": self._tracks[: self._count].view(np.uint8),
            "shown": np.array([len(self.detections)]),
            "numbered": np.array([self._numbered]),
            "strange": np.array(self._unmatched, np.uint8).reshape(shape),
        }

    def restore(self, state: State) -> None:
        self.reset()
        self.extractor.restore(state)
        tracks = state["tracks"].view(DETECTION)
        self._tracks[: len(tracks)], self._count = tracks, len(tracks)
        self.detections = self._tracks[: state["shown"].item()]
        self._numbered = state["numbered"].item()
        self._unmatched = list(state["strange"].copy())


@kernel
def _track_and_sort(
    found: np.ndarray,
    before: np.ndarray,
    tracks: np.ndarray,
    counts: tuple[int, ...],
    returns: np.ndarray,
    poses: tuple[np.ndarray, ...],
    limit: float,
    lists: tuple[np.ndarray, ...],
) -> tuple[int, int, int]:
    """Run `carry` and then `sort`, for the price of one call from Python."""
    count, tracked, numbered, pan, tilt, height, width = counts
    buffer, view = Buffer(*lists), (pan, tilt, height, width)
    after = carry(found[:count], before[:tracked], tracks, returns, numbered, buffer, view)
    sort(tracks[:count], Poses(*poses), limit, buffer, pan != 0 or tilt != 0)
    return after
