"""The one interaction loop. Fitting, training, testing, watching and timing all go through it."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from spriterl.core.interfaces import Actor, Game, Outcome

_NO_VIEW = np.zeros(0, np.uint8)


class Step(NamedTuple):
    """An episode so far."""

    frames: int
    score: float = 0.0
    action: int | None = None
    """The action just taken; None before the first."""
    reward: float = 0.0
    largest: float = 0.0
    """The size of the largest reward."""
    over: bool = False
    truncated: bool = False

    def after(self, action: int, outcome: Outcome) -> "Step":
        reward, passed, terminated, truncated = outcome
        score, largest = self.score + reward, max(self.largest, abs(reward))
        over = terminated or truncated
        if over and largest:  # sums of rewards such as -0.01 gather noise
            score = round(score, 9 - min(math.floor(math.log10(largest)), 0))
        return Step(self.frames + passed, score, action, reward, largest, over, truncated)


def episode(game: Game, actor: Actor) -> Iterator[Step]:
    """Play one episode. Yields at its start and after each decision, while the game waits."""
    moment = Step(game.reset())
    actor.reset()
    yield moment
    yield from rest(game, actor, moment)


def rest(game: Game, actor: Actor, moment: Step) -> Iterator[Step]:
    """Play on from a moment to the episode's end."""
    view, looks = actor.view, actor.looks
    while not moment.over:
        action = actor.act(game.view(view) if looks else _NO_VIEW, moment.reward)
        outcome = game.step(action)
        moment = moment.after(action, outcome)
        if moment.over:
            actor.finish(game.view(view) if looks else _NO_VIEW, moment.reward, outcome.terminated)
        yield moment


def decisions(game: Game, moments: Iterator[Step]) -> Iterator[tuple[Step, np.ndarray]]:
    """The moments that follow a decision, each with the RGB picture that it was made on."""
    picture = np.zeros(0)
    for moment in moments:
        if moment.action is not None:
            yield moment, picture
        picture = game.view("rgb").copy()
