"""The finder, on drawn scenes with known boxes."""

import numpy as np
import pytest
from scipy.ndimage import gaussian_filter

import spriterl
from spriterl import ObjectFinder
from spriterl.perception.finder.detections import MAX_DETECTIONS, MAX_KINDS

FLOOR, RED, BLUE, WHITE = (20, 60, 20), (230, 40, 40), (60, 120, 250), (240, 240, 240)


def bounce(time, speed, low, high):
    return low + abs((time * speed) % (2 * (high - low)) - (high - low))


def draw(*boxes, floor=FLOOR):
    frame = np.full((160, 160, 3), floor, np.uint8)
    frame[:6], frame[-6:] = 120, 120
    for colour, x, y, width, height in boxes:
        frame[y : y + height, x : x + width] = colour
    return frame


def play(scene, change=lambda frame: frame, steps=200):
    """The objects of each frame, from a finder that was fitted to them all."""
    frames = [change(draw(*scene(time))) for time in range(steps)]
    finder = ObjectFinder.fit(frames)
    return finder, [finder.find(frame) for frame in frames]


def boxes(objects):
    return sorted((o.x, o.y, o.width, o.height) for o in objects)


def paddle_and_ball(time):
    return (RED, 20, bounce(time, 3, 20, 110), 4, 24), (RED, bounce(time, 5, 40, 140), 80, 4, 4)


@pytest.mark.parametrize(
    ("change", "zoom"),
    [
        (lambda frame: frame, 1),
        (lambda frame: frame[..., 0] & 254, 1),
        (lambda frame: frame[:, :155], 1),
        (lambda frame: frame.repeat(2, 0).repeat(2, 1), 2),
    ],
    ids=["rgb", "palette", "odd width", "large"],
)
def test_boxes_and_velocities_are_exact_and_one_colour_in_two_shapes_is_two_kinds(change, zoom):
    _, seen = play(paddle_and_ball, change)
    for time, objects in enumerate(seen):
        assert boxes(objects) == [tuple(zoom * n for n in b[1:]) for b in paddle_and_ball(time)]
    paddle, ball = sorted(seen[5], key=lambda o: o.x)
    assert (paddle.dx, paddle.dy, ball.dx, ball.dy) == (0, -3 * zoom, -5 * zoom, 0)
    found = {(o.height // zoom, o.kind, o.track) for objects in seen for o in objects}
    assert len(found) == 2 and 0 != paddle.kind != ball.kind != 0


def test_blur_and_noise_move_no_centre_by_over_a_pixel():
    rng = np.random.default_rng(0)

    def spoil(frame):
        return gaussian_filter(frame, (0.8, 0.8, 0)) + rng.integers(8, size=frame.shape, dtype="u1")

    for time, objects in enumerate(play(paddle_and_ball, spoil)[1]):
        true = [(x + w / 2, y + h / 2) for _, x, y, w, h in paddle_and_ball(time)]
        found = [(x + w / 2, y + h / 2) for x, y, w, h in boxes(objects)]
        np.testing.assert_allclose(found, true, atol=1)


def test_a_sprite_of_two_colours_is_one_object_and_two_sprites_that_touch_are_two():
    def scene(time):
        x, y = bounce(time, 3, 20, 110), 60 + time % 13
        other = x + 12 + (time % 20 > 9) * 9
        return (RED, x, 60, 12, 8), (WHITE, x, 68, 12, 7), (BLUE, other, y, 12, 12)

    for time, objects in enumerate(play(scene)[1]):
        (_, x, *_), _, other = scene(time)
        assert boxes(objects) == [(x, 60, 12, 15), other[1:]]


def test_the_frames_of_an_animation_are_one_kind():
    _, seen = play(lambda t: [(BLUE, bounce(t, 2, 10, 130), 50, *((8, 16), (16, 8))[t // 2 % 2])])
    assert len({o.kind for objects in seen for o in objects}) == 1


def test_an_object_that_flickers_is_found_where_it_should_be():
    _, seen = play(lambda t: [(BLUE, bounce(t, 2, 10, 130), 50, 8, 8)] * (t % 2 == 0))
    assert [boxes(seen[t]) for t in range(3, 30)] == [
        [(130 - 2 * t, 50, 8, 8)] for t in range(3, 30)
    ]


@pytest.mark.parametrize("count", [2, 3, 4])
def test_objects_that_take_turns_to_be_drawn_are_all_found_and_keep_their_tracks(count):
    def walkers(time):
        """They walk far apart at first, and later close together."""
        spacing = 22 + bounce(min(time, 400) // 20, 1, 0, 20)
        return [(BLUE, bounce(time, 1, 10, 140), 10 + n * spacing, 8, 8) for n in range(count)]

    finder, _ = play(lambda time: [walkers(time)[time % count]], steps=440)
    finder.reset()
    seen = {time: finder.find(draw(walkers(time)[time % count])) for time in range(410, 450)}
    for time in range(420, 450):
        assert boxes(seen[time]) == [box[1:] for box in walkers(time)]
    assert len({o.track for objects in seen.values() for o in objects}) == count


def test_a_digit_of_the_score_is_not_the_paddle_that_it_looks_like():
    _, seen = play(lambda t: [paddle_and_ball(t)[0], (RED, 100 + 20 * (t // 70), 10, 4, 24)])
    paddle, digit = sorted(seen[-1], key=lambda o: o.x)
    assert digit.x == 140 and digit.kind not in (0, paddle.kind)


def test_a_brick_that_has_gone_leaves_no_object_and_a_resting_player_is_one():
    def scene(time):
        brick = [(WHITE, 100, 30, 16, 8)] * (time < 150)
        return [*brick, (BLUE, 60 + 15 * (time % 10 > 7), 100, 10, 10)]

    for time, objects in enumerate(play(scene)[1]):
        assert boxes(objects) == [scene(time)[-1][1:]]


def test_a_new_sprite_gets_a_new_kind_and_a_saved_finder_keeps_its_kinds(tmp_path):
    finder, seen = play(paddle_and_ball)
    finder.save(tmp_path / "finder")
    copy, before = ObjectFinder.load(tmp_path / "finder"), finder.kinds
    for time in range(60):
        frame = draw(*paddle_and_ball(time), (BLUE, 10 + 2 * time, 140, 9, 9))
        own, frozen = (
            [o.kind for o in sorted(f.find(frame), key=lambda o: o.height)] for f in (finder, copy)
        )
    ball, paddle = (o.kind for o in sorted(seen[0], key=lambda o: o.height))
    assert own[::2] == frozen[::2] == [ball, paddle]
    assert own[1] >= before and frozen[1] == 0 and copy.kinds == before


def test_a_new_room_is_learned_so_that_its_furniture_is_no_object():
    finder, _ = play(paddle_and_ball)
    for time in range(60):
        objects = finder.find(
            draw((WHITE, 70, 20, 20, 20), *paddle_and_ball(time), floor=(90, 0, 90))
        )
    assert boxes(objects) == [box[1:] for box in paddle_and_ball(59)]


@pytest.mark.parametrize("shape", [(210, 160), (60, 90, 3), (1, 1, 3)])
def test_blank_screens_noise_and_flashes_stay_under_the_caps(shape):
    rng = np.random.default_rng(0)
    noise = rng.integers(256, size=(10, *shape), dtype=np.uint8)
    specks = noise * (rng.random(noise.shape) < 0.02)
    blank = np.zeros_like(noise)
    for fitted in (blank, noise):
        finder = ObjectFinder.fit(fitted)
        assert (
            max(len(finder.find(frame)) for frame in (*noise, *specks, *~blank)) <= MAX_DETECTIONS
        )
        assert finder.kinds <= MAX_KINDS
    assert ObjectFinder.fit(blank).find(blank[0]) == []


@pytest.mark.parametrize(
    ("frames", "message"),
    [
        ([], "no frames"),
        ([np.zeros((9, 9), float)], "pass a uint8 array"),
        ([np.zeros((9, 9, 4), np.uint8)], r"\(H, W, 3\) of RGB"),
        ([np.zeros((9, 9), np.uint8), np.zeros((9, 8), np.uint8)], r"of shape \(9, 9\)"),
        ([np.zeros((1, 5000), np.uint8)], "the limit is 4096"),
    ],
)
def test_frames_of_the_wrong_type_or_size_are_told_what_was_expected(frames, message):
    with pytest.raises(spriterl.SpriterlError, match=message):
        ObjectFinder.fit(frames)


def test_a_sprite_that_only_trembles_is_found_whole():
    _, seen = play(lambda t: [(BLUE, bounce(t, 1, 70, 76), 100, 20, 10)])
    assert [boxes(objects) for objects in seen] == [
        [(bounce(t, 1, 70, 76), 100, 20, 10)] for t in range(200)
    ]


def test_a_long_part_that_sways_on_a_sprite_is_an_object_of_its_own():
    def cart_and_pole(time):
        x, top = bounce(time, 3, 20, 110), bounce(time, 1, 58, 69)
        return (BLUE, x, 100, 20, 10), (WHITE, x + bounce(time, 1, 2, 16), top, 2, 100 - top)

    _, seen = play(cart_and_pole)
    for time, objects in enumerate(seen):
        assert boxes(objects) == [box[1:] for box in cart_and_pole(time)]


def test_a_sprite_that_rests_while_a_new_room_is_learned_is_still_found():
    finder, _ = play(paddle_and_ball)
    for _ in range(60):
        objects = finder.find(draw((RED, 20, 50, 4, 24), floor=(10, 10, 90)))
    assert boxes(objects) == [(20, 50, 4, 24)]
    assert boxes(finder.find(draw((RED, 20, 80, 4, 24), floor=(10, 10, 90)))) == [(20, 80, 4, 24)]
