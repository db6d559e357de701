"""This is the agent of `sprite`. Its learning rule is in `rl/q_lambda.py`."""

import mmap
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Literal

import numpy as np
from pydantic import Field

from spriterl.agents.sprite.encoder import Objects
from spriterl.agents.sprite.explorer import LOST_GAMES, WatchfulExplorer
from spriterl.agents.sprite.feature_ids import place_id
from spriterl.agents.sprite.network import EmbeddingNetwork
from spriterl.agents.sprite.pointing import Pointing
from spriterl.agents.sprite.relevance import RelevanceFilter
from spriterl.core.interfaces import Actor, Encoder, NewAction, RandomStep
from spriterl.core.parallel import STATISTICS, Explorer, ParallelAgent
from spriterl.core.settings import Count, PositiveCount, Probability, Settings
from spriterl.core.state import (
    State,
    nest,
    numbers,
    pack,
    part,
    parts,
    restore_numbers,
    series,
    unpack,
)
from spriterl.perception.lives.counter import LifeCounter, LostGame
from spriterl.rl.count_bonus import CountBonus
from spriterl.rl.demonstrations import Demonstrations
from spriterl.rl.exploration import EpsilonExplorer, ExplorationParameters
from spriterl.rl.head_start import START_EPSILON, HeadStart
from spriterl.rl.learner import SequenceLearner
from spriterl.rl.policy import Player, linear_schedule
from spriterl.rl.q_lambda import QLambda
from spriterl.rl.rewards import RewardStatistics
from spriterl.rl.segments import LAST
from spriterl.rl.sequence_replay import SequenceReplay

_GUIDED_EPSILON = 0.1  # where ε starts, after demonstrations
_SEEKING_LIVES = 100_000  # decisions, after which the search for a counter is not worth its cost


class NetworkAgentSettings(Settings):
    """Counts are of decisions."""

    epsilon: Probability = 0.005
    epsilon_decisions: Count = 20_000
    """ε falls in a straight line from 1 to `epsilon` over this many, from the first reward on.
    With `curiosity` and a player, it falls from the start."""
    hold: bool = True
    """While ε falls, hold each random action for a while, so that exploring goes somewhere."""
    test_epsilon: Probability = 0.002
    replay: int = Field(200_000, ge=4, le=10**9)
    replay_features: int = Field(30_000_000, ge=100, le=2 * 10**9)  # at four bytes each
    learn_every: int = Field(250, ge=1, le=10**6)  # the length of a round
    replays: int = Field(20, ge=1, le=256)  # the replay ratio: steps trained on for each one played
    rewards: Literal["scale", "root", "clip"] = "root"
    """`scale` divides by Σ r² / Σ |r| so far, and `root` then takes the square root. Both cut at
    ±5, and `clip` at ±1."""
    curiosity: float = Field(0.005, ge=0, le=100)
    """This is a decision's mean count-based bonus, in units of reward, while no rewards come."""
    puzzle_gamma: Probability = 0.95
    puzzle_lambda: Probability = 0.4
    """These replace the learner's on a board with no player, where later moves are mostly luck."""
    lives: bool = True
    """Whether a return ends where the picture shows a lost life."""
    relevance: bool = True  # whether irrelevant kinds are dropped, where the encoder has kinds
    drowning: float = Field(2.0, ge=0, le=100)
    """A kind is dropped only while the best one's effect comes true this many times over."""
    review_every: PositiveCount = 10_000


class NetworkAgent(ParallelAgent):
    Settings = NetworkAgentSettings
    encoder: Encoder
    learner: SequenceLearner

    def __init__(
        self,
        settings: NetworkAgentSettings,
        encoder: Encoder,
        learner: SequenceLearner,
        rng: np.random.Generator,
    ) -> None:
        self.view, self.fit_frames = encoder.view, encoder.fit_frames
        self.round, self.warm_up = settings.learn_every, 20 * settings.learn_every
        self.encoder, self.learner, self._settings, self._rng = encoder, learner, settings, rng
        capacity = min(settings.replay, settings.replay_features)
        self._replay = SequenceReplay(capacity, settings.replay_features, encoder, learner.keys)
        self._rule, self._rewards = QLambda(learner, rng), RewardStatistics()
        self._demonstrations, self._head_start = Demonstrations(encoder, self._rule), HeadStart()
        self._demonstrated = 0  # decisions, which do not advance the ε schedule
        self._bonus: CountBonus | None = None
        self._filter: RelevanceFilter | None = None
        self._counter: LifeCounter | None = None
        self._objects = encoder if isinstance(encoder, Objects) else None
        if isinstance(encoder, Objects):
            if settings.lives and encoder.view != "objects":
                self._counter = LifeCounter()
            if settings.curiosity:
                self._bonus = CountBonus(settings.curiosity)
            if settings.relevance and isinstance(learner, EmbeddingNetwork):
                rounds = settings.review_every // settings.learn_every
                self._filter = RelevanceFilter(encoder, learner, rounds, settings.drowning)
        self._statistics: list[State] = []  # the encoder's, which replicas have not had
        self._synced: ExplorationParameters | None = None  # in a replica

    def fit(self, play: Iterable[RandomStep]) -> None:
        super().fit(play)
        self.learner.calibrate()

    def explorer(self, copy: int, rng: np.random.Generator) -> Explorer:
        place_of = place_id if self._bonus else None
        usual = copy, self.encoder, self.learner, self._exploration, place_of, rng
        if self._counter and self._objects:
            return WatchfulExplorer(self._counter, self._objects.shape, *usual)
        return EpsilonExplorer(*usual)

    def _exploration(self) -> ExplorationParameters:
        if self._synced:
            return self._synced
        settings, rewards = self._settings, self._rewards
        start = max(START_EPSILON, settings.epsilon) if self._head_start else 1
        start = max(_GUIDED_EPSILON, settings.epsilon) if self._demonstrations else start
        has_bonus = self._bonus and self._objects and self._objects.has_player
        counted = rewards.decisions - max(
            self._demonstrated, 0 if has_bonus else rewards.unrewarded
        )
        epsilon = linear_schedule(start, settings.epsilon, settings.epsilon_decisions, counted)
        hold = settings.hold and epsilon > settings.epsilon
        chances = self._pointing.chances() if self._pointing and hold else None
        return ExplorationParameters(epsilon, hold, self._breaks_loops(hears_rewards=True), chances)

    @property
    def _pointing(self) -> Pointing | None:
        return self._objects.places.pointing if self._objects else None

    @property
    def _is_puzzle(self) -> bool:
        return bool(self._objects and self._objects.is_puzzle)

    def _breaks_loops(self, hears_rewards: bool) -> bool:
        """A loop may be the best play where rewards only punish, or where it pays.

        Only an explorer hears whether it does. A puzzle waits for ever on a move that does nothing.
        """
        may_pay = self._rewards.are_dense and not hears_rewards
        return self._is_puzzle or not (self._rewards.only_punish or may_pay)

    def carry_over(self, new_actions: Mapping[int, NewAction]) -> None:
        if self._objects and self._objects.mirrors:
            self._objects.mirrors.add_actions(new_actions)
        self._head_start.begin(self._rewards)
        self._demonstrated = self._rewards.decisions

    def player(self, rng: np.random.Generator) -> Actor:
        epsilon = self._settings.test_epsilon
        break_loops = self._breaks_loops(hears_rewards=False)
        return Player(self.encoder, self.learner, epsilon, rng, break_loops)

    def update(self, segments: Sequence[State]) -> None:
        rule, replay, replay_ratio = self._rule, self._replay, self._settings.replays
        self._statistics = [part(segment, STATISTICS) for segment in segments]
        for statistics in self._statistics:
            self.encoder.merge(statistics)
        added = [replay.add(segment) for segment in segments]
        self._note_rewards(segments)
        if self._counter and self._counter.learning:
            self._teach(self._counter, segments)
        if self._bonus:
            self._bonus.count(_column(segments, "landmarks"), _column(segments, "rewards"))
            rule.transform = self._bonus.added_to(rule.transform)
        if self._filter and not self._pointing:
            self._filter.update(rule, replay, added, _column(segments, "scores"))
        ratio = self._head_start.replay_ratio(replay_ratio, self._settings.replay, self._rewards)
        rule.learn(replay, added, ratio)
        if self._demonstrations:
            self._demonstrations.rehearse(replay_ratio * self.round)

    def _teach(self, counter: LifeCounter, segments: Sequence[State]) -> None:
        for segment in segments:
            for game in parts(part(segment, LOST_GAMES)).values():
                counter.add(LostGame.of(game))
        if self._rewards.decisions - self._demonstrated >= _SEEKING_LIVES:
            counter.stop_learning()

    def pretrain(self, segments: Sequence[State]) -> None:
        self._demonstrations.keep(segments)
        self._note_rewards(segments)
        self._demonstrations.pretrain()
        self._demonstrated = self._rewards.decisions

    def _note_rewards(self, segments: Sequence[State]) -> None:
        decisions = sum(ending not in LAST for ending in _column(segments, "endings").tolist())
        self._rewards.add(_column(segments, "rewards"), decisions)
        self._rule.transform = self._rewards.transform(self._settings.rewards)
        if self._is_puzzle or (self._objects and self._objects.is_tile_map):
            self._rule.gamma = self._settings.puzzle_gamma
        if self._is_puzzle:
            self._rule.lambda_ = self._settings.puzzle_lambda

    def metrics(self) -> dict[str, float]:
        return self._rule.meter.read() | {"epsilon": self._exploration().epsilon}

    def shared_bytes(self) -> int:
        return self.learner.shared_bytes()

    def publish(self, memory: mmap.mmap) -> Iterator[State]:
        message = nest(encoder=self.encoder.state())  # only the first has the whole encoder
        self._statistics = []
        for weights in self.learner.publish(memory):
            message |= nest(learner=weights, statistics=series(self._statistics))
            message["exploration"], self._statistics = pack(self._exploration()), []
            if self._filter:
                message["kept"] = self._filter.kept
            if self._counter:
                message |= nest(lives=self._counter.findings())
            yield message
            message = {}

    def sync(self, memory: mmap.mmap, message: State) -> None:
        if encoder := part(message, "encoder"):
            self.encoder.restore(encoder)
        for statistics in parts(part(message, "statistics")).values():
            self.encoder.merge(statistics)
        if self._filter:
            self._filter.kept[:] = message["kept"]
        if self._counter:
            self._counter.restore(part(message, "lives"))
        self.learner.sync(memory, part(message, "learner"))
        self._synced = ExplorationParameters(*unpack(message["exploration"]))

    def state(self) -> State:
        own = {"sampling": pack(self._rng.bit_generator.state)}
        if self._demonstrated:
            own["demonstrated"] = np.array([self._demonstrated])
        return own | nest(
            encoder=self.encoder.state(),
            learner=self.learner.state(),
            rewards=numbers(self._rewards),
            replay=self._replay.state(),
            curiosity=self._bonus.state() if self._bonus else {},
            head_start=self._head_start.state(),
            demonstrations=self._demonstrations.state(),
            relevance=self._filter.state() if self._filter else {},
            lives=self._counter.state() if self._counter else {},
        )

    def exported(self, size: int) -> State:
        relevance = self._filter.state() if self._filter else {}
        return {"sampling": pack(self._rng.bit_generator.state)} | nest(
            encoder=self.encoder.state(),
            learner=self.learner.exported(size),
            rewards=numbers(self._rewards),
            relevance={name: np.zeros_like(array) for name, array in relevance.items()},
        )

    def restore(self, state: State) -> None:
        self._rng.bit_generator.state = unpack(state["sampling"])
        self.encoder.restore(part(state, "encoder"))
        self.learner.restore(part(state, "learner"))
        restore_numbers(self._rewards, part(state, "rewards"))
        self._replay.restore(part(state, "replay"))
        self._demonstrations.restore(part(state, "demonstrations"))
        self._head_start.restore(part(state, "head_start"))
        if "demonstrated" in state:
            self._demonstrated = state["demonstrated"].item()
        if self._bonus:
            self._bonus.restore(part(state, "curiosity"))
        if self._filter:
            self._filter.restore(part(state, "relevance"))
        if self._counter and (lives := part(state, "lives")):  # an exported agent has none
            self._counter.restore(lives)


def _column(segments: Sequence[State], name: str) -> np.ndarray:
    return np.concatenate([segment[name] for segment in segments])
