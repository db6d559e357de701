"""Gymnasium games of a user's own, and sprite's runs on them."""

import numpy as np
import pytest
from command_line import command, document, outcome, refusal
from PIL import Image
from toy_games import Catch, Coin, Dot, played, showing

import spriterl
from spriterl.games.gymnasium.game import GymGame
from spriterl.games.port import Port
from spriterl.run.config.config import new_config

GAME = "gym:toy_games:Catch-v0"


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    return spriterl.train(GAME, frames=9000, out=tmp_path_factory.mktemp("catch"), progress=False)


def test_sprite_is_the_default_and_learns_a_small_game_that_it_then_plays_from_raw_pictures(
    trained,
):
    assert trained.agent == "sprite" and trained.score > 0.9
    _, score = played(spriterl.load(trained.out), Catch(), 20)
    assert score >= 18


def test_the_page_tells_the_truth_about_a_player_that_follows_the_ball(trained):
    page = (trained.out / document("explain", trained.out, "--decisions=1500")["out"]).read_text(
        "utf-8"
    )
    assert "left of the player: <b>go left</b>" in page
    assert "right of the player: <b>go right</b>" in page
    assert "the player</td>" in page


def test_watch_draws_boxes_on_request(trained, tmp_path):
    colours = []
    for flags in ([], ["--boxes"]):
        document("watch", trained.out, "--out", tmp_path / "play.gif", *flags)
        with Image.open(tmp_path / "play.gif") as film:
            colours.append(len(film.convert("RGB").getcolors()))
    assert colours[1] == colours[0] + 2


@pytest.mark.parametrize(
    "settings",
    [
        {"agent.replay": 1000, "agent.review_every": 500},
        {"learner.name": "sarsa"},
        {"encoder.name": "sketch"},
    ],
)
def test_a_resumed_run_equals_an_unbroken_one_under_each_join(settings, tmp_path):
    fixed = {"encoder.fit_frames": 200} | settings
    fixed |= {} if "learner.name" in settings else {"agent.epsilon_decisions": 1500}
    for name, count in (("whole", 220), ("parts", 140)):
        spriterl.train(Catch, episodes=count, out=tmp_path / name, settings=fixed, progress=False)
    spriterl.resume(tmp_path / "parts", episodes=220, env=Catch(), progress=False)
    np.testing.assert_equal(outcome(tmp_path / "parts"), outcome(tmp_path / "whole"))
    assert "pass it again as env=" in refusal("eval", tmp_path / "whole")
    assert len(spriterl.evaluate(tmp_path / "whole", episodes=3, env=Catch)["scores"]) == 3


def test_sprite_resumes_exactly_on_atari(tmp_path):
    short = {"game.max_frames": 600, "encoder.fit_frames": 600, "agent.review_every": 500}
    for name, count in (("whole", 6), ("parts", 3)):
        spriterl.train(
            "seaquest", episodes=count, out=tmp_path / name, settings=short, progress=False
        )
    document("resume", tmp_path / "parts", "--episodes", 6)
    np.testing.assert_equal(outcome(tmp_path / "parts"), outcome(tmp_path / "whole"))


@pytest.mark.parametrize("look", ["channels-first", "float", "vector"])
def test_every_form_of_picture_gives_the_same_observations(look):
    plain, other = (spriterl.make_env(GAME, settings={"game.args.look": x}) for x in ("rgb", look))
    np.testing.assert_array_equal(plain.reset(seed=1)[0], other.reset(seed=1)[0])


def test_a_class_that_is_not_registered_is_found_by_its_name():
    pictures = (spriterl.make_env(game).reset(seed=1)[0] for game in (GAME, "gym:toy_games:Catch"))
    np.testing.assert_array_equal(*pictures)


def test_a_linear_agent_learns_a_large_grey_game_and_its_page_boxes_a_feature(tmp_path):
    flags = ["--set=game.args.look=grey", "--set=game.args.zoom=6", "--frames=5000"]
    assert document("train", GAME, "--agent=bpro", *flags, "--out", tmp_path)["score"] > 0.6
    page = spriterl.explain(tmp_path, progress=False).read_text("utf-8")
    assert page.count("Favours <b>action ") == 8
    assert "no boxes" in refusal("watch", tmp_path, "--boxes")


def test_repeat_holds_an_action_and_the_schedules_follow_the_first_budget():
    env = spriterl.make_env(GAME, settings={"game.repeat": 4})
    env.reset(seed=0)
    assert [env.step(0)[4]["frames"] for _ in range(3)] == [4, 8, 10]
    short, long = (new_config({"game": GAME, "frames": n}).settings() for n in (50_000, 10**7))
    assert (short["encoder.fit_frames"], short["agent.epsilon_decisions"]) == (2000, 10_000)
    assert (long["encoder.fit_frames"], long["agent.epsilon_decisions"]) == (15_000, 20_000)


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (f"{GAME} --set game.action_choices=0,2", "has 2, which is not in Discrete(3, start=-1)"),
        (f"{GAME} --set game.action_choices=many", "should be a number from 1 to 1024, or a list"),
        (f"{GAME} --set game.picture_layout=rgb", "a letter for each axis"),
        (f"{GAME} --set game.picture_layout=shwc", "does not fit the shape (48, 48, 3)"),
        (f"{GAME} --set game.picture_range=1", "black and of white"),
        (f"{GAME} --set game.picture_key=image", "it has no parts"),
        ("gym:toy_games:Blind-v0", "has no picture"),
        ("gym:toy_games:Cach-v0", "Did you mean: `Catch`"),
        ("gym:no_such_module:Catch-v0", "cannot import 'no_such_module'"),
        ("CartPole-v1", "write 'gym:CartPole-v1'"),
        (f"{GAME} --set game.args.fault=nan", "the reward nan"),
        (f"{GAME} --set game.args.zoom=86", "the limit is 4096"),
        (f"{GAME} --set game.args.fault=grows", "changed its size"),
        (f"{GAME} --set game.args.colour=red", "unexpected keyword argument 'colour'"),
        (f"{GAME} --set game.zoom=2", "did you mean 'game.args.zoom'"),
        (f"{GAME} --set game.repaet=2", "or 'game.repeat'?"),
        ("battle-city --set encoder.name=true-objects", "as only opt may"),
        ("pong --agent dqn --set learner.name=sarsa", "do not fit"),
    ],
)
def test_what_cannot_be_played_is_refused_with_the_cause(words, message, tmp_path):
    assert message in refusal("train", *words.split(), "--out", tmp_path / "run")


def test_a_game_that_never_ends_is_cut_with_a_warning(tmp_path):
    flags = [
        "--agent=random",
        "--episodes=1",
        "--set=game.args.fault=endless",
        "--set=game.max_frames=50",
    ]
    with pytest.warns(UserWarning, match="cut at game.max_frames, 50 steps"):
        assert document("train", GAME, *flags, "--out", tmp_path)["frames"] == 50


def test_an_exception_in_the_game_reaches_the_user_and_the_checkpoint_stays(tmp_path):
    flags = ["--agent=random", "--set=game.args.fault=crash", "--set=game.args.after=55"]
    with pytest.raises(ZeroDivisionError, match="the user's own"):
        command("train", GAME, *flags, "--out", tmp_path)
    assert document("resume", tmp_path, "--episodes=7")["episodes"] == 7


def test_sprite_walks_to_a_coin_that_lies_still_in_a_new_place_each_time(tmp_path):
    assert spriterl.train(Coin, frames=10_000, out=tmp_path, progress=False).score > 0.9


def test_a_bot_gives_make_env_the_numbers_that_it_takes(trained):
    _, score = played(spriterl.load(trained.out), spriterl.make_env(GAME), 10)
    assert score >= 9


def test_what_a_game_prints_stays_out_of_the_json(tmp_path, monkeypatch):
    monkeypatch.setattr(Catch, "close", lambda _: print("goodbye"))
    assert document("train", GAME, "--agent=random", "--episodes=1", "--out", tmp_path)["episodes"]


def test_a_view_as_high_as_a_pal_screen_has_the_usual_colours_but_in_a_run_that_learned_on_pals():
    def colour(rows, **settings):
        env = showing(Dot(), lambda _: np.full((rows, 160, 3), (200, 72, 72), np.uint8))
        config = new_config({"game": {"name": "gym:flat", **settings}, "agent": "basic"})
        game = GymGame(config.sections["game"], np.random.default_rng(0), env)
        assert (Port.of(game).view(game.view("rgb"), "palette") == game.view("palette")).all()
        return game.view("palette")[0, 0]

    assert colour(250) == colour(210) == 70  # Breakout's red
    assert colour(250, palette="by-height") != colour(210, palette="by-height") == 70
