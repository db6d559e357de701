"""The saved states of one process, from which it replays the rest of a way."""

from typing import NamedTuple

from spriterl.core.interfaces import Game, Saved
from spriterl.run.rollout import Step
from spriterl.run.search.ways import Way

MOST_SNAPSHOTS = 256
_Key = tuple[str, int, bytes]


class _Snapshot(NamedTuple):
    game: Game
    saved: Saved
    step: Step


class Snapshots:
    """They hold at most `size` bytes. The one that was used longest ago goes first."""

    def __init__(self, size: int) -> None:
        self._room = size
        self._kept: dict[_Key, _Snapshot] = {}

    def load(self, way: Way) -> Step | None:
        """Bring the game to the last saved state along a way, and give the step that it is at."""
        whole = _key(way)
        along = [key for key in self._kept if key[:2] == whole[:2] and whole[2].startswith(key[2])]
        for key in sorted(along, reverse=True):
            snapshot = self._kept[key]
            if snapshot.game.load(snapshot.saved):
                self._kept[key] = self._kept.pop(key)
                return snapshot.step
            self._drop(key)
        return None

    def save(self, game: Game, way: Way, step: Step) -> bool:
        """Keep the state that the game is in after `way`, if the game can."""
        if not (saved := game.save()):
            return False
        self._kept[_key(way)] = _Snapshot(game, saved, step)
        self._room -= saved.size
        while len(self._kept) > MOST_SNAPSHOTS or (self._room < 0 and len(self._kept) > 1):
            self._drop(next(iter(self._kept)))
        return True

    def _drop(self, key: _Key) -> None:
        game, saved, _ = self._kept.pop(key)
        game.drop(saved)
        self._room += saved.size


def _key(way: Way) -> _Key:
    return way.setup, way.seed, way.actions.tobytes()
