"""Which detection is the player, in drawn games."""

import numpy as np
import pytest
from perception.finder.worlds import (
    BLUE,
    GOLD,
    RED,
    SAND,
    WHITE,
    bounce,
    draw,
    meadow,
    meadow_play,
    snake,
    walk,
)
from safetensors.numpy import load, save

from spriterl.agents.sprite.encoder import Objects, ObjectSettings
from spriterl.core.interfaces import RandomStep
from spriterl.perception.finder.detections import DETECTION
from spriterl.perception.player.player_model import fit_player
from spriterl.perception.records import read


def blank():
    return Objects(ObjectSettings(), (96, 96, 3), np.random.default_rng(0))


def fitted(play):
    encoder = blank()
    encoder.fit(play)
    return encoder


def played(scene, steps=250, seed=0):
    """A random walk's steps of `scene(time, x, y)`, which gives boxes, and the walk's places."""
    path = list(walk(steps, 30, 60, seed))
    play = [RandomStep(draw(*scene(t, *at)), t == 0, action=action) for t, action, at in path]
    return play, [at for *_, at in path]


def records(encoder, play):
    for step in play:
        if step.action is not None:
            encoder.note_action(step.action)
        yield encoder.observe(step.view)


def players(encoder, play):
    """The player's centre at each step, or None."""
    opened = map(read, records(encoder, play))
    return [objects[["x", "y"]][0].item() if head["players"] else None for head, objects in opened]


def hero(x, y, colour=WHITE):
    return colour, x - 4, y - 4, 8, 8


def look_alikes(time, x, y):
    return hero(bounce(2 * time, 8, 88), 10), hero(x, y), hero(bounce(3 * time, 8, 88), 84)


def shielded(time, x, y):
    own = (BLUE, x - 5, y - 6, 10, 12) if time % 40 > 24 else hero(x, y)
    return hero(bounce(time, 8, 88), 10, RED), own


@pytest.mark.parametrize("scene", [look_alikes, shielded])
def test_the_player_is_what_obeys_among_its_look_alikes_and_in_its_other_look(scene):
    encoder, (play, places) = fitted(played(scene)[0]), played(scene, 90, seed=1)
    assert players(encoder, play)[10:] == places[10:]


def test_a_speck_of_colour_tells_the_player_from_its_look_alikes_before_it_has_moved():
    def scene(time, x, y):
        return *look_alikes(time, x, y), (GOLD, x - 1, y - 1, 2, 2)

    encoder = fitted(played(scene)[0])
    frame = draw(hero(20, 20), hero(40, 70), (GOLD, 39, 69, 2, 2), hero(70, 80))
    assert players(encoder, [RandomStep(frame, True)]) == [(40, 70)]


def test_of_two_paddles_the_player_is_known_by_its_side_before_it_has_moved():
    encoder = fitted(played(lambda t, x, y: [hero(10, bounce(2 * t, 20, 70)), hero(86, y)])[0])
    assert players(encoder, [RandomStep(draw(hero(10, 30), hero(86, 50)), True)]) == [(86, 50)]


def test_a_game_in_which_nothing_obeys_has_no_player():
    play, _ = played(lambda time, x, y: look_alikes(time, x, y)[::2])
    assert set(players(fitted(play), play[:20])) == {None}


def test_a_look_that_random_play_never_showed_is_learned_once_it_has_obeyed():
    encoder = fitted(played(lambda time, x, y: [hero(x, y)])[0])
    start = [RandomStep(draw(hero(20, 70, GOLD)), True)]
    assert players(encoder.fork(), start) == [None]
    learner = encoder.fork(collecting=True)
    for _ in records(learner, played(lambda time, x, y: [hero(x, y, GOLD)], 120)[0]):
        encoder.merge(learner.statistics())
    assert players(encoder.fork(), start) == [(20, 70)]


def test_a_snakes_head_is_the_player():
    steps = list(snake(250))
    play = [RandomStep(frame, action is None, action=action) for action, frame, _ in steps]
    assert players(fitted(play), play[:30])[1:] == [(x + 4, y + 4) for *_, (x, y) in steps[1:30]]


@pytest.fixture(scope="module")
def scroller():
    return fitted(meadow_play(250))


def test_a_hero_that_the_camera_keeps_in_the_middle_is_the_player_even_when_hidden(scroller):
    play = list(meadow_play(40, seed=1))
    for step in play[20:]:
        step.view[44:52, 44:52] = step.view[44:52, :8]
    assert set(players(scroller.fork(), play)) == {(48, 48)}


def test_an_episode_goes_on_exactly_from_its_saved_state(scroller):
    play = list(meadow_play(12, seed=2))
    play += [RandomStep(meadow(t, (140 + 3 * t, 150), SAND)[0], False, action=1) for t in range(12)]
    whole = [record.tobytes() for record in records(scroller.fork(), play)]
    for stop in (1, 9, 15):
        first, second = scroller.fork(), blank()
        list(records(first, play[:stop]))
        second.restore(load(save(scroller.state())))
        second.restore_episode(load(save(first.episode_state())))
        assert [record.tobytes() for record in records(second, play[stop:])] == whole[stop:]


def test_a_paddle_that_jumps_to_the_pointer_is_the_player_and_leaves_no_ghost():
    actions = np.random.default_rng(0).integers(2, size=150).tolist()
    frames = [
        draw(hero(10 + 70 * action, 80), hero(bounce(time, 8, 88), 20, RED))
        for time, action in enumerate(actions)
    ]
    play = [RandomStep(frames[0], True)]
    play += [RandomStep(f, False, action=a) for f, a in zip(frames[1:], actions[1:], strict=True)]
    encoder = blank()
    encoder.restore(load(save(fitted(play).state())))
    assert players(encoder.fork(), play[:30]) == [(10 + 70 * a, 80) for a in actions[:30]]
    assert {len(read(record)[1]) for record in records(encoder, play[:30])} == {2}


def test_a_car_that_only_steers_is_the_player():
    rng, place, angle, play, places = np.random.default_rng(0), np.array([48.0, 60]), 0.0, [], []
    offsets = np.moveaxis(np.indices((96, 96))[::-1], 0, -1)
    for time in range(250):
        action = int(rng.integers(3)) if time else None
        angle += (0, 0.3, -0.3)[action or 0]
        ahead = np.array([np.cos(angle), np.sin(angle)])
        place = (place + 0.8 * ahead).clip((10, 30), 86)
        along, aside = (offsets - place) @ ahead, (offsets - place) @ (ahead[::-1] * (1, -1))
        frame = draw(hero(bounce(2 * time, 8, 88), 10, RED))
        frame[(abs(along) < 7) & (abs(aside) < 4)] = WHITE
        play.append(RandomStep(frame, time == 0, action=action))
        places.append(place)
    assert abs(np.subtract(players(fitted(play), play[:40]), places[:40])).max() < 2


def test_a_snakes_head_is_the_player_though_its_lives_are_short():
    steps = list(snake(500))
    lives = [steps[start : start + 6] for start in range(0, 490, 12)]
    play = [
        RandomStep(frame, n == 0, action=action if n else None)
        for life in lives
        for n, (action, frame, _) in enumerate(life)
    ]
    assert players(fitted(play), play[:6])[1:] == [(x + 4, y + 4) for *_, (x, y) in steps[1:6]]


def scrolling_player(scene):
    """The kinds of the player, for a `scene(time, x, y)` of (track, kind, x, y) around a walk."""
    steps, actions, last = [], [], {}
    for time, action, at in walk(300, 20, 76, 0):
        rows = [
            (track, kind, x - 4, y - 4, 8, 8, *np.subtract((x, y), last.get(track, (x, y))), 9)
            for track, kind, x, y in scene(time, *at)
        ]
        last = {track: (x, y) for track, _, x, y in scene(time, *at)}
        steps.append(np.zeros(len(rows), DETECTION))
        steps[-1][["track", "kind", "x", "y", "width", "height", "dx", "dy", "age"]] = rows
        actions.append(-1 if action is None else action)
    model = fit_player(steps, np.array(actions), (96, 96, 3), scrolls=True)
    return np.flatnonzero(model.shares > 0.2).tolist()


def test_a_ship_that_keeps_the_middle_is_the_player_though_only_a_wall_seems_to_obey():
    assert scrolling_player(lambda t, x, y: [(1, 1, 48, 48), (2, 2, 96 - x, 16 - y // 8)]) == [1]


def test_road_marks_that_pass_through_the_middle_are_not_the_player():
    def road(time, x, y):
        return [(1, 1, x, 88), (2 + time // 2, 2, 48, 47 + 3 * (time % 2))]

    assert scrolling_player(road) == [1]
