"""From a config, or a run folder, to a game and an agent."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from spriterl.config import catalogue, games
from spriterl.config.config import Config, stored_config
from spriterl.core.errors import SpriterlError
from spriterl.core.protocols import Agent, Game, Glimpse, View
from spriterl.core.seeding import stream
from spriterl.core.state import part
from spriterl.rl.random_play import RandomAgent
from spriterl.storage import checkpoint
from spriterl.storage.checkpoint import CHECKPOINT
from spriterl.storage.folder import CONFIG, RunFolder
from spriterl.storage.log import EpisodeLog
from spriterl.training.loop import episode
from spriterl.training.progress import progress


def build_game(config: Config, purpose: str, seed: int | None = None) -> Game:
    """A game with a random stream of its own for each purpose."""
    rng = stream(config.run.seed if seed is None else seed, f"{purpose}/game")
    return game_maker(config)(rng)


def game_maker(config: Config) -> Callable[[np.random.Generator], Game]:
    given = {} if config.env is None else {"source": config.env}
    return partial(games.game_class(config.game), config.sections["game"], **given)


def view_of(config: Config, game: Game) -> View:
    """The view that the agent reads, if the game has it."""
    if (view := _view(config.parts, game)) in game.shapes:
        return view
    able = []
    for agent in catalogue.agents():
        try:
            able += [agent] if _view(catalogue.parts(agent), game) in game.shapes else []
        except SpriterlError:  # it needs an extra that is not installed
            continue
    raise SpriterlError(
        f"the agent {config.agent!r} cannot play {config.game}, which has no {view!r} view; "
        f"these can: {', '.join(able)}"
    )


def _view(parts: dict[str, Any], game: Game) -> View:
    view: View = parts["encoder"].view if "encoder" in parts else "picture"
    return next(iter(game.shapes)) if view == "picture" else view


def build_encoder(config: Config, game: Game) -> Any:
    """The agent's encoder, or None if it has none."""
    view = view_of(config, game)
    if not (cls := config.parts.get("encoder")):
        return None
    encoder = cls(config.sections["encoder"], game.shapes[view], stream(config.run.seed, "encoder"))
    encoder.view = view
    return encoder


def build_agent(config: Config, game: Game, wrap: Callable[[Any], Any] = lambda e: e) -> Agent:
    """An agent that has learned nothing yet. `wrap` may put something around its encoder."""
    classes, settings, seed = config.parts, config.sections, config.run.seed
    exploration = stream(seed, "exploration")
    if (encoder := build_encoder(config, game)) is None:
        return classes["agent"](game.actions, view_of(config, game), exploration)
    learner = classes["learner"](
        settings["learner"], encoder, game.actions, stream(seed, "learner")
    )
    return classes["agent"](settings["agent"], wrap(encoder), learner, exploration)


class RandomPlay:
    """The glimpses that an encoder is fitted on. `played` counts their frames, branches too."""

    def __init__(self, config: Config, view: View, frames: int, show: bool) -> None:
        self._config, self._view, self._frames, self._show = config, view, frames, show
        self.played = 0

    def __iter__(self) -> Iterator[Glimpse]:
        game = build_game(self._config, "fit")
        actor = RandomAgent(game.actions, self._view, stream(self._config.run.seed, "fit/actions"))

        def branches() -> list[np.ndarray]:
            self.played += game.actions * game.repeat
            return [game.branch(action, self._view) for action in range(game.actions)]

        with progress("fitting", self._frames, "frames", self._show) as bar:
            while True:
                before = 0
                for moment in episode(game, actor):
                    self.played += moment.frames - before
                    before = moment.frames
                    bar.update(self.played, self.played)
                    view = game.view(self._view)
                    yield Glimpse(view, moment.action is None, branches, moment.action)
                    if self.played >= self._frames and moment.action is not None:
                        return


def fit(config: Config, agent: Agent, show: bool) -> int:
    """Fit the agent, if it needs that, on a game of its own. Returns the frames played."""
    play = RandomPlay(config, agent.view, agent.fit_frames, show)
    if agent.fit_frames:
        agent.fit(play)
    return play.played


def read_config(folder: RunFolder, env: Any = None) -> Config:
    """`env` is the user's environment or its factory, for a run on a Gymnasium game."""
    document = folder.read_config()
    try:
        config = stored_config(document)
    except SpriterlError as error:
        raise SpriterlError(f"{folder.path / CONFIG}: {error}") from None
    if env is not None and not games.is_gym(config.game):
        raise SpriterlError(f"{folder.path} is a run on {config.game}, which takes no env")
    return replace(config, env=env)


@contextmanager
def restoring(folder: RunFolder) -> Iterator[None]:
    """A checkpoint that is whole can still belong to another config."""
    try:
        yield
    except (KeyError, ValueError, RuntimeError) as error:
        raise SpriterlError(
            f"the checkpoint in {folder.path} does not fit its {CONFIG}; was one of them "
            f"changed? ({error!r:.200})"
        ) from None


def trained_agent(folder: RunFolder, config: Config, game: Game) -> tuple[Agent, EpisodeLog]:
    """The agent at the run's last checkpoint, fit to play but not to train, and its log."""
    folder.refuse_if_dropped(CHECKPOINT)
    if not folder.has_checkpoint:
        raise SpriterlError(f"{folder.path} has no checkpoint yet; run `{folder.resume_command}`")
    agent, log = build_agent(config, game), EpisodeLog()
    state = checkpoint.load(folder.path, replay=False)
    with restoring(folder):
        agent.restore(part(state, "agent"))
        log.restore(part(state, "log"))
    return agent, log
