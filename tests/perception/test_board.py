"""A board's lattice, and the tokens of its tiles."""

import numpy as np
import pytest
from board_games import drawn

from spriterl.core.lattice import Lattice, find_lattice, find_tile_map
from spriterl.perception.board import Board, BoardReader
from spriterl.perception.records import split_board, with_board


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
    tokens = np.ravel([BoardReader(board, False).read(picture).tokens for picture in pictures])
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
    assert reader.read(new).tried.tolist() == [7, 4]
    board.merge(reader.statistics())
    tiles = reader.read(new)
    assert (tiles.tokens == 5).all() and not len(tiles.tried)


def test_the_tokens_that_an_episode_has_shown_are_kept_in_its_records_until_it_ends():
    pictures = [drawn(np.full((3, 3), sort), 20) for sort in (1, 2, 3)]
    board = Board()
    board.fit(Lattice(8, 24, 20, 3, 3), [(picture, picture) for picture in pictures])
    reader, objects = BoardReader(board, False), np.arange(7, dtype=np.uint8)
    first = reader.read(pictures[0]).tokens[0, 0]
    rest, tiles = split_board(with_board(objects, reader.read(pictures[2])), board.lattice)
    assert rest.tolist() == objects.tolist()
    assert set(np.flatnonzero(tiles.shown)) == {first, tiles.tokens[2, 2]} != {first}
    reader.reset()
    assert reader.read(pictures[2]).shown.sum() == 1


def walk(step):
    """Pairs of views of a textured map with tiles of 14 px. The light changes between pairs."""
    rng = np.random.default_rng(0)
    textures = rng.integers(40, 200, (4, 1, 1, 3)) + rng.integers(-30, 30, (4, 14, 14, 1))
    regions = rng.integers(0, 3, (10, 10)).repeat(4, 0).repeat(4, 1)
    tiles = np.where(rng.random(regions.shape) < 0.08, 3, regions)
    world = textures[tiles].swapaxes(1, 2).reshape(560, 560, 3)
    for _ in range(48):
        light, start = rng.uniform(0.4, 1), step * rng.integers(1, 420 // step, 2)
        corners = start, start + step * rng.permutation([0, rng.choice([-1, 1])])
        yield [(light * world[y : y + 126, x : x + 126]).astype(np.uint8) for y, x in corners]


def test_a_view_that_scrolls_by_whole_tiles_is_a_tile_map_and_a_smooth_one_is_not():
    lattice = find_tile_map(list(walk(14))).snapped()
    assert lattice[2:] == (14, 9, 9)
    np.testing.assert_allclose(lattice[:2], 0, atol=1)
    assert find_tile_map(list(walk(3))) is None
