import numpy as np
import pytest
import torch
from agents.deep.toys import Corridor, fitted_agent, learned_values, play

from spriterl.agents.deep.deep_q import Transitions
from spriterl.core.errors import DivergedError, SpriterlError
from spriterl.rl.learner import Metrics

RANDOM_PLAY = {"epsilon": 1, "learn_after": 100, "learn_every": 2, "batch": 16, "steps": 1}
QUICK = {"alpha": 1e-3, "gamma": 0.7, "target_every": 25, "precision": "float32"}
SMALL = QUICK | {"filters": [16, 16], "kernels": [16, 1], "strides": [16, 1], "pool": "none"}


@pytest.mark.parametrize(
    ("name", "sections", "prize"),
    [
        ("image", {"learner": SMALL}, 200),
        ("image-ae", {"learner": QUICK, "encoder": {"fit_updates": 50}}, 1),
        ("dqn", {"learner": QUICK | {"filters": [8, 8], "hidden": 64}}, 200),
    ],
)
def test_random_play_teaches_the_optimal_values_of_a_corridor(name, sections, prize):
    game = Corridor(prize=prize)
    agent = fitted_agent(name, game, agent=RANDOM_PLAY, **sections)
    play(game, agent, 1200)
    np.testing.assert_allclose(learned_values(game, agent), Corridor.true_values(0.7), atol=0.05)


class Spy:
    def __init__(self, agent):
        self.batches = []
        agent.learner.update = self.update

    def update(self, batch):
        self.batches.append(batch)
        return Metrics(0, 0, 0, 0)


def test_scaling_keeps_small_rewards_and_the_ratios_of_large_ones():
    seen = {}
    for rule, rewards in [("scale", [-0.01, 0.5]), ("scale", [-10, 40]), ("clip", [-0.01, 40])]:
        game = Corridor()
        agent = fitted_agent("image", game, agent=RANDOM_PLAY | {"rewards": rule}, learner=SMALL)
        spy = Spy(agent)
        for reward in rewards * 60:
            agent.act(game.view("rgb"), reward)
        seen[rule, *rewards] = np.unique([batch.rewards for batch in spy.batches]).round(6).tolist()
    assert list(seen.values()) == [[-0.01, 0.5], [-0.25, 1], [-0.01, 1]]


@pytest.mark.parametrize(("steps", "terminated"), [(3, False), (2, False), (2, True)])
def test_a_target_is_the_discounted_rewards_and_then_the_target_networks_best(steps, terminated):
    game = Corridor()
    agent = fitted_agent("image", game, learner=SMALL | {"target_every": 10**6, "gain": 30})
    before, after = np.random.default_rng(0).integers(256, size=(2, 1, 32, 64, 3), dtype=np.uint8)
    later = 0 if terminated else 0.7**steps * agent.learner.values(after[0]).max()
    rewards = np.array([[0.5, -1, 0.25 * (steps == 3)]])
    batch = Transitions(before, np.array([1]), rewards, np.array([steps]), after, [terminated])
    for _ in range(200):
        agent.learner.update(batch)
    expected = 0.5 - 0.7 + 0.49 * rewards[0, 2] + later
    assert agent.learner.values(before[0])[1] == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize(("error", "huber"), [(0.5, 0.125), (-3, 2.5)])
def test_an_update_reports_the_huber_loss(error, huber):
    game = Corridor()
    learner, one = fitted_agent("image", game, learner=SMALL).learner, np.ones(1, int)
    frames = game.view("rgb")[None]
    q = learner.values(frames[0])[1]
    metrics = learner.update(Transitions(frames, one, np.array([[q - error]]), one, frames, [True]))
    assert metrics == pytest.approx((1, huber, abs(error), q), abs=1e-5)


def test_epsilon_falls_in_a_straight_line_and_then_stays():
    agent = fitted_agent("image", Corridor(), agent={"epsilon": 0.2, "epsilon_decisions": 1000})
    epsilons = [agent.epsilon() for agent.decisions in (0, 500, 1000, 10**6)]
    assert epsilons == pytest.approx([1, 0.6, 0.2, 0.2])


def test_weights_that_are_not_finite_stop_both_acting_and_learning():
    game = Corridor()
    learner = fitted_agent("image", game, learner=SMALL).learner
    state = learner.state()
    learner.restore(state | {"network/output.bias": np.float32([np.nan, np.nan])})
    frames, zero = game.view("rgb")[None], np.zeros(1)
    with pytest.raises(DivergedError, match=r"learner\.alpha"):
        learner.values(frames[0])
    with pytest.raises(DivergedError, match=r"learner\.alpha"):
        learner.update(Transitions(frames, zero, zero[None], zero + 1, frames, zero))


def test_a_device_that_is_not_there_is_refused_with_those_that_are():
    with pytest.raises(SpriterlError, match=r"'cuda:99' is not available.*auto, cpu"):
        fitted_agent("image", Corridor(), learner={"device": "cuda:99"})


def test_one_seed_gives_one_network_and_leaves_pytorchs_stream_alone():
    stream = torch.get_rng_state()
    first, again, other = (
        learned_values(game := Corridor(), fitted_agent("image", game, seed=seed))
        for seed in (0, 0, 1)
    )
    assert (first == again).all() and (first != other).all()
    assert torch.equal(stream, torch.get_rng_state())
