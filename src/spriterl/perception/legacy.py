"""This module has all that only stored runs and saved finders need.

Finder 1 can no longer be fitted, but a stored one plays as it did and goes on learning.
"""

import numpy as np

from spriterl.core.kernels import leaf
from spriterl.core.state import State
from spriterl.perception.finder.foreground import ForegroundExtractor
from spriterl.perception.finder.model import FinderModel
from spriterl.perception.finder.pieces import PieceRules
from spriterl.perception.finder.scenes import subtract_background
from spriterl.perception.player.player_tracker import PlayerTracker
from spriterl.perception.records import MEMORY


def extractor_class(model: FinderModel) -> type[ForegroundExtractor]:
    return _BackgroundExtractor if model.revision == 1 else ForegroundExtractor


def player_tracker_class(model: FinderModel) -> type[PlayerTracker]:
    return _KindPlayerTracker if model.revision == 1 else PlayerTracker


class _BackgroundExtractor(ForegroundExtractor):
    """Finder 1 subtracts the nearest scene however ill it fits, keeps dust and joins no stacks."""

    piece_rules = PieceRules(speck=0, stacks=False, sprawl=np.inf)

    def runs(self, picture: np.ndarray) -> np.ndarray:
        layers = self.model.scenes.layers
        runs, self.scene, misfits = subtract_background(picture, layers, self.scene)
        self.still = not misfits
        return runs

    def ground(self) -> np.ndarray:
        return self.model.scenes.grounds[self.scene]

    def is_new(self, background: np.ndarray) -> bool:
        return True

    def restore(self, state: State) -> None:
        self.scene = state["scene"].item()


class _KindPlayerTracker(PlayerTracker):
    """Finder 1 knows the player by its kind alone. `shares` has the evidence for each kind."""

    _track = -1

    def locate(self, detections: np.ndarray, action: int) -> tuple[np.ndarray, int]:
        player, self._track = _likeliest(detections, self._track, self.model.shares)
        return detections, player

    def restore(self, state: State) -> None:
        self._track = state["memory"].view(MEMORY)["player"].item()


@leaf
def _likeliest(detections: np.ndarray, track: int, evidence: np.ndarray) -> tuple[int, int]:
    """Return the player's index and track, or -1s. It stays so unless a likelier one shows."""
    best, most = -1, 0.0
    for i, one in enumerate(detections):
        score = evidence[one.kind] * (1 + one.travelled) * (0.5 if one.missed else 1)
        if one.track == track:
            score = 1.5 * score + 1
        if score > most:
            best, most = i, score
    return best, detections[best].track if best >= 0 else -1


def completed_model(state: State) -> State:
    """Give a finder's model the arrays that formats 1 and 2, or their finder 1, did not store."""
    state = {
        "revision": np.array([2 if "world/numbers" in state else 1]),
        "world/numbers": np.array([1, 0, 0, -1]),
        "world/verdicts": np.zeros(4096, np.int8),
        "world/colours": np.zeros(0, np.uint8),
        "stencils/inks": np.zeros((192, 32, 32), np.uint8),
        "stencils/things": np.zeros(0, np.uint8),
        "stencils/notes": np.zeros((192, 8), np.int64),
        "stencils/clock": np.zeros(1, np.int64),
    } | state
    rows = state["stencils/things"].reshape(192, -1)  # format 1 lacks `inks`, the last field
    return state | {"stencils/things": np.pad(rows, ((0, 0), (0, 124 - rows.shape[1]))).ravel()}
