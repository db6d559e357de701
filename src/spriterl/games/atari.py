"""Atari 2600 games, through the Arcade Learning Environment."""

import warnings
import zlib
from typing import Literal

import ale_py
import numpy as np
from ale_py import Action, ALEInterface, ALEState, LoggerMode
from pydantic import Field

from spriterl.core.protocols import Game, Outcome, View
from spriterl.core.settings import GameSettings, PositiveCount, Probability
from spriterl.core.state import State, pack, unpack
from spriterl.games import palette, roms


class AtariSettings(GameSettings):
    """What a protocol fixes. The protocols themselves are in `config/protocols.toml`."""

    repeat: int = Field(ge=1, le=60)  # frames an action is held
    actions: Literal["all", "minimal"]
    sticky: Probability  # that a frame repeats the last frame's action
    noops: int = Field(ge=0, le=1000)  # an episode starts with 1 to this many no-op decisions
    max_frames: PositiveCount
    colour_averaging: bool


class Atari(Game):
    """One game. ALE runs a frame a call, so that holds, the cap and blending are exact."""

    Settings = AtariSettings
    frame_rate = 60.0

    def __init__(self, settings: AtariSettings, rng: np.random.Generator) -> None:
        self._settings = settings
        self._rng = rng
        self._ale = self._load(int(rng.integers(2**31)))
        minimal = settings.actions == "minimal"
        self._actions = (
            self._ale.getMinimalActionSet() if minimal else self._ale.getLegalActionSet()
        )
        self._screen = self._ale.getScreen()
        self._previous = self._screen.copy()
        self._frames, self._cap, self._averaging = 0, settings.max_frames, settings.colour_averaging
        self.actions = len(self._actions)
        self.action_names = [action.name.lower() for action in self._actions]
        self.repeat = settings.repeat
        self.shapes: dict[View, tuple[int, ...]] = {
            "palette": self._screen.shape,
            "rgb": (*self._screen.shape, 3),
        }

    def _load(self, seed: int) -> ALEInterface:
        ALEInterface.setLoggerMode(LoggerMode.Error)
        ale = ALEInterface()
        ale.setInt("random_seed", seed)
        ale.setFloat("repeat_action_probability", self._settings.sticky)
        ale.loadROM(roms.path(self._settings.name))
        return ale

    def reset(self) -> int:
        self._ale.reset_game()
        self._ale.getScreen(self._previous)
        self._frames = 0
        if noops := self._settings.noops:
            frames = int(self._rng.integers(1, noops + 1)) * self.repeat
            self._hold(Action.NOOP, min(frames, self._cap - 1))
        return self._frames

    def step(self, action: int) -> Outcome:
        return self._hold(self._actions[action], self.repeat)

    def _hold(self, action: Action, frames: int) -> Outcome:
        ale, left = self._ale, self._cap - self._frames
        frames = min(frames, left)
        reward = passed = 0
        over = False
        while passed < frames and not over:
            passed += 1
            if passed == frames and self._averaging:
                ale.getScreen(self._previous)
            reward += ale.act(action)
            over = ale.game_over()  # ALE has no cap of its own here, so this is a real end
        if over:
            ale.getScreen(self._previous)  # the hold may have been cut short; blend with nothing
        self._frames += passed
        return Outcome(reward, passed, over, passed == left and not over)

    def bare_step(self, action: int) -> None:
        ale, held = self._ale, self._actions[action]
        for _ in range(self.repeat):
            ale.act(held)
            if ale.game_over():
                return

    def branch(self, action: int, name: View) -> np.ndarray:
        here, frames = self._ale.cloneState(include_rng=True), self._frames
        self.step(action)
        view = self.view(name).copy()
        self._ale.restoreState(here)
        self._frames = frames
        return view

    def view(self, name: View) -> np.ndarray:
        screen = self._screen
        self._ale.getScreen(screen)
        if self._averaging:
            screen = palette.blend(self._previous, screen)
        return palette.to_rgb(screen) if name == "rgb" else screen

    def state(self) -> State:
        return {
            "emulator": np.frombuffer(self._ale.cloneState(include_rng=True).serialize(), np.uint8),
            "version": pack(ale_py.__version__),
            "rng": pack(self._rng.bit_generator.state),
        }

    def restore(self, state: State) -> None:
        self._rng.bit_generator.state = unpack(state["rng"])
        emulator, version = state["emulator"].tobytes(), unpack(state["version"])
        if version == ale_py.__version__:
            self._ale.restoreState(ALEState(emulator))
            return
        warnings.warn(
            f"this run was saved with ale-py {version}, and this is {ale_py.__version__}: the "
            "emulator is reseeded, so the episodes will differ from an unbroken run's",
            stacklevel=1,
        )
        self._ale = self._load(zlib.crc32(emulator) >> 1)
