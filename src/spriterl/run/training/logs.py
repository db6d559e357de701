"""What training writes as it goes: its episodes and its learner's metrics."""

import math
from statistics import fmean
from time import perf_counter
from typing import Any

from spriterl.core.interfaces import Agent
from spriterl.run.config import catalogue
from spriterl.run.config.config import Config
from spriterl.run.storage.folder import TENSORBOARD, RunFolder
from spriterl.run.storage.log import EpisodeLog
from spriterl.run.training.game_copy import EpisodePart

_METRICS_EVERY = 2500  # decisions


def tensorboard_writer() -> Any:
    with catalogue.needing_extras("--tensorboard"):
        from spriterl.run.storage.tensorboard_log import TensorBoardLog
    return TensorBoardLog


class TrainingLogs:
    """It keeps the episode log, the run folder's tables and TensorBoard's events in step."""

    def __init__(self, config: Config, folder: RunFolder, log: EpisodeLog, agent: Agent) -> None:
        self._folder, self._log, self._agent = folder, log, agent
        self._window = catalogue.window(config.run.protocol)
        self._period = _METRICS_EVERY * config.sections["game"].repeat
        self._began, self._seconds_before = perf_counter(), log.total_seconds
        self.new_frames = 0
        self.recent_score = fmean(log.recent(self._window)) if log else math.nan
        self._events = None
        if config.sections["log"].tensorboard:
            self._events = tensorboard_writer()(folder.path / TENSORBOARD, log.total_frames)
        folder.cut_metrics(log.total_frames)

    def add(self, played: EpisodePart) -> None:
        log, seconds = self._log, perf_counter() - self._began
        self.new_frames += played.frames
        log.total_frames += played.frames
        log.total_seconds, log.unfinished_score = self._seconds_before + seconds, played.score
        scalars: dict[str, float] = {}
        if log.total_frames % self._period < played.frames and (metrics := self._agent.metrics()):
            self._folder.append_metrics(log.total_frames, metrics)
            scalars |= metrics
        if played.over:
            log.add(played.score)
            self._folder.append_episode(log)
            self.recent_score = fmean(log.recent(self._window))
            scalars |= {"score": played.score, "recent_score": self.recent_score}
            scalars["speed"] = self.new_frames / seconds
        if scalars and self._events:
            self._events.add(log.total_frames, scalars)

    def close(self) -> None:
        if self._events:
            self._events.close()
