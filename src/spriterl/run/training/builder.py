"""The copies of a run, and what plays them."""

from contextlib import closing
from copy import deepcopy
from dataclasses import replace
from functools import cached_property
from typing import Any

from spriterl.core.errors import SpriterlError
from spriterl.core.interfaces import Game
from spriterl.core.parallel import Explorer, ParallelAgent
from spriterl.core.seeding import stream
from spriterl.games.gymnasium.game import why_alone
from spriterl.run.assembly import build_agent, build_game, refuse_another_game
from spriterl.run.config.config import Config
from spriterl.run.tape import Tape
from spriterl.system.forking import COMMAND_LINE


class RunBuilder:
    """Builds the copies of a run, here or in a worker."""

    def __init__(self, config: Config) -> None:
        self.config = config
        has_users_code = config.kind.runs_here or config.has_own_agent
        self.forks = has_users_code and not COMMAND_LINE.get()
        self.ways: list[Tape] = []
        """A search has found these, and the copies start episodes along them."""

    @cached_property
    def travels(self) -> bool:
        """Whether the game can be built again, in this process or another."""
        config = self.config
        return not (config.kind.runs_here and why_alone(config.env, config.sections["game"]))

    def arrive(self) -> None:
        """A new interpreter imports the game again, from files that may have been edited since."""
        if self.config.kind.runs_here and not self.forks:
            with closing(build_game(self.config, "train")) as game:
                refuse_another_game(self.config, game)

    def game(self, copy: int) -> Game:
        config = self.config
        if copy and not self.travels:
            config = replace(config, env=_duplicate(config))
        return build_game(config, f"train/{copy}" if copy else "train")

    def replica(self, game: Game) -> ParallelAgent:
        agent = build_agent(self.config, game)
        assert isinstance(agent, ParallelAgent)
        return agent

    def explorer(self, agent: ParallelAgent, copy: int) -> Explorer:
        return agent.explorer(copy, stream(self.config.run.seed, f"exploration/{copy}"))


def _duplicate(config: Config) -> Any:
    """Copy the object on which a run is resumed that was trained on a factory."""
    try:
        return deepcopy(config.env() if callable(config.env) else config.env)
    except Exception as error:
        raise SpriterlError(
            f"this run plays {config.copies} copies of its game, and env= cannot be copied "
            f"({error}); pass a function that makes one"
        ) from None
