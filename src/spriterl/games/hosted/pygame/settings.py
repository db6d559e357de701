"""The settings of a pygame script. Those that are None are worked out by playing it."""

import re
import shlex
from pathlib import Path
from typing import Any, Literal

from pydantic import Field, field_validator

from spriterl.core.settings import PositiveCount
from spriterl.core.views import MAX_SIDE
from spriterl.games.hosted.keys import EVERY_PLACE, listed, sides
from spriterl.games.hosted.pygame import key_codes
from spriterl.games.hosted.pygame.expressions import checked, is_plain
from spriterl.games.hosted.pygame.messages import Start
from spriterl.games.hosted.pygame.process import Process
from spriterl.games.hosted.pygame.snapshot import Snapshot
from spriterl.games.palette import RgbSettings

WORKED_OUT = ("keys", "mouse", "start", "repeat", "fps", "size", "frame_end", "fall", "folder")


class ScriptSettings(RgbSettings):
    unremarkable = ("mouse", "start", "fps", "size", "frame_end", "fall", "folder", "hang_seconds")

    score: str | None = None
    over: str | None = None
    lives: str | None = None
    survival: float = Field(0.0, ge=-1e9, le=1e9)
    """A reward for each second of play."""
    keys: tuple[str, ...] | None = None
    mouse: str | None = None
    """The grid of places, as "COLUMNSxROWS" or as their number."""
    start: tuple[str, ...] | None = None
    held_for: int | None = Field(None, ge=1, le=1000, alias="repeat")
    fps: float | None = Field(None, gt=0, le=10_000)
    size: str | None = None
    frame_end: Literal["flip", "tick", "timer"] | None = None
    fall: Literal["restart", "penalty"] | None = None
    """What it means when the score goes back to its start."""
    end_on_reset: bool = True
    """Whether a line such as `score = 0` begins a new game, even if the score is 0 already."""
    still_seconds: float = Field(5.0, ge=0, le=86_400)
    hang_seconds: float = Field(5.0, gt=0, le=86_400)
    max_frames: PositiveCount = 18_000
    folder: str | None = None
    """Where the script runs, from its own folder."""
    args: str = ""

    @property
    def repeat(self) -> int:
        """Until it is worked out, that of a game at 60 frames a second."""
        return self.held_for or 4

    @property
    def unknown(self) -> list[str]:
        """The settings that trial play has yet to work out."""
        given = self.model_dump()
        return [name for name in WORKED_OUT if given[name] is None]

    @property
    def needs_trials(self) -> bool:
        return bool(self.unknown) or not (self.score or self.survival)

    @property
    def script(self) -> Path:
        return Path(self.name.partition(":")[2]).resolve()

    def order(self, seed: int) -> Start:
        """Say how an episode starts, with a stand-in for each setting that is not known yet."""
        played = [key for key in self.keys or () if EVERY_PLACE not in key_codes.action(key)]
        return Start(
            seed=seed,
            score=self.score,
            over=self.over,
            lives=self.lives,
            restarts=self.fall == "restart",
            end_on_reset=self.end_on_reset and self._score_name != "",
            taps=self.start or (),
            guesses=tuple(dict.fromkeys(["return", "space", *played, "mouse1"])),
            fps=self.fps or 60,
            frame_end=self.frame_end or "timer",
            size=sides(self.size) if self.size else None,
        )

    def process(self, snapshot: Snapshot) -> Process:
        words = _words(self.args)
        return Process(snapshot, self.folder or ".", words, self.hang_seconds, self._score_name)

    @property
    def _score_name(self) -> str:
        """Give the last name of a plain score. In `a - b`, a reset of `a` may be no new game."""
        plain = self.score and is_plain(self.score)
        return str(self.score).rpartition(".")[2] if plain else ""

    @field_validator("score", "over", "lives")
    @classmethod
    def _expression(cls, typed: str | None) -> str | None:
        return checked(typed) if typed and typed.strip() else None

    @field_validator("keys", "start", mode="before")
    @classmethod
    def _actions(cls, typed: Any) -> Any:
        """Their keys are checked when a game is built, since that needs pygame."""
        return tuple(filter(None, listed(typed))) if isinstance(typed, str) else typed

    @field_validator("mouse", "size", mode="before")
    @classmethod
    def _sides(cls, typed: Any, info: Any) -> Any:
        if typed is None:
            return None
        text = re.sub(r"\s*[x×*,]\s*", "x", str(typed).strip().lower())
        if info.field_name == "mouse" and not re.fullmatch(r"\d{1,4}|[1-9]\d?x[1-9]\d?", text):
            raise ValueError("should be a number of places, or columns and rows such as 6x4")
        if info.field_name == "size" and not (
            re.fullmatch(r"[1-9]\d*x[1-9]\d*", text) and max(sides(text)) <= MAX_SIDE
        ):
            raise ValueError(f"should be a width and a height up to {MAX_SIDE}, such as 640x480")
        return text

    @field_validator("args")
    @classmethod
    def _command_line(cls, typed: str) -> str:
        _words(typed)
        return typed


def _words(line: str) -> list[str]:
    """Quotes group words. A backslash is itself, as in the paths of Windows."""
    words = shlex.shlex(line, posix=True)
    words.whitespace_split, words.commenters, words.escape = True, "", ""
    return list(words)
