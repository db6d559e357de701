"""The world's picture."""

from typing import NamedTuple

import numpy as np

from spriterl.core.kernels import kernel
from spriterl.games.battle_city import art
from spriterl.games.battle_city.maps import CELLS
from spriterl.games.battle_city.rules import (
    ALIVE,
    ARRIVING,
    BULLET,
    CELL,
    EXPLODING,
    PLAYER,
    SIDE,
    TANK_SPEED,
    World,
)


class _Sprites(NamedTuple):
    tanks: np.ndarray
    bullets: np.ndarray
    explosion: np.ndarray
    spark: np.ndarray
    arrival: np.ndarray


_SPRITES = _Sprites(art.TANKS, art.BULLETS, art.EXPLOSION, art.SPARK, art.ARRIVAL)


class Renderer:
    """Draws worlds. It keeps the terrain's picture, which seldom changes."""

    def __init__(self) -> None:
        self._scenery = np.empty((SIDE, SIDE, 3), np.uint8)
        self._terrain = b""
        self._frame = np.empty_like(self._scenery)

    def draw(self, world: World) -> np.ndarray:
        """The picture, in an array that the next call overwrites."""
        if (terrain := world.terrain.tobytes()) != self._terrain:
            self._terrain = terrain
            cells = self._scenery.reshape(CELLS, CELL, CELLS, CELL, 3)
            cells[:] = art.TILES[world.terrain].swapaxes(1, 2)
        self._frame[:] = self._scenery
        _draw_sprites(self._frame, world.tanks, world.bullets, _SPRITES)
        return self._frame


@kernel
def _draw_sprites(
    frame: np.ndarray, tanks: np.ndarray, bullets: np.ndarray, sprites: _Sprites
) -> None:
    for i, tank in enumerate(tanks):
        if tank.phase == ALIVE:
            tracks = (tank.x + tank.y) // TANK_SPEED % 2
            _paste(frame, sprites.tanks[int(i != PLAYER), tracks, tank.facing], tank.x, tank.y)
        elif tank.phase == EXPLODING:
            _paste(frame, sprites.explosion[tank.timer - 1], tank.x, tank.y)
        elif tank.phase == ARRIVING:
            _paste(frame, sprites.arrival[tank.timer - 1], tank.x, tank.y)
    for i, bullet in enumerate(bullets):
        x, y = bullet.x - (CELL - BULLET) // 2, bullet.y - (CELL - BULLET) // 2
        if bullet.flying:
            _paste(frame, sprites.bullets[int(i != PLAYER), bullet.facing], x, y)
        elif bullet.spark:
            _paste(frame, sprites.spark[bullet.spark - 1], x, y)


@kernel
def _paste(frame: np.ndarray, sprite: np.ndarray, x: int, y: int) -> None:
    """Copy the opaque pixels of an RGBA sprite that fall inside the frame."""
    for row in range(max(0, -y), min(CELL, SIDE - y)):
        for column in range(max(0, -x), min(CELL, SIDE - x)):
            if sprite[row, column, 3]:
                for channel in range(3):
                    frame[y + row, x + column, channel] = sprite[row, column, channel]
