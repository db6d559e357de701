"""An agent offers these methods if it can learn from several games at once.

In a round, each game is played for a segment with what was known at the round's start, while the
agent learns from the round before. So the games may be played in any process, in any order.
"""

import mmap
from abc import abstractmethod
from collections.abc import Iterator, Sequence

import numpy as np

from spriterl.core.interfaces import Actor, Agent, Stochastic
from spriterl.core.state import State

STATISTICS = "lesson"
"""A segment holds its encoder's `statistics` under this name, which checkpoints store too."""


class Explorer(Stochastic, Actor):
    """An explorer plays one of the games, and changes nothing of its agent's."""

    @abstractmethod
    def segment(self) -> State:
        """Give the steps since the last call. Its own state is taken only just after a call."""


class ParallelAgent(Agent):
    """This agent learns from explorers. One in another process has a replica of the agent."""

    round: int  # decisions, over all the games

    @abstractmethod
    def explorer(self, copy: int, rng: np.random.Generator) -> Explorer:
        """Make the explorer of the game with this number."""

    @abstractmethod
    def update(self, segments: Sequence[State]) -> None:
        """Learn from one round."""

    @abstractmethod
    def pretrain(self, segments: Sequence[State]) -> None:
        """Keep the segments of demonstrations for good, and start to play as they do."""

    @abstractmethod
    def shared_bytes(self) -> int:
        """Give the most memory that `publish` may need."""

    @abstractmethod
    def publish(self, memory: mmap.mmap) -> Iterator[State]:
        """Each message brings replicas up to date, from nothing at first.

        What it puts in `memory` holds until the message after the next.
        """

    @abstractmethod
    def sync(self, memory: mmap.mmap, message: State) -> None:
        """Take in the next message, in a replica."""
