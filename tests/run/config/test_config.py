import pytest

from spriterl import SpriterlError
from spriterl.run.config import catalogue, overrides
from spriterl.run.config.config import new_config, stored_config

PONG = {"game": "pong", "agent": "bpro"}
FILE = 'frames = "1M"\nseed = 4\n\n[learner]\nalpha = 0.1\n\n[game]\nactions = "minimal"\n'


@pytest.mark.parametrize(
    "typed", ["200000", "200_000", "200,000", "2e5", "200k", " 200 K", "0.2M", 2e5]
)
def test_a_count_is_read_in_any_usual_spelling(typed):
    assert new_config(PONG, {"frames": typed}).run.frames == 200_000


@pytest.mark.parametrize("typed", ["1.5", "1,5M", "nan", "inf", "-3", "", True, float("nan")])
def test_what_is_not_a_count_is_refused(typed):
    with pytest.raises(SpriterlError, match="frames"):
        new_config(PONG, {"frames": typed})


@pytest.mark.parametrize(
    "text",
    [FILE, FILE.replace("\n", "\r\n"), "\ufeff" + FILE, FILE.upper(), FILE.replace("\n", " \n\n")],
)
def test_a_config_file_gives_the_same_settings_however_it_was_saved(text, tmp_path):
    (tmp_path / "c.toml").write_bytes(text.encode())
    config = new_config(overrides.from_file(tmp_path / "c.toml"), PONG)
    assert (config.run.frames, config.run.seed) == (1_000_000, 4)
    assert (config.sections["learner"].alpha, config.sections["game"].actions) == (0.1, "minimal")


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"seed = 1\nalpha 0.1", "not valid TOML.*line 2"),
        (FILE.encode("utf-16"), "not UTF-8"),
        (b"seed = 1\nSeed = 2", "'seed' is given twice"),
        (b"#" * 1_000_001, "limit of 1 MB"),
    ],
    ids=["syntax", "encoding", "twice", "huge"],
)
def test_a_broken_config_file_is_named_with_its_cause(data, cause, tmp_path):
    (tmp_path / "c.toml").write_bytes(data)
    with pytest.raises(SpriterlError, match=f"c.toml: .*{cause}"):
        overrides.from_file(tmp_path / "c.toml")


def test_later_layers_win_and_either_budget_replaces_the_other():
    assignments = overrides.from_assignments(["Game.Max-Frames = 9k", "episodes=7", "seed=1"])
    config = new_config({"frames": 5, "game.sticky": 0.5}, assignments, PONG | {"seed": 2})
    assert (config.run.frames, config.run.episodes, config.run.seed) == (None, 7, 2)
    assert config.off_protocol() == ["game.sticky", "game.max_frames"]


def test_the_default_budget_is_the_protocols_own_where_it_has_one():
    runs = [new_config(PONG, {"protocol": name}).run for name in catalogue.protocols_of("pong")]
    assert [(run.frames, run.episodes) for run in runs] == [
        (None, 5000),
        (200_000_000, None),
        (3_000_000, None),
        (2_400_000, None),
        (400_000, None),
    ]


@pytest.mark.parametrize("agent", list(catalogue.agents()))
def test_a_stored_config_gives_the_same_settings_again(agent):
    config = new_config({"game": "battle-city", "agent": agent})
    assert stored_config(config.document(), trusted=False) == config


def test_a_new_run_takes_the_newest_revision_and_a_stored_one_keeps_its_label():
    document = new_config({"game": "pong", "agent": "lsh"}).document()
    assert (document["agent"]["revision"], document["encoder"]["pixel_code"]) == (2, "binary")
    document["agent"]["revision"] = 1
    assert stored_config(document, trusted=False).document() == document


def test_new_blob_prost_runs_have_its_authors_colour_averaging():
    assert new_config({"game": "pong", "agent": "blob-prost"}).sections["game"].colour_averaging


@pytest.mark.parametrize(
    ("agent", "keys"), [("blob-prost", []), ("bpro", ["game.colour_averaging"])]
)
def test_colour_averaging_is_comparable_only_for_the_agent_published_with_it(agent, keys):
    config = new_config(PONG | {"agent": agent, "game.colour_averaging": True})
    assert config.off_published() == keys
