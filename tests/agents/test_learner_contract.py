"""Every learner of the catalogue, under its own agent, learns a corridor with known values."""

import functools
from itertools import islice

import numpy as np
import pytest
from agents.deep.toys import Corridor, fitted_agent, learned_values

from spriterl.core.parallel import ParallelAgent
from spriterl.run.config import catalogue

GAMMA, PERIOD = 0.7, 250
SMALL = {"filters": [16, 16], "kernels": [16, 1], "strides": [16, 1], "pool": "none"}
# By learner: the agent that it is joined to, its settings, and the periods that it trains for.
LEARNERS = {
    "Sarsa": ("basic", {"agent.epsilon": 1, "learner.alpha": 0.02, "encoder.fit_frames": 0}, 60),
    "EmbeddingNetwork": (
        "basic",
        {"agent.epsilon": 1, "agent.hold": False, "learner.name": "network"}
        | {"learner.lambda": 0, "learner.advantage": 0, "learner.average": 5000},
        20,
    ),
    "DeepQ": (
        "image",
        {"agent": {"epsilon": 1, "learn_after": 100, "learn_every": 2, "batch": 16, "steps": 1}}
        | {"learner": SMALL | {"alpha": 1e-3, "target_every": 25, "precision": "float32"}},
        5,
    ),
}
every_learner = pytest.mark.parametrize("name", LEARNERS)


class TwoViews(Corridor):
    """The linear encoders read a palette."""

    def __init__(self):
        super().__init__()
        self.shapes["palette"] = self.shapes["rgb"][:2]

    def view(self, name):
        frame = super().view("rgb")
        return frame[..., 1].copy() if name == "palette" else frame


def true_values(name):
    """Q-learning finds the optimal values, and Sarsa those of the random policy that it follows."""
    if name != "Sarsa":
        return Corridor.true_values(GAMMA)
    q = np.zeros((4, 2))
    for _ in range(100):
        later = GAMMA * q.mean(1)
        q = np.column_stack([later[[0, 0, 1, 2]], [*later[1:], 1]])
    return q


def built(name):
    agent, settings, _ = LEARNERS[name]
    return fitted_agent(agent, TwoViews(), **settings, **{"learner.gamma": GAMMA})


def decisions(game, actor):
    while True:
        game.reset()
        actor.reset()
        reward, terminated, truncated = 0, False, False
        while not (terminated or truncated):
            action = actor.act(game.view(actor.view), reward)
            reward, _, terminated, truncated = game.step(action)[:4]
            yield
        actor.finish(game.view(actor.view), reward, terminated)


def periods(agent):
    parallel = isinstance(agent, ParallelAgent)
    actor = agent.explorer(0, np.random.default_rng(0)) if parallel else agent
    play = decisions(TwoViews(), actor)
    while True:
        list(islice(play, PERIOD))
        if parallel:
            agent.update([actor.segment()])
        yield


@functools.cache
def trained(name):
    """The agent, and its metrics after each period."""
    agent = built(name)
    return agent, [agent.metrics() for _ in islice(periods(agent), LEARNERS[name][2])]


def copied(state):
    return {key: array.copy() for key, array in state.items()}


def test_the_contract_covers_every_learner():
    rows = [*catalogue.built_in().values(), *catalogue.learners().values()]
    paths = {row["parts"]["learner"] for row in rows if "learner" in row["parts"]}
    assert {path.partition(":")[2] for path in paths} == set(LEARNERS)


@every_learner
def test_it_finds_the_known_values(name):
    values = learned_values(TwoViews(), trained(name)[0])
    np.testing.assert_allclose(values, true_values(name), atol=0.07)


@every_learner
def test_its_metrics_are_finite_and_its_loss_falls(name):
    history = trained(name)[1]
    for metrics in history:
        assert metrics.keys() == {"loss", "td_error", "q", "epsilon"} and metrics["epsilon"] == 1
        assert np.isfinite(list(metrics.values())).all() and metrics["td_error"] > 0
    assert history[-1]["loss"] < history[0]["loss"] / 2
    assert history[-1]["q"] == pytest.approx(true_values(name).mean(), abs=0.15)


@every_learner
def test_without_a_new_update_its_metrics_have_only_epsilon(name):
    assert trained(name)[0].metrics() == built(name).metrics() == {"epsilon": 1}


@every_learner
def test_asking_for_values_or_metrics_changes_nothing(name):
    asked, unasked = built(name), built(name)
    for _ in zip(range(2), periods(asked), periods(unasked), strict=False):
        game = TwoViews()
        learned_values(game, asked)
        noise = game.rng.integers(256, size=game.shapes[asked.view], dtype=np.uint8)
        asked.learner.values(asked.encoder.features([asked.encoder.observe(noise)]))
        asked.metrics()
    np.testing.assert_equal(asked.state(), unasked.state())


@every_learner
def test_a_restored_learner_has_the_same_state_and_values(name):
    agent, restored = trained(name)[0], built(name)
    restored.restore(copied(agent.state()))
    restored.restore_episode(copied(agent.episode_state()))
    np.testing.assert_equal(restored.state(), agent.state())
    np.testing.assert_equal(*(learned_values(TwoViews(), one) for one in (restored, agent)))
