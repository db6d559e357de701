"""`sprite`'s encoder: found objects, their velocities, and the offsets between them."""

import copy
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from typing import Self

import numpy as np
from pydantic import Field, model_validator

from spriterl.agents.sprite import feature_ids as object_features
from spriterl.agents.sprite.mirrors import Mirrors
from spriterl.core.interfaces import Encoder, RandomStep, Sparse, View
from spriterl.core.settings import PositiveCount, Settings
from spriterl.core.state import State, nest, part
from spriterl.perception.finder.detections import DETECTION, MAX_DETECTIONS, MAX_KINDS
from spriterl.perception.finder.finder import Finder
from spriterl.perception.finder.model import FinderModel
from spriterl.perception.finder.scenes import FLOOR
from spriterl.perception.finder.tracker import Tracker
from spriterl.perception.legacy import ControlTest, likeliest
from spriterl.perception.player.opposites import find_opposites, player_moves
from spriterl.perception.player.player_model import MAX_MOMENTS, find_habits
from spriterl.perception.player.player_tracker import PlayerModel, PlayerTracker
from spriterl.perception.records import NO_PICTURE, blank_memory, record, with_scenery
from spriterl.perception.tiles import painted_out


class ObjectSettings(Settings):
    fit_frames: PositiveCount = 15_000
    offsets: bool = True
    shape: bool = True
    """Whether kinds go by shape as well as colour."""
    rays: bool = True
    finder: int = Field(1, ge=1, le=2)
    """Its revision."""
    scenery: bool = False
    """Whether there are features of cells of ink, of the camera, and of the place in the world."""
    mirrors: bool = False
    """Whether features share weights with their mirror images."""

    @model_validator(mode="after")
    def _mirrors_need_habits(self) -> Self:
        if self.mirrors and self.finder == 1:
            raise ValueError("mirrors need finder=2, so set encoder.mirrors=false as well")
        return self


class Objects(Encoder):
    """It reads the game's own picture, palette or RGB. Kinds that are not `kept` are left out."""

    Settings = ObjectSettings
    view: View = "picture"
    size = 4 << object_features.ID_BITS
    history = 1
    kinds_of = staticmethod(object_features.kinds_of)

    def __init__(
        self, settings: ObjectSettings, shape: tuple[int, ...], rng: np.random.Generator
    ) -> None:
        self.fit_frames, self.revision = settings.fit_frames, settings.finder
        self.vocabulary = FinderModel(shape, settings.shape, self.revision)
        self.kept = np.ones(MAX_KINDS, bool)
        self.control = np.zeros(MAX_KINDS, np.float32)
        """Revision 1 knows the player by this, and later ones by its habits."""
        self._habits = PlayerModel.blank()
        self._offsets, self._rays = settings.offsets, settings.rays
        self._scenery = settings.scenery
        self.mirrors = Mirrors(self.vocabulary.lens.shape[1]) if settings.mirrors else None
        self._start(collecting=False)

    def _start(self, collecting: bool) -> None:
        """Make all that belongs to one game. Twins share the rest."""
        self._tracker = Tracker(self.vocabulary, collecting)
        self._spotter = PlayerTracker(self._habits)
        self._memory = blank_memory()

    def fork(self, collecting: bool = False) -> Self:
        twin = copy.copy(self)
        twin._start(collecting)
        return twin

    @property
    def detections(self) -> np.ndarray:
        """Those of the last view, kept or not."""
        return self._tracker.detections

    @property
    def player_size(self) -> tuple[int, int]:
        """Its usual width and height."""
        return self._habits.size

    @property
    def has_player(self) -> bool:
        """Whether fitting found one."""
        return bool(self.control.any() or self._habits.shares.any())

    def fit(self, play: Iterable[RandomStep]) -> None:
        if self.revision == 1:
            test = ControlTest()
            for glimpse, things in self._fitting(play):
                test.add(things, glimpse.action)
            self.control[:] = test.evidence()
        else:
            seen = ((t.copy(), g.action, g.names) for g, t in self._fitting(play))
            if latest := deque(seen, MAX_MOMENTS):
                moments, actions, names = zip(*latest, strict=True)
                self._study(moments, np.array([-1 if a is None else a for a in actions]), names[0])
        self.reset()

    def _study(
        self, moments: Sequence[np.ndarray], actions: np.ndarray, names: Sequence[str]
    ) -> None:
        habits = find_habits(moments, actions, self.vocabulary.world.scrolls)
        self._habits.restore(habits._asdict())
        if self.mirrors:
            moves = player_moves(moments, actions, habits)
            self.mirrors.opposites = find_opposites(moves, actions, names)

    def reset(self) -> None:
        self._tracker.reset()
        self._spotter.reset()
        self._memory = blank_memory()

    def note_action(self, action: int) -> None:
        self._memory["action"] = action

    def observe(self, view: np.ndarray) -> np.ndarray:
        picture, tracker = self.vocabulary.lens.picture(view), self._tracker
        things = tracker.look(picture)
        floor = self.vocabulary.scenes.layers[tracker.scene, FLOOR]
        objects = self._record(things, picture if self._rays else NO_PICTURE, floor)
        if not self._scenery:
            return objects
        if tracker.still and not self.kept.all():
            picture = painted_out(picture, tracker.background, things, self.kept)
        camera = (tracker.scene, *tracker.camera, *tracker.travel)
        return with_scenery(objects, (picture, tracker.background), camera, self.player_size)

    def _record(self, things: np.ndarray, picture: np.ndarray, floor: np.ndarray) -> np.ndarray:
        if self.revision == 1:
            player = likeliest(things, self._memory["player"].item(), self.control)
        else:
            things, player = self._spotter.spot(things, self._memory["action"].item())
        return record(things, player, self._memory, self.kept, picture, floor)

    def features(self, records: Sequence[np.ndarray]) -> Sparse:
        ids = object_features.feature_ids(records[-1], self._offsets, self._scenery)
        if self.mirrors:
            self.mirrors.fold(ids)
        return Sparse(ids)

    def found(self) -> np.ndarray:
        return self.detections[self.kept[self.detections["kind"]]]

    def _fitting(self, play: Iterable[RandomStep]) -> Iterator[tuple[RandomStep, np.ndarray]]:
        return Finder(self.vocabulary).fit(play)

    def statistics(self) -> State:
        proofs = self._spotter.statistics()
        return self._tracker.statistics() | (proofs if self._tracker.collecting else {})

    def merge(self, lesson: State) -> None:
        self.vocabulary.merge(lesson)
        self._habits.merge(lesson)

    def episode_state(self) -> State:
        spotter = self._spotter.state() if self.revision > 1 else {}
        return self._tracker.state() | spotter | {"memory": self._memory.view(np.uint8)}

    def restore_episode(self, state: State) -> None:
        self._tracker.restore(state)
        if self.revision > 1:
            self._spotter.restore(state)
        self._memory.view(np.uint8)[:] = state["memory"]

    def state(self) -> State:
        habits = self._habits._asdict() if self.revision > 1 else {}
        mirrors = {"opposites": self.mirrors.opposites} if self.mirrors else {}
        parts = nest(finder=self.vocabulary.state(), player=habits, mirrors=mirrors)
        return {"kept": self.kept, "control": self.control} | parts

    def restore(self, state: State) -> None:
        self.kept[:], self.control[:] = state["kept"], state["control"]
        self.vocabulary.restore(part(state, "finder"))
        if self.mirrors:
            self.mirrors.opposites = state["mirrors/opposites"]
        if self.revision > 1:
            self._habits.restore(part(state, "player"))


class TrueObjects(Objects):
    """The same features over the game's true objects: `opt`'s yardstick for the finder."""

    view: View = "objects"

    def __init__(
        self, settings: ObjectSettings, shape: tuple[int, ...], rng: np.random.Generator
    ) -> None:
        super().__init__(settings, (8, 8), rng)
        self._moving = np.zeros(MAX_KINDS, bool)

    def _start(self, collecting: bool) -> None:
        super()._start(collecting=False)
        self._noting, self._moved = collecting, np.zeros(MAX_KINDS, bool)

    def statistics(self) -> State:
        kinds = np.flatnonzero(self._moved & ~self._moving)
        self._moved[:] = False
        return {"moving": kinds} if len(kinds) else {}

    def merge(self, lesson: State) -> None:
        if lesson:
            self._moving[lesson["moving"]] = True

    def state(self) -> State:
        return super().state() | {"moving": self._moving}

    def restore(self, state: State) -> None:
        super().restore(state)
        self._moving[:] = state["moving"]

    def _fitting(self, play: Iterable[RandomStep]) -> Iterator[tuple[RandomStep, np.ndarray]]:
        twin = self.fork(collecting=True)
        for glimpse in play:
            if glimpse.first:
                twin.reset()
            twin.observe(glimpse.view)
            self.merge(twin.statistics())
            yield glimpse, twin.detections

    def observe(self, view: np.ndarray) -> np.ndarray:
        true = view[view[:, 0] >= 0][-MAX_DETECTIONS:]
        things = np.zeros(len(true), DETECTION)
        for name, column in zip(("family", "x", "y", "width", "height"), true.T, strict=True):
            things[name] = column
        things = self._tracker.follow(things)
        things["kind"] = things["family"] + 1
        moving = self._moving.copy()
        moving[things["kind"][things["travelled"] > 0]] = True
        things["fixed"] = things["display"] = ~moving[things["kind"]]
        if self._noting:
            self._moved |= moving
        return self._record(things, NO_PICTURE, NO_PICTURE)
