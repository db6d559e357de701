"""An episode as its start and its actions: a checkpoint's, a demonstration, or one that crashed."""

import random
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np

from spriterl.core.errors import SpriterlError
from spriterl.core.interfaces import Game, Outcome, View
from spriterl.core.state import State, nest, part

_CHECK_EVERY = 32  # decisions


class NotRepeatedError(SpriterlError):
    """The same start and actions gave another episode."""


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


class Taped(Game):
    """A game that keeps the `tape` of its present episode.

    Each episode seeds `random` and `numpy.random`, which many games draw from. Play it inside
    `Randomness().own()`, so that nobody else notices.
    """

    def __init__(self, game: Game) -> None:
        self.game, self.tape = game, Tape({})
        self.seen: dict[View, np.ndarray] = {}
        """The last view that it gave, by name."""
        self.actions, self.action_names = game.actions, game.action_names
        self.action_keys, self.shapes = game.action_keys, game.shapes
        self.repeat, self.frame_rate = game.repeat, game.frame_rate

    def reset(self) -> int:
        start = {name: array.copy() for name, array in self.game.state().items()}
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

    def check(self) -> int:
        """Add the present picture's checksum to the tape."""
        self.tape.checks[len(self.tape.actions)] = checksum = self._checksum()
        return checksum

    def checked_tape(self) -> Tape:
        """A copy of the tape that has the present picture's checksum too."""
        tape = replace(self.tape, actions=[*self.tape.actions], checks=dict(self.tape.checks))
        if tape.looked:
            with suppress(Exception):  # the next decision will meet it too
                tape.checks[len(tape.actions)] = self._checksum()
        return tape

    def _checksum(self) -> int:
        return zlib.crc32(np.ascontiguousarray(self.game.view(next(iter(self.shapes)))).data)

    def raised(self, error: BaseException) -> bool:
        return self.game.raised(error)

    def conversions(self) -> dict[str, Any]:
        return self.game.conversions()

    def repeated(self, tape: Tape) -> Iterator[Outcome]:
        """Play a tape. Yields at its start, with the frames of `reset`, and after each action."""
        self.game.restore(tape.start)
        outcome = Outcome(0.0, self.reset(), False, False)
        for done in range(len(tape.actions) + 1):
            if tape.looked:
                self.view(next(iter(self.shapes)))
            early = (outcome.terminated or outcome.truncated) and done < len(tape.actions)
            if early or (done in tape.checks and self._checksum() != tape.checks[done]):
                raise NotRepeatedError(
                    f"the game does not repeat itself: after {done:,} of the same actions, from "
                    "the same seed, its picture is another"
                )
            yield outcome
            if done < len(tape.actions):
                outcome = self.step(tape.actions[done])

    def view(self, name: View) -> np.ndarray:
        self.tape.looked = True
        self.seen[name] = view = self.game.view(name)
        return view

    def full_picture(self) -> np.ndarray:
        self.tape.looked = True
        return self.game.full_picture()

    def branch(self, action: int, name: View) -> np.ndarray:
        return self.game.branch(action, name)

    def close(self) -> None:
        self.game.close()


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
        random.setstate(states[0])
        np.random.set_state(states[1])
    return before
