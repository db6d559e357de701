import json
import os
import shutil
import subprocess
import sys
from pathlib import Path
from statistics import fmean

import pytest
from command_line import SHORT_FLAGS, command, contents, document, episodes, refusal
from PIL import Image

from spriterl.run.storage.folder import RunFolder

TRAIN = ["train", "asterix", "--agent", "bpro", *SHORT_FLAGS]


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cli") / "run"
    return folder, document(*TRAIN, "--frames", "2k", "--seed", 3, "--out", folder)


@pytest.fixture
def run(trained, tmp_path):
    return shutil.copytree(trained[0], tmp_path / "run")


def test_train_reports_what_its_folder_holds(trained):
    folder, result = trained
    rows = [row.split(",") for row in episodes(folder)]
    assert rows[0] == ["episode", "frames", "score"]
    assert [row[:2] for row in rows[1:]] == [[str(n), str(300 * n)] for n in range(1, 8)]
    expected = {"game": "asterix", "agent": "bpro", "protocol": "ale2018", "seed": 3}
    expected |= {"frames": 2100, "episodes": 7, "fit_frames": 300, "out": str(folder)}
    assert expected.items() <= result.items()
    assert result["score"] == fmean(float(row[2]) for row in rows[1:])
    config = json.loads((folder / "config.json").read_text())
    assert (config["format"], config["game"]["max_frames"], config["learner"]["lambda"]) == (
        3,
        300,
        0.9,
    )
    assert Image.open(folder / "curve.png").format == "PNG"


def test_train_shows_its_settings_its_test_score_and_the_published_ones(tmp_path):
    flags = ["--protocol", "ALE-2013", "--episodes", 2, "--set", "test.episodes=3"]
    result = command(*TRAIN, *flags, "--out", tmp_path)
    assert "ale2013, with changes to test.episodes, game.max_frames" in result.err
    assert "colour_averaging=true" in result.err
    assert "frames/s" in result.err
    assert "\x1b" not in result.err
    (test,) = RunFolder(tmp_path).evaluations(600)
    assert f"score {fmean(test['scores']):.1f}, the mean of 3 test episodes" in result.out
    assert "2,641  ± 568.9" in result.out
    assert "not comparable" in result.out
    assert document("resume", tmp_path)["score"] == test["score"]
    assert len(RunFolder(tmp_path).evaluations(600)) == 1


def test_eval_is_repeatable_is_kept_and_changes_nothing_else(run):
    before = contents(run)
    first, again, other = (document("eval", run, "--episodes", 6, "--seed", s) for s in (1, 1, 2))
    assert first["scores"] == again["scores"] != other["scores"]
    assert first["score"] == fmean(first["scores"])
    assert [e["scores"] for e in RunFolder(run).evaluations(2100)][2] == other["scores"]
    assert before.items() < contents(run).items()


def test_eval_still_gives_its_scores_where_they_cannot_be_kept(run):
    (run / "evaluations").touch()
    with pytest.warns(UserWarning, match="not kept"):
        assert document("eval", run, "--episodes", 1)["out"] is None


def test_an_agent_that_does_nothing_ends_its_evaluation_at_the_cap(run, monkeypatch):
    monkeypatch.setattr("spriterl.rl.policy.epsilon_greedy", lambda *_: 0)
    config = json.loads((run / "config.json").read_text())
    config["game"] |= {"name": "breakout", "max_frames": 2000}  # it waits for FIRE for ever
    (run / "config.json").write_text(json.dumps(config))
    result = command("eval", run, "--episodes", 1)
    assert "score 0.0 over 1 episode" in result.out


def test_watch_films_the_episode_that_eval_plays_first(run):
    film = document("watch", run, "--out", run / "new" / "Play.GIF", "--seed", 2)
    assert film["score"] == document("eval", run, "--episodes", 1, "--seed", 2)["score"]
    with Image.open(film["out"]) as gif:
        assert (gif.width, gif.n_frames > 30) == (320, True)
    assert document("watch", run, "--seconds", 1)["frames"] == 60
    assert ".gif" in refusal("watch", run, "--out", run / "config.json")


def test_bench_splits_a_decisions_time_into_its_parts():
    result = document(
        "bench", "Pong", "--agent", "bpro", "--frames", 600, "--warm-up", 1, *SHORT_FLAGS
    )
    (row,) = result["games"]
    total = sum(row[f"{part}_us"] for part in ("emulator", "encoder", "learner", "other"))
    assert result["median_ratio"] == pytest.approx(row["emulator_us"] / total)
    assert row["frames_per_second"] == pytest.approx(5e6 / total)
    assert (row["game"], row["warm_up_frames"], row["frames"]) == ("pong", 300, 600)


def test_list_names_what_can_be_chosen():
    def names(what):
        return {row["name"] for row in document("list", what)}

    assert {"pong", "air_raid", "battle-city"} < names("games")
    assert "joust" not in names("games")
    assert {"random", "basic", "bpro"} <= names("Agents")
    assert names("protocols") == {
        *("ale2013", "ale2016", "ale2018", "dopamine", "atari100k"),
        *("gameworld", "procgen"),
    }


def test_help_loads_nothing_heavy():
    words = [sys.executable, "-X", "importtime", "-m", "spriterl", "--help"]
    result = subprocess.run(words, capture_output=True, text=True, check=True)
    loaded = {line.split("|")[-1].strip() for line in result.stderr.splitlines()}
    assert "train" in result.stdout
    assert "typer" in loaded
    assert not loaded & {"numba", "torch", "matplotlib", "sklearn"}


def test_json_is_alone_on_stdout_even_when_ale_py_prints(tmp_path, monkeypatch):
    from ale_py import roms

    monkeypatch.setenv("ALE_ROMS_DIR", str(roms.get_rom_path("pong").parent))
    assert document(*TRAIN, "--episodes", 1, "--out", tmp_path)["episodes"] == 1


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["astrix"], "did you mean 'asterix'"),
        (["ALE/Brakeout-v5"], "did you mean 'breakout'"),
        (["joust"], "does not support"),
        (["pong", "--agent", "bpor"], "did you mean 'bpro'"),
        (["pong", "--protocol", "2013"], "did you mean 'ale2013'"),
        (["pong", "--set", "learner.alhpa=0.1"], "did you mean 'learner.alpha'"),
        (["pong", "--set", "learner.epsilon=0.1"], "did you mean 'agent.epsilon'"),
        (["pong", "--set", "learner.alpha"], "KEY=VALUE"),
        (["pong", "--set", "learner.alpha=nan"], "learner.alpha = 'nan': should be a finite"),
        (["pong", "--set", "learner.alpha=-1"], "should be above 0"),
        (["pong", "--set", "game.sticky=2"], "at least 0 and at most 1"),
        (["pong", "--set", "game.actions=few"], "'all' or 'minimal'"),
        (
            ["pong", "--agent=bpro", "--set=learner.gamma=1", "--set=learner.lambda=1"],
            "at most 0.999",
        ),
        (["pong", "--agent=bpro", "--set", "encoder.block_width=1"], "the limit is 63"),
        (["pong", "--frames", "lots"], "whole number"),
        (["pong", "--frames", "0"], "frames"),
        (["pong", "--frames", "1e99"], "1000000000000000"),
        (["pong", "--frames", "1k", "--episodes", "1"], "not both"),
        (["pong", "--seed", "-1"], "seed"),
        (["pong", "--config", "missing.toml"], "No such file"),
    ],
)
def test_a_mistake_exits_2_with_its_cause_and_makes_no_folder(words, cause, tmp_path):
    assert cause in refusal("train", *words, "--out", tmp_path / "run")
    assert not list(tmp_path.iterdir())


def test_train_never_overwrites_a_run_or_a_users_file(run, tmp_path):
    (tmp_path / "episodes.csv").write_text("mine")
    before = contents(run)
    assert f"spriterl resume {run}" in refusal(*TRAIN, "--out", run)
    assert "already holds episodes.csv" in refusal(*TRAIN, "--out", tmp_path)
    assert "is a file" in refusal(*TRAIN, "--out", tmp_path / "episodes.csv")
    assert "cannot write" in refusal(*TRAIN, "--out", tmp_path / "episodes.csv" / "run")
    assert (contents(run), (tmp_path / "episodes.csv").read_text()) == (before, "mine")


def test_a_folder_in_use_keeps_writers_out_but_lets_eval_in(run):
    with RunFolder(run).locked():
        assert "in use" in refusal("resume", run)
        assert "in use" in refusal(*TRAIN, "--out", run)
        assert document("eval", run, "--episodes", 1)["frames"] == 2100


def truncate(path):
    os.truncate(path, path.stat().st_size // 2)


def flip_a_bit(path):
    data = bytearray(path.read_bytes())
    data[-100] ^= 1
    path.write_bytes(data)


def edit(old, new):
    return lambda path: path.write_text(path.read_text().replace(old, new))


@pytest.mark.parametrize("verb", ["resume", "eval", "watch"])
@pytest.mark.parametrize(
    ("name", "damage", "cause"),
    [
        ("checkpoint.safetensors", truncate, "truncated or damaged"),
        ("checkpoint.safetensors", flip_a_bit, "checksum"),
        ("config.json", truncate, "config.json is damaged"),
        ("config.json", os.remove, "not a run folder"),
        ("config.json", edit('"format": 3', '"format": 99'), "format 99, which is newer"),
        ("config.json", edit('"alpha": 0.5', '"alpha": NaN'), "config.json: learner.alpha"),
        ("config.json", edit('"all"', '"minimal"'), "does not fit"),
    ],
)
def test_a_damaged_run_is_refused_and_left_as_it_is(run, verb, name, damage, cause):
    damage(run / name)
    before = contents(run)
    assert cause in refusal(verb, run)
    assert contents(run) == before


def test_a_file_that_may_not_be_read_or_migrated_is_not_called_damaged(run, monkeypatch):
    def denied(path, *given, real=Path.open, **named):
        if path.name == "checkpoint.safetensors":
            raise PermissionError(13, "Permission denied")
        return real(path, *given, **named)

    with monkeypatch.context() as patch:
        patch.setattr(Path, "open", denied)
        assert refusal("eval", run).endswith("checkpoint.safetensors: Permission denied")
    monkeypatch.setattr("spriterl.run.storage.checkpoint.migrated_state", lambda *_: {}["lost"])
    message = refusal("resume", run)
    assert "could not be migrated" in message and "keep the file" in message


def test_diverged_weights_stop_the_run_and_are_never_saved(tmp_path):
    flags = ["--set", "learner.alpha=1e4", "--set", "checkpoint.seconds=0"]
    assert "diverged" in refusal(*TRAIN, *flags, "--out", tmp_path)
    assert document("eval", tmp_path, "--episodes", 1)["episodes"] == 1
