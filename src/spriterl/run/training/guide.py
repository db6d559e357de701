"""Training episodes that start along a way which a search has found."""

import zlib
from collections import deque
from collections.abc import Sequence

import numpy as np

from spriterl.core.interfaces import Actor, Game
from spriterl.core.state import State, copied, nest, part
from spriterl.run.tape import Tape


class Guide(Actor):
    """In every other episode it overrules an actor, from a way's start to a random point on it.

    The actor sees those steps, so it learns from them, and knows where in the world it is.
    """

    def __init__(self, actor: Actor, ways: Sequence[Tape]) -> None:
        self._actor, self._ways = actor, ways
        self.view, self.looks = actor.view, actor.looks
        self._actions: deque[int] = deque()
        self._own_start: State = {}
        """In a guided episode: the state from which the game's own episodes go on."""

    @property
    def is_guiding(self) -> bool:
        return bool(self._own_start)

    def prepare(self, game: Game) -> None:
        """Set the game up for its next episode."""
        self._actions.clear()
        if self._own_start:
            game.restore(self._own_start)
            self._own_start = {}
        elif self._ways:
            self._own_start = copied(game.state())
            rng = np.random.default_rng(zlib.crc32(self._own_start["rng"].tobytes()))
            way = self._ways[int(rng.integers(len(self._ways)))]
            game.restore(way.start)
            self._actions.extend(way.actions[: rng.integers(len(way.actions))])

    def reset(self) -> None:
        self._actor.reset()

    def act(self, view: np.ndarray, reward: float) -> int:
        action = self._actor.act(view, reward)
        if self._actions:
            self._actor.overruled(action := self._actions.popleft())
        return action

    def finish(self, view: np.ndarray, reward: float, terminated: bool) -> None:
        self._actor.finish(view, reward, terminated)

    def note_death(self) -> None:
        self._actor.note_death()

    def state(self) -> State:
        if not self.is_guiding:
            return {}
        return nest(start=self._own_start) | {"actions": np.array(self._actions, np.int32)}

    def restore(self, state: State) -> None:
        if state:
            self._own_start, self._actions = part(state, "start"), deque(state["actions"].tolist())
