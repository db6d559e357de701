"""Textured sprites that overlap, in drawn scenes with known boxes."""

import numpy as np
import pytest
from safetensors.numpy import load_file, save_file

from spriterl import ObjectFinder

RED, BLUE, WHITE, GREEN = (230, 40, 40), (60, 120, 250), (240, 240, 240), (40, 220, 40)
SIDE = 14


def sprite(seed, *others):
    """Mostly red, so that all are one family by their main ink."""
    inks = np.random.default_rng(seed).choice(3, (SIDE, SIDE), p=(0.5, 0.25, 0.25))
    return np.array([RED, *others], np.uint8)[inks]


SPRITES = sprite(0, BLUE, WHITE), sprite(1, GREEN, (240, 220, 40))


def draw(*sprites):
    frame = np.full((160 + 2 * SIDE, 160 + 2 * SIDE, 3), 20, np.uint8)
    for number, x, y in sprites:
        frame[y + SIDE :, x + SIDE :][:SIDE, :SIDE] = SPRITES[number]
    return frame[SIDE:-SIDE, SIDE:-SIDE]


@pytest.fixture(scope="module")
def finder():
    times = abs(np.arange(200) % 80 - 40).tolist()
    return ObjectFinder.fit([draw((0, 10 + 3 * t, 30), (1, 130 - 3 * t, 100)) for t in times])


def found(finder, *sprites):
    finder.reset()
    return sorted((o.x, o.y, o.width, o.height, o.kind) for o in finder.find(draw(*sprites)))


@pytest.mark.parametrize("pair", [(0, 1), (1, 0), (0, 0)])
@pytest.mark.parametrize("offset", [(SIDE, 0), (7, 0), (5, -4), (3, 9)])
def test_each_of_two_sprites_that_overlap_keeps_its_box_and_its_kind(finder, pair, offset):
    sprites = (pair[0], 60, 60), (pair[1], 60 + offset[0], 60 + offset[1])
    alone = [detection for one in sprites for detection in found(finder, one)]
    assert [detection[:4] for detection in alone] == [(x, y, SIDE, SIDE) for _, x, y in sprites]
    assert (alone[0][4] == alone[1][4]) == (pair[0] == pair[1])
    assert found(finder, *sprites) == alone


@pytest.mark.parametrize(
    ("place", "box"), [((-6, -3), (0, 0, 8, 11)), ((153, 150), (153, 150, 7, 10))]
)
def test_a_sprite_in_a_corner_keeps_its_kind_and_its_box_ends_at_the_edge(finder, place, box):
    assert found(finder, (1, *place)) == [(*box, found(finder, (1, 60, 60))[0][4])]


def test_templates_are_saved(finder, tmp_path):
    finder.save(tmp_path / "finder")
    sprites = (0, 60, 60), (1, 66, 63)
    assert found(ObjectFinder.load(tmp_path / "finder"), *sprites) == found(finder, *sprites)


def test_a_finder_that_was_saved_without_templates_has_none_yet(finder, tmp_path):
    finder.save(tmp_path / "new")
    state = load_file(tmp_path / "new")
    save_file({key: a for key, a in state.items() if "stencils" not in key}, tmp_path / "old")
    old = ObjectFinder.load(tmp_path / "old")
    assert [detection[:4] for detection in found(old, (0, 60, 60), (0, 67, 60))] == [
        (60, 60, 21, SIDE)
    ]
