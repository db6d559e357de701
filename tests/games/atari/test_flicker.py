"""Pooling two frames."""

import numpy as np

from spriterl.games.atari.flicker import pooled


def test_a_sprite_that_blinked_out_comes_back_and_one_that_moved_leaves_no_smear():
    previous, current = np.full((2, 40, 64), 100, np.uint8)
    previous[5:9, 6:11], previous[20:24, 30:34], previous[36:, :3] = 2, 200, 200
    current[22:26, 35:39], current[:4, 60:] = 200, 50
    expected = current.copy()
    expected[5:9, 6:11], expected[36:, :3] = 2, 200
    np.testing.assert_array_equal(pooled(previous, current), expected)
