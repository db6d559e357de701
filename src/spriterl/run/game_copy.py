"""One copy of a game in training, which can be saved between any two decisions."""

import traceback
import warnings
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple, Self

import cloudpickle
import numpy as np

from spriterl.core.errors import GameCrash, SpriterlError
from spriterl.core.interfaces import Actor, Game
from spriterl.core.state import State, nest, pack, part, unpack
from spriterl.run.rollout import Step, episode, rest
from spriterl.run.tape import NotRepeatedError, Randomness, Tape, Taped

_PACKAGE = Path(__file__).parents[1]


class Crash(NamedTuple):
    tape: Tape
    text: str
    """The traceback, from where the user's code begins."""
    error: BaseException | None = None
    """The exception itself, where it could be kept."""
    stored: bool = False
    """Whether it comes from a checkpoint, and so happened before the run was resumed."""

    def __reduce__(self) -> tuple[Any, ...]:
        with suppress(Exception):
            return _with_error, (*self[:2], cloudpickle.dumps(self.error))
        return Crash, self[:2]


def _with_error(tape: Tape, text: str, error: bytes) -> Crash:
    with suppress(Exception):
        return Crash(tape, text, cloudpickle.loads(error))
    return Crash(tape, text)


class Tick(NamedTuple):
    """Some frames of one episode."""

    frames: int
    score: float
    """The episode's, so far."""
    over: bool
    crash: Crash | None = None

    def state(self) -> State:
        crash = self.crash
        kept = nest(tape=crash.tape.state()) | {"text": pack(crash.text)} if crash else {}
        return {"counts": pack(self[:3])} | kept

    @classmethod
    def of(cls, state: State) -> Self:
        tape = part(state, "tape")
        crash = Crash(Tape.of(tape), unpack(state["text"]), stored=True) if tape else None
        frames, score, over = unpack(state["counts"])
        return cls(frames, score, over, crash)


class Copy:
    """It plays episode after episode. One in which the game raises ends there."""

    def __init__(self, game: Game, actor: Actor) -> None:
        self.game, self.actor, self.randomness = Taped(game), actor, Randomness()
        self._moment = Step(0, over=True)
        self._moments: Iterator[Step] = iter(())

    def step(self) -> Tick:
        """Play one decision. Call it inside `randomness.own()`."""
        before = self._moment
        if before.over:
            before, self._moments = Step(0), episode(self.game, self.actor)
        try:
            if (moment := next(self._moments)).action is None:
                moment = next(self._moments)
        except Exception as error:
            if not (crash := crash_of(self.game, error)):
                raise
            self._abandon()
            return Tick(1, before.score, True, crash)
        self._moment = moment
        return Tick(moment.frames - before.frames, moment.score, moment.over)

    def play(self, decisions: int) -> list[Tick]:
        """A tick for each episode that these decisions fall in."""
        ticks, frames = [], 0
        with self.randomness.own():
            for left in reversed(range(decisions)):
                tick = self.step()
                frames += tick.frames
                if tick.over or not left:
                    ticks.append(tick._replace(frames=frames))
                    frames = 0
        return ticks

    def _abandon(self, acted: bool = False) -> None:
        if acted or self.game.tape.actions:
            view = self.game.seen.get(self.actor.view)
            blank = np.zeros(self.game.shapes[self.actor.view], np.uint8)
            self.actor.finish(blank if view is None else view, 0.0, False)
        self._moment = Step(0, over=True)

    def state(self) -> State:
        if self._moment.over:
            return nest(game=self.game.game.state())
        return nest(tape=self.game.checked_tape().state(), episode=self.actor.episode_state())

    def restore(self, state: State) -> None:
        """Play the episode again up to where it was."""
        if not (tape := part(state, "tape")):
            self.game.game.restore(part(state, "game"))
            return
        self.actor.reset()
        self.actor.restore_episode(part(state, "episode"))
        try:
            with self.randomness.own():
                *_, self._moment = moments(self.game, Tape.of(tape))
            if self._moment.over:
                raise NotRepeatedError("the game does not repeat itself: an episode ended early")
        except NotRepeatedError as error:
            warnings.warn(f"{error}; that episode is given up", stacklevel=1)
            self._abandon(acted=True)
        self._moments = rest(self.game, self.actor, self._moment)


def moments(game: Taped, tape: Tape) -> Iterator[Step]:
    """Those of a tape, as `episode` gave them."""
    outcomes = game.repeated(tape)
    yield (moment := Step(next(outcomes).frames))
    for action, outcome in zip(tape.actions, outcomes, strict=True):
        yield (moment := moment.after(action, outcome))


def crash_of(game: Taped, error: Exception) -> Crash | None:
    """None unless the game's own code raised it."""
    if isinstance(error, SpriterlError | MemoryError) or not game.raised(error):
        return None
    return Crash(game.tape, _users_part(error), error)


def _users_part(error: BaseException) -> str:
    """An exception's traceback, without our own frames."""
    if isinstance(error, GameCrash):
        return str(error)
    report = traceback.TracebackException.from_exception(error)
    theirs = [frame for frame in report.stack if _PACKAGE not in Path(frame.filename).parents]
    report.stack[:] = theirs or report.stack
    return "".join(report.format()).rstrip()
