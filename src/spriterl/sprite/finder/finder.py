"""From frames to tracked things. `docs/sprite.md` walks through the steps."""

from collections.abc import Iterable, Iterator
from itertools import chain, islice

import numpy as np

from spriterl.core.lens import Lens
from spriterl.core.protocols import Glimpse
from spriterl.core.state import State, nest, part
from spriterl.sprite.finder.families import FAMILY, UNSEEN, find_families
from spriterl.sprite.finder.inks import INKS
from spriterl.sprite.finder.kinds import Kinds
from spriterl.sprite.finder.pieces import find_things
from spriterl.sprite.finder.scenes import Scenes, find_background
from spriterl.sprite.finder.stencils import Stencils
from spriterl.sprite.finder.tracks import Tracker

_HELD_BYTES = 120_000_000  # of pictures, while fitting
_FAMILY_PICTURES = 400
_FEWEST = 100  # pictures that kinds need to settle; a shorter play is gone through several times


class Finder:
    """For frames of one shape. While `learning`, it adds scenes and kinds as they show."""

    def __init__(self, shape: tuple[int, ...], by_shape: bool = True) -> None:
        self.lens = Lens(shape)
        self.kinds = Kinds(self.lens.shape)
        self.learning = True
        self.picture = np.zeros(self.lens.shape, np.uint8)
        """The last frame, at the working size."""
        self.scenes = Scenes([self.picture])
        self._families = find_families([], self.lens.shape)
        self._tracker = Tracker()
        self._stencils = Stencils(self.lens.shape) if self.lens.shape[2] == 3 else None
        self._by_shape = by_shape

    def fit(self, play: Iterable[Glimpse]) -> Iterator[tuple[Glimpse, np.ndarray]]:
        """Learn from play. As it is iterated, it gives each glimpse with its things."""
        pictures = (g._replace(view=self.lens.picture(g.view).copy()) for g in play)
        held = list(islice(pictures, _HELD_BYTES // self.picture.size))
        self.scenes = Scenes([find_background([glimpse.view for glimpse in held])])
        sample = held[:: -(-len(held) // _FAMILY_PICTURES)]
        runs = [self.scenes.foreground(glimpse.view, learn=False).copy() for glimpse in sample]
        self._use(find_families(runs, self.lens.shape))
        rehearsal = held * -(-_FEWEST // len(held))
        for glimpse in rehearsal:
            self.kinds.survey(self._follow(glimpse.view, glimpse.first, learn=False))
        for glimpse in rehearsal:  # so that kinds have settled in what is given below
            self._sorted(self._follow(glimpse.view, glimpse.first, learn=True))
        for glimpse in chain(held, pictures):
            yield glimpse, self._sorted(self._follow(glimpse.view, glimpse.first, learn=True))
        self.reset()

    def _use(self, families: np.ndarray) -> None:
        self._families = families
        self.scenes.sprite_inks = families["role"] != UNSEEN

    def reset(self) -> None:
        """Forget the tracks."""
        self._tracker.reset()
        self.scenes.reset()

    def find(self, frame: np.ndarray) -> np.ndarray:
        """The THING records of the game's next frame, valid until the one after."""
        return self._sorted(self._follow(self.lens.picture(frame), False, self.learning))

    def _follow(self, picture: np.ndarray, first: bool, learn: bool) -> np.ndarray:
        if first:
            self.reset()
        self.picture = picture
        runs = self.scenes.foreground(picture, learn)
        if self._stencils:
            self._stencils.look(runs)
        things = find_things(picture, runs, self.scenes.present, self._families)
        if self._stencils:
            things = self._stencils.mend(things, self.learning)
        return self._tracker.follow(things, learn)

    def _sorted(self, things: np.ndarray) -> np.ndarray:
        self.kinds.sort(things, self.learning, self._by_shape)
        return things

    def state(self) -> State:
        own: State = {"families": self._families.view(np.uint8), "returns": self._tracker.returns}
        stencils = self._stencils.state() if self._stencils else {}
        return own | self.scenes.state() | nest(kinds=self.kinds.state(), stencils=stencils)

    def restore(self, state: State) -> None:
        self.scenes = Scenes(list(state["backgrounds"].reshape(-1, *self.lens.shape).copy()))
        self._use(state["families"].view(FAMILY).reshape(INKS).copy())
        self._tracker.returns[:] = state["returns"]
        self.kinds.restore(part(state, "kinds"))
        if self._stencils and (stencils := part(state, "stencils")):
            self._stencils.restore(stencils)
        else:  # what was saved without stencils goes on without
            self._stencils = None
