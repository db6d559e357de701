"""Who plays the copies of a round: this process, or workers."""

from collections import deque
from collections.abc import Iterable, Mapping
from typing import NamedTuple, Protocol, Self

from spriterl.core.interfaces import Game
from spriterl.core.parallel import Explorer, ParallelAgent
from spriterl.core.state import State, nest, part, parts, series
from spriterl.run.game_copy import Copy, Tick
from spriterl.system.shared_memory import SharedMemory
from spriterl.system.workers import Workers


class Maker(Protocol):
    """Builds a run's parts, in any process."""

    forks: bool
    """Whether a worker has to be a fork of this process."""

    def arrive(self) -> None:
        """In a worker: make sure that its game is the one which was left behind."""

    def game(self, copy: int) -> Game: ...

    def replica(self, game: Game) -> ParallelAgent: ...

    def explorer(self, agent: ParallelAgent, copy: int) -> Explorer: ...


class Stint(NamedTuple):
    """One copy's part in a round."""

    stretch: State
    ticks: list[Tick]

    def state(self) -> State:
        return nest(stretch=self.stretch, ticks=series(map(Tick.state, self.ticks)))

    @classmethod
    def of(cls, state: State) -> Self:
        ticks = parts(part(state, "ticks")).values()
        return cls(part(state, "stretch"), [Tick.of(tick) for tick in ticks])


class LocalCrew:
    """It plays a round as soon as it is ordered. A copy is built when it is first needed."""

    def __init__(self, agent: ParallelAgent, maker: Maker, game: Game, first: int = 0) -> None:
        self._agent, self._maker, self._unused = agent, maker, {first: game}
        self._copies: dict[int, tuple[Copy, Explorer]] = {}
        self._played: deque[list[Stint]] = deque()

    def _copy(self, number: int) -> tuple[Copy, Explorer]:
        if number not in self._copies:
            game = self._unused.pop(number, None) or self._maker.game(number)
            explorer = self._maker.explorer(self._agent, number)
            self._copies[number] = Copy(game, explorer), explorer
        return self._copies[number]

    def play(self, numbers: Iterable[int], decisions: int) -> list[Stint]:
        stints = []
        for copy, explorer in map(self._copy, numbers):
            ticks = copy.play(decisions)
            stints.append(Stint(explorer.segment(), ticks))
        return stints

    def order(self, active: int, decisions: int) -> None:
        self._played.append(self.play(range(active), decisions))

    def collect(self) -> list[Stint]:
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


class RemoteCrew:
    """Of n workers, number w has the copies w, w + n, w + 2n and so on."""

    def __init__(
        self, agent: ParallelAgent, maker: Maker, count: int, states: Mapping[int, State]
    ) -> None:
        self._count, self._memory = count, SharedMemory(agent.shared_bytes())
        self._news = agent.publish(self._memory.map)
        news = next(self._news)
        shares = [{n: s for n, s in states.items() if n % count == w} for w in range(count)]
        starts = [(maker, self._memory, news, w, share) for w, share in enumerate(shares)]
        self._workers = Workers(_Hand, starts, self._memory.descriptors, maker.forks)

    def order(self, active: int, decisions: int) -> None:
        news = next(self._news)
        for number, worker in enumerate(self._workers):
            worker.ask("play", news, range(number, active, self._count), decisions)

    def collect(self) -> list[Stint]:
        shares = [worker.answer() for worker in self._workers]
        return [shares[n % self._count][n // self._count] for n in range(sum(map(len, shares)))]

    def states(self) -> dict[int, State]:
        for worker in self._workers:
            worker.ask("states")
        return {n: state for worker in self._workers for n, state in worker.answer().items()}

    def close(self) -> None:
        self._workers.close()
        self._news = iter(())


class _Hand:
    """A worker's side of a remote crew."""

    def __init__(
        self,
        maker: Maker,
        memory: SharedMemory,
        news: State,
        first: int,
        states: Mapping[int, State],
    ) -> None:
        maker.arrive()
        game = maker.game(first)
        self._agent, self._memory = maker.replica(game), memory
        self._agent.sync(memory.map, news)
        self._crew = LocalCrew(self._agent, maker, game, first)
        self._crew.restore(states)
        self.states, self.close = self._crew.states, self._crew.close

    def play(self, news: State, numbers: range, decisions: int) -> list[Stint]:
        self._agent.sync(self._memory.map, news)
        return self._crew.play(numbers, decisions)
