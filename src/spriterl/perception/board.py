"""A board's tiles are read as tokens: the numbers of their looks in a codebook.

The codebook starts from the play that it is fitted on, and gains each new look that comes to rest.
"""

from collections.abc import Sequence

import numpy as np

from spriterl.core.kernels import kernel, leaf
from spriterl.core.lattice import LOOK, PICTURES, Lattice, tile_looks
from spriterl.core.state import State
from spriterl.perception.finder.detections import DETECTION, MAX_KINDS
from spriterl.perception.records import MOST_TRIED, Tiles

MAX_TOKENS = 254
_MOST_NEW = 32  # looks, for each merge
_MIDDLE = 12  # where a look has the colour of the tile's middle
_SLIP, _MOST_SLIP = 12, 0.6
"""Unless the pitch is whole, tiles lie differently on the pixels. That moves a look by up to
this / pitch of its contrast."""
_NO_LOOKS = np.zeros((0, LOOK), np.uint8)


class PairSample:
    """This keeps pairs of pictures in a row, evenly spaced over play of any length."""

    def __init__(self) -> None:
        self.pairs: list[tuple[np.ndarray, np.ndarray]] = []
        self._seen, self._every, self._last = 0, 1, _NO_LOOKS

    def add(self, picture: np.ndarray) -> None:
        """The picture is kept, and must not change."""
        if self._seen and self._seen % self._every == 0:
            self.pairs.append((self._last, picture))
        if len(self.pairs) == 2 * PICTURES:
            self.pairs, self._every = self.pairs[1::2], 2 * self._every
        self._seen, self._last = self._seen + 1, picture


class Board:
    """This is what is learned and saved. Without a `lattice` the game has no board."""

    def __init__(self) -> None:
        self.lattice: Lattice | None = None
        self.codebook = _NO_LOOKS
        """Its first look is the commonest: that of the ground."""

    def fit(self, lattice: Lattice, pairs: Sequence[tuple[np.ndarray, np.ndarray]]) -> None:
        """Each pair is two pictures in a row."""
        self.lattice = lattice = lattice.snapped()
        both = np.array([[tile_looks(picture, lattice) for picture in pair] for pair in pairs])
        resting = both[:, 1][(both[:, 0] == both[:, 1]).all(-1)]
        looks, counts = np.unique([*resting, both[0, 0, 0]], axis=0, return_counts=True)
        self.merge({"tiles": looks[np.argsort(-counts, kind="stable")]})

    def merge(self, statistics: State) -> None:
        if self.lattice and "tiles" in statistics:
            self.codebook = _extended(self.codebook, statistics["tiles"], self.lattice)

    def state(self) -> State:
        return {"lattice": np.array(self.lattice or (), float), "codebook": self.codebook}

    def restore(self, state: State) -> None:
        if state and len(state["lattice"]):
            left, top, pitch, columns, rows = state["lattice"].tolist()
            self.lattice = Lattice(left, top, pitch, int(columns), int(rows))
            self.codebook = state["codebook"].copy()


class BoardReader:
    """A reader belongs to one game. If `collecting`, it gathers the looks that have no token."""

    def __init__(self, board: Board, collecting: bool) -> None:
        self._board, self._collecting = board, collecting
        self._new: dict[bytes, np.ndarray] = {}
        self.reset()

    def reset(self) -> None:
        self._looks, self._tokens, self._tried = _NO_LOOKS, np.zeros(0, np.uint8), list[int]()
        self._shown = np.zeros(256, bool)

    def note_action(self, action: int) -> None:
        if action not in self._tried:
            self._tried = [action, *self._tried[: MOST_TRIED - 1]]

    def read(self, picture: np.ndarray) -> Tiles:
        """A look with no token takes the nearest one."""
        lattice = self._board.lattice
        assert lattice
        before, self._looks = self._looks, tile_looks(picture, lattice)
        tokens, unknown = _tokens(
            self._board.codebook, self._looks, lattice.tolerance, lattice.pitch
        )
        if self._collecting and len(before) and len(self._new) < _MOST_NEW and unknown.any():
            resting = self._looks[unknown & (self._looks == before).all(1)]
            self._new |= {look.tobytes(): look for look in resting[:_MOST_NEW]}
        if not np.array_equal(tokens, self._tokens):
            self._tokens, self._tried = tokens, []
            self._shown[tokens] = True
        return Tiles(tokens.reshape(lattice.rows, -1), np.array(self._tried, int), self._shown)

    def state(self) -> State:
        tried = np.array(self._tried, int)
        return {"looks": self._looks, "tokens": self._tokens, "tried": tried, "shown": self._shown}

    def restore(self, state: State) -> None:
        self._looks, self._tokens = state["looks"], state["tokens"]
        self._tried, self._shown = state["tried"].tolist(), state["shown"].copy()

    def pieces(self, ground: bool) -> np.ndarray:
        """Give the last picture's tiles as DETECTIONs to show, with the `ground`'s or without."""
        assert self._board.lattice
        left, top, pitch, columns, _ = self._board.lattice
        tiles = np.flatnonzero(ground | (self._tokens > 0))
        pieces = np.zeros(len(tiles), DETECTION)
        pieces["x"], pieces["y"] = (
            left + 1.5 + tiles % columns * pitch,
            top + 1.5 + tiles // columns * pitch,
        )
        pieces["width"] = pieces["height"] = pitch - 2
        pieces["kind"] = self._tokens[tiles] % MAX_KINDS
        return pieces

    def statistics(self) -> State:
        new, self._new = self._new, {}
        return {"tiles": np.array([*new.values()])} if new else {}


@leaf
def _apart(level: int, other: int) -> int:
    return int(abs(np.int64(level) - np.int64(other)))


@leaf
def _contrast(look: np.ndarray) -> int:
    contrast = 0
    for i in range(LOOK):
        contrast = max(contrast, _apart(look[i], look[_MIDDLE + i % 3]))
    return contrast


@kernel
def _first_alike(codebook: np.ndarray, look: np.ndarray, tolerance: int, pitch: float) -> int:
    """A token never changes as the codebook grows, since the first that is near enough counts."""
    own, share = _contrast(look), min(_SLIP / pitch, _MOST_SLIP) if pitch % 1 else 0.0
    for token in range(len(codebook)):
        slip = int(share * max(own, _contrast(codebook[token])))
        outer, middle = max(tolerance, slip), max(tolerance, slip // 3)
        for i in range(LOOK):
            if _apart(codebook[token, i], look[i]) > (middle if i // 3 == _MIDDLE // 3 else outer):
                break
        else:
            return token
    return -1


@kernel
def _tokens(
    codebook: np.ndarray, looks: np.ndarray, tolerance: int, pitch: float
) -> tuple[np.ndarray, np.ndarray]:
    tokens, unknown = np.empty(len(looks), np.uint8), np.zeros(len(looks), np.bool_)
    for tile, look in enumerate(looks):
        token = _first_alike(codebook, look, tolerance, pitch)
        if token < 0:
            unknown[tile], least = True, 256 * LOOK
            for other in range(len(codebook)):
                distance = 0
                for i in range(LOOK):
                    distance += _apart(codebook[other, i], look[i])
                if distance < least:
                    token, least = other, distance
        tokens[tile] = token
    return tokens, unknown


def _extended(codebook: np.ndarray, looks: np.ndarray, lattice: Lattice) -> np.ndarray:
    tolerance, pitch = lattice.tolerance, lattice.pitch
    for look in looks:
        if len(codebook) < MAX_TOKENS and _first_alike(codebook, look, tolerance, pitch) < 0:
            codebook = np.vstack([codebook, look])
    return codebook
