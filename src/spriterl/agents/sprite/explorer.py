"""`sprite`'s explorer also reads lost lives from the picture."""

from typing import Any

import numpy as np

from spriterl.core.state import State, nest, part, series
from spriterl.perception.lives.counter import LifeCounter, LostGame
from spriterl.perception.lives.watch import LifeWatch
from spriterl.rl.exploration import EpsilonExplorer

LOST_GAMES = "lost_games"
"""A segment holds the evidence for the counter under this name."""


class WatchfulExplorer(EpsilonExplorer):
    """A game that tells of a lost life itself teaches no counter, so none is counted twice."""

    def __init__(self, counter: LifeCounter, shape: tuple[int, ...], *others: Any) -> None:
        super().__init__(*others)
        self._counter, self._shape = counter, shape
        self._watch: LifeWatch | None = None
        self._lost_games: list[LostGame] = []

    def reset(self) -> None:
        super().reset()
        self._watch = LifeWatch(self._counter, self._shape)

    def note_death(self) -> None:
        super().note_death()
        self._watch = None

    def act(self, view: np.ndarray, reward: float) -> int:
        if self._watch and self._watch.lost(view, reward):
            super().note_death()
        return super().act(view, reward)

    def finish(self, view: np.ndarray, reward: float, terminated: bool) -> None:
        if self._watch and terminated:
            self._watch.lost(view, reward)
            self._lost_games += filter(None, [self._watch.lost_game()])
        super().finish(view, reward, terminated)

    def segment(self) -> State:
        games, self._lost_games = self._lost_games, []
        return super().segment() | nest(**{LOST_GAMES: series(game.state() for game in games)})

    def episode_state(self) -> State:
        return super().episode_state() | nest(watch=self._watch.state() if self._watch else {})

    def restore_episode(self, state: State) -> None:
        super().restore_episode(state)
        if self._watch and (watch := part(state, "watch")):
            self._watch.restore(watch)
        else:
            self._watch = None
