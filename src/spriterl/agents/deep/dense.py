"""What the deep learner asks of an encoder, beyond `Encoder`."""

from abc import abstractmethod
from collections.abc import Sequence

import numpy as np
import torch

from spriterl.core.interfaces import Encoder, Form


class DenseEncoder(Encoder):
    """An encoder whose records are flat bytes, and whose features are planes."""

    form: Form = "dense"
    shape: tuple[int, int, int]
    """Rows, columns and channels."""
    binary: bool
    """Whether the features are bool. Otherwise they are whole numbers, with 255 for 1."""

    @abstractmethod
    def features(self, records: Sequence[np.ndarray]) -> np.ndarray: ...

    def move_to(self, device: torch.device) -> None:
        """Run its own network, if it has one, where the learner's runs."""
