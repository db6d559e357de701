import sys

import numpy as np
from scipy.ndimage import uniform_filter

from spriterl.perception.finder.scenes import FLOOR, Scenes, _box_mean


def test_the_box_mean_equals_scipys_exactly_so_that_ties_break_alike():
    rng = np.random.default_rng(0)
    for shape in [(1, 1, 1), (3, 30, 2), (27, 20, 16)]:
        cells = rng.integers(65, size=shape).astype(np.float32)
        assert np.array_equal(_box_mean(cells), uniform_filter(cells, (7, 7, 1), mode="constant"))


def test_scenes_are_restored_without_scipy_which_a_frozen_game_lacks(monkeypatch):
    monkeypatch.setitem(sys.modules, "scipy.ndimage", None)
    background = np.full((32, 32, 3), 90, np.uint8)
    background[8:12, 8:12] = 255
    assert (Scenes([background]).layers[0, FLOOR] == 90).all()
