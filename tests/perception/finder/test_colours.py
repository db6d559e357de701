"""Scenery by colour, on a worked example and against a naive twin."""

import numpy as np
import pytest
from perception.finder.worlds import BLUE, GOLD, NIGHT, RED, WHITE, draw
from scipy import ndimage

from spriterl.perception.finder.colours import (
    CODES,
    NativeImage,
    _tally,
    count_fresh,
    first_verdicts,
    standing_out,
)


def test_what_stands_out_is_not_sky_ledge_or_stars_but_a_sprite_and_a_large_object_that_moves():
    def picture(time):
        stars = [(WHITE, x, y, 1, 1) for x in range(3, 96, 9) for y in (2, 8)]
        return draw(*stars, (BLUE, 10, 80, 40, 3), (RED, 5, 20, 5, 2), (GOLD, 9, 40 + time, 20, 3))

    before, codes = (NativeImage.of(picture(time), 1).codes for time in (0, 8))
    counts = np.zeros((CODES, 2))
    count_fresh(counts, codes, before, True, 0, 0)
    assert counts[codes[48, 9]].tolist() == [60, 60] and counts[codes[80, 10]].tolist() == [120, 0]

    verdicts = first_verdicts([codes], True, counts[:, 1] / (counts[:, 0] + 1))
    runs, pixels = standing_out(picture(8), codes, verdicts, np.zeros((0, 0), np.uint16))
    assert runs[:, 1:].tolist() == [[20, 5, 9], [21, 5, 9], *([y, 9, 28] for y in (48, 49, 50))]
    assert pixels == 70


def test_a_native_image_has_an_element_for_each_of_the_games_own_pixels():
    small = np.uint8([[NIGHT, RED], [(255, 128, 16), WHITE]])
    codes = NativeImage.of(small.repeat(3, 0).repeat(3, 1), 3).codes
    assert codes.tolist() == [[0x001, 0xE22], [0xF81, 0xFFF]]


def labelled_tally(codes):
    """This counts a palette picture's pixels as `_tally` does, from SciPy's connected regions."""

    def regions(masks):
        sides, sizes, specks = np.zeros(codes.shape), np.zeros(codes.shape), 0
        for labels, _ in map(ndimage.label, masks):
            for number, box in enumerate(ndimage.find_objects(labels), 1):
                own = labels == number
                sides[own], sizes[own] = max(own[box].shape), own.sum()
                specks += own.sum() <= 6
        return sides / max(codes.shape), sizes, specks

    def by_colour(mask):
        return np.bincount(codes[mask], minlength=CODES)

    sides, _, _ = regions(codes == code for code in np.unique(codes))
    seen, huge, inert = by_colour(sides > 0), by_colour(sides > 1 / 3), by_colour(sides > 1 / 7)
    inert = np.where(seen > 0.05 * codes.size, seen, inert)
    rest = (2 * inert <= seen)[codes]
    sides, sizes, specks = regions([rest, ~rest])
    speckled = rest & (sizes <= 6) & (specks > 16)
    inert = np.where(2 * inert <= seen, by_colour(speckled | rest & (sides > 1 / 7)), inert)
    return np.stack([seen, huge, inert, by_colour(speckled)], 1)


@pytest.mark.parametrize("seed", [0, 1, 2, 20])  # 20 has a deep tree of merged runs
def test_tangled_regions_are_those_that_scipy_labels(seed):
    rng = np.random.default_rng(seed)
    codes = (rng.integers(1, 40, (36, 48)) * (rng.random((36, 48)) < 0.5)).astype(np.uint16)
    assert (_tally(codes, False, np.zeros(CODES, np.int8)) == labelled_tally(codes)).all()
