"""What an agent offers if it can learn from several games at once.

In a round, each game is played for a stretch with what was known at the round's start, while the
agent learns from the round before. So the games may be played in any process, in any order.
"""

import mmap
from abc import abstractmethod
from collections.abc import Iterator, Sequence

import numpy as np

from spriterl.core.interfaces import Actor, Agent
from spriterl.core.state import State


class Explorer(Actor):
    """Plays one of the games. It changes nothing of its agent's."""

    @abstractmethod
    def segment(self) -> State:
        """All that it has met since the last call. Its own state is taken only just after one."""


class ParallelAgent(Agent):
    """An agent that learns from explorers. One in another process has a replica of the agent."""

    round: int
    """Decisions, over all the games."""

    @abstractmethod
    def explorer(self, copy: int, rng: np.random.Generator) -> Explorer:
        """For the game of this number."""

    @abstractmethod
    def update(self, stretches: Sequence[State]) -> None:
        """Learn from one round."""

    @abstractmethod
    def pretrain(self, stretches: Sequence[State]) -> None:
        """Keep the stretches of demonstrations for good, and start to play as they do."""

    @abstractmethod
    def shared_bytes(self) -> int:
        """The most memory that `news` may need."""

    @abstractmethod
    def publish(self, memory: mmap.mmap) -> Iterator[State]:
        """Each item brings replicas up to date, from nothing at first.

        What it puts in `memory` holds until the item after the next.
        """

    @abstractmethod
    def sync(self, memory: mmap.mmap, news: State) -> None:
        """In a replica: take in the next item."""
