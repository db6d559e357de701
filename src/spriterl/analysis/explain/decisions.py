"""The play that an explanation is drawn from."""

import math
import zlib
from time import perf_counter
from typing import Any, NamedTuple

import numpy as np

from spriterl.agents.sprite.encoder import Objects
from spriterl.core.errors import SpriterlError
from spriterl.core.interfaces import Box
from spriterl.perception.finder.detections import DETECTION
from spriterl.perception.records import read
from spriterl.run.rollout import Rollout
from spriterl.run.stored_run import Session
from spriterl.system.progress import progress

_FAILED = 20  # episodes in a row that may crash before a decision


class Decision(NamedTuple):
    """One decision."""

    packed: bytes
    shape: tuple[int, ...]
    first: bool
    action: int
    score: float
    detections: np.ndarray
    """The objects that the agent saw, if it sees any."""
    record: np.ndarray
    """What its encoder made of them."""
    terminated: bool = False
    """Whether the game itself ended after this action. A time limit or a crash does not count."""

    @property
    def player(self) -> tuple[int, int] | None:
        """The middle of what the agent took for the player."""
        if not self.record.size:
            return None
        head, objects = read(self.record)
        return objects[["x", "y"]][0].item() if head["players"] else None

    @property
    def player_box(self) -> Box | None:
        if not self.player:
            return None
        (x, y), (width, height) = self.player, read(self.record)[1][["width", "height"]][0].item()
        return Box(x - width // 2, y - height // 2, width, height)

    def picture(self) -> np.ndarray:
        return np.frombuffer(zlib.decompress(self.packed), np.uint8).reshape(self.shape)


def study(session: Session, count: int, show: bool, seconds: float = math.inf) -> list[Decision]:
    """Play `count` decisions as `eval` does, or as many as fit in so many seconds."""
    deadline = perf_counter() + seconds
    game, decisions, failed = session.game, list[Decision](), 0
    player: Any = session.player()
    with progress("playing", count, "decisions", show) as bar:
        while failed < _FAILED:
            failed += 1
            with Rollout(game, player, session.crashes.meet) as rollout:
                rgb = np.zeros(0)
                for step in rollout:
                    if step.action is not None:
                        detections, record = np.zeros(0, DETECTION), np.zeros(0)
                        if isinstance(session.agent.encoder, Objects):
                            detections = player.sight.encoder.detections.copy()
                            record = player.sight.records[-1]
                        picture, first = (
                            (zlib.compress(rgb.data, 1), rgb.shape),
                            step.decisions == 1,
                        )
                        decisions.append(
                            Decision(
                                *picture,
                                first,
                                step.action,
                                step.score,
                                detections,
                                record,
                                step.terminated,
                            )
                        )
                        failed = 0
                        bar.update(len(decisions), len(decisions) * game.repeat)
                        if len(decisions) == count or perf_counter() > deadline:
                            return decisions
                    rgb = game.view("rgb").copy()
    raise SpriterlError(f"the game crashed at the start of {_FAILED} episodes in a row")
