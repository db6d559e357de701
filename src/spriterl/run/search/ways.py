"""A way is an episode as a search holds it: a seed and the actions."""

from array import array
from collections.abc import Iterable
from typing import NamedTuple, TypeAlias

from spriterl.core.seeding import stream
from spriterl.core.state import State, pack
from spriterl.run.tape import Tape

Actions: TypeAlias = "array[int]"
PLAY = "play"
"""This names the set-up in which a bot would play."""


def actions_of(actions: Iterable[int] = ()) -> Actions:
    """Pack them at two bytes each, since an archive holds millions."""
    return array("H", actions)


class Way(NamedTuple):
    setup: str
    """This names the game's settings, of which a playtest has several."""
    seed: int
    actions: Actions

    def cut(self, length: int) -> "Way":
        return self._replace(actions=self.actions[:length])

    def followed_by(self, actions: Actions) -> "Way":
        return self._replace(actions=self.actions + actions)

    def tape(self, built: State) -> Tape:
        """`built` is the state that the game had when it was built."""
        rng = pack(stream(self.seed, "search/game").bit_generator.state)
        return Tape(built | {"rng": rng}, self.actions.tolist(), looked=True)
