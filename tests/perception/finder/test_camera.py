"""The camera's move, between drawn pictures."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from perception.finder.worlds import GRASS, RED, SAND, draw

from spriterl.perception.finder.camera import REACH, shift
from spriterl.perception.finder.colours import CODES, NativeImage, first_verdicts

move = st.integers(1 - REACH, REACH - 1)


def between(before, after):
    before, after = NativeImage.of(before, 1), NativeImage.of(after, 1)
    return shift(*after, before.tones, first_verdicts([after.codes], True, np.zeros(CODES)))


@given(move, move)
def test_any_move_within_reach_is_exact_under_a_hero_and_a_status_bar(dx, dy):
    fixed = (RED, 44, 44, 8, 8), ((0, 0, 0), 0, 0, 96, 10)
    before, after = (draw(*fixed, ground=GRASS, at=at) for at in ((50, 50), (50 + dx, 50 + dy)))
    assert between(before, after) == (dx, dy, False)


@pytest.mark.parametrize("way", [1, -1])
def test_of_two_layers_the_faster_is_the_world_though_the_slower_fills_the_view(way):
    def view(time):
        far, near = (
            draw(ground=ground, at=(50 + way * speed * time, 0))
            for ground, speed in ((GRASS, 2), (SAND, 7))
        )
        return np.vstack([far[:80], near[80:]])

    assert between(view(0), view(1)) == (7 * way, 0, False)


def test_a_pattern_that_stands_still_and_repeats_is_no_faster_layer():
    fence = np.tile(SAND[:16, :12], (1, 8, 1))
    before, after = (np.vstack([draw(ground=GRASS, at=(x, 0))[:80], fence]) for x in (50, 52))
    assert between(before, after) == (2, 0, False)


def test_a_crowd_that_marches_in_step_is_no_camera():
    crowd = [
        [(RED, x + dx, y, 4, 4) for x in range(4, 88, 14) for y in (9, 29, 49)] for dx in (0, 3)
    ]
    assert between(draw(*crowd[0]), draw(*crowd[1])) == (0, 0, False)


def test_another_place_is_a_cut():
    assert between(draw(ground=GRASS), draw(ground=SAND)) == (0, 0, True)
