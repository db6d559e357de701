from itertools import combinations

import numpy as np
import pytest
from agents.linear import naive

import spriterl


def drawn(text):
    return np.array([[pixel == "#" for pixel in line] for line in text.split()])


FLAG = drawn("####### ####### ####... #...... #...... #...... #......")
RING = drawn("######### #.......# #.......# #.......# #.......# #.......# #########")
BAR = np.ones((13, 3), bool)
LOGO, RARITY = np.ones((5, 21), bool), drawn("#.#.#.#.#.# .#.#.#.#.#.")


def scene(*sprites):
    """Each sprite is (shape, x, y, colour), placed by its centre."""
    screen = np.full((210, 160), 4, np.uint8)
    screen[100:] = 148
    for shape, x, y, colour in sprites:
        top, left = y - len(shape) // 2, x - shape.shape[1] // 2
        screen[top : top + len(shape), left : left + shape.shape[1]][shape] = colour
    return screen


@pytest.fixture(scope="module")
def encoder():
    """A flag that turns and changes colour, a ring, a bar, a blinking logo and one rare thing."""
    rng, screens = np.random.default_rng(0), []
    for t in range(300):
        x = rng.integers(10, 150, 3)
        sprites = [(FLAG[:, :: 1 - t % 2 * 2], x[0], 30, 30 + t % 3 * 16)]
        sprites += [(RING, x[1], 70, 30)] * (t % 4 > 0) + [(BAR, x[2], 150, 30)] * (t % 2)
        sprites += [(LOGO, 80, 200, 60)] * (t % 3 == 0) + [(RARITY, 20 + 50 * t, 180, 90)] * (t < 2)
        screens.append(scene(*sprites))
    return spriterl.make_encoder("disco").fit(screens)


def test_disco_finds_the_moving_shapes_whatever_their_colour_or_facing(encoder):
    screen = scene(
        (BAR, 20, 20, 200),
        (FLAG, 50, 60, 200),
        (RING, 90, 99, 200),
        (FLAG[:, ::-1], 120, 140, 14),
        (LOGO, 80, 200, 60),
        (RARITY, 20, 180, 90),
    )
    assert len(encoder._encoder.classes.shapes) == 2 * 3
    objects = encoder._encoder.observe(screen).tolist()
    assert objects == [[0, 50, 60], [0, 120, 140], [1, 90, 99], [2, 20, 20]]


@pytest.mark.parametrize("seed", range(5))
def test_the_tiles_that_are_on_are_those_that_hold_an_object_or_a_pair(encoder, seed):
    rng = np.random.default_rng(seed)
    classes = [0, 0, 1, 2]
    places = np.column_stack(
        [rng.integers(22, 138, 4), rng.integers(-3, 4, 4) + np.arange(25, 200, 50)]
    )
    moves = rng.integers(-12, 13, (4, 2))
    encoder.reset()
    for now in (places - moves, places):
        shapes = [(FLAG, RING, BAR)[k] for k in classes]
        ids = encoder.encode(scene(*((s, x, y, 30) for s, (x, y) in zip(shapes, now, strict=True))))
    points = [("position", (k,), place) for k, place in zip(classes, places, strict=True)]
    for i, j in combinations(range(4), 2):
        points.append(("position", (classes[j], classes[i]), places[j] - places[i]))
        points.append(("velocity", (classes[j], classes[i]), moves[j] - moves[i]))
    holders = set()
    for index in ids:
        text = encoder.describe(index)
        *kinds, x0, x1, y0, y1, tiling = naive.numbers(text)
        held = {
            (number, tiling)
            for number, (what, own, (x, y)) in enumerate(points)
            if what in text and own == tuple(kinds) and x0 <= x <= x1 and y0 <= y <= y1
        }
        assert held, text
        holders |= held
    assert len(holders) == 8 * len(points)
