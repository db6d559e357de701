"""Crowds and solids: things whose colours would pass for scenery."""

import numpy as np
from perception.finder.worlds import BLUE, RED, bounce, boxes, draw

from spriterl import ObjectFinder
from spriterl.perception.finder.colours import NativeImage
from spriterl.perception.finder.finder import Finder
from spriterl.perception.finder.islands import find_crowds
from spriterl.perception.finder.model import FinderModel
from spriterl.perception.object_finder import inner_finder, one_episode

LEDGES = (5, 0), (55, 17), (12, 41), (60, 58), (3, 76), (48, 101)


def test_a_fleet_that_fills_the_view_and_creeps_along_is_objects_and_no_camera():
    def fleet(time):
        left = bounce(time // 3, 0, 14)
        return [(RED, left + x, y, 7, 6) for x in range(0, 80, 12) for y in range(4, 76, 12)]

    finder = ObjectFinder.fit(draw(*fleet(time)) for time in range(170))
    assert not inner_finder(finder).model.profile.scrolls
    for time in (0, 3, 6):
        assert boxes(finder.find(draw(*fleet(time)))) == sorted(box[1:] for box in fleet(time))


def test_bricks_in_mortar_are_no_crowd_but_bricks_far_apart_are():
    def crowds(pitch):
        bricks = [(RED, x, y, 7, 7) for x in range(0, 89, pitch) for y in range(0, 89, pitch)]
        return np.count_nonzero(find_crowds([NativeImage.of(draw(*bricks), 1).codes]))

    assert (crowds(8), crowds(12)) == (0, 1)


def test_ledges_in_a_scrolling_view_are_objects_apart_from_a_hero_of_their_ink(tmp_path):
    def things(time):
        ledges = [(BLUE, x, (y + 3 * time) % 120 - 12, 34, 6) for x, y in LEDGES]
        _, x, y, *_ = ledges[1]
        hero = (20, 80, 210), x + bounce(2 * time, 0, 26), y - 8, 8, 8
        return *ledges, hero

    inner = Finder(FinderModel((96, 96, 3)))
    list(inner.fit(one_episode(draw(*things(time)) for time in range(120)), solids=True))
    ObjectFinder(inner).save(tmp_path / "finder")
    finder = ObjectFinder.load(tmp_path / "finder")
    for time in range(4, 7):
        objects = finder.find(draw(*things(time)))
    assert boxes(objects) == sorted(box[1:] for box in things(time) if 0 <= box[2] <= 90)
    assert {(o.dx, o.dy) for o in objects if o.width == 34} == {(0, 0)}
    assert inner_finder(finder).tracker.extractor.camera == (0, -3)
