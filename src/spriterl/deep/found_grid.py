"""φ(s) = Φ(s, C) of Chen, Yuan and Li (2019): boxes → codes → nearest centroids → grid."""

from collections.abc import Iterable, Sequence

import numpy as np
import torch

from spriterl.core.protocols import Glimpse, View
from spriterl.core.settings import Count, PositiveCount
from spriterl.core.state import State, nest, part
from spriterl.deep import tensors
from spriterl.deep.autoencoder import Autoencoder, Layer
from spriterl.deep.centroids_update import Boxes, anywhere, distances, explore
from spriterl.deep.dense import DenseEncoder
from spriterl.deep.frames import median_frame, sample_frames
from spriterl.deep.grid import GridSettings
from spriterl.deep.proposals import CROP, ProposalSettings, Proposer

_LAYERS = (Layer(16, 4, stride=2), Layer(16, 2), Layer(3, 2))  # 20 → 9 → 8 → 7
_NOISE = 0.2  # on a code in [0, 1]
CODE = 7 * 7 * 3
_FRAMES, _CROPS, _EXAMPLES = 640, 20_000, 2_000  # the most that fitting holds, trains on, keeps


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
        self.examples = np.zeros((0, CROP, CROP, 3), np.uint8)
        """Crops from random play, to show what the classes hold."""
        self._settings = settings
        self._rng = rng
        self._autoencoder = Autoencoder(_LAYERS, _NOISE, rng)
        self._set_background(np.zeros(shape, np.uint8))

    def move_to(self, device: torch.device) -> None:
        self._autoencoder.to(device)

    def fit(self, play: Iterable[Glimpse]) -> None:
        """Find the background, train the autoencoder, and put each centroid on a random box."""
        frames = sample_frames(play, _FRAMES)
        self._set_background(median_frame(frames))
        share = _CROPS // len(frames)
        crops = np.concatenate(
            [self._rng.permutation(self._proposer.propose(frame)[1])[:share] for frame in frames]
        )
        if len(crops):
            self._autoencoder.fit(crops, self._settings.fit_updates, 32, self._rng)
            self.examples = self._rng.permutation(crops)[:_EXAMPLES].copy()
            none = np.zeros(len(self.centroids), bool)
            self.centroids = explore(self.encode(self.examples), self.centroids, none, self._rng)

    def encode(self, crops: np.ndarray) -> np.ndarray:
        """(n, CODE) codes."""
        return self._autoencoder.encode(crops).reshape(len(crops), CODE)

    def observe(self, view: np.ndarray) -> np.ndarray:
        boxes, crops = self._proposer.propose(view)
        cells = self._settings.cells
        record = np.empty((len(boxes), 2 + CODE), np.uint8)
        centres = boxes[:, :2] + boxes[:, 2:] // 2
        record[:, :2] = np.minimum(centres * cells // view.shape[:2], cells - 1)
        record[:, 2:] = self.encode(crops)
        return record.ravel()

    def features(self, records: Sequence[np.ndarray]) -> np.ndarray:
        boxes = records[-1].reshape(-1, 2 + CODE)
        grid = np.zeros(self.shape, bool)
        grid[boxes[:, 0], boxes[:, 1], distances(boxes[:, 2:], self.centroids).argmin(1)] = True
        return grid

    def boxes(self, records: Sequence[np.ndarray]) -> Boxes:
        """The boxes of the records of several states."""
        boxes = np.concatenate(records).reshape(-1, 2 + CODE)
        states = np.repeat(np.arange(len(records)), [len(r) // (2 + CODE) for r in records])
        return Boxes(np.column_stack([states, boxes[:, :2]]), boxes[:, 2:].copy())

    def state(self) -> State:
        return {
            "background": self._background,
            "centroids": self.centroids,
            "examples": self.examples,
        } | nest(autoencoder=tensors.network_state(self._autoencoder))

    def restore(self, state: State) -> None:
        self._set_background(state["background"].copy())
        self.centroids, self.examples = state["centroids"].copy(), state["examples"].copy()
        tensors.restore_network(self._autoencoder, part(state, "autoencoder"))

    def _set_background(self, background: np.ndarray) -> None:
        self._background = background
        self._proposer = Proposer(self._settings, background)
