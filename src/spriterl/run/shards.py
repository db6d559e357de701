"""Episodes that teach nothing, on one core or several, with the same scores.

They are dealt into shards. A shard has a game of its own, and plays its episodes in order.
"""

import math
import warnings
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import closing
from statistics import fmean
from time import perf_counter
from typing import Literal, NamedTuple

from spriterl.agents.random_play import HeldAction, RandomAgent
from spriterl.core.interfaces import Actor, Agent
from spriterl.core.seeding import stream
from spriterl.core.settings import Settings
from spriterl.core.state import State, pack, without_replay
from spriterl.run import assembly
from spriterl.run.config.config import Config
from spriterl.run.rollout import OnCrash, Rollout, Trajectory
from spriterl.run.tape import Randomness, TapedGame
from spriterl.run.training.builder import RunBuilder
from spriterl.run.training.pacing import Pacing
from spriterl.system.progress import progress
from spriterl.system.workers import CannotStart, Worker, Workers

_SHARD = 30  # episodes
_PAUSE_EVERY = 32  # decisions
_TURN = 0.25  # seconds

Policy = Literal["bot", "random"] | int
"""The trained agent, random play, or the action that is held."""


class Order(NamedTuple):
    """An order asks for one episode."""

    shard: int
    policy: Policy = "bot"
    cap: float = math.inf
    """The episode is left unfinished after so many frames."""
    name: str | None = None
    """This seeds the game and the policy. Without it they go on from the shard's last episode."""


_Waiting = dict[int, dict[int, Order]]  # by shard, and then by the episode's number
_Numbered = tuple[int, Trajectory]


class _Share:
    """This plays the shards of one process, a turn at a time."""

    def __init__(self, config: Config, agent: Agent, kind: str, seed: int) -> None:
        self._config, self._agent, self._kind, self._seed = config, agent, kind, seed
        self.waiting: _Waiting = {}
        self._games: dict[int, TapedGame] = {}
        self._steps, self._randomness, self._frames = self._play(), Randomness(), 0

    def take(self, shards: _Waiting) -> None:
        """Take on more shards, once the earlier ones have been played."""
        self.waiting, self._steps = shards, self._play()

    def _play(self) -> Generator[_Numbered | None, None, None]:
        while self.waiting:
            orders = self.waiting.pop(shard := min(self.waiting))
            purpose = f"{self._kind}/{shard}" if shard else self._kind
            if shard not in self._games:
                self._games[shard] = TapedGame(
                    assembly.build_game(self._config, purpose, self._seed)
                )
            game, actor = self._games[shard], None
            for number, order in orders.items():
                if order.name:
                    rng = stream(self._seed, f"{order.name}/game")
                    game.restore(game.state() | {"rng": pack(rng.bit_generator.state)})
                if order.name or not actor:
                    actor = self._actor(order.policy, order.name or purpose, game.actions)
                yield from self._episode(number, order, game, actor)
            if not order.name:  # no later order can use this game
                self._games.pop(shard).close()

    def _actor(self, policy: Policy, purpose: str, actions: int) -> Actor:
        rng = stream(self._seed, f"{purpose}/actions")
        if policy == "bot":
            return self._agent.player(rng)
        if policy == "random":
            return RandomAgent(Settings(), (), actions, rng)
        return HeldAction(policy)

    def _episode(
        self, number: int, order: Order, game: TapedGame, actor: Actor
    ) -> Iterator[_Numbered | None]:
        """It yields None now and then, so that a turn can end within a long episode."""
        before = self._frames
        with Rollout(game, actor) as rollout:
            for step in rollout:
                self._frames = before + step.frames
                if step.frames >= order.cap:
                    break
                if step.decisions % _PAUSE_EVERY == _PAUSE_EVERY - 1:
                    yield None
            if order.policy != "bot":  # the last picture shows whether its actions did anything
                game.check()
        yield number, rollout.trajectory

    def turn(self, seconds: float) -> tuple[list[_Numbered], int]:
        """The episodes that ended, and the frames played."""
        ended, first, deadline = [], self._frames, perf_counter() + seconds
        with self._randomness.own():
            for played in self._steps:
                if played:
                    ended.append(played)
                if perf_counter() >= deadline:
                    break
        return ended, self._frames - first

    def close(self) -> None:
        self._steps.close()
        while self._games:
            self._games.popitem()[1].close()


def _in_worker(builder: RunBuilder, state: State, kind: str, seed: int) -> _Share:
    builder.arrive()
    with closing(builder.game(0)) as game:
        agent = assembly.build_agent(builder.config, game)
    agent.restore(state)
    return _Share(builder.config, agent, kind, seed)


class Shards:
    """This plays orders here and, once it has been spread, in workers too."""

    def __init__(self, config: Config, agent: Agent, kind: str, seed: int) -> None:
        self._builder, self._agent, self._kind, self._seed = RunBuilder(config), agent, kind, seed
        self._own = _Share(config, agent, kind, seed)
        self._workers: Workers | None = None
        self._others: list[Worker] = []
        self.frames = 0

    @property
    def processes(self) -> int:
        return len(self._others) + 1

    @property
    def waiting(self) -> int:
        """This counts the shards that have been ordered and not begun."""
        return len(self._own.waiting)

    def spread(self, processes: int) -> None:
        """Start workers, and hand them their part of the waiting shards. This process plays too."""
        if processes == 1 or not self._builder.travels:
            return
        start = (self._builder, without_replay(self._agent.state()), self._kind, self._seed)
        try:
            starts = [start] * (processes - 1)
            self._workers = Workers(_in_worker, starts, forked=self._builder.forks)
        except CannotStart as error:
            warnings.warn(f"testing stays in one process: {error}", stacklevel=1)
            return
        self._others = [*self._workers]
        self._deal()

    def _deal(self) -> None:
        waiting = self._own.waiting
        for place, worker in enumerate(self._others, 1):
            shards = [shard for shard in waiting if shard % self.processes == place]
            worker.ask("take", {shard: waiting.pop(shard) for shard in shards})
            worker.answer()

    def play(
        self,
        orders: Sequence[Order],
        on_crash: OnCrash,
        on_turn: Callable[[list[Trajectory]], None],
    ) -> list[Trajectory]:
        """Give an episode for each order. `on_turn` hears often of those that have been played."""
        waiting: _Waiting = {}
        for number, order in enumerate(orders):
            waiting.setdefault(order.shard, {})[number] = order
        self._own.take(waiting)
        self._deal()
        played: dict[int, Trajectory] = {}
        while len(played) < len(orders):
            seconds = _TURN if self.frames or played else 0  # kernels load in the first turn
            for worker in self._others:
                worker.ask("turn", seconds)
            for ended, frames in [self._own.turn(seconds), *(w.answer() for w in self._others)]:
                self.frames += frames
                for number, trajectory in ended:
                    played[number] = trajectory
                    if trajectory.crash:
                        on_crash(trajectory)
            on_turn([*played.values()])
        return [played[number] for number in range(len(orders))]

    def close(self) -> None:
        if self._workers:
            self._workers.close()
        self._own.close()


def play_shards(
    config: Config,
    agent: Agent,
    kind: str,
    count: int,
    seed: int,
    workers: int | None,
    show: bool,
    on_crash: OnCrash,
) -> list[Trajectory]:
    """Play whole episodes of the agent, in as many shards side by side as the run has copies."""
    copies, pacing = config.copies, None
    orders = [Order(n % copies + n // (_SHARD * copies) * copies) for n in range(count)]

    def on_turn(played: list[Trajectory]) -> None:
        nonlocal pacing
        pacing = pacing or Pacing(workers)
        if pacing.due(len(played) / count):
            shards.spread(min(pacing.workers, shards.waiting + 1))
        if played:
            bar.score = fmean(one.last.score for one in played)
        bar.update(len(played), shards.frames)

    with (
        closing(Shards(config, agent, kind, seed)) as shards,
        progress("testing", count, "episodes", show) as bar,
    ):
        return shards.play(orders, on_crash, on_turn)
