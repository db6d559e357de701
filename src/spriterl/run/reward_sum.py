"""The score that is the sum of all rewards in a run's first steps, as Gameworld's is."""

import numpy as np

from spriterl.core.errors import SpriterlError
from spriterl.core.interfaces import Game, Outcome, View
from spriterl.games.wrapper import GameWrapper
from spriterl.run.calibration import RandomPlay
from spriterl.run.config.config import Config


class RewardSum(GameWrapper):
    """The game in training. `total` sums the rewards of the budget's frames, fitting included.

    Training goes on a little past them, to the end of a round or an episode. That does not count.
    """

    def __init__(self, game: Game, config: Config) -> None:
        super().__init__(game)
        self.total, self._left = 0.0, config.budget[1]

    def count_fitting(self, play: RandomPlay) -> None:
        self.total += sum(episode.last.score for episode in play.episodes)
        self._left -= play.played

    def reset(self) -> int:
        return self.game.reset()

    def view(self, name: View) -> np.ndarray:
        return self.game.view(name)

    def step(self, action: int) -> Outcome:
        outcome = self.game.step(action)
        if self._left > 0:
            self.total += outcome.reward
        self._left -= outcome.frames
        return outcome


def check_summable(config: Config, fit_frames: int, has_clock: bool) -> None:
    """Refuse a run whose rewards are not those of one game, played for so many frames."""
    rule = f"the score under {config.run.protocol} sums the rewards of one game's first frames, so"
    if has_clock or not config.run.frames:
        raise SpriterlError(f"{rule} give the budget in frames")
    if config.copies > 1:
        raise SpriterlError(f"{rule} game.copies should be 1")
    if config.run.demos:
        raise SpriterlError(f"{rule} it allows no demonstrations")
    if fit_frames >= config.run.frames:
        raise SpriterlError(f"{rule} the budget should be over fitting's {fit_frames:,} frames")
