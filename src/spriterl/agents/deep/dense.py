"""The deep learner asks more of an encoder than `Encoder` does."""

from abc import abstractmethod
from collections.abc import Sequence

import numpy as np
import torch

from spriterl.core.interfaces import Encoder, Form


class DenseEncoder(Encoder):
    """Its records are flat bytes, and its features are planes."""

    form: Form = "dense"
    shape: tuple[int, int, int]  # rows, columns and channels
    binary: bool
    """If so, the features are bool. Otherwise they are whole numbers, with 255 for 1."""

    @abstractmethod
    def features(self, records: Sequence[np.ndarray]) -> np.ndarray: ...

    def move_to(self, device: torch.device) -> None:
        """Run its own network, if it has one, where the learner's runs."""
