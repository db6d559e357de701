"""What the finder knows of a game. It changes only when it is fitted, taught or restored."""

import numpy as np

from spriterl.core.lens import Lens
from spriterl.core.state import State, nest, part
from spriterl.perception.finder.families import FAMILY, find_families
from spriterl.perception.finder.inks import INKS
from spriterl.perception.finder.picture_profile import World
from spriterl.perception.finder.poses import Kinds
from spriterl.perception.finder.scenes import Scenes
from spriterl.perception.finder.statistics_buffer import count
from spriterl.perception.finder.templates import Templates
from spriterl.perception.finder.tracks import RETURNS_SHAPE


class FinderModel:
    """For frames of one shape. Any number of trackers may read it."""

    def __init__(self, shape: tuple[int, ...], by_shape: bool = True, revision: int = 1) -> None:
        self.shape, self.lens, self.revision = shape, Lens(shape), revision
        self.scenes = Scenes([np.zeros(self.lens.shape, np.uint8)])
        self.families = find_families([], self.lens.shape)
        self.world = World()
        self._stencils = Templates() if self.lens.shape[2] == 3 else None
        self.returns = np.zeros(RETURNS_SHAPE, np.int64)
        self.kinds = Kinds(self.lens.shape, by_shape)

    @property
    def stencils(self) -> Templates | None:
        """They need rigid sprites with clean outlines, which only a stored background gives."""
        world = self.world
        return None if world.roams or len(world.colours) or world.long_ink >= 0 else self._stencils

    def merge(self, lesson: State) -> None:
        """Take in what a tracker has noted."""
        # In a grid, or where RGB is told by colour, what comes back was only hidden or missed.
        flickers = not (len(self.world.colours) or (self.world.roams and self._stencils))
        for name, counts in (("returns", self.returns), ("places", self.kinds.places)):
            if name in lesson and (name != "returns" or flickers):
                count(counts.ravel(), lesson[name])
        if "sightings" in lesson:
            self.kinds.merge(lesson["sightings"])
        if self.stencils and "frames" in lesson:
            self.stencils.merge(lesson)
        if "background" in lesson:
            self.scenes.merge(lesson["background"], lesson["scenes"].item())

    def state(self) -> State:
        own: State = {"families": self.families.view(np.uint8), "returns": self.returns}
        stencils = self.stencils.state() if self.stencils else {}
        own |= nest(world=self.world.state()) if self.revision > 1 else {}
        return own | self.scenes.state() | nest(kinds=self.kinds.state(), stencils=stencils)

    def restore(self, state: State) -> None:
        self.scenes = Scenes(list(state["backgrounds"].reshape(-1, *self.lens.shape).copy()))
        self.families = state["families"].view(FAMILY).reshape(INKS).copy()
        self.world = World.restored(part(state, "world")) if self.revision > 1 else World()
        self.returns[:] = state["returns"]
        self.kinds.restore(part(state, "kinds"))
        if self.stencils:
            self.stencils.restore(part(state, "stencils") or Templates().state())
