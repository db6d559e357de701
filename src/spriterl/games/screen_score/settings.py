"""The settings `game.score=screen` and `game.digits`, and how they are spelt."""

import re
from collections.abc import Iterable
from typing import ClassVar, NamedTuple, Self

from pydantic import field_validator

from spriterl.core.interfaces import Box
from spriterl.core.settings import GameSettings

_SCREEN = re.compile(r"\s*screen\s*(?::(.*))?", re.IGNORECASE | re.DOTALL)
_BOX = re.compile(r"[(\[]?(\d{1,5}),(\d{1,5}),([1-9]\d{0,4}),([1-9]\d{0,4})[)\]]?")
_DIGITS = re.compile(
    r"x=(\d{1,5}) y=(\d{1,5}) height=([1-9]\d{0,3}) pitch=([1-9]\d{0,3}) ink=([0-9a-f]{6}) "
    r"contrast=([1-7]?[1-9]\d|[1-7]0\d) start=(-?\d{1,15}) gain=(\d{1,15}) "
    r"blank=(\d{1,15})(?: loss=(\d{1,15}))?"
)


class Digits(NamedTuple):
    """Where and how a number is drawn, in the pixels of the full picture, and how it behaves."""

    x: int
    """A column that the number covers, however long it is."""
    y: int
    height: int
    pitch: int
    """The distance from one digit to the next."""
    ink: tuple[int, ...]
    contrast: int
    """The ink's distance from the background, summed over red, green and blue."""
    start: int = 0
    """Its value as an episode begins."""
    gain: int = 0
    """What it usually rose by in trial play."""
    blank: int = 0
    """A number that stands in its place before the first point, such as the game's year."""
    loss: int = 0
    """What it usually fell by in trial play, if it is a stake that play loses from."""

    def __str__(self) -> str:
        fields = self._asdict() | {"ink": bytes(self.ink).hex()}
        return " ".join(f"{name}={value}" for name, value in fields.items())

    @classmethod
    def of(cls, text: str) -> Self:
        if not (match := _DIGITS.fullmatch(text.strip())):
            raise ValueError("is worked out from game.score=screen, so leave it out")
        x, y, height, pitch, ink, contrast, *counts = match.groups("0")
        place = int(x), int(y), int(height), int(pitch)
        return cls(*place, tuple(bytes.fromhex(ink)), int(contrast), *map(int, counts))

    def lies_in(self, box: Box) -> bool:
        middle = self.y + self.height // 2
        return box.x <= self.x < box.x + box.width and box.y <= middle < box.y + box.height


def is_screen(score: str | None) -> bool:
    """Tell if a value of game.score asks for the screen to be read."""
    return bool(score and _SCREEN.fullmatch(score))


def spelt(boxes: Iterable[Box]) -> str:
    """Give the value of game.score that names these boxes."""
    return f"screen:{'-'.join(','.join(map(str, box)) for box in boxes)}".removesuffix(":")


def _boxes(score: str) -> list[Box]:
    _, colon, text = "".join(score.split()).partition(":")
    matches = [_BOX.fullmatch(part) for part in text.split("-")] if colon else []
    if not all(matches) or len(matches) > 2:
        raise ValueError(
            "should be screen, or screen:X,Y,WIDTH,HEIGHT with the score's box in the game's own "
            "pixels, such as screen:10,5,120,30"
        )
    return [Box(*map(int, match.groups())) for match in matches if match]


class ScoreSettings(GameSettings):
    """These are the settings of a game whose score can be read from its picture."""

    takes_expressions: ClassVar[bool] = False
    """Whether game.score may also be an expression in the game's own language."""

    score: str | None = None
    digits: str | None = None
    """The `Digits` in each box of a score on the screen, with "; " between them."""

    @property
    def boxes(self) -> list[Box]:
        """Give the box of a score on the screen, if it is known, and that of any rival's."""
        return _boxes(str(self.score)) if is_screen(self.score) else []

    @property
    def known_digits(self) -> list[Digits]:
        """It is empty if they have yet to be worked out, or belong to other boxes."""
        numbers = [Digits.of(text) for text in self.digits.split(";")] if self.digits else []
        fit = len(numbers) == len(self.boxes) and all(map(Digits.lies_in, numbers, self.boxes))
        return numbers if fit else []

    @field_validator("score")
    @classmethod
    def _screen(cls, typed: str | None) -> str | None:
        if typed and is_screen(typed):
            return spelt(_boxes(typed))
        if typed and not cls.takes_expressions:
            raise ValueError("can only be screen or screen:X,Y,WIDTH,HEIGHT in this kind of game")
        return typed or None

    @field_validator("digits")
    @classmethod
    def _digits(cls, typed: str | None) -> str | None:
        return "; ".join(str(Digits.of(text)) for text in typed.split(";")) if typed else None
