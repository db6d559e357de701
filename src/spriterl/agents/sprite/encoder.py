"""`sprite`'s encoder gives found objects, their velocities, and the offsets between them."""

import copy
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from typing import Self

import numpy as np

from spriterl.agents.sprite.feature_ids import ID_BITS, feature_ids, kinds_of
from spriterl.agents.sprite.mirrors import Mirrors
from spriterl.core.interfaces import Box, Encoder, Found, RandomStep, Sparse, View
from spriterl.core.settings import PositiveCount, Settings
from spriterl.core.state import State, nest, part
from spriterl.perception import legacy
from spriterl.perception.finder.detections import DETECTION, MAX_DETECTIONS, MAX_KINDS
from spriterl.perception.finder.finder import Finder
from spriterl.perception.finder.model import FinderModel
from spriterl.perception.finder.scenes import FLOOR
from spriterl.perception.finder.tracker import Tracker
from spriterl.perception.player.opposites import find_opposites, velocities
from spriterl.perception.player.player_model import MAX_STEPS, fit_player
from spriterl.perception.player.player_tracker import PlayerModel
from spriterl.perception.records import NO_PICTURE, blank_memory, record, with_scenery
from spriterl.perception.tiles import painted_out


class ObjectSettings(Settings):
    fit_frames: PositiveCount = 15_000
    offsets: bool = True
    shape: bool = True
    """Whether kinds go by shape as well as colour."""
    rays: bool = True
    scenery: bool = True
    """Whether there are features of cells of ink, of the camera, and of the place in the world."""
    sharing: bool = True
    """Whether each offset from the player has a second feature, which leaves the kind out."""
    leads: bool = False
    mirrors: bool = True
    """Whether features share weights with their mirror images."""


class Objects(Encoder):
    """This reads the game's own picture, palette or RGB. Kinds that are not `kept` are left out."""

    Settings = ObjectSettings
    view: View = "picture"
    size = 4 << ID_BITS
    history = 1
    kinds_of = staticmethod(kinds_of)

    def __init__(
        self, settings: ObjectSettings, shape: tuple[int, ...], rng: np.random.Generator
    ) -> None:
        self.fit_frames, self.model = settings.fit_frames, FinderModel(shape, settings.shape)
        self.kept = np.ones(MAX_KINDS, bool)
        self._player_model = PlayerModel.blank()
        self._settings, self.shape = settings, shape
        self.mirrors = Mirrors(self.model.lens.shape[1]) if settings.mirrors else None
        self._start(collecting=False)

    def _start(self, collecting: bool) -> None:
        """Make all that belongs to one game. Forks share the rest."""
        self._tracker = Tracker(self.model, collecting)
        self._proofs = np.zeros((MAX_KINDS, 2), np.int64)
        self.reset()

    def fork(self, collecting: bool = False) -> Self:
        fork = copy.copy(self)
        fork._start(collecting)
        return fork

    @property
    def detections(self) -> np.ndarray:
        """These are the last view's, kept or not."""
        return self._tracker.detections

    @property
    def has_player(self) -> bool:
        """Tell if fitting found a player."""
        return bool(self._player_model.shares.any())

    def fit(self, play: Iterable[RandomStep]) -> None:
        seen = ((found.copy(), step.action, step.names) for step, found in self._fitting(play))
        if latest := deque(seen, MAX_STEPS):
            steps, taken, names = zip(*latest, strict=True)
            actions = np.array([-1 if action is None else action for action in taken])
            player = fit_player(steps, actions, self.model.profile.scrolls)
            self._player_model.restore(player._asdict())
            if self.mirrors:
                moves = velocities(player, steps, actions)
                self.mirrors.opposites = find_opposites(moves, actions, names[0])
        self.reset()

    def reset(self) -> None:
        self._tracker.reset()
        tracker_class = legacy.player_tracker_class(self.model)
        self._player_tracker = tracker_class(self._player_model, self._proofs)
        self._memory = blank_memory()
        self._located: tuple[np.ndarray, int] = self.detections, -1

    def note_action(self, action: int) -> None:
        self._memory["action"] = action

    def observe(self, view: np.ndarray) -> np.ndarray:
        picture, extractor = self.model.lens.picture(view), self._tracker.extractor
        detections = self._tracker.look(picture)
        floor = self.model.scenes.layers[extractor.scene, FLOOR]
        objects = self._record(detections, picture if self._settings.rays else NO_PICTURE, floor)
        if not self._settings.scenery:
            return objects
        if extractor.still and not self.kept.all():
            picture = painted_out(picture, extractor.background, detections, self.kept)
        camera = (extractor.scene, *extractor.camera, *extractor.travel)
        pictures = (picture, extractor.background)
        return with_scenery(objects, pictures, camera, self._player_model.size)

    def _record(self, detections: np.ndarray, picture: np.ndarray, floor: np.ndarray) -> np.ndarray:
        self._located = self._player_tracker.locate(detections, self._memory["action"].item())
        detections, player = self._located
        return record(detections, player, self._memory, self.kept, picture, floor)

    def features(self, records: Sequence[np.ndarray]) -> Sparse:
        settings = self._settings
        ids = feature_ids(records[-1], settings.offsets, settings.sharing, settings.leads, settings.scenery)
        if self.mirrors:
            self.mirrors.fold(ids)
        return Sparse(ids)

    def found(self) -> Found:
        located, player = self._located
        box = Box(*located[list(Box._fields)][player].item()) if player >= 0 else None
        return Found(self.detections[self.kept[self.detections["kind"]]], box)

    def _fitting(self, play: Iterable[RandomStep]) -> Iterator[tuple[RandomStep, np.ndarray]]:
        return Finder(self.model).fit(play)

    def statistics(self) -> State:
        statistics = self._tracker.statistics()
        if self._tracker.collecting and self._proofs.any():
            statistics["proofs"] = self._proofs.copy()
        self._proofs[:] = 0
        return statistics

    def merge(self, statistics: State) -> None:
        self.model.merge(statistics)
        self._player_model.merge(statistics)

    def episode_state(self) -> State:
        memory = {"memory": self._memory.view(np.uint8)}
        return self._tracker.state() | self._player_tracker.state() | memory

    def restore_episode(self, state: State) -> None:
        self._tracker.restore(state)
        self._player_tracker.restore(state)
        self._memory.view(np.uint8)[:] = state["memory"]

    def state(self) -> State:
        mirrors = {"opposites": self.mirrors.opposites} if self.mirrors else {}
        player = self._player_model._asdict()
        parts = nest(finder=self.model.state(), player=player, mirrors=mirrors)
        return {"kept": self.kept} | parts

    def restore(self, state: State) -> None:
        self.kept[:] = state["kept"]
        self.model.restore(part(state, "finder"))
        if self.mirrors:
            self.mirrors.opposites = state["mirrors/opposites"]
        self._player_model.restore(part(state, "player"))
        self.reset()


class TrueObjects(Objects):
    """This gives the same features of the game's true objects, as a yardstick for the finder."""

    view: View = "objects"

    def __init__(
        self, settings: ObjectSettings, shape: tuple[int, ...], rng: np.random.Generator
    ) -> None:
        super().__init__(settings, (8, 8), rng)  # as a picture, 160 px wide like Battle City
        self._moving = np.zeros(MAX_KINDS, bool)

    def _start(self, collecting: bool) -> None:
        super()._start(collecting=False)
        self._collecting, self._moved = collecting, np.zeros(MAX_KINDS, bool)

    def statistics(self) -> State:
        kinds = np.flatnonzero(self._moved & ~self._moving)
        self._moved[:] = False
        return {"moving": kinds} if len(kinds) else {}

    def merge(self, statistics: State) -> None:
        if statistics:
            self._moving[statistics["moving"]] = True

    def state(self) -> State:
        return super().state() | {"moving": self._moving}

    def restore(self, state: State) -> None:
        super().restore(state)
        self._moving[:] = state["moving"]

    def _fitting(self, play: Iterable[RandomStep]) -> Iterator[tuple[RandomStep, np.ndarray]]:
        fork = self.fork(collecting=True)
        for step in play:
            if step.first:
                fork.reset()
            fork.observe(step.view)
            self.merge(fork.statistics())
            yield step, fork.detections

    def observe(self, view: np.ndarray) -> np.ndarray:
        true = view[view[:, 0] >= 0][-MAX_DETECTIONS:]
        detections = np.zeros(len(true), DETECTION)
        for name, column in zip(("family", "x", "y", "width", "height"), true.T, strict=True):
            detections[name] = column
        detections = self._tracker.follow(detections)
        detections["kind"] = detections["family"] + 1
        moving = self._moving.copy()
        moving[detections["kind"][detections["travelled"] > 0]] = True
        detections["fixed"] = detections["display"] = ~moving[detections["kind"]]
        if self._collecting:
            self._moved |= moving
        return self._record(detections, NO_PICTURE, NO_PICTURE)
