"""The input that comes before an episode's first decision."""

from collections.abc import Callable, Iterator
from itertools import cycle, islice

from spriterl.games.hosted.keys import Held, strokes
from spriterl.games.hosted.messages import Hold, Start

Reader = Callable[[str], Held]
"""This reads an action as it is typed."""


def taps(order: Start, read: Reader) -> Iterator[Hold]:
    """Spell out game.start."""
    for tap in order.taps:
        for action, frames, seconds in strokes(tap):
            yield Hold(tuple(read(action)), frames, seconds)


def guesses(order: Start, read: Reader) -> Iterator[Held]:
    """Give the keys of each frame in which the game is not ready yet, until patience runs out."""
    spelt = (stroke for guess in cycle(["", "", *order.guesses]) for stroke in strokes(guess))
    frames = (held for stroke in spelt for held in [read(stroke.action)] * stroke.frames)
    return islice(frames, order.patience)
