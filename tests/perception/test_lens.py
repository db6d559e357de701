"""Large frames at the working size."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from safetensors.numpy import load_file, save_file

from spriterl import ObjectFinder
from spriterl.core.lens import Lens

SKY, RED = (20, 40, 200), (255, 30, 0)


def sky():
    return np.full((61, 803, 3), SKY, np.uint8)


def red(frame, shrink="keep-thin"):
    """The rows and columns that are red, after shrinking by four. All else must be sky."""
    picture = Lens(frame.shape, shrink).picture(frame)[:, :201, :3]
    flags = (picture == RED).all(2)
    assert (picture[~flags] == SKY).all()
    return np.argwhere(flags).tolist()


@given(st.integers(0, 60), st.integers(0, 802), st.booleans())
def test_one_pixel_anywhere_stays_as_one_pixel_of_its_exact_colour(y, x, fourth_channel):
    frame = sky()
    frame[y, x] = RED
    if fourth_channel:
        frame = np.dstack([frame, np.full((61, 803), np.arange(803) * 50 % 256, np.uint8)])
    assert red(frame) == [[y // 4, x // 4]]


@pytest.mark.parametrize("at", range(40, 44))
def test_thin_walls_stay_whole_and_thin_which_skipping_loses(at):
    across, down = sky(), sky()
    across[at], down[:, at] = RED, RED
    assert red(across) == [[10, x] for x in range(201)]
    assert red(down) == [[y, 10] for y in range(16)]
    assert bool(red(down, "skip")) == (at == 40)


@settings(max_examples=40)
@given(st.integers(0, 7), st.integers(0, 7), st.integers(4, 12))
def test_a_sprite_is_no_larger_than_skipping_leaves_it(y, x, side):
    frame = sky()
    frame[y : y + side, x : x + side] = RED
    assert red(frame) == red(frame, "skip")


def test_a_field_of_stars_is_not_added_but_a_beam_across_it_is():
    frame = sky()
    frame[1::40, 101::40], frame[22, 40:80] = RED, RED
    frame[44:52, 104:112] = RED  # a sprite beside a star, which must not bring it out
    sprite = [[y, x] for y in (11, 12) for x in (26, 27)]
    assert red(frame) == [[5, x] for x in range(11, 19)] + sprite


def test_a_saved_finder_shrinks_as_it_did_when_it_was_fitted(tmp_path):
    def shot(time):
        frame = sky()
        frame[8:20, 5 + 8 * time] = RED
        return frame

    ObjectFinder.fit(map(shot, range(50))).save(path := tmp_path / "finder")
    assert [found.x for found in ObjectFinder.load(path).find(shot(3))] == [28]
    save_file({k: array for k, array in load_file(path).items() if k != "keeps_thin"}, path)
    assert ObjectFinder.load(path).find(shot(3)) == []
