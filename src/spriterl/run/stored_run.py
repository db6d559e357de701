"""Opening a run folder: its config, its game and its trained agent."""

import os
import warnings
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace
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
from spriterl.run.config import trust
from spriterl.run.config.config import Config, RunSettings, stored_config
from spriterl.run.crashes import Crashes
from spriterl.run.storage import checkpoint
from spriterl.run.storage.checkpoint import CHECKPOINT
from spriterl.run.storage.folder import CONFIG, RunFolder
from spriterl.run.storage.log import EpisodeLog
from spriterl.run.tape import TapedGame, taping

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


class StoredRun:
    """`env` is the user's environment or its factory. `trusted` is the flag `--trust`."""

    def __init__(self, path: str | os.PathLike[str], env: Any = None, trusted: bool = False):
        self.folder, self._env, self._trusted = RunFolder(path), env, trusted

    def config(self) -> Config:
        """No game may be built from this one, since nobody has checked what code that runs."""
        document = self.folder.read_config()
        with naming(self.folder.path / CONFIG):
            config = stored_config(document, self._trusted)
        return config.with_env(self._env)

    def playable_config(self) -> Config:
        config = self.config()
        with naming(self.folder.path / CONFIG):
            trust.require(config.code(), self._trusted)
        return config.pinned()

    def seed(self, config: Config, seed: int | None) -> int:
        """The user's seed, or else the run's."""
        return config.run.seed if seed is None else validated(RunSettings, {"seed": seed}).seed

    @contextmanager
    def session(self, seed: int | None, show: bool) -> Iterator[Session]:
        config = self.playable_config()
        seed = self.seed(config, seed)
        with taping(assembly.build_game(config, "eval", seed)) as game:
            agent, log = self.trained_agent(config, game)
            now = game.fingerprint()
            if changed := differences(config.fingerprint, now):
                message = "this is another game than the run was trained on: it differs in"
                warnings.warn(f"{message} {listing(changed)}", stacklevel=1)
                name = config.game if self._env is None else config.kind.name_of(self._env)
                config = replace(config, game=name, fingerprint=now, differences=tuple(changed))
            yield Session(config, seed, game, agent, log, Crashes(self.folder, config, game, show))

    def trained_agent(
        self, config: Config, game: Game | Port, state: State | None = None
    ) -> tuple[Agent, EpisodeLog]:
        """The agent at the last checkpoint, fit to play but not to train, and its log."""
        agent, log = assembly.build_agent(config, game), EpisodeLog()
        restore(self.folder, config, state or self._checkpoint(), game, agent, log)
        return agent, log

    def trained_bot(self, config: Config) -> tuple[Agent, EpisodeLog, Port]:
        """The same without a game, and its port.

        A checkpoint of format 1 or 2 has no port, so the game is built to give it.
        """
        state = self._checkpoint()
        if _PORT in state:
            port = Port.model_validate(unpack(state[_PORT]))
        else:
            if config.kind.runs_when_built(config.sections["game"]):
                config = self.playable_config()
            with closing(assembly.build_game(config, "eval")) as game:
                port = Port.of(game)
        return *self.trained_agent(config, port, state), port

    def _checkpoint(self) -> State:
        folder = self.folder
        folder.refuse_if_dropped(CHECKPOINT)
        if not folder.has_checkpoint:
            raise SpriterlError(
                f"{folder.path} has no checkpoint yet; run `{folder.resume_command}`"
            )
        return checkpoint.load(folder.path, replay=False)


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
