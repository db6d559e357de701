"""Reports over made-up run folders with known scores."""

import csv
import re

import pytest
from command_line import SHORT_FLAGS, document, episodes, refusal
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from spriterl.analysis.reports.own_scores import read_own_scores
from spriterl.analysis.reports.spreadsheets import Sheet
from spriterl.run.config.config import new_config
from spriterl.run.storage.folder import RunFolder
from spriterl.run.storage.log import EpisodeLog


@pytest.fixture
def store(tmp_path):
    def run(game, agent, score, played=4, **settings):
        config = new_config({"game": game, "agent": agent, "episodes": 4}, settings)
        config = (
            config if config.run.protocol else new_config(config.settings(), {"test.episodes": 0})
        )
        folder, log = RunFolder(tmp_path / "runs" / str(next(numbers))), EpisodeLog()
        folder.write_config(config.document())
        for _ in range(played):
            log.total_frames, log.total_seconds = log.total_frames + 1000, log.total_seconds + 1
            log.add(score)
        folder.write_episodes(log)
        return folder.path

    numbers = iter(range(100))
    return run


def report(tmp_path, *others, table="atari-scores"):
    result = document("report", *(others or [tmp_path / "runs"]), "--out", tmp_path / "out")
    text = (tmp_path / "out" / "tables" / f"{table}.md").read_text("utf-8")
    rows = [line.strip("| ").split(" | ") for line in text.splitlines() if line.startswith("| ")]
    return result, {row[0]: dict(zip(rows[0][1:], row[1:], strict=False)) for row in rows[1:]}


def scores_csv(tmp_path):
    return list(csv.DictReader((tmp_path / "out" / "scores.csv").read_text("utf-8").splitlines()))


def test_only_seeds_are_averaged(store, tmp_path):
    for seed, score in enumerate((10, 20, 30)):
        store("boxing", "basic", score, seed=seed)
    store("boxing", "basic", 20, **{"learner.alpha": 0.1})
    store("boxing", "bpro", 5, played=2)
    store("boxing", "random", 1, episodes=3)
    _, table = report(tmp_path)
    assert list(table["boxing"].items())[:4] == [
        ("basic alpha=0.1 ale2018, 4 episodes", "**20.0** (1)"),
        ("basic alpha=0.5 ale2018, 4 episodes", "**20.0** ± 10.0 (3)"),
        ("bpro ale2018, 4 episodes", "5.0 † (1)"),
        ("random ‡ ale2018, 3 episodes", "1.0 (1)"),
    ]
    assert table["boxing"]["blob-prost (published) ‡ ale2018, 10M frames"].startswith("34.8")
    assert list(table["times best"].values())[:3] == ["0.5", "0.5", "0"]
    assert [row["learner.alpha"] for row in scores_csv(tmp_path)][:4] == ["0.5"] * 3 + ["0.1"]
    page = (tmp_path / "out" / "index.html").read_text("utf-8")
    assert set(re.findall(r'(?:src|href)="(.{14})', page)) == {"data:image/png"}
    assert len(list((tmp_path / "out" / "figures").iterdir())) == 3


def test_scores_are_normalised_between_random_and_human_play(store, tmp_path):
    store("pong", "basic", (-20.7 + 14.6) / 2)
    row = report(tmp_path, table="aggregates")[1]["basic ale2018, 4 episodes"]
    assert row == {"games": "1", "median": "50.0%", "interquartile mean": "50.0%"}


def test_table_i_divides_by_opt_on_the_same_map_in_any_condition(store, tmp_path):
    for agent, score in (("opt", 10), ("random", -2)):
        store("battle-city", agent, score)
    store("battle-city", "opt", 99, **{"game.map": 2})
    store("battle-city", "aod", 4, **{"game.blur": 3})
    (row, _) = report(tmp_path, table="opt-ratios")[1].values()
    assert row["aod 4 episodes"] == "0.40 (0.50)"
    assert (tmp_path / "out" / "figures" / "conditions.png").exists()


def test_a_damaged_run_is_named_and_left_out(store, tmp_path):
    runs = [store("pong", "random", 0, seed=seed) for seed in range(4)]
    (runs[0] / "config.json").write_text("{")
    (runs[1] / "episodes.csv").write_text("episode,frames,score,seconds\n1,2,nan,4\n")
    with (runs[2] / "episodes.csv").open("a") as file:
        file.write("5,50")  # a row that is still being written
    result, _ = report(tmp_path)
    assert result["runs"] == 2
    assert all(str(run) in cause for run, cause in zip(runs[:2], result["left_out"], strict=True))


@pytest.mark.parametrize(
    "text",
    [
        "game,agent,score\nms_pacman,mine,1234.5\n",
        '\ufeffGame, Method ,SCORE\r\n\r\nMs. Pac-Man,mine,"1,234.5"\r\n,,\r\n',
        "game;agent;score\nMsPacman;mine;1234,5\n",
        "Game\tmine\nms pacman\t1234.5",
    ],
)
def test_own_scores_come_in_as_a_spreadsheet_saves_them(text, tmp_path):
    (tmp_path / "mine.csv").write_bytes(text.encode())
    (result,) = read_own_scores(Sheet(tmp_path / "mine.csv"))
    assert (result.game, result.agent, result.score) == ("ms_pacman", "mine", 1234.5)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("game,agent,score\npnog,a,1", "line 2: unknown game"),
        ("game,agent,score\npong,a,n/a", "'n/a' is not a number"),
        ("game;agent;score\npong;a;1.234", "decimal mark or a thousands mark"),
        ("game,agent\npong,a", "no column 'score'"),
    ],
)
def test_own_scores_that_are_unclear_are_refused_with_their_line(text, message, tmp_path):
    (tmp_path / "mine.csv").write_text(text)
    assert message in refusal("report", tmp_path / "mine.csv", "--out", tmp_path / "out")


def test_a_users_names_stay_text(tmp_path):
    name = r"=<script>$\input{x}_"
    (tmp_path / "mine.csv").write_text(f"game,agent,score\npong,{name},1\npong,other,2\n")
    report(tmp_path, tmp_path / "mine.csv")
    assert "<script" not in (tmp_path / "out" / "index.html").read_text("utf-8")
    latex = (tmp_path / "out" / "tables" / "atari-scores.tex").read_text("utf-8")
    assert r"\$\textbackslash{}input\{x\}\_" in latex
    assert scores_csv(tmp_path)[0]["agent"] == f"'{name}"


def test_a_report_never_replaces_a_file_of_the_users(store, tmp_path):
    (tmp_path / "index.html").write_text("mine")
    assert "not from a report" in refusal("report", store("pong", "random", 0), "--out", tmp_path)


def test_tensorboard_shows_the_episodes_of_a_resumed_run(tmp_path):
    flags = ["--agent=basic", "--episodes=2", "--tensorboard", *SHORT_FLAGS]
    document("train", "asterix", *flags, "--out", tmp_path)
    document("resume", tmp_path, "--episodes=3")
    events = EventAccumulator(str(tmp_path / "tensorboard")).Reload().Scalars("score")
    rows = [row.split(",") for row in episodes(tmp_path)[1:]]
    assert [(e.step, e.value) for e in events] == [(int(f), float(s)) for _, f, s in rows]


def test_a_run_that_is_a_row_already_is_counted_once_and_keeps_its_note(store, tmp_path):
    store("boxing", "basic", 20)
    (tmp_path / "kept.csv").write_text(
        "game,agent,protocol,budget,settings,seed,score,note\n"
        "boxing,basic,ale2018,4 episodes,,0,20,on a laptop\n"
        "boxing,basic,ale2018,4 episodes,,1,40,\n"
    )
    _, table = report(tmp_path, tmp_path / "kept.csv", tmp_path / "runs")
    assert table["boxing"]["basic ale2018, 4 episodes"] == "30.0 ± 14.1 (2)"
    first, _ = csv.DictReader((tmp_path / "out" / "runs.csv").read_text("utf-8").splitlines())
    assert (first["frames"], first["note"]) == ("4000", "on a laptop")
