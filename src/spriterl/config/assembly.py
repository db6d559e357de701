"""From a config, or a run folder, to a game and an agent."""

from collections.abc import Callable, Generator, Iterator
from contextlib import closing, contextmanager
from copy import deepcopy
from dataclasses import replace
from functools import cached_property, partial
from typing import Any

import gymnasium
import numpy as np

from spriterl.config import catalogue, games
from spriterl.config.config import Config, stored_config
from spriterl.core.errors import SpriterlError
from spriterl.core.protocols import Actor, Agent, Game, Glimpse, View
from spriterl.core.rounds import Explorer, Pupil
from spriterl.core.seeding import stream
from spriterl.core.settings import Settings
from spriterl.core.state import State, part
from spriterl.games.gym import can_be_copied
from spriterl.games.port import Port
from spriterl.rl.random_play import RandomAgent
from spriterl.storage import checkpoint
from spriterl.storage.checkpoint import CHECKPOINT
from spriterl.storage.folder import CONFIG, RunFolder
from spriterl.storage.log import EpisodeLog
from spriterl.training.copies import Crash, crash_of
from spriterl.training.loop import Moment, episode
from spriterl.training.progress import progress
from spriterl.training.rounds import Rounds
from spriterl.training.solo import Solo
from spriterl.training.tape import Randomness, Taped
from spriterl.training.trials import Trial, repeats, sample


def build_game(config: Config, purpose: str, seed: int | None = None) -> Game:
    """A game with a random stream of its own for each purpose."""
    rng = stream(config.run.seed if seed is None else seed, f"{purpose}/game")
    return game_maker(config)(rng)


class RunMaker:
    """Builds the copies of a run, here or in a worker."""

    def __init__(self, config: Config) -> None:
        self.config = config
        name = config.game.rpartition(":")[2]  # the user's script may have registered it
        self._spec = gymnasium.registry.get(name) if games.is_gym(config.game) else None
        self._sample: list[Trial] = []

    @cached_property
    def travels(self) -> bool:
        """Whether the game can be built again, in this process or another."""
        env = self.config.env
        return env is None or can_be_copied(env, self.config.sections["game"])

    def depart(self) -> None:
        """A worker imports a game's module anew, so it lacks what the user's script has changed."""
        if games.is_gym(self.config.game):
            with closing(build_game(self.config, "sample")) as game:
                self._sample = sample(game)

    def arrive(self) -> None:
        if self._spec:
            gymnasium.registry.setdefault(self._spec.id, self._spec)
        if self._sample:
            with closing(build_game(self.config, "sample")) as game:
                if not repeats(game, self._sample):
                    raise SpriterlError("it gives other pictures or rewards in a new process")

    def game(self, copy: int) -> Game:
        config = self.config
        if copy and not self.travels:
            config = replace(config, env=_duplicate(config))
        return build_game(config, f"train/{copy}" if copy else "train")

    def replica(self, game: Game) -> Pupil:
        agent = build_agent(self.config, game)
        assert isinstance(agent, Pupil)
        return agent

    def explorer(self, agent: Pupil, copy: int) -> Explorer:
        return agent.explorer(copy, stream(self.config.run.seed, f"exploration/{copy}"))


def _duplicate(config: Config) -> Any:
    """For a run that was trained on a factory, and is resumed on an object."""
    try:
        return deepcopy(config.env() if callable(config.env) else config.env)
    except Exception as error:
        raise SpriterlError(
            f"this run plays {config.copies} copies of its game, and env= cannot be copied "
            f"({error}); pass a function that makes one"
        ) from None


def build_play(maker: RunMaker, game: Game, agent: Agent) -> Solo | Rounds:
    """What trains the agent. `game` becomes its first copy."""
    if isinstance(agent, Pupil):
        return Rounds(game, agent, maker, maker.config.copies)
    assert isinstance(agent, Actor)
    return Solo(game, agent)


def game_maker(config: Config) -> Callable[[np.random.Generator], Game]:
    given = {} if config.env is None else {"source": config.env}
    return partial(games.game_class(config.game), config.sections["game"], **given)


def view_of(config: Config, game: Game | Port) -> View:
    """The view that the agent reads, if the game has it."""
    if (view := _view(config.parts, game)) in game.shapes:
        return view
    able = []
    for agent in catalogue.agents():
        try:
            able += (
                [agent]
                if _view(catalogue.parts(agent, catalogue.row(agent)), game) in game.shapes
                else []
            )
        except SpriterlError:  # it needs an extra that is not installed
            continue
    raise SpriterlError(
        f"the agent {config.agent!r} cannot play {config.game}, which has no {view!r} view; "
        f"these can: {', '.join(able)}"
    )


def _view(parts: dict[str, Any], game: Game | Port) -> View:
    view: View = parts.get("encoder", parts["agent"]).view
    return next(iter(game.shapes)) if view == "picture" else view


def build_encoder(config: Config, game: Game | Port) -> Any:
    """The agent's encoder, or None if it has none."""
    view = view_of(config, game)
    if not (cls := config.parts.get("encoder")):
        return None
    encoder = cls(config.sections["encoder"], game.shapes[view], stream(config.run.seed, "encoder"))
    encoder.view = view
    return encoder


def build_agent(config: Config, game: Game | Port) -> Agent:
    """An agent that has learned nothing yet."""
    classes, settings, seed = config.parts, config.sections, config.run.seed
    exploration = stream(seed, "exploration")
    if (encoder := build_encoder(config, game)) is None:
        view = view_of(config, game)
        agent = classes["agent"](settings["agent"], game.shapes[view], game.actions, exploration)
        agent.view = view
        return agent
    learner = classes["learner"](
        settings["learner"], encoder, game.actions, stream(seed, "learner")
    )
    return classes["agent"](settings["agent"], encoder, learner, exploration)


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

    def __iter__(self) -> Generator[Glimpse, None, None]:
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
                before = Moment(0)
                try:
                    for moment in episode(game, actor):
                        self.played += moment.frames - before.frames
                        before = moment
                        bar.update(self.played, self.played)
                        view = game.view(self._view)
                        yield Glimpse(view, moment.action is None, branches, moment.action)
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


def stamp(game: Game, agent: Agent) -> State:
    """What a checkpoint notes of its game, to know it again."""
    return {
        "game/actions": np.array([game.actions]),
        "game/shape": np.array(game.shapes[agent.view]),
    }


@contextmanager
def restoring(
    folder: RunFolder, config: Config, state: State, game: Game, agent: Agent
) -> Iterator[None]:
    """A checkpoint that is whole can still belong to another game, or another config."""
    try:
        for key, now in stamp(game, agent).items():
            if (then := state.get(key, now)).tolist() != now.tolist():
                was, is_ = (" × ".join(map(str, numbers.tolist())) for numbers in (then, now))
                what = "number of actions" if key == "game/actions" else "picture's size"
                raise ValueError(f"the {what} was {was}, and is {is_}")
        yield
    except (KeyError, ValueError, RuntimeError) as error:
        blamed = f"its {CONFIG}; was one of them changed?"
        if config.env is not None:
            blamed = "the env= that was given; is that the game which it was trained on?"
        elif games.is_users(config.game):
            blamed = f"{config.game}; has the game changed since, or the run's {CONFIG}?"
        raise SpriterlError(
            f"the checkpoint in {folder.path} does not fit {blamed} ({error!s:.200})"
        ) from None


def trained_agent(folder: RunFolder, config: Config, game: Game) -> tuple[Agent, EpisodeLog]:
    """The agent at the run's last checkpoint, fit to play but not to train, and its log."""
    folder.refuse_if_dropped(CHECKPOINT)
    if not folder.has_checkpoint:
        raise SpriterlError(f"{folder.path} has no checkpoint yet; run `{folder.resume_command}`")
    agent, log = build_agent(config, game), EpisodeLog()
    state = checkpoint.load(folder.path, replay=False)
    with restoring(folder, config, state, game, agent):
        agent.restore(part(state, "agent"))
        log.restore(part(state, "log"))
    return agent, log
