"""Random actions to explore with.

Each plan has a style of its own, which favours a few actions. That is swarm testing (Groce et al.,
2012): running to the right, or tapping one key thirty times, is then no rare event.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from spriterl.run.search.scout import Outing
from spriterl.run.search.ways import Actions, actions_of

_CONCENTRATION = 0.5  # of the Dirichlet distribution that a style's weights come from
_HOLDS = (1, 2, 3, 5, 8)  # decisions for which an action is held, on average
_MOST_SPARE = 3  # keys in one style
_CLICK = 0.25  # how often a spare click is drawn, beside a spare key


class Style(NamedTuple):
    weights: np.ndarray
    hold: int


class Planner:
    """The first `playing` actions are a bot's. The rest are spare, and `spare_share` of styles
    have a few of those.
    """

    def __init__(
        self, names: Sequence[str], playing: int, spare_share: float, rng: np.random.Generator
    ) -> None:
        self.playing, self._spare_share, self._rng = playing, spare_share, rng
        self._prior = np.array([_CLICK if "mouse@" in name else 1 for name in names])
        self._uses, self._ends = np.ones(len(names)), np.zeros(len(names))

    def even_style(self) -> Style:
        """Give the style of plain random play."""
        weights = (np.arange(len(self._prior)) < self.playing) / self.playing
        return Style(weights, _HOLDS[2])

    def style(self) -> Style:
        rng, weights = self._rng, np.zeros(len(self._prior))
        weights[: self.playing] = rng.dirichlet(np.full(self.playing, _CONCENTRATION))
        if len(weights) > self.playing and rng.random() < self._spare_share:
            lasting = 1.05 - self._ends / self._uses  # a key that quits is soon left alone
            odds = (self._prior * lasting**2)[self.playing :]
            spare = rng.choice(len(odds), rng.integers(1, _MOST_SPARE + 1), p=odds / odds.sum())
            weights[self.playing + spare] = rng.uniform(0.1, 0.6)
        return Style(weights / weights.sum(), int(rng.choice(_HOLDS)))

    def plan(self, style: Style, length: int) -> Actions:
        """A spare key is only tapped, and an action that is drawn twice is often let go between."""
        rng, plan = self._rng, list[int]()
        drawn = rng.choice(len(style.weights), length, p=style.weights).tolist()
        holds = rng.geometric(1 / style.hold, length).tolist()
        for action, hold in zip(drawn, holds, strict=True):
            spare = action >= self.playing
            if plan[-1:] == [action] and (spare or style.hold == 1):
                plan.append(0)
            plan += [action] * (1 if spare else hold)
        return actions_of(plan[:length])

    def note(self, outing: Outing) -> None:
        """Learn which actions end the episode."""
        for seen in outing.seen[1:]:
            self._uses[seen.step.action] += 1
            self._ends[seen.step.action] += seen.step.terminated
