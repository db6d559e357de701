"""A researcher's own encoder or agent."""

import json
from collections import defaultdict, deque
from importlib.metadata import EntryPoint
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from command_line import document, refusal

import spriterl
from spriterl import parts
from spriterl.core.attributes import AttributeSaver
from spriterl.run.config import catalogue, own_agents
from spriterl.run.training.trainer import Training

CATCH = "gym:toy_games:Catch-v0"
EXAMPLE = f"{Path(__file__).parents[3] / 'examples' / 'own_encoder.py'}:Changes"


class Gap(parts.Encoder):
    def encode(self, picture):
        ball, player = (np.argmax((picture[..., c] == 250).any(0)) // 18 for c in (0, 2))
        return [10 + ball - player]


class Counter(parts.Agent):
    """It goes right, and counts its lessons."""

    steps = 0

    def act(self, view, reward):
        self.steps += self.learning
        return 2

    def state(self):
        return {"steps": np.array([self.steps])}

    def restore(self, state):
        self.steps = state["steps"].item()


@pytest.fixture(autouse=True)
def unregistered(monkeypatch):
    monkeypatch.setattr(catalogue, "REGISTERED", {})


@pytest.mark.parametrize("learner", ["sarsa", "network"])
def test_a_registered_encoder_learns_under_either_learner(learner, tmp_path):
    spriterl.register("gap", Gap)
    run = spriterl.train(CATCH, "Gap", frames=8000, out=tmp_path, settings={"learner": learner})
    assert run.agent == "gap" and run.score > 0.6


def test_an_installed_packages_agent_is_listed_trained_and_resumed(tmp_path, monkeypatch):
    point = EntryPoint("counter", f"{__name__}:Counter", "spriterl.agents")
    monkeypatch.setattr(own_agents, "entry_points", lambda group: [point])
    assert "counter" in [row["name"] for row in document("list", "agents")]
    document("train", CATCH, "--agent=counter", "--episodes=2", "--out", tmp_path)
    catalogue.REGISTERED.clear()
    document("eval", tmp_path, "--episodes=2")
    document("resume", tmp_path, "--episodes=3")
    assert spriterl.run.storage.checkpoint.load(tmp_path, replay=False)["agent/steps"] == 30


def test_an_encoder_in_a_file_goes_through_a_suite_and_a_report_beside_ours(tmp_path, monkeypatch):
    monkeypatch.chdir(Path(__file__).parents[2])  # where the game is
    suite = {"games": [CATCH], "agents": [EXAMPLE, "random"], "episodes": 5}
    (tmp_path / "s.toml").write_text("\n".join(f"{k} = {json.dumps(v)}" for k, v in suite.items()))
    flags = ["--set=encoder.cell=9", "--out", tmp_path / "runs"]
    assert document("suite", tmp_path / "s.toml", *flags)["finished"] == 2
    document("report", tmp_path / "runs", "--out", tmp_path / "report")
    assert "Changes" in (tmp_path / "report" / "scores.csv").read_text()


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("--agent missing.py:Mine", "there is no file missing.py"),
        ("--agent json:JSONDecoder", "should be a subclass"),
        ("--agent spriterl.parts:Encoder", "lacks the method encode"),
        ("--set agent.revision=4", "the newest of this sprite is 3"),
        ("--set agent.revision=1", "a new run of sprite takes 3"),
        ("--set encoder.finder=1", "encoder.finder"),
        ("--agent dqn --set learner.name=sarsa", "'dqn' and the learner 'sarsa' do not fit"),
        ("--agent aod --set encoder.name=image", "'image' and the learner 'aod' do not fit"),
    ],
)
def test_what_is_no_agent_is_refused_by_name(words, cause, tmp_path):
    assert cause in refusal("train", "pong", *words.split(), "--frames=10", "--out", tmp_path)


def test_features_that_are_not_ids_are_refused(tmp_path):
    spriterl.register("mean", type("Mean", (parts.Encoder,), {"encode": lambda _, p: [p.mean()]}))
    with pytest.raises(spriterl.SpriterlError, match="gave float64 values"):
        spriterl.train(CATCH, "mean", episodes=1, out=tmp_path)


FIXED = "from spriterl.parts import Agent\nclass Mine(Agent):\n    def act(self, *_): return %d"


def test_two_classes_of_one_name_keep_their_own_runs_in_python_and_in_a_suite(
    tmp_path, monkeypatch
):
    monkeypatch.chdir(Path(__file__).parents[2])  # where the game is
    agents = []
    for name, action in (("leftward", 0), ("rightward", 2)):
        (tmp_path / f"{name}.py").write_text(FIXED % action)
        agents.append(f"{tmp_path / name}.py:Mine")
        assert spriterl.train(CATCH, agents[-1], episodes=1, out=tmp_path / name).agent == "Mine"
    blank = np.zeros((48, 48, 3), np.uint8)
    assert [spriterl.load(tmp_path / n).act(blank) for n in ("leftward", "rightward")] == [-1, 1]
    spriterl.export(tmp_path / "leftward", tmp_path / "left.bot")
    with pytest.raises(spriterl.SpriterlError, match="shares its name with another"):
        spriterl.load(tmp_path / "left.bot")
    (tmp_path / "s.toml").write_text(f"games = '{CATCH}'\nagents = {agents}\nepisodes = 1")
    assert document("suite", tmp_path / "s.toml", "--out", tmp_path / "runs")["finished"] == 2
    folders = sorted((tmp_path / "runs").glob("gym*/*/seed-0"))
    assert [spriterl.load(folder).act(blank) for folder in folders] == [-1, 1]


class Tabular(parts.Agent):
    """Monte Carlo control with no `state`. Its `reset` draws a number."""

    def __init__(self, *given):
        super().__init__(*given)
        self.values = defaultdict(lambda: np.zeros(3))

    def reset(self):
        self.trail, self.mood = [], self.rng.random()

    def act(self, picture, reward):
        ball, player = (np.argmax((picture[..., c] == 250).any(0)) // 6 for c in (0, 2))
        gap = np.sign(ball - player)
        explores = self.learning and self.rng.random() < 0.3
        action = int(self.rng.integers(3) if explores else self.values[gap, "gap"].argmax())
        self.trail.append(((gap, "gap"), action))
        return action

    def finish(self, picture, reward, terminated):
        for key, action in self.trail if self.learning else ():
            self.values[key][action] += 0.05 * (reward - self.values[key][action])


class Namer(parts.Encoder):
    """It numbers each gap as it first meets it."""

    names = ()

    def encode(self, picture):
        (gap,) = Gap.encode(None, picture)
        self.names += () if gap in self.names else (gap,)
        return [self.names.index(gap), 50 + self.rng.integers(2)]


@pytest.mark.parametrize("cls", [Tabular, Namer])
def test_what_is_learned_with_no_state_is_saved_and_resumes_as_if_unbroken(
    cls, tmp_path, monkeypatch
):
    spriterl.register("mine", cls)
    whole = spriterl.train(CATCH, "mine", episodes=800, out=tmp_path / "whole")
    assert spriterl.evaluate(whole.out, episodes=300)["score"] > 0.45  # random play has 0.2
    spriterl.train(CATCH, "mine", episodes=100, out=tmp_path / "parts")
    with monkeypatch.context() as patch:
        patch.setattr(Training, "done", lambda self: self.log.total_frames >= 2005)
        assert spriterl.resume(tmp_path / "parts", frames=2005).frames == 2005  # in mid-episode
    assert spriterl.resume(tmp_path / "parts", episodes=800).scores == whole.scores


def test_learning_that_cannot_be_kept_is_refused(tmp_path):
    class Boxed(parts.Agent):
        def act(self, picture, reward):
            self.model = SimpleNamespace(weight=reward)
            return 0

    class Forgetful(parts.Agent):
        act, state, steps = Counter.act, Counter.state, 0

    cases = [
        (Boxed, {}, r"Boxed\.model has changed"),
        (Forgetful, {}, "lacks restore"),
        (Namer, {"learner": "network"}, "copies that cannot share it"),
    ]
    for cls, settings, cause in cases:
        spriterl.register("mine", cls)
        with pytest.raises(spriterl.SpriterlError, match=cause):
            spriterl.train(CATCH, "mine", frames=3000, out=tmp_path / cause[:5], settings=settings)


def test_every_plain_kind_of_attribute_comes_back():
    table = defaultdict(
        lambda: defaultdict(float), {(1, b"x"): defaultdict(float, a=np.float32(2))}
    )
    values = {"table": table, "queue": deque([{1}, frozenset("a"), None], 5), "huge": 2**70}
    values |= {"weights": np.eye(2, dtype=np.int8), "best": -np.inf}
    values["parameters"] = [values["weights"]]
    part, new = SimpleNamespace(**values), SimpleNamespace(table=defaultdict(table.default_factory))
    AttributeSaver(new).restore(new, AttributeSaver(part).state(part))
    np.testing.assert_equal(vars(new), values)
    assert new.parameters[0] is new.weights
    assert new.table[1, b"x"]["b"] == new.table["new"]["b"] == 0 and new.queue.maxlen == 5


VISITS = {}


def test_what_is_learned_in_the_class_or_in_a_global_table_is_saved_too(tmp_path):
    class Sharing(parts.Agent):
        best, rate = [0], 0.5

        def act(self, picture, reward):
            if self.learning:
                Sharing.best[0], VISITS["all"] = 2, VISITS.get("all", 0) + 1
            return Sharing.best[0]

    spriterl.register("sharing", Sharing)
    spriterl.train(CATCH, "sharing", episodes=2, out=tmp_path)
    Sharing.best, Sharing.rate = [0], 0.1  # as in a new process, after an edit
    VISITS.clear()
    assert spriterl.load(tmp_path).act(np.zeros((48, 48, 3), np.uint8)) == 1
    assert (VISITS, Sharing.rate) == ({"all": 20}, 0.1)


def test_a_fit_frames_setting_is_obeyed(tmp_path):
    class Fitted(Gap):
        class Settings(parts.Settings):
            fit_frames: int = 50

        def fit(self, play):
            self.seen = sum(glimpse.action is not None for glimpse in play)

    spriterl.register("fitted", Fitted)
    settings = {"encoder.fit_frames": 30}
    spriterl.train(CATCH, "fitted", episodes=1, out=tmp_path, settings=settings)
    assert spriterl.load(tmp_path)._player.sight.encoder.seen == 30


def test_a_loaded_bot_hears_the_rewards_since_its_last_decision(tmp_path):
    class Echo(parts.Agent):
        def act(self, picture, reward):
            return int(reward)

    spriterl.register("echo", Echo)
    spriterl.train(CATCH, "echo", episodes=1, out=tmp_path, settings={"game.repeat": 2})
    bot, blank = spriterl.load(tmp_path), np.zeros((48, 48, 3), np.uint8)
    assert [bot.hold(blank, reward) for reward in (0, 1, 1, 0, 0)] == [-1, -1, 1, 1, -1]
