"""Convolutional autoencoders encode crops (AOD-RL) and whole frames (IMAGE-AE)."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import torch
from torch import nn

from spriterl.agents.deep import tensors

_LEARNING_RATE = 3e-3


class Layer(NamedTuple):
    """A layer is one of the encoder's convolutions. The decoder has its transpose."""

    filters: int
    kernel: int
    stride: int = 1
    padding: int = 0


class Autoencoder(nn.Module):
    """It maps (B, H, W, 3) pictures to (B, h, w, filters) codes, both uint8 with 255 for 1."""

    def __init__(self, layers: Sequence[Layer], noise: float, rng: np.random.Generator) -> None:
        super().__init__()
        self._noise = noise
        self.encoder, self.decoder = nn.Sequential(), nn.Sequential()
        with tensors.seeded(rng):
            for before, layer in pairwise([Layer(3, 0), *layers]):
                if self.encoder:
                    self.encoder.append(nn.LeakyReLU(0.1, inplace=True))
                    self.decoder.insert(0, nn.LeakyReLU(0.1, inplace=True))
                self.encoder.append(nn.Conv2d(before.filters, *layer))
                self.decoder.insert(
                    0, nn.ConvTranspose2d(layer.filters, before.filters, *layer[1:])
                )
        self.encoder.append(nn.Sigmoid())
        for weight in self.parameters():
            if weight.ndim == 4:
                weight.data = weight.data.contiguous(memory_format=torch.channels_last)

    def fit(self, pictures: np.ndarray, updates: int, batch: int, rng: np.random.Generator) -> None:
        """Lower the squared error of reconstruction, with Adam.

        The error is taken in whitened colours, or it would be nearly all brightness. Noise on the
        code makes the encoder put pictures that differ much far apart, which k-means relies on.
        """
        whitening = self._tensor(_whitening(pictures[:: len(pictures) // 64 + 1]))
        optimiser = torch.optim.Adam(self.parameters(), _LEARNING_RATE, fused=True)
        for update in range(updates):
            optimiser.param_groups[0]["lr"] = _LEARNING_RATE * min(1, 4 * (1 - update / updates))
            planes = self._planes(pictures[rng.integers(len(pictures), size=batch)])
            codes = self.encoder(planes)
            noise = self._tensor(rng.normal(0, self._noise, codes.shape).astype(np.float32))
            error = self.decoder(codes - 0.5 + noise) - planes
            (error.permute(0, 2, 3, 1) @ whitening).square().mean().backward()
            optimiser.step()
            optimiser.zero_grad()

    @torch.inference_mode()
    def encode(self, pictures: np.ndarray) -> np.ndarray:
        codes = self.encoder(self._planes(pictures)).permute(0, 2, 3, 1).cpu().numpy()
        return np.rint(codes * 255).astype(np.uint8, order="C")

    def _planes(self, array: np.ndarray) -> torch.Tensor:
        return self._tensor(array * np.float32(1 / 255)).permute(0, 3, 1, 2)

    def _tensor(self, array: np.ndarray) -> torch.Tensor:
        return torch.from_numpy(array).to(next(self.parameters()).device)


def _whitening(pictures: np.ndarray) -> np.ndarray:
    """Give the 3 × 3 matrix that raises every axis of colour to the spread of the widest."""
    variances, axes = np.linalg.eigh(np.cov(pictures.reshape(-1, 3).T, ddof=0) + np.eye(3))
    return (axes / np.sqrt(np.maximum(variances / variances[-1], 0.01))).astype(np.float32)
