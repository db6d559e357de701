"""The one interaction loop, and the rollout that every command plays an episode through."""

import math
import zlib
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from types import TracebackType
from typing import Any, NamedTuple, Self

import cloudpickle
import numpy as np

from spriterl.core.errors import GameCrash, SpriterlError, users_traceback
from spriterl.core.interfaces import Actor, Game, Outcome
from spriterl.run.tape import Tape, TapedGame

_NO_VIEW = np.zeros(0, np.uint8)


class Step(NamedTuple):
    """An episode up to and including one decision."""

    frames: int = 0
    score: float = 0.0
    decisions: int = 0
    action: int | None = None
    """The action just taken; None before the first."""
    reward: float = 0.0
    largest: float = 0.0
    """The size of the largest reward."""
    over: bool = False
    truncated: bool = False
    died: bool = False
    """Whether the action just taken cost a life."""

    @property
    def terminated(self) -> bool:
        return self.over and not self.truncated

    def after(self, action: int, outcome: Outcome) -> "Step":
        reward, passed, terminated, truncated, died = outcome
        score, largest = self.score + reward, max(self.largest, abs(reward))
        over = terminated or truncated
        if over and largest:  # sums of rewards such as -0.01 gather noise
            score = round(score, 9 - min(math.floor(math.log10(largest)), 0))
        frames, decisions = self.frames + passed, self.decisions + 1
        return Step(frames, score, decisions, action, reward, largest, over, truncated, died)


def episode(game: Game, actor: Actor, step: Step | None = None) -> Iterator[Step]:
    """Play a new episode, or on from `step`. It yields while the game waits after each decision.

    A new episode yields at its start too.
    """
    if step is None:
        step = Step(game.reset())
        actor.reset()
        yield step
    view, looks = actor.view, actor.looks
    while not step.over:
        if step.died:  # told only now, so that a checkpoint in between has nothing more to keep
            actor.note_death()
        action = actor.act(game.view(view) if looks else _NO_VIEW, step.reward)
        outcome = game.step(action)
        step = step.after(action, outcome)
        if step.over:
            if step.died:
                actor.note_death()
            actor.finish(game.view(view) if looks else _NO_VIEW, step.reward, outcome.terminated)
        yield step


class Crash(NamedTuple):
    """An exception that came out of a user's game."""

    text: str
    """The traceback, from where the user's code begins."""
    error: BaseException | None = None
    """The exception itself, if it could be kept."""
    stored: bool = False
    """Whether it comes from a checkpoint, and so happened before the run was resumed."""

    def __reduce__(self) -> tuple[Any, ...]:
        with suppress(Exception):
            return _unpickled_crash, (self.text, cloudpickle.dumps(self.error))
        return Crash, (self.text,)


def crash_of(game: Game, error: BaseException | None) -> Crash | None:
    """The crash that an exception is, if it came out of the user's game."""
    if not isinstance(error, Exception) or isinstance(error, SpriterlError | MemoryError):
        return None
    if not game.raised(error):
        return None
    return Crash(str(error) if isinstance(error, GameCrash) else users_traceback(error), error)


def _unpickled_crash(text: str, error: bytes) -> Crash:
    with suppress(Exception):
        return Crash(text, cloudpickle.loads(error))
    return Crash(text)


@dataclass
class Trajectory:
    """An episode as far as it has been played."""

    tape: Tape
    last: Step
    crash: Crash | None = None
    differs_after: int | None = None
    """Of a replayed tape: the decisions after which the game first showed another picture."""

    @property
    def ended(self) -> bool:
        return self.last.over or self.crash is not None

    def ended_before(self, cap: int) -> bool:
        """Tell if the game itself ended the episode, and not a cap of so many frames."""
        return self.last.terminated or (self.ended and self.last.frames < cap)

    @property
    def checksum(self) -> int:
        """Episodes with different actions or pictures have different ones."""
        return zlib.crc32(repr((self.tape.actions, self.tape.checks)).encode())


OnCrash = Callable[[Trajectory], None]


class Rollout:
    """One episode: an actor's play, or a tape's actions again, or the one after the other.

        with Rollout(game, actor) as rollout:
            for step in rollout:
                ...

    A crash of the game ends the block, also one in a picture that the block asks for. It is noted
    in the `trajectory`, which is passed to `on_crash`. Any other exception goes on its way.
    """

    def __init__(
        self,
        game: TapedGame,
        actor: Actor | None,
        on_crash: OnCrash | None = None,
        tape: Tape | None = None,
    ) -> None:
        self._game, self._on_crash = game, on_crash
        self.trajectory = Trajectory(Tape({}), Step())
        self._steps = self._play(actor, tape)

    def __iter__(self) -> Iterator[Step]:
        return self._steps

    def __enter__(self) -> Self:
        return self

    def __exit__(
        self, kind: type | None, error: BaseException | None, stack: TracebackType | None
    ) -> bool:
        self.trajectory.tape = self._game.tape
        if not (crash := crash_of(self._game, error)):
            return False
        self.trajectory.crash = crash
        if self._on_crash:
            self._on_crash(self.trajectory)
        return True

    def finish(self) -> Trajectory:
        """Play all that is left."""
        with self:
            for _ in self:
                pass
        return self.trajectory

    def _play(self, actor: Actor | None, tape: Tape | None) -> Iterator[Step]:
        if tape:
            yield from self._replay(tape)
        if actor:
            for step in episode(self._game, actor, self.trajectory.last if tape else None):
                self.trajectory.last = step
                yield step

    def _replay(self, tape: Tape) -> Iterator[Step]:
        game, trajectory = self._game, self.trajectory
        game.restore(tape.start)
        step = Step(game.reset())
        while True:
            trajectory.last, done = step, step.decisions
            if tape.looked:  # drawing may change the game
                game.view(game.own_view)
            if trajectory.differs_after is None and done in tape.checks:
                trajectory.differs_after = None if game.checksum() == tape.checks[done] else done
            yield step
            if step.over or done == len(tape.actions):
                return
            step = step.after(tape.actions[done], game.step(tape.actions[done]))


def difference(tape: Tape, replayed: Trajectory) -> str:
    """In words, how a tape's replay has differed from it. It is empty if they agree."""
    if replayed.differs_after is not None:
        return f"after {replayed.differs_after:,} of the same actions its picture is another"
    if len(replayed.tape.actions) < len(tape.actions):
        return f"it ended after {replayed.last.decisions:,} of the {len(tape.actions):,} actions"
    return ""
