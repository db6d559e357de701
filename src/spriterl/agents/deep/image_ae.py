"""IMAGE-AE (Chen, Yuan and Li, 2019) learns from an autoencoder's code of the whole frame."""

import math
from collections.abc import Iterable, Sequence

import numpy as np
import torch
from pydantic import Field

from spriterl.agents.deep import tensors
from spriterl.agents.deep.autoencoder import Autoencoder, Layer
from spriterl.agents.deep.dense import DenseEncoder
from spriterl.agents.deep.frames import sample_frames
from spriterl.core.interfaces import RandomStep, View
from spriterl.core.settings import Count, PositiveCount, Settings
from spriterl.core.state import State, nest, part

_NOISE = 0.05  # on a code in [0, 1]
_STRIDE = 16  # pixels to a cell of the code, through all the layers


class ImageCodeSettings(Settings):
    channels: int = Field(8, ge=1, le=128)
    fit_frames: PositiveCount = 5_000
    fit_updates: Count = 3_000


class ImageCode(DenseEncoder):
    """The code has a cell for each 16 × 16 pixels, and is its own record.

    The autoencoder is trained once, in `fit`, as AOD-RL's is. The features are the code less each
    channel's median, so that empty floor is zero, as it is in a grid of objects.
    """

    Settings = ImageCodeSettings
    view: View = "rgb"
    binary = False

    def __init__(
        self, settings: ImageCodeSettings, shape: tuple[int, ...], rng: np.random.Generator
    ) -> None:
        self.shape = (-(-shape[0] // _STRIDE), -(-shape[1] // _STRIDE), settings.channels)
        self.size = math.prod(self.shape)
        self.fit_frames = settings.fit_frames
        layers = (Layer(16, 4, 4), Layer(32, 2, 2), Layer(settings.channels, 2, 2))
        self.autoencoder = Autoencoder(layers, _NOISE, rng)
        self._updates = settings.fit_updates
        self._rng = rng
        self._usual = np.zeros(settings.channels, np.int16)

    def move_to(self, device: torch.device) -> None:
        self.autoencoder.to(device)

    def fit(self, play: Iterable[RandomStep]) -> None:
        frames = _padded(sample_frames(play, 640))
        self.autoencoder.fit(frames, self._updates, 4, self._rng)
        codes = self.autoencoder.encode(frames[:: len(frames) // 32 + 1])
        self._usual = np.median(codes, axis=(0, 1, 2)).astype(np.int16)

    def observe(self, view: np.ndarray) -> np.ndarray:
        return self.autoencoder.encode(_padded(view[None])).ravel()

    def features(self, records: Sequence[np.ndarray]) -> np.ndarray:
        return records[-1].reshape(self.shape) - self._usual

    def state(self) -> State:
        return {"usual": self._usual} | nest(autoencoder=tensors.network_state(self.autoencoder))

    def restore(self, state: State) -> None:
        self._usual = state["usual"].copy()
        tensors.restore_network(self.autoencoder, part(state, "autoencoder"))


def _padded(frames: np.ndarray) -> np.ndarray:
    """Give the frames, with black below and to the right, up to whole cells."""
    below, right = (-side % _STRIDE for side in frames.shape[1:3])
    return np.pad(frames, ((0, 0), (0, below), (0, right), (0, 0))) if below or right else frames
