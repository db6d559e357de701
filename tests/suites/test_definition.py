"""Suites as they are written, planned and refused. Nothing here trains."""

import pytest
from command_line import command, document, refusal

from spriterl.analysis.reports import game_sets
from spriterl.suites.definition import read_suite
from spriterl.suites.folder import SuiteFolder
from spriterl.suites.plan import plan


@pytest.fixture
def planned(tmp_path):
    def plan(text, *flags, check=document):
        (tmp_path / "mine.toml").write_text(text)
        return check(
            "suite", tmp_path / "mine.toml", "--out", tmp_path / "out", "--dry-run", *flags
        )

    return plan


def names(plan):
    return [run["name"] for run in plan["runs"]]


def test_a_suite_is_the_product_of_its_lists(planned, tmp_path):
    plan = planned(
        'games = ["pong", "Ms. Pac-Man"]\nagents = ["bpro"]\nseeds = [0, 2]\nframes = "1M"'
    )
    assert names(plan) == [f"{g}/bpro/seed-{s}" for s in (0, 2) for g in ("pong", "ms_pacman")]
    assert {run["frames"] for run in plan["runs"]} == {10**6}
    assert not (tmp_path / "out").exists()


def test_a_swept_setting_reaches_only_the_agents_that_have_it(planned):
    plan = planned(
        'games = "pong"\nagents = ["random", "basic"]\n[sweep]\nlearner.alpha = [0.1, 0.5]'
    )
    assert names(plan) == [
        "pong/random/seed-0",
        "pong/basic+learner.alpha=0.1/seed-0",
        "pong/basic+learner.alpha=0.5/seed-0",
    ]


@pytest.mark.parametrize(
    ("name", "runs"),
    [
        ("bpro-table1", 54 * 5 * 30),
        ("bpro-sweep", 5 * 16 * 5),
        ("bpro-extensions", 5 * 10 * 30),
        ("aod-table1", 8 * 5 * 5),
        ("aod-reduced", 7 * 7),
        ("sprite-panel", 10),
        ("smoke", 8),
        ("atari10", 10),
        ("atari57", 57),
        ("atari100k", 26),
    ],
)
def test_the_built_in_suites_have_their_papers_sizes(name, runs, tmp_path):
    assert name in [suite["name"] for suite in document("list", "suites")]
    assert document("suite", name, "--out", tmp_path, "--dry-run")["total"] == runs


def test_games_keep_their_own_settings_and_a_missing_one_is_left_out_with_its_command(planned):
    text = """agents = "random"
    games = [
        "pong",
        { name = "gym:toy_games:Catch-v0", max_frames = 7, install = "pip install toys" },
        { name = ["gym:Absent-v0", "gym:Absent-v1"], install = "pip install absent" },
    ]"""
    plan = planned(text)
    assert [run["game"] for run in plan["runs"]] == ["pong", "gym:toy_games:Catch-v0"]
    assert "gym:Absent-v0, gym:Absent-v1, for want of `pip install absent`" in plan["left_out"][0]
    assert "pip install absent" in planned(text, "--games=gym:Absent-v1", check=refusal)


def test_the_outside_suite_plays_procgens_easy_levels_even_when_narrowed():
    assert len(read_suite("outside", {}).games) == 9
    suite = read_suite("outside", {"games": "gym:procgen-bigfish-v0"})
    assert suite.own[suite.games[0]] == {"game.args.distribution_mode": "easy"}


def test_the_atari_suites_have_the_games_that_reports_aggregate():
    assert set(read_suite("atari10", {}).games) == game_sets.ATARI_10.keys()
    assert set(read_suite("atari100k", {}).games) == game_sets.ATARI_100K
    assert set(read_suite("sprite-panel", {}).games) < game_sets.TUNED


def test_flags_narrow_a_suite_and_the_estimate_follows(tmp_path):
    words = [
        "suite",
        "bpro-table1",
        "--out",
        tmp_path,
        "--dry-run",
        "--games=Pong",
        "--agents=bpro",
    ]
    one, two = (document(*words, "--frames=3M", "--seeds", seeds) for seeds in ("4", "4-5"))
    assert names(one) == ["pong/bpro/seed-4"] and one["runs"][0]["episodes"] is None
    assert two["core_hours"] == pytest.approx(2 * one["core_hours"]) and one["core_hours"] > 0
    assert document(*words, "--seeds=4", "--drop=checkpoint")["disk_mb"] < one["disk_mb"]
    assert "core-hours" in command(*words).out


@pytest.mark.parametrize("first", [0, 1])
def test_the_shards_hold_every_run_once(planned, first):
    text = 'games = ["pong", "boxing"]\nagents = "random"\nseeds = "0-4"'
    parts = [names(planned(text, "--shard", f"{first + i}/3")) for i in range(3)]
    assert sorted(name for part in parts for name in part) == sorted(names(planned(text)))
    assert sorted(map(len, parts)) == [3, 3, 4]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('gamez = ["pong"]', "did you mean 'games'"),
        ('games = ["pong", "pnog"]', "games: unknown game 'pnog'"),
        ('games = "pong"\nagents = ["bpor"]', "agents: unknown agent"),
        ('games = "pong"\nseeds = [-1]', "seeds: -1"),
        ("games = []", "games: the suite should list"),
        ('games = "pong"\nframes = 5\nepisodes = 5', "not both"),
        ('games = "pong"\nagents = "bpro"\n[sweep]\nlearner.alpha = [0.1, nan]', "learner.alpha"),
        ('games = "pong"\nagents = "bpro"\n[settings]\nlearner.alfa = 1', "'learner.alpha'"),
        ('games = ["battle-city", "pong"]\nagents = "opt"', "cannot play pong"),
        ('games = "pong"\nseeds = "0-999999999999"', "the limit is 100,000"),
        ('games = ["pong", "boxing"]\nseeds = "1-50001"', "100,002 runs"),
    ],
)
def test_a_mistake_anywhere_is_named_before_any_run_starts(planned, text, message):
    assert message in planned(text, check=refusal)


@pytest.mark.parametrize("flags", ["--shard 4/3", "--shard 2", "--workers 0", "--drop all"])
def test_bad_flags_are_refused(planned, flags):
    assert flags.split()[0][2:] in planned('games = "pong"', *flags.split(), check=refusal)


def test_ataris_settings_pass_a_gymnasium_game_by_and_its_arguments_reach_it(tmp_path):
    games = ["pong", "gym:toy_games:Catch-v0"]
    (tmp_path / "s.toml").write_text(f"games = {games}\nagents = 'random'")
    changes = {"game.sticky": 0, "game.args.zoom": 2, "game.args.look": "grey"}
    pong, catch = plan(read_suite(str(tmp_path / "s.toml"), changes), SuiteFolder(tmp_path), False)
    assert pong.config.sections["game"].sticky == 0
    assert catch.config.sections["game"].arguments == {"zoom": 2, "look": "grey"}
