"""`sprite`'s encoder gives found objects, their velocities, and the offsets between them."""

import copy
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from typing import Self

import numpy as np

from spriterl.agents.sprite.coarse_ids import coarse_ids
from spriterl.agents.sprite.feature_ids import ID_BITS, feature_ids, kinds_of
from spriterl.agents.sprite.mirrors import Mirrors
from spriterl.agents.sprite.place_ids import lane_ids, marked, object_place_ids, tile_place_ids
from spriterl.agents.sprite.pointing import Places
from spriterl.agents.sprite.tile_ids import census_ids, shown_ids, tile_ids
from spriterl.core.interfaces import Box, Encoder, Found, RandomStep, Sparse, View
from spriterl.core.lattice import find_lattice, find_tile_map
from spriterl.core.settings import PositiveCount, Settings
from spriterl.core.state import State, nest, part
from spriterl.perception import legacy
from spriterl.perception.board import Board, BoardReader, PairSample
from spriterl.perception.finder.detections import MAX_KINDS
from spriterl.perception.finder.finder import Finder
from spriterl.perception.finder.model import FinderModel
from spriterl.perception.finder.scenes import FLOOR
from spriterl.perception.finder.tracker import Tracker
from spriterl.perception.player.opposites import centre_of_light, find_opposites, velocities
from spriterl.perception.player.player_model import MAX_STEPS, fit_player
from spriterl.perception.player.player_tracker import PlayerModel
from spriterl.perception.records import (
    NO_PICTURE,
    blank_memory,
    record,
    split_board,
    with_board,
    with_scenery,
)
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
    coarse: bool = True
    """Whether offsets from the player have coarse features too."""
    ring: bool = True
    """Whether larger cells surround the player's, where the view moves."""
    tiles: bool = True
    """Whether a board is sought, and its tiles have features."""
    pointing: bool = True
    """Whether an action at a place is valued from what lies there."""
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
        self.board, self.places = Board(), Places()
        self._start(collecting=False)

    def _start(self, collecting: bool) -> None:
        """Make all that belongs to one game. Forks share the rest."""
        self._tracker = Tracker(self.model, collecting)
        self._reader = BoardReader(self.board, collecting)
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

    @property
    def is_puzzle(self) -> bool:
        """Tell if the game is played on a board, and has no player on it."""
        return bool(self.board.lattice) and not self.has_player

    @property
    def is_tile_map(self) -> bool:
        """Tell if the game is played on a board that scrolls under the player."""
        return bool(self.board.lattice) and self._player_model.is_anchored

    @property
    def needs_player(self) -> bool:
        """A puzzle and a game of the mouse can be learned without one."""
        return not (self.board.lattice or self.places.pointing)

    def fit(self, play: Iterable[RandomStep]) -> None:
        latest, sample = deque[tuple[np.ndarray, int]](maxlen=MAX_STEPS), PairSample()
        lights = deque[tuple[float, float]](maxlen=MAX_STEPS)
        for step, found in self._fitting(play):
            latest.append((found.copy(), -1 if step.action is None else step.action))
            if self._settings.tiles and step.view.shape[2:] == (3,):  # a palette's aren't square
                sample.add(step.view)
                lights.append(centre_of_light(step.view))
        if latest:
            steps, actions = [found for found, _ in latest], np.array([a for _, a in latest])
            if self._settings.pointing and step.scale:
                self.places.fit(step.names, step.scale * self.model.lens.scale)
            self._fit_player_and_board(steps, actions, sample.pairs)
            if self.mirrors and not self.places.pointing:
                if self.is_puzzle:
                    moves = np.diff(lights, axis=0, prepend=np.nan)
                else:
                    moves = velocities(self._player_model, steps, actions)
                self.mirrors.lattice = self.board.lattice
                self.mirrors.opposites = find_opposites(moves, actions, step.names)
        self.reset()

    def _fit_player_and_board(
        self,
        steps: Sequence[np.ndarray],
        actions: np.ndarray,
        pairs: Sequence[tuple[np.ndarray, np.ndarray]],
    ) -> None:
        """Where a camera follows the player, only a map that scrolls by whole tiles is a board."""
        found = find_lattice([later for _, later in pairs]) if pairs else None
        lattice, pointing = self.places.lattice(found) if found else None, self.places.pointing
        if not (lattice and pointing):  # a tile that lights under the pointer is no player
            verbs = np.where(actions < 0, -1, pointing.verbs[actions]) if pointing else actions
            shape, scrolls = self.model.lens.shape, self.model.profile.scrolls
            player = fit_player(steps, verbs, shape, scrolls, on_board=bool(lattice))
            self._player_model.restore(player._asdict())
        if pairs and self._player_model.is_anchored and not pointing:
            lattice = find_tile_map(pairs)
        if lattice:
            self.board.fit(lattice, pairs)

    def reset(self) -> None:
        self._tracker.reset()
        self._reader.reset()
        tracker_class = legacy.player_tracker_class(self.model)
        self._player_tracker = tracker_class(self._player_model, self._proofs)
        self._memory = blank_memory()
        self._located: tuple[np.ndarray, int] = self.detections, -1

    def note_action(self, action: int) -> None:
        pointing = self.places.pointing
        self._memory["action"] = pointing.verbs[action] if pointing else action
        if self.board.lattice:
            self._reader.note_action(action)

    def observe(self, view: np.ndarray) -> np.ndarray:
        picture, lattice = self.model.lens.picture(view), self.board.lattice
        detections = self._tracker.look(picture)
        if not lattice:
            return self._surveyed(detections, picture)
        if self.has_player:
            record = self._surveyed(detections, picture)
        else:  # The tokens say all that the board's pieces would, and no cells are needed.
            record = self._record(lattice.outside(detections), NO_PICTURE, NO_PICTURE)
        return with_board(record, self._reader.read(picture))

    def _surveyed(self, detections: np.ndarray, picture: np.ndarray) -> np.ndarray:
        extractor = self._tracker.extractor
        floor = self.model.scenes.layers[extractor.scene, FLOOR]
        objects = self._record(detections, picture if self._settings.rays else NO_PICTURE, floor)
        if not self._settings.scenery:
            return objects
        if extractor.still and np.count_nonzero(self.kept) < MAX_KINDS:
            picture = painted_out(picture, extractor.background, detections, self.kept)
        camera = (extractor.scene, *extractor.camera, *extractor.travel)
        pictures = (picture, extractor.background)
        ring = self._settings.ring and not extractor.still
        return with_scenery(objects, pictures, camera, self._player_model.size, ring)

    def _record(self, detections: np.ndarray, picture: np.ndarray, floor: np.ndarray) -> np.ndarray:
        self._located = self._player_tracker.locate(detections, self._memory["action"].item())
        detections, player = self._located
        return record(detections, player, self._memory, self.kept, picture, floor)

    def features(self, records: Sequence[np.ndarray]) -> Sparse:
        record, lattice, pointing = records[-1], self.board.lattice, self.places.pointing
        if lattice:
            record, tiles = split_board(record, lattice)
        parts = self._object_ids(record)
        if pointing and lattice:
            at_places = marked(tile_place_ids(tiles.tokens, tiles.tried, pointing))
            parts += [census_ids(tiles.tokens), at_places]
        elif pointing:
            describe = lane_ids if pointing.is_line else object_place_ids
            parts += [marked(describe(record, pointing.places))]
        elif lattice:
            parts += [tile_ids(record, tiles, lattice)]
            parts += [shown_ids(tiles.shown)] if self.is_tile_map else []
        ids = np.concatenate(parts)
        if self.mirrors and not pointing:
            self.mirrors.fold(ids)
        return Sparse(ids)

    def _object_ids(self, record: np.ndarray) -> list[np.ndarray]:
        """A tile map's tokens say all that the fine features would, and those only add noise."""
        settings, parts = self._settings, []
        if not self.is_tile_map:
            parts += [feature_ids(record, settings.offsets, settings.sharing, settings.scenery)]
        if settings.offsets and settings.coarse:
            parts += [coarse_ids(record, settings.sharing)]
        return parts

    def found(self) -> Found:
        located, player = self._located
        box = Box(*located[list(Box._fields)][player].item()) if player >= 0 else None
        objects = self.detections[self.kept[self.detections["kind"]]]
        if self.board.lattice and self.is_puzzle:
            pieces = self._reader.pieces(ground=bool(self.places.pointing))
            objects = np.concatenate([self.board.lattice.outside(objects), pieces])
        return Found(objects, box)

    def _fitting(self, play: Iterable[RandomStep]) -> Iterator[tuple[RandomStep, np.ndarray]]:
        return Finder(self.model).fit(play)

    def statistics(self) -> State:
        statistics = self._tracker.statistics() | self._reader.statistics()
        if self._tracker.collecting and self._proofs.any():
            statistics["proofs"] = self._proofs.copy()
        self._proofs[:] = 0
        return statistics

    def merge(self, statistics: State) -> None:
        self.model.merge(statistics)
        self._player_model.merge(statistics)
        self.board.merge(statistics)

    def episode_state(self) -> State:
        memory = {"memory": self._memory.view(np.uint8)} | nest(board=self._reader.state())
        return self._tracker.state() | self._player_tracker.state() | memory

    def restore_episode(self, state: State) -> None:
        self._tracker.restore(state)
        self._player_tracker.restore(state)
        self._memory.view(np.uint8)[:] = state["memory"]
        if self.board.lattice:
            self._reader.restore(part(state, "board"))

    def state(self) -> State:
        mirrors = {"opposites": self.mirrors.opposites} if self.mirrors else {}
        player = self._player_model._asdict()
        parts = nest(finder=self.model.state(), player=player, mirrors=mirrors)
        board = nest(board=self.board.state(), places=self.places.state())
        return {"kept": self.kept} | parts | board

    def restore(self, state: State) -> None:
        self.kept[:] = state["kept"]
        self.model.restore(part(state, "finder"))
        self._player_model.restore(part(state, "player"))
        self.board.restore(part(state, "board"))
        self.places.restore(part(state, "places"))
        if self.mirrors:
            self.mirrors.lattice = self.board.lattice
            self.mirrors.opposites = state["mirrors/opposites"]
        self.reset()
