"""`sprite`'s encoder: found objects, their velocities, and the offsets between them."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from spriterl.core.protocols import Encoder, Glimpse, Sparse, View
from spriterl.core.settings import PositiveCount, Settings
from spriterl.core.state import State, nest, part
from spriterl.sprite.features import ids as object_features
from spriterl.sprite.features import records as object_records
from spriterl.sprite.features.control import ControlTest
from spriterl.sprite.finder.finder import Finder
from spriterl.sprite.finder.things import MAX_KINDS, MAX_THINGS, THING
from spriterl.sprite.finder.tracks import Tracker


class ObjectSettings(Settings):
    fit_frames: PositiveCount = 15_000
    offsets: bool = True
    shape: bool = True
    """Whether kinds go by shape as well as colour."""
    rays: bool = True


class Objects(Encoder):
    """It reads the game's own picture, palette or RGB. Kinds that are not `kept` are left out."""

    Settings = ObjectSettings
    view: View = "picture"
    size = object_features.SIZE
    history = 1
    kinds_of = staticmethod(object_features.kinds_of)

    def __init__(
        self, settings: ObjectSettings, shape: tuple[int, ...], rng: np.random.Generator
    ) -> None:
        self.fit_frames = settings.fit_frames
        self.finder = Finder(shape, settings.shape)
        self.kept = np.ones(MAX_KINDS, bool)
        self.control = np.zeros(MAX_KINDS, np.float32)
        self.things = np.zeros(0, THING)
        """Those of the last view."""
        self._offsets, self._rays = settings.offsets, settings.rays
        self._memory = np.full(3, -1)

    def fit(self, play: Iterable[Glimpse]) -> None:
        test = ControlTest()
        for glimpse, things in self._fitting(play):
            test.add(things, glimpse.action)
        self.control = test.evidence()

    def reset(self) -> None:
        self.finder.reset()
        self._memory[:] = -1

    def note_action(self, action: int) -> None:
        self._memory[0] = action

    def observe(self, view: np.ndarray) -> np.ndarray:
        self.things = self._find(view)
        around = (self.finder.picture, self.finder.scenes.present.floor) if self._rays else None
        return object_records.record(self.things, self._memory, self.control, self.kept, around)

    def features(self, records: Sequence[np.ndarray]) -> Sparse:
        return Sparse(object_features.feature_ids(records[-1], self._offsets))

    def found(self) -> np.ndarray:
        return self.things[self.kept[self.things["kind"]]]

    def _fitting(self, play: Iterable[Glimpse]) -> Iterator[tuple[Glimpse, np.ndarray]]:
        return self.finder.fit(play)

    def _find(self, view: np.ndarray) -> np.ndarray:
        return self.finder.find(view)

    def state(self) -> State:
        return {"kept": self.kept, "control": self.control} | nest(finder=self.finder.state())

    def restore(self, state: State) -> None:
        self.kept[:], self.control[:] = state["kept"], state["control"]
        self.finder.restore(part(state, "finder"))


class TrueObjects(Objects):
    """The same features over the game's true objects: `opt`'s yardstick for the finder."""

    view: View = "objects"

    def __init__(
        self, settings: ObjectSettings, shape: tuple[int, ...], rng: np.random.Generator
    ) -> None:
        super().__init__(settings.model_copy(update={"rays": False}), (8, 8), rng)
        self._tracker = Tracker()
        self._moving = np.zeros(MAX_KINDS, bool)

    def state(self) -> State:
        return super().state() | {"moving": self._moving}

    def restore(self, state: State) -> None:
        super().restore(state)
        self._moving[:] = state["moving"]

    def reset(self) -> None:
        super().reset()
        self._tracker.reset()

    def _fitting(self, play: Iterable[Glimpse]) -> Iterator[tuple[Glimpse, np.ndarray]]:
        for glimpse in play:
            if glimpse.first:
                self.reset()
            yield glimpse, self._find(glimpse.view)

    def _find(self, view: np.ndarray) -> np.ndarray:
        true = view[view[:, 0] >= 0][-MAX_THINGS:]
        things = np.zeros(len(true), THING)
        for name, column in zip(("family", "x", "y", "width", "height"), true.T, strict=True):
            things[name] = column
        things = self._tracker.follow(things, learn=False)
        things["kind"] = things["family"] + 1
        self._moving[things["kind"][things["travelled"] > 0]] = True
        things["fixed"] = things["display"] = ~self._moving[things["kind"]]
        return things
