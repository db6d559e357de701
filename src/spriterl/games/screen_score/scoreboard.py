"""From the strips of each step's picture to its reward."""

from collections.abc import Callable

import numpy as np

from spriterl.core.interfaces import Box
from spriterl.games.screen_score.reader import Reader
from spriterl.games.screen_score.settings import Digits
from spriterl.games.screen_score.tally import Tally

Crop = Callable[[Box], np.ndarray]
"""This gives a part of the present picture."""


class Scoreboard:
    """A game has one number, or two: the player's, and a rival's that counts against it."""

    def __init__(self, numbers: list[Digits], seconds: float) -> None:
        """`seconds` is the length of a step."""
        self._readers, self._seconds = [Reader(digits) for digits in numbers], seconds
        self.tallies: list[Tally] = []

    def begin(self, crop: Crop) -> None:
        self.tallies = []
        for reader in self._readers:
            reading = reader.read(crop(reader.strip))
            digits = reader.digits
            shown = reading and not 0 < reading.value == digits.blank
            value = reading.value if reading and shown else digits.start
            self.tallies.append(Tally(digits, self._seconds, value))

    def reward(self, crop: Crop, last: bool) -> float:
        """`last` says that the episode ends with this step."""
        own, *rival = (
            tally.see(reader.read(crop(reader.strip)), last)
            for reader, tally in zip(self._readers, self.tallies, strict=True)
        )
        return own - sum(rival)
