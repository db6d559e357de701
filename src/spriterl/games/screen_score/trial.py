"""The trial play in whose pictures the score is sought."""

import math
from collections.abc import Iterable, Iterator
from itertools import repeat
from typing import NamedTuple

import numpy as np

from spriterl.core.interfaces import Game

_TRIALS = 3
_IDLE_SECONDS = 20
_RANDOM_SECONDS = 100
_EPISODE_SECONDS = 40  # after which an episode is left, so that several starts are seen
_MOST_EPISODES = 10  # since a start may be slow
_PICTURES_A_SECOND = 4
_MEMORY = 300e6  # bytes for all the pictures. A large game's are taken less often.
_LONGEST_HOLD = 8  # decisions


class Trial(NamedTuple):
    """An episode is a list of pictures, of which the first and the last are its own."""

    idle: list[np.ndarray]
    """An episode in which the first action, which is usually no key, was held."""
    played: list[list[np.ndarray]]
    """Episodes of random play."""
    interval: float
    """The seconds of play between two pictures."""

    @property
    def size(self) -> tuple[int, ...]:
        """Give the picture's width and height."""
        return self.played[-1][-1].shape[1::-1]


def random_actions(count: int, rng: np.random.Generator) -> Iterator[int]:
    """Each action is held for a while, which gets further in most games than dithering does."""
    while True:
        yield from repeat(int(rng.integers(count)), int(rng.integers(1, _LONGEST_HOLD + 1)))


def trials(game: Game) -> Iterator[Trial]:
    """Yield a few, each played when it is asked for, since random play may be slow to score."""
    game.reset()
    decision = game.repeat / game.frame_rate
    affordable = _MEMORY / game.full_picture().nbytes / (_IDLE_SECONDS + _RANDOM_SECONDS)
    stride = math.ceil(1 / min(_PICTURES_A_SECOND, affordable) / decision)
    interval = stride * decision
    idle = _episode(game, repeat(0), math.ceil(_IDLE_SECONDS / interval), stride)
    actions = random_actions(game.actions, np.random.default_rng(0))
    for _ in range(_TRIALS):
        played: list[list[np.ndarray]] = []
        left = math.ceil(_RANDOM_SECONDS / interval)
        while left > 0 and len(played) < _MOST_EPISODES:
            game.reset()
            pictures = min(left, math.ceil(_EPISODE_SECONDS / interval))
            played.append(_episode(game, actions, pictures, stride))
            left -= len(played[-1])
        yield Trial(idle, played, interval)


def _episode(game: Game, actions: Iterable[int], limit: int, stride: int) -> list[np.ndarray]:
    pictures = [game.full_picture().copy()]
    try:
        for decisions, action in enumerate(actions, 1):
            outcome = game.step(action)
            over = outcome.terminated or outcome.truncated
            if over or decisions % stride == 0:
                pictures.append(game.full_picture().copy())
            if over or len(pictures) > limit:
                break
    except Exception as error:
        if not game.raised(error):  # a crash ends the episode here, and training will report it
            raise
    return pictures
