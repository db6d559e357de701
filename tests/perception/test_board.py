"""A board's lattice, and the tokens of its tiles."""

import numpy as np
import pytest
from board_games import drawn

from spriterl.core.lattice import find_lattice
from spriterl.perception.board import Board, BoardReader


def boards(shape, sorts=5, changed=0.3, count=30):
    rng = np.random.default_rng(1)
    tiles = rng.integers(0, sorts, shape)
    for _ in range(count):
        tiles = np.where(rng.random(shape) < changed, rng.integers(0, sorts, shape), tiles)
        yield tiles


@pytest.mark.parametrize(
    ("shape", "pitch", "inset"),
    [
        ((4, 4), 40, 0.05),
        ((8, 8), 20.3, 0.15),
        ((8, 7), 21.33, 0.25),
        ((20, 10), 8, 0),
        ((9, 9), 7, 0.1),
    ],
)
def test_the_lattice_is_found_and_each_sort_of_tile_gets_one_token(shape, pitch, inset):
    tiles = list(boards(shape))
    pictures = [drawn(one, pitch, inset=inset) for one in tiles]
    lattice = find_lattice(pictures)
    assert (lattice.rows, lattice.columns) == shape
    np.testing.assert_allclose(lattice[:2], (8, 24), atol=0.12 * pitch)
    assert lattice.pitch == pytest.approx(pitch, rel=0.015)
    board = Board()
    board.fit(lattice, [(picture, picture) for picture in pictures])
    tokens = np.concatenate([BoardReader(board, False).read(picture)[0] for picture in pictures])
    assert len(set(zip(tokens, np.ravel(tiles), strict=True))) == len(set(tokens)) == 5


def test_sprites_that_move_freely_and_a_still_picture_have_no_lattice():
    rng, pictures = np.random.default_rng(0), np.zeros((48, 160, 160, 3), np.uint8)
    assert find_lattice(pictures) is None
    for picture in pictures:
        for x, y in rng.integers(0, 150, (12, 2)):
            picture[y : y + 10, x : x + 10] = 200
    assert find_lattice(pictures) is None


def test_a_new_look_gets_a_token_once_it_rests_and_vain_actions_are_kept_until_a_change():
    pictures = [drawn(one, 20) for one in boards((8, 8))]
    board = Board()
    board.fit(find_lattice(pictures), [(picture, picture) for picture in pictures])
    reader, new = BoardReader(board, True), drawn(np.full((8, 8), 9), 20)
    reader.read(new)
    assert reader.statistics() == {}
    for action in (4, 7, 4):
        reader.note_action(action)
    assert reader.read(new)[1] == [7, 4]
    board.merge(reader.statistics())
    tokens, tried = reader.read(new)
    assert set(tokens) == {5} and tried == []
