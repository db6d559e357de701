"""Runs as rows of a CSV file, and the tables that compare them with published agents."""

import csv
import shlex
import shutil
from pathlib import Path

import pytest

from spriterl.analysis.reports import published
from spriterl.analysis.reports.bpro_table import bpro_table, trials
from spriterl.analysis.reports.game_sets import ATARI_100K
from spriterl.analysis.reports.grouping import group
from spriterl.analysis.reports.report import report
from spriterl.analysis.reports.run_rows import read_rows, rows_csv
from spriterl.analysis.reports.runs import Result, method_settings, read_run
from spriterl.analysis.reports.score_tables import sets_table
from spriterl.analysis.reports.spreadsheets import Sheet
from spriterl.analysis.summary import comparison
from spriterl.core.errors import SpriterlError
from spriterl.run.config.config import new_config
from spriterl.run.config.overrides import from_assignments

HEADER = "game,agent,protocol,budget,settings,score\n"


@pytest.fixture
def rows(tmp_path):
    def read(text):
        (tmp_path / "runs.csv").write_bytes(text.encode())
        return read_rows(Sheet(tmp_path / "runs.csv"))

    return read


@pytest.mark.parametrize(
    ("game", "agent", "given"),
    [
        ("pong", "lsh", {"protocol": "ale2013", "learner.alpha": 0.25}),
        ("pong", "basic", {"learner.name": "network", "game.sticky": 0, "frames": 1_234_567}),
        ("gym:Mine-v0", "bpro", {"game.args.title": "=a b,7", "frames": 9000}),
    ],
)
def test_a_row_and_its_command_give_the_runs_settings_again(game, agent, given, rows, tmp_path):
    config = new_config({"game": game, "agent": agent}, given)
    fields = {"game": game, "agent": agent, "protocol": config.run.protocol, "seed": 0}
    settings = method_settings(config.document())
    text = rows_csv(
        [Result(**fields, frames=9, score=-1.5, settings=settings, source=tmp_path, note="=1+1")]
    )
    (again,) = rows(text)
    assert (again.settings, again.score, again.note) == (settings, -1.5, "=1+1")
    assert rows_csv([again]) == text
    (row,) = csv.DictReader(text.splitlines(keepends=True))
    assert row["note"] == "'=1+1" and "revision" not in row["command"]
    words = [word[2:].removeprefix("set=") for word in shlex.split(row["command"])[3:]]
    assert (
        method_settings(new_config({"game": game}, from_assignments(words)).document()) == settings
    )


def test_the_command_of_a_users_agent_names_its_file(rows):
    (run,) = rows(f"{HEADER}pong,Mine,ale2013,2 episodes,agent.source=mine.py:Mine,-21\n")
    (row,) = csv.DictReader(rows_csv([run]).splitlines(keepends=True))
    assert "--agent=mine.py:Mine" in row["command"] and "source" not in row["command"]


def test_rows_come_in_as_a_spreadsheet_saves_them(rows):
    (clean,) = rows(HEADER + "ms_pacman,bpro,ale2018,1M frames,learner.alpha=0.1,1234.5")
    (saved,) = rows(
        "\ufeffMy runs\r\nGame;Agent;Protocol;Budget;Settings;Score;Frames\r\n;;\r\n"
        "Ms. Pac-Man;B-PRO;ALE2018;1,000,000 Frames;Learner.alpha = 0.1;1.234,5;1.000.018\r\n"
    )
    assert (saved.settings, saved.agent, saved.score) == (clean.settings, "bpro", 1234.5)
    assert saved.frames == 1_000_018


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("pong,bpro,ale2018,1M,,1", "line 2: the budget '1M'"),
        ("pong,bpro,,1M frames,,1", "unknown protocol"),
        ("pong,bpro,ale2018,1M frames,learner.alfa=1,1", "did you mean 'learner.alpha'"),
        ('pong,bpro,ale2018,1M frames,"learner.alpha=0,1",1', "should be written like 0.5"),
        ("pong,bpro,ale2018,1M frames,seed=1,1", "a column of its own"),
    ],
)
def test_a_row_that_is_unclear_is_refused(row, message, rows):
    with pytest.raises(SpriterlError, match=message):
        rows(HEADER + row)


def test_a_row_never_loads_the_code_that_it_names(rows, tmp_path):
    (tmp_path / "mine.py").write_text("raise SystemExit")
    (run,) = rows(HEADER + f"pong,{tmp_path}/mine.py:Mine,ale2018,1M frames,encoder.cell=8,1")
    assert run.settings["encoder.cell"] == 8


def sets(runs):
    table = sets_table(group(runs))
    names = [f"{cell.text} {cell.detail}".strip() for cell in table.header]
    return {
        row[0].text.removesuffix(" ‡").removesuffix(" (published)"): {
            n: f"{c.text} {c.detail}".strip() for n, c in zip(names, row, strict=True)
        }
        for row in table.rows
    }


def test_the_sets_of_games_give_the_published_medians_and_keep_untouched_games_apart(rows):
    humans = published.random_and_human().items()
    table = sets(
        rows(HEADER + "".join(f"{g},sprite,dopamine,2M frames,,{h}\n" for g, (_, h) in humans))
    )
    ours = table["sprite"]
    assert ours["sprite's tuned games (24)"] == ours["untouched games (31)"] == "100.0% / 100.0%"
    assert ours["Atari-10's estimate"] == f"{101**0.9809 - 1:.1f}%"  # the weights' sum
    assert table["dreamerv3"]["Atari-57 (55)"] == "27.5% / 32.3%"  # its median of all 57 is 28.0%
    assert table["BBF at replay ratio 2"]["Atari-57 (55)"] == "80.1% / 98.8%"


def test_methods_are_compared_on_the_games_that_they_share_and_a_tie_is_no_lead(rows):
    scores = {
        "sprite": {"freeway": 29.6, "pong": 14.6, "boxing": 0.1},
        "bpro": {"freeway": 0, "pong": 14.6},
        "basic": {"alien": 227.8},
    }
    text = "".join(
        f"{game},{agent},dopamine,2M frames,,{score}\n"
        for agent, games in scores.items()
        for game, score in games.items()
    )
    table = sets(rows(HEADER + text))
    tuned = [table[agent]["sprite's tuned games (2)"] for agent in scores]
    assert tuned == ["100.0% / 100.0%", "50.0% / 50.0%", "–"]
    assert [table[agent]["sprite leads in"] for agent in scores] == ["–", "1 of 2", "–"]
    assert table["sprite"]["bpro leads in"] == "0 of 2"


def test_atari_100k_is_compared_with_the_bbf_that_had_no_sticky_actions(rows):
    text = "".join(f"{game},bpro,atari100k,400k frames,,0\n" for game in ATARI_100K)
    table = sets(rows(HEADER + text))
    assert [*table] == ["bpro", "BBF at replay ratio 8"]
    # These are the median of BBF's paper, and the interquartile mean that DIAMOND's gives for it.
    assert table["BBF at replay ratio 8"]["Atari 100k's games (26)"] == "91.7% / 113.9%"


def test_train_names_the_published_agents_and_says_which_are_told_of_lost_lives():
    lines = comparison(published.scores("pong", "dopamine", 2_000_000)).splitlines()
    told = {line.strip().split("  ")[0]: "told of lost lives" in line for line in lines}
    assert told == {
        "BBF at replay ratio 2": True,
        "BBF at replay ratio 8": True,
        "Dopamine's DQN": False,
        "Dopamine's IQN": False,
        "Dopamine's reduced Rainbow": False,
        "dreamerv3": False,
        "random": False,
        "human": False,
    }


def test_the_papers_own_scores_beat_its_baselines_in_33_of_54_games(rows):
    scores = [row for row in published._rows("talvitie2015.csv") if row["method"] == "bpro"]
    far = {"asterix": 2641 + 2 * 569}  # the deviation is 568.9
    text = "".join(
        f"{r['game']},bpro,ale2013,5000 episodes,,{far.get(r['game'], r['score'])}\n"
        for r in scores
    )
    text += "pong,bpro,ale2013,5000 episodes,learner.alpha=0.1,21"
    note = bpro_table(trials(group(rows(HEADER + text)))).notes[0]
    assert "in 53 of 54 games" in note and "baselines in 33" in note


def test_revisions_are_named_without_the_defaults_that_they_changed(rows):
    text = "".join(f"{revision},pong,lsh,ale2018,1M frames,,0\n" for revision in (1, 2))
    methods = group(rows(f"revision,{HEADER}{text}")).methods
    assert [method.label for method in methods] == ["lsh revision=1", "lsh revision=2"]


def test_a_row_of_an_old_revision_gains_none_of_todays_defaults_and_is_written_as_it_was(rows):
    (run,) = rows(f"revision,{HEADER}1,pong,sprite,ale2018,1M frames,encoder.finder=1,0")
    assert {k for k in run.settings if k.startswith(("encoder.", "learner."))} == {"encoder.finder"}
    (row,) = csv.DictReader(rows_csv([run]).splitlines())
    assert (row["revision"], row["settings"]) == ("1", "encoder.finder=1")
    assert "--set=agent.revision=1" in row["command"]


def test_an_old_revisions_run_that_is_a_folder_and_a_row_counts_once(tmp_path):
    archive = Path(__file__).parents[2] / "stored_runs" / "format-1" / "sprite-gym.tar.xz"
    shutil.unpack_archive(archive, tmp_path)
    run = read_run(tmp_path / "sprite-gym")
    row = f"{run.game},sprite,,6k frames,,{run.score},0,{run.frames}"
    (tmp_path / "old.csv").write_text(f"{HEADER.strip()},seed,frames\n{row}")
    assert report([run.source, tmp_path / "old.csv"], tmp_path / "out", False)["runs"] == 1


def test_a_games_bare_argument_in_an_earlier_file_gets_its_name_and_a_new_command(rows):
    row = "--set=game.level=3,gym:Mine-v0,bpro,,9k frames,game.level=3 game.repeat=2,0"
    (run,) = rows(f"command,{HEADER}{row}")
    assert (run.settings["game.args.level"], run.settings["game.repeat"]) == (3, 2)
    assert "--set=game.args.level=3" in rows_csv([run]) and "game.level" not in rows_csv([run])


def test_a_preset_is_named_without_its_values_but_for_those_that_were_overridden(rows):
    given = ("", "preset=paper", "preset=paper agent.steps=3")
    text = "".join(f"2,battle-city,aod,,1k frames,{settings},0\n" for settings in given)
    labels = [method.label for method in group(rows(f"revision,{HEADER}{text}")).methods]
    assert len(labels) == 3
    assert {"aod preset=paper", "aod steps=3 preset=paper"} < set(labels)


def test_the_preset_of_a_users_own_agent_may_be_any_value(rows):
    text = "".join(f"pong,mine,ale2018,1M frames,preset=[{n}],0\n" for n in (1, 2))
    labels = [method.label for method in group(rows(HEADER + text)).methods]
    assert labels == ["mine preset=[1]", "mine preset=[2]"]
