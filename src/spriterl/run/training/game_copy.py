"""One copy of a game in training, which can be saved between any two decisions."""

import warnings
from collections.abc import Sequence
from itertools import islice
from typing import NamedTuple, Self

import numpy as np

from spriterl.core.interfaces import Actor, Game
from spriterl.core.state import State, nest, pack, part, unpack
from spriterl.run.rollout import Crash, Rollout, Step, Trajectory, difference
from spriterl.run.tape import Randomness, Tape, TapedGame
from spriterl.run.training.guide import Guide


class EpisodePart(NamedTuple):
    """Some frames of one episode."""

    frames: int
    score: float
    """The episode's score so far."""
    over: bool
    crashed: Trajectory | None = None

    def state(self) -> State:
        state = {"counts": pack(self[:3])}
        if self.crashed and self.crashed.crash:
            state |= nest(tape=self.crashed.tape.state()) | {"text": pack(self.crashed.crash.text)}
        return state

    @classmethod
    def of(cls, state: State) -> Self:
        frames, score, over = unpack(state["counts"])
        if not (tape := part(state, "tape")):
            return cls(frames, score, over)
        crash = Crash(unpack(state["text"]), stored=True)
        return cls(frames, score, over, Trajectory(Tape.of(tape), Step(score=score), crash))


class GameCopy:
    """It plays episode after episode. One in which the game crashes ends there."""

    def __init__(self, game: Game, actor: Actor, ways: Sequence[Tape] = ()) -> None:
        """An episode that starts along one of the `ways` is never `over`, and is not logged."""
        self.game, self.actor, self.randomness = TapedGame(game), actor, Randomness()
        self._guide = Guide(actor, ways)
        self._player = self._guide if ways else actor
        self._rollout: Rollout | None = None

    def play(self, decisions: int) -> list[EpisodePart]:
        """A part for each episode that these decisions fall in. Use it in `randomness.own()`."""
        parts = []
        while decisions:
            if not self._rollout:
                self._guide.prepare(self.game)
            rollout = self._rollout = self._rollout or Rollout(self.game, self._player)
            trajectory = rollout.trajectory
            before = trajectory.last if trajectory.last.decisions else Step()
            with rollout:
                for step in rollout:
                    if step.decisions == before.decisions + decisions:
                        break
            last = trajectory.last if trajectory.last.decisions else before
            frames = last.frames - before.frames
            decisions -= last.decisions - before.decisions
            if trajectory.crash:  # which counts as a decision of one frame
                parts.append(EpisodePart(frames + 1, last.score, True, trajectory))
                decisions -= 1
                self._abandon(acted=bool(trajectory.tape.actions))
            else:
                over = last.over and not self._guide.is_guiding
                parts.append(EpisodePart(frames, last.score, over))
                self._rollout = None if last.over else rollout
        return parts

    def _abandon(self, acted: bool) -> None:
        """End the episode for the actor, as a truncation."""
        if acted:
            view = self.game.seen.get(self.actor.view)
            blank = np.zeros(self.game.shapes[self.actor.view], np.uint8)
            self.actor.finish(blank if view is None else view, 0.0, False)
        self._rollout = None

    def state(self) -> State:
        guide = nest(guide=self._guide.state())
        if not self._rollout:
            return guide | nest(game=self.game.state())
        tape = self.game.checked_tape()
        return guide | nest(tape=tape.state(), episode=self.actor.episode_state())

    def restore(self, state: State) -> None:
        """Play the episode again up to where it was."""
        self._guide.restore(part(state, "guide"))
        if not part(state, "tape"):
            self.game.restore(part(state, "game"))
            return
        self.actor.reset()
        self.actor.restore_episode(part(state, "episode"))
        tape = Tape.of(part(state, "tape"))
        self._rollout = rollout = Rollout(self.game, self._player, tape=tape)
        with self.randomness.own(), rollout:
            for _ in islice(rollout, len(tape.actions) + 1):
                if rollout.trajectory.differs_after is not None:
                    break
        cause = difference(tape, rollout.trajectory)
        if cause or rollout.trajectory.ended:
            warnings.warn(
                f"the game does not repeat itself: {cause or 'an episode ended early'}; "
                "that episode is given up",
                stacklevel=1,
            )
            self._abandon(acted=True)
