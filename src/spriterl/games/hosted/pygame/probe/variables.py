"""The variables that hold a script's score and mark its end."""

import re

from spriterl.core.errors import SpriterlError
from spriterl.games.hosted.pygame import lookup
from spriterl.games.hosted.pygame.probe.trials import (
    TRIAL,
    Trials,
    TrialStep,
    lively,
    numbers_taken,
)
from spriterl.games.hosted.pygame.process import Scoreless

_SCORES = re.compile(r"(?i)(?!hi|best|max|top).*(score|points|coins|kills|gold|money|eaten)")
_ENDS = re.compile(r"over|dead|lost|died|close|active|alive|playing", re.IGNORECASE)


def check_score(trials: Trials) -> None:
    settings, name = trials.settings, trials.script.name
    if not (settings.score or settings.survival):
        raise SpriterlError(f"say where {name} keeps its score; {_offer(trials)}")
    try:
        trials.play([])
    except Scoreless as error:
        trials.choose(score=None, over=None)
        raise SpriterlError(f"{error}; {_offer(trials)}") from None


def _offer(trials: Trials) -> str:
    values = {
        path: taken
        for path, taken in numbers_taken(trials.long_play()).items()
        if not isinstance(taken[0], bool) and not path.endswith("K_UNDERSCORE")  # pygame's own
    }
    counters = trials.source.counters()

    def rank(path: str) -> tuple[bool, ...]:
        name = path.split(".")[-1]
        return name.lower() != "score", not _SCORES.match(name), name not in counters

    paths = sorted(values, key=lambda path: (rank(path), path.count(".")))
    changed = [path for path in paths if len(set(values[path])) > 1]
    stood = [path for path in paths if path not in changed and not all(rank(path))]
    shown = [f"{p} ({min(values[p]):g} to {max(values[p]):g})" for p in changed[:12]]
    best = next((path for path in paths if not rank(path)[1]), "NAME")
    return (
        f"in a few seconds of play these numbers changed: {', '.join(shown) or 'none'}"
        + (f"; these did not, but may count: {', '.join(stood[:5])}" if stood else "")
        + (f"; it also crashed, with {trials.crash.line()}" if trials.crash else "")
        + f". Add --set game.score={best}, "
        "or --set game.survival=1 for a point for each second alive"
    )


def check_sense(trials: Trials, over: str) -> None:
    """Refuse a flag such as `running`, with which an episode would start as the game ends."""
    plan = trials.random_plan(TRIAL)
    flagged, free = trials.play(plan), trials.play(plan, over=None)
    late = flagged and free and flagged[0].facts.now > free[-1].facts.now
    if late and lively(free) and not lively(flagged):
        raise SpriterlError(
            f"game.over: {over} is true while {trials.script.name} is played, and should turn "
            f"true at its end; use --set {lookup.opposite(over)}"
        )


def check_over(trials: Trials, steps: list[TrialStep]) -> None:
    """Refuse a flag that does not exist, or note one that might serve."""
    settings = trials.settings
    flags = {p: v for p, v in numbers_taken(steps).items() if isinstance(v[0], bool)}
    ranked = sorted(flags, key=lambda path: (not _ENDS.search(path), path.count(".")))
    if not settings.over:
        turned = [path for path in ranked if _ENDS.search(path) and len(set(flags[path])) > 1]
        for path in turned[:1]:
            flag = f'"not {path}"' if flags[path][0] else path
            trials.notes.append(f"if {path} marks the end of a game, add --set game.over={flag}")
    elif not any(step.facts.has_over for step in steps):
        if not set(settings.over.removeprefix("not ").split(".")) <= trials.source.names:
            raise SpriterlError(
                f"game.over: {trials.script.name} has nothing called {settings.over!r}; "
                f"its flags are: {', '.join(ranked[:12]) or 'none'}"
            )
        trials.notes.append(f"game.over: {settings.over} has not been seen yet")


def choose_fall(trials: Trials, steps: list[TrialStep]) -> None:
    """Decide what a drop in the score means."""
    settings = trials.settings
    if settings.fall is None:
        first = steps[0].facts.score if steps else None
        falls = any(step.reward < 0 and step.facts.score not in (0, first) for step in steps)
        resets = settings.score and not falls and trials.source.only_resets(settings.score)
        trials.choose(fall="restart" if resets else "penalty")
