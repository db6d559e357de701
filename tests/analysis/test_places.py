import io
import zlib

import numpy as np
import pytest
from PIL import Image

from spriterl.analysis.explain.decisions import Decision
from spriterl.analysis.explain.places import places
from spriterl.perception.records import HEAD, OBJECT

SECONDS = 0.25  # a decision


def episode(path, rewards=None, ends=True, found=True, clock=True):
    """`path` has the player's x and the room's shade at each decision."""
    shots, scores = [], np.cumsum(np.zeros(len(path)) if rewards is None else rewards)
    for number, (x, room) in enumerate(path):
        picture = np.full((40, 160, 3), room, np.uint8)
        picture[18:22, x : x + 4] = 255
        picture[0, 0, 0] = number % 256 * clock
        head, player = np.zeros(1, HEAD), np.zeros(1, OBJECT)
        head["objects"], head["players"], player["x"], player["y"] = 1, 1, x, 20
        record = np.frombuffer(head.tobytes() + player.tobytes() if found else b"", np.uint8)
        seen = zlib.compress(picture.data), picture.shape, number == 0
        terminated = ends and number == len(path) - 1
        shots.append(Decision(*seen, 0, scores[number], np.zeros(0), record, terminated))
    return shots


def test_ends_are_counted_by_scene_and_ringed_where_the_player_was():
    ends = [(20, 0), (50, 90), (120, 0)]
    play = [shot for end in ends for shot in episode([(5, 40), end])]
    found = places(play + episode([(80, 0)], ends=False), SECONDS)
    assert (found["ended"], [scene["count"] for scene in found["ends"]]) == (3, [2, 1])
    picture = np.asarray(Image.open(io.BytesIO(found["ends"][0]["picture"])))
    red = (picture == (255, 40, 40)).all(2).nonzero()[1] / 2
    assert (red[red < 70].mean(), red[red > 70].mean()) == pytest.approx((20, 120), abs=0.5)


PACING = [(10 + 30 * (number % 2), 0) for number in range(100)]


@pytest.mark.parametrize(
    ("play", "seconds"),
    [
        (episode(PACING), [24.75]),
        (episode(PACING, [-0.01] * 100), [24.75]),
        (episode(PACING, found=False, clock=False), [24.75]),
        (episode(PACING, [0] * 29 + [1] + [0] * 70), [17.5]),
        (episode(PACING, ([0] * 24 + [-1]) * 4), []),
        (episode([(x, 0) for x in range(100)]), []),
        (episode([(80, 2 * number) for number in range(100)]), []),
    ],
    ids=["pacing", "with a fee", "no player", "after a coin", "rallies", "walking", "scrolling"],
)
def test_it_is_stuck_while_it_gets_nowhere_new(play, seconds):
    assert [scene["weight"] for scene in places(play, SECONDS)["stuck"]] == seconds
