"""The finder's model changes only when it is fitted, merges statistics or is restored."""

import numpy as np

from spriterl.core.lens import Lens
from spriterl.core.state import State, nest, part
from spriterl.perception.finder.families import FAMILY, find_families
from spriterl.perception.finder.inks import INKS
from spriterl.perception.finder.picture_profile import PictureProfile
from spriterl.perception.finder.poses import Kinds
from spriterl.perception.finder.scenes import BACKGROUND, Scenes
from spriterl.perception.finder.statistics_buffer import count
from spriterl.perception.finder.templates import Templates
from spriterl.perception.finder.tracks import RETURNS_SHAPE

REVISION = 2  # of a new model; a restored one keeps its own, which `legacy` reads


class FinderModel:
    """This holds what the finder knows of one game. Any number of trackers may read it."""

    def __init__(self, shape: tuple[int, ...], by_shape: bool = True) -> None:
        self.shape, self.lens, self.revision = shape, Lens(shape), REVISION
        self.scenes = Scenes([np.zeros(self.lens.shape, np.uint8)])
        self.families = find_families([], self.lens.shape)
        self.profile = PictureProfile()
        self._templates = Templates() if self.lens.shape[2] == 3 else None
        self.returns = np.zeros(RETURNS_SHAPE, np.int64)
        self.kinds = Kinds(self.lens.shape, by_shape)

    @property
    def templates(self) -> Templates | None:
        """Templates need rigid sprites with clean outlines, which only a stored scene gives."""
        if self.profile.roams or len(self.profile.colours) or self.profile.long_ink >= 0:
            return None
        return self._templates

    def merge(self, statistics: State) -> None:
        """Learn from what a tracker has collected."""
        # In a grid, or where RGB is told by colour, what comes back was only hidden or missed.
        flickers = not (len(self.profile.colours) or (self.profile.roams and self._templates))
        if flickers and "returns" in statistics:
            count(self.returns.ravel(), statistics["returns"])
        if "places" in statistics:
            count(self.kinds.places.ravel(), statistics["places"])
        if "sightings" in statistics:
            self.kinds.merge(statistics["sightings"])
        if self.templates and "frames" in statistics:
            self.templates.merge(statistics)
        if "background" in statistics:
            self.scenes.merge(statistics["background"], statistics["scenes"].item())

    def state(self) -> State:
        own = {"revision": np.array([self.revision]), "returns": self.returns}
        own["keeps_thin"] = np.array([self.lens.shrink == "keep-thin"])
        own["families"] = self.families.view(np.uint8)
        own["backgrounds"] = self.scenes.layers[:, BACKGROUND].copy()
        templates = self.templates.state() if self.templates else {}
        # "world" and "stencils" are the names under which checkpoints store these parts.
        return own | nest(world=self.profile.state(), kinds=self.kinds.state(), stencils=templates)

    def restore(self, state: State) -> None:
        self.revision, self.returns[:] = state["revision"].item(), state["returns"]
        self.lens = Lens(self.shape, "keep-thin" if state.get("keeps_thin") else "skip")
        self.scenes = Scenes(list(state["backgrounds"].reshape(-1, *self.lens.shape).copy()))
        self.families = state["families"].view(FAMILY).reshape(INKS).copy()
        self.profile = PictureProfile.restored(part(state, "world"))
        self.kinds.restore(part(state, "kinds"))
        if self.templates:
            self.templates.restore(part(state, "stencils"))
