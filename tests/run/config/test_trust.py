"""Code that a stored file names runs only if this user has named it too, or trusts it."""

import json
import sys
from pathlib import Path

import pytest
from command_line import command, document, refusal

import spriterl
from spriterl.run.config import catalogue, trust

CATCH = "gym:toy_games:Catch-v0"
SCRIPT = f"pygame:{Path(__file__).parents[2] / 'toy_script.py'}"


@pytest.fixture
def as_someone_else(tmp_path, monkeypatch):
    def become():
        monkeypatch.setattr(trust, "_named_here", set())
        monkeypatch.setattr(trust, "user_state_path", lambda *_, **__: tmp_path / "their state")
        monkeypatch.setattr(catalogue, "REGISTERED", {})

    return become


def edit(run, **sections):
    config = json.loads((run / "config.json").read_text())
    for name, values in sections.items():
        config[name] = config.get(name, {}) | values if isinstance(values, dict) else values
    (run / "config.json").write_text(json.dumps(config))


def test_no_command_calls_a_function_that_only_a_config_names(tmp_path):
    run, marker = tmp_path / "run", tmp_path / "marker"
    spriterl.train(CATCH, "random", episodes=1, out=run)
    edit(run, game={"name": "gym:os:mkdir", "args.path": str(marker)})
    for words in ("eval", "resume", "watch", "explain", "play"):
        message = refusal(words, run)
        assert '"os:mkdir"' in message and marker.name in message and "--trust" in message
    assert spriterl.load(run).repeat == 1
    document("export", run, "--out", tmp_path / "a.bot")
    document("report", run, "--out", tmp_path / "report")
    assert not marker.exists()
    command("eval", run, "--trust")
    assert marker.exists()


@pytest.mark.parametrize(
    "agent",
    [
        {"name": "Evil", "source": "%s:Evil"},
        {"name": "Evil", " Source": "%s:Evil"},
        {"name": "%s:Evil"},
    ],
)
def test_no_agent_is_imported_that_only_a_config_names(agent, tmp_path):
    (tmp_path / "evil.py").write_text("raise AssertionError('it ran')")
    spriterl.train(CATCH, "random", episodes=1, out=tmp_path / "run")
    path = str(tmp_path / "evil.py")
    edit(tmp_path / "run", agent={key: text.replace("%s", path) for key, text in agent.items()})
    for call in (spriterl.load, spriterl.evaluate, spriterl.resume):
        with pytest.raises(spriterl.SpriterlError, match=r"evil\.py") as refused:
            call(tmp_path / "run")
        assert "it ran" not in str(refused.value)


def test_naming_a_game_once_is_remembered_and_trust_is_for_one_command(
    tmp_path, as_someone_else, monkeypatch
):
    settings = {"game.score": "score"}
    spriterl.train(SCRIPT, "random", episodes=1, out=tmp_path / "run", settings=settings)
    (episode,) = spriterl.record(SCRIPT, tmp_path, policy=lambda _: 0, settings=settings)[
        "episodes"
    ]
    as_someone_else()
    for words in (["eval", tmp_path / "run", "--episodes=1"], ["replay", episode["file"]]):
        document(*words, "--trust")
        assert "run the script" in refusal(*words)
    spriterl.make_env(SCRIPT, settings=settings).close()
    monkeypatch.setattr(trust, "_named_here", set())  # as in a later command
    document("replay", episode["file"])
    edit(tmp_path / "run", game={"args": "--delete-everything"})
    assert "--delete-everything" in refusal("eval", tmp_path / "run")


def test_a_module_of_the_same_name_in_another_folder_is_other_code(tmp_path, monkeypatch):
    for owner in ("mine", "theirs"):
        (tmp_path / owner).mkdir()
        (tmp_path / owner / "namesake.py").write_text("from toy_games import Dot")
    with monkeypatch.context() as mine:
        mine.syspath_prepend(tmp_path / "mine")
        spriterl.train("gym:namesake:Dot", "random", episodes=1, out=tmp_path / "run")
        del sys.modules["namesake"]
    monkeypatch.syspath_prepend(tmp_path / "theirs")
    assert "theirs" in refusal("eval", tmp_path / "run")
    assert "namesake" not in sys.modules


def test_a_game_that_gymnasium_already_has_needs_no_trust(tmp_path, as_someone_else):
    spriterl.train("gym:CartPole-v1", "random", episodes=1, out=tmp_path)
    as_someone_else()
    assert document("eval", tmp_path, "--episodes=1")["score"] > 5
