"""An episode as its start and its actions: a checkpoint's, a demonstration, or one that crashed."""

import random
import zlib
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np

from spriterl.core.interfaces import Game, Outcome, View
from spriterl.core.state import State, copied, nest, part
from spriterl.games.wrapper import GameWrapper

_CHECK_EVERY = 32  # decisions


@dataclass
class Tape:
    start: State
    """The game's state before its `reset`."""
    actions: list[int] = field(default_factory=list)
    """The last may be one that the game did not survive."""
    checks: dict[int, int] = field(default_factory=dict)
    """Checksums of the picture, by the number of decisions before it."""
    looked: bool = False
    """Whether its pictures were asked for. Drawing them may change the game."""

    def state(self) -> State:
        return nest(start=self.start) | {
            "actions": np.array(self.actions, np.int32),
            "checks": np.array(list(self.checks.items()), np.int64).reshape(-1, 2),
            "looked": np.array([self.looked]),
        }

    @classmethod
    def of(cls, state: State) -> Self:
        actions, checks = state["actions"].tolist(), dict(state["checks"].tolist())
        return cls(part(state, "start"), actions, checks, state["looked"].item())


class TapedGame(GameWrapper):
    """A game that keeps the `tape` of its present episode.

    Each episode seeds `random` and `numpy.random`, which many games draw from. Play it inside
    `Randomness().own()`, so that nobody else notices.
    """

    def __init__(self, game: Game) -> None:
        super().__init__(game)
        self.tape = Tape({})
        self.seen: dict[View, np.ndarray] = {}
        """The last view that it gave, by name."""

    def reset(self) -> int:
        start = copied(self.game.state())
        self.tape = Tape(start)
        seed = zlib.crc32(b"".join(start[name].tobytes() for name in sorted(start)))
        random.seed(seed)
        np.random.seed(seed)
        frames = self.game.reset()
        self.check()
        return frames

    def step(self, action: int) -> Outcome:
        self.tape.actions.append(action)
        outcome = self.game.step(action)
        if len(self.tape.actions) % _CHECK_EVERY == 0:
            self.check()
        return outcome

    def check(self) -> None:
        """Add the present picture's checksum to the tape."""
        self.tape.checks[len(self.tape.actions)] = self.checksum()

    def checked_tape(self) -> Tape:
        """A copy of the tape that has the present picture's checksum too."""
        tape = replace(self.tape, actions=[*self.tape.actions], checks=dict(self.tape.checks))
        if tape.looked:
            with suppress(Exception):  # the next decision will meet it too
                tape.checks[len(tape.actions)] = self.checksum()
        return tape

    def checksum(self) -> int:
        return zlib.crc32(np.ascontiguousarray(self.game.view(self.own_view)).data)

    def view(self, name: View) -> np.ndarray:
        self.tape.looked = True
        self.seen[name] = view = self.game.view(name)
        return view

    def full_picture(self) -> np.ndarray:
        self.tape.looked = True
        return self.game.full_picture()


@contextmanager
def taping(game: Game) -> Iterator[TapedGame]:
    """The game as every command plays it. It is closed afterwards."""
    with closing(game), Randomness().own():
        yield TapedGame(game)


class Randomness:
    """One game's own `random` and `numpy.random`."""

    def __init__(self) -> None:
        self._states = _swap(None)

    @contextmanager
    def own(self) -> Iterator[None]:
        others = _swap(self._states)
        try:
            yield
        finally:
            self._states = _swap(others)


def _swap(states: tuple[Any, Any] | None) -> tuple[Any, Any]:
    before = random.getstate(), np.random.get_state()
    if states:
        pythons, (name, words, *rest) = states
        random.setstate(pythons)
        np.random.set_state((name, words.tolist(), *rest))  # it reads a list faster than an array
    return before
