"""A stored agent on a changed game: `eval`, `watch` and `train --from`, from a run or a bot."""

import json
import shutil
from pathlib import Path

import gymnasium
import numpy as np
import pytest
import toy_games
from command_line import command, contents, document, refusal

import spriterl
from spriterl.agents.sprite.mirrors import Mirrors
from spriterl.core.interfaces import NewAction
from spriterl.core.views import resized
from spriterl.games.port import Port
from spriterl.run import assembly
from spriterl.run.adaptation import adaptation
from spriterl.run.config.config import new_config
from spriterl.run.rollout import Rollout
from spriterl.run.storage import checkpoint
from spriterl.run.stored_run import open_stored
from spriterl.run.tape import TapedGame

pytestmark = pytest.mark.filterwarnings("ignore:(this is another|the agent has|the picture is)")
CATCH = "gym:toy_games:Catch-v0"
SHUFFLED = "--set=game.action_choices=[1,-1,0]"
BRIEF = ["--frames=10", "--set=test.episodes=20"]
EXPLORING = {"test.episodes": 0, "agent.epsilon_decisions": 1000}
GOOD = 0.7  # random play has 0.2


class Stretched(toy_games.Catch):
    """It has a fourth action, which does nothing, and a picture that is a sixth wider."""

    def __init__(self):
        super().__init__()
        self.action_space = gymnasium.spaces.Discrete(4, start=-2)

    def step(self, action):
        return super().step(0 if action == -2 else action)

    def render(self):
        return resized(super().render(), (48, 56, 3))


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    out = tmp_path_factory.mktemp("transfer") / "run"
    settings = {"test.episodes": 0, "game.copies": 1}
    return spriterl.train(CATCH, frames=4000, settings=settings, out=out, workers=1).out


@pytest.fixture(scope="module")
def bot(run):
    return Path(spriterl.export(run, run.with_name("catch.bot"))["out"])


def test_a_bot_is_scored_and_filmed_as_its_run_is(run, bot):
    scored = document("eval", bot)
    assert scored["scores"] == document("eval", run)["scores"] and scored["score"] > GOOD
    assert scored["out"] is None
    assert document("watch", bot, "--seconds=1")["out"] == f"{bot}.gif"


def test_a_score_that_falls_short_gives_status_1(bot):
    score = document("eval", bot, "--episodes=5")["score"]
    assert document("eval", bot, "--episodes=5", "--at-least", score)["passed"]
    short = command("eval", bot, "--episodes=5", "--at-least", score + 0.01, "--json")
    assert (short.status, json.loads(short.out)["passed"]) == (1, False)


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["--at-least=nan"], "at_least"),
        (["--set=learner.alpha=1"], "only settings that begin game."),
        (["--set=game.repaet=2"], "game.repeat"),
        (["--game=pong"], "too few actions in common"),
    ],
)
def test_a_mistake_in_an_evaluation_is_refused(bot, words, cause):
    assert cause in refusal("eval", bot, *words)


def test_actions_are_matched_by_name(run):
    assert document("eval", run, SHUFFLED)["scores"] == document("eval", run)["scores"]


def test_a_stored_agent_plays_a_game_that_is_open_already(bot):
    config = new_config({"game": CATCH, "game.action_choices": [1, -1, 0]})
    game = TapedGame(assembly.build_game(config, "eval"))
    player = open_stored(bot).player(game, np.random.default_rng(0))
    assert sum(Rollout(game, player).finish().last.score for _ in range(20)) > 20 * GOOD


def port(*names, shape=(160, 160)):
    keys = [sorted(set(name.split("+")) - {"no key"}) for name in names]
    facts = {"shapes": {"rgb": (*shape, 3)}, "repeat": 1, "frame_rate": 60}
    return Port(actions=len(names), action_names=names, action_keys=keys, **facts)


def test_a_lost_action_gets_the_nearest_one_and_a_new_one_comes_last():
    old, new = port("no key", "left", "left+x", "up"), port("no key", "z", "up", "left")
    assert adaptation(old, new, with_new_actions=False)["action_order"] == [0, 3, 3, 2]
    assert adaptation(old, new, with_new_actions=True)["action_order"] == [0, 3, 3, 2, 1]


def test_the_mouses_places_match_in_a_larger_window():
    old = port("no key", "mouse@10,5", "mouse@30,5")
    new = port("no key", "mouse@12,6", "mouse@36,6", shape=(192, 192))
    assert adaptation(old, new, True) == {"action_order": None, "view_shape": (160, 160)}
    with pytest.raises(spriterl.SpriterlError, match=r"160 × 160, and this game gives 256 × 64"):
        adaptation(old, port("no key", "mouse@1,1", "mouse@2,1", shape=(64, 256)), True)


def test_a_run_that_starts_from_a_bot_plays_well_at_once_and_needs_it_no_more(bot, tmp_path):
    copy = Path(shutil.copy(bot, tmp_path))
    result = document("train", CATCH, "--from", copy, SHUFFLED, *BRIEF, "--out", tmp_path / "new")
    assert result["score"] > GOOD and result["fit_frames"] == 0
    assert result["origin"] == f"4,000 frames of {CATCH}"
    copy.unlink()
    assert document("resume", tmp_path / "new", "--frames=500")["score"] > GOOD


def test_a_new_action_and_another_size_reach_the_exported_bot(run, tmp_path):
    before, settings = contents(run), {"test.episodes": 20}
    new = spriterl.train(Stretched, frames=10, start=run, settings=settings, out=tmp_path / "new")
    assert new.score > GOOD and contents(run) == before
    assert checkpoint.load(new.out, replay=False)["game/actions"] == 4
    shipped = spriterl.load(spriterl.export(new.out, tmp_path / "new.bot")["out"])
    assert toy_games.played(shipped, Stretched(), 20)[1] > 20 * GOOD


def test_a_linear_agent_gains_weights_for_a_new_action(tmp_path):
    words = ["train", CATCH, "--frames=30", "--set=test.episodes=0", "--out"]
    document(*words, tmp_path / "old", "--agent=basic", "--set=game.action_choices=[0,1]")
    document(*words, tmp_path / "new", "--from", tmp_path / "old", SHUFFLED)
    weights = checkpoint.load(tmp_path / "new", replay=False)["agent/learner/weights"]
    assert weights.shape[1] == 3
    assert "is basic" in refusal(*words, tmp_path, "--from", tmp_path / "old", "--agent=bpro")


def test_a_stored_games_arguments_need_trust(run, tmp_path):
    theirs = Path(shutil.copytree(run, tmp_path / "theirs"))
    config = json.loads((theirs / "config.json").read_text())
    config["game"]["args.after"] = 77
    (theirs / "config.json").write_text(json.dumps(config))
    assert "--trust" in refusal("eval", theirs, "--game", CATCH)
    assert "--trust" in refusal("eval", theirs, "--set=game.repeat=2")
    words = ["train", CATCH, "--from", theirs, *BRIEF, "--out", tmp_path / "new"]
    assert "--trust" in refusal(*words)
    assert document(*words, "--trust")["changed"] == {"game.args.after": 77}


def test_a_report_shows_held_out_scores_and_keeps_started_runs_apart(tmp_path):
    runs, train = tmp_path / "runs", ["train", "gym:toy_games:Dot", "--frames=20", "--out"]
    for seed in (0, 1):
        fresh = runs / f"fresh-{seed}"
        document(*train, fresh, "--agent=random", "--set=game.args.reward=1", "--seed", seed)
        document("eval", fresh, "--set=game.args.reward=3", "--episodes=1")
        document(*train, runs / f"next-{seed}", "--from", fresh, "--seed", seed)
    document("report", runs, "--out", tmp_path / "out")
    tables = tmp_path / "out" / "tables"
    held_out = (tables / "gym-held-out.md").read_text("utf-8")
    assert "args.reward=3" in held_out and "| 10.0 ± 0.0 (2) | 30.0 ± 0.0 (2) |" in held_out
    scores = (tables / "gym-scores.md").read_text("utf-8")
    assert scores.count("(2)") == 2 and "random (from another run)" in scores
    document("report", tmp_path / "out" / "runs.csv", "--out", tmp_path / "again")
    assert (tmp_path / "again" / "tables" / "gym-scores.md").read_text("utf-8") == scores


def test_a_started_run_explores_again(run, tmp_path):
    new = spriterl.train(CATCH, frames=1, start=run, settings=EXPLORING, out=tmp_path)
    stored = open_stored(new.out)
    agent, _ = stored.trained_agent(config := stored.config(), stored.port(config))
    assert agent.metrics()["epsilon"] == pytest.approx(0.3 - 0.295 * 250 / 1000)  # after one round


def test_new_actions_mirror_each_other_as_their_parents_do():
    mirrors, space = Mirrors(160), frozenset({"space"})
    mirrors.opposites[0, 1:3] = 2, 1
    mirrors.add_actions({3 + parent: NewAction(parent, space) for parent in range(3)})
    assert mirrors.opposites[:, :6].tolist() == [[0, 2, 1, 3, 5, 4], [0, 1, 2, 3, 4, 5]]
