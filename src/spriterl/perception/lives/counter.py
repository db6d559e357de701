"""The counter of lives is the display that counts down in the same way in every game that is lost.

Its changes each come once in an episode, at varying times, and without a reward. Scores change with
rewards, clocks at fixed times, and gauges and sprites over and over.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, pairwise

import numpy as np

from spriterl.core.state import State, nest, pack, part, parts, series, unpack
from spriterl.perception.lives.strips import CHANGE_FIELDS, COLUMN, LASTING, ROW, strip_numbers

_SEARCHES = (3, 5, 8, 12)  # the counter is sought after so many lost games
_MOST_LIVES = 9
BUSY = 24  # changes of one strip in an episode, which no counter has
_NEARLY_ALL = 0.8  # of the episodes, since some have an extra life
_MOST_PATTERNS = 8  # of a strip of the counter
_REWARD_DELAY = 8  # steps by which a score's display may lag
_SHORTEST_LIFE = 0.06  # of an episode. What changes sooner belongs to its start.
_LEAST_SPREAD = 0.2  # of an episode, from the first loss to the last
_CLOCKWORK = 3  # steady gaps between losses, which mark a gauge or a march that deaths only delay
_GAP_ROWS, _GAP_COLUMNS = 2, 3  # strips, between the parts of one display
_MARGIN = 8  # strips on either side, where extra lives may show

Key = tuple[int, int, int, int]
"""A change without its step: a strip's row and column, and its patterns before and after."""


@dataclass
class LostGame:
    changes: np.ndarray
    """They are the first BUSY of each strip."""
    rewarded: np.ndarray
    """The steps that had a reward."""
    steps: int

    @cached_property
    def calm_changes(self) -> dict[Key, int]:
        """This has the step of each change of a strip that is not busy, or 0 if it came again."""
        strips = strip_numbers(self.changes)
        _, strip, counts = np.unique(strips, return_inverse=True, return_counts=True)
        steps: dict[Key, int] = {}
        for step, row, column, before, after in self.changes[counts[strip] < BUSY].tolist():
            key = row, column, before, after
            steps[key] = 0 if key in steps else step
        return steps

    def state(self) -> State:
        changes = self.changes.ravel()
        return {"changes": changes, "rewarded": self.rewarded, "steps": np.array([self.steps])}

    @classmethod
    def of(cls, state: State) -> "LostGame":
        changes = state["changes"].reshape(-1, CHANGE_FIELDS)
        return cls(changes, state["rewarded"], state["steps"].item())


class LifeCounter:
    """It is learned from the first games that are lost, and any number of watches read it."""

    def __init__(self) -> None:
        self.learning = True
        self.losses: list[frozenset[Key]] = []
        """Each is what changes when one of the lives goes."""
        self.rows = self.columns = range(0)
        self._games: list[LostGame] = []

    def add(self, game: LostGame) -> None:
        if not self.learning:
            return
        self._games.append(game)
        if len(self._games) in _SEARCHES:
            self.losses = find_losses(self._games)
            self.rows, self.columns = _extent(self.losses, self._games)
        if len(self._games) == _SEARCHES[-1]:
            self.stop_learning()

    def stop_learning(self) -> None:
        self.learning, self._games = False, []

    def findings(self) -> State:
        """Give the part of its state that a watch reads."""
        extent = [(strips.start, strips.stop) for strips in (self.rows, self.columns)]
        return {"findings": pack([self.learning, [*map(sorted, self.losses)], extent])}

    def state(self) -> State:
        return self.findings() | nest(games=series(game.state() for game in self._games))

    def restore(self, state: State) -> None:
        self.learning, losses, extent = unpack(state["findings"])
        self.losses = [frozenset(map(tuple, loss)) for loss in losses]
        self.rows, self.columns = (range(*ends) for ends in extent)
        self._games = [LostGame.of(game) for game in parts(part(state, "games")).values()]


def find_losses(games: Sequence[LostGame]) -> list[frozenset[Key]]:
    """Give the changes of the display that is most like a counter of lives, life by life."""
    steps = _once_in_each(games)
    displays = [_by_moment(keys, steps) for keys in _displays(list(steps))]
    displays = [_without_score(moments, steps, games) for moments in displays]
    counters = [losses for losses in displays if _counts_lives(losses, steps, games)]
    return max(counters, key=lambda losses: sum(map(len, losses)), default=[])


def _extent(losses: list[frozenset[Key]], games: Sequence[LostGame]) -> tuple[range, range]:
    """Give the counter's rows and columns, with the room beside it where nothing else changes."""
    if not losses:
        return range(0), range(0)
    rows, columns, _, _ = zip(*frozenset.union(*losses), strict=True)
    used = Counter(
        column
        for game in games
        for column in set(game.changes[np.isin(game.changes[:, ROW], rows), COLUMN].tolist())
    )
    others = [column for column, count in used.items() if count > len(games) / 2]
    left = max([min(columns) - _MARGIN, *(c + 1 for c in others if c < min(columns))])
    right = min([max(columns) + _MARGIN + 1, *(c for c in others if c > max(columns))])
    return range(min(rows), max(rows) + 1), range(left, right)


def _once_in_each(games: Sequence[LostGame]) -> dict[Key, dict[int, int]]:
    """Find the changes that come once in nearly every game, and give their step in each."""
    steps = [game.calm_changes for game in games]
    shown = Counter(chain.from_iterable(steps))  # in how many games
    patterns = Counter(strip[:2] for strip in {(row, column, to) for row, column, _, to in shown})
    found, enough = {}, _NEARLY_ALL * len(games)
    for key in (key for key, count in shown.items() if count >= enough):
        row, column, before, after = key
        once = {n: step for n, own in enumerate(steps) if (step := own.get(key))}
        undone = shown[row, column, after, before] > len(games) / 2
        if len(once) < enough or undone or patterns[row, column] > _MOST_PATTERNS:
            continue
        if _share(once, games) >= _SHORTEST_LIFE:
            found[key] = once
    return found


def _share(steps: dict[int, int], games: Sequence[LostGame]) -> float:
    """Tell how far into a game a change usually comes."""
    return float(np.median([step / games[n].steps for n, step in steps.items()]))


def _displays(keys: list[Key]) -> list[list[Key]]:
    """Group the changes of strips that lie close together."""
    displays = []
    while keys:
        display = [keys.pop()]
        for row, column, _, _ in display:  # which grows
            near = [
                key
                for key in keys
                if abs(key[0] - row) <= _GAP_ROWS and abs(key[1] - column) <= _GAP_COLUMNS
            ]
            display += near
            keys = [key for key in keys if key not in near]
        displays.append(display)
    return displays


def _by_moment(keys: list[Key], steps: dict[Key, dict[int, int]]) -> list[frozenset[Key]]:
    """Group the changes that come together, in the order of their steps."""
    moments: list[list[Key]] = []
    for key in sorted(keys, key=lambda key: (np.mean([*steps[key].values()]), key)):
        for moment in moments:
            if len(steps[key].items() & steps[moment[0]].items()) > len(steps[key]) / 2:
                moment.append(key)
                break
        else:
            moments.append([key])
    return [frozenset(moment) for moment in moments]


def _without_score(
    moments: list[frozenset[Key]], steps: dict[Key, dict[int, int]], games: Sequence[LostGame]
) -> list[frozenset[Key]]:
    """A score may touch the counter. Its changes are those that nearly always follow a reward."""
    return [moment for moment in moments if np.mean(_paid(steps[min(moment)], games)) < _NEARLY_ALL]


def _paid(steps: dict[int, int], games: Sequence[LostGame]) -> list[bool]:
    """Tell for each game whether a change came with a reward."""
    delays = [_delays(step, games[n]) for n, step in steps.items()]
    return [bool(((delay >= -LASTING) & (delay <= _REWARD_DELAY)).any()) for delay in delays]


def _delays(step: int, game: LostGame) -> np.ndarray:
    """Give the steps from each reward to when a change first showed."""
    return step - LASTING + 1 - game.rewarded


def _counts_lives(
    losses: list[frozenset[Key]], steps: dict[Key, dict[int, int]], games: Sequence[LostGame]
) -> bool:
    """A return is cut only where some reward comes before it. Otherwise nothing may be learned."""
    if not 2 <= len(losses) <= _MOST_LIVES or _is_scorecard(losses):
        return False
    times = [steps[min(loss)] for loss in losses]
    paid = np.mean(np.concatenate([_paid(at, games) for at in times]))
    steady = sum(_is_steady(_gaps(*pair)) for pair in pairwise(times))
    varies = np.std(_gaps(times[0], times[-1])) >= LASTING and steady < _CLOCKWORK
    earns = any((_delays(step, games[n]) > 0).any() for at in times for n, step in at.items())
    spread = np.ptp([_share(at, games) for at in times]) >= _LEAST_SPREAD
    return bool(paid <= 0.5 and varies and spread and earns)


def _is_scorecard(losses: list[frozenset[Key]]) -> bool:
    """Tell if a display only ever adds edges to its strips. A counter takes something away."""
    return not any(before & ~after for _, _, before, after in chain.from_iterable(losses))


def _gaps(earlier: dict[int, int], later: dict[int, int]) -> list[int]:
    """Give the steps from one change to another, in each game that has both."""
    return [later[n] - earlier[n] for n in earlier.keys() & later]


def _is_steady(gaps: list[int]) -> bool:
    """Tell if a gap is the very same in most games."""
    return 2 * max(Counter(gaps).values(), default=0) > len(gaps)
