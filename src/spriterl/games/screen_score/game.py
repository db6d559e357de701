"""Any game, with its rewards read from the score on its screen."""

import copy
import warnings
from collections.abc import Callable
from contextlib import closing
from typing import Any

import numpy as np

from spriterl.core.interfaces import Game, Outcome, Saved, View
from spriterl.core.validation import validated
from spriterl.games.screen_score.choice import choose
from spriterl.games.screen_score.scoreboard import Scoreboard
from spriterl.games.screen_score.settings import ScoreSettings, spelt
from spriterl.games.screen_score.trial import trials
from spriterl.games.wrapper import GameWrapper
from spriterl.system.progress import SHOW_SETUP, say

Maker = Callable[[Any, np.random.Generator], Game]
"""This builds a game from its settings."""


class ScreenScored(GameWrapper):
    """This game's rewards are the changes in the score that its pictures show."""

    def __init__(self, make: Maker, settings: ScoreSettings, rng: np.random.Generator) -> None:
        chosen, notes, advice = ({}, [], []) if settings.known_digits else _work_out(make, settings)
        settings = validated(type(settings), settings.model_dump() | chosen, "game")
        super().__init__(make(settings, rng))
        self.chosen = {**self.chosen, **chosen}
        if chosen:
            self.notes, self.advice = notes, advice
        self._scoreboard = Scoreboard(settings.known_digits, self.repeat / self.frame_rate)
        # A game that takes an expression has no reward of its own, only the user's game.survival.
        self._keeps_reward = settings.takes_expressions
        self._ends_on_restart = self._keeps_reward and not getattr(settings, "over", None)

    def reset(self) -> int:
        frames = self.game.reset()
        self._scoreboard.begin(self.game.crop)
        return frames

    def step(self, action: int) -> Outcome:
        outcome = self.game.step(action)
        reward = self._scoreboard.reward(self.game.crop, outcome.terminated or outcome.truncated)
        own = self._scoreboard.tallies[0]
        if own.refused:
            warnings.warn(
                "the score on the screen made a leap that looks like a misread, so it was not "
                "rewarded; `spriterl check` shows what is read",
                stacklevel=1,
            )
        if own.restarted and self._ends_on_restart:
            outcome = outcome._replace(terminated=True, truncated=False)
        return outcome._replace(reward=reward + (outcome.reward if self._keeps_reward else 0))

    def view(self, name: View) -> np.ndarray:
        return self.game.view(name)

    def save(self) -> Saved | None:
        saved = self.game.save()
        return saved and saved._replace(content=(saved, copy.deepcopy(self._scoreboard.tallies)))

    def load(self, saved: Saved) -> bool:
        self._scoreboard.tallies = copy.deepcopy(saved.content[1])
        return self.game.load(saved.content[0])

    def drop(self, saved: Saved) -> None:
        self.game.drop(saved.content[0])


def _work_out(make: Maker, settings: ScoreSettings) -> tuple[dict[str, Any], list[str], list[str]]:
    """Give the chosen settings, notes and advice. The trial's seed is fixed, so all runs agree."""
    with closing(make(settings, np.random.default_rng(0))) as game:
        say("score  looking for it on the screen, in trial play", SHOW_SETUP.get())
        choice = choose(trials(game), settings.boxes)
    chosen = {"score": spelt(choice.boxes), "digits": "; ".join(map(str, choice.digits))}
    return {**game.chosen, **chosen}, [*game.notes, choice.note], [*game.advice, *choice.advice]
