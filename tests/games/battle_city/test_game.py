import numpy as np
import pytest
from games.battle_city.players import hunter, kills, random_player

from spriterl.games.battle_city import art, maps
from spriterl.games.battle_city.game import KINDS, BattleCity

ACTIONS = np.random.default_rng(0).integers(9, size=500).tolist()
CONDITIONS = [{}, {"interference": 3}, {"interference": 10}, {"blur": 2}, {"blur": 3}]


def new_game(seed=0, **settings):
    return BattleCity(BattleCity.Settings(**settings), np.random.default_rng(seed))


def episode(game, actions=ACTIONS):
    """The rewards, and the last picture."""
    game.reset()
    return [game.step(action).reward for action in actions], game.view("rgb").tobytes()


def test_an_episode_is_truncated_after_500_steps_and_never_terminates():
    game = new_game()
    game.reset()
    rewards, frames, terminated, truncated, _ = zip(*map(game.step, ACTIONS), strict=True)
    assert set(rewards) == {1, -0.01}
    assert (set(frames), set(terminated), truncated.index(True)) == ({1}, {False}, 499)


def test_the_five_conditions_differ_in_their_pictures_and_not_in_their_rewards():
    games = [new_game(**condition) for condition in CONDITIONS]
    for _ in range(2):
        rewards, pictures = zip(*map(episode, games), strict=True)
        assert 1 in rewards[0]
        assert all(other == rewards[0] for other in rewards)
        assert len(set(pictures)) == 5


def test_a_picture_does_not_depend_on_which_were_drawn_before():
    watched = new_game(interference=10, blur=3)
    watched.reset()
    for action in ACTIONS:
        watched.bare_step(action)
        watched.view("rgb")
    assert watched.view("rgb").tobytes() == episode(new_game(interference=10, blur=3))[1]


def test_a_restored_game_plays_the_same_next_episode():
    game, restored = new_game(interference=3), new_game(seed=1, interference=3)
    first = episode(game)
    restored.restore(game.state())
    assert episode(restored) == episode(game) != first


def test_a_held_action_adds_up_its_steps_and_stops_at_the_end():
    held = new_game(repeat=3)
    held.reset()
    outcomes = [held.step(action) for action in ACTIONS[:167]]
    rewards, picture = episode(new_game(), np.repeat(ACTIONS, 3)[:500])
    assert [outcome.frames for outcome in outcomes] == [3] * 166 + [2]
    assert sum(outcome.reward for outcome in outcomes) == pytest.approx(sum(rewards))
    assert held.view("rgb").tobytes() == picture


def test_every_view_has_its_declared_shape_and_type():
    game = new_game()
    views = {name: game.view(name) for name in game.shapes}
    assert {name: view.shape for name, view in views.items()} == game.shapes
    assert [view.dtype for view in views.values()] == [np.uint8, np.uint8, np.int16]


def test_the_picture_shows_the_true_objects_and_floor_elsewhere():
    game, seen = new_game(), set()
    floor = np.tile(art.TILES[maps.FLOOR], (10, 10, 1))
    for _ in range(3):
        game.reset()
        sparks = []
        for action in ACTIONS:
            game.step(action)
            drawn = (game.view("rgb") != floor).any(axis=2)
            left = drawn.copy()
            objects = game.view("objects")
            for kind, x, y, width, height in objects[objects[:, 0] >= 0].tolist():
                assert drawn[y + height // 2, x + width // 2] or KINDS[kind] == "explosion"
                left[max(y - 3, 0) : y + height + 3, max(x - 3, 0) : x + width + 3] = False
                seen.add(KINDS[kind])
            sparks.append(left.any())
        assert np.mean(sparks) < 0.2  # a bullet's spark on a wall is drawn, and is no object
    assert seen == set(KINDS)


@pytest.mark.parametrize("number", maps.MAPS)
def test_a_hunter_makes_four_times_the_kills_of_random_play(number):
    assert kills(hunter, number, 4).mean() >= 4 * kills(random_player, number, 20).mean() > 0
