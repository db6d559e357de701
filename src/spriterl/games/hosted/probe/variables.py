"""The expressions that give a game's score and mark its end."""

import re
from collections.abc import Iterator
from itertools import accumulate

from spriterl.core.errors import SpriterlError
from spriterl.games.hosted import keys
from spriterl.games.hosted.expressions import as_option, is_plain
from spriterl.games.hosted.probe.trials import Move, Plan, Seen, Trials

_SECONDS = 10  # of random play
_SURVEY_EVERY = 10  # decisions between two readings of all the game's values, which are slow
_SCORES = re.compile(r"(?i)(?!hi|best|max|top).*(score|points|coins|kills|gold|money|eaten)")
_TARGETS = re.compile(r"(?i)brick|block|pellet|dots|coins|gems|targets|foods")
_BODIES = re.compile(r"(?i)snake|worm|body|tail|segments")
_ENDS = re.compile(r"(?i)over|dead|died|lost|lose|crashed")
_GOES_ON = re.compile(r"(?i)alive|playing|active")
_LIVES = re.compile(r"(?i)(player_?|num_?)?li[vf]es(_?left)?|ships_left")
History = dict[str, list[float | bool | str]]
"""The values that each expression has taken."""


def random_play(trials: Trials, seconds: float) -> Plan:
    """Plan random play with the actions that have been chosen."""
    assert trials.settings.size
    chosen = map(trials.settings.action, trials.settings.keys or ())
    size = keys.sides(trials.settings.size)
    grid = keys.grid(trials.settings.mouse or "0", size)
    held = keys.actions(chosen, grid if grid.area else (4, 3), size)
    return trials.random_play([keys.spelt(action) for action in held[1:]], seconds)


def long_play(trials: Trials) -> list[Seen]:
    """Play at random, and survey the game's values now and then if any is to be suggested."""
    settings = trials.settings
    known = settings.score and settings.over and trials.source.spells(settings.over)
    plan = list(random_play(trials, _SECONDS / 2 if known else _SECONDS))
    if not known:
        plan[::_SURVEY_EVERY] = [move._replace(ask="values") for move in plan[::_SURVEY_EVERY]]
    return trials.play([Move(frames=0, ask="values"), *plan])


def _history(trial: list[Seen]) -> History:
    history: History = {}
    for seen in trial:
        for text, value in (seen.answer or {}).items():
            history.setdefault(text, []).append(value)
    return history


def _name(text: str) -> str:
    """Give the last name of `world.score()`, `len(self.bricks)` or `scores[0]`."""
    return re.findall(r"[^\W\d]\w*", text)[-1]


def offer_score(trials: Trials, trial: list[Seen]) -> str:
    history = _history(trial)
    numbers = {t: v for t, v in history.items() if all(type(value) is float for value in v)}
    counters = trials.source.counters()

    def rank(text: str) -> tuple[int, ...]:
        name = _name(text)
        return (
            name.lower() != "score",
            not _SCORES.match(name),
            name not in counters,
            text.count("."),
        )

    texts = sorted(numbers, key=rank)
    changed = [text for text in texts if len(set(numbers[text])) > 1]
    shown = [f"{t} ({min(numbers[t]):g} to {max(numbers[t]):g})" for t in changed[:8]]
    guesses = [*_likely_scores(texts, changed), *(t for t in changed if _name(t) in counters)]
    survival = "--set game.survival=1 for a point for each second alive"
    return (
        f"in a few seconds of play these numbers changed: {', '.join(shown) or 'none'}"
        + (f"; it also crashed, with {trials.crash.line()}" if trials.crash else "")
        + (f". The likeliest is {as_option('score', guesses[0])}; or use" if guesses else ". Use")
        + f" {survival}"
    )


def _likely_scores(texts: list[str], changed: list[str]) -> Iterator[str]:
    lengths = [text for text in texts if text.startswith("len(")]
    named = [text for text in texts if _SCORES.match(_name(text)) and text not in lengths]
    named = [text for text in named if not _name(text).isupper()]
    for text in named:
        rivals = [other for other in named if _are_rivals(text, other)]
        yield f"{text} - {rivals[0]}" if rivals else text
    lengths.sort(key=lambda text: text not in changed)
    yield from (f"-{text}" for text in lengths if _TARGETS.search(_name(text)))
    yield from (text for text in lengths if _BODIES.search(_name(text)))


def _are_rivals(mine: str, theirs: str) -> bool:
    """Whether they differ as `left_score` and `right_score` do, or `bats[0]` and `bats[1]`."""
    sides = [("left", "right"), ("0", "1"), ("1", "2"), ("_a", "_b"), ("A", "B")]
    sides += [("player", other) for other in ("opponent", "enemy", "computer", "cpu", "ai")]
    return any(one in mine and mine.replace(one, other) == theirs for one, other in sides)


def check_end(trials: Trials, trial: list[Seen]) -> None:
    """Refuse a game.over that does not exist, and point to what may mark deaths and the end."""
    settings, history = trials.settings, _history(trial)
    ends = list(_likely_ends(trials, history))
    lives = [text for text in history if _LIVES.fullmatch(_name(text)) and is_plain(text)]
    if lives and not settings.lives and type(history[lives[0]][0]) is float:
        trials.notes.append(
            f"if a fall in {lives[0]} is a death, add {as_option('lives', lives[0])}"
        )
    if not settings.over:
        for text in ends[:1]:
            trials.notes.append(f"if {text} marks the end, add {as_option('over', text)}")
    elif not trials.source.spells(settings.over) and not trials.ask("facts").has_over:
        flags = [text for text, values in history.items() if isinstance(values[0], bool)]
        raise SpriterlError(
            f"game.over: {trials.settings.title} has nothing called {settings.over!r}"
            + (f"; the likeliest is {as_option('over', ends[0])}" if ends else "")
            + f"; its flags are: {', '.join(flags[:12]) or 'none'}"
        )
    elif any(seen.restarted for seen in trial) and not trial[-1].ended:
        trials.advice.append(
            f"The score began again, though {settings.over} was never true when a frame was "
            "drawn. If the game restarts at once, leave out game.over."
        )


def _likely_ends(trials: Trials, history: History) -> list[str]:
    """List the expressions that are false at first and may turn true, those that did first."""
    endings = sorted(
        text for text in trials.source.texts if _ENDS.search(text) and text.isidentifier()
    )
    ends: dict[str, bool] = {}
    for text, values in sorted(history.items(), key=lambda item: item[0].count(".")):
        first, name = values[0], _name(text)
        if first is False and _ENDS.search(name):
            ends[text] = True in values
        elif first is True and _GOES_ON.search(name):
            ends[trials.settings.opposite(text)] = False in values
        elif isinstance(first, str) and not _ENDS.search(first):
            taken = [value for value in values if _ENDS.search(str(value))]
            possible = endings if re.search(r"(?i)state|mode|scene|status", name) else []
            for word in (taken or possible)[:1]:
                ends[f'{text} == "{word}"'] = bool(taken)
    return sorted(ends, key=lambda text: not ends[text])


def choose_fall(trials: Trials, trial: list[Seen]) -> None:
    """A fall to the start is a new game, unless the score can fall in play as well."""
    if trials.settings.fall is None:
        gains = [seen.reward for seen in trial]
        falls = any(
            gain < 0 and total for gain, total in zip(gains, accumulate(gains), strict=True)
        )
        restarts = not falls and trials.source.only_starts_again(trials.settings.counted or "")
        trials.choose(fall="restart" if restarts else "penalty")
