"""The base of a game that changes a part of another."""

from inspect import getmembers, isfunction

from spriterl.core.interfaces import Game


class GameWrapper(Game):
    """It passes every call on to the game inside, but for those that a subclass takes over."""

    def __init__(self, game: Game) -> None:
        self.game = game
        for name in Game.__annotations__:
            setattr(self, name, getattr(game, name))
        for name, member in getmembers(Game, isfunction):
            if getattr(type(self), name) is member:
                setattr(self, name, getattr(game, name))
