"""A network over sparse features: a row of weights for each, and one hidden layer.

A mirror swaps the quarters of the hidden layer. A feature's image reads the same row, so swapped,
and the head of an action's image is the action's, so swapped. What is learned on one side is then
known on the other. The bias, and features with no image, are free to learn that the sides differ.
"""

import numpy as np
from pydantic import Field

from spriterl.agents.sprite import passes
from spriterl.agents.sprite.average import Average
from spriterl.agents.sprite.encoder import Objects
from spriterl.agents.sprite.feature_ids import ID_BITS
from spriterl.agents.sprite.passes import Weights
from spriterl.core.errors import DivergedError
from spriterl.core.interfaces import Encoder, Features, Learner
from spriterl.core.kernels import kernel
from spriterl.core.settings import Count, Probability, Settings
from spriterl.core.state import State, nest, part
from spriterl.rl.compact import compact
from spriterl.rl.embedding_index import RowTable, Table, find_rows, grown
from spriterl.rl.returns import Worth, fill_targets
from spriterl.rl.simd import LANES, QUARTER
from spriterl.rl.transitions import NO_VALUES, TARGET, Steps, as_sparse

_PLAIN_LAMBDA = 0.9
_BY_ROW = ("rows", "muted", "squares", "stale")


class NetworkSettings(Settings):
    alpha: float = Field(0.03, gt=0, le=100)
    """The length of a row's usual step."""
    head_alpha: float = Field(3e-4, gt=0, le=1)
    decay: float = Field(0, ge=0, le=0.1)
    """The share of itself that a row loses at each step."""
    settle: Count = 0
    """After so many fitted moments, steps fall as 1 / √moments and decay as 1 / moments."""
    gamma: Probability = 0.99
    lambda_: Probability = Field(0.7, alias="lambda")
    advantage: float = Field(0.7, ge=0, lt=1)
    """Of advantage learning, which widens the gap between the best action and the others."""
    rows: int = Field(500_000, ge=1, le=2**24)
    """The most that there can be. Features seen after that count for nothing."""
    average: Count = 0
    """It acts by an average of its weights over about so many fitted moments."""
    width: int = Field(LANES, ge=LANES, le=16 * LANES, multiple_of=LANES)


class SparseNetwork(Learner):
    Settings = NetworkSettings
    reads = ("sparse", "dense")

    def __init__(
        self, settings: NetworkSettings, encoder: Encoder, actions: int, rng: np.random.Generator
    ) -> None:
        self.actions, self.settings, width = actions, settings, settings.width
        self.table = RowTable()
        self._mirrors = encoder.mirrors if isinstance(encoder, Objects) else None
        head = np.zeros((3, actions + 1, width + 1), np.float32)
        head[0, :, :width] = rng.normal(0, 0.02, (actions + 1, width))
        bias = rng.normal(size=(1, width)).astype(np.float32)
        if self._mirrors:  # it starts out the same in each
            quarters = bias.reshape(-1, 4, QUARTER)
            quarters[:] = quarters[:, :1]
        muted, squares, stale = (np.zeros(1, kind) for kind in (bool, np.float32, np.uint8))
        self.weights = Weights(bias, muted, head, squares, stale)
        self.average = Average(settings.average, self.weights) if settings.average else None
        self._adam_steps, self._usual_square = 0, 0.0  # the latter over all rows

    def acting(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The rows, which of them are muted, and the head, that `values` reads."""
        source = self.average or self.weights
        return source.rows, self.weights.muted, source.head

    def values(self, features: Features) -> np.ndarray:
        ids, values = as_sparse(features)
        links = _links(self.table.arrays, ids, bool(self._mirrors))
        return passes.forward(*self.acting(), links, NO_VALUES if values is None else values)

    def claim(self, ids: np.ndarray) -> np.ndarray:
        """The features' links, with new rows while there is room."""
        mirrors = ids >> ID_BITS if self._mirrors else np.zeros_like(ids)
        rows = self.table.claim(ids - (mirrors << ID_BITS), self.settings.rows)
        self._grow()
        return rows << 2 | mirrors.astype(np.uint32)

    def _grow(self) -> None:
        if self.table.rows > len(self.weights.rows):
            arrays = self.weights._asdict()
            self.weights = self.weights._replace(
                **{name: grown(arrays[name], self.table.rows) for name in _BY_ROW}
            )
            if self.average:
                self.average.grow(len(self.weights.rows))

    def targets(
        self,
        steps: Steps,
        starts: np.ndarray,
        length: int,
        worth: Worth,
        plain: bool = False,
        margin: float = 0.0,
    ) -> np.ndarray:
        """TARGETs for the blocks of up to `length` decisions that start at these moments.

        `plain` gives long returns with no advantage learning, to test Q against. With a `margin`,
        the best other action gets a target too, wherever it is not that far below the one taken.
        """
        settings = self.settings
        mix = (_PLAIN_LAMBDA, 0.0) if plain else (settings.lambda_, settings.advantage)
        rates = (settings.gamma, *mix, margin)
        targets = np.empty(len(starts) * length * (2 if margin else 1), TARGET)
        count = fill_targets(targets, self.weights, steps, (starts, length), rates, worth)
        if not np.isfinite(targets["value"][:count]).all():
            raise DivergedError(
                "the network has diverged; train again with learner.head_alpha below "
                f"{settings.head_alpha:g}"
            )
        return targets[:count]

    def fit(self, steps: Steps, targets: np.ndarray) -> None:
        """One step on each target's squared error, in the order given."""
        self._adam_steps, self._usual_square = passes.fit(
            self.weights,
            steps,
            targets,
            self._rates(),
            self._images(),
            self._adam_steps,
            self._usual_square,
        )
        if self.average:
            self.average.follow(self.weights, self.table.rows, len(targets))

    def _rates(self) -> tuple[np.float32, ...]:
        """Decay falls as the steps' square, which keeps the rows at the length that they have."""
        settings, fitted = self.settings, self._adam_steps * passes.BATCH
        share = (settings.settle / fitted) ** 0.5 if 0 < settings.settle < fitted else 1.0
        rates = settings.alpha * share, settings.head_alpha * share, settings.decay * share**2
        return tuple(np.array(rates, np.float32))

    def _images(self) -> np.ndarray:
        """(2, actions + 1): the head's units in each mirror."""
        images = np.tile(np.arange(self.actions + 1), (2, 1))
        if self._mirrors:
            known = self._mirrors.opposites[:, : self.actions]
            images[:, : known.shape[1]] = known
        return images

    def state(self) -> State:
        weights, used = self.weights, self.table.rows
        return nest(average=self.average.state(used) if self.average else {}) | {
            "ids": self.table.ids(),
            "rows": weights.rows[:used],
            "muted": weights.muted[:used],
            "squares": weights.squares[:used],
            "head": weights.head,
            "adam_steps": np.array([self._adam_steps]),
            "usual_square": np.array([self._usual_square]),
        }

    def exported(self, size: int) -> State:
        """Without the muted rows, and with zeros, which take no room, for the optimiser."""
        (rows, muted, acting_head), state = self.acting(), self.state()
        live = np.flatnonzero(~muted[: self.table.rows])
        table = compact("rows", state["ids"][live[1:] - 1], rows[live], size)
        head = np.zeros_like(state["head"])
        head[0] = acting_head[0]
        count = len(table["ids"]) + 1
        blank = {name: np.zeros(count, state[name].dtype) for name in ("muted", "squares")}
        counters = {name: state[name] for name in ("adam_steps", "usual_square")}
        return counters | blank | {"head": head} | table

    def restore(self, state: State) -> None:
        self.table.restore(state["ids"])
        self._grow()
        if state["head"].shape != self.weights.head.shape:
            raise ValueError("the network has another number of actions")
        weights, used = self.weights, self.table.rows
        weights.rows[:used], weights.head[:] = state["rows"], state["head"]
        weights.muted[:used], weights.squares[:used] = state["muted"], state["squares"]
        if self.average:
            self.average.restore(part(state, "average"), weights, used)
        self._adam_steps, self._usual_square = (
            state[name].item() for name in ("adam_steps", "usual_square")
        )


@kernel
def _links(table: Table, ids: np.ndarray, folded: bool) -> np.ndarray:
    if not folded:
        return find_rows(table, ids) << np.uint32(2)
    rows = find_rows(table, ids & (1 << ID_BITS) - 1)
    return rows << np.uint32(2) | (ids >> ID_BITS).astype(np.uint32)
