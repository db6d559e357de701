"""The buttons of a screen, found by clicking where they may be."""

from collections.abc import Iterator

from spriterl.games.hosted.probe.places import down_the_middle, in_reading_order, shapes
from spriterl.games.hosted.probe.traced_screens import TracedScreen
from spriterl.games.hosted.probe.trials import Move

_ENOUGH = 4  # buttons, with which the middle need not be tried


class Buttons:
    """One click stands for all that run the same lines and give the same picture.

    A screen that differs from its `parent` only by a choice tries only the parent's buttons.
    """

    def __init__(self, screen: TracedScreen, parent: "Buttons | None" = None) -> None:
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
        for x, y in in_reading_order(centres) + in_reading_order(shapes(picture) - centres):
            if 0 <= x < width and 0 <= y < height:
                yield f"mouse@{x},{y}"
        for x, y in down_the_middle(width, height):
            if len(self._found) < _ENOUGH:
                yield f"mouse@{x},{y}"
