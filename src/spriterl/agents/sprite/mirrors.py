"""Most games play alike under a flip from left to right, and many from top to bottom too.

So a feature shares one embedding with its images. A mirror is a number: 1 across, 2 down, and
3 both. A folded id is the least of a feature's images, under two bits for the mirror that shows it.
"""

from collections.abc import Mapping

import numpy as np

from spriterl.agents.sprite.feature_ids import ID_BITS, Feature
from spriterl.agents.sprite.tile_ids import SIDES
from spriterl.core.interfaces import NewAction
from spriterl.core.kernels import leaf
from spriterl.core.lattice import Lattice
from spriterl.perception.player.opposites import no_opposites
from spriterl.perception.tiles import SCREEN_CELL, SIDE

_BYTE = np.arange(256)


class Mirrors:
    """Only a mirror that swaps some of the game's actions is used."""

    def __init__(self, width: int) -> None:
        self._width = width
        self.lattice: Lattice | None = None
        """This is the game's board, which must be set before `opposites`."""
        self.opposites = no_opposites()

    @property
    def opposites(self) -> np.ndarray:
        """This is (2, actions): each action's image across, and down."""
        return self._opposites

    @opposites.setter
    def opposites(self, opposites: np.ndarray) -> None:
        self._opposites, self._images = opposites, _images(self._width, self.lattice, opposites)
        self.used = int((opposites != no_opposites()).any(1) @ [1, 2])

    def add_actions(self, new_actions: Mapping[int, NewAction]) -> None:
        """Where `left` mirrors `right`, a new `left+space` mirrors a new `right+space`."""
        opposites = self._opposites.copy()
        numbers = {new: n for n, new in new_actions.items() if n < opposites.shape[1]}
        for images in opposites:
            for (parent, more), action in numbers.items():
                if images[parent] != parent:
                    images[action] = numbers.get(NewAction(images[parent], more), action)
        self.opposites = opposites

    def fold(self, ids: np.ndarray) -> None:
        """Fold the ids in place."""
        _fold(ids, self._images, self.used)


def _images(width: int, lattice: Lattice | None, opposites: np.ndarray) -> np.ndarray:
    """Return (2, features, 3, 256): what an id's last three bytes become, across and down.

    A picture's middle column is seldom far from its game's, but its middle row is. So a feature
    that has a height on the screen has no image down.
    """
    same, signed, sign = _BYTE, 64 - _BYTE, 2 - _BYTE
    heading = _BYTE + 2 - 2 * (_BYTE % 3), _BYTE + 6 - 6 * (_BYTE // 3 % 3)
    ray, thick = _BYTE // 2, _BYTE % 2
    rays = (4 - ray) % 8 * 2 + thick, -ray % 8 * 2 + thick
    none, across, down = (same, same), (signed, same), (same, signed)
    actions = tuple(np.pad(opposites, ((0, 0), (0, 1)), constant_values=255))
    grid = none, (same, _BYTE + SIDE - 1 - 2 * (_BYTE & 63)), (SIDE - 1 - _BYTE, same)

    def column(size: int, shift: int = 0) -> tuple[np.ndarray, np.ndarray]:
        return round((width + 2 * shift) / size) - 1 - _BYTE, same

    roles = {
        Feature.ACTION: (none, none, actions),
        Feature.COLUMN: (none, none, column(4)),
        Feature.CELL: (none, none, column(8, 4)),
        Feature.REGION: ((heading[0], same), none, column(20)),
        Feature.VELOCITY: (none, down, across),
        Feature.LOOK: (none, none, heading),
        Feature.RUN_ACROSS: (none, across, column(12, 6)),
        Feature.TURNING: (none, (signed, signed), (signed, signed)),
        Feature.RAY: (rays, none, none),
        Feature.OFFSET: (none, down, across),
        Feature.APPROACH: (heading, down, across),
        Feature.ANY_APPROACH: (heading, down, across),
        Feature.ACROSS: ((same, sign), down, across),
        Feature.DOWN: ((sign, same), across, down),
        Feature.CHASE_ACROSS: (across, down, across),
        Feature.CHASE_DOWN: (down, across, down),
        Feature.FAR: grid,
        Feature.NEAR: grid,
        Feature.DIRECTION: (none, down, across),
        Feature.CROSSING: (none, down, across),
        Feature.GAP: (none, down, across),
        Feature.TILE: (none, down, across),
        Feature.SCREEN: (none, none, column(SCREEN_CELL)),
        Feature.CAMERA: (none, down, across),
    }
    if lattice:
        roles |= {
            Feature.TRIED: (none, none, actions),
            Feature.SQUARE: (
                none,
                (same, lattice.rows - 1 - _BYTE),
                (lattice.columns - 1 - _BYTE, same),
            ),
            Feature.PAIR: (_sides(lattice), none, none),
            Feature.RELATION: (_sides(lattice), none, none),
        }
    table = np.array([roles.get(feature, (none, none, none)) for feature in Feature])
    return np.ascontiguousarray(table.transpose(2, 0, 1, 3) & 255, np.uint8)


def _sides(lattice: Lattice) -> tuple[np.ndarray, np.ndarray]:
    """Return the images of the sides of tiles, which are numbered tile by tile."""
    tile, side = divmod(_BYTE, len(SIDES))
    row, column = divmod(tile, lattice.columns)
    across = row * lattice.columns + lattice.columns - 1 - column, (2 - side) % 4
    down = (lattice.rows - 1 - row) * lattice.columns + column, -side % 4
    return 4 * across[0] + across[1], 4 * down[0] + down[1]


@leaf
def _image(feature: int, images: np.ndarray, axis: int) -> int:
    image = feature >> 24
    for place in range(3):
        image = image << 8 | images[axis, feature >> 40, place, feature >> 16 - 8 * place & 255]
    return image


@leaf
def _fold(ids: np.ndarray, images: np.ndarray, used: int) -> None:
    for i in range(len(ids)):
        across = _image(ids[i], images, 0) if used & 1 else ids[i]
        least = min(ids[i] << 2, across << 2 | 1)
        if used & 2:
            least = min(least, _image(ids[i], images, 1) << 2 | 2)
            least = min(least, _image(across, images, 1) << 2 | 3)
        ids[i] = (least & 3) << ID_BITS | least >> 2
