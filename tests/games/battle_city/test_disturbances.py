import numpy as np
import pytest
from scipy.ndimage import correlate

from spriterl.games.battle_city.disturbances import FOREIGN, SPRITE, Blur, Interference

SHAPE = (40, 56, 3)


@pytest.fixture
def frame():
    return np.random.default_rng(0).integers(256, size=SHAPE, dtype=np.uint8)


@pytest.mark.parametrize(("size", "sigma"), [(2, 0.65), (3, 0.8), (4, 0.95), (15, 2.6)])
def test_blur_is_a_gaussian_filter_with_repeated_edges(frame, size, sigma):
    offsets = np.arange(size) - (size - 1) / 2
    kernel = np.exp(-(offsets**2 + offsets[:, None] ** 2) / (2 * sigma**2))
    expected = correlate(frame.astype(float), kernel[..., None] / kernel.sum(), mode="nearest")
    Blur(size, SHAPE).apply(frame)
    assert abs(frame - expected).max() <= 0.501


def test_blur_2_averages_a_pixel_with_those_above_and_left_of_it():
    frame = np.zeros(SHAPE, np.uint8)
    frame[5, 5] = 200
    Blur(2, SHAPE).apply(frame)
    assert (frame[5:7, 5:7] == 50).all()
    assert frame.sum() == 600


@pytest.mark.parametrize("size", [0, 1])
def test_a_blur_under_two_changes_nothing(frame, size):
    before = frame.copy()
    Blur(size, SHAPE).apply(frame)
    assert (frame == before).all()


@pytest.mark.parametrize(("count", "kinds"), [(3, 3), (10, 5)])
def test_interference_draws_that_many_sprites_of_several_kinds(count, kinds):
    frame = np.zeros((900, 900, 3), np.uint8)
    interference = Interference(count, frame.shape, np.random.default_rng(0))
    interference.apply(frame, time=7)
    sprites = [sprite[..., :3].tobytes() for sprite in FOREIGN]
    found = []
    for y, x in interference.corners(7):
        found.append(sprites.index(frame[y : y + SPRITE, x : x + SPRITE].tobytes()))
        frame[y : y + SPRITE, x : x + SPRITE] = 0
    assert (len(found), len(set(found)), frame.any()) == (count, kinds, False)


def test_the_picture_shows_around_a_foreign_sprite():
    frame = np.ones(SHAPE, np.uint8)
    Interference(1, SHAPE, np.random.default_rng(0)).apply(frame, time=0)
    assert 50 < (frame != 1).any(axis=2).sum() < SPRITE**2


def test_foreign_sprites_drift_smoothly_inside_the_picture():
    interference = Interference(10, SHAPE, np.random.default_rng(0))
    paths = np.array([interference.corners(time) for time in range(500)])
    assert (paths >= 0).all()
    assert (paths + SPRITE <= SHAPE[:2]).all()
    assert abs(np.diff(paths, axis=0)).max() <= 4
    assert np.ptp(paths, axis=0).max(axis=1).min() > 20
