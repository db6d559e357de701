"""What the finder is looking at: one episode of one game. `docs/sprite.md` gives the steps."""

import numpy as np

from spriterl.core.state import State
from spriterl.sprite.finder.families import UNSEEN
from spriterl.sprite.finder.notes import Notes
from spriterl.sprite.finder.pieces import find_things
from spriterl.sprite.finder.scenes import SETTLE, new_background
from spriterl.sprite.finder.stencils import blank_marks
from spriterl.sprite.finder.things import MAX_THINGS, THING
from spriterl.sprite.finder.tracks import carry
from spriterl.sprite.finder.vocabulary import Vocabulary


class Tracker:
    """Looking changes only the tracker. While it is `noting`, it gathers a lesson."""

    def __init__(self, vocabulary: Vocabulary, noting: bool = False) -> None:
        self.vocabulary = vocabulary
        self._marks = blank_marks(vocabulary.lens.shape)
        self.set_noting(noting)
        self.reset()

    def set_noting(self, noting: bool) -> None:
        self.noting, self._notes = noting, Notes.blank(noting)
        self._new_scene: State = {}

    def reset(self) -> None:
        """Forget the episode, but not the notes."""
        self.scene = 0
        self._strange: list[np.ndarray] = []  # the latest pictures, while they fit no scene
        self._tracks = self.things = np.zeros(0, THING)
        self._numbers = np.zeros(1, np.int64)

    def look(self, picture: np.ndarray) -> np.ndarray:
        """The THING records of the next picture, which is of the working size."""
        known = self.vocabulary
        runs, self.scene, strange = known.scenes.foreground(picture, self.scene)
        if strange and self.noting and not self._new_scene:
            self._watch(picture)
        else:
            self._strange = []
        if known.stencils:
            known.stencils.paint(self._marks, runs)
        things = find_things(picture, runs, known.scenes[self.scene], known.families)
        if known.stencils:
            things = known.stencils.mend(things, self._marks, self._notes)
        known.kinds.sort(self.follow(things), self._notes)
        return self.things

    def follow(self, things: np.ndarray) -> np.ndarray:
        """The things with their tracks, then the missing ones that are likely to be there still.

        What is written to the result stays with its tracks.
        """
        out = np.empty(min(len(things) + len(self._tracks), 2 * MAX_THINGS), THING)
        returns = self.vocabulary.returns
        count, shown = carry(things, self._tracks, out, returns, self._numbers, self._notes)
        self._tracks, self.things = out[:count], out[:shown]
        return self.things

    def _watch(self, picture: np.ndarray) -> None:
        """A flash passes, but a new room stays."""
        scenes = self.vocabulary.scenes
        if self._strange and scenes.differ(picture, self._strange[0]):
            self._strange = []
        self._strange.append(picture.copy())
        if len(self._strange) == SETTLE:
            background = new_background(self._strange, self.vocabulary.families["role"] != UNSEEN)
            self._new_scene = {"background": background, "scenes": np.array([len(scenes)])}
            self._strange = []

    def lesson(self) -> State:
        """What it has noted since the last call."""
        lesson, self._new_scene = self._notes.lesson() | self._new_scene, {}
        return lesson

    def state(self) -> State:
        shape = (len(self._strange), *self.vocabulary.lens.shape)
        return {
            "tracks": self._tracks.view(np.uint8),
            "shown": np.array([len(self.things)]),
            "numbered": self._numbers,
            "scene": np.array([self.scene]),
            "strange": np.array(self._strange, np.uint8).reshape(shape),
        }

    def restore(self, state: State) -> None:
        self._tracks = np.frombuffer(state["tracks"].tobytes(), THING).copy()
        self.things = self._tracks[: state["shown"].item()]
        self._numbers[:], self.scene = state["numbered"], state["scene"].item()
        self._strange = list(state["strange"].copy())
