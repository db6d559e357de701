"""The profile is what fitting finds out about a game's pictures as a whole."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Self

import numpy as np

from spriterl.core.state import State
from spriterl.perception.finder.camera import shift
from spriterl.perception.finder.cell_grid import CELL, COLOUR, find_colours, find_grain
from spriterl.perception.finder.colours import (
    CODES,
    LIVELY,
    NativeImage,
    count_fresh,
    first_verdicts,
)
from spriterl.perception.finder.islands import find_crowds, find_solids
from spriterl.perception.finder.scenes import differ

_SAMPLE = 150  # pictures
_SCROLLS = 0.015  # of the steps
_SCROLLS_IN_PALETTE = 0.25  # where sprites and scenery share few colours, backgrounds serve better
_AWAY = 0.08  # of the pixels: with fewer that differ from it, a background still serves
_EARLIER = 4  # steps: what is fresh was not there so long ago


@dataclass
class PictureProfile:
    grain: int = 1  # the side of the game's own pixels
    scrolls: bool = False
    varied: bool = False  # whether each episode has a background of its own
    long_ink: int = -1  # that of a long object with a moving end
    verdicts: np.ndarray = field(default_factory=lambda: np.zeros(CODES, np.int8))
    colours: np.ndarray = field(default_factory=lambda: np.zeros(0, COLOUR))  # of a grid's cells
    solids: np.ndarray = field(default_factory=lambda: np.zeros(0, np.uint8))  # each code's ink

    @classmethod
    def of(
        cls,
        pictures: Sequence[np.ndarray],
        starts: Sequence[int],
        background: np.ndarray,
        solids: bool,
    ) -> Self:
        """Profile consecutive pictures. `starts` has the numbers of those that start an episode."""
        every, rgb = -(-len(pictures) // _SAMPLE), pictures[0].shape[2] == 3
        profile = cls(find_grain(pictures[::every]))
        if profile.grain >= CELL:
            profile.colours = find_colours(pictures, starts, profile.grain)
        if len(profile.colours):
            return profile
        others = [differ(pictures[a], pictures[b]) for a, b in pairwise(starts)]
        profile.varied = len(others) > 1 and bool(np.mean(others) > 0.5)
        sample = [NativeImage.of(picture, profile.grain).codes for picture in pictures[::every]]
        verdicts, counts = first_verdicts(sample[::3], rgb, np.zeros(CODES)), np.zeros((CODES, 2))
        crowds = find_crowds(sample[::3]) if rgb else np.zeros(CODES, bool)
        verdicts[crowds], moves = LIVELY, []
        for end in range(_EARLIER, len(pictures), every):
            row = [NativeImage.of(one, profile.grain) for one in pictures[end - _EARLIER : end + 1]]
            steps = [shift(*b, a.tones, verdicts) for a, b in pairwise(row)]
            dx, dy, cuts = np.sum(steps, 0).tolist()
            if not cuts and not any(0 <= end - start < _EARLIER for start in starts):
                count_fresh(counts, row[-1].codes, row[0].codes, rgb, dx, dy)
                away = differ(pictures[end], background, _AWAY)
                moves += [away and any(step) for step in steps]
        profile.note_moves(sum(moves), len(moves), rgb)
        profile.verdicts = first_verdicts(sample, rgb, counts[:, 1] / (counts[:, 0] + 20))
        profile.verdicts[crowds] = LIVELY
        if solids and rgb and profile.scrolls:
            profile.solids = find_solids(sample, profile.verdicts > 0)
        return profile

    def note_moves(self, moves: int, steps: int, rgb: bool) -> None:
        """In so many steps of so many, the camera has moved where no background serves."""
        self.scrolls |= moves >= max(10, (_SCROLLS if rgb else _SCROLLS_IN_PALETTE) * steps)

    @property
    def roams(self) -> bool:
        """Tell if stored backgrounds are of no use."""
        return self.scrolls or self.varied

    def state(self) -> State:
        numbers = [self.grain, int(self.scrolls), int(self.varied), self.long_ink]
        tables = {"verdicts": self.verdicts, "colours": self.colours.view(np.uint8)}
        return tables | {"numbers": np.array(numbers), "solids": self.solids}

    @classmethod
    def restored(cls, state: State) -> Self:
        grain, scrolls, varied, long_ink = state["numbers"].tolist()
        tables = state["verdicts"].copy(), state["colours"].copy().view(COLOUR)
        solids = np.array(state.get("solids", ()), np.uint8)  # earlier finders have none
        return cls(grain, bool(scrolls), bool(varied), long_ink, *tables, solids)
