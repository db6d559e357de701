"""The random play that an agent is fitted on."""

from collections.abc import Callable, Generator
from contextlib import closing

import numpy as np

from spriterl.agents.random_play import RandomAgent
from spriterl.core.interfaces import Agent, RandomStep, View
from spriterl.core.seeding import stream
from spriterl.core.settings import Settings
from spriterl.run.assembly import build_game
from spriterl.run.config.config import Config
from spriterl.run.game_copy import Crash, crash_of
from spriterl.run.rollout import Step, episode
from spriterl.run.tape import Randomness, Taped
from spriterl.system.progress import progress

OnCrash = Callable[[Crash, float], None]


class RandomPlay:
    """The glimpses that an encoder is fitted on. `played` counts their frames, branches too.

    `on_crash` is told of an episode in which the game raised, with its score. If it returns, play
    goes on.
    """

    def __init__(
        self, config: Config, view: View, frames: int, show: bool, on_crash: OnCrash | None = None
    ) -> None:
        self._config, self._view, self._frames, self._show = config, view, frames, show
        self._on_crash, self.played = on_crash, 0

    def __iter__(self) -> Generator[RandomStep, None, None]:
        rng = stream(self._config.run.seed, "fit/actions")
        with (
            closing(Taped(build_game(self._config, "fit"))) as game,
            Randomness().own(),
            progress("fitting", self._frames, "frames", self._show) as bar,
        ):
            actor = RandomAgent(Settings(), (), game.actions, rng)

            def branches() -> list[np.ndarray]:
                self.played += game.actions * game.repeat
                return [game.branch(action, self._view) for action in range(game.actions)]

            while self.played < max(self._frames, 1):
                before = Step(0)
                try:
                    for moment in episode(game, actor):
                        self.played += moment.frames - before.frames
                        before = moment
                        bar.update(self.played, self.played)
                        view = game.view(self._view)
                        first, names = moment.action is None, game.action_names
                        yield RandomStep(view, first, branches, moment.action, names)
                        if self.played >= self._frames and moment.action is not None:
                            return
                except Exception as error:
                    if not (self._on_crash and (crash := crash_of(game, error))):
                        raise
                    self.played += 1
                    self._on_crash(crash, before.score)


def fit(config: Config, agent: Agent, show: bool, on_crash: OnCrash | None = None) -> int:
    """Fit the agent, if it needs that, on a game of its own. Returns the frames played."""
    play = RandomPlay(config, agent.view, agent.fit_frames, show, on_crash)
    if agent.fit_frames:
        agent.fit(play)
    return play.played
