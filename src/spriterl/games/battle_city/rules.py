"""The rules: what a step does to the world, and the true objects in it.

Positions are top-left corners, in pixels, and times are steps. A lane is a row or a column of
cells. A tank is always in at least one lane, and a bullet flies along the middle of one.
"""

from typing import NamedTuple

import numpy as np

from spriterl.core.kernels import kernel
from spriterl.games.battle_city.maps import BRICK, CELLS, FLOOR, STEEL, Map

CELL = 16
SIDE = CELLS * CELL
BULLET = 4
STEPS = 500
PLAYER = 0
TANKS = 5
KILL_REWARD, STEP_REWARD = 1.0, -0.01

UP, RIGHT, DOWN, LEFT = range(4)
DX, DY = (0, 1, 0, -1), (-1, 0, 1, 0)
_FACINGS = ("up", "right", "down", "left")
ACTIONS = ("stay", *(f"{verb}-{facing}" for verb in ("move", "fire") for facing in _FACINGS))
STAY, MOVE, FIRE = 0, 1, 5

TANK_SPEED = 4
PLAYER_BULLET_SPEED, ENEMY_BULLET_SPEED = 24, 8
ENEMY_RELOAD = 24
PLAYER_WAIT, ENEMY_WAIT = 30, 2
EXPLOSION_STEPS, ARRIVAL_STEPS, SPARK_STEPS = 4, 4, 2
AIM_STEPS = 4
TURN_CHANCE = 0.25
CHASE_CHANCE = 0.3
STRAY_SHOT_CHANCE = 0.01

ALIVE, EXPLODING, WAITING, ARRIVING = range(4)

KINDS = (
    "brick",
    "steel",
    "water",
    *(f"{who}-{facing}" for who in ("player", "enemy", "enemy-bullet") for facing in _FACINGS),
    "player-bullet",
    "explosion",
    "arrival",
)
_PLAYER, _ENEMY, _ENEMY_BULLET, _PLAYER_BULLET, _EXPLOSION, _ARRIVAL = map(
    KINDS.index,
    ("player-up", "enemy-up", "enemy-bullet-up", "player-bullet", "explosion", "arrival"),
)
MAX_OBJECTS = CELLS * CELLS + 2 * TANKS

# `timer`, `reload`, `aim` and `spark` count the steps that are left.
_TANK = np.dtype([(f, np.int64) for f in ("x", "y", "facing", "phase", "timer", "reload", "aim")])
_BULLET = np.dtype([(f, np.int64) for f in ("x", "y", "facing", "flying", "spark")])
_TURN_DIE, _CHASE_DIE, _CHOICE_DIE, _SHOT_DIE = _DICE = range(4)


class World(NamedTuple):
    """One episode. Tank 0 is the player's, and bullet i is tank i's.

    terrain  (CELLS, CELLS), by [row, column]
    starts   (n, 2) pixel positions: the player's, then the enemies'
    dice     (STEPS, TANKS, 4) in [0, 1): all of the episode's chance, drawn beforehand
    """

    terrain: np.ndarray
    starts: np.ndarray
    tanks: np.ndarray
    bullets: np.ndarray
    dice: np.ndarray


def new_world(layout: Map, rng: np.random.Generator) -> World:
    """The start of an episode. Enemies for which there is no start left arrive later."""
    starts = CELL * np.vstack([layout.player_start, rng.permutation(layout.enemy_starts)])
    tanks = np.zeros(TANKS, _TANK)
    tanks["x"][: len(starts)], tanks["y"][: len(starts)] = starts[:TANKS].T
    tanks["facing"][1:] = DOWN
    tanks["phase"][len(starts) :] = WAITING
    dice = rng.random((STEPS, TANKS, len(_DICE)))
    return World(layout.terrain.copy(), starts, tanks, np.zeros(TANKS, _BULLET), dice)


@kernel
def advance(world: World, time: int, action: int) -> bool:
    """Play step number `time`. Returns whether the player destroyed an enemy."""
    for i, tank in enumerate(world.tanks):
        dice = world.dice[time % STEPS, i]
        tank.reload = max(tank.reload - 1, 0)
        if tank.phase != ALIVE:
            _respawn(world, i, dice[_CHOICE_DIE])
            continue
        order = action if i == PLAYER else _enemy_action(world, i, dice)
        if order >= FIRE:
            aimed = tank.facing == order - FIRE  # turning takes the step, so spraying does not pay
            _turn(world, i, order - FIRE)
            if aimed:
                _fire(world, i)
        elif order >= MOVE:
            _turn(world, i, order - MOVE)
            if _can_drive(world, i, tank.facing):
                tank.x += TANK_SPEED * DX[tank.facing]
                tank.y += TANK_SPEED * DY[tank.facing]
    killed = False
    for i in range(TANKS):
        killed |= _fly(world, i) and i == PLAYER
    return killed


@kernel
def list_objects(world: World, rows: np.ndarray) -> None:
    """Fill (MAX_OBJECTS, 5) `rows` with (kind, x, y, width, height), then with -1."""
    n = 0
    for row in range(CELLS):
        for column in range(CELLS):
            terrain = world.terrain[row, column]
            if terrain != FLOOR:
                _describe(rows[n], terrain - BRICK, column * CELL, row * CELL, CELL)
                n += 1
    for i, tank in enumerate(world.tanks):
        if tank.phase != WAITING:
            if tank.phase == ALIVE:
                kind = (_PLAYER if i == PLAYER else _ENEMY) + tank.facing
            else:
                kind = _EXPLOSION if tank.phase == EXPLODING else _ARRIVAL
            _describe(rows[n], kind, tank.x, tank.y, CELL)
            n += 1
    for i, bullet in enumerate(world.bullets):
        if bullet.flying:
            kind = _PLAYER_BULLET if i == PLAYER else _ENEMY_BULLET + bullet.facing
            _describe(rows[n], kind, bullet.x, bullet.y, BULLET)
            n += 1
    rows[n:] = -1


@kernel
def _describe(row: np.ndarray, kind: int, x: int, y: int, side: int) -> None:
    row[0], row[1], row[2], row[3], row[4] = kind, x, y, side, side


@kernel
def _lane(position: int) -> int:
    """The lane that holds a tank's centre."""
    return (position + CELL // 2) // CELL


@kernel
def _has_room(world: World, i: int, x: int, y: int) -> bool:
    """Whether tank i could stand at (x, y)."""
    if min(x, y) < 0 or max(x, y) > SIDE - CELL:
        return False
    for row in (y // CELL, (y + CELL - 1) // CELL):
        for column in (x // CELL, (x + CELL - 1) // CELL):
            if world.terrain[row, column] != FLOOR:
                return False
    for j, other in enumerate(world.tanks):
        solid = j != i and (other.phase == ALIVE or other.phase == ARRIVING)
        if solid and abs(other.x - x) < CELL and abs(other.y - y) < CELL:
            return False
    return True


@kernel
def _in_lane(x: int, y: int, facing: int) -> tuple[int, int]:
    """The nearest position in a lane that runs the way of `facing`."""
    return (x, _lane(y) * CELL) if DX[facing] else (_lane(x) * CELL, y)


@kernel
def _turn(world: World, i: int, facing: int) -> None:
    tank = world.tanks[i]
    tank.facing = facing
    x, y = _in_lane(tank.x, tank.y, facing)
    if _has_room(world, i, x, y):
        tank.x, tank.y = x, y


@kernel
def _can_drive(world: World, i: int, facing: int) -> bool:
    x, y = world.tanks[i].x, world.tanks[i].y
    return (x, y) == _in_lane(x, y, facing) and _has_room(
        world, i, x + TANK_SPEED * DX[facing], y + TANK_SPEED * DY[facing]
    )


@kernel
def _fire(world: World, i: int) -> None:
    tank, bullet = world.tanks[i], world.bullets[i]
    if tank.reload or bullet.flying:
        return
    if i != PLAYER:  # a timer on the player's gun would be a state that no view shows
        tank.reload = ENEMY_RELOAD
    x, y = _in_lane(tank.x, tank.y, tank.facing)
    bullet.x, bullet.y = x + (CELL - BULLET) // 2, y + (CELL - BULLET) // 2
    bullet.facing, bullet.flying, bullet.spark = tank.facing, 1, 0


@kernel
def _fly(world: World, i: int) -> bool:
    """Move bullet i, its own length at a time so that it skips nothing. Did it hit a tank?"""
    bullet = world.bullets[i]
    if not bullet.flying:
        bullet.spark = max(bullet.spark - 1, 0)
        return False
    for _ in range((PLAYER_BULLET_SPEED if i == PLAYER else ENEMY_BULLET_SPEED) // BULLET):
        x, y = bullet.x + BULLET * DX[bullet.facing], bullet.y + BULLET * DY[bullet.facing]
        if min(x, y) < 0 or max(x, y) > SIDE - BULLET:
            bullet.flying = 0
            return False
        bullet.x, bullet.y = x, y
        row, column = (y + BULLET // 2) // CELL, (x + BULLET // 2) // CELL
        if _stops_bullets(world.terrain[row, column]):
            if world.terrain[row, column] == BRICK:
                world.terrain[row, column] = FLOOR
            bullet.flying, bullet.spark = 0, SPARK_STEPS
            return False
        for j, tank in enumerate(world.tanks):
            foe = tank.phase == ALIVE and (i == PLAYER) != (j == PLAYER)
            if foe and -BULLET < x - tank.x < CELL and -BULLET < y - tank.y < CELL:
                tank.phase, tank.timer = EXPLODING, EXPLOSION_STEPS
                bullet.flying = 0
                return True
    return False


@kernel
def _stops_bullets(terrain: int) -> bool:
    return terrain in (BRICK, STEEL)


@kernel
def _respawn(world: World, i: int, die: float) -> None:
    """Take a destroyed tank one step through exploding, waiting and arriving."""
    tank = world.tanks[i]
    tank.timer -= 1
    if tank.timer > 0:
        return
    if tank.phase == EXPLODING:
        tank.phase, tank.timer = WAITING, PLAYER_WAIT if i == PLAYER else ENEMY_WAIT
    elif tank.phase == ARRIVING:
        tank.phase, tank.reload, tank.aim = ALIVE, 0, 0
    else:
        start = 0 if i == PLAYER else 1 + int(die * (len(world.starts) - 1))
        x, y = world.starts[start, 0], world.starts[start, 1]
        if _has_room(world, i, x, y):
            tank.x, tank.y, tank.facing = x, y, UP if i == PLAYER else DOWN
            tank.phase, tank.timer = ARRIVING, ARRIVAL_STEPS


@kernel
def _sees_player(world: World, i: int) -> int:
    """The way in which tank i has a clear shot at the player, or -1."""
    tank, player = world.tanks[i], world.tanks[PLAYER]
    if player.phase != ALIVE:
        return -1
    for facing in range(4):
        column, row = _lane(tank.x), _lane(tank.y)
        while min(column, row) >= 0 and max(column, row) < CELLS:
            if _stops_bullets(world.terrain[row, column]):
                break
            if column == _lane(player.x) and row == _lane(player.y):
                return facing
            column, row = column + DX[facing], row + DY[facing]
    return -1


@kernel
def _enemy_action(world: World, i: int, dice: np.ndarray) -> int:
    """Roam; on seeing the player, stop, take aim and fire."""
    tank, player = world.tanks[i], world.tanks[PLAYER]
    if tank.aim:
        tank.aim -= 1
        return STAY if tank.aim else FIRE + tank.facing
    at_crossing = tank.x % CELL == 0 and tank.y % CELL == 0
    if at_crossing and not tank.reload:
        facing = _sees_player(world, i)
        if facing >= 0:
            tank.facing, tank.aim = facing, AIM_STEPS
            return STAY
    if dice[_SHOT_DIE] < STRAY_SHOT_CHANCE:
        return FIRE + tank.facing
    if _can_drive(world, i, tank.facing) and not (at_crossing and dice[_TURN_DIE] < TURN_CHANCE):
        return MOVE + tank.facing

    chasing = player.phase == ALIVE and dice[_CHASE_DIE] < CHASE_CHANCE
    ways = [way for way in range(4) if _can_drive(world, i, way)]
    nearer = [w for w in ways if DX[w] * (player.x - tank.x) + DY[w] * (player.y - tank.y) > 0]
    if chasing and nearer:
        ways = nearer
    return MOVE + ways[int(dice[_CHOICE_DIE] * len(ways))] if ways else STAY
