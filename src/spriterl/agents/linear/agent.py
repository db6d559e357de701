"""The agent of the B-PRO paper joins an encoder to Sarsa(λ), and learns as it plays."""

import numpy as np

from spriterl.agents.linear.sarsa import Sarsa
from spriterl.core.interfaces import Actor, Agent, Encoder, Features, Stochastic
from spriterl.core.settings import Probability, Settings
from spriterl.core.state import State, nest, part
from spriterl.rl.policy import Player, Sight, epsilon_greedy


class OnlineSettings(Settings):
    epsilon: Probability  # in training and in testing


class OnlineAgent(Stochastic, Agent, Actor):
    Settings = OnlineSettings
    encoder: Encoder
    learner: Sarsa

    def __init__(
        self, settings: OnlineSettings, encoder: Encoder, learner: Sarsa, rng: np.random.Generator
    ) -> None:
        self.view, self.fit_frames, self.warm_up = encoder.view, encoder.fit_frames, learner.horizon
        self.encoder, self.learner, self._rng = encoder, learner, rng
        self._epsilon, self._sight = settings.epsilon, Sight(encoder)

    def reset(self) -> None:
        self._sight = Sight(self.encoder.training_fork())

    def act(self, view: np.ndarray, reward: float) -> int:
        action = self.learner.step(self._see(view), reward, self._epsilon, self._rng.random())
        self._sight.note_action(action)
        return action

    def finish(self, view: np.ndarray, reward: float, terminated: bool) -> None:
        value = 0.0
        if not terminated:
            values = self.learner.values(self._see(view))
            value = float(values[epsilon_greedy(values, self._epsilon, self._rng)])
        self.learner.end(reward, value)

    def _see(self, view: np.ndarray) -> Features:
        features = self._sight.see(view)
        if statistics := self._sight.encoder.statistics():
            self.encoder.merge(statistics)
        return features

    def player(self, rng: np.random.Generator) -> Actor:
        return Player(self.encoder, self.learner, self._epsilon, rng)

    def metrics(self) -> dict[str, float]:
        return self.learner.meter.read() | {"epsilon": self._epsilon}

    def state(self) -> State:
        return self._state_with(self.learner.state())

    def exported(self, size: int) -> State:
        return self._state_with(self.learner.exported(size))

    def _state_with(self, learner: State) -> State:
        return nest(encoder=self.encoder.state(), learner=learner) | super().state()

    def restore(self, state: State) -> None:
        self.encoder.restore(part(state, "encoder"))
        self.learner.restore(part(state, "learner"))
        super().restore(state)

    def episode_state(self) -> State:
        return nest(sight=self._sight.episode_state(), learner=self.learner.episode_state())

    def restore_episode(self, state: State) -> None:
        self._sight.restore_episode(part(state, "sight"))
        self.learner.restore_episode(part(state, "learner"))
