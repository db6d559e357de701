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
from spriterl.games.hosted.pygame.process import Crash
from spriterl.games.hosted.pygame.settings import ScriptSettings
from spriterl.games.hosted.pygame.snapshot import Snapshot
from spriterl.games.hosted.pygame.source import MENU_KEYS, Source

TRIAL, _LONG = 20, 150  # decisions
UNKNOWN = 120  # frames that a score is waited for, if the source never spells its name
ACROSS, DOWN = ("left", "right", "a", "d"), ("up", "down", "w", "s")
TWINS = {"a": "left", "d": "right", "w": "up", "s": "down"}
MOVES = (*ACROSS, *DOWN)
NEVER = re.compile(r"escape|f\d+|unknown")


class Elsewhere(Exception):
    """The script should run in this folder."""


class Moment(NamedTuple):
    seen: tuple[int, float]
    """A checksum of the picture, and the reward."""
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
        self.crash: Crash | None = None
        self._process = self.settings.process(snapshot)

    def close(self) -> None:
        self._process.close()

    def choose(self, **values: Any) -> None:
        self.settings = self.settings.model_copy(update=values)

    def open(self) -> None:
        try:
            self._process.start(self.settings.order(0))
        except Crash as crash:
            self._crashed(crash)
            what = "never draws" if crash.hang else "failed before its first frame"
            raise SpriterlError(f"{self.script.name} {what}: {crash.line()}") from None
        self.size = self._process.ask("facts").size
        self.read()

    def read(self) -> None:
        self.source = Source(set(map(Path, self._process.ask("files"))))

    def _crashed(self, crash: Crash) -> None:
        """A file that it misses may be in the folder above its own, or in the present one."""
        self.crash = crash
        missed = re.match(r"FileNotFoundError: .*?'(.+?)'", crash.line())
        for folder in () if self.given.folder else ("..", Path.cwd()):
            if missed and (self.script.parent / folder / missed[1]).exists():
                raise Elsewhere(folder)

    def play(
        self, plan: Sequence[str], seed: int = 0, survey: bool = False, **changes: Any
    ) -> list[Moment]:
        """The start and each decision. A crash ends it, and is left for training to report."""
        settings, process = self.settings.model_copy(update=changes), self._process
        moments: list[Moment] = []
        try:
            start = settings.order(seed)
            known = not settings.score or settings.score.split(".")[-1] in self.source.names
            report = process.start(start if known else start._replace(patience=UNKNOWN))
            for step, action in enumerate([*plan, None]):
                seen = zlib.crc32(report.picture), report.gain
                numbers = process.ask("numbers") if survey and step % 5 == 0 else {}
                moments.append(
                    Moment(seen, report.frames, report.ended, process.ask("facts"), numbers)
                )
                stands = survey and step > TRIAL and len(set(sights(moments[-TRIAL:]))) == 1
                risky = sum(moment.frames for moment in moments) + settings.repeat > self.safe
                if action is None or report.ended or stands or risky:
                    break
                report = process.hold(key_codes.action(action), settings.repeat)
        except Crash as crash:
            self._crashed(crash)
            if crash.hang:
                self.safe = sum(moment.frames for moment in moments)
        return moments

    def named(self) -> list[str]:
        """The keys that may play the game, with the moves first."""
        chores = self.source.chores() - {*MOVES, "space"}
        named = [key for key in self.source.keys if not NEVER.fullmatch(key) and key not in chores]
        first = [key for key in (*ACROSS[:2], *DOWN[:2], *TWINS, "space") if key in named]
        return [keys.spelt([key]) for key in dict.fromkeys(first + sorted(named))]

    def mashing(self, length: int, seed: int = 0, without: str = "") -> list[str]:
        """Random play."""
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

    def long_play(self) -> list[Moment]:
        moments: list[Moment] = []
        for seed in range(5):
            if len(moments) < _LONG:
                moments += self.play(self.mashing(_LONG - len(moments), seed), seed, survey=True)
        return moments


def numbers_taken(moments: list[Moment]) -> dict[str, list[float]]:
    """Those that each number of the game has taken."""
    values: dict[str, list[float]] = {}
    for moment in moments:
        for path, value in moment.numbers.items():
            values.setdefault(path, []).append(value)
    return values


def sights(moments: list[Moment]) -> list[tuple[int, float]]:
    return [moment.seen for moment in moments]


def lively(moments: list[Moment]) -> bool:
    """Whether its second half does more than blink."""
    later = moments[len(moments) // 2 :]
    return len({moment.seen[0] for moment in later}) > 2 or any(m.seen[1] for m in later)
