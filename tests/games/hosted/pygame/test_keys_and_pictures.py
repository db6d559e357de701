"""The conversions that a bot needs with no game running."""

import numpy as np
import pygame
import pytest
from hypothesis import given
from hypothesis import strategies as st

from spriterl.core.errors import SpriterlError
from spriterl.core.lens import Lens
from spriterl.games.hosted import keys
from spriterl.games.hosted.keys import grid
from spriterl.games.hosted.pygame import key_codes, pictures


@given(st.integers(1, 600), st.integers(1, 300), st.sampled_from([16, 24, 32]), st.booleans())
def test_a_surface_is_seen_as_the_lens_sees_its_pixels(width, height, depth, part):
    pixels = np.random.default_rng(width).bytes(3 * (width + 1) * height)
    surface = pygame.Surface((width + part, height), 0, depth)
    surface.blit(pygame.image.frombytes(pixels, (width + 1, height), "RGB"), (0, 0))
    surface = surface.subsurface((1, 0, width, height)) if part else surface
    frame = np.frombuffer(pygame.image.tobytes(surface, "RGB"), np.uint8).reshape(height, width, 3)
    for shrink in ("skip", "keep-thin"):
        view = pictures.view(surface, (width, height), shrink)
        np.testing.assert_array_equal(view, Lens(frame.shape, shrink).picture(frame))
    assert not surface.get_locked()


def test_a_picture_of_another_size_is_refused():
    with pytest.raises(SpriterlError, match=r"size is \(3, 3\), and the game's \(4, 3\)"):
        pictures.view(pygame.Surface((3, 3)), (4, 3), "skip")


def test_every_key_is_read_back_from_its_name_and_from_its_constant():
    for constant, name in key_codes.constants().items():
        (typed,) = keys.listed(keys.spelt([name]))
        assert (
            key_codes.action(typed).codes
            == key_codes.action(constant).codes
            == [vars(pygame)[constant]]
        )


@pytest.mark.parametrize(
    "typed",
    [
        "left,Enter+mouse@1,2",
        " none, Left Arrow , K_RETURN + mouse@1, 2,",
        """["", 'LEFT', "mouse@1,2+pygame.K_RETURN", "left"]""",
    ],
)
def test_keys_are_read_as_people_type_them(typed):
    actions = keys.actions(map(key_codes.action, keys.listed(typed)), (0, 0), (9, 9))
    assert actions == [set(), {"left"}, {"return", "mouse@1,2"}]
    assert actions[1][pygame.K_LEFT] and pygame.K_UP not in actions[1]
    assert actions[2].place == (1, 2)


def test_a_number_of_places_is_laid_out_in_the_pictures_shape():
    assert [grid(n, (640, 480))[:2] for n in ("0", "7", "12", "2x5")] == [
        (0, 0),
        (7, 1),
        (4, 3),
        (2, 5),
    ]
