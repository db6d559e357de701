"""These kernels give the features of a board, from the (rows, columns) tokens of its tiles."""

import numpy as np

from spriterl.agents.sprite.feature_ids import NOBODY, Feature, feature_id
from spriterl.core.kernels import kernel
from spriterl.core.lattice import Lattice
from spriterl.perception.records import Tiles, opened

REACH = 5  # tiles, around the player
GROUND = 0  # the commonest token, which needs no feature
SIDES = (0, 1), (1, 0), (0, -1), (-1, 0)  # rows and columns to a tile's neighbours
_SMALL = 36  # tiles, of a board on which each pair of neighbours has features


@kernel
def tile_ids(record: np.ndarray, tiles: Tiles, lattice: Lattice) -> np.ndarray:
    heads, rows, _ = opened(record)
    if not heads[0].players:
        return _in_place(tiles.tokens, tiles.tried)
    row, column = (
        (rows[0].y - lattice.top) // lattice.pitch,
        (rows[0].x - lattice.left) // lattice.pitch,
    )
    return _around(tiles.tokens, int(row), int(column))


@kernel
def census_ids(tokens: np.ndarray) -> np.ndarray:
    """Say only about how many tiles have each token. Where places have features, that is enough."""
    counts = np.zeros(256, np.int64)
    for token in tokens.ravel():
        counts[token] += 1
    ids, n = np.empty(256, np.int64), 0
    for token, count in enumerate(counts):
        if count:
            size = int(np.sqrt(64 * count / tokens.size))
            ids[n], n = feature_id(Feature.CENSUS.value, NOBODY, NOBODY, 0, token, size), n + 1
    return ids[:n]


def shown_ids(shown: np.ndarray) -> np.ndarray:
    """Say which tokens the episode has shown. On a tile map that tells much of what was done."""
    return np.flatnonzero(shown) | feature_id.py_func(Feature.SHOWN.value, NOBODY, NOBODY, 0, 0, 0)


@kernel
def _around(tokens: np.ndarray, row: int, column: int) -> np.ndarray:
    """Describe the tiles by their offset from the player's, wherever that is."""
    ids, n = np.empty((2 * REACH + 1) ** 2, np.int64), 0
    for y in range(max(row - REACH, 0), min(row + REACH + 1, tokens.shape[0])):
        for x in range(max(column - REACH, 0), min(column + REACH + 1, tokens.shape[1])):
            if tokens[y, x] != GROUND:
                down, across = 32 + y - row, 32 + x - column
                ids[n] = feature_id(Feature.TILE.value, NOBODY, NOBODY, tokens[y, x], down, across)
                n += 1
    return ids[:n]


@kernel
def _in_place(tokens: np.ndarray, tried: np.ndarray) -> np.ndarray:
    """Describe each tile where it lies, and on a small board with its neighbours too.

    Both tiles of a pair describe it, so that each feature has a mirror image.
    """
    (rows, columns), ids, n = tokens.shape, np.empty(9 * tokens.size + len(tried), np.int64), 0
    for action in tried:
        ids[n], n = feature_id(Feature.TRIED.value, NOBODY, NOBODY, 0, action >> 8, action), n + 1
    for y in range(rows):
        for x in range(columns):
            token, place = tokens[y, x], y * columns + x
            if token != GROUND:
                ids[n], n = feature_id(Feature.SQUARE.value, NOBODY, NOBODY, token, y, x), n + 1
            for side in range(len(SIDES) if tokens.size <= _SMALL else 0):
                row, column = y + SIDES[side][0], x + SIDES[side][1]
                if not (0 <= row < rows and 0 <= column < columns):
                    continue
                other, pair = tokens[row, column], len(SIDES) * place + side
                relation = 4 * (token == other) + 2 * (token == GROUND) + (other == GROUND)
                ids[n] = feature_id(Feature.PAIR.value, NOBODY, NOBODY, pair, token, other)
                ids[n + 1] = feature_id(Feature.RELATION.value, NOBODY, NOBODY, pair, 0, relation)
                n += 2
    return ids[:n]
