"""Opposite actions, features' mirror images, and a network that learns both sides from one."""

import numpy as np
import pytest
from board_games import drawn

from spriterl.agents.sprite.coarse_ids import coarse_ids
from spriterl.agents.sprite.encoder import Objects, ObjectSettings
from spriterl.agents.sprite.feature_ids import ID_BITS, Feature, feature_ids
from spriterl.agents.sprite.mirrors import Mirrors
from spriterl.agents.sprite.network import EmbeddingNetwork, NetworkSettings
from spriterl.agents.sprite.tile_ids import _in_place
from spriterl.core.interfaces import RandomStep, Sparse
from spriterl.core.lattice import Lattice
from spriterl.perception.finder.detections import DETECTION, MAX_KINDS
from spriterl.perception.player.opposites import find_opposites, no_opposites
from spriterl.perception.records import RAYS, blank_memory, record, with_scenery
from spriterl.rl.learner import TARGET, Batch
from spriterl.rl.segments import NO_VALUES
from spriterl.rl.sequence_replay import STEP, Rings

STILL, LEFT, RIGHT, UP, DOWN = (0, 0), (-1, 0), (1, 0), (0, -1), (0, 1)
BOTH = no_opposites()
BOTH[:, :5] = [0, 2, 1, 3, 4], [0, 1, 2, 4, 3]


def opposites(pushes, names=(), lag=0, inertia=0.0):
    """Of a player that each action pushes so, with noise. Unmoved actions are left out."""
    rng = np.random.default_rng(0)
    actions = rng.integers(len(pushes), size=3000)
    moves = np.roll(np.array(pushes, float)[actions], lag, 0) + rng.normal(0, 0.7, (3000, 2))
    for t in range(1, len(moves)):
        moves[t] += inertia * moves[t - 1]
    moves[rng.random(3000) < 0.1] = np.nan
    found = find_opposites(moves, actions, names)
    return [{(a, b) for a, b in enumerate(images.tolist()) if a < b} for images in found]


@pytest.mark.parametrize(("lag", "inertia"), [(0, 0), (1, 0), (0, 0.95)])
def test_actions_that_push_opposite_ways_are_paired(lag, inertia):
    pushes = [STILL, UP, RIGHT, LEFT, DOWN, (1, -1), (-1, 1), (-1, -1), (1, 1)]
    across, down = opposites(pushes, lag=lag, inertia=inertia)
    assert (across, down) == ({(2, 3), (5, 7), (6, 8)}, {(1, 4), (5, 8), (6, 7)})


def test_a_jump_has_no_opposite_and_neither_has_noise():
    assert opposites([STILL, LEFT, RIGHT, UP, (-1, -1), (1, -1)]) == [{(1, 2), (4, 5)}, set()]
    assert opposites([STILL] * 6) == [set(), set()]


def test_names_pair_the_rest_on_the_axis_that_the_moves_show():
    names = ["noop", "LEFT", "RIGHT", "fire-right", "fire-left", "up", "down"]
    assert opposites([STILL, UP, DOWN, *[STILL] * 4], names) == [set(), {(1, 2), (3, 4)}]


def scene_ids(seed, mirror):
    """Of a random scene on 161 × 161 px, drawn in a mirror. Its cells and boxes have middles."""
    rng, flips = np.random.default_rng(seed), np.array([mirror & 1, mirror >> 1], bool)
    picture = np.zeros((161, 168, 1), np.uint8)
    blocks = (2 * rng.integers(3, size=(23, 23)) * (rng.random((23, 23)) < 0.2)).astype(np.uint8)
    picture[:, :161, 0] = np.flip(
        np.kron(blocks, np.ones((7, 7))), tuple(np.flatnonzero(flips[::-1]))
    )
    centres, moves = rng.integers(40, 120, (6, 2)), rng.integers(-5, 6, (6, 2))
    centres[0] = 73, 87
    detections = np.zeros(6, DETECTION)
    detections["kind"], detections["width"], detections["height"] = range(1, 7), 7, 7
    detections["lean"] = detections["growth"] = 4
    detections["x"], detections["y"] = np.where(flips, 160 - centres, centres).T - 3
    detections["dx"], detections["dy"] = np.where(flips, -moves, moves).T
    memory, floor = blank_memory(), np.zeros_like(picture)
    memory["action"] = 1 + seed % 4
    for axis in np.flatnonzero(flips):
        memory["action"] = BOTH[axis, memory["action"]]
    objects = record(detections, 0, memory, np.ones(MAX_KINDS, bool), picture, floor)
    camera = np.where(flips, -moves[1], moves[1]).tolist()
    whole = with_scenery(objects, (picture, floor), (0, *camera, 0, 0), (7, 7), True)
    ids = np.concatenate([feature_ids(whole, True, True, True), coarse_ids(whole, True)])
    absolute = ("COLUMN", "ROW", "CELL", "REGION", "RUN_ACROSS", "RUN_DOWN", "PLACE")
    lopsided = "RAY"  # of two hits as near, a ray takes the one on its left
    return ids[~np.isin(ids >> 40, [Feature[name] for name in (*absolute, lopsided)])]


@pytest.mark.parametrize("mirror", [1, 2, 3])
def test_a_scene_and_its_image_fold_to_the_same_features(mirror):
    mirrors = Mirrors(160)
    mirrors.opposites = BOTH
    for seed in range(8):
        own, image = scene_ids(seed, 0), scene_ids(seed, mirror)
        assert len(set(own) - set(image)) > len(own) / 3
        mirrors.fold(own)
        mirrors.fold(image)
        assert len(set(own)) == len(own)
        assert sorted(own % 2**ID_BITS) == sorted(image % 2**ID_BITS)


@pytest.mark.parametrize("shape", [(4, 4), (5, 7), (20, 10)])
@pytest.mark.parametrize("axes", [(1,), (0,), (0, 1)])
def test_a_board_and_its_image_fold_to_the_same_features(shape, axes):
    mirrors, tokens = Mirrors(160), np.random.default_rng(0).integers(4, size=shape, dtype=np.uint8)
    mirrors.lattice = Lattice(0, 0, 8, *shape[::-1])
    mirrors.opposites = BOTH
    tried = np.array([2 if 1 in axes else 1, 4 if 0 in axes else 3])
    own, image = _in_place(tokens, np.array([1, 3])), _in_place(np.flip(tokens, axes).copy(), tried)
    assert len(set(own) - set(image)) > len(own) / 3
    mirrors.fold(own)
    mirrors.fold(image)
    assert len(set(own)) == len(own)
    assert sorted(own % 2**ID_BITS) == sorted(image % 2**ID_BITS)


def slid(row):
    """By the rules of 2048, with a tile's number as its power of two."""
    tiles, merged = [tile for tile in row if tile], []
    while tiles:
        tile = tiles.pop(0)
        merged.append(tiles.pop(0) + 1 if tiles[:1] == [tile] else tile)
    return merged + [0] * (len(row) - len(merged))


def test_sliding_tiles_are_no_player_and_show_the_opposite_actions():
    rng, play = np.random.default_rng(0), []
    for time in range(600):
        tiles, action = np.zeros((4, 4), int), None
        if time % 60:
            action = int(rng.integers(4))  # left, up, right, down
            tiles = np.rot90([slid(row) for row in np.rot90(play[-1][0], action)], -action).copy()
        tiles.flat[rng.choice(np.flatnonzero(tiles == tiles.min()))] = 1
        play.append(
            (tiles, RandomStep(drawn(tiles, 40, inset=0.05), action is None, action=action))
        )
    encoder = Objects(ObjectSettings(), (208, 176, 3), rng)
    encoder.fit(step for _, step in play)
    assert encoder.is_puzzle
    assert encoder.mirrors.opposites[:, :4].tolist() == [[2, 1, 0, 3], [0, 3, 2, 1]]


def test_columns_fold_about_the_middle_and_rows_not_at_all():
    mirrors = Mirrors(160)
    mirrors.opposites = BOTH
    column, row = Feature.COLUMN << 40, Feature.ROW << 40
    ids = np.array([column | 10 // 4, column | 149 // 4, row | 149 // 4])
    mirrors.fold(ids)
    assert ids.tolist() == [column | 2, 1 << ID_BITS | column | 2, row | 37]


def test_rays_fold_onto_those_to_the_right_and_down():
    mirrors = Mirrors(160)
    mirrors.opposites = BOTH
    ids = Feature.RAY << 40 | 2 * np.arange(8) + 1 << 16
    mirrors.fold(ids)
    for ray, folded in zip(RAYS, ids.tolist(), strict=True):
        assert RAYS[(folded >> 16 & 255) // 2] == (abs(ray[0]), abs(ray[1]))
        assert folded >> ID_BITS == (ray[0] < 0) + 2 * (ray[1] < 0)


def test_what_is_learned_on_one_side_holds_on_the_other_and_the_sides_can_still_differ():
    rng = np.random.default_rng(0)
    encoder = Objects(ObjectSettings(), (160, 160), rng)
    encoder.mirrors.opposites = BOTH
    network = EmbeddingNetwork(NetworkSettings(head_alpha=0.003, average=0), encoder, 5, rng)
    left, right = np.arange(10), 1 << ID_BITS | np.arange(10)
    moments = np.zeros(2, STEP)
    moments["entry"], moments["count"] = (0, 10), 10
    steps = Rings(moments, network.keys(np.concatenate([left, right])), NO_VALUES)

    def fit(*values):
        targets = np.array(
            [(p, a, v) for p, own in enumerate(values) for a, v in enumerate(own)], TARGET
        )
        network.update(Batch(steps, rng.permutation(np.tile(targets, 3000))))
        return [network.values(Sparse(ids)) for ids in (left, right)]

    own, image = fit([0, 1, -1, 0, 0])
    np.testing.assert_allclose(own, [0, 1, -1, 0, 0], atol=0.1)
    assert image[2] - image[1] > 1
    np.testing.assert_allclose(
        fit([0, 1, 0, 0, 0], [0, 1, 0, 0, 0]), [[0, 1, 0, 0, 0]] * 2, atol=0.1
    )
