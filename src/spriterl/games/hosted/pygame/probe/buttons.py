"""The buttons of a screen, found by clicking where they may be."""

from collections.abc import Iterator

import numpy as np
from scipy import ndimage

from spriterl.games.hosted.pygame.probe.screens import Screen
from spriterl.games.hosted.pygame.probe.trials import Move

_MOST = 24  # of each sort
_EDGE = 40  # a difference between neighbouring pixels, in one colour's 255 levels
_COLUMN = 15  # places down the middle, where most menus are
_ENOUGH = 4  # buttons, with which the middle need not be tried


class Buttons:
    """One click stands for all that run the same lines and give the same picture.

    A screen that differs from its `parent` only by a choice tries only the parent's buttons.
    """

    def __init__(self, screen: Screen, parent: "Buttons | None" = None) -> None:
        self._screen, self._parent = screen, parent
        self._found: list[str] = []
        self.choices: list[str] = []
        """These places act, but stay on the screen. They are known once `exits` has ended."""

    def exits(self) -> Iterator[str]:
        """Find the places at which a click leads to another screen."""
        screen = self._screen
        effects = {screen.effect("")} if screen.trials.source.clicks else set()
        for place in self._places() if effects else ():
            if (effect := screen.effect(f"{place}+mouse1")) not in effects:
                effects.add(effect)
                self._found.append(place)
                if screen.leaves(place, f"{place}+mouse1"):
                    yield place
                else:
                    self.choices.append(place)

    def _places(self) -> Iterator[str]:
        """Give the rectangles that the game tests, the shapes in its picture, and its middle."""
        screen = self._screen
        if self._parent and self._parent.choices:
            yield from self._parent._found
            return
        if (picture := screen.trials.ask("picture", screen.state)) is None:
            return
        height, width = picture.shape[:2]
        click = screen.play((Move("mouse1", 2, ask="trace"), Move("", 2, ask="trace")))
        tested = [rectangle for seen in click for rectangle in seen.answer.rectangles]
        centres = {(x + w // 2, y + h // 2) for x, y, w, h in tested if w and h}
        for x, y in _in_reading_order(centres) + _in_reading_order(_shapes(picture) - centres):
            if 0 <= x < width and 0 <= y < height:
                yield f"mouse@{x},{y}"
        for row in sorted(range(_COLUMN), key=lambda row: abs(row - _COLUMN // 2)):
            if len(self._found) < _ENOUGH:
                yield f"mouse@{width // 2},{(2 * row + 1) * height // (2 * _COLUMN)}"


def _in_reading_order(places: set[tuple[int, int]]) -> list[tuple[int, int]]:
    return sorted(places, key=lambda place: place[::-1])[:_MOST]


def _shapes(picture: np.ndarray) -> set[tuple[int, int]]:
    """Find the centres of the largest groups of edges. The letters of a line make one group."""
    levels = picture.astype(np.int16)
    edges = np.abs(levels[1:, 1:] - levels[:-1, :-1]).max(axis=2) > _EDGE
    joined = ndimage.maximum_filter(edges, (3, max(picture.shape[1] // 40, 3)))
    boxes = ndimage.find_objects(ndimage.label(joined)[0])
    boxes.sort(key=lambda box: -(box[0].stop - box[0].start) * (box[1].stop - box[1].start))
    return {((x.start + x.stop) // 2, (y.start + y.stop) // 2) for y, x in boxes[:_MOST]}
