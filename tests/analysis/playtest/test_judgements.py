"""Worked examples of what tells findings apart, and of the map's geometry."""

import numpy as np
import pytest

from spriterl.analysis.playtest.crashes import cause_of
from spriterl.analysis.playtest.slow_frames import SlowFrames
from spriterl.analysis.playtest.stitching import Stitcher, find_player
from spriterl.core.interfaces import Insight
from spriterl.run.rollout import Step
from spriterl.run.search.endings import announced_by
from spriterl.run.search.scout import Observation, Outing
from spriterl.run.search.ways import PLAY, Way, actions_of


def test_hangs_in_one_loop_are_one_wherever_they_were_stopped(tmp_path):
    file = tmp_path / "game.py"
    file.write_text(
        "def f():\n    pass\nwhile 1:\n    while 2:\n        f()\n        g()\n    h()\n"
    )

    def cause(*lines):
        calls = "".join(f'  File "{file}", line {line}, in <module>\n' for line in lines)
        return cause_of(f"Traceback (most recent call last):\n{calls}Hang: no frame ended")

    assert cause(5, 2) == cause(6) != cause(7)
    assert (cause(6).kind, cause(6).call.line) == ("hang", 4)


def test_a_slow_frame_is_neither_the_start_nor_the_loading_of_a_level(tmp_path):
    file = tmp_path / "game.py"
    file.write_text("draw()\nimage = pygame.image.load(name)\nfor n in many: think()\nprepare()\n")
    slow, way = SlowFrames(60), Way(PLAY, 0, actions_of([0] * 100))
    steps = [(1, 4, 0.5), (40, 2, 0.5), (50, 3, 0.3), (51, 3, 0.31), (60, 1, 0.06)]
    for decisions, line, seconds in steps + [(70, 1, 0.001)] * 9:
        insight = Insight({str(file): frozenset({1, line})}, {}, seconds)
        slow.hear(
            Outing(way, [Observation(Step(4 * decisions, 0, decisions), insight, None, None)])
        )
    [suspect] = slow.suspects()
    assert "line 3" in suspect.summary and len(suspect.way.actions) == 50


@pytest.mark.parametrize(
    ("name", "value", "ending"),
    [
        ("self.gameOver", True, "lost"),
        ("state", "you_win", "won"),
        ("player.alive", False, "lost"),
        ("enemies[0].dead", True, None),
        ("mouse_over", True, None),
        ("level_complete", True, None),
    ],
)
def test_an_ending_is_told_by_the_games_own_words(name, value, ending):
    assert announced_by(name, value) == ending


def test_a_scrolling_world_is_stitched_whole_and_its_player_is_found():
    greys = np.random.default_rng(0).choice([0, 90, 180], (20, 100, 1)).astype(np.uint8)
    world = greys.repeat(4, 0).repeat(4, 1).repeat(3, 2)
    stitcher, places = Stitcher(scrolls=True), [(x, 10 + x * 7 % 50) for x in range(10, 390, 6)]
    for x, y in places:
        camera = min(max(x - 60, 0), 280)
        picture = world[:, camera : camera + 120].copy()
        picture[y : y + 8, x - camera : x - camera + 8] = 255, 0, 0
        stitcher.add(picture, (x, y), is_last=x == places[-1][0])
    [scene] = stitcher.scenes
    image, corner = scene.stitched()
    assert (np.asarray(image) == world).all(2).mean() > 0.97
    assert find_player(scene)((200, 30)) - corner == pytest.approx((204, 34), abs=4)
