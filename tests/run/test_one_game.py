"""A run holds one game, and a score on any other says so."""

import json
import sys
import uuid
from types import SimpleNamespace

import gymnasium
import numpy as np
import pytest
from command_line import command, document, episodes, refusal
from toy_games import Catch, Dot

import spriterl
from spriterl.games.fingerprints import differences
from spriterl.games.gymnasium.fingerprint import env_fingerprint
from spriterl.games.hosted.pygame.snapshot import Snapshot
from spriterl.run.training import trainer as training

KNOWN = {"keys": "left", "mouse": 0, "start": "", "repeat": 1, "fps": 30, "size": "64x48"}
KNOWN |= {"frame_end": "flip", "fall": "penalty", "folder": ".", "score": "score"}
FLAGS = [f"--set=game.{key}={value}" for key, value in KNOWN.items()]
FILES = {
    "game.py": """
import os, pygame
from parts import rules
screen, score, RECORD = pygame.display.set_mode((64, 48)), 0, "top.txt"
for frame in range(5):
    screen.fill((frame, 0, 0))
    pygame.display.flip()
score = rules.WORTH * int(open(f"level{1}.txt").read()) * len(os.listdir("art"))
open(RECORD, "w").write("1")
def keep(path): open(path, "w")
PROGRESS: str = os.path.join(os.path.dirname(__file__), "progress.txt")
keep(PROGRESS), keep(f"art/{frame}.txt")
""",
    "parts/rules.py": "WORTH = 1",
    "level1.txt": "1",
    "art/hero.png": "",
    "top.txt": "9000",
    "other_game.py": "",
    "notes.txt": "",
    "progress.txt": "1",
    "../art/holiday.png": "",
}


@pytest.fixture
def game(tmp_path):
    for name, text in FILES.items():
        (tmp_path / "game" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "game" / name).write_text(text)
    return tmp_path / "game" / "game.py"


@pytest.mark.parametrize(
    ("file", "text", "changed"),
    [
        ("game.py", FILES["game.py"].replace("5", "6"), ["the script"]),
        ("game.py", "# a remark\r\n" + FILES["game.py"].replace("\n", "\r\n"), []),
        ("parts/rules.py", "WORTH = 2", ["parts/rules.py"]),
        ("level1.txt", "2", ["level1.txt"]),
        ("art/hero.png", "taller", ["art/hero.png"]),
        ("art/villain.png", "", ["the files in art"]),
        ("art/.DS_Store", "", []),
        ("top.txt", "9001", []),
        ("progress.txt", "2", []),
        ("../art/holiday.png", "other", []),
        ("other_game.py", "pass", []),
        ("notes.txt", "more", []),
    ],
)
def test_a_script_is_its_code_and_what_it_reads_and_not_its_saves(file, text, changed, game):
    before = Snapshot(game, ".").fingerprint(".")
    (game.parent / file).write_bytes(text.encode())
    assert differences(before, Snapshot(game, ".").fingerprint(".")) == changed


def test_an_edited_script_cannot_be_resumed_and_is_scored_as_another_game(game, tmp_path):
    run, words = tmp_path / "run", ["train", f"pygame:{game}", "--agent=random", *FLAGS]
    document(*words, "--episodes=2", "--out", run)
    own = document("eval", run, "--episodes=1")
    (game.parent / "parts/rules.py").write_text("WORTH = 100")
    assert "differs in parts/rules.py" in refusal("resume", run, "--episodes=4")
    assert len(episodes(run)) == 3 and (run / "result.json").exists()
    with pytest.warns(UserWarning, match="another game"):
        assert "another game, game (changed in parts/rules.py)" in command("eval", run).out
    other = json.loads(max((run / "evaluations").iterdir()).read_text())
    assert (own["score"], own["differs_from_training"]) == (1, [])
    assert (other["score"], other["differs_from_training"]) == (100, ["parts/rules.py"])
    assert own["fingerprint"] != other["fingerprint"]

    document(*words, "--episodes=2", "--seed=1", "--out", tmp_path / "later")
    document("report", run, tmp_path / "later", "--out", tmp_path / "report")
    document("report", tmp_path / "report" / "runs.csv", "--out", tmp_path / "again")
    for report in ("report", "again"):
        assert (tmp_path / report / "tables/gym-scores.md").read_text().count("fingerprint=") == 2


def test_an_edit_during_a_run_reaches_no_copy_no_worker_and_no_test(game, tmp_path, monkeypatch):
    train = training.Training.train

    def edit_and_train(*given):
        (game.parent / "level1.txt").write_text("100")
        game.write_text("a syntax error")
        train(*given)

    monkeypatch.setattr(training.Training, "train", edit_and_train)
    settings = {"game": KNOWN | {"copies": 2}, "encoder.fit_frames": 20}
    run = spriterl.train(
        f"pygame:{game}", episodes=40, out=tmp_path / "run", settings=settings, workers=2
    )
    assert {*run.scores, *run.test_scores} == {1}


def test_a_suite_takes_no_seed_of_an_edited_script(game, tmp_path):
    (tmp_path / "s.toml").write_text(f"games = ['pygame:{game}']\nagents = 'random'\nepisodes = 1")
    words = ["suite", tmp_path / "s.toml", "--out", tmp_path / "runs", *FLAGS]
    document(*words)
    (game.parent / "level1.txt").write_text("100")
    assert "differs in level1.txt" in refusal(*words, "--seeds=0,1")


class Paying(Dot):
    def __init__(self, pay=1.0, seed=0, lives=3):
        super().__init__()
        self.reward, self.first_seed, self.lives = pay, seed, lives

    def step(self, action):
        self.lives -= 1
        observation, reward, *rest = super().step(action)
        return observation, reward + BONUS, *rest


BONUS = 0


def played(env):
    env.reset(seed=0)
    env.step(0)
    return env


@pytest.mark.parametrize(
    ("other", "changed"),
    [
        (lambda: played(Paying(seed=5)), []),
        (lambda: gymnasium.wrappers.RecordEpisodeStatistics(Paying(pay=1)), []),
        (lambda: Paying(pay=100), ["Paying.reward"]),
        (lambda: gymnasium.wrappers.TimeLimit(Paying(), 5), ["its class or wrappers"]),
        (lambda: Dot(reward=1.0), ["its class or wrappers"]),
    ],
)
def test_an_environment_is_its_classes_and_arguments_and_not_its_state(other, changed):
    assert differences(env_fingerprint(Paying()), env_fingerprint(other())) == changed


def test_constants_methods_closures_and_registered_arguments_belong_to_the_game(monkeypatch):
    def scaled(factor):
        return env_fingerprint(gymnasium.wrappers.TransformReward(Dot(), lambda r: factor * r))

    assert differences(scaled(1), scaled(2)) == ["factor"]
    lakes = (gymnasium.make("FrozenLake-v1", is_slippery=slips) for slips in (True, False))
    assert differences(*map(env_fingerprint, lakes)) == ["its argument is_slippery"]
    before = env_fingerprint(Paying())
    monkeypatch.setitem(globals(), "BONUS", 100)
    monkeypatch.setattr(Dot, "reset", Catch.reset)
    assert differences(before, env_fingerprint(Paying())) == ["BONUS", "Dot.reset"]


REWARDS, _CACHE = np.array([1, 1]), {}


class Built(Dot):
    def __init__(self, table=(1,), rules=None, hard=False, level="/a/one.txt", name=None):
        super().__init__()
        self.table, self.rules, self.level = list(table), rules, level
        self.name, self.speed = name or f"game {uuid.uuid4()}", 1
        if hard:
            self.speed = 2

    def step(self, action):
        _CACHE[self.time] = REWARDS[action]
        return super().step(action)


def test_arguments_of_any_plain_form_count_and_caches_and_chance_do_not(monkeypatch):
    def changed(env):
        return differences(before, env_fingerprint(env))

    before = env_fingerprint(Built(rules=SimpleNamespace(pay=1)))
    assert changed(played(Built(rules=SimpleNamespace(pay=1), level="/moved/one.txt"))) == []
    other = Built([2], SimpleNamespace(pay=2), True, "/a/two.txt")
    monkeypatch.setitem(globals(), "REWARDS", np.array([1, 2]))
    assert changed(other) == ["Built.level", "Built.rules", "Built.speed", "Built.table", "REWARDS"]
    before = env_fingerprint(gymnasium.wrappers.TransformReward(Dot(), lambda r: r + 5))
    assert changed(gymnasium.wrappers.TransformReward(Dot(), lambda r: r - 5))
    before = env_fingerprint(gymnasium.make("FrozenLake-v1"))
    assert changed(gymnasium.make("FrozenLake-v1", is_slippery=True)) == []


def test_a_package_on_the_search_path_belongs_to_its_script(game, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(game.parents[1]))
    game.write_text("from game.parts import rules")
    assert "parts/rules.py" in Snapshot(game, ".").fingerprint(".")


def test_another_env_cannot_be_resumed_and_the_same_one_can_in_any_form(tmp_path):
    spriterl.train(Paying, "random", episodes=1, out=tmp_path)
    with pytest.raises(spriterl.SpriterlError, match=r"differs in Paying\.reward"):
        spriterl.resume(tmp_path, episodes=2, env=lambda: Paying(100))
    assert spriterl.resume(tmp_path, episodes=2, env=played(Paying())).scores == [10, 10]
    with pytest.warns(UserWarning, match="another game"):
        other = spriterl.evaluate(tmp_path, episodes=1, env=Dot)
    assert (other["game"], other["score"]) == ("gym:Dot <in memory>", 0)


def test_a_new_interpreter_that_would_import_an_edited_game_is_not_used(tmp_path, monkeypatch):
    text = (
        "import toy_games\nclass Env(toy_games.Dot):\n  def __init__(s): super().__init__(None, %d)"
    )
    (tmp_path / "edited.py").write_text(text % 1)
    monkeypatch.syspath_prepend(tmp_path)
    train = training.Training.train

    def edit_and_train(*given):
        (tmp_path / "edited.py").write_text(text % 100)
        train(*given)

    monkeypatch.setattr(training.Training, "train", edit_and_train)
    with pytest.warns(UserWarning, match="stays in one process.*not the game"):
        document("train", "gym:edited:Env", "--episodes=60", "--workers=2", "--out", tmp_path / "r")
    del sys.modules["edited"]
    assert {row.split(",")[2] for row in episodes(tmp_path / "r")[1:]} == {"10"}


@pytest.mark.parametrize("place", ["site-packages", "dist-packages", "target", "game"])
def test_a_library_on_the_search_path_is_used_and_is_no_part_of_the_game(game, place, monkeypatch):
    folder = game.parents[1] / place
    (folder / "library").mkdir(parents=True)
    (folder / "library/__init__.py").write_text("WORTH = 7")
    if not place.endswith("packages"):
        (folder / "library-1.0.dist-info").mkdir()
        (folder / "library-1.0.dist-info/RECORD").write_text("library/__init__.py,,\n")
    monkeypatch.setenv("PYTHONPATH", str(folder))
    game.write_text("import library\n" + FILES["game.py"].replace("rules.WORTH", "library.WORTH"))
    parts = Snapshot(game, ".").fingerprint(".")
    assert "parts/rules.py" in parts and not any("__init__" in part for part in parts)
    with spriterl.make_env(f"pygame:{game}", settings={"game": KNOWN}) as env:
        env.reset(seed=0)
        assert sum(env.step(0)[1] for _ in range(5)) == 7
