"""This is what a learner offers to be trained by the rest of `rl`, and what an update reports."""

import mmap
from abc import abstractmethod
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from pydantic import Field

from spriterl.core.interfaces import Learner
from spriterl.core.settings import Probability, Settings
from spriterl.core.state import State
from spriterl.rl.sequence_replay import Rings

TARGET = np.dtype([("slot", "i8"), ("action", "i4"), ("value", "f4")])
"""A target says what Q should be for an action, at the step in this slot of the replay."""


class Batch(NamedTuple):
    rings: Rings
    targets: np.ndarray


class Metrics(NamedTuple):
    """An update reports sums over its `size` targets, of the loss, of |Q − target| and of Q."""

    size: int
    loss: float
    td_error: float
    q: float


class Meter:
    """A meter adds up metrics until it is read. It is never saved."""

    def __init__(self) -> None:
        self._count, self._loss, self._td_error, self._q = 0, 0.0, 0.0, 0.0

    def add(self, metrics: Metrics) -> None:
        self._count += metrics.size
        self._loss += metrics.loss
        self._td_error += metrics.td_error
        self._q += metrics.q

    def read(self) -> dict[str, float]:
        """Give the means since the last reading, or nothing if there was no update."""
        count, sums = self._count, {"loss": self._loss, "td_error": self._td_error, "q": self._q}
        self._count, self._loss, self._td_error, self._q = 0, 0.0, 0.0, 0.0
        return {name: float(total / count) for name, total in sums.items()} if count else {}


class ReturnSettings(Settings):
    gamma: Probability = 0.99
    lambda_: Probability = Field(0.8, alias="lambda")
    advantage: float = Field(0.6, ge=0, lt=1)
    """Advantage learning takes this share of an action's gap to the best one off its target."""


class SequenceLearner(Learner):
    """This learner regresses Q on the targets that `QLambda` computes from a `SequenceReplay`."""

    settings: ReturnSettings

    def calibrate(self) -> None:
        """Hear that the encoder has been fitted."""

    @abstractmethod
    def keys(self, ids: np.ndarray) -> np.ndarray:
        """Give each feature the uint32 under which the replay is to cache it, for good."""

    @abstractmethod
    def replay_values(self, rings: Rings, slots: np.ndarray) -> np.ndarray:
        """Compute the (slots, actions) Q of stored steps, by the weights that are being trained."""

    @abstractmethod
    def update(self, batch: Batch) -> Metrics:
        """Move Q towards each target, in the order given."""

    @abstractmethod
    def shared_bytes(self) -> int:
        """Give the most memory that `publish` may need."""

    @abstractmethod
    def publish(self, memory: mmap.mmap) -> Iterator[State]:
        """Read out the weights that `values` uses, as `ParallelAgent.publish` describes."""

    @abstractmethod
    def sync(self, memory: mmap.mmap, message: State) -> None:
        """Set a replica's weights from the next message of `publish`."""
