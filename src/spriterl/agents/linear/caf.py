"""These are contingency-aware features (Bellemare, Veness and Bowling 2012).

They are Basic, and Basic crossed with the block of the region that the player controls. Fitting
branches the game to learn that region's look. Play does not: it tracks the region in the picture.
"""

from collections.abc import Iterable, Sequence
from typing import Annotated

import numpy as np
from pydantic import Field

from spriterl.agents.linear import contingency
from spriterl.agents.linear.basic import Basic, BasicSettings
from spriterl.core.errors import SpriterlError
from spriterl.core.interfaces import RandomStep, Sparse
from spriterl.core.settings import PositiveCount
from spriterl.core.state import State

_CELL = 5  # pixels a side, in the filter's grid


class CafSettings(BasicSettings):
    fit_frames: Annotated[PositiveCount, Field(le=10**8)] = 60_000  # branches included
    label_every: int = Field(5, ge=1, le=1000)  # decisions between two branchings


class Caf(Basic):
    """A record is Basic's ids, and then the number of the player's block."""

    Settings = CafSettings

    def __init__(
        self, settings: CafSettings, shape: tuple[int, ...], rng: np.random.Generator
    ) -> None:
        super().__init__(settings, shape, rng)
        self.size *= 1 + self.tiling.rows * self.tiling.columns
        self.fitted = False
        self._label_every, self._rng = settings.label_every, rng
        self._weights = np.zeros(contingency.CUES + 1, np.float32)
        self._usual = np.zeros([-(-side // _CELL) for side in shape], np.float32)
        self._filter = contingency.BayesFilter()
        self._previous: np.ndarray | None = None

    def fit(self, play: Iterable[RandomStep]) -> None:
        labelled = []

        def branching() -> Iterable[RandomStep]:
            for number, step in enumerate(play):
                if step.branches is None:
                    raise SpriterlError(
                        "caf learns what the player controls by trying actions, so screens are "
                        "not enough; pass a game, as in encoder.fit('pong')"
                    )
                yield step
                if number % self._label_every == 0:
                    previous, after = step.view.copy(), np.array(step.branches()) & 254
                    screen = after[self._rng.integers(len(after))].copy()
                    labelled.append((previous, screen, (after != screen).any(axis=0)))

        steps = iter(branching())
        super().fit(steps)
        for _ in steps:  # all of them, if the background was given
            pass
        examples = [
            contingency.examples(np.array([self.background, previous, screen]), labels, self._rng)
            for previous, screen, labels in labelled
        ]
        self._weights = contingency.learn(*map(np.concatenate, zip(*examples, strict=True)))
        self._usual = np.mean([self._evidence(*screens) for *screens, _ in labelled], axis=0)
        self.fitted = True

    def _evidence(self, previous: np.ndarray, screen: np.ndarray) -> np.ndarray:
        return contingency.evidence(self.behind(screen), previous, screen, self._weights, _CELL)

    def reset(self) -> None:
        self._filter = contingency.BayesFilter()  # a new one, since a fork starts with this one's
        self._previous = None

    def track(self, screen: np.ndarray) -> tuple[int, int]:
        """Give the (x, y) of the region that the player controls, on the episode's next screen."""
        now = screen.copy()
        previous, self._previous = now if self._previous is None else self._previous, now
        # A display can obey the joystick too, as a row of lives that turn with the player. It is
        # always in one place, so a cell's evidence counts for less where it is usual.
        row, column = self._filter.update(self._evidence(previous, now) / (1 + 8 * self._usual))
        x, y = column * _CELL + _CELL // 2, row * _CELL + _CELL // 2
        return min(x, self.shape[1] - 1), min(y, self.shape[0] - 1)

    def observe(self, view: np.ndarray) -> np.ndarray:
        tiling, (x, y) = self.tiling, self.track(view)
        block = y // tiling.height * tiling.columns + x // tiling.width
        return np.append(tiling.ids(super().observe(view)), block)

    def features(self, records: Sequence[np.ndarray]) -> Sparse:
        ids, block = records[-1][:-1], records[-1][-1]  # each block has a copy of Basic's range
        return Sparse(np.concatenate((ids, ids + (1 + block) * self.tiling.size)))

    def describe(self, index: int) -> str:
        copy, basic = divmod(index, self.tiling.size)
        row, column = divmod(copy - 1, self.tiling.columns)
        player = f", while the player is in the block at column {column}, row {row}"
        return self.tiling.describe(basic) + (player if copy else "")

    def state(self) -> State:
        return super().state() | {"weights": self._weights, "usual": self._usual}

    def restore(self, state: State) -> None:
        super().restore(state)
        self._weights[:], self._usual[:] = state["weights"], state["usual"]
        self.fitted = True

    def episode_state(self) -> State:
        if self._previous is None or self._filter.belief is None:
            return {}
        return {"previous": self._previous, "belief": self._filter.belief}

    def restore_episode(self, state: State) -> None:
        if state:
            self._previous, self._filter.belief = state["previous"].copy(), state["belief"].copy()
