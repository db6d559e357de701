import numpy as np
import pytest
from agents.linear import naive
from hypothesis import given

import spriterl
from spriterl.perception.background import most_frequent


def assert_as_defined(screen, background):
    blocks = naive.basic(screen, background)
    basic = spriterl.make_encoder("basic", screen.shape, background)
    assert sorted(naive.read(basic, basic.encode(screen))["block"]) == sorted(blocks)

    bpro = spriterl.make_encoder("bpro", screen.shape, background)
    ids = bpro.encode(screen)
    found = naive.read(bpro, ids)
    offsets = naive.unordered(naive.offsets(blocks, blocks))
    assert set(found["block"]) == blocks
    assert naive.unordered(found["offset"]) == offsets
    assert len(set(ids)) == len(ids) == len(blocks) + len(offsets)


@given(naive.scenes())
def test_generated_screens_give_the_features_of_the_definition(scene):
    assert_as_defined(*scene)


@pytest.mark.parametrize("game", ["asterix", "battle_zone", "air_raid", "carnival"])
def test_real_screens_give_the_features_of_the_definition(game, real_screens):
    screens, background = real_screens(game)
    for screen in screens[::4]:
        assert_as_defined(screen, background)


def test_without_a_background_every_pixel_counts(real_screens):
    assert_as_defined(real_screens("asterix")[0][5], None)


def test_a_worked_example_has_two_blocks_and_three_offsets():
    background = np.zeros((210, 160), np.uint8)
    screen = background.copy()
    screen[20, 35], screen[209, 0] = 8, 200
    encoder = spriterl.make_encoder("bpro", background=background)
    assert [encoder.describe(index) for index in encoder.encode(screen)] == [
        "colour 4 in the block at column 3, row 1",
        "colour 100 in the block at column 0, row 13",
        "colour 4 has colour 4 at offset (0, 0): the same block",
        "colour 4 has colour 100 at offset (-3, 12): 3 left and 12 down",
        "colour 100 has colour 100 at offset (0, 0): the same block",
    ]


def test_a_screen_with_every_colour_in_every_block_turns_each_feature_on_once():
    block = np.resize(np.arange(0, 256, 2, dtype=np.uint8), (15, 10))
    encoder = spriterl.make_encoder("bpro")
    assert encoder.size == 28_672 + 6_856_768
    assert np.array_equal(encoder.encode(np.tile(block, (14, 16))), np.arange(encoder.size))


def test_a_taller_screen_has_more_rows_of_blocks():
    assert spriterl.make_encoder("basic", (250, 160)).size == 128 * 16 * 17


def test_the_background_is_each_pixels_most_frequent_colour():
    screens = np.random.default_rng(0).choice(np.uint8([0, 1, 30, 254]), (41, 6, 7))
    expected = np.apply_along_axis(lambda pixel: np.bincount(pixel & 254).argmax(), 0, screens)
    assert np.array_equal(most_frequent(screens, (6, 7)), expected)
