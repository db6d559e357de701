"""The agent of `opt`, `image`, `image-ae` and `dqn` plays ε-greedily, and learns from replay."""

from typing import Any, Literal

import numpy as np
from pydantic import Field

from spriterl.agents.deep.deep_q import DeepQ, Transitions
from spriterl.agents.deep.dense import DenseEncoder
from spriterl.agents.deep.replay_buffer import ReplayBuffer
from spriterl.core.interfaces import Actor, Agent
from spriterl.core.settings import Count, PositiveCount, Probability, Settings
from spriterl.core.state import State, nest, pack, part, unpack
from spriterl.rl.learner import Meter
from spriterl.rl.policy import Player, Sight, epsilon_greedy, linear_schedule
from spriterl.rl.segments import Ending


class ReplaySettings(Settings):
    """Counts are of decisions."""

    epsilon_start: Probability = 1.0
    epsilon: Probability = 0.05
    epsilon_decisions: Count = 30_000
    """ε falls in a straight line from `epsilon_start` to `epsilon` over this many."""
    test_epsilon: Probability = 0.05
    replay: PositiveCount = 100_000
    replay_megabytes: PositiveCount = 600
    learn_after: PositiveCount = 2_000
    learn_every: PositiveCount = 4
    batch: int = Field(32, ge=1, le=4096)
    steps: int = Field(5, ge=1, le=50)
    """The n-step return sums this many rewards; 1 is the paper's equation (1)."""
    rewards: Literal["scale", "clip"] = "scale"
    """Rewards are put into [−1, 1]. `scale` divides by the largest so far, if that is over 1."""


class ReplayAgent(Agent, Actor):
    """It stores every step, and updates the learner on a minibatch every few decisions."""

    Settings: type[ReplaySettings] = ReplaySettings
    encoder: DenseEncoder
    learner: DeepQ

    def __init__(
        self,
        settings: ReplaySettings,
        encoder: DenseEncoder,
        learner: DeepQ,
        rng: np.random.Generator,
    ) -> None:
        self.view, self.fit_frames = encoder.view, encoder.fit_frames
        self.encoder, self.learner, self._settings = encoder, learner, settings
        self.warm_up = settings.learn_after
        self.replay = ReplayBuffer(settings.replay, settings.replay_megabytes * 10**6)
        self.decisions = 0
        self._sight, self._meter = Sight(encoder), Meter()
        self._exploring, self._sampling = rng.spawn(2)
        self._largest_reward = 1.0

    def reset(self) -> None:
        self._sight.reset()

    def act(self, view: np.ndarray, reward: float) -> int:
        settings = self._settings
        values = self.learner.values(self._sight.see(view))
        action = epsilon_greedy(values, self.epsilon(), self._exploring)
        self._remember(self._sight.records[-1], action, reward, Ending.NONE)
        self.decisions += 1
        ready = self.decisions >= settings.learn_after and len(self.replay) > settings.steps
        if ready and self.decisions % settings.learn_every == 0:
            self._meter.add(self.learner.update(self._transitions()))
        return action

    def finish(self, view: np.ndarray, reward: float, terminated: bool) -> None:
        ending = Ending.TERMINATED if terminated else Ending.TRUNCATED
        self._remember(self.encoder.observe(view), 0, reward, ending)

    def player(self, rng: np.random.Generator) -> Actor:
        return Player(self.encoder, self.learner, self._settings.test_epsilon, rng)

    def epsilon(self) -> float:
        settings = self._settings
        start, length = settings.epsilon_start, settings.epsilon_decisions
        return linear_schedule(start, settings.epsilon, length, self.decisions)

    def metrics(self) -> dict[str, float]:
        return self._meter.read() | {"epsilon": self.epsilon()}

    def state(self) -> State:
        streams = [rng.bit_generator.state for rng in (self._exploring, self._sampling)]
        return {"progress": pack([self.decisions, self._largest_reward, *streams])} | nest(
            encoder=self.encoder.state(), learner=self.learner.state(), replay=self.replay.state()
        )

    def exported(self, size: int) -> State:
        own = {k: a for k, a in self.state().items() if not k.startswith(("learner/", "replay/"))}
        return own | nest(learner=self.learner.exported(size), replay=ReplayBuffer(0, 0).state())

    def restore(self, state: State) -> None:
        self.decisions, self._largest_reward, *streams = unpack(state["progress"])
        self._exploring.bit_generator.state, self._sampling.bit_generator.state = streams
        self.encoder.restore(part(state, "encoder"))
        self.learner.restore(part(state, "learner"))
        self.replay.restore(part(state, "replay"))

    def episode_state(self) -> State:
        return self._sight.episode_state()

    def restore_episode(self, state: State) -> None:
        self._sight.restore_episode(state)

    def _remember(self, record: np.ndarray, action: int, reward: float, ending: Ending) -> None:
        self._largest_reward = max(self._largest_reward, abs(float(reward)))
        self.replay.add(record, action, reward, ending)

    def _held_out(self) -> int:
        """Say how many of the newest steps must not be learned from yet."""
        return 0

    def _scaled(self, rewards: Any) -> Any:
        clipped = self._settings.rewards == "clip"
        return np.clip(rewards, -1, 1) if clipped else rewards / self._largest_reward

    def _transitions(self) -> Transitions:
        settings, replay = self._settings, self.replay
        newest = max(settings.steps, self._held_out())
        starts = replay.sample(settings.batch, self.encoder.history, newest, self._sampling)
        rewards = np.zeros((settings.batch, settings.steps))
        ends = []
        for row, start in enumerate(starts):
            following = replay.rewards_after(start, settings.steps)
            rewards[row, : len(following)] = following
            ends.append(start + len(following))
        return Transitions(
            before=self._features(starts),
            actions=np.array([replay[start].action for start in starts]),
            rewards=self._scaled(rewards),
            steps=np.subtract(ends, starts),
            after=self._features(ends),
            terminated=np.array([replay[end].ending == Ending.TERMINATED for end in ends]),
        )

    def _features(self, indices: list[int]) -> np.ndarray:
        history = self.encoder.history
        return np.array([self.encoder.features(self.replay.records(i, history)) for i in indices])
