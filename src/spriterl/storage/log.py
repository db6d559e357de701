"""The log of training episodes, as the checkpoint holds it and as `episodes.csv` shows it."""

from dataclasses import dataclass, field

import numpy as np

from spriterl.core.state import State

HEADER = "episode,frames,score,seconds\n"
RECENT = 100  # the episodes that a training score averages


@dataclass
class EpisodeLog:
    """`frames` and `seconds` are running totals."""

    frames: list[int] = field(default_factory=list)
    scores: list[float] = field(default_factory=list)
    seconds: list[float] = field(default_factory=list)
    fit_frames: int = 0

    def __len__(self) -> int:
        return len(self.scores)

    @property
    def total_frames(self) -> int:
        return self.frames[-1] if self.frames else 0

    @property
    def total_seconds(self) -> float:
        return self.seconds[-1] if self.seconds else 0.0

    def add(self, frames: int, score: float, seconds: float) -> None:
        """Note one episode, with its own frames and seconds."""
        self.frames.append(self.total_frames + frames)
        self.scores.append(score)
        self.seconds.append(self.total_seconds + seconds)

    def row(self, index: int) -> str:
        score, seconds = self.scores[index], self.seconds[index]
        return f"{index + 1},{self.frames[index]},{score:.15g},{seconds:.3f}\n"

    def state(self) -> State:
        return {
            "frames": np.array(self.frames, np.int64),
            "scores": np.array(self.scores, np.float64),
            "seconds": np.array(self.seconds, np.float64),
            "fit_frames": np.array([self.fit_frames], np.int64),
        }

    def restore(self, state: State) -> None:
        self.frames = state["frames"].tolist()
        self.scores = state["scores"].tolist()
        self.seconds = state["seconds"].tolist()
        self.fit_frames = state["fit_frames"].item()
