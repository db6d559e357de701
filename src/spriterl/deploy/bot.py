"""A trained agent in a user's own loop: what `spriterl.load` gives."""

from typing import TYPE_CHECKING, Any

import numpy as np

from spriterl.core.interfaces import Actor, Agent
from spriterl.core.seeding import stream
from spriterl.games.hosted.gestures import phases
from spriterl.games.hosted.pygame.key_codes import KeyState
from spriterl.games.port import Port
from spriterl.run.config import catalogue
from spriterl.run.stored_run import StoredAgent, StoredBot

if TYPE_CHECKING:
    from spriterl.games.hosted.pygame.controls import Controls


class Bot:
    """It plays as in `spriterl eval`, and learns nothing."""

    def __init__(self, player: Actor, port: Port) -> None:
        self._player, self._port = player, port
        self._controls: Controls | None = None
        self.reset()

    @property
    def repeat(self) -> int:
        """The frames from its last decision to the next. Only a nudge makes them differ."""
        return self._port.frames(self._action)

    def reset(self) -> None:
        """Call this before each episode. It lets go of its keys."""
        self._player.reset()
        self._action = self._frames_left = 0
        self._keys, self._reward = KeyState(), 0.0
        if self._controls:
            self._controls.hold(self._keys)

    def act(self, observation: Any, reward: float = 0.0) -> Any:
        """One decision, on an observation from `spriterl.make_env` or a user's game's picture.

        `reward` is what the game has paid since the last call. Only an agent of your own reads it.
        """
        self._reward += reward
        self._decide(observation)
        return self._for(observation)

    def hold(self, observation: Any, reward: float = 0.0) -> Any:
        """As `act`, for a loop that calls once a frame: a decision lasts `repeat` calls."""
        self._pass_frame(observation, reward)
        return self._for(observation)

    def keys(self, screen: Any, reward: float = 0.0) -> KeyState:
        """As `hold`, in place of `pygame.key.get_pressed()`."""
        held = self._port.held
        self._pass_frame(screen, reward)
        turns = phases(held[self._action])
        self._keys = KeyState(turns[min(self.repeat - 1 - self._frames_left, len(turns) - 1)])
        return self._keys

    def events(self) -> list[Any]:
        """The pygame events of what `keys` has pressed and let go since this was last called."""
        if not self._controls:
            from spriterl.games.hosted.pygame import clocks, controls  # which import pygame

            self._controls = controls.Controls(
                clocks.Time(lambda: None), lambda: None, lambda: None
            )
        return self._controls.events(self._keys)

    def _for(self, observation: Any) -> Any:
        port = self._port
        return port.number(self._action) if port.is_ours(observation) else port.own(self._action)

    def _pass_frame(self, picture: Any, reward: float) -> None:
        self._reward += reward
        if not self._frames_left:
            self._decide(picture)
            self._frames_left = self.repeat
        self._frames_left -= 1

    def _decide(self, picture: Any) -> None:
        view = self._port.view(picture, self._player.view)
        self._action, self._reward = self._player.act(view, self._reward), 0.0


def load(stored: StoredAgent, seed: int | None) -> Bot:
    config = stored.agent_config() if isinstance(stored, StoredBot) else stored.config()
    agent, _ = stored.trained_agent(config, port := stored.port(config))
    if config.agent in catalogue.built_in():
        _warm_up(agent, port)
    return Bot(agent.player(stream(stored.seed(config, seed), "eval/actions")), port)


def _warm_up(agent: Agent, port: Port) -> None:
    """A kernel loads when it is first called, which should not be in the middle of a game."""
    if agent.encoder and agent.encoder.form == "sparse" and agent.view != "objects":
        player = agent.player(np.random.default_rng(0))
        player.reset()
        for left in range(3):
            view = np.zeros(port.shapes[agent.view], np.uint8)
            view[8:16, left : left + 8] = 254
            player.act(view, 0.0)
