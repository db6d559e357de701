"""What `check` shows of a score that is read from the screen."""

from itertools import groupby
from typing import Any

import numpy as np
from PIL import Image, ImageDraw

from spriterl.core.interfaces import Box
from spriterl.core.settings import GameSettings
from spriterl.games.screen_score.settings import ScoreSettings

SCORE_COLOUR = (255, 255, 0)


class ScreenReadings:
    """This reads the film's pictures as the game does. For any other score it does nothing."""

    def __init__(self, settings: GameSettings) -> None:
        from spriterl.games.screen_score.reader import Reader  # loads SciPy

        self._boxes, self._readers = list[Box](), list[Reader]()
        if isinstance(settings, ScoreSettings):
            self._boxes, self._readers = settings.boxes, [*map(Reader, settings.known_digits)]
        self._values: list[float | None] = []
        self.caption = ""

    def marked(self, shown: np.ndarray, picture: np.ndarray) -> np.ndarray:
        """Read the game's full `picture`, and outline the score in the film's copy of it."""
        if not self._readers:
            return shown
        readings = [reader.read(reader.strip.of(picture)) for reader in self._readers]
        self._values.append(readings[0].value if readings[0] else None)
        self.caption = f"reads {':'.join(f'{r.value:.10g}' if r else '?' for r in readings)}   "
        image, scale = Image.fromarray(shown), len(shown) / len(picture)
        for x, y, width, height in self._boxes:
            corners = np.rint(scale * np.array([x, y, x + width, y + height]))
            for colour, spare in (("black", 4), (SCORE_COLOUR, 2)):  # unlike any object's box
                outer = corners + np.repeat([-spare, spare], 2)
                ImageDraw.Draw(image).rectangle(outer.tolist(), outline=colour, width=2)
        return np.asarray(image)

    def document(self) -> dict[str, Any] | None:
        """`values` has each reading of the film that differs from the one before."""
        if not self._values:
            return None
        read = [value for value in self._values if value is not None]
        return {
            "boxes": [list(box) for box in self._boxes],
            "legible": len(read) / len(self._values),
            "values": [value for value, _ in groupby(read)],
        }
