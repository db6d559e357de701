"""A game that is played in a process of its own: its actions, rewards and episodes."""

import copy
import warnings
from contextlib import suppress
from functools import cached_property
from typing import Any

import numpy as np

from spriterl.core.errors import GameCrash, SpriterlError
from spriterl.core.interfaces import Box, Game, Insight, Inspection, Outcome, Saved, Variables, View
from spriterl.core.lens import Lens
from spriterl.core.validation import validated
from spriterl.games.gymnasium.actions import MAX_ACTIONS
from spriterl.games.hosted import gestures, keys
from spriterl.games.hosted.keys import NUDGE
from spriterl.games.hosted.messages import Crop, Hold, Report
from spriterl.games.hosted.probe.steps import probe
from spriterl.games.hosted.probe.trials import Trials
from spriterl.games.hosted.process import Connection
from spriterl.games.hosted.settings import HostedSettings
from spriterl.games.hosted.stillness import Stillness
from spriterl.games.palette import quantise

_MOVES = ("left", "right", "up", "down", "a", "d", "w", "s")


class HostedGame(Game):
    """A game whose settings are all known starts nothing before the first `reset`."""

    Settings: type[HostedSettings] = HostedSettings
    Trials: type[Trials]
    own_end = ""
    """In words, how the game ends an episode by itself."""

    def __init__(
        self, settings: HostedSettings, rng: np.random.Generator, source: Any = None
    ) -> None:
        """`source` holds the game's files. By default they are read when first needed."""
        taps = [stroke.action for tap in settings.start or () for stroke in keys.strokes(tap)]
        for typed in (*taps, *(settings.keys or ())):
            settings.action(typed)  # a misspelt key is refused before any trial
        self._settings, self._rng, self._source = settings, rng, source
        unknown, notes = settings.unknown, list[str]()
        if settings.needs_trials:
            settings, notes, self.advice = probe(self.Trials, settings, self._snapshot)
            self._settings = settings = validated(self.Settings, settings.model_dump(), "game")
        self.chosen = {name: settings.model_dump(mode="json")[name] for name in unknown}
        assert settings.size and settings.mouse and settings.fps
        self._size = keys.sides(settings.size)
        places = keys.grid(settings.mouse, self._size)
        chosen = map(settings.action, settings.keys or ())
        self.action_keys = self._held = keys.actions(chosen, places, self._size)
        self.action_names = [keys.spelt(held) or "no key" for held in self._held]
        self._lengths = [settings.repeat] * len(self._held)
        nudges = [held for held in self._held if settings.nudges and keys.spelt(held) in _MOVES]
        self.action_names += [keys.spelt(held) + NUDGE for held in nudges]
        self._held += nudges
        self._lengths += [1] * len(nudges)
        self.actions, self.repeat, self.frame_rate = len(self._held), settings.repeat, settings.fps
        if self.actions > MAX_ACTIONS:
            raise SpriterlError(
                f"game.keys and game.mouse make {self.actions:,} actions, "
                f"and the limit is {MAX_ACTIONS:,}"
            )
        shape = Lens((*self._size[::-1], 3)).shape
        self.shapes = {"rgb": shape, "palette": shape[:2]}
        self._palette = settings.palette_for(shape)
        self.notes = [*self._choices(), *notes] if unknown else []
        self._picture, self._frames = np.zeros(shape, np.uint8), 0
        self._inspection: Inspection | None = None
        self._report: Report | None = None
        """This is the last step's, unless that crashed."""

    @cached_property
    def _snapshot(self) -> Any:
        return self._source or self._settings.snapshot()

    @cached_property
    def _process(self) -> Connection:
        return self._settings.process(self._snapshot)

    def fingerprint(self) -> dict[str, str]:
        return self._snapshot.fingerprint()

    def raised(self, error: BaseException) -> bool:
        return isinstance(error, GameCrash)

    def _choices(self) -> list[str]:
        settings, ends = self._settings, [self.own_end] if self.own_end else []
        actions = ", ".join(["no key", *(settings.keys or ())])
        if settings.mouse != "0":
            actions += f"; the mouse has {settings.mouse} places (game.mouse)"
        if settings.over:
            ends.append(f"`{settings.over}` holds")
        if not settings.over and settings.score:
            ends.append("the score starts again")
        if not settings.over and settings.still_seconds:
            ends.append(f"no key changes the picture for {settings.still_seconds:g} s")
        return [
            f"{self.actions} actions (game.keys): {actions}",
            f"{self.frame_rate:g} frames a second, {self.repeat} to a decision (game.repeat)",
            f"an episode ends when {', or '.join(ends)} (game.over)",
        ]

    def reset(self) -> int:
        order, self._report = self._settings.order(int(self._rng.integers(2**32))), None
        lines = bool(self._inspection and self._inspection.lines)
        report = self._process.start(order._replace(lines=lines))
        limit = self._settings.still_limit
        self._frames, self._stillness = 0, Stillness(limit, self.frame_rate, self.actions)
        self._see(report, 0)
        return 0

    def step(self, action: int) -> Outcome:
        settings, still = self._settings, self._stillness
        left = settings.max_frames - self._frames
        hold, self._report = self._move(action, max(min(self._lengths[action], left), 1)), None
        if asked := self._inspection:
            hold = hold._replace(
                inspected=True,
                expressions=asked.expressions,
                hasty=hold.hasty or asked.hasty,
                patience=asked.patience,
            )
        report = gestures.performed(hold, self._process.hold)
        self._frames += report.frames
        self._see(report, action)
        terminated = report.ended or still.terminated
        cut = not terminated and self._frames >= settings.max_frames
        if cut:
            warnings.warn(
                f"an episode was cut at game.max_frames, {settings.max_frames:,} frames",
                stacklevel=1,
            )
        lived = report.frames - 1 if report.ended else report.frames
        alive = lived / self.frame_rate if still.alive else 0
        truncated = cut or (not terminated and still.truncated)
        reward = report.gain + settings.survival * alive
        return Outcome(reward, report.frames, terminated, truncated, report.died)

    def _move(self, action: int, frames: int) -> Hold:
        """Turn an action into the input that the game gets."""
        return Hold(tuple(self._held[action]), frames)

    def _see(self, report: Report, action: int) -> None:
        self._report = report
        self._picture = np.frombuffer(report.picture, np.uint8).reshape(self.shapes["rgb"])
        self._stillness.see(report.picture, report.gain, report.frames, action)

    def bare_step(self, action: int) -> None:
        hold = self._move(action, self.repeat)._replace(pictured=False)
        if gestures.performed(hold, self._process.hold).ended:
            self.reset()

    def view(self, name: View) -> np.ndarray:
        return quantise(self._picture, self._palette) if name == "palette" else self._picture

    def full_picture(self) -> np.ndarray:
        return self._process.ask("picture")

    def crop(self, box: Box) -> np.ndarray:
        return self._process.ask(Crop(*box))

    def save(self) -> Saved | None:
        if not (saved := self._process.save()):
            return None
        ours = self._picture, self._frames, copy.copy(self._stillness)
        return Saved((saved, ours), saved.size + self._picture.nbytes)

    def load(self, saved: Saved) -> bool:
        in_process, (self._picture, self._frames, stillness) = saved.content
        self._stillness = copy.copy(stillness)
        return self._process.load(in_process)

    def drop(self, saved: Saved) -> None:
        self._process.drop(saved.content[0])

    def inspect(self, inspection: Inspection) -> bool:
        for text in inspection.expressions:
            try:
                self._settings.checked(text)
            except ValueError as error:
                raise SpriterlError(f"{text!r:.100} {error}") from None
        self._inspection = inspection
        return True

    def insight(self) -> Insight:
        report = self._report
        taken = report.insight if report else None
        if not report:
            with suppress(SpriterlError):  # the crash took the process with it
                taken = self._process.ask("insight")
        lines, values, slowest = taken or ({}, {}, None)
        lines = {self._process.original(file): numbers for file, numbers in lines.items()}
        stood = report and not report.ended and self._stillness.ended
        return Insight(lines, values, slowest, bool(stood))

    def variables(self) -> Variables:
        return self._process.ask("variables")

    def conversions(self) -> dict[str, Any]:
        shrink = self._settings.order(0).shrink
        return {"size": self._size, "palette": self._palette, "shrink": shrink}

    def close(self) -> None:
        if "_process" in vars(self):
            self._process.close()
