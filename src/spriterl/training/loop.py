"""The one interaction loop. Fitting, training, testing, watching and timing all go through it."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from spriterl.core.protocols import Actor, Game


class Moment(NamedTuple):
    """An episode so far."""

    frames: int
    score: float
    action: int | None
    """The action just taken; None before the first."""


def episode(game: Game, actor: Actor) -> Iterator[Moment]:
    """Play one episode. Yields at its start and after each decision, while the game waits."""
    frames, score, reward = game.reset(), 0.0, 0.0
    actor.reset()
    yield Moment(frames, score, None)
    view, over = actor.view, False
    while not over:
        action = actor.act(game.view(view), reward)
        reward, passed, terminated, truncated = game.step(action)
        frames += passed
        score += reward
        if over := terminated or truncated:
            actor.finish(game.view(view), reward, terminated)
            score = round(score, 9)  # sums of rewards such as -0.01 gather noise
        yield Moment(frames, score, action)


def decisions(game: Game, actor: Actor) -> Iterator[tuple[Moment, np.ndarray]]:
    """Play one episode. Yields after each decision, with the RGB picture that it was made on."""
    picture = np.zeros(0)
    for moment in episode(game, actor):
        if moment.action is not None:
            yield moment, picture
        picture = game.view("rgb").copy()
