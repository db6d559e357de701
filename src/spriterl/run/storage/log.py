"""The log of training episodes, as the checkpoint holds it and as `episodes.csv` shows it."""

from bisect import bisect_right
from dataclasses import dataclass, field

import numpy as np

from spriterl.core.state import State

HEADER = "episode,frames,score,seconds\n"
RECENT = 100  # the episodes that a training score averages
RECENT_SHARE = 0.2  # of the frames so far, at most, where a protocol has a window instead
_LISTS = {"frames": np.int64, "scores": np.float64, "seconds": np.float64}


@dataclass
class EpisodeLog:
    """`frames` and `seconds` are the totals, over all copies, as each episode ended."""

    frames: list[int] = field(default_factory=list)
    scores: list[float] = field(default_factory=list)
    seconds: list[float] = field(default_factory=list)
    fit_frames: int = 0
    total_frames: int = 0
    total_seconds: float = 0.0
    unfinished_score: float = 0.0
    """The score so far of the episode that was played last."""

    def __len__(self) -> int:
        return len(self.scores)

    def add(self, score: float) -> None:
        """Note an episode that has just ended."""
        self.frames.append(self.total_frames)
        self.scores.append(score)
        self.seconds.append(self.total_seconds)

    def recent(self, window: int | None) -> list[float]:
        """The scores that count: the last 100, or those of a window up to the last one's end."""
        if not (window and self.frames):
            return self.scores[-RECENT:]
        end = self.frames[-1]
        return self.scores[bisect_right(self.frames, end - min(window, RECENT_SHARE * end)) :]

    def row(self, index: int) -> str:
        score, seconds = self.scores[index], self.seconds[index]
        return f"{index + 1},{self.frames[index]},{score:.15g},{seconds:.3f}\n"

    def state(self) -> State:
        lists = {name: np.array(getattr(self, name), kind) for name, kind in _LISTS.items()}
        return lists | {n: np.array([v]) for n, v in vars(self).items() if n not in _LISTS}

    def restore(self, state: State) -> None:
        for name in vars(self):
            setattr(self, name, state[name].tolist() if name in _LISTS else state[name].item())
