"""The keys and places of the mouse that play a script."""

from collections.abc import Sequence
from itertools import product
from typing import Any

from spriterl.games.hosted import keys
from spriterl.games.hosted.pygame import key_codes
from spriterl.games.hosted.pygame.probe.trials import (
    ACROSS,
    ARROWS,
    DOWN,
    MOVES,
    TRIAL,
    Trials,
    TrialStep,
    lively,
    observed,
)
from spriterl.games.hosted.pygame.source import MENU_KEYS

_MOST_ACTIONS = 18  # up to which keys are combined


def choose_actions(trials: Trials) -> None:
    given, source = trials.given, trials.source
    typed, mouse = given.keys or (), given.mouse
    if given.keys is None:
        idle = trials.play([""] * TRIAL)
        typed = _combined(trials, _useful(trials, idle))
        if mouse is None and source.points:
            extra, mouse = _mouse(trials, idle, needed=not typed)
            typed += extra
        if not typed and mouse in (None, "0"):
            typed = _unnamed(trials, idle)
    pointing = any(keys.EVERY_PLACE in key_codes.action(action) for action in typed)
    if not pointing and mouse not in (None, "0"):
        typed += ("mouse+mouse1" if source.clicks else "mouse",)
    columns, rows = keys.grid(mouse or ("24" if pointing else "0"), trials.size)
    trials.choose(keys=typed, mouse=f"{columns}x{rows}" if columns else "0")


def _tried(trials: Trials, key: str) -> list[TrialStep]:
    return trials.play([key] * 4 + [""] * (TRIAL - 4))


def _useful(trials: Trials, idle: list[TrialStep]) -> list[str]:
    """Leave out keys that quit or pause, idle menu keys, and WASD where the arrows do the same."""
    tried, useful = {key: _tried(trials, key) for key in trials.named()[:40]}, []
    for key, steps in tried.items():
        quits = len(steps) < min(4, len(idle)) and bool(steps) and steps[-1].ended
        pauses = lively(idle) and len(steps) >= len(idle) and not lively(steps)
        menu = key in MENU_KEYS or (key,) == trials.settings.start
        idles = menu and observed(steps) == observed(idle)
        repeats = ARROWS.get(key) in tried and observed(steps) == observed(tried[ARROWS[key]])
        if not repeats and (key in (*MOVES, "space") or not (quits or pauses or idles)):
            useful.append(key)
    return useful


def _unnamed(trials: Trials, idle: list[TrialStep]) -> tuple[str, ...]:
    """Try the usual keys, for a game that takes any key, or reads its keys from a file."""
    usual, effects = (*trials.named(), "space", *ARROWS.values(), *ARROWS), {}
    for key in reversed(usual):
        effects[tuple(observed(_tried(trials, key)))] = key
    effects.pop(tuple(observed(idle)), None)
    if not effects:
        trials.notes.append(
            "no key seems to do anything; list them, as in --set game.keys=left,left+space"
        )
    return _combined(trials, sorted(effects.values(), key=usual.index) or list(usual[:1]))


def _combined(trials: Trials, useful: list[str]) -> tuple[str, ...]:
    """List each key alone and, if the game reads held keys, pairs that include a move."""
    across, down = ([key for key in useful if key in way] for way in (ACROSS, DOWN))
    others = [key for key in useful if key not in MOVES]
    actions = list(useful)
    for pairs in (product(across, others), product(across, down), product(down, others)):
        more = list(map(keys.spelt, pairs))
        if trials.source.holds and len(actions) + len(more) < _MOST_ACTIONS:
            actions += more
    return tuple(actions)


def _mouse(
    trials: Trials, idle: list[TrialStep], needed: bool
) -> tuple[tuple[str, ...], str | None]:
    """Choose the mouse's actions and grid, from which of its moves and clicks change the game."""
    width, height = trials.size

    def tour(columns: Sequence[int], rows: Sequence[int], button: str) -> list[Any]:
        places = [f"mouse@{x * width // 8},{y * height // 8}" for x in columns for y in rows]
        plan = [step for place in places for step in (f"{place}+{button}", place)]
        return observed(trials.play((plan * TRIAL)[:TRIAL]))

    spread = (4, 1, 7)
    clicks = trials.source.clicks and tour(spread, spread, "mouse1") != tour(spread, spread, "")
    button = "mouse1" if clicks else ""
    middle = tour([4], [4], button)
    across, down = tour(spread, [4], button) != middle, tour([4], spread, button) != middle
    if clicks and not (across or down) and middle != observed(idle):
        return () if "space" in trials.named() else ("mouse1",), "0"
    untried = trials.source.clicks and trials.safe < TRIAL * trials.settings.repeat
    if not (clicks or across or down or needed or untried):
        return (), "0"
    mouse = {(True, False): "9x1", (False, True): "1x9"}.get((across, down), "24")
    # A click that did nothing here may have missed its target.
    return ("mouse+mouse1" if trials.source.clicks else "mouse",), mouse
