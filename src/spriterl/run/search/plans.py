"""Random actions to explore with.

Each plan has a style of its own, which favours a few actions. That is swarm testing (Groce et al.,
2012): running to the right, or tapping one key thirty times, is then no rare event.
"""

import re
from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from spriterl.games.hosted.keys import NUDGE
from spriterl.run.search.cells import Visit
from spriterl.run.search.scout import Turns
from spriterl.run.search.ways import Actions, actions_of

_CONCENTRATION = 0.8  # of the Dirichlet distribution that a style's weights come from
_HOLDS = (1, 2, 3, 5, 8, 12)  # decisions for which an action is held, on average
_PERIODS = (1, 2, 2, 3, 8)  # decisions between two taps of a style's button
_MOVES = re.compile(r"(?i)left|right|up|down|^[wasd](\+|$)")
_IDLE = 0.3  # the weight of an action that is no move, and of a click among the buttons
_TURNING, _STANDING = 0.8, 0.12  # of styles; and of those with a button, which only tap that
_LEAP, _NUDGES = 12, 3  # decisions
_BUTTONS = (0.4, 0.8)  # of styles have a button, in play and in menus
_EVIDENCE = 30  # moves


class Style(NamedTuple):
    weights: np.ndarray
    hold: int
    turns: bool = False
    """Whether a move that bumps into something is let go."""
    button: int | None = None
    """This action is tapped between the others, as a key that uses what the player stands at."""
    period: int = 1


class Planner:
    """The first `playing` actions are a bot's, and the rest are spare.

    Spare ones, and others that are no moves, are the buttons of some styles.
    For `menus`, most styles have one, and every key is only tapped.
    """

    def __init__(
        self, names: Sequence[str], playing: int, rng: np.random.Generator, menus: bool = False
    ) -> None:
        self.menus, self._rng = menus, rng
        self._is_move = moves = np.array([bool(_MOVES.search(name)) for name in names])
        is_playing = np.arange(len(names)) < playing
        self._even = is_playing / playing
        is_drawn = is_playing | moves if menus else is_playing  # a menu may need any arrow
        self._prior = is_drawn * np.where(moves | ~moves[is_playing].any(), 1, _IDLE)
        self._buttons = np.array([_IDLE if "mouse@" in name else 1 for name in names])
        self._nudges = [action for action, name in enumerate(names) if name.endswith(NUDGE)]
        self._buttons[moves & is_playing] = self._buttons[[0, *self._nudges]] = 0
        self._uses, self._ends = np.ones(len(names)), np.zeros(len(names))
        self._moved = np.zeros(2)
        """So many decisions have moved the player: with a key newly pressed, and with one held."""

    @property
    def _needs_taps(self) -> bool:
        """Whether a key acts only as it goes down."""
        return self.menus or bool(
            self._moved[0] > _EVIDENCE and self._moved[1] < 0.05 * self._moved[0]
        )

    def even_style(self) -> Style:
        """Give the style of plain random play."""
        return Style(self._even, _HOLDS[2])

    def style(self) -> Style:
        rng = self._rng
        weights = self._prior * rng.dirichlet(np.full(len(self._prior), _CONCENTRATION)) + 1e-12
        style = Style(
            weights / weights.sum(),
            int(rng.choice(_HOLDS[:3] if self.menus else _HOLDS)),
            rng.random() < _TURNING,
        )
        if not self._buttons.any() or rng.random() >= _BUTTONS[self.menus]:
            return style
        odds = self._buttons * (1.1 - self._ends / self._uses) ** 2  # a key that quits is shunned
        button = int(rng.choice(len(odds), p=odds / odds.sum()))
        if rng.random() < _STANDING:
            style = Style(np.eye(len(odds))[0], 1)
        return style._replace(button=button, period=int(rng.choice(_PERIODS)))

    def taps(self) -> list[Actions]:
        """Give a short plan for each button, which taps it twice."""
        return [actions_of([button, 0, 0] * 2) for button in np.flatnonzero(self._buttons).tolist()]

    def leap(self, number: int) -> list[int]:
        """Give a footing's try of this number: it holds each move in turn, the last ones first.

        Every third try moves by single frames instead, since a jump may lie between two strides.
        """
        if self._nudges and number % 3 == 0:
            return [int(self._rng.choice(self._nudges))] * _NUDGES
        moves = np.flatnonzero(self._prior == 1)
        done = number - (number // 3 if self._nudges else 0)
        return [int(moves[-done % len(moves)])] * _LEAP

    def plan(self, style: Style, length: int) -> Actions:
        """Play so many decisions at random."""
        return self.turning(style, length, (), ())[0][:length]

    def turning(
        self, style: Style, length: int, route: Sequence[int], position: tuple[str, ...]
    ) -> tuple[Actions, Turns]:
        """Follow a route, and then play so many decisions at random, turning at each bump."""
        plan, skips = list[int](), dict[int, int]()
        self._extend(plan, route, style)
        decisions = len(plan) + length
        drawn = self._rng.choice(len(style.weights), length, p=style.weights).tolist()
        for action, hold in zip(drawn, self._rng.geometric(1 / style.hold, length), strict=True):
            places = self._extend(plan, [action] * hold, style)
            if style.turns and position and self._is_move[action]:
                skips |= dict.fromkeys(places, len(plan))
        return actions_of(plan), Turns(position, skips, decisions)

    def _extend(self, plan: list[int], actions: Iterable[int], style: Style) -> list[int]:
        """Add them with the style's button between, and give their places in the plan."""
        places = []
        for action in actions:
            if style.button is not None and style.button not in plan[-style.period :]:
                plan.append(style.button)
            if plan[-1:] == [action] and self._needs_taps:
                plan.append(0)
            places.append(len(plan))
            plan.append(0 if action == style.button else action)
        return places

    def hear(self, visits: Sequence[Visit]) -> None:
        """Learn which actions end the episode, and whether keys must be tapped."""
        for before, after in pairwise(visits):
            action = after.seen.step.action
            self._uses[action] += 1
            self._ends[action] += after.seen.step.terminated
            if after.position != before.position:
                self._moved[int(action == before.seen.step.action)] += 1
