"""The end of an episode in a game that does not report it, but only stops moving."""

import math
import zlib
from collections import deque

_BLINK = 2  # pictures: a game-over screen may alternate between so many
_UNTRIED = 6  # times the limit: so long may the picture stand while some action has not been tried
_ALIVE = 5  # a standing game earns its survival reward for one part in so many of the limit
_REPEATING, _LONGEST_LOOP = 3, 256  # times the limit, in which it shows only so many pictures


class Stillness:
    """This times how long a game that once moved has only stood or blinked. 0 s is no limit."""

    def __init__(self, seconds: float, frame_rate: float, actions: int) -> None:
        self._limit, self._frame_rate, self._actions = seconds or math.inf, frame_rate, actions
        self._latest: deque[bytearray] = deque(maxlen=_BLINK)
        self._pictures, self._frames, self._tried = 0, 0, set[int]()

    def __copy__(self) -> "Stillness":
        twin = object.__new__(Stillness)
        vars(twin).update(vars(self), _latest=self._latest.copy(), _tried=set(self._tried))
        return twin

    @property
    def ended(self) -> bool:
        return self.terminated or self.truncated

    def see(self, picture: bytearray, reward: float, frames: int, action: int) -> None:
        """Take in a step, and judge whether the game is `alive`, `terminated` or `truncated`."""
        if new := picture not in self._latest:
            self._latest.append(picture)
            self._pictures += 1
        if new or reward or self._pictures <= _BLINK:
            self._frames, self._tried = 0, set()
        else:
            self._frames += frames
            self._tried.add(action)
        stood = self._frames / self._frame_rate
        self.alive = stood < self._limit / _ALIVE
        self.terminated = stood >= self._limit and len(self._tried) == self._actions > 1
        self.truncated = stood >= _UNTRIED * self._limit


class Repetition:
    """This times how long a game has only shown pictures again, as an animated last screen does.

    A small game in which play goes round in circles looks the same, so it only cuts an episode.
    """

    def __init__(self, still_seconds: float, frame_rate: float) -> None:
        self._limit = round(_REPEATING * still_seconds * frame_rate) or math.inf
        self._latest: deque[int] = deque(maxlen=_LONGEST_LOOP)
        self._frames = 0

    def cuts(self, picture: bytearray, reward: float, frames: int) -> bool:
        """Take in a step."""
        if new := (checksum := zlib.crc32(picture)) not in self._latest:
            self._latest.append(checksum)
        self._frames = 0 if new or reward else self._frames + frames
        return self._frames >= self._limit
