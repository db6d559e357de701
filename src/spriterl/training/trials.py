"""A little random play, by which to know a game again."""

from contextlib import suppress
from time import perf_counter
from typing import NamedTuple

import numpy as np

from spriterl.core.protocols import Game
from spriterl.training.tape import Randomness, Tape, Taped

_SECONDS, _STEPS = 0.5, 1000


class Trial(NamedTuple):
    tape: Tape
    rewards: list[float]


def sample(game: Game) -> list[Trial]:
    """Nothing, if the game does not repeat itself even here."""
    taped, rng, trials = Taped(game), np.random.default_rng(0), list[Trial]()
    deadline, over = perf_counter() + _SECONDS, True
    with Randomness().own(), suppress(Exception):  # a crash is for training to report
        for _ in range(_STEPS):
            if over:
                taped.reset()
                trials.append(Trial(taped.tape, []))
            outcome = taped.step(int(rng.integers(game.actions)))
            trials[-1].rewards.append(outcome.reward)
            over = outcome.terminated or outcome.truncated
            if perf_counter() > deadline:
                break
    trials = [trial for trial in trials if len(trial.rewards) == len(trial.tape.actions)]
    return trials if repeats(game, trials) else []


def repeats(game: Game, trials: list[Trial]) -> bool:
    with Randomness().own(), suppress(Exception):
        played = ([outcome.reward for outcome in Taped(game).repeated(t.tape)] for t in trials)
        return [rewards[1:] for rewards in played] == [trial.rewards for trial in trials]
    return False
