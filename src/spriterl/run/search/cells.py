"""From an outing to the cells that it passed through."""

import zlib
from collections.abc import Hashable, Iterator
from typing import Any, NamedTuple

from spriterl.run.search.endings import (
    Ending,
    Screens,
    announced_by,
    counts_lives,
    flattened,
    touches_goal,
)
from spriterl.run.search.play_screen import PlayScreen
from spriterl.run.search.scout import THUMBNAIL, Changes, Observation, Outing
from spriterl.run.search.variables import VariableModel, is_number
from spriterl.run.search.ways import Way

FALLEN = "fallen"
"""This is the cell of all places far below any where the player has stopped falling."""
PLAYING = "playing"
"""In a search of menus, this is the one cell of all play."""
_FALL = 12  # cells
_BLOCK, _GREY_STEP = 4, 32  # a picture's cell is its thumbnail in such blocks and steps of grey

Position = tuple[float, float]
Fact = tuple[str, Any]
"""A slow variable has this value, which is not its first."""
Context = frozenset[Fact]


class Visit(NamedTuple):
    """A visit is one step of an outing."""

    whole: Way
    """This is the whole outing's, which its visits share."""
    seen: Observation
    place: Hashable
    """This is the cell of the player's position or, where that is unknown, of the picture."""
    position: Position | None
    context: Context
    details: int
    """This is a checksum of the variables that have few values."""
    ending: Ending | None
    """The game has ended so, by its own account or by its variables'."""
    died: bool

    @property
    def length(self) -> int:
        return self.seen.step.decisions

    @property
    def way(self) -> Way:
        return self.whole.cut(self.length)

    @property
    def has_fallen(self) -> bool:
        return self.place == FALLEN


class Cells:
    """The first `playing` actions are a bot's. An exit at any other is no end of the game.

    A search of menus gives `play`, which is left to another search. Its places are the values of
    the small variables, such as a page and a cursor.
    """

    def __init__(self, actions: int, playing: int, play: PlayScreen | None = None) -> None:
        self._play = play
        self.variables, self._playing = VariableModel(actions), playing
        self._screens = Screens()
        self._floors: dict[str, float] = {}
        """By the axis down: the lowest position that the player has not fallen on from."""

    def visits(self, outing: Outing) -> list[Visit]:
        """List the steps at which the variables were read. It teaches the `variables` nothing."""
        return list(self._visits(outing))

    def _visits(self, outing: Outing) -> Iterator[Visit]:
        model, state = self.variables, Changes()
        endings: dict[str, Ending] = {}
        last: Visit | None = None
        for number, seen in enumerate(outing.seen):
            if (changes := seen.changes) is None:
                continue
            step, was_lost = seen.step, bool(last and last.ending == "lost")
            if step.over:  # its variables go with its functions
                changes = {name: value for name, value in changes.items() if value is not None}
            died = step.died or any(_is_death(n, state.get(n), v) for n, v in changes.items())
            state |= changes
            for name, value in changes.items():
                endings.pop(name, None)
                if value != model.first.get(name) and (word := announced_by(name, value)):
                    endings[name] = word
            told = [*endings.values(), *self._screens.shown(seen.insight.lines, step.decisions < 2)]
            ending = min(told, key=("won", "lost", "over").index, default=None)
            if step.terminated and not seen.insight.stood and not self._quits(outing):
                ending = ending or _last_words(outing.seen[number - 1], seen)
                died |= ending != "won" and not was_lost
            died |= number > 1 and ending == "lost" and not was_lost
            position = None if self._play else self._position(state, last)
            context = last.context if last else Context()
            if not last or not model.slow.isdisjoint(changes):
                context = frozenset(self._differences(state, model.slow))
            details = last.details if last else 0
            if not last or not model.few_valued.isdisjoint(changes):
                details = zlib.crc32(repr(self._differences(state, model.few_valued)).encode())
            place = self._place(state) if position else _picture_cell(seen)
            if self._play and state:
                place = PLAYING if self._play.is_shown(seen.insight.lines) else details
            yield (last := Visit(outing.way, seen, place, position, context, details, ending, died))

    def _quits(self, outing: Outing) -> bool:
        """A game may quit as its key is let go, or a frame later."""
        return any(action >= self._playing for action in outing.way.actions[-2:])

    def _differences(self, state: Changes, names: set[str]) -> list[Fact]:
        first = self.variables.first
        facts = ((name, state.get(name)) for name in sorted(names))
        return [(name, value) for name, value in facts if value not in (None, first.get(name))]

    def _position(self, state: Changes, last: Visit | None) -> Position | None:
        axes = self.variables.axes[:2]
        numbers: list[Any] = [state.get(axis.name) for axis in axes]
        if not (numbers and all(map(is_number, numbers))):
            return None
        across, down = (*numbers, 0.0)[:2]
        stopped = last and last.position and down <= last.position[1]
        if stopped or axes[-1].name not in self._floors:
            self._floors[axes[-1].name] = max(self._floors.get(axes[-1].name, down), down)
        return across, down

    def _place(self, state: Changes) -> Hashable:
        axes = self.variables.axes
        numbers: list[Any] = [state.get(axis.name) for axis in axes]
        cells = [n // a.cell if is_number(n) else 0 for n, a in zip(numbers, axes, strict=True)]
        if axes[1:] and numbers[1] > self._floors[axes[1].name] + _FALL * axes[1].cell:
            return FALLEN
        return tuple(cells)


def _is_death(name: str, before: Any, value: Any) -> bool:
    return is_number(before) and is_number(value) and value < before and counts_lives(name)


def _last_words(before: Observation, last: Observation) -> Ending:
    """Judge the end of an episode by its last lines, or by a reward above all others."""
    lines = flattened(last.insight.lines) - flattened(before.insight.lines)
    touched = before.insight.lines and any(map(touches_goal, lines))
    return "won" if touched or last.step.reward > 1.5 * before.step.largest else "over"


def _picture_cell(seen: Observation) -> int:
    assert seen.thumbnail is not None
    blocks = seen.thumbnail.reshape(THUMBNAIL // _BLOCK, _BLOCK, THUMBNAIL // _BLOCK, -1)
    return zlib.crc32((blocks.mean((1, 3)) // _GREY_STEP).tobytes())
