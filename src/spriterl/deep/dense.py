"""What the deep learner asks of an encoder, beyond `Encoder`."""

from collections.abc import Sequence
from typing import Protocol, runtime_checkable

import numpy as np
import torch

from spriterl.core.protocols import Encoder


class DenseEncoder(Encoder, Protocol):
    """An encoder whose records are flat bytes, and whose features are planes."""

    shape: tuple[int, int, int]
    """Rows, columns and channels."""
    binary: bool
    """Whether the features are bool. Otherwise they are whole numbers, with 255 for 1."""

    def features(self, records: Sequence[np.ndarray]) -> np.ndarray: ...


@runtime_checkable
class Networked(Protocol):
    """An encoder with a network of its own, which runs where the learner's does."""

    def move_to(self, device: torch.device) -> None: ...
