"""Short random plays that tell a game from a menu: a game ends them in many different ways."""

import random
from collections.abc import Iterable, Iterator

from spriterl.games.hosted.probe.trials import Move, Plan

CORNER = "mouse@0,0"
"""The pointer ends here, since a game may draw it."""
_PLAYS, _MANY = 8, 5
_SECONDS = 0.7


def are_many(outcomes: Iterable[int | None]) -> bool:
    """Read no more of them than it takes to tell."""
    seen = set[int | None]()
    for count, outcome in enumerate(outcomes, 1):
        seen.add(outcome)
        if len(seen) >= _MANY or count - len(seen) > _PLAYS - _MANY:
            break
    return len(seen) >= _MANY


def key_plays(keys: list[str], slowness: float) -> Iterator[Plan]:
    """Each begins a little later than the last, so that one key alone gives many outcomes."""
    for seed in range(_PLAYS if keys else 0):
        rng, moves = random.Random(seed), [Move(frames=0, seconds=0.04 * seed)]
        for _ in range(3):
            moves += [Move(rng.choice(keys), 1, rng.uniform(0.02, 0.12)), Move()]
        moves.append(Move(seconds=_SECONDS - sum(move.seconds for move in moves)))
        yield tuple(move._replace(seconds=slowness * move.seconds) for move in moves)


def click_plays(size: tuple[int, int]) -> Iterator[Plan]:
    """Each has one more click and drag than the last, in the same number of frames."""
    for seed in range(_PLAYS):
        rng, moves = random.Random(seed), list[Move]()
        for _ in range(seed + 1):
            x, y = (round(side * rng.uniform(0.1, 0.8)) for side in size)
            moves += [*drag(x, y, size[0] // 8), Move()]
        rest = Move(frames=4 * _PLAYS - len(moves))
        yield (*moves, rest, Move(CORNER, 3), Move(seconds=_SECONDS / 2))


def drag(x: int, y: int, way: int) -> Plan:
    """Point, press, and move so far to the right."""
    actions = f"mouse@{x},{y}", f"mouse@{x},{y}+mouse1", f"mouse@{x + way},{y}+mouse1"
    return tuple(map(Move, actions))
