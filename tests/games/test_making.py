"""How a user's game is made, copied and closed."""

import gymnasium
import numpy as np
from toy_games import Catch

from spriterl.games.gym import GymGame, GymSettings, can_be_copied


class Closing(Catch):
    closed = False

    def close(self):
        self.closed = True


def test_only_what_a_factory_makes_anew_is_copied_or_closed():
    own, made = Closing(), []

    def anew():
        made.append(Closing())
        return made[-1]

    sources = (own, lambda: own, lambda: gymnasium.Wrapper(own), anew)
    assert [can_be_copied(source) for source in sources] == [False, False, False, True]
    for source in sources:
        GymGame(GymSettings(name=""), np.random.default_rng(0), source).close()
    assert not own.closed and all(env.closed for env in made)
