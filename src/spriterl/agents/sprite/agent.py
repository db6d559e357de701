"""The agent of `sprite`, which joins its parts: explorers, replay, fitting and their like."""

import mmap
from collections.abc import Iterator, Sequence

import numpy as np

from spriterl.agents.sprite import sharing
from spriterl.agents.sprite.encoder import Objects
from spriterl.agents.sprite.network import SparseNetwork
from spriterl.agents.sprite.relevance import Judge
from spriterl.agents.sprite.settings import NetworkAgentSettings
from spriterl.core.interfaces import Actor, Encoder
from spriterl.core.parallel import Explorer, ParallelAgent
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
from spriterl.rl.count_bonus import Curiosity
from spriterl.rl.demonstrations import Demonstrations
from spriterl.rl.exploration import Mood, NetworkExplorer
from spriterl.rl.loop_breaker import RestlessPlayer
from spriterl.rl.policy import Player, falling
from spriterl.rl.q_lambda import fit_round
from spriterl.rl.returns import Worth
from spriterl.rl.rewards import Rewards
from spriterl.rl.sequence_replay import SparseReplay
from spriterl.rl.transitions import Ending

_GUIDED_EPSILON = 0.1  # where ε starts, after demonstrations


class NetworkAgent(ParallelAgent):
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
        self.round, self.warm_up = settings.learn_every, 20 * settings.learn_every
        self.encoder, self.learner, self._settings, self._rng = encoder, learner, settings, rng
        capacity = min(settings.replay, settings.replay_features)
        self._replay = SparseReplay(
            capacity,
            settings.replay_features,
            encoder,
            learner.claim,
        )
        self._demonstrations = Demonstrations(encoder, learner)
        self._demonstrated = 0  # decisions, which do not advance the ε schedule
        self._rewards = Rewards()
        curious = settings.curiosity and isinstance(encoder, Objects)
        self._curiosity = Curiosity(settings.curiosity) if curious else None
        self._judge: Judge | None = None
        if settings.relevance and isinstance(encoder, Objects):
            rounds = settings.review_every // settings.learn_every
            self._judge = Judge(encoder, learner, rounds, settings.drowning)
        self._lessons: list[State] = []  # that replicas have not had
        self._told: Mood | None = None  # in a replica

    def explorer(self, copy: int, rng: np.random.Generator) -> Explorer:
        return NetworkExplorer(
            copy, self.encoder, self.learner, self._mood, rng, bool(self._curiosity)
        )

    def _mood(self) -> Mood:
        settings, rewards = self._settings, self._rewards
        start = max(_GUIDED_EPSILON, settings.epsilon) if self._demonstrations else 1
        curious = self._curiosity and isinstance(self.encoder, Objects) and self.encoder.has_player
        uncounted = max(self._demonstrated, 0 if curious else rewards.unrewarded)
        counted = rewards.decisions - uncounted
        epsilon = falling(start, settings.epsilon, settings.epsilon_decisions, counted)
        holding = settings.hold and epsilon > settings.epsilon
        return self._told or Mood(epsilon, holding, rewards.loops_are_ruts)

    def player(self, rng: np.random.Generator) -> Actor:
        cls = RestlessPlayer if self._rewards.loops_are_ruts else Player
        return cls(self.encoder, self.learner, self._settings.test_epsilon, rng)

    def update(self, stretches: Sequence[State]) -> None:
        settings, replay = self._settings, self._replay
        self._lessons = [part(stretch, "lesson") for stretch in stretches]
        for lesson in self._lessons:
            self.encoder.merge(lesson)
        added = [replay.add(stretch) for stretch in stretches]
        worth = self._note_rewards(stretches)
        if self._curiosity:
            worth = self._curiosity.added_to(worth, stretches)
        if self._judge:
            scores = np.concatenate([stretch["scores"] for stretch in stretches])
            self._judge.hear(replay, added, scores, worth)
        fit_round(self.learner, replay, added, settings.replays, worth, self._rng)
        if self._demonstrations:
            self._demonstrations.rehearse(settings.replays * self.round, worth, self._rng)

    def pretrain(self, stretches: Sequence[State]) -> None:
        self._demonstrations.keep(stretches)
        self._demonstrations.imitate(self._note_rewards(stretches), self._rng)
        self._demonstrated = self._rewards.decisions

    def _note_rewards(self, stretches: Sequence[State]) -> Worth:
        rewards, endings = (
            np.concatenate([stretch[name] for stretch in stretches])
            for name in ("rewards", "endings")
        )
        self._rewards.add(rewards, int((endings == Ending.NONE).sum()))
        return self._rewards.worth(self._settings.rewards)

    def shared_bytes(self) -> int:
        return sharing.size(self.learner)

    def publish(self, memory: mmap.mmap) -> Iterator[State]:
        told = nest(encoder=self.encoder.state())
        self._lessons = []
        for network in sharing.publish(self.learner, memory):
            lessons, self._lessons = series(self._lessons), []
            kept = self._judge.verdict() if self._judge else {}
            mood = {"mood": pack(vars(self._mood()))}
            yield told | mood | nest(network=network, lessons=lessons, judge=kept)
            told = {}

    def sync(self, memory: mmap.mmap, news: State) -> None:
        if encoder := part(news, "encoder"):
            self.encoder.restore(encoder)
        for lesson in parts(part(news, "lessons")).values():
            self.encoder.merge(lesson)
        if self._judge:
            self._judge.accept(part(news, "judge"))
        sharing.sync(self.learner, memory, part(news, "network"))
        self._told = Mood(**unpack(news["mood"]))

    def state(self) -> State:
        own = {"sampling": pack(self._rng.bit_generator.state)}
        if self._demonstrated:
            own["demonstrated"] = np.array([self._demonstrated])
        return own | nest(
            encoder=self.encoder.state(),
            learner=self.learner.state(),
            rewards=numbers(self._rewards),
            replay=self._replay.state(),
            curiosity=self._curiosity.state() if self._curiosity else {},
            demonstrations=self._demonstrations.state(),
            relevance=self._judge.state() if self._judge else {},
        )

    def exported(self, size: int) -> State:
        relevance = self._judge.state() if self._judge else {}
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
        if "demonstrated" in state:
            self._demonstrated = state["demonstrated"].item()
        if self._curiosity:
            self._curiosity.restore(part(state, "curiosity"))
        if self._judge:
            self._judge.restore(part(state, "relevance"))
