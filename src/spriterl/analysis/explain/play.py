"""The play that an explanation is drawn from."""

import zlib
from typing import Any, NamedTuple

import numpy as np

from spriterl.agents.sprite.encoder import Objects
from spriterl.core.errors import SpriterlError
from spriterl.core.seeding import stream
from spriterl.perception.finder.detections import DETECTION
from spriterl.perception.records import read
from spriterl.run.crashes import Crashes
from spriterl.run.rollout import decisions
from spriterl.run.tape import Taped
from spriterl.system.progress import progress

_FAILED = 20  # episodes in a row that may crash before a decision


class Shot(NamedTuple):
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

    def picture(self) -> np.ndarray:
        return np.frombuffer(zlib.decompress(self.packed), np.uint8).reshape(self.shape)


def study(
    game: Taped, crashes: Crashes, agent: Any, seed: int, count: int, show: bool
) -> list[Shot]:
    """`count` decisions, as `eval` plays them."""
    player, shots = agent.player(stream(seed, "eval/actions")), list[Shot]()
    failed = 0
    with progress("playing", count, "decisions", show) as bar:
        while failed < _FAILED:
            failed += 1
            for number, (moment, rgb) in enumerate(decisions(game, crashes.episode(game, player))):
                things, record = np.zeros(0, DETECTION), np.zeros(0)
                if isinstance(agent.encoder, Objects):
                    things, record = (
                        player.sight.encoder.detections.copy(),
                        player.sight.records[-1],
                    )
                seen = (zlib.compress(rgb.data, 1), rgb.shape, number == 0)
                action, terminated = moment.action or 0, moment.over and not moment.truncated
                shots.append(Shot(*seen, action, moment.score, things, record, terminated))
                failed = 0
                bar.update(len(shots), len(shots) * game.repeat)
                if len(shots) == count:
                    return shots
    raise SpriterlError(f"the game crashed at the start of {_FAILED} episodes in a row")
