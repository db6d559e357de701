"""On a user's game, a run ends by saying whether the bot learned, and if not why not."""

import numpy as np
import pytest
from command_line import command, contents, document
from gymnasium.spaces import Box, Discrete
from scipy.stats import mannwhitneyu
from toy_games import Catch, Dot

import spriterl
from spriterl.run.final_test.comparison import compare
from spriterl.run.rollout import Step, Trajectory
from spriterl.run.tape import Tape


class Signal(Dot):
    """The picture shows an action, which pays 1. A wrong one ends the episode, if `deadly`."""

    played = 0

    def __init__(self, actions=3, length=20, deadly=False, bonus=None, pay=1):
        self.action_space, self.observation_space = Discrete(actions), Box(0, 255, (8, 8, 3), "u1")
        self.length, self.deadly, self.bonus, self.pay = length, deadly, bonus, pay

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.x = 0
        return self.picture(), {}

    def step(self, action):
        Signal.played += 1
        self.time, self.x, right = self.time + 1, action, action == self.shown
        over = self.time == self.length or (self.deadly and not right)
        reward = self.pay * right
        if self.bonus and over and action == self.bonus:
            reward += self.length
        return self.picture(), reward, bool(over), False, {}

    def picture(self):
        self.shown = int(self.np_random.random() * 3)
        picture = np.zeros((8, 8, 3), np.uint8)
        picture[:4], picture[4:] = 50 * self.shown, self.x
        return picture


class Reader(spriterl.parts.Agent):
    """It reads the signal, and so plays perfectly from the start."""

    def act(self, picture, reward):
        return int(picture[0, 0, 0]) // 50


class Holder(spriterl.parts.Agent):
    def act(self, picture, reward):
        return self.actions - 2


class Improver(Reader):
    """It is right ever more often, up to half of the time after 2,000 decisions."""

    decisions = 0

    def act(self, picture, reward):
        self.decisions += self.learning
        right = self.rng.random() < self.decisions / 5000
        return (super().act(picture, reward) + (not right)) % 3


@pytest.fixture
def train(tmp_path):
    def trained(agent, frames=2000, settings=None, **game):
        spriterl.register(name := f"verdict-{agent.__name__.lower()}", agent)
        given = {"frames": frames, "out": tmp_path, "settings": settings, "progress": False}
        Signal.played = 0
        return spriterl.train(lambda: Signal(**game), name, **given)

    return trained


def episodes(scores, ended=True):
    return [Trajectory(Tape({}), Step(score=score, over=ended)) for score in scores]


def test_the_probability_is_mann_and_whitneys():
    bot, blind = np.random.default_rng(0).integers((3, 0), (9, 6), (40, 2)).T
    expected = mannwhitneyu(bot, blind[:25]).statistic / (40 * 25)
    assert compare(episodes(bot), episodes(blind[:25])).probability == pytest.approx(expected)


@pytest.mark.parametrize(
    ("bot", "blind", "learned", "doubt"),
    [
        (episodes([5] * 10), episodes([1] * 10), True, None),
        (episodes([5] * 9), episodes([1] * 100), False, "few"),
        (episodes([5] * 9 + [0]), episodes([1] * 10), False, "close"),
        (episodes([5] * 19 + [0]), episodes([1] * 10), True, None),
        (episodes([5] * 8 + [0] * 2), episodes([1] * 10), False, "close"),
        (episodes([5, 0] * 5), episodes([1] * 10), False, None),
        (episodes([5] * 10, ended=False), episodes([1] * 10), True, None),
        (episodes([-5] * 10, ended=False), episodes([-21] * 10), False, "cut"),
        (episodes([0] * 10, ended=False), episodes([1] * 10), False, "cut"),
        (episodes([0] * 10, ended=False), episodes([1] * 10, ended=False), False, None),
    ],
)
def test_it_has_learned_only_on_enough_evidence(bot, blind, learned, doubt):
    comparison = compare(bot, blind)
    assert (comparison.learned, comparison.doubt) == (learned, doubt)


def test_sprite_learns_to_catch_and_a_finished_run_is_not_tested_again(tmp_path):
    words = ["train", "gym:toy_games:Catch-v0", "--frames=2500", "--out", tmp_path]
    said = command(*words)
    assert "The bot has learned." in said.out and "epsilon" not in said.err
    before, again = contents(tmp_path / "evaluations"), document("resume", tmp_path)
    assert (again["learned"], again["advice"]) == (True, [])
    assert again["score"] > 0.9 and again["blind_score"] < 0.4
    assert contents(tmp_path / "evaluations") == before


def test_among_fifty_actions_it_finds_the_one_to_hold_in_a_third_of_the_frames(train):
    run = train(Reader, 10_000, actions=50, bonus=37, pay=0.5)
    assert (run.score, run.blind_score, run.verdict) == (10, 20, "not learned")
    assert Signal.played - run.frames < 0.35 * run.frames


def test_a_bot_that_only_holds_an_action_has_not_learned_however_late_the_reward(train):
    run = train(Holder, 3000, actions=30, length=300, bonus=28)
    assert (run.score, run.blind_score, run.verdict) == (300, 300, "not learned")


def test_long_episodes_of_a_good_bot_are_whole_where_blind_play_dies_early(train, monkeypatch):
    monkeypatch.setattr("spriterl.run.final_test.budget._SHORTEST_CAP", 50)
    run = train(Reader, 5000, length=150, deadly=True)
    assert run.learned and run.score == 150 and run.blind_score < 2


@pytest.mark.filterwarnings("ignore:an episode was cut")
def test_in_an_endless_game_both_are_cut_at_one_frame(train, monkeypatch):
    monkeypatch.setattr("spriterl.run.final_test.budget._SHORTEST_CAP", 150)
    run = train(Reader, length=0, settings={"game.max_frames": 1000})
    assert run.learned and run.score == 150 and run.blind_score == pytest.approx(50, abs=7)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    ("agent", "given", "verdict", "words"),
    [
        (Reader, {"pay": 0}, "not learned", "never rewarded"),
        (Holder, {"length": 0, "settings": {"game.max_frames": 30}}, "not learned", "No episode"),
        (Improver, {}, "not learned", "still rising"),
        (Holder, {}, "not learned", "The run was short"),
        (Reader, {"frames": 100}, "undecided", "needs 10 of each"),
        (Reader, {"frames": 100, "settings": {"test.episodes": 0}}, "undecided", "test.episodes=0"),
    ],
)
def test_a_run_that_has_not_learned_says_why(agent, given, verdict, words, train):
    run = train(agent, **given)
    assert (run.learned, run.verdict) == (False, verdict) and words in run.advice[0]


def test_a_test_of_so_many_episodes_has_its_verdict_too(train):
    run = train(Reader, 100, {"test.episodes": 12})
    assert run.learned and run.test_scores == [20] * 12


class Deaf(Catch):
    def step(self, action):
        return super().step(0)


class Invisible(Catch):
    """The paddle is not drawn until the episode's end."""

    def render(self):
        picture = super().render()
        picture[42:] = picture[42:] if self.time == 10 else 30
        return picture


@pytest.mark.parametrize(
    ("game", "agent", "words"),
    [
        (Deaf, "random", "never left its menu"),
        (Invisible, "sprite", "No player was found"),
        (Catch, "random", "never learns"),
    ],
)
def test_it_names_a_game_or_an_agent_that_cannot_work(game, agent, words, tmp_path):
    # The ball hops from cell to cell, which makes a board, and a board needs no player.
    settings = {"encoder.tiles": False} if agent == "sprite" else {}
    run = spriterl.train(game, agent, frames=400, out=tmp_path, settings=settings, progress=False)
    assert not run.learned and words in " ".join(run.advice)


@pytest.mark.parametrize(("agent", "offered"), [("random", False), ("basic", True)])
def test_training_on_is_offered_only_where_it_could_help(agent, offered, tmp_path):
    words = ("gym:toy_games:Catch-v0", "--agent", agent, "--frames=50", "--out", tmp_path)
    assert ("To train on" in command("train", *words).out) == offered


@pytest.mark.parametrize(("count", "score", "doubt"), [(5, 0, None), (4, 0, "few"), (5, 2, "few")])
def test_a_few_episodes_can_show_only_that_the_bot_is_behind(count, score, doubt):
    bot, blind = ([Trajectory(Tape({}), Step(score=s, over=True))] * count for s in (score, 1))
    comparison = compare(bot, blind)
    assert (comparison.learned, comparison.doubt) == (False, doubt)


def test_advice_on_the_set_up_is_shown_first_and_kept(tmp_path, monkeypatch):
    monkeypatch.setattr("spriterl.games.gymnasium.game.GymGame.advice", ["It is stuck."])
    said = command(
        "train", "gym:toy_games:Catch-v0", "--agent=random", "--frames=9", "--out", tmp_path
    )
    assert said.err.index("It is stuck.") < said.err.index("training")
    monkeypatch.delattr("spriterl.games.gymnasium.game.GymGame.advice")
    assert document("resume", tmp_path)["advice"][0] == "It is stuck."
