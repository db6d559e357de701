import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from spriterl.agents.linear.agent import OnlineAgent
from spriterl.agents.linear.sarsa import Sarsa
from spriterl.core.errors import DivergedError
from spriterl.core.interfaces import Encoder, Outcome, Sparse
from spriterl.rl.policy import epsilon_greedy
from spriterl.run.rollout import episode

FEATURES, ACTIONS = 30, 3


class Textbook:
    """Dense Sarsa(λ) with replacing traces. The last feature is the bias."""

    def __init__(self, alpha, lambda_, gamma):
        self.alpha, self.lambda_, self.gamma = alpha, lambda_, gamma
        self.weights = np.zeros((FEATURES + 1, ACTIONS))
        self.unit = self.most_active = 0

    def values(self, x):
        return np.append(x, 1) @ self.weights

    def learn_episode(self, states, actions, rewards, terminated):
        traces, heights = np.zeros_like(self.weights), np.ones_like(self.weights)
        for t, reward in enumerate(rewards):
            x = np.append(states[t], 1)
            self.most_active = max(self.most_active, x @ x)
            self.unit = self.unit or abs(reward)
            error = (reward and reward / self.unit) - self.values(states[t])[actions[t]]
            if t + 1 < len(rewards) or not terminated:
                error += self.gamma * self.values(states[t + 1])[actions[t + 1]]
            traces[x != 0, actions[t]] = x[x != 0]
            heights[x != 0, actions[t]] = abs(x[x != 0])
            self.weights += self.alpha / self.most_active * error * traces
            traces *= self.gamma * self.lambda_
            traces[abs(traces) < 0.01 * heights] = 0


def sarsa(alpha, lambda_, gamma, actions=ACTIONS):
    return Sarsa(Sarsa.Settings(alpha=alpha, lambda_=lambda_, gamma=gamma), None, actions, None)


def sparse(x):
    return Sparse(np.flatnonzero(x) * 1_000_003, None if x.dtype == bool else np.float32(x[x != 0]))


@given(
    st.integers(0, 2**32),
    st.sampled_from([0.01, 0.5]),
    st.sampled_from([0, 0.1, 0.5, 0.9, 1]),
    st.sampled_from([0.9, 0.999]),
    st.booleans(),
)
def test_lazy_sarsa_equals_the_dense_textbook_version(seed, alpha, lambda_, gamma, valued):
    rng = np.random.default_rng(seed)
    ours, textbook = sarsa(alpha, lambda_, gamma), Textbook(alpha, lambda_, gamma)
    for steps in (1, 150, 7, 60):
        states = rng.random((steps + 1, FEATURES)) < np.geomspace(0.005, 0.9, FEATURES)
        if valued:
            states = states * rng.choice([-2.0, -1, 1, 3], states.shape)
        actions = rng.integers(ACTIONS, size=steps + 1).tolist()
        rewards = rng.choice([0, 0, 0, -20, 50], steps).tolist()
        terminated = rng.random() < 0.5
        for x, action, reward in zip(states[:-1], actions, [0, *rewards], strict=False):
            ours.step(sparse(x), reward, epsilon=1, draw=(action + 0.5) / ACTIONS)
        ours.end(rewards[-1], 0 if terminated else ours.values(sparse(states[-1]))[actions[-1]])
        textbook.learn_episode(states, actions, rewards, terminated)
        for x in np.eye(FEATURES + 1, FEATURES, dtype=states.dtype):
            np.testing.assert_allclose(ours.values(sparse(x)), textbook.values(x), atol=1e-4)


@pytest.mark.parametrize("actions", [1, 5, 6, 7, 18])
def test_the_values_of_many_features_are_the_sums_of_theirs_alone(actions):
    rng, learner = np.random.default_rng(0), sarsa(0.5, 0.9, 0.9, actions)
    for _ in range(60):
        learner.step(Sparse(np.flatnonzero(rng.random(700) < 0.9)), rng.normal(), 1, rng.random())
    bias = learner.values(Sparse(np.arange(0)))
    alone = [learner.values(Sparse(np.array([index]))) - bias for index in range(700)]
    assert bias.all()
    together = learner.values(Sparse(np.arange(700)))
    np.testing.assert_allclose(together, bias + np.sum(alone, axis=0), atol=1e-4)


def copied(state):
    return {name: array.copy() for name, array in state.items()}


@pytest.mark.parametrize("valued", [False, True])
@pytest.mark.parametrize("lambda_", [0, 0.5, 0.96])  # 1, 7 and 111 slots
def test_sarsa_goes_on_exactly_from_a_state_taken_at_any_decision(lambda_, valued):
    def history(pauses):
        rng, learner, seen = np.random.default_rng(0), sarsa(0.5, lambda_, 0.999), []
        for t in range(300):
            x = rng.random(FEATURES) < np.geomspace(0.005, 0.9, FEATURES)
            x = x * rng.choice([-2.0, 1, 3], FEATURES) if valued else x
            if t in (150, 152, 299):
                learner.end(1, 0.5)
            else:
                action = learner.step(sparse(x), rng.choice([0.0, 0, -20, 50]), 0.5, rng.random())
                seen.append((action, learner.values(sparse(x)).tobytes()))
            state, within = copied(learner.state()), copied(learner.episode_state())
            assert len(within["rows"]) <= (FEATURES + 1) * ACTIONS
            if t in pauses:
                learner = sarsa(0.5, lambda_, 0.999)
                learner.restore(state)
                learner.restore_episode(within)
        return seen, learner.state()

    np.testing.assert_equal(history(range(300)), history(()))


class Corridor:
    """Action 1 moves right, and pays 10 on leaving the last of four cells. Action 0 gives up."""

    def reset(self):
        self.cell = 0
        return 0

    def step(self, action):
        self.cell += action
        return Outcome(10.0 * (self.cell == 4), 1, action == 0 or self.cell == 4, False)

    def view(self, name):
        return np.array([self.cell])


class Treadmill(Corridor):
    """Pays 1 at every step, and stops after five: by a cap or, if `mortal`, for real."""

    def __init__(self, mortal):
        self.mortal = mortal

    def step(self, action):
        self.cell += 1
        over = self.cell == 5
        return Outcome(1.0, 1, over and self.mortal, over and not self.mortal)

    def view(self, name):
        return np.array([0])


class Tabular(Encoder):
    view = "palette"

    def observe(self, view):
        return view

    def features(self, records):
        return Sparse(records[-1])


def taught(game, learner, epsilon, episodes):
    settings = OnlineAgent.Settings(epsilon=epsilon)
    agent = OnlineAgent(settings, Tabular(), learner, np.random.default_rng(0))
    for _ in range(episodes):
        list(episode(game, agent))
    return learner


def test_sarsa_finds_the_known_values_of_a_corridor():
    learner = taught(Corridor(), sarsa(0.02, 0.5, 0.9, actions=2), epsilon=0.1, episodes=4000)
    values = np.array([learner.values(Sparse(np.array([cell]))) for cell in range(4)])
    onward = 0.9 * 0.95  # discounted, and the next action is "right" with probability 1 - ε / 2
    np.testing.assert_allclose(values[:, 1], onward ** np.arange(3, -1, -1), atol=0.05)
    np.testing.assert_allclose(values[:, 0], 0, atol=0.05)


@pytest.mark.parametrize(("mortal", "value"), [(False, 1 / (1 - 0.5)), (True, 1 / (1 - 0.5 * 0.8))])
def test_sarsa_bootstraps_through_a_cap_but_not_through_a_real_end(mortal, value):
    learner = taught(Treadmill(mortal), sarsa(0.01, 0, 0.5, actions=1), epsilon=0, episodes=600)
    assert learner.values(Sparse(np.array([0])))[0] == pytest.approx(value, abs=0.02)


def test_sarsa_reports_the_td_errors_of_its_updates():
    learner, features = sarsa(0.5, 0, 0.5, actions=1), Sparse(np.array([0]))
    learner.step(features, 0, 0, 0.5)
    assert learner.meter.read() == {}
    learner.step(features, 1, 0, 0.5)  # δ = 1 + γ 0 − 0, and Q becomes 0.5
    learner.end(-1, 0)  # δ = −1 − 0.5
    assert learner.meter.read() == {"loss": (1 + 1.5**2) / 4, "td_error": 1.25, "q": 0.25}


@pytest.mark.parametrize("alpha", [50, 1e300])
def test_diverging_weights_raise_while_they_are_still_finite(alpha):
    learner = sarsa(alpha, 0.9, 0.9, actions=1)
    with pytest.raises(DivergedError, match="alpha"):
        taught(Treadmill(False), learner, epsilon=0, episodes=100)
    assert np.isfinite(learner.state()["weights"]).all()


def test_ties_break_at_random_and_epsilon_reaches_every_action():
    rng = np.random.default_rng(0)
    actions = [epsilon_greedy(np.float32([1, 0, 1, -1]), 0.2, rng) for _ in range(8000)]
    np.testing.assert_allclose(np.bincount(actions) / 8000, [0.45, 0.05, 0.45, 0.05], atol=0.02)
