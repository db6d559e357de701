"""Short plays of a script, with the settings that are known so far."""

import math
import random
import re
import zlib
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from spriterl.core.errors import SpriterlError
from spriterl.games.hosted import keys
from spriterl.games.hosted.pygame import key_codes
from spriterl.games.hosted.pygame.messages import Facts
from spriterl.games.hosted.pygame.process import ScriptCrash
from spriterl.games.hosted.pygame.settings import ScriptSettings
from spriterl.games.hosted.pygame.snapshot import Snapshot
from spriterl.games.hosted.pygame.source import MENU_KEYS, Source

TRIAL, _LONG = 20, 150  # decisions
_SURVEY_EVERY = 5  # decisions between two readings of all the game's numbers, which are slow
UNKNOWN = 120  # frames that a score is waited for, if the source never spells its name
ACROSS, DOWN = ("left", "right", "a", "d"), ("up", "down", "w", "s")
ARROWS = {"a": "left", "d": "right", "w": "up", "s": "down"}
MOVES = (*ACROSS, *DOWN)
NEVER = re.compile(r"escape|f\d+|unknown")


class Elsewhere(Exception):
    """The script should run in this folder."""


class TrialStep(NamedTuple):
    picture: int
    """This is a checksum."""
    reward: float
    frames: int
    ended: bool
    facts: Facts
    numbers: dict[str, float]


class Trials:
    """`settings` gains each choice as it is made, and `notes` a line where the user should know."""

    def __init__(self, given: ScriptSettings, snapshot: Snapshot) -> None:
        self.given = self.settings = given
        self.script = given.script
        # A title screen may hide the score and the flag.
        self.choose(folder=given.folder or ".", score=None, over=None)
        self.notes: list[str] = []
        self.safe = math.inf
        """The frames before the earliest hang, each of which costs seconds."""
        self.crash: ScriptCrash | None = None
        self._process = self.settings.process(snapshot)

    def close(self) -> None:
        self._process.close()

    def choose(self, **values: Any) -> None:
        self.settings = self.settings.model_copy(update=values)

    def open(self) -> None:
        try:
            self._process.start(self.settings.order(0))
        except ScriptCrash as crash:
            self._crashed(crash)
            what = "never draws" if crash.hang else "failed before its first frame"
            raise SpriterlError(f"{self.script.name} {what}: {crash.line()}") from None
        self.size = self._process.ask("facts").size
        self.read()

    def read(self) -> None:
        self.source = Source(set(map(Path, self._process.ask("files"))))

    def _crashed(self, crash: ScriptCrash) -> None:
        """A file that it misses may be in the folder above its own, or in the present one."""
        self.crash = crash
        missed = re.match(r"FileNotFoundError: .*?'(.+?)'", crash.line())
        for folder in () if self.given.folder else ("..", Path.cwd()):
            if missed and (self.script.parent / folder / missed[1]).exists():
                raise Elsewhere(folder)

    def play(
        self, plan: Sequence[str], seed: int = 0, survey: bool = False, **changes: Any
    ) -> list[TrialStep]:
        """Play from a start. A crash ends the trial, and is left for training to report."""
        settings, process = self.settings.model_copy(update=changes), self._process
        steps: list[TrialStep] = []
        try:
            start = settings.order(seed)
            known = not settings.score or settings.score.split(".")[-1] in self.source.names
            report = process.start(start if known else start._replace(patience=UNKNOWN))
            for number, action in enumerate([*plan, None]):
                numbers = process.ask("numbers") if survey and number % _SURVEY_EVERY == 0 else {}
                picture, facts = zlib.crc32(report.picture), process.ask("facts")
                steps.append(
                    TrialStep(picture, report.gain, report.frames, report.ended, facts, numbers)
                )
                stands = survey and number > TRIAL and len(set(observed(steps[-TRIAL:]))) == 1
                risky = sum(step.frames for step in steps) + settings.repeat > self.safe
                if action is None or report.ended or stands or risky:
                    break
                report = process.hold(key_codes.action(action), settings.repeat)
        except ScriptCrash as crash:
            self._crashed(crash)
            if crash.hang:
                self.safe = sum(step.frames for step in steps)
        return steps

    def named(self) -> list[str]:
        """List the keys that may play the game, with the moves first."""
        chores = self.source.chores() - {*MOVES, "space"}
        named = [key for key in self.source.keys if not NEVER.fullmatch(key) and key not in chores]
        first = [key for key in (*ACROSS[:2], *DOWN[:2], *ARROWS, "space") if key in named]
        return [keys.spelt([key]) for key in dict.fromkeys(first + sorted(named))]

    def random_plan(self, length: int, seed: int = 0, without: str = "") -> list[str]:
        typed = self.settings.keys
        if typed is None:
            typed = tuple(key for key in self.named() if key not in MENU_KEYS)
            typed = typed or (("mouse+mouse1",) if self.source.points else ("space", "left"))
        actions = keys.actions(map(key_codes.action, typed), (4, 4), self.size)
        choices = [held for held in actions if without not in held]
        rng, plan = random.Random(seed), list[str]()
        while len(plan) < length:
            plan += [keys.spelt(held) for held in rng.sample(choices, len(choices)) for _ in "12"]
        return plan[:length]

    def long_play(self) -> list[TrialStep]:
        steps: list[TrialStep] = []
        for seed in range(5):
            if len(steps) < _LONG:
                steps += self.play(self.random_plan(_LONG - len(steps), seed), seed, survey=True)
        return steps


def numbers_taken(steps: list[TrialStep]) -> dict[str, list[float]]:
    """Collect the values that each number of the game has taken."""
    values: dict[str, list[float]] = {}
    for step in steps:
        for path, value in step.numbers.items():
            values.setdefault(path, []).append(value)
    return values


def observed(steps: list[TrialStep]) -> list[tuple[int, float]]:
    return [(step.picture, step.reward) for step in steps]


def lively(steps: list[TrialStep]) -> bool:
    """Whether the trial's second half does more than blink."""
    later = steps[len(steps) // 2 :]
    return len({step.picture for step in later}) > 2 or any(step.reward for step in later)
