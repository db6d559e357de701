"""Which of many inputs act, at the cost of few trials: they are tried one after another in each."""

from collections.abc import Iterator, Sequence

from spriterl.games.hosted.probe.random_input import CORNER
from spriterl.games.hosted.probe.trials import Move, Plan, Trials, observed

_AT_ONCE = 12


def acting(trials: Trials, state: Plan, inputs: Sequence[str]) -> Iterator[str]:
    """Find the keys, or the places to click, with which play first differs from play without."""
    left = list(inputs)
    while left:
        batch = left[:_AT_ONCE]
        presses = [_press(one, True) for one in batch]
        waits = [_press(one, False) for one in batch]
        if not batch[0].startswith("mouse@"):
            waits = waits[:1] * _AT_ONCE  # which is one trial for all batches of keys
        tried, usual = (observed(trials.play(sum(plan, ()), state)) for plan in (presses, waits))
        same = next((n for n, seen in enumerate(tried) if (seen,) != usual[n : n + 1]), None)
        if same is None:  # the game may have ended before the batch did
            left = left[max(len(tried) // len(presses[0]), 1) :]
        else:
            yield batch[same // len(presses[0])]
            left = left[same // len(presses[0]) + 1 :]


def _press(one: str, down: bool) -> Plan:
    if one.startswith("mouse@"):
        click = Move(one), Move(f"{one}+mouse1" if down else one, 2), Move(one)
        return *(move._replace(pictured=False) for move in click), Move(CORNER, 4)
    return Move(one if down else "", 3), Move("", 5)
