"""Training an agent that learns as it plays one game."""

from collections.abc import Generator

from spriterl.core.interfaces import Actor, Game
from spriterl.core.state import State, nest, part
from spriterl.run.training.game_copy import EpisodePart, GameCopy


class SingleGame:
    def __init__(self, game: Game, agent: Actor) -> None:
        self._copy = GameCopy(game, agent)

    def episode_parts(self) -> Generator[EpisodePart, None, None]:
        with self._copy.randomness.own():
            while True:
                yield from self._copy.play(1)

    def holds_crash(self) -> bool:
        """It plays nothing ahead."""
        return False

    def spread(self, workers: int) -> None:
        """There is nothing to give to a worker."""

    def state(self) -> State:
        return nest(copies=nest(**{"0": self._copy.state()}))

    def restore(self, state: State) -> None:
        self._copy.restore(part(state, "copies/0"))

    def close(self) -> None:
        self._copy.game.close()
