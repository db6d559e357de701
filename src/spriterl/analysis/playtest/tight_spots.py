"""The inputs on a way that must be timed most finely.

The way is played a frame at a time. Each change of keys is moved earlier and later, either alone or
together with all that follows. It passes if a second later the player lives, and is about where
it would have been.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import pairwise

from spriterl.analysis.playtest.reach import Death
from spriterl.analysis.playtest.setups import FRAMES
from spriterl.core.interfaces import Game
from spriterl.games.hosted.keys import NUDGE
from spriterl.run.search.cells import Cells, Visit
from spriterl.run.search.goal import Goal
from spriterl.run.search.scout import Job
from spriterl.run.search.scouts import Scouts
from spriterl.run.search.ways import Actions, Way, actions_of

LOOSE = 4  # frames: an input that may be so early or so late is no tight spot
MOST_SPOTS = 6
_HORIZON_SECONDS = 1
_AT_ONCE = 8  # inputs
_NEAR = 1.5  # cells


@dataclass
class TightSpot:
    frame: int
    change: str
    """This says what is pressed or let go."""
    early: int
    late: int
    visit: Visit
    """This is the frame before the input."""
    pixels: float | None
    """This is how far the player moves in the frames in which the input is right."""

    @property
    def window(self) -> int:
        return self.early + 1 + self.late


class Timing:
    """`complete` tells afterwards whether every input was tried."""

    def __init__(self, scouts: Scouts, cells: Cells, game: Game, goal: Goal | None) -> None:
        self._scouts, self._cells, self._game, self._goal = scouts, cells, game, goal
        self._horizon = max(round(_HORIZON_SECONDS * game.frame_rate), 2 * LOOSE)
        self.complete = True

    def tight_spots(
        self, way: Way, deaths: Sequence[Death], goes_on: Callable[[], bool]
    ) -> list[TightSpot]:
        """The inputs near most `deaths` are tried first."""
        frames, names = actions_of(), list(self._game.action_names)
        for action in way.actions:
            usual = names.index(names[action].removesuffix(NUDGE))
            frames.extend([usual] * (1 if names[action].endswith(NUDGE) else self._game.repeat))
        self._way = Way(FRAMES, way.seed, frames)
        [outing] = self._scouts.play([Job(self._way.cut(0), frames)])
        self._usual = self._cells.visits(outing)
        self._frames = len(outing.way.actions)
        if self._frames <= len(frames) - self._game.repeat:  # it plays otherwise frame by frame
            return []
        changes = [n for n in range(LOOSE, self._frames) if frames[n] != frames[n - 1]]
        changes = self._tight(sorted(changes, key=lambda n: -self._danger(n, deaths)), goes_on)
        slack = {(frame, sign): LOOSE - 1 for frame in changes for sign in (-1, 1)}
        for sign in (-1, 1):
            passing = changes
            for size in range(1, LOOSE):
                failing = self._failing(passing, sign * size)
                slack |= {(frame, sign): size - 1 for frame in failing}
                passing = [frame for frame in passing if frame not in failing]
        spots = [self._spot(frame, slack[frame, -1], slack[frame, 1]) for frame in changes]
        return self._apart(spots)

    def _tight(self, changes: list[int], goes_on: Callable[[], bool]) -> list[int]:
        """Judge a few at a time, so that those which were tried count if the time runs out."""
        tight: list[int] = []
        while changes and goes_on():
            few, changes = changes[:_AT_ONCE], changes[_AT_ONCE:]
            tight += self._failing(self._failing(few, LOOSE), -LOOSE)
        self.complete = not changes
        return tight

    def _danger(self, frame: int, deaths: Sequence[Death]) -> int:
        """Count the search's deaths that lie about as far across as the player is at a frame."""
        if not (here := self._at(frame).position):
            return 0
        reach = _NEAR * self._cells.variables.axes[0].cell
        return sum(d.count for d in deaths if d.position and abs(d.position[0] - here[0]) <= reach)

    def _failing(self, changes: list[int], shift: int) -> list[int]:
        """List the changes that cannot be moved so in either manner."""
        for alone in (True, False):
            jobs = [
                Job(self._way.cut(frame - LOOSE), self._moved(frame, shift, alone), detailed=False)
                for frame in changes
            ]
            visits = [self._cells.visits(outing) for outing in self._scouts.play(jobs)]
            changes = [
                n for n, seen in zip(changes, visits, strict=True) if not self._passes(n, seen)
            ]
        return changes

    def _moved(self, frame: int, shift: int, alone: bool) -> Actions:
        """Give the frames from a little before a change to a second after it."""
        actions, stop = self._way.actions, min(frame + self._horizon, self._frames)
        before = actions[frame - LOOSE : frame + min(shift, 0)]
        before += actions[frame - 1 : frame] * max(shift, 0)
        after = actions[frame:stop]
        if alone:
            after = actions[frame : frame + 1] * max(-shift, 0) + after[max(shift, 0) :]
        grace = actions[stop - 1 : stop] * (2 * LOOSE if stop == self._frames else 0)
        return before + after + grace

    def _passes(self, frame: int, visits: Sequence[Visit]) -> bool:
        if not visits:
            return True
        last, usual = visits[-1], self._at(frame + self._horizon)
        if last.ending == "won" or (self._goal and self._goal.holds(last.seen.insight.values)):
            return True
        if last.died or last.ending:
            return bool(usual.died or usual.ending == last.ending)
        if not (last.position and usual.position):
            return True
        gaps = (abs(one - other) for one, other in zip(last.position, usual.position, strict=True))
        axes = self._cells.variables.axes
        return all(gap <= _NEAR * axis.cell for gap, axis in zip(gaps, axes, strict=False))

    def _at(self, frame: int) -> Visit:
        return min(self._usual, key=lambda visit: abs(visit.length - frame))

    def _spot(self, frame: int, early: int, late: int) -> TightSpot:
        actions, names = self._way.actions, self._game.action_names
        old, new = (set(names[actions[n]].split("+")) - {"no key"} for n in (frame - 1, frame))
        parts = {"press": new - old, "let go of": old - new}
        change = " and ".join(f"{verb} {'+'.join(sorted(k))}" for verb, k in parts.items() if k)
        near = [v for v in self._usual if v.position and abs(v.length - frame) <= LOOSE]
        speeds = [
            abs(after.position[0] - before.position[0]) / (after.length - before.length)
            for before, after in pairwise(near)
            if before.position and after.position
        ]
        pixels = max(speeds, default=0) * (early + 1 + late) or None
        return TightSpot(frame, change, early, late, self._at(frame), pixels)

    def _apart(self, spots: list[TightSpot]) -> list[TightSpot]:
        """Keep a manoeuvre's tightest input, and of several the last key to go down.

        An input in the second before it only seems tight, since its trials take that one in.
        """
        kept: list[TightSpot] = []
        for spot in sorted(
            spots, key=lambda one: (one.window, "press" not in one.change, -one.frame)
        ):
            if not any(
                -self._horizon <= spot.frame - one.frame <= self._horizon / 2 for one in kept
            ):
                kept.append(spot)
        return kept[:MOST_SPOTS]
