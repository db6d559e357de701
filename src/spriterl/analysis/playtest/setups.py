"""The settings under which a playtest plays its game, and the plain replays of what it finds."""

import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

from spriterl.analysis.check import concerns_the_game
from spriterl.core.errors import SpriterlError
from spriterl.core.interfaces import Actor, Game, Inspection
from spriterl.core.seeding import stream
from spriterl.core.state import State, copied
from spriterl.games.hosted.keys import NUDGE
from spriterl.run import assembly
from spriterl.run.config import trust
from spriterl.run.config.config import Config, new_config
from spriterl.run.config.overrides import dotted
from spriterl.run.rollout import Rollout, Trajectory
from spriterl.run.search.ways import PLAY, Way, actions_of
from spriterl.run.tape import Randomness, TapedGame

LAUNCH, FRAMES = "launch", "frames"
"""These play from the game's first screen to past its end, and one frame at a time."""
_FROM_LAUNCH = {"start": (), "score": None, "over": None, "lives": None, "survival": 1.0}
_TRIAL = 64  # decisions, in which a game shows whether it repeats itself


def config_for(game: str, seed: int | None, settings: Mapping[str, Any]) -> Config:
    """A search needs no score, and cannot return to a state through sticky actions."""
    given = dotted(settings)
    for key in given:
        if not concerns_the_game(key):
            raise SpriterlError(f"{key}: playtest takes only settings that begin game.")
    config = new_config(given, {"game": game, "seed": seed, "agent": "random"})
    own = config.sections["game"].model_dump()
    if own.get("survival") == 0 and not own.get("score"):
        config = config.with_game({"survival": 1.0})
    if own.get("sticky") and "game.sticky" not in given:
        config = config.with_game({"sticky": 0.0})
    return config


class Setups:
    """`game` has worked out its settings. The set-ups add its spare keys, and any `wanted`."""

    def __init__(self, config: Config, game: Game, wanted: Sequence[str]) -> None:
        config = config.with_game(game.chosen)
        settings: dict[str, Any] = config.sections["game"].model_dump()
        self.advice, self.playing = game.advice, game.actions
        """So many of its actions are a bot's, and come first."""
        if settings.get("keys") is not None:
            names = (name.removesuffix(NUDGE) for name in wanted)
            lacking = [name for name in names if name not in game.action_names]
            keys = dict.fromkeys([*settings["keys"], *game.spare_keys(), *lacking])
            config = config.with_game({"keys": tuple(keys), "nudges": game.repeat > 1})
        self.may_hurry = bool(settings.get("skip_drawing"))
        """Whether the search may skip drawing. What it finds is replayed with every frame."""
        if self.may_hurry:
            config = config.with_game({"skip_drawing": False})
        self.configs = {PLAY: config, FRAMES: config.with_game({"repeat": 1})}
        if settings.keys() >= _FROM_LAUNCH.keys():
            self.configs[LAUNCH] = config.with_game(_FROM_LAUNCH)
        for one in self.configs.values():
            trust.remember(one)
        self.is_repeatable = True
        self._games: dict[str, tuple[TapedGame, State]] = {}

    def game(self, setup: str = PLAY) -> TapedGame:
        if setup not in self._games:
            game = TapedGame(assembly.build_game(self.configs[setup], "search"))
            self._games[setup] = game, copied(game.state())
        return self._games[setup][0]

    @contextmanager
    def replaying(self, way: Way, actor: Actor | None = None) -> Iterator[Rollout]:
        """Play a way as `replay` would, with no saved state and no tracing. An actor plays on."""
        game = self.game(way.setup)
        game.inspect(Inspection())
        rollout = Rollout(game, actor, tape=way.tape(self._games[way.setup][1]))
        with Randomness().own(), warnings.catch_warnings(action="ignore"), rollout:
            yield rollout

    def replayed(self, way: Way) -> Trajectory:
        """Its tape has a checksum of every picture but for the last of an episode."""
        with self.replaying(way) as rollout:
            for step in rollout:
                if not step.over:
                    self.game(way.setup).check()
        return rollout.trajectory

    def repeats(self, way: Way) -> bool:
        return self.replayed(way).checksum == self.replayed(way).checksum

    def try_out(self, seed: int) -> None:
        """Find whether it `is_repeatable`."""
        drawn = stream(seed, "search/trial").integers(self.playing, size=_TRIAL // 4)
        self.is_repeatable = self.repeats(Way(PLAY, seed, actions_of(drawn.repeat(4).tolist())))

    def close(self) -> None:
        while self._games:
            self._games.popitem()[1][0].close()
