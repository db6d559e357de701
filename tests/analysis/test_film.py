import io

import numpy as np
import pytest
from PIL import Image, ImageSequence

from spriterl.analysis.film import save_film, with_boxes
from spriterl.core.interfaces import Box


def frames(pictures, seconds):
    """Each frame of the GIF as Pillow reads it, and its delay in seconds."""
    save_film(file := io.BytesIO(), ((picture, "score 1 €") for picture in pictures), seconds)
    return [
        (np.asarray(frame.convert("RGB")), frame.info["duration"] / 1000)
        for frame in ImageSequence.Iterator(Image.open(file))
    ]


def numbered(count, stills=1):
    for number in range(count):
        picture = np.zeros((4, 304, 3), np.uint8)
        picture[:, number // stills] = 200
        yield picture


@pytest.mark.parametrize("rate", [0.5, 12, 50, 60, 144, 1000])
@pytest.mark.parametrize(("count", "stills"), [(30, 1), (31, 1), (31, 7)])
def test_each_picture_shows_at_its_true_time_and_no_browser_slows_it(rate, count, stills):
    time = 0
    for picture, delay in frames(numbered(count, stills), 1 / rate):
        shown = picture[0, :, 0].argmax() * stills
        assert shown / rate - 0.0051 <= time <= (shown + stills - 1) / rate + 0.0051
        assert delay >= 0.02
        time += delay
    assert time == pytest.approx(count / rate, abs=0.0051)


def test_pictures_come_back_as_they_were_and_small_ones_are_enlarged():
    rng = np.random.default_rng(0)
    colours = rng.integers(256, size=(200, 3), dtype=np.uint8)
    pictures = [colours[rng.integers(200, size=(30, 40))]]
    for _ in range(5):
        pictures.append(pictures[-1].copy())
        x, y = rng.integers(21, size=2)
        pictures[-1][y : y + 9, x : x + 9] = colours[rng.integers(200, size=(9, 9))]
    for (shown, _), picture in zip(frames(pictures, 0.1), pictures, strict=True):
        assert np.array_equal(shown[:240], picture.repeat(8, 0).repeat(8, 1))


def test_a_box_lies_around_its_object_at_any_scale():
    box = {"kind": 0, "x": 2, "y": 1, "width": 3, "height": 2}
    rows, columns = with_boxes(np.zeros((40, 40, 3), np.uint8), [box], scale=4).any(2).nonzero()
    assert (columns.min(), columns.max(), rows.min(), rows.max()) == (7, 20, 3, 12)


@pytest.mark.parametrize("shade", [0, 128, 255])
@pytest.mark.parametrize(("y", "side"), [(100, -1), (0, 1)], ids=["above", "below at the top"])
def test_the_players_arrow_stands_out_on_any_shade_and_leaves_the_player_clear(shade, y, side):
    plain = np.full((200, 300, 3), shade, np.uint8)
    marked = with_boxes(plain, [], Box(30, y // 2, 5, 4), scale=2)
    rows, columns = (abs(marked.astype(int) - shade) > 120).all(2).nonzero()
    assert len(rows) > 25
    assert columns.mean() == pytest.approx(65, abs=1)
    assert (side * (rows - (y + 4)) > 4).all() and abs(rows - (y + 4)).max() < 24
