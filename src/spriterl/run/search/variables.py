"""What a game's variables are to a search: its clocks, the player's place, and its progress."""

import math
import re
from collections import Counter
from dataclasses import dataclass, field
from statistics import median
from typing import Any, NamedTuple

import numpy as np

from spriterl.run.search.scout import Changes, Outing

MOST_VARIABLES, MOST_VALUES = 5000, 64
_FEW_VALUES = 12  # as a cursor or a dial has
_LIVELY, _CALM = 0.06, 0.03  # shares of steps with a change, at which a variable changes class
_BURSTS = 0.5  # of its changes follow another at once, if it is something that moves
_FLEETING = 0.8  # of its changes last for one step, if it only echoes a key or a collision
_EVIDENCE = 6  # changes
_PUNCTUAL = 0.9  # of a clock's changes come at the same decision in every episode
_TIMED_DECISIONS = 300
_STEERED = 0.04  # nats that the action tells of a coordinate's next move
_CELL_MOVES, _CELL_PIXELS = 3, 32  # a cell is so many moves wide, but no more than a usual tile
_AXES = (
    (r"(?<![a-z])([a-z]?|pos|center|centre|player|head|grid|tile)x(?=$|_|[A-Z]|pos)", r"\1y"),
    (r"X(?=$|_|[A-Z][a-z])", "Y"),
    (r"col(umn)?$", "row"),
    (r"\[0\]$", "[1]"),
    (r"(?<![a-z])(p?)c$", r"\1r"),
)
_PLAYER = re.compile(r"(?i)player|hero|(?<!a)head|ship|cursor|^p_?[xyrc]$|^pos|^[xy]$")
_NO_PLACE = re.compile(
    r"(?i)vel|speed|dir|acc|change|move|delta|(?<![a-z])[dv]_?[xy]$|prev|old|next|ahead|new|target"
)
_CAMERA = re.compile(r"(?i)scroll|cam|shift|offset")


@dataclass
class _History:
    values: set[Any] = field(default_factory=set)
    changes: int = 0
    bursts: int = 0
    undone: int = 0
    """So many changes have undone that of the step before."""
    timed: int = 0
    punctual: int = 0
    moves: Counter[tuple[int, bool]] = field(default_factory=Counter)
    """This counts by the action, and by whether the number rose."""
    strides: list[float] = field(default_factory=list)

    lowest: float = math.inf
    highest: float = -math.inf

    @property
    def span(self) -> float:
        return self.highest - self.lowest

    @property
    def is_fleeting(self) -> bool:
        return self.undone > 1 and 2 * self.undone >= _FLEETING * self.changes

    @property
    def is_clock(self) -> bool:
        return self.timed >= _EVIDENCE / 2 and self.punctual >= _PUNCTUAL * self.timed


class Axis(NamedTuple):
    name: str
    cell: float
    """The width of a cell, in the variable's units."""
    stride: float
    """This is the usual move in a decision."""


class VariableModel:
    """It learns from outings which variables are of which class."""

    def __init__(self, actions: int) -> None:
        self.first: Changes = {}
        """These are the values at the start."""
        self.slow: set[str] = set()
        """These change seldom and with play, as a key in hand, a room or a score does."""
        self.few_valued: set[str] = set()
        """These change with play, and take only a few values."""
        self.axes: list[Axis] = []
        """The player's place is across and down. A third is for a world that moves instead."""
        self._histories: dict[str, _History] = {}
        self._timeline: dict[int, Changes] = {}
        self._taken = np.zeros(actions)

    def count(self, name: str) -> int:
        """Count a variable's values, up to `MOST_VALUES`."""
        return len(self._histories[name].values) if name in self._histories else MOST_VALUES

    def has_changed(self, name: str) -> bool:
        return name in self._histories

    def is_extreme(self, name: str, value: Any) -> bool:
        """Whether no play has gone further from the first value. A flag or a word is extreme."""
        history = self._histories[name]
        return not is_number(value) or value in (history.lowest, history.highest)

    def learn(self, outing: Outing) -> None:
        readings = [(seen.step, seen.changes) for seen in outing.seen if seen.changes is not None]
        if not readings:
            return
        state, last, touched = dict(readings[0][1]), Changes(), set[str]()
        self.first = self.first or dict(state)
        for step, changes in readings[1:]:
            if step.over:  # its variables go with its functions
                break
            assert step.action is not None
            self._taken[step.action] += 1
            usual = self._timeline.get(step.decisions)
            for name, value in changes.items():
                if history := self._history(name, state.get(name)):
                    _note(history, state.get(name), value, step.action)
                    history.bursts += name in last
                    history.undone += name in last and last[name] == value
                    history.timed += usual is not None
                    history.punctual += usual is not None and usual.get(name) == value
                    touched.add(name)
            last = {name: state.get(name) for name in changes}  # what they were before
            state |= changes
            if usual is None and step.decisions <= _TIMED_DECISIONS:
                self._timeline[step.decisions] = dict(state)
        for name in touched:
            self._classify(name)

    def _history(self, name: str, value: Any) -> _History | None:
        if name not in self._histories and len(self._histories) < MOST_VARIABLES:
            self._histories[name] = _History({value})
        return self._histories.get(name)

    def _classify(self, name: str) -> None:
        history = self._histories[name]
        limit = _LIVELY if name in self.slow or history.changes < _EVIDENCE else _CALM
        lively = history.changes > max(limit * self._taken.sum(), _EVIDENCE)
        moves = history.bursts > max(_BURSTS * history.changes, _EVIDENCE / 2)
        played = not history.is_clock and all(axis.name != name for axis in self.axes)
        for names, belongs in (
            (self.slow, played and not (lively or moves or history.is_fleeting)),
            (self.few_valued, played and len(history.values) <= _FEW_VALUES),
        ):
            if belongs:
                names.add(name)
            else:
                names.discard(name)

    def find_place(self) -> None:
        """Take the number whose moves the actions steer most, and its partner by name."""
        steered = {name: self._steering(name) for name in self._histories}
        names = sorted(name for name in steered if steered[name] > _STEERED)
        likely = {name: steered[name] * self._likeness(name) for name in names}
        if not likely or likely[best := max(likely, key=likely.__getitem__)] < _STEERED:
            return
        if not any(likely.get(axis.name, 0) > likely[best] / 2 for axis in self.axes[:2]):
            self.axes = [self._axis(name, best) for name in self._pair(best) or [best]]
        span = max(self._histories.get(axis.name, _History()).span for axis in self.axes)
        cameras = [n for n in likely if _CAMERA.search(n) and self._histories[n].span > span]
        if len(self.axes) == 2 and cameras:
            self.axes.append(self._axis(max(cameras, key=likely.__getitem__), best))
        for name in self._histories:
            self._classify(name)

    def _steering(self, name: str) -> float:
        """Give the mutual information of the action and the move, less what chance would give."""
        history, total = self._histories[name], self._taken.sum()
        if history.is_clock or not history.moves:
            return 0
        joint = np.zeros((len(self._taken), 3))
        for (action, rose), count in history.moves.items():
            joint[action, int(rose)] = count
        joint[:, 2] = self._taken - joint.sum(1)
        apart = np.outer(self._taken, joint.sum(0)) / total
        nats = (joint[joint > 0] * np.log(joint[joint > 0] / apart[joint > 0])).sum()
        return float(nats - 2 * np.count_nonzero(self._taken)) / total

    def _likeness(self, name: str) -> float:
        """Say how much more a variable looks like a place than like a speed or a key's state."""
        if _NO_PLACE.search(name.rpartition(".")[2]) or re.search(r"(?i)vel|dir", name):
            return 0
        if len(self._histories[name].values) <= 3 or name.startswith("len("):
            return 0
        weight = (3 if self._pair(name) else 1) * (2 if _PLAYER.search(name) else 1)
        return weight * (0.3 if _CAMERA.search(name) else 1) / (1 + 0.01 * len(name))

    def _pair(self, name: str) -> list[str]:
        """Give the names across and down of which this is one."""
        known = self.first.keys() | self._histories.keys()
        for across in [name, *sorted(other for other in known if abs(len(other) - len(name)) < 4)]:
            for pattern, replacement in _AXES:
                down = re.sub(pattern, replacement, across)
                if down != across and down in known and name in (across, down):
                    return [across, down]
        return []

    def _axis(self, name: str, otherwise: str) -> Axis:
        own = self._histories.get(name, _History()).strides
        stride = median(own if len(own) >= _EVIDENCE else self._histories[otherwise].strides)
        on_grid = stride == 1
        cell = 1 if on_grid else max(stride, min(_CELL_MOVES * stride, _CELL_PIXELS))
        return Axis(name, cell, stride)


def _note(history: _History, before: Any, value: Any, action: int) -> None:
    history.changes += 1
    if len(history.values) < MOST_VALUES:
        history.values.add(value)
    if is_number(before) and is_number(value):
        history.moves[action, value > before] += 1
        history.lowest = min(history.lowest, before, value)
        history.highest = max(history.highest, before, value)
        if len(history.strides) < MOST_VALUES:
            history.strides.append(abs(value - before))


def is_number(value: Any) -> bool:
    return type(value) is float and math.isfinite(value)
