"""Routes through the positions that play has passed, so that a world is not learned twice.

With a new key in hand, random play would take as long to find the door as it took to find the key.
"""

from collections import deque
from collections.abc import Callable, Hashable, Sequence
from itertools import pairwise

from spriterl.run.search.cells import Position, Visit

MOST_POSITIONS = 50_000
_MOST_OPENED = 5000  # positions, in the search for one route
_LONGEST_MOVE = 6  # decisions between two readings of the position
_Move = tuple[int, ...]


class Routes:
    """They ignore all but the position, so one may fail where speed matters, or in a new room."""

    def __init__(self) -> None:
        self._moves: dict[Position, dict[_Move, Position]] = {}
        self._places: dict[Position, Hashable] = {}
        self.events: dict[Position, _Move] = {}
        """At each of these positions, that move has changed a slow variable."""
        self.event_places: dict[Hashable, None] = {}

    def hear(self, visits: Sequence[Visit]) -> None:
        for before, after in pairwise(visits):
            start, stop = before.position, after.position
            if (
                not (start and stop)
                or after.died
                or after.ending
                or after.length - before.length > _LONGEST_MOVE
            ):
                continue
            if start not in self._moves and len(self._moves) >= MOST_POSITIONS:
                continue
            move = tuple(after.whole.actions[before.length : after.length])
            moves = self._moves.setdefault(start, {})
            self._places[start] = before.place
            if after.context != before.context:
                self.events[start], self.event_places[before.place] = move, None
            elif stop != start:
                moves[move] = stop

    def route(
        self, start: Position, is_target: Callable[[Position, Hashable], bool]
    ) -> tuple[list[int], list[Position]]:
        """Give the actions to the nearest target, if any, and the positions on the way."""
        came: dict[Position, tuple[Position, _Move] | None] = {start: None}
        waiting = deque([start])
        while waiting and len(came) < _MOST_OPENED:
            here = waiting.popleft()
            if here != start and here in self._places and is_target(here, self._places[here]):
                return _unwound(came, here)
            for move, there in self._moves.get(here, {}).items():
                if there not in came:
                    came[there] = here, move
                    waiting.append(there)
        return [], []

    def place(self, position: Position) -> Hashable:
        return self._places.get(position)


def _unwound(
    came: dict[Position, tuple[Position, _Move] | None], here: Position
) -> tuple[list[int], list[Position]]:
    actions, positions = list[int](), list[Position]()
    while step := came[here]:
        positions.insert(0, here)
        here, move = step
        actions[:0] = move
    return actions, positions
