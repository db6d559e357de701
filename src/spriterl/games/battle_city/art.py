"""The art: a terrain tile for each cell, and RGBA sprites of one cell's size."""

import numpy as np

from spriterl.games.battle_city.disturbances import paint
from spriterl.games.battle_city.rules import ARRIVAL_STEPS, CELL, EXPLOSION_STEPS, SPARK_STEPS

# Tanks and bullets face up, and are drawn as their left half. T and t are the links of a track.
_PLAYER = """
    .......w
    .......l
    TTo....l
    tto.oool
    TToolyyl
    ttolyyod
    TToyyoll
    ttoyolly
    TToyolyg
    ttoyolgG
    TToyoyyg
    ttoydoyy
    TToyddoo
    ttoodydy
    TTo.oooo
    tto.....
"""
_PLAYER_INKS = {"w": 0xFFFFFF, "l": 0xFFF096, "y": 0xF5C62B, "d": 0xC08A18, "o": 0x6E4E10}
_PLAYER_INKS |= {"g": 0x2FA84F, "G": 0xA6F5A0}
_PLAYER_LINKS = (0xD9B45A, 0x54401A)
_ENEMY = """
    .....w..
    .....s..
    .....s.o
    .....sol
    ....oslm
    ...olsmm
    Ttolmsoo
    Ttlmmocc
    tTlmmocw
    tTomdocc
    Tt.omdoo
    Ttolmmdd
    tTlmdmmm
    tTmdodod
    Ttoo.r.r
    Tt......
"""
_ENEMY_INKS = {"w": 0xFFFFFF, "s": 0xE4DCF5, "l": 0xFF9BEA, "m": 0xD640C8, "d": 0x92289E}
_ENEMY_INKS |= {"o": 0x4E1668, "c": 0x3CE6F0, "r": 0xFF5A3C}
_ENEMY_LINKS = (0xA68CDC, 0x3A2A62)
_BULLET = (
    "........ " * 5 + ".......a ......aw ......ww ......aw ......ba .......b .......b .......c"
)
_BULLET += " ........" * 3
_PLAYER_BULLET_INKS = {"w": 0xFFFFFF, "a": 0xFFE85A, "b": 0xF09A28, "c": 0x8A4E18}
_ENEMY_BULLET_INKS = {"w": 0xFFE6FA, "a": 0xFF50B4, "b": 0xB42C96, "c": 0x5E1C64}

_Y, _X = np.mgrid[:CELL, :CELL]
_ACROSS, _DOWN = _X - (CELL - 1) / 2, _Y - (CELL - 1) / 2
_GRAIN = (_X * _X * 7 + _Y * _Y * 13 + _X * _Y * 5 + _X * 3 + _Y) % 11


def _tile(shades: np.ndarray, *colours: int) -> np.ndarray:
    return np.array([tuple(colour.to_bytes(3)) for colour in colours], np.uint8)[shades]


def _floor() -> np.ndarray:
    return _tile((_GRAIN == 3).astype(int), 0x12151A, 0x171B21)


def _brick() -> np.ndarray:
    mortar = (_Y % 4 == 3) | ((_X + _Y // 4 * 4) % 8 == 7)
    shades = np.select([mortar, _Y % 4 == 0, _GRAIN < 3], [0, 1, 2], 3)
    return _tile(shades, 0x46302A, 0xC4683E, 0x863620, 0xA4482A)


def _steel() -> np.ndarray:
    rivet = np.isin(_X, (3, 12)) & np.isin(_Y, (3, 12))
    shadow = (np.maximum(_X, _Y) == CELL - 1) | np.roll(rivet, 1, axis=0)
    shine = np.isin(_X + _Y, (12, 13, 16)) & (np.maximum(abs(_ACROSS), abs(_DOWN)) < 4)
    shades = np.select(
        [shadow, rivet | (np.minimum(_X, _Y) == 0), shine | (_GRAIN == 0)], [0, 1, 2], 3
    )
    return _tile(shades, 0x414A58, 0xCDD6E0, 0xA0ACBA, 0x7E8A9A)


def _water() -> np.ndarray:
    wave = (_Y + np.rint(1.2 * np.sin(_X * np.pi / 4))) % 8
    shades = np.select(
        [(wave == 1) & (_GRAIN < 5), wave == 1, wave == 2, wave > 5], [0, 1, 2, 3], 4
    )
    return _tile(shades, 0x9CD2F5, 0x529BE0, 0x2F74C8, 0x184494, 0x2058B0)


def _facings(sprite: np.ndarray) -> list[np.ndarray]:
    return [np.rot90(sprite, -facing) for facing in range(4)]


def _tank(drawing: str, inks: dict[str, int], links: tuple[int, int]) -> list[list[np.ndarray]]:
    return [_facings(paint(drawing, inks | dict(zip(k, links, strict=True)))) for k in ("Tt", "tT")]


def _glow(distance: np.ndarray, *colours: int) -> np.ndarray:
    """Bands of colour from distance 0 to 1, and nothing beyond."""
    shades = np.minimum(distance * len(colours), len(colours) - 1).astype(int)
    return np.dstack([_tile(shades, *colours), 255 * (distance < 1)]).astype(np.uint8)


def _blast(radius: float, age: float) -> np.ndarray:
    """A ragged ball of fire, which turns to smoke as `age` goes from 0 to 1."""
    ragged = 1 + 0.15 * np.sin(7 * np.arctan2(_DOWN, _ACROSS) + 9 * age) + (_GRAIN - 5) / 50
    distance = np.hypot(_ACROSS, _DOWN) / (radius * ragged)
    heat = (0xFFFFFF, 0xFFF2A0, 0xFFC83C, 0xFF8220, 0xDC3C1E, 0x782820, 0x4A4246)
    first = round(3 * age)
    return _glow(np.where(4 * age**3 > _GRAIN + 1, 1, distance), *heat[first : first + 4])


def _star(radius: float) -> np.ndarray:
    distance = (abs(_ACROSS) ** 0.6 + abs(_DOWN) ** 0.6) / (radius**0.6 + 0.7)
    return _glow(distance, 0xFFFFFF, 0xFFFFFF, 0xD2FFF5, 0x78EBDC, 0x2A9BA5)


TILES = np.array([_floor(), _brick(), _steel(), _water()])
"""By terrain."""
TANKS = np.array(
    [_tank(_PLAYER, _PLAYER_INKS, _PLAYER_LINKS), _tank(_ENEMY, _ENEMY_INKS, _ENEMY_LINKS)]
)
"""By [is an enemy's, position of the tracks, facing]."""
BULLETS = np.array([_facings(paint(_BULLET, i)) for i in (_PLAYER_BULLET_INKS, _ENEMY_BULLET_INKS)])
"""By [is an enemy's, facing]."""

# Animations run backwards, since they are indexed by the steps that are left.
EXPLOSION = np.array([_blast(6 + 2 * age, age) for age in np.linspace(1, 0, EXPLOSION_STEPS)])
SPARK = np.array([_blast(3 + 2 * age, age) for age in np.linspace(0.7, 0, SPARK_STEPS)])
ARRIVAL = np.array([_star(radius) for radius in np.linspace(8, 3, ARRIVAL_STEPS)])
