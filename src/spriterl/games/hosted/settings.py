"""The settings that all hosted games have. Those that are None are worked out by playing it."""

import re
from typing import Any, ClassVar, Literal

from pydantic import Field, field_validator

from spriterl.core.settings import PositiveCount
from spriterl.core.views import MAX_SIDE
from spriterl.games.hosted.expressions import checked, opposite
from spriterl.games.hosted.keys import EVERY_PLACE, Held, listed, sides
from spriterl.games.hosted.messages import Start
from spriterl.games.hosted.process import Connection
from spriterl.games.palette import RgbSettings
from spriterl.games.screen_score.settings import is_screen

Names = tuple[str, ...]
_MOUSE = re.compile(r"\d{1,4}|[1-9]\d?x[1-9]\d?(@(-?\d{1,5},){2}[1-9]\d{0,4},[1-9]\d{0,4})?")


class HostedSettings(RgbSettings):
    """Their expressions are in Python, unless a kind says otherwise."""

    unremarkable: ClassVar[Names] = (
        "mouse",
        "start",
        "fps",
        "size",
        "fall",
        "nudges",
        "hang_seconds",
    )
    worked_out: ClassVar[Names] = ("keys", "mouse", "start", "repeat", "fps", "size", "fall")
    takes_expressions = True

    over: str | None = None
    lives: str | None = None
    survival: float = Field(0.0, ge=-1e9, le=1e9)
    """A reward for each second of play."""
    keys: tuple[str, ...] | None = None
    mouse: str | None = None
    """The grid of places, as "COLUMNSxROWS", as "COLUMNSxROWS@X,Y,W,H" or as their number."""
    start: tuple[str, ...] | None = None
    held_for: int | None = Field(None, ge=1, le=1000, alias="repeat")
    fps: float | None = Field(None, gt=0, le=10_000)
    size: str | None = None
    fall: Literal["restart", "penalty"] | None = None
    """What it means when the score goes back to its start."""
    nudges: bool | None = None
    """Whether each key that moves has a second action, which lasts for a single frame.

    By default it has none, unless a search in training finds a way that takes such moves.
    """
    still_seconds: float = Field(5.0, ge=0, le=86_400)
    hang_seconds: float = Field(5.0, gt=0, le=86_400)
    max_frames: PositiveCount = 18_000

    @property
    def repeat(self) -> int:
        """Until it is worked out, that of a game at 60 frames a second."""
        return self.held_for or 4

    @property
    def still_limit(self) -> float:
        """The seconds that the picture may stand. It is 0, for no limit, if `over` is named."""
        return 0 if self.over else self.still_seconds

    @property
    def unknown(self) -> list[str]:
        """The settings that trial play has yet to work out."""
        given = self.model_dump()
        return [name for name in self.worked_out if given[name] is None]

    @property
    def needs_trials(self) -> bool:
        return bool(self.unknown) or not (self.score or self.survival)

    @property
    def counted(self) -> str | None:
        """The expression of the score. There is none if the score is read from the picture."""
        return None if is_screen(self.score) else self.score

    @property
    def title(self) -> str:
        """What messages call the game."""
        raise NotImplementedError

    @property
    def first_guesses(self) -> Names:
        """These are tapped while the game is not ready, and the last after the game's own keys."""
        return "return", "space", "mouse1"

    def action(self, typed: str) -> Held:
        """Read the keys of an action as it is typed."""
        raise NotImplementedError

    def snapshot(self) -> Any:
        """Take the game's files as they are now."""
        raise NotImplementedError

    def process(self, snapshot: Any) -> Connection:
        raise NotImplementedError

    def order(self, seed: int) -> Start:
        """Say how an episode starts, with a stand-in for each setting that is not known yet."""
        played = [key for key in self.keys or () if EVERY_PLACE not in self.action(key)]
        *first, last = self.first_guesses
        return Start(
            seed=seed,
            score=self.counted,
            over=self.over,
            lives=self.lives,
            restarts=self.fall == "restart",
            taps=self.start or (),
            guesses=tuple(dict.fromkeys([*first, *played, last])),
            fps=self.fps or 60,
            size=sides(self.size) if self.size else None,
        )

    @staticmethod
    def checked(expression: str) -> str:
        """Give an expression as a run stores it, or raise a ValueError."""
        return checked(expression)

    @staticmethod
    def opposite(expression: str) -> str:
        return opposite(expression)

    @field_validator("score", "over", "lives")
    @classmethod
    def _expression(cls, typed: str | None) -> str | None:
        if not (text := (typed or "").strip()):
            return None
        return text if is_screen(text) else cls.checked(text)

    @field_validator("keys", "start", mode="before")
    @classmethod
    def _actions(cls, typed: Any) -> Any:
        """Their keys are checked when a game is built, since that may need a library."""
        return tuple(filter(None, listed(typed))) if isinstance(typed, str) else typed

    @field_validator("mouse", "size", mode="before")
    @classmethod
    def _sides(cls, typed: Any, info: Any) -> Any:
        if typed is None:
            return None
        cells, at, area = str(typed).strip().lower().partition("@")
        text = re.sub(r"\s*[x×*,]\s*", "x", cells.strip()) + at + area.replace(" ", "")
        if info.field_name == "mouse" and not _MOUSE.fullmatch(text):
            raise ValueError(
                "should be a number of places, or columns and rows such as 6x4, "
                "or those and a board's x, y, width and height such as 8x8@0,80,512,512"
            )
        if info.field_name == "size" and not (
            re.fullmatch(r"[1-9]\d*x[1-9]\d*", text) and max(sides(text)) <= MAX_SIDE
        ):
            raise ValueError(f"should be a width and a height up to {MAX_SIDE}, such as 640x480")
        return text
