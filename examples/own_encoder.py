"""An encoder of your own, beside ours.

spriterl train asterix --agent examples/own_encoder.py:Changes --set encoder.cell=8
"""

import numpy as np

from spriterl.parts import Encoder, Settings


class Changes(Encoder):
    """Sarsa(λ) on the cells of the picture that have just changed."""

    view = "palette"

    class Settings(Settings):
        cell: int = 6

    def reset(self) -> None:
        self.before = None

    def encode(self, picture: np.ndarray) -> np.ndarray:
        rows, columns = np.nonzero(picture != (picture if self.before is None else self.before))
        self.before = picture.copy()
        cells = rows // self.settings.cell * picture.shape[1] + columns // self.settings.cell
        return 256 * cells + picture[rows, columns]
