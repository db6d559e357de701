"""Keeping what is thin makes a picture slower to shrink, so it is done only where it counts."""

import numpy as np

from spriterl.core.lens import Lens
from spriterl.games.hosted.probe import variables
from spriterl.games.hosted.probe.trials import Trials

_SECONDS, _EVERY = 3, 6  # of random play, and its decisions from one picture to the next
_DIFFERENT = 64  # levels of one colour
_MORE_MOVING = 1.5  # times as many pixels, as where shots or outlines are thin
_LOST_SHARE = 0.01  # of the picture, as where walls are thin. Small print takes less.


def has_thin_things(trials: Trials) -> bool:
    """Tell if much would be lost if rows and columns were only skipped."""
    plan = list(variables.random_play(trials, _SECONDS))
    plan[::_EVERY] = [move._replace(ask="picture") for move in plan[::_EVERY]]
    if not (trial := trials.play(plan)[::_EVERY]):
        return False
    skipped, kept = (
        np.array([lens.picture(seen.answer) for seen in trial], np.int16)
        for lens in (Lens(trial[0].answer.shape, shrink) for shrink in ("skip", "keep-thin"))
    )
    few, many = (np.count_nonzero(abs(np.diff(v, axis=0)) > _DIFFERENT) for v in (skipped, kept))
    lost = (abs(kept - skipped) > _DIFFERENT).any(-1).mean()
    return bool(many > _MORE_MOVING * few or lost > _LOST_SHARE)
