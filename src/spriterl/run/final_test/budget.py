"""How much the test may play. It goes by frames and never by the clock, so that it repeats."""

from typing import NamedTuple, Self

from spriterl.run.storage.log import EpisodeLog

FEWEST = 10  # episodes on each side, without which a bot never counts as learned
_MOST = 100
_SHARE = 0.25  # of training's frames, which takes about a fifth of its time
_LARGEST = 600_000  # frames, which hold ten episodes a side at a script's own cap
_CAPS = 30  # ten episodes a side, and about as many to choose the blind policy on
_SHORTEST_CAP = 1500  # frames, so that a short run's ordinary episodes are whole too


class Budget(NamedTuple):
    frames: int
    """The whole test aims at this."""
    cap: int
    """An episode counts as it stands after so many frames."""
    most: int
    """A policy plays no more episodes than this, since each start takes time too."""
    limit: int
    """A policy may go up to so many frames to have its fewest episodes."""

    @classmethod
    def of(cls, log: EpisodeLog) -> Self:
        frames = min(int(_SHARE * log.total_frames), _LARGEST)
        most = min(max(len(log) // 10, 2 * FEWEST), _MOST)
        return cls(frames, max(frames // _CAPS, _SHORTEST_CAP), most, log.total_frames)


def expected_frames(log: EpisodeLog) -> float:
    """Estimate what the test would play now, if its episodes were as long as training's."""
    budget = Budget.of(log)
    length = log.total_frames / max(len(log), 1)
    fewest = min(_CAPS * min(length, budget.cap), 3 * budget.limit)
    return max(fewest, min(budget.frames, 3 * budget.most * length))
