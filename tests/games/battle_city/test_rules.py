from itertools import combinations

import numpy as np
import pytest

from spriterl.games.battle_city import maps, rules
from spriterl.games.battle_city.maps import BRICK, FLOOR, STEEL, WATER
from spriterl.games.battle_city.rules import (
    ALIVE,
    ARRIVING,
    CELL,
    DOWN,
    EXPLODING,
    FIRE,
    KINDS,
    LEFT,
    MOVE,
    RIGHT,
    STAY,
    UP,
    WAITING,
)

FOR_EVER = 10**6


class Scene:
    """An open field with the player in cell (4, 4), and no enemy until one is placed."""

    def __init__(self):
        rows = ["E........E", *["." * 10] * 3, "....P.....", *["." * 10] * 5]
        self.world = rules.new_world(maps.parse("\n".join(rows), ""), np.random.default_rng(0))
        self.world.dice[:] = 0.99  # no stray shots, and no turns of a whim
        self.terrain = self.world.terrain
        self.tanks = self.world.tanks.view(np.recarray)
        self.bullets = self.world.bullets.view(np.recarray)
        self.tanks.phase[1:], self.tanks.timer[1:] = WAITING, FOR_EVER
        self.player = self.tanks[0]

    def enemy(self, x, y, *, parked=True, facing=DOWN, slot=1):
        tank = self.tanks[slot]
        tank.x, tank.y, tank.facing, tank.phase, tank.aim = x, y, facing, ALIVE, parked * FOR_EVER
        return tank

    def play(self, action, wait=0):
        """One action, then `wait` steps of staying. Whether each step made a kill."""
        return [rules.advance(self.world, 0, a) for a in [action] + [STAY] * wait]

    def shoot(self, way, wait=0):
        """As `play`, for a shot by a player that faces that way already."""
        self.player.facing = way
        return self.play(FIRE + way, wait)

    def objects(self):
        rows = np.zeros((rules.MAX_OBJECTS, 5), np.int16)
        rules.list_objects(self.world, rows)
        count = (rows[:, 0] >= 0).sum()
        assert (rows[count:] == -1).all()
        return [(KINDS[kind], *box) for kind, *box in rows[:count].tolist()]


@pytest.fixture
def scene():
    return Scene()


@pytest.mark.parametrize(
    ("way", "place"), [(UP, (64, 60)), (RIGHT, (68, 64)), (DOWN, (64, 68)), (LEFT, (60, 64))]
)
def test_a_move_turns_the_tank_and_drives_it_four_pixels(scene, way, place):
    scene.play(MOVE + way, wait=1)
    assert (scene.player.x, scene.player.y, scene.player.facing) == (*place, way)


@pytest.mark.parametrize(("way", "place"), [(UP, (64, 0)), (RIGHT, (144, 64))])
def test_the_edge_stops_a_tank(scene, way, place):
    for _ in range(30):
        scene.play(MOVE + way)
    assert (scene.player.x, scene.player.y) == place


@pytest.mark.parametrize("terrain", [BRICK, STEEL, WATER])
def test_all_terrain_stops_a_tank(scene, terrain):
    scene.terrain[4, 6] = terrain
    for _ in range(10):
        scene.play(MOVE + RIGHT)
    assert scene.player.x == 80


@pytest.mark.parametrize("action", [MOVE + UP, FIRE + UP])
@pytest.mark.parametrize(("x", "lane"), [(68, 64), (72, 80), (76, 80)])
def test_a_turning_tank_slides_into_the_lane_of_its_centre(scene, action, x, lane):
    scene.player.x = x
    scene.play(action)
    assert scene.player.x == lane


@pytest.mark.parametrize(
    ("way", "place"), [(UP, (64, 0)), (RIGHT, (144, 64)), (DOWN, (64, 144)), (LEFT, (0, 64))]
)
def test_a_shot_kills_at_the_edge_within_three_steps(scene, way, place):
    enemy = scene.enemy(*place)
    assert scene.shoot(way, wait=2) == [False, False, True]
    assert (scene.player.facing, enemy.phase) == (way, EXPLODING)


@pytest.mark.parametrize(("y", "hit"), [(52, False), (56, True), (72, True), (76, False)])
def test_a_shot_hits_a_tank_that_is_half_in_its_lane(scene, y, hit):
    scene.enemy(128, y)
    assert any(scene.shoot(RIGHT, wait=6)) == hit


@pytest.mark.parametrize(
    ("terrain", "left", "hit"), [(BRICK, FLOOR, False), (STEEL, STEEL, False), (WATER, WATER, True)]
)
def test_a_bullet_breaks_brick_stops_at_steel_and_crosses_water(scene, terrain, left, hit):
    scene.terrain[4, 6] = terrain
    scene.enemy(112, 64)
    assert any(scene.shoot(RIGHT, wait=6)) == hit
    assert scene.terrain[4, 6] == left


def test_a_bullet_destroys_only_the_first_tank(scene):
    near, far = scene.enemy(80, 64, slot=2), scene.enemy(96, 64)
    scene.shoot(RIGHT, wait=2)
    assert (near.phase, far.phase) == (EXPLODING, ALIVE)


def test_firing_in_a_new_direction_only_turns_the_tank(scene):
    scene.enemy(80, 64)
    assert not any(scene.play(FIRE + RIGHT, wait=3))
    assert scene.player.facing == RIGHT
    assert scene.play(FIRE + RIGHT) == [True]


def test_the_player_fires_again_as_soon_as_its_bullet_is_gone(scene):
    scene.enemy(80, 64)
    scene.shoot(LEFT)  # leaves the field in its third step
    assert [scene.shoot(RIGHT)[0] for _ in range(3)] == [False, False, True]


def test_a_destroyed_enemy_is_back_at_a_start_in_ten_steps(scene):
    enemy = scene.enemy(80, 64)
    scene.shoot(RIGHT, wait=9)
    assert enemy.phase == ARRIVING
    scene.play(STAY)
    assert enemy.phase == ALIVE
    assert (enemy.x, enemy.y) in [(0, 0), (144, 0)]


def test_an_enemy_that_sees_the_player_stops_aims_and_fires(scene):
    enemy = scene.enemy(128, 64, parked=False)
    scene.play(STAY, wait=3)
    assert (enemy.x, enemy.y, enemy.facing, scene.bullets[1].flying) == (128, 64, LEFT, 0)
    scene.play(STAY)
    assert scene.objects()[-1] == ("enemy-bullet-left", 126, 70, 4, 4)


def test_an_enemy_does_not_see_through_a_wall(scene):
    scene.terrain[4, 6] = BRICK
    enemy = scene.enemy(128, 64, parked=False)
    scene.play(STAY)
    assert (enemy.x, enemy.y) == (128, 68)


def test_enemies_shoot_through_each_other_and_earn_the_player_nothing(scene):
    scene.enemy(112, 64, parked=False)
    between = scene.enemy(96, 64, slot=2)
    assert not any(scene.play(STAY, wait=9))
    assert (between.phase, scene.player.phase) == (ALIVE, EXPLODING)


def test_a_hit_player_can_do_nothing_for_38_steps_and_returns_to_its_start(scene):
    scene.player.x = 112
    enemy = scene.enemy(128, 64, parked=False)
    scene.play(STAY, wait=4)
    assert scene.player.phase == EXPLODING
    enemy.aim = FOR_EVER
    assert not any(scene.play(FIRE + RIGHT)[0] for _ in range(37))
    assert scene.player.phase == ARRIVING
    scene.play(STAY)
    assert (scene.player.phase, scene.player.x, scene.player.y) == (ALIVE, 64, 64)


def test_the_true_objects_are_terrain_tanks_and_bullets(scene):
    scene.terrain[0, 1], scene.terrain[2, 3], scene.terrain[9, 8] = BRICK, STEEL, WATER
    scene.enemy(16, 100, facing=LEFT)
    scene.shoot(RIGHT)
    assert scene.objects() == [
        ("brick", 16, 0, 16, 16),
        ("steel", 48, 32, 16, 16),
        ("water", 128, 144, 16, 16),
        ("player-right", 64, 64, 16, 16),
        ("enemy-left", 16, 100, 16, 16),
        ("player-bullet", 94, 70, 4, 4),
    ]


def test_four_enemies_come_through_a_single_start():
    layout = maps.parse("E.........\n" + "..........\n" * 8 + ".........P", "")
    world = rules.new_world(layout, np.random.default_rng(0))
    assert (world.tanks["phase"][1:] == ALIVE).sum() == 1
    for time in range(100):
        rules.advance(world, time, STAY)
    assert (world.tanks["phase"][1:] == ALIVE).all()


@pytest.mark.parametrize("number", maps.MAPS)
def test_tanks_stay_in_lanes_on_the_floor_and_clear_of_each_other(number):
    rng = np.random.default_rng(number)
    world = rules.new_world(maps.parse(maps.built_in(number), ""), rng)
    for time, action in enumerate(rng.integers(9, size=200).repeat(5).tolist()):
        rules.advance(world, time, action)
        places = [t[:2] for t in world.tanks.tolist() if t[3] in (ALIVE, ARRIVING)]
        for x, y in places:
            assert x % CELL == 0 or y % CELL == 0
            assert 0 <= min(x, y) <= max(x, y) <= 144
            assert world.terrain[y // CELL, x // CELL] == FLOOR
            assert world.terrain[(y + 15) // CELL, (x + 15) // CELL] == FLOOR
        for (x, y), (u, v) in combinations(places, 2):
            assert max(abs(x - u), abs(y - v)) >= CELL
