"""φ(s) = Φ(s, C) of Chen, Yuan and Li (2019) maps boxes → codes → nearest centroids → grid."""

from collections.abc import Iterable, Sequence
from functools import lru_cache

import numpy as np
import torch

from spriterl.agents.deep import tensors
from spriterl.agents.deep.autoencoder import Autoencoder, Layer
from spriterl.agents.deep.centroids_update import Boxes, anywhere, explore, mark
from spriterl.agents.deep.dense import DenseEncoder
from spriterl.agents.deep.frames import median_frame, sample_frames
from spriterl.agents.deep.grid import GridSettings
from spriterl.agents.deep.proposals import CROP, ProposalSettings, Proposer
from spriterl.core.interfaces import RandomStep, View
from spriterl.core.settings import Count, PositiveCount
from spriterl.core.state import State, nest, part

_LAYERS = (Layer(16, 4, stride=2), Layer(16, 2), Layer(3, 2))  # 20 → 9 → 8 → 7
_NOISE = 0.2  # on a code in [0, 1]
CODE = 7 * 7 * 3
_FRAMES, _CROPS, _EXAMPLES = 640, 20_000, 2_000  # the most that fitting holds, trains on, keeps
_FEW = 16  # crops in a frame whose codes are looked up one by one, and not made as a batch


class FoundGridSettings(GridSettings, ProposalSettings):
    fit_frames: PositiveCount = 5_000
    fit_updates: Count = 1_000


class FoundGrid(DenseEncoder):
    """Element (i, j, k) is on where a box of class k has its centre in cell (i, j).

    A record has (row, column, code) for each box, a byte to a number. The autoencoder is trained
    once, in `fit`, so a record never goes stale: `features` reads it with today's `centroids`.
    """

    Settings = FoundGridSettings
    view: View = "rgb"
    binary = True

    def __init__(
        self, settings: FoundGridSettings, shape: tuple[int, ...], rng: np.random.Generator
    ) -> None:
        self.shape = (settings.cells, settings.cells, settings.classes)
        self.size = settings.cells**2 * settings.classes
        self.fit_frames = settings.fit_frames
        self.centroids = anywhere(settings.classes, CODE, rng)
        self.shown = np.ones(settings.classes, bool)  # the classes that the grid marks
        self.examples = np.zeros((0, CROP, CROP, 3), np.uint8)
        """These crops from random play show what the classes hold."""
        self._settings = settings
        self._rng = rng
        self._autoencoder = Autoencoder(_LAYERS, _NOISE, rng)
        self._proposer = Proposer(settings, np.zeros(shape, np.uint8))
        self._forget_codes()

    def move_to(self, device: torch.device) -> None:
        self._autoencoder.to(device)

    def fit(self, play: Iterable[RandomStep]) -> None:
        """Find the background, train the autoencoder, and put each centroid on a random box."""
        frames = sample_frames(play, _FRAMES)
        self._proposer = Proposer(self._settings, median_frame(frames))
        if self._settings.proposals == "recurring":
            self._proposer.learn_looks(frames)
        share = _CROPS // len(frames)
        crops = np.concatenate(
            [self._rng.permutation(self._proposer.propose(frame)[1])[:share] for frame in frames]
        )
        if len(crops):
            self._autoencoder.fit(crops, self._settings.fit_updates, 32, self._rng)
            self.examples = self._rng.permutation(crops)[:_EXAMPLES].copy()
            none = np.zeros(len(self.centroids), bool)
            self.centroids = explore(self.encode(self.examples), self.centroids, none, self._rng)
        self._forget_codes()

    def encode(self, crops: np.ndarray) -> np.ndarray:
        return self._autoencoder.encode(crops).reshape(len(crops), CODE)

    def observe(self, view: np.ndarray) -> np.ndarray:
        boxes, looks, crops = self._proposer.propose_briefly(view)
        cells = self._settings.cells
        record = np.empty((len(boxes), 2 + CODE), np.uint8)
        centres = boxes[:, :2] + boxes[:, 2:] // 2
        record[:, :2] = np.minimum(centres * cells // view.shape[:2], cells - 1)
        record[: len(looks), 2:] = self._look_codes[looks]
        if len(crops) > _FEW:
            record[len(looks) :, 2:] = self.encode(crops)
        elif len(crops):
            record[len(looks) :, 2:] = [self._code(crop.tobytes()) for crop in crops]
        return record.ravel()

    def features(self, records: Sequence[np.ndarray]) -> np.ndarray:
        return self.grid(records[-1], self.shown)

    def grid(self, record: np.ndarray, shown: np.ndarray) -> np.ndarray:
        grid = np.zeros(self.shape, bool)
        mark(record.reshape(-1, 2 + CODE), self.centroids, shown, grid)
        return grid

    def boxes(self, records: Sequence[np.ndarray]) -> Boxes:
        """Give the boxes of the records of several states."""
        boxes = np.concatenate(records).reshape(-1, 2 + CODE)
        states = np.repeat(np.arange(len(records)), [len(r) // (2 + CODE) for r in records])
        return Boxes(np.column_stack([states, boxes[:, :2]]), boxes[:, 2:].copy())

    def state(self) -> State:
        return {
            "background": self._proposer.background,
            "looks": self._proposer.looks.pictures,
            "centroids": self.centroids,
            "shown": self.shown,
            "examples": self.examples,
        } | nest(autoencoder=tensors.network_state(self._autoencoder))

    def restore(self, state: State) -> None:
        self._proposer = Proposer(self._settings, state["background"].copy(), state["looks"].copy())
        self.centroids, self.examples = state["centroids"].copy(), state["examples"].copy()
        self.shown = state["shown"].copy()
        tensors.restore_network(self._autoencoder, part(state, "autoencoder"))
        self._forget_codes()

    def _forget_codes(self) -> None:
        """A crop that was seen lately needs no new code, until the autoencoder changes."""
        self._look_codes = self.encode(self._proposer.look_crops)
        self._code = lru_cache(4096)(
            lambda crop: self.encode(np.frombuffer(crop, np.uint8).reshape(1, CROP, CROP, 3))[0]
        )
