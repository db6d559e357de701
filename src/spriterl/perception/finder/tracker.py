"""What the finder is looking at: one episode of one game. `docs/finder.md` gives the steps."""

import numpy as np

from spriterl.core.kernels import kernel
from spriterl.core.state import State
from spriterl.perception.finder.cell_grid import cell_things
from spriterl.perception.finder.detections import DETECTION, MAX_DETECTIONS
from spriterl.perception.finder.families import UNSEEN
from spriterl.perception.finder.foreground import Viewer
from spriterl.perception.finder.inks import INKS
from spriterl.perception.finder.model import FinderModel
from spriterl.perception.finder.pieces import find_things
from spriterl.perception.finder.poses import Poses, sort
from spriterl.perception.finder.scenes import BACKGROUND, MAX_SCENES, SETTLE, differ, new_background
from spriterl.perception.finder.statistics_buffer import Notes
from spriterl.perception.finder.template_search import blank_marks
from spriterl.perception.finder.tracks import NO_CAMERA, carry

_ANOTHER = 0.04  # of the pixels, by which a new scene differs from all that are stored
_NO_MARKS, _NO_GROUND = np.zeros((0, 0), np.uint8), np.zeros(INKS, bool)


class Tracker(Viewer):
    """Looking changes only the tracker. While it is `collecting`, it gathers a lesson."""

    def __init__(self, vocabulary: FinderModel, collecting: bool = False) -> None:
        self._marks = blank_marks(vocabulary.lens.shape)
        self._found = np.zeros(MAX_DETECTIONS, DETECTION)
        self._tracks, self._spare = (np.zeros(2 * MAX_DETECTIONS, DETECTION) for _ in range(2))
        self.set_noting(collecting)
        super().__init__(vocabulary)

    def set_noting(self, collecting: bool) -> None:
        self.collecting, self._notes = collecting, Notes.blank(collecting)
        self._new_scene: State = {}

    def reset(self) -> None:
        """Forget the episode, but not the notes."""
        super().reset()
        self._strange: list[np.ndarray] = []  # the latest pictures, while they fit no scene
        self._count = self._numbered = 0
        self.detections = self._tracks[:0]
        """Those that were found, then the missing ones that are likely to be there still."""

    def look(self, picture: np.ndarray) -> np.ndarray:
        """The DETECTION records of the next picture, of the working size. Valid until the next."""
        known, found, runs = self.vocabulary, self._found, self.runs(picture)
        world, scenes, kinds, stencils = known.world, known.scenes, known.kinds, known.stencils
        marks = self._marks if stencils else _NO_MARKS
        if len(world.colours):
            count = cell_things(found, runs, world.grain, world.colours)
        else:
            ground = scenes.grounds[self.scene] if self.still or known.revision == 1 else _NO_GROUND
            grain = world.grain if known.revision > 1 else 0
            count = find_things(found, runs, picture, ground, known.families, marks, grain)
        strange = (self.unfamiliar or not self.still) and not world.roams
        strange &= self.travel == (0, 0) or picture.shape[2] == 1
        if strange and self.collecting and not self._new_scene and len(scenes) < MAX_SCENES:
            self._watch(picture)
        elif self._strange:
            self._strange = []
        if stencils:
            count = stencils.mend(found, count, marks, self._notes)
        before, self._tracks, self._spare = self._tracks, self._spare, self._tracks
        counts = (count, self._count, self._numbered, *self.camera, *picture.shape[:2])
        poses, notes = tuple(kinds.poses), tuple(self._notes)  # Numba is slow to take named tuples
        self._count, shown, self._numbered = _follow(
            found, before, self._tracks, counts, known.returns, poses, kinds.limit, notes
        )
        self.detections = self._tracks[:shown]
        return self.detections

    def follow(self, things: np.ndarray) -> np.ndarray:
        """Only track things that were found by other means. What is written to them stays."""
        before, self._tracks, self._spare = self._tracks[: self._count], self._spare, self._tracks
        self._count, shown, self._numbered = carry(
            things,
            before,
            self._tracks,
            self.vocabulary.returns,
            self._numbered,
            self._notes,
            NO_CAMERA,
        )
        self.detections = self._tracks[:shown]
        return self.detections

    def _watch(self, picture: np.ndarray) -> None:
        """A flash passes, but a new room stays."""
        known = self.vocabulary
        if self._strange and differ(picture, self._strange[0]):
            self._strange = []
        self._strange.append(picture.copy())
        if len(self._strange) == SETTLE:
            background = new_background(self._strange, known.families["role"] != UNSEEN)
            others = known.scenes.layers[:, BACKGROUND] if known.revision > 1 else ()
            if all(differ(background, other, _ANOTHER) for other in others):
                self._new_scene = {
                    "background": background,
                    "scenes": np.array([len(known.scenes)]),
                }
            else:
                self.unfamiliar = False
            self._strange = []

    def statistics(self) -> State:
        """What it has noted since the last call."""
        lesson, self._new_scene = self._notes.statistics() | self._new_scene, {}
        return lesson

    def state(self) -> State:
        shape = (len(self._strange), *self.vocabulary.lens.shape)
        return super().state() | {
            "tracks": self._tracks[: self._count].view(np.uint8),
            "shown": np.array([len(self.detections)]),
            "numbered": np.array([self._numbered]),
            "strange": np.array(self._strange, np.uint8).reshape(shape),
        }

    def restore(self, state: State) -> None:
        super().restore(state)
        tracks = state["tracks"].view(DETECTION)
        self._tracks[: len(tracks)], self._count = tracks, len(tracks)
        self.detections = self._tracks[: state["shown"].item()]
        self._numbered = state["numbered"].item()
        self._strange = list(state["strange"].copy())


@kernel
def _follow(
    found: np.ndarray,
    before: np.ndarray,
    tracks: np.ndarray,
    counts: tuple[int, ...],
    returns: np.ndarray,
    poses: tuple[np.ndarray, ...],
    limit: float,
    lists: tuple[np.ndarray, ...],
) -> tuple[int, int, int]:
    """`carry`, then `sort`.

    `counts` are of `found`, of `before` and of all tracks so far, and then `carry`'s view.
    """
    notes = Notes(*lists)
    after = carry(
        found[: counts[0]], before[: counts[1]], tracks, returns, counts[2], notes, counts[3:]
    )
    sort(tracks[: counts[0]], Poses(*poses), limit, notes, counts[3] != 0 or counts[4] != 0)
    return after
