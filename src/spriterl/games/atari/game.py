"""Atari 2600 games, through the Arcade Learning Environment."""

import copy
import re
import warnings
import zlib
from functools import cached_property
from typing import Literal

import ale_py
import numpy as np
from ale_py import Action, ALEInterface, ALEState, LoggerMode
from pydantic import Field, ValidationInfo, field_validator

from spriterl.core.interfaces import Box, Game, Outcome, Saved, Variables, View
from spriterl.core.settings import PositiveCount, Probability
from spriterl.core.state import State, pack, unpack
from spriterl.games import palette
from spriterl.games.atari import roms
from spriterl.games.atari.flicker import pooled
from spriterl.games.atari.variants import one_of, variants
from spriterl.games.screen_score.settings import ScoreSettings

# These games take points away, in Skiing by the thousand, and no play fills their counters.
_PENALISING = frozenset(
    {"blackjack", "casino", "et", "journey_escape", "pitfall", "pitfall2", "private_eye", "skiing"}
)
_FEWEST_DIGITS = 4  # of a score counter, so that a small penalty is never taken for a rollover
_SHORT_COUNTERS = {"breakout": 3, "flag_capture": 2}  # digits
_ROLLOVER_DROP = 0.75  # of the counter's range: no single reward is worth the other quarter


class ScoreCounter:
    """This follows a game's score counter through one episode, to notice when it rolls over.

    ALE's reward is the counter's change, so 999,950 + 50 on six digits gives −999,950.
    """

    def __init__(self, game: str) -> None:
        self._may_roll_over = game not in _PENALISING
        self._fewest_digits = _SHORT_COUNTERS.get(game, _FEWEST_DIGITS)
        self._shown = 0

    def reward(self, change: int) -> int:
        """Return the points that were won in a frame in which the counter changed by so much."""
        before, self._shown = self._shown, self._shown + change
        if change < 0 < before and self._may_roll_over:
            modulus: int = 10 ** max(len(str(before)), self._fewest_digits)
            if -change > _ROLLOVER_DROP * modulus:
                return change + modulus
        return change


class AtariSettings(ScoreSettings):
    """What a protocol fixes. The protocols themselves are in `run/config/protocols.toml`."""

    repeat: int = Field(ge=1, le=60)  # frames an action is held
    actions: Literal["all", "minimal"]
    sticky: Probability  # that a frame repeats the last frame's action
    noops: int = Field(ge=0, le=1000)  # an episode starts with 1 to this many no-op decisions
    max_frames: PositiveCount
    colour_averaging: bool
    pooling: bool = False  # shows what flickers, unless colour averaging does
    mode: Literal["default"] | int = "default"
    difficulty: int = 0

    @field_validator("mode", mode="before")
    @classmethod
    def _read_mode(cls, value: object, info: ValidationInfo) -> object:
        """The default mode has one spelling, so that its number does not count as a change."""
        if str(value).strip().lower() == "default":
            return "default"
        own = variants(name := info.data["name"])
        mode = one_of(own.modes, value, f"{name}'s modes")
        return "default" if mode == own.default_mode else mode

    @field_validator("difficulty", mode="before")
    @classmethod
    def _read_difficulty(cls, value: object, info: ValidationInfo) -> object:
        if value == 0:  # every game has it, and asking would load the ROM
            return value
        name = info.data["name"]
        return one_of(variants(name).difficulties, value, f"{name}'s difficulties")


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
        self._shown: np.ndarray | None = None  # the present screen, once it has been asked for
        self._frames, self._cap = 0, settings.max_frames
        self._counter = ScoreCounter(settings.name)
        pooling = pooled if settings.pooling else None
        self._join = palette.blend if settings.colour_averaging else pooling
        self.actions = len(self._actions)
        self.action_names = [action.name.lower() for action in self._actions]
        self.action_keys = [
            frozenset(re.findall("up|down|left|right|space", name.replace("fire", "space")))
            for name in self.action_names
        ]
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
        if self._settings.mode != "default":
            ale.setMode(self._settings.mode)
        if self._settings.difficulty:
            ale.setDifficulty(self._settings.difficulty)
        return ale

    def reset(self) -> int:
        self._ale.reset_game()
        if self._join:
            self._ale.getScreen(self._previous)
        self._frames, self._shown = 0, None
        self._counter = ScoreCounter(self._settings.name)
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
            if passed == frames and self._join:
                ale.getScreen(self._previous)
            if change := ale.act(action):
                reward += self._counter.reward(change)
            over = ale.game_over()  # ALE has no cap of its own here, so this is a real end
        if over and self._join:
            ale.getScreen(self._previous)  # the hold may have been cut short; blend with nothing
        self._frames, self._shown = self._frames + passed, None
        return Outcome(reward, passed, over, passed == left and not over)

    def bare_step(self, action: int) -> None:
        ale, held, self._shown = self._ale, self._actions[action], None
        for _ in range(self.repeat):
            ale.act(held)
            if ale.game_over():
                return

    def branch(self, action: int, name: View) -> np.ndarray:
        """No frame of a branch is sticky, since ALE's saved state lacks the action that sticks."""
        if self._ale.game_over() or self._frames == self._cap:
            return self.view(name).copy()
        other = self._spare
        other._ale.restoreState(self._ale.cloneState(include_rng=True))
        other._frames = self._frames
        if other.step(action).frames == 1 and not other._ale.game_over():
            self._ale.getScreen(other._previous)  # it lacks the screen too
        return other.view(name).copy()

    @cached_property
    def _spare(self) -> "Atari":
        return Atari(self._settings.model_copy(update={"sticky": 0.0}), np.random.default_rng(0))

    def view(self, name: View) -> np.ndarray:
        if self._shown is None:
            screen = self._screen
            self._ale.getScreen(screen)
            self._shown = self._join(self._previous, screen) if self._join else screen
        return palette.to_rgb(self._shown) if name == "rgb" else self._shown

    def crop(self, box: Box) -> np.ndarray:
        screen = self.view("palette")
        return palette.to_rgb(box.of(screen), palette.palette_of(screen.shape))

    def save(self) -> Saved | None:
        """ALE's saved state lacks the action that sticks, and the screen."""
        if self._settings.sticky:
            return None
        shown = self.view("palette").copy()
        ours = self._frames, copy.copy(self._counter), shown
        return Saved((self._ale.cloneState(include_rng=True), *ours), shown.nbytes + 2000)

    def load(self, saved: Saved) -> bool:
        emulator, self._frames, counter, self._shown = saved.content
        self._ale.restoreState(emulator)
        self._counter = copy.copy(counter)
        return True

    def variables(self) -> Variables:
        ram = {f"ram[{n}]": float(byte) for n, byte in enumerate(self._ale.getRAM().tolist())}
        return {"lives": float(self._ale.lives())} | ram

    def state(self) -> State:
        emulator = np.frombuffer(self._ale.cloneState(include_rng=True).serialize(), np.uint8)
        return {"emulator": emulator, "version": pack(ale_py.__version__)} | super().state()

    def restore(self, state: State) -> None:
        super().restore(state)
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
