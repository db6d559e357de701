"""The agent of `sprite`: ε-greedy play, and a sparse network fitted to returns from replay."""

from typing import Literal, cast

import numpy as np
from pydantic import Field

from spriterl.core.protocols import TERMINATED, TRUNCATED, Actor, Agent, Encoder
from spriterl.core.settings import Count, PositiveCount, Probability, Settings
from spriterl.core.state import State, nest, pack, part, unpack
from spriterl.rl.policy import Player, Sight, epsilon_greedy, falling
from spriterl.sprite.features.encoder import Objects
from spriterl.sprite.finder.things import MAX_KINDS
from spriterl.sprite.network.ablation import ablated_values
from spriterl.sprite.network.network import NO_VALUES, SparseNetwork, as_sparse
from spriterl.sprite.relevance import Relevance
from spriterl.sprite.replay import SparseReplay
from spriterl.sprite.ruts import RestlessPlayer, Ruts

_BLOCK = 50  # decisions
_NEWEST = 2  # times that each new block is fitted at once
_LONGEST_HOLD = 30  # decisions
_DENSE = 0.25  # of the decisions have a reward


class NetworkAgentSettings(Settings):
    """Counts are of decisions."""

    epsilon: Probability = 0.01
    epsilon_decisions: Count = 40_000
    """ε falls in a straight line from 1 to `epsilon` over this many, from the first reward on."""
    hold: bool = True
    """While ε falls, hold each random action for a while, so that exploring goes somewhere."""
    test_epsilon: Probability = 0.01
    replay: PositiveCount = Field(200_000, ge=1000, le=10**8)
    replay_features: PositiveCount = Field(30_000_000, ge=10**5, le=2 * 10**9)
    """The most features that the replay holds, at four bytes each."""
    learn_every: PositiveCount = Field(250, ge=_BLOCK, le=10_000)
    replays: int = Field(16, ge=1, le=256)
    """Moments fitted for each one played."""
    rewards: Literal["scale", "clip"] = "scale"
    """`scale` divides by Σ r² / Σ |r| so far, and cuts at ±5. `clip` cuts at ±1."""
    relevance: bool = True
    """Whether irrelevant kinds are dropped, where the encoder has kinds."""
    review_every: PositiveCount = 10_000


class NetworkAgent(Agent, Actor):
    Settings = NetworkAgentSettings
    encoder: Encoder
    learner: SparseNetwork

    def __init__(
        self,
        settings: NetworkAgentSettings,
        encoder: Encoder,
        learner: SparseNetwork,
        rng: np.random.Generator,
    ) -> None:
        self.view, self.fit_frames = encoder.view, encoder.fit_frames
        self.warm_up = 4 * settings.learn_every
        self.encoder, self.learner, self._settings = encoder, learner, settings
        self._replay = SparseReplay(settings.replay, settings.replay_features)
        self._sight = Sight(encoder)
        self._exploring, self._sampling = rng.spawn(2)
        self._decisions = self._unrewarded = 0  # all, and those before the first reward
        self._reward_sums = [0.0, 0.0]  # of |r| and of r²
        self._reward_counts = [0, 0]  # negative and positive
        self._ruts = Ruts()
        self._held = self._hold = 0
        self._score = 0.0
        self._relevance = Relevance() if settings.relevance and hasattr(encoder, "kept") else None

    def reset(self) -> None:
        self._sight.reset()
        self._ruts.reset()
        self._hold, self._score = 0, 0.0

    def act(self, view: np.ndarray, reward: float) -> int:
        ids, values = self._see(view, reward)
        rows = self.learner.claim(ids)
        if self._loops_are_ruts() and self._exploring.random() < self._ruts.chance(ids):
            action = int(self._exploring.integers(self.learner.actions))
        else:
            action = self._choose(rows, values)
        self._sight.note_action(action)
        self._replay.add(rows, values, action, reward)
        self._decisions += 1
        self._unrewarded += not self._reward_sums[0]
        if self._decisions % self._settings.learn_every == 0:
            if self._relevance:
                self._judge_kinds(self._relevance)
            self._learn()
        return action

    def finish(self, view: np.ndarray, reward: float, terminated: bool) -> None:
        ids, values = self._see(view, reward)
        ending = TERMINATED if terminated else TRUNCATED
        self._replay.add(self.learner.claim(ids), values, ending, reward)
        if self._relevance:
            self._relevance.add_episode(self._score)

    def _see(self, view: np.ndarray, reward: float) -> tuple[np.ndarray, np.ndarray]:
        if reward:
            self._score += reward
            self._reward_sums[0] += abs(reward)
            self._reward_sums[1] += reward * reward
            self._reward_counts[int(reward > 0)] += 1
        ids, values = as_sparse(self._sight.see(view))
        return ids, NO_VALUES if values is None else values

    def _choose(self, rows: np.ndarray, values: np.ndarray) -> int:
        settings, rng = self._settings, self._exploring
        rewarded = self._decisions - self._unrewarded
        epsilon = falling(1, settings.epsilon, settings.epsilon_decisions, rewarded)
        if settings.hold and epsilon > settings.epsilon:
            if not self._hold and rng.random() < epsilon / (3 - 2 * epsilon):  # a hold averages 3
                self._held = int(rng.integers(self.learner.actions))
                self._hold = min(int(rng.zipf(2)), _LONGEST_HOLD)
            if self._hold:
                self._hold -= 1
                return self._held
            epsilon = 0
        return epsilon_greedy(self.learner.values_of(rows, values), epsilon, rng)

    def _loops_are_ruts(self) -> bool:
        """Where rewards are dense or only punish, a loop may be the best play."""
        lost, won = self._reward_counts
        return lost + won <= _DENSE * self._decisions and (won > 0 or not lost)

    def _learn(self) -> None:
        """Work out returns over the newest blocks and over random ones, and fit them shuffled."""
        settings, replay, rng = self._settings, self._replay, self._sampling
        last = replay.end - 1
        newest = np.arange(last - _BLOCK, last - _BLOCK - settings.learn_every, -_BLOCK)
        count = max(settings.replays - _NEWEST, 0) * len(newest)
        starts = np.concatenate(
            [*[newest] * _NEWEST, rng.integers(replay.first - _BLOCK + 1, last, count)]
        )
        bounds = np.clip([starts, starts + _BLOCK], replay.first, last)
        blocks = np.column_stack([bounds[0], bounds[1] - bounds[0]])
        moments, targets = self.learner.targets(replay.steps, blocks, self._scale())
        order = rng.permutation(len(moments))
        self.learner.fit(replay.steps, moments[order], targets[order])

    def _scale(self) -> tuple[float, float]:
        total, squares = self._reward_sums
        return (
            (squares / total, 5.0) if self._settings.rewards == "scale" and squares else (1.0, 1.0)
        )

    def _judge_kinds(self, relevance: Relevance) -> None:
        """Test the kinds on the moments that are about to be learned from for the first time."""
        settings, replay, learner = self._settings, self._replay, self.learner
        rounds = self._decisions // settings.learn_every
        if rounds % 2:  # half of the moments say enough
            return
        encoder = cast(Objects, self.encoder)
        owners = encoder.kinds_of(learner.table.ids(first=0))
        first = max(replay.end - settings.learn_every, replay.first)
        block = np.array([[first, replay.end - 1 - first]])
        moments, returns = learner.targets(replay.steps, block, self._scale(), plain=True)
        if len(moments):
            rows = [replay.rows(moment) for moment in moments]
            kinds, q = ablated_values(learner, rows, owners, MAX_KINDS)
            relevance.add(kinds, q, replay.steps.actions[moments], returns)
        if self._decisions % settings.review_every < 2 * settings.learn_every:
            encoder.kept[:] = relevance.review()
            learner.mute(np.isin(owners, np.flatnonzero(~encoder.kept)).max(1))

    def player(self, rng: np.random.Generator) -> Actor:
        cls = RestlessPlayer if self._loops_are_ruts() else Player
        return cls(self.encoder, self.learner, self._settings.test_epsilon, rng)

    def state(self) -> State:
        streams = [rng.bit_generator.state for rng in (self._exploring, self._sampling)]
        progress = [self._decisions, self._unrewarded, self._reward_sums, self._reward_counts]
        return {"progress": pack([progress, *streams])} | nest(
            encoder=self.encoder.state(),
            learner=self.learner.state(),
            replay=self._replay.state(),
            relevance=self._relevance.state() if self._relevance else {},
        )

    def restore(self, state: State) -> None:
        progress, *streams = unpack(state["progress"])
        self._decisions, self._unrewarded, self._reward_sums, self._reward_counts = progress
        self._exploring.bit_generator.state, self._sampling.bit_generator.state = streams
        self.encoder.restore(part(state, "encoder"))
        self.learner.restore(part(state, "learner"))
        self._replay.restore(part(state, "replay"))
        if self._relevance:
            self._relevance.restore(part(state, "relevance"))
