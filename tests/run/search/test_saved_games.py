"""A search returns to the same state by a snapshot as by replay."""

from contextlib import closing

import numpy as np
import pytest

from spriterl.analysis.playtest import config_for
from spriterl.core.interfaces import Inspection
from spriterl.run.search.scout import Job, Scout
from spriterl.run.search.ways import PLAY, Way, actions_of


@pytest.mark.parametrize("game", ["breakout", "battle-city"])
def test_a_snapshot_saves_frames_and_changes_nothing(game):
    actions = actions_of(np.random.default_rng(0).integers(4, size=65).tolist())
    job = Job(Way(PLAY, 3, actions[:52]), actions[52:])
    with closing(Scout({PLAY: config_for(game, 0, {})}, Inspection(), 10**8)) as scout:
        replayed = scout.play(job)
        scout.play(Job(Way(PLAY, 4, actions_of()), actions))
        loaded = scout.play(job)
    assert loaded.frames * 5 == replayed.frames
    for one, other in zip(replayed.seen, loaded.seen, strict=True):
        assert (one.step, one.changes) == (other.step, other.changes)
        assert (one.thumbnail == other.thumbnail).all()
