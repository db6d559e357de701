"""The keys that lead past a script's title screen."""

import math
from collections.abc import Iterator
from contextlib import suppress
from functools import cache

from spriterl.core.errors import SpriterlError
from spriterl.games.hosted import keys
from spriterl.games.hosted.pygame import key_codes
from spriterl.games.hosted.pygame.probe.trials import (
    NEVER,
    TRIAL,
    UNKNOWN,
    Trials,
    TrialStep,
    lively,
    observed,
)
from spriterl.games.hosted.pygame.process import Scoreless


def find_start(trials: Trials) -> None:
    """A key starts the game if it wakes the other keys, or sets it going in another loop."""
    scored = _has_score(trials)

    @cache
    def idle(start: tuple[str, ...]) -> list[TrialStep]:
        return trials.play([""] * TRIAL, start=start, score=scored)

    @cache
    def answers(start: tuple[str, ...], without: str = "") -> bool:
        played = trials.play(trials.random_plan(TRIAL, without=without), start=start, score=scored)
        return observed(played) != observed(idle(start))

    def begins(start: tuple[str, ...]) -> bool:
        waiting, key = tuple(tap if keys.pause(tap) else "" for tap in start), start[-1]
        after, before = idle(start), idle(waiting)
        if len(after) < 3:
            return False
        if not any(step.facts.line == after[1].facts.line for step in before):
            return lively(after) or answers(start, key)
        stirs = lively(after) and not lively(before) and len(start) == 1
        return not answers(waiting, key) and (stirs or answers(start, key))

    trials.choose(start=())
    deaf = False
    with suppress(SpriterlError):  # it ends within seconds
        deaf = not any(trials.safe < math.inf or answers((tap,)) for tap in ("", "3s"))
    for start in _starts(trials, thorough=deaf):
        with suppress(SpriterlError):  # it quit
            if trials.safe > UNKNOWN and begins(start):
                trials.choose(start=start)
                trials.notes.append(f"each episode begins with {', '.join(start)} (game.start)")
                return


def _has_score(trials: Trials) -> str | None:
    """The score's name, if it comes with no more than the usual keys."""
    try:
        trials.play([], score=trials.given.score)
    except Scoreless:
        return None
    return trials.given.score


def _starts(trials: Trials, thorough: bool) -> Iterator[tuple[str, ...]]:
    usual = [key for key in ("return", "space") if key in trials.source.keys] or ["return"]
    yield from ((key,) for key in usual)
    if not thorough:
        return
    others = [k for k in trials.source.keys if k not in usual and not NEVER.fullmatch(k)]
    yield from ((keys.spelt([key]),) for key in others[:12])
    if trials.source.clicks:
        places = keys.actions([key_codes.action("mouse+mouse1")], (1, 15), trials.size)[1:]
        yield from ((keys.spelt(places[n]),) for n in sorted(range(15), key=lambda n: abs(n - 7)))
    for key in usual:
        yield from [(key, key), ("3s", key), (key, "3s", key)]
