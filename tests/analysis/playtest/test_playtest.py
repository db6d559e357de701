"""Whole playtests, of games that are small enough for their answers to be known."""

import json
import os
import signal
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest
from corridor import LENGTH, START, Corridor

import spriterl
from spriterl.analysis.playtest import dead_ends
from spriterl.system.stopping import Stopped

GAME = "gym:corridor:Corridor"


@pytest.fixture(autouse=True)
def short_trials(monkeypatch):
    monkeypatch.setattr(dead_ends, "QUIET", 100)
    monkeypatch.setattr(dead_ends, "WAIT_SECONDS", 10)


def playtest(out, fault=None, frames=8000, **given):
    settings = {"game.args.fault": fault}
    return spriterl.playtest(
        GAME, out, frames=frames, settings=settings, workers=1, progress=False, **given
    )


def test_a_crash_is_cut_down_and_replays_until_it_is_mended(tmp_path):
    result = playtest(tmp_path / "first", "crash", goal="has_key and x == 23")
    [finding] = result["findings"]
    assert (finding["kind"], finding["decisions"]) == ("crash", START + 5 + 1)
    assert (result["goal"]["reached"], result["goal"]["decisions"]) == (True, START + LENGTH - 1)
    with pytest.raises(ValueError, match="bad"):
        spriterl.replay(finding["episode"], tmp_path / "film.gif", progress=False)
    assert spriterl.replay(result["goal"]["episode"], tmp_path / "goal.gif")["score"] == 1

    source = Path(sys.modules["corridor"].__file__)
    lines = source.read_text().splitlines()
    unrun = [lines[number - 1].strip() for number in result["unrun_lines"][str(source)]]
    assert unrun[:2] == ['if self.fault == "trap":', "self.caught = True"] and len(unrun) == 4
    page = Path(result["report"]).read_text()
    assert "&lt;b&gt;bad" in page and "<b>bad" not in page
    suite = ElementTree.parse(result["junit"]).find("testsuite")
    assert (suite.get("tests"), suite.get("failures"), result["passed"]) == ("5", "1", False)

    again = playtest(tmp_path / "first", "crash", frames=1, against=tmp_path / "first")
    assert [one["status"] for one in again["findings"]] == ["remains"]
    mended = playtest(tmp_path / "first", frames=1, against=tmp_path / "first")
    assert [one["kind"] for one in mended["mended"]] == ["crash"] and mended["passed"]
    assert not list((tmp_path / "first").glob("episodes/*"))


def test_a_trap_is_one_dead_end_and_is_tried_again_against_its_report(tmp_path):
    [finding] = playtest(tmp_path, "trap", frames=20_000, goal="score > 0")["findings"]
    assert finding["kind"] == "dead_end" and "x = 5" in finding["summary"]
    again = playtest(tmp_path / "again", "trap", frames=2000, goal="score > 0", against=tmp_path)
    assert [one["status"] for one in again["findings"]] == ["remains"]
    mended = playtest(tmp_path / "mended", frames=2000, goal="score > 0", against=tmp_path)
    assert (len(mended["mended"]), mended["findings"]) == (1, [])


@pytest.mark.filterwarnings("ignore:.*episode")
def test_a_bots_play_is_followed_even_with_no_budget(tmp_path):
    given = {"settings": {"test.episodes": 0}, "progress": False}
    run = spriterl.train(GAME, "random", frames=50, out=tmp_path / "run", **given)
    alone, helped = (
        playtest(tmp_path, frames=1, goal="has_key", bot=bot) for bot in (None, run.out)
    )
    assert helped["goal"]["reached"] and not alone["goal"]["reached"]


def test_a_goal_that_never_holds_says_how_near_it_came(tmp_path):
    result = playtest(tmp_path, frames=3000, goal="has_key and x >= 30")
    assert not (result["passed"] or result["goal"]["reached"] or result["findings"])
    assert "has_key held, and x >= 30 fell short by" in result["goal"]["nearest"]


@pytest.mark.parametrize(
    ("given", "words"),
    [
        ({"goal": "mana > 3"}, "nothing called mana"),
        ({"goal": "x = 3"}, "should be a Python expression"),
        ({"against": "nowhere"}, "is not a report of playtest"),
        ({"minutes": 1}, "not two of them"),
    ],
)
def test_bad_input_is_refused_in_a_line(tmp_path, given, words):
    with pytest.raises(spriterl.SpriterlError, match=words):
        playtest(tmp_path, frames=10**9, **given)


@pytest.mark.skipif(sys.platform == "win32", reason="it sends a signal")
def test_ctrl_c_leaves_a_report_of_what_was_found(tmp_path):
    class Interrupted(Corridor):
        sent = False

        def _go_wrong(self):
            if not Interrupted.sent:
                Interrupted.sent = True
                os.kill(os.getpid(), signal.SIGINT)
            super()._go_wrong()

    with pytest.raises(Stopped, match="with 1 finding"):
        spriterl.playtest(lambda: Interrupted("crash"), tmp_path, minutes=9, workers=1)
    document = json.loads((tmp_path / "playtest.json").read_text())
    assert document["stopped"] and Path(document["findings"][0]["episode"]).exists()


def test_a_scripts_spare_key_is_tried_and_its_quit_key_is_no_crash(tmp_path):
    (tmp_path / "game.py").write_text(
        "import pygame\n"
        "screen = pygame.display.set_mode((32, 32))\n"
        "while True:\n"
        "    for event in pygame.event.get():\n"
        "        if event.type == pygame.KEYDOWN and event.key == pygame.K_q:\n"
        "            pygame.quit(); sys.exit()\n"
        "        if event.type == pygame.KEYDOWN and event.key == pygame.K_i:\n"
        "            [][0]\n"
        "    pygame.display.flip()\n"
    )
    known = {"keys": "left", "mouse": 0, "start": "", "repeat": 1, "fps": 60, "size": "32x32"}
    settings = {"game": known | {"frame_end": "flip", "fall": "penalty", "folder": "."}}
    game = f"pygame:{tmp_path / 'game.py'}"
    result = spriterl.playtest(game, tmp_path / "out", frames=1000, settings=settings, workers=1)
    found = [(one["summary"], one["decisions"]) for one in result["findings"]]
    assert found == [("IndexError: list index out of range (game.py, line 8)", 1)]
