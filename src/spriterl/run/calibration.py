"""The random play that an encoder is fitted on before training."""

import math
from collections.abc import Generator
from time import perf_counter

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

_FEWEST_STARTS = 8  # of a user's game, whose player may leave the screen for good
_SHORTEST = 480  # frames


def _raise(crashed: Trajectory) -> None:
    assert crashed.crash and crashed.crash.error
    raise crashed.crash.error


class RandomPlay:
    """`played` counts the frames of its steps and their branches, and `episodes` lists the play.

    It stops short of its `frames` once the game itself has taken `seconds` on the clock.
    An episode is left after `longest` frames.
    """

    def __init__(
        self,
        config: Config,
        view: View,
        frames: int,
        show: bool,
        on_crash: OnCrash = _raise,
        seconds: float = math.inf,
        longest: float = math.inf,
    ) -> None:
        self._config, self._view, self._frames, self._show = config, view, frames, show
        self._on_crash, self._seconds, self._longest = on_crash, seconds, longest
        self.played, self.episodes = 0, list[Trajectory]()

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

            end, scale = perf_counter() + self._seconds, None
            while self.played < max(self._frames, 1) and perf_counter() < end:
                counted = 0
                with Rollout(game, actor, self._on_crash) as rollout:
                    self.episodes.append(rollout.trajectory)
                    for step in rollout:
                        self.played, counted = self.played + step.frames - counted, step.frames
                        bar.update(self.played, self.played)
                        if not scale and self._view != "objects":
                            scale = len(game.full_picture()) / len(game.view(self._view))
                        view, first = game.view(self._view), step.action is None
                        left = end - perf_counter()
                        names = game.action_names
                        yield RandomStep(view, first, branches, step.action, names, scale)
                        end = perf_counter() + left
                        if (self.played >= self._frames or left <= 0) and not first:
                            return
                        if step.frames >= self._longest:
                            break
                if rollout.trajectory.crash:
                    self.played += 1


def fit(config: Config, agent: Agent, show: bool, on_crash: OnCrash = _raise) -> RandomPlay:
    """Fit the agent, if it needs that, on a game of its own. Returns that play."""
    longest = math.inf
    if config.kind.is_users and not config.run.protocol:
        longest = max(agent.fit_frames / _FEWEST_STARTS, _SHORTEST)
    play = RandomPlay(config, agent.view, agent.fit_frames, show, on_crash, longest=longest)
    if agent.fit_frames:
        agent.fit(play)
    return play
