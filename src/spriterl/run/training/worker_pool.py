"""Who plays the copies of a round: this process, or workers."""

from collections import deque
from collections.abc import Iterable, Mapping
from typing import NamedTuple, Self

from spriterl.core.interfaces import Game
from spriterl.core.parallel import Explorer, ParallelAgent
from spriterl.core.state import State, nest, part, parts, series
from spriterl.run.training.builder import RunBuilder
from spriterl.run.training.game_copy import EpisodePart, GameCopy
from spriterl.system.shared_memory import SharedMemory
from spriterl.system.workers import Workers


class RoundPlay(NamedTuple):
    """One copy's part in a round."""

    segment: State
    episode_parts: list[EpisodePart]

    def state(self) -> State:
        return nest(stretch=self.segment, ticks=series(map(EpisodePart.state, self.episode_parts)))

    @classmethod
    def of(cls, state: State) -> Self:
        episode_parts = parts(part(state, "ticks")).values()
        return cls(part(state, "stretch"), [EpisodePart.of(played) for played in episode_parts])


class LocalPool:
    """It plays a round as soon as it is ordered. A copy is built when it is first needed."""

    def __init__(
        self, agent: ParallelAgent, builder: RunBuilder, game: Game, first: int = 0
    ) -> None:
        self._agent, self._builder, self._unused = agent, builder, {first: game}
        self._copies: dict[int, tuple[GameCopy, Explorer]] = {}
        self._played: deque[list[RoundPlay]] = deque()

    def _copy(self, number: int) -> tuple[GameCopy, Explorer]:
        if number not in self._copies:
            game = self._unused.pop(number, None) or self._builder.game(number)
            explorer = self._builder.explorer(self._agent, number)
            self._copies[number] = GameCopy(game, explorer, self._builder.ways), explorer
        return self._copies[number]

    def play(self, numbers: Iterable[int], decisions: int) -> list[RoundPlay]:
        plays = []
        for copy, explorer in map(self._copy, numbers):
            with copy.randomness.own():
                episode_parts = copy.play(decisions)
            plays.append(RoundPlay(explorer.segment(), episode_parts))
        return plays

    def order(self, active: int, decisions: int) -> None:
        self._played.append(self.play(range(active), decisions))

    def collect(self) -> list[RoundPlay]:
        return self._played.popleft()

    def states(self) -> dict[int, State]:
        states = {}
        for number, (copy, explorer) in self._copies.items():
            with copy.randomness.own():  # it may draw a picture
                states[number] = copy.state() | nest(explorer=explorer.state())
        return states

    def restore(self, states: Mapping[int, State]) -> None:
        for number, state in states.items():
            copy, explorer = self._copy(number)
            explorer.restore(part(state, "explorer"))
            copy.restore(state)

    def close(self) -> None:
        for game in [*self._unused.values(), *(copy.game for copy, _ in self._copies.values())]:
            game.close()


class WorkerPool:
    """Of n workers, number w has the copies w, w + n, w + 2n and so on."""

    def __init__(
        self, agent: ParallelAgent, builder: RunBuilder, count: int, states: Mapping[int, State]
    ) -> None:
        self._count, self._memory = count, SharedMemory(agent.shared_bytes())
        self._publications = agent.publish(self._memory.map)
        published = next(self._publications)
        shares = [{n: s for n, s in states.items() if n % count == w} for w in range(count)]
        starts = [(builder, self._memory, published, w, share) for w, share in enumerate(shares)]
        self._workers = Workers(_PoolWorker, starts, self._memory.descriptors, builder.forks)

    def order(self, active: int, decisions: int) -> None:
        published = next(self._publications)
        for number, worker in enumerate(self._workers):
            worker.ask("play", published, range(number, active, self._count), decisions)

    def collect(self) -> list[RoundPlay]:
        shares = [worker.answer() for worker in self._workers]
        return [shares[n % self._count][n // self._count] for n in range(sum(map(len, shares)))]

    def states(self) -> dict[int, State]:
        for worker in self._workers:
            worker.ask("states")
        return {n: state for worker in self._workers for n, state in worker.answer().items()}

    def close(self) -> None:
        self._workers.close()
        self._publications = iter(())


class _PoolWorker:
    """A worker's side of a pool."""

    def __init__(
        self,
        builder: RunBuilder,
        memory: SharedMemory,
        published: State,
        first: int,
        states: Mapping[int, State],
    ) -> None:
        builder.arrive()
        game = builder.game(first)
        self._agent, self._memory = builder.replica(game), memory
        self._agent.sync(memory.map, published)
        self._pool = LocalPool(self._agent, builder, game, first)
        self._pool.restore(states)
        self.states, self.close = self._pool.states, self._pool.close

    def play(self, published: State, numbers: range, decisions: int) -> list[RoundPlay]:
        self._agent.sync(self._memory.map, published)
        return self._pool.play(numbers, decisions)
