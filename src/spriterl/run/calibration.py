"""The random play that an encoder is fitted on before training."""

from collections.abc import Generator

import numpy as np

from spriterl.agents.random_play import RandomAgent
from spriterl.core.interfaces import Agent, RandomStep, View
from spriterl.core.seeding import stream
from spriterl.core.settings import Settings
from spriterl.run.assembly import build_game
from spriterl.run.config.config import Config
from spriterl.run.rollout import OnCrash, Rollout, Trajectory
from spriterl.run.tape import taping
from spriterl.system.progress import progress


def _raise(crashed: Trajectory) -> None:
    assert crashed.crash and crashed.crash.error
    raise crashed.crash.error


class RandomPlay:
    """`played` counts the frames of its steps, and of their branches."""

    def __init__(
        self, config: Config, view: View, frames: int, show: bool, on_crash: OnCrash = _raise
    ) -> None:
        self._config, self._view, self._frames, self._show = config, view, frames, show
        self._on_crash, self.played = on_crash, 0

    def __iter__(self) -> Generator[RandomStep, None, None]:
        rng = stream(self._config.run.seed, "fit/actions")
        with (
            taping(build_game(self._config, "fit")) as game,
            progress("fitting", self._frames, "frames", self._show) as bar,
        ):
            actor = RandomAgent(Settings(), (), game.actions, rng)

            def branches() -> list[np.ndarray]:
                self.played += game.actions * game.repeat
                return [game.branch(action, self._view) for action in range(game.actions)]

            while self.played < max(self._frames, 1):
                counted = 0
                with Rollout(game, actor, self._on_crash) as rollout:
                    for step in rollout:
                        self.played, counted = self.played + step.frames - counted, step.frames
                        bar.update(self.played, self.played)
                        view, first = game.view(self._view), step.action is None
                        yield RandomStep(view, first, branches, step.action, game.action_names)
                        if self.played >= self._frames and not first:
                            return
                if rollout.trajectory.crash:
                    self.played += 1


def fit(config: Config, agent: Agent, show: bool, on_crash: OnCrash = _raise) -> int:
    """Fit the agent, if it needs that, on a game of its own. Returns the frames played."""
    play = RandomPlay(config, agent.view, agent.fit_frames, show, on_crash)
    if agent.fit_frames:
        agent.fit(play)
    return play.played
