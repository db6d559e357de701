"""Opening a run folder or an exported bot: its config, its game and its trained agent."""

import os
import warnings
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from spriterl.core.errors import SpriterlError, naming
from spriterl.core.interfaces import Actor, Agent, Game
from spriterl.core.seeding import stream
from spriterl.core.state import State, pack, part, unpack
from spriterl.core.validation import validated
from spriterl.games.fingerprints import differences, listing
from spriterl.games.port import Port
from spriterl.run import assembly
from spriterl.run.adaptation import AdaptedPlayer, adaptation, notes_on
from spriterl.run.config import trust
from spriterl.run.config.config import Config, RunSettings, agent_config, stored_config
from spriterl.run.config.inheritance import inherited_config
from spriterl.run.crashes import Crashes
from spriterl.run.storage import bot_file, checkpoint
from spriterl.run.storage.checkpoint import CHECKPOINT
from spriterl.run.storage.folder import CONFIG, RunFolder
from spriterl.run.storage.log import EpisodeLog
from spriterl.run.tape import TapedGame, taping
from spriterl.system.files import reading

_PORT = "game/port"


@dataclass
class Session:
    """A run's trained agent beside a game to play."""

    config: Config
    """It describes the game as it is now, which may not be the one that the run holds."""
    seed: int
    game: TapedGame
    agent: Agent
    log: EpisodeLog
    crashes: Crashes

    def player(self) -> Actor:
        """Its first episode is the first that `evaluate` plays with this seed."""
        return self.agent.player(stream(self.seed, "eval/actions"))


class StoredAgent(ABC):
    """`env` is the user's environment or its factory. `trusted` is the flag `--trust`."""

    def __init__(self, path: str | os.PathLike[str], env: Any = None, trusted: bool = False):
        self.path, self._env, self.trusted = Path(path).expanduser(), env, trusted

    @abstractmethod
    def config(self) -> Config:
        """No game may be built from this one, since nobody has checked what code that runs."""

    @abstractmethod
    def port(self, config: Config) -> Port:
        """What the agent knows of its game."""

    @abstractmethod
    def trained_agent(self, config: Config, game: Game | Port) -> tuple[Agent, EpisodeLog]:
        """The agent, fit to play but not to train, and its log."""

    @abstractmethod
    def log(self) -> EpisodeLog:
        """A bot's log has only the totals."""

    @abstractmethod
    def _crash_folder(self) -> RunFolder:
        """The folder that takes `crashes/`."""

    def playable_config(self) -> Config:
        config = self.config()
        with naming(self.path):
            trust.require(config.code(), self.trusted)
        return config.pinned()

    def seed(self, config: Config, seed: int | None) -> int:
        """The user's seed, or else the run's."""
        return config.run.seed if seed is None else validated(RunSettings, {"seed": seed}).seed

    def player(self, game: Game, rng: np.random.Generator) -> Actor:
        """An actor for a game that is open already, whose actions and pictures may differ."""
        port = self.port(config := self.config())
        settings = adaptation(port, Port.of(game), with_new_actions=False)
        order = settings["action_order"] or range(port.actions)
        return AdaptedPlayer(self.trained_agent(config, port)[0].player(rng), port, order)

    @contextmanager
    def session(
        self, seed: int | None, show: bool, changes: Mapping[str, Any] | None = None
    ) -> Iterator[Session]:
        """`changes` may name another `game`, and its settings."""
        trained = self.config()
        config = self._changed(trained, changes) if changes else self.playable_config()
        if changes or config.kind.is_users:
            config, notes = adapted(config, self.port(trained), with_new_actions=False)
            for note in notes:
                warnings.warn(note, stacklevel=1)
        seed = self.seed(config, seed)
        with taping(assembly.build_game(config, "eval", seed)) as game:
            agent, log = self.trained_agent(config, game)
            now = game.fingerprint()
            if changed := differences(trained.fingerprint, now):
                message = "this is another game than the run was trained on: it differs in"
                warnings.warn(f"{message} {listing(changed)}", stacklevel=1)
                name = config.game if self._env is None else config.kind.name_of(self._env)
                config = replace(config, game=name, differences=tuple(changed))
            if changed or changes:
                config = replace(config, fingerprint=now)
            crashes = Crashes(self._crash_folder(), config, game, show)
            yield Session(config, seed, game, agent, log, crashes)

    def _changed(self, trained: Config, changes: Mapping[str, Any]) -> Config:
        for key in changes:
            if key.partition(".")[0] != "game":
                raise SpriterlError(f"{key}: a trained agent takes only settings that begin game.")
        own = {"seed": trained.run.seed, "game.copies": trained.copies}
        with naming(self.path):
            config = inherited_config(trained, own, changes, trusted=self.trusted)
        return config.with_env(self._env).pinned()


class StoredRun(StoredAgent):
    """The agent is that of the run's last checkpoint."""

    @property
    def folder(self) -> RunFolder:
        return RunFolder(self.path)

    def config(self) -> Config:
        document = self.folder.read_config()
        with naming(self.path / CONFIG):
            config = stored_config(document, self.trusted)
        return config.with_env(self._env)

    def port(self, config: Config) -> Port:
        """A checkpoint of format 1 or 2 has no port, so the game is built to give it."""
        if _PORT in self._checkpoint:
            return Port.model_validate(unpack(self._checkpoint[_PORT]))
        if config.kind.runs_when_built(config.sections["game"]):
            config = self.playable_config()
        with closing(assembly.build_game(config, "eval")) as game:
            return Port.of(game)

    def trained_agent(self, config: Config, game: Game | Port) -> tuple[Agent, EpisodeLog]:
        agent, log = assembly.build_agent(config, game), EpisodeLog()
        restore(self.folder, config, self._checkpoint, game, agent, log)
        return agent, log

    def log(self) -> EpisodeLog:
        (log := EpisodeLog()).restore(part(self._checkpoint, "log"))
        return log

    def _crash_folder(self) -> RunFolder:
        return self.folder

    @cached_property
    def _checkpoint(self) -> State:
        folder = self.folder
        folder.refuse_if_dropped(CHECKPOINT)
        if not folder.has_checkpoint:
            raise SpriterlError(
                f"{folder.path} has no checkpoint yet; run `{folder.resume_command}`"
            )
        return checkpoint.load(folder.path, replay=False)


class StoredBot(StoredAgent):
    """This is a file from `export`. It names its script by the file's name alone."""

    def config(self) -> Config:
        with self._reading():
            return stored_config(self._bot.config, self.trusted).with_env(self._env)

    def playable_config(self) -> Config:
        script = getattr((config := self.config()).sections["game"], "script", None)
        if script and not script.exists():
            raise SpriterlError(
                f"{self.path} was trained on {script.name}, which is not in this folder; "
                f"name the game, as in --game {config.kind.prefix}PATH/{script.name}"
            )
        return super().playable_config()

    def agent_config(self) -> Config:
        """Only what builds the agent. It needs no game to be installed."""
        with self._reading():
            return agent_config(self._bot.config)

    def port(self, config: Config) -> Port:
        with self._reading():
            return Port.model_validate(self._bot.port)

    def trained_agent(self, config: Config, game: Game | Port) -> tuple[Agent, EpisodeLog]:
        with self._reading():
            agent = assembly.build_agent(config, game)
            agent.restore(part(self._bot.state, "agent"))
        return agent, self.log()

    def log(self) -> EpisodeLog:
        with self._reading():
            return EpisodeLog(total_frames=self._bot.state["log/total_frames"].item())

    def _crash_folder(self) -> RunFolder:
        return RunFolder(self.path.parent)

    @cached_property
    def _bot(self) -> bot_file.Contents:
        return bot_file.contents(self.path)

    @contextmanager
    def _reading(self) -> Iterator[None]:
        _ = self._bot  # whose own errors name the file already
        with bot_file.blaming(self.path):
            yield


def open_stored(
    path: str | os.PathLike[str], env: Any = None, trusted: bool = False
) -> StoredRun | StoredBot:
    """Open a run folder, or a file from `export`."""
    place = Path(path).expanduser()
    with reading(place):
        if not place.exists():
            raise SpriterlError(
                f"{place} is not a run folder or an exported bot: it does not exist"
            )
        return (StoredRun if place.is_dir() else StoredBot)(place, env, trusted)


def adapted(config: Config, port: Port, with_new_actions: bool) -> tuple[Config, list[str]]:
    """The config whose game looks to an agent as `port` did, and lines on what that took."""
    config = config.with_game({"action_order": None, "view_shape": None})
    with closing(assembly.build_game(config, "eval")) as game:
        now, chosen = Port.of(game), dict(game.chosen)
    settings = adaptation(port, now, with_new_actions)
    notes = [] if port.inner == now else notes_on(port, now, settings)
    return config.with_game(chosen | settings), notes


def game_facts(game: Game, agent: Agent) -> State:
    """What a checkpoint holds of its game, so that its agent can be built without the game."""
    return _sizes(game, agent) | {_PORT: pack(Port.of(game).model_dump())}


def _sizes(game: Game | Port, agent: Agent) -> State:
    actions, shape = np.array([game.actions]), np.array(game.shapes[agent.view])
    return {"game/actions": actions, "game/shape": shape}


def restore(
    folder: RunFolder,
    config: Config,
    state: State,
    game: Game | Port,
    agent: Agent,
    log: EpisodeLog,
) -> None:
    """A checkpoint that is whole can still belong to another game, or to another config."""
    try:
        for key, now in _sizes(game, agent).items():
            if (then := state.get(key, now)).tolist() != now.tolist():
                was, is_ = (" × ".join(map(str, numbers.tolist())) for numbers in (then, now))
                what = "number of actions" if key == "game/actions" else "picture's size"
                raise ValueError(f"the {what} was {was}, and is {is_}")
        agent.restore(part(state, "agent"))
        log.restore(part(state, "log"))
    except (KeyError, ValueError, RuntimeError) as error:
        blamed = f"its {CONFIG}; was one of them changed?"
        if config.env is not None:
            blamed = "the env= that was given; is that the game which it was trained on?"
        elif config.kind.is_users:
            blamed = f"{config.game}; has the game changed since, or the run's {CONFIG}?"
        raise SpriterlError(
            f"the checkpoint in {folder.path} does not fit {blamed} ({error!s:.200})"
        ) from None
