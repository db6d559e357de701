"""Games that no stored background serves, and pictures that are bad input."""

import numpy as np
import pytest
from perception.finder.worlds import (
    BLUE,
    GOLD,
    GRASS,
    RED,
    SAND,
    WHITE,
    bounce,
    boxes,
    draw,
    meadow,
    meadow_play,
    snake,
    texture,
)

from spriterl import ObjectFinder
from spriterl.core.interfaces import RandomStep
from spriterl.perception.finder.detections import MAX_DETECTIONS, MAX_KINDS
from spriterl.perception.finder.scenes import MAX_SCENES
from spriterl.perception.object_finder import fitted_finder, inner_finder

HOME = (150, 150)


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    """Finders of the meadow, by whether its view scrolled while they were fitted."""
    folder = tmp_path_factory.mktemp("finders")
    fitted_finder(meadow_play(200)).save(folder / "scrolls")
    still = (draw(*pacing(time), ground=GRASS, at=HOME) for time in range(120))
    ObjectFinder.fit(still).save(folder / "stands")
    return folder


def pacing(time):
    return (WHITE, bounce(2 * time, 10, 80), 44, 8, 8), (RED, 20, bounce(time, 58, 85), 7, 7)


def test_in_a_scrolling_view_boxes_are_on_sprites_and_velocities_are_over_the_world(saved):
    finder = ObjectFinder.load(saved / "scrolls")
    for time in range(8):
        frame, true = meadow(time, (140 + 3 * time, 155 - time))
        objects = finder.find(frame)
        assert boxes(objects) == true
    assert sorted((o.dx, o.dy) for o in objects) == [(-2, 0), (-2, 0), (-2, 0), (3, -1)]
    assert inner_finder(finder).tracker.extractor.travel == (21, -7)


def test_a_view_that_first_scrolls_after_fitting_is_followed(saved):
    finder = ObjectFinder.load(saved / "stands")
    for time in range(30):
        at = (HOME[0] + 3 * max(time - 3, 0), HOME[1])
        assert boxes(finder.find(draw(*pacing(time), ground=GRASS, at=at))) == sorted(
            box[1:] for box in pacing(time)
        )
    assert inner_finder(finder).tracker.extractor.travel == (78, 0)


def test_a_game_with_a_new_background_in_each_episode_has_only_its_sprites_as_objects():
    def episode(seed):
        tone = np.random.default_rng(seed).integers(30, 170, 3)
        ground = texture([tone, tone + 20], seed, (96, 96))
        return [RandomStep(draw(*pacing(t + seed), ground=ground), t == 0) for t in range(25)]

    finder = fitted_finder(step for seed in range(6) for step in episode(seed))
    for time, step in enumerate(episode(9), 9):
        assert boxes(finder.find(step.view)) == sorted(box[1:] for box in pacing(time))


def test_a_coin_over_a_ledge_with_a_crate_is_not_a_part_of_them():
    def scene(time):
        x = bounce(time, 5, 40)
        ledge = (RED, x, 60, 48, 3), (RED, x + 4, 40, 8, 20)
        return draw(*ledge, (GOLD, x + 30, 50, 4, 4)), [(x, 40, 48, 23), (x + 30, 50, 4, 4)]

    finder = ObjectFinder.fit(scene(time)[0] for time in range(100))
    assert len(found := boxes(finder.find(scene(0)[0]))) == 2 and found[1] == scene(0)[1][1]


def test_a_snakes_head_is_an_object_of_its_own_however_long_the_snake_grows():
    finder = ObjectFinder.fit(frame for _, frame, _ in snake(150))
    heads = set()
    for action, frame, corner in snake(20, length=6):
        objects = finder.find(frame)
        if action:
            (head,) = (o for o in objects if (o.x, o.y, o.width, o.height) == (*corner, 8, 8))
            heads.add((head.kind, head.track))
    assert len(heads) == 1


def test_in_a_coarse_grid_each_cell_is_an_object_but_for_walls_and_a_rigid_bar():
    def grid(time):
        frame = np.zeros((10, 10, 3), np.uint8)
        frame[0], frame[3, time % 10], frame[4, (time + time // 10) % 10] = WHITE, RED, RED
        frame[9, bounce(time, 0, 7) :][:3] = BLUE
        return frame

    finder = ObjectFinder.fit(map(grid, range(100)))
    assert boxes(finder.find(grid(2))) == [(2, 3, 1, 1), (2, 4, 1, 1), (5, 9, 3, 1)]
    apart = grid(2)
    apart[6, 0] = BLUE
    assert boxes(finder.find(apart)) == [(0, 6, 1, 1), (2, 3, 1, 1), (2, 4, 1, 1), (5, 9, 3, 1)]


def shake(rng, time):
    return draw(*pacing(time), ground=GRASS, at=HOME + rng.integers(-6, 7, 2))


def cuts(rng, time):
    return draw(*pacing(time), ground=(SAND, GRASS)[time // 9 % 2], at=(time // 9 * 50, 0))


def fade(rng, time):
    return np.uint8(draw(*pacing(time), ground=GRASS, at=HOME) * abs(1 - time / 25))


def noise(rng, time):
    return rng.integers(256, size=(96, 96, 3), dtype=np.uint8)


def crowd(rng, time):
    places = [(4 * (n % 24) + time % 2, 4 * (n // 24)) for n in range(500)]
    return draw(*((rng.integers(80, 256, 3), *place, 2, 2) for place in places))


@pytest.mark.parametrize("bad", [shake, cuts, fade, noise, crowd])
@pytest.mark.parametrize("view", ["scrolls", "stands"])
def test_bad_pictures_stay_under_the_caps_and_the_sprites_are_found_after_them(saved, view, bad):
    finder, rng = ObjectFinder.load(saved / view), np.random.default_rng(0)
    finder.learning = True
    assert max(len(finder.find(bad(rng, time))) for time in range(50)) <= MAX_DETECTIONS
    assert finder.kinds <= MAX_KINDS and len(inner_finder(finder).model.scenes) <= MAX_SCENES
    for time in range(8):
        objects = finder.find(draw(*pacing(time), ground=GRASS, at=HOME))
    assert boxes(objects) == sorted(box[1:] for box in pacing(7))
