"""`sprite`'s Q-network sums an embedding for each active feature. `passes.py` has its equations.

It is equivariant to flips: a flip permutes four blocks of the hidden layer. A feature's mirror
image reads the same embedding under that permutation, and opposite actions share their output
weights under it. The bias, and features with no image, are free to learn that the sides differ.
A feature's key is 4 × its embedding's row, plus the flip that the embedding is read through.
"""

import math
import mmap
from collections.abc import Iterator
from itertools import cycle

import numpy as np
from pydantic import Field

from spriterl.agents.sprite import passes, place_passes
from spriterl.agents.sprite.encoder import Objects
from spriterl.agents.sprite.feature_ids import ID_BITS
from spriterl.agents.sprite.passes import IN_AVERAGE, IN_SHARED, Rates, Weights
from spriterl.agents.sprite.place_ids import HEADING, PLACE_SHIFT
from spriterl.agents.sprite.place_passes import MARK
from spriterl.agents.sprite.pointing import Pointing
from spriterl.core.errors import DivergedError
from spriterl.core.interfaces import Encoder, Features, as_sparse
from spriterl.core.kernels import kernel
from spriterl.core.settings import Count, Probability
from spriterl.core.state import State, nest, part
from spriterl.rl.compact import compact
from spriterl.rl.embedding_index import EmbeddingIndex, IndexArrays, find_rows, grown
from spriterl.rl.learner import Batch, Metrics, ReturnSettings, SequenceLearner
from spriterl.rl.segments import NO_VALUES
from spriterl.rl.sequence_replay import Rings
from spriterl.rl.simd import LANES, QUARTER, load, store

_FEATURE = (1 << ID_BITS) - 1  # the bits of an id that name its embedding
_PLACE_HASTE = 4  # times the step, since a place has a few features where a step has many
_CAUGHT_UP = 0.04  # of an embedding's last change: with less to go, the average takes all the rest


class NetworkSettings(ReturnSettings):
    alpha: float = Field(0.035, gt=0, le=100)  # the length of an embedding's usual step
    head_alpha: float = Field(2e-4, gt=0, le=1)  # Adam's learning rate
    decay: float = Field(1.5e-4, ge=0, le=0.1)  # an embedding's weight decay, at each of its steps
    settle: Count = 800_000
    """After this many targets, step sizes fall as 1 / √targets and decay as 1 / targets."""
    rows: int = Field(500_000, ge=1, le=2**24)
    """There are at most this many embeddings. Features seen after that count for nothing."""
    average: Count = 40_000
    """It acts by a moving average of its weights, over about this many targets."""
    average_share: Probability = 0.03
    """That span is at most this share of all the targets, so that a short run does not lag."""
    width: int = Field(LANES, ge=LANES, le=16 * LANES, multiple_of=LANES)


class EmbeddingNetwork(SequenceLearner):
    Settings = NetworkSettings
    settings: NetworkSettings
    reads = ("sparse", "dense")

    def __init__(
        self, settings: NetworkSettings, encoder: Encoder, actions: int, rng: np.random.Generator
    ) -> None:
        self.actions, self.settings, width = actions, settings, settings.width
        self.index = EmbeddingIndex()
        self._places = encoder.places if isinstance(encoder, Objects) else None
        self._pointing: Pointing | None = None
        self._mirrors = encoder.mirrors if isinstance(encoder, Objects) else None
        head = np.zeros((3, actions + 1, width + 1), np.float32)
        head[0, :, :width] = rng.normal(0, 0.02, (actions + 1, width))
        bias = rng.normal(size=(1, width)).astype(np.float32)
        if self._mirrors:  # the bias starts out invariant to flips
            blocks = bias.reshape(-1, 4, QUARTER)
            blocks[:] = blocks[:, :1]
        muted, squares, stale = (np.zeros(1, dtype) for dtype in (bool, np.float32, np.uint8))
        self.weights = Weights(bias, muted, head, squares, stale)
        self._average = _MovingAverage(self.weights) if settings.average else None
        self._adam_steps, self._usual_square = 0, 0.0  # the latter is over all embeddings

    def calibrate(self) -> None:
        """Where actions point, the head has two units for each verb, and none for an action."""
        if self._pointing or not (self._places and self._places.pointing):
            return
        self._pointing = self._places.pointing
        units = [*range(2 * self._pointing.verbs.max() + 2), -1]
        self.weights = self.weights._replace(head=self.weights.head.take(units, 1, mode="wrap"))
        if self._average:
            self._average.head = self.weights.head[:1].copy()

    def values(self, features: Features) -> np.ndarray:
        ids, values = as_sparse(features)
        acting = self._acting
        if self._pointing:
            keys = _with_marks(ids, find_rows(self.index.arrays, ids & _FEATURE))
            table, muted = acting.embeddings, self.weights.muted
            return place_passes.forward(table, muted, acting.head, keys, self._pointing)
        keys = _keys(self.index.arrays, ids, bool(self._mirrors))
        if values is None:
            values = NO_VALUES
        return passes.forward(acting.embeddings, self.weights.muted, acting.head, keys, values)

    @property
    def _acting(self) -> "_MovingAverage | Weights":
        return self._average or self.weights

    def keys(self, ids: np.ndarray) -> np.ndarray:
        """New features get embeddings while there is room."""
        if self._pointing:
            rows = self.index.claim(ids & _FEATURE, self.settings.rows)
            self._grow()
            return _with_marks(ids, rows)
        flips = ids >> ID_BITS if self._mirrors else np.zeros_like(ids)
        rows = self.index.claim(ids - (flips << ID_BITS), self.settings.rows)
        self._grow()
        return rows << 2 | flips.astype(np.uint32)

    def _grow(self) -> None:
        if self.index.rows > len(self.weights.embeddings):
            arrays = self.weights._asdict()
            head = arrays.pop("head")
            arrays = {name: grown(array, self.index.rows) for name, array in arrays.items()}
            self.weights = Weights(head=head, **arrays)
            if self._average:
                self._average.grow(len(self.weights.embeddings))

    def replay_values(self, rings: Rings, slots: np.ndarray) -> np.ndarray:
        if self._pointing:
            q = place_passes.replay_values(self.weights, rings, slots, self._pointing)
        else:
            q = passes.replay_values(self.weights, rings, slots)
        if not np.isfinite(q).all():
            raise DivergedError(
                "the network has diverged; train again with learner.head_alpha below "
                f"{self.settings.head_alpha:g}"
            )
        return q

    def update(self, batch: Batch) -> Metrics:
        metrics = (
            self._descend_both(batch, self._pointing) if self._pointing else self._descend(batch)
        )
        if self._average:
            span, share = float(self.settings.average), self.settings.average_share
            span = min(span, share * self._adam_steps * passes.BATCH or span)
            self._average.update(self.weights, self.index.rows, len(batch.targets) / span)
        return metrics

    def _descend(self, batch: Batch, haste: float = 1) -> Metrics:
        optimiser = self._adam_steps, self._usual_square
        metrics, self._adam_steps, self._usual_square = passes.update(
            self.weights, *batch, self._rates(haste), self._opposites(), *optimiser
        )
        return metrics

    def _descend_both(self, batch: Batch, pointing: Pointing) -> Metrics:
        """Fit each of Q's two terms in turn to what the other leaves of the targets."""
        rings, targets = batch
        verbs, places = pointing.verbs[targets["action"]], pointing.targets[targets["action"]]
        steps, at_places = place_passes.split_steps(rings, targets["slot"].copy(), places)
        of_steps, every = targets.copy(), np.arange(len(targets))
        of_steps["slot"], of_steps["action"] = every, verbs
        of_places = of_steps[places >= 0]
        of_places["action"] += pointing.verbs.max() + 1
        pointed = of_places["slot"].copy()

        def term(steps: np.ndarray, units: np.ndarray) -> np.ndarray:
            outputs = passes.replay_values(self.weights, rings._replace(steps=steps), pointed)
            return outputs[np.arange(len(pointed)), units]

        of_places["value"] -= term(steps, verbs[pointed])
        self._descend(Batch(rings._replace(steps=at_places), of_places), _PLACE_HASTE)
        of_steps["value"][pointed] -= term(at_places, of_places["action"])
        return self._descend(Batch(rings._replace(steps=steps), of_steps))

    def _rates(self, haste: float) -> Rates:
        """Decay falls as the step size's square, which keeps embeddings at the length they have."""
        settings, trained = self.settings, self._adam_steps * passes.BATCH
        share = (settings.settle / trained) ** 0.5 if 0 < settings.settle < trained else 1.0
        alpha = haste * settings.alpha
        rates = alpha * share, settings.head_alpha * share, settings.decay * share**2
        return Rates(*np.array(rates, np.float32))

    def _opposites(self) -> np.ndarray:
        """Give the (2, actions + 1) images of the head's units, flipped across and down."""
        opposites = np.tile(np.arange(self.weights.head.shape[1]), (2, 1))
        if self._mirrors and not self._pointing:
            known = self._mirrors.opposites[:, : self.actions]
            opposites[:, : known.shape[1]] = known
        return opposites

    def shared_bytes(self) -> int:
        return 2 * max(self.settings.rows, self.index.rows) * self.settings.width * 4

    def _tables(self, memory: mmap.mmap) -> np.ndarray:
        return np.frombuffer(memory, np.float32).reshape(2, -1, self.settings.width)

    def publish(self, memory: mmap.mmap) -> Iterator[State]:
        """Replicas read one table of embeddings while those that changed go to the other."""
        self.weights.stale[: self.index.rows] |= IN_SHARED
        tables, sent = self._tables(memory), 1
        for side in cycle((0, 1)):
            acting, used = self._acting, self.index.rows
            _copy_stale(tables[side], acting.embeddings, self.weights.stale[:used], 1 << side)
            ids, sent = self.index.ids(first=sent), used
            muted = np.packbits(self.weights.muted[:used])
            yield {"side": np.array([side]), "ids": ids, "muted": muted, "head": acting.head[:1]}

    def sync(self, memory: mmap.mmap, message: State) -> None:
        self.calibrate()
        self.index.restore(message["ids"])
        used, embeddings = self.index.rows, self._tables(memory)[message["side"].item()]
        muted = grown(self.weights.muted, used)
        muted[:used] = np.unpackbits(message["muted"], count=used)
        self.weights.head[:1], self._average = message["head"], None
        self.weights = self.weights._replace(embeddings=embeddings, muted=muted)

    def state(self) -> State:
        weights, used = self.weights, self.index.rows
        return nest(average=self._average.state(used) if self._average else {}) | {
            "ids": self.index.ids(),
            "rows": weights.embeddings[:used],
            "muted": weights.muted[:used],
            "squares": weights.squares[:used],
            "head": weights.head,
            "adam_steps": np.array([self._adam_steps]),
            "usual_square": np.array([self._usual_square]),
        }

    def exported(self, size: int) -> State:
        """Muted embeddings are left out, and the optimiser's state is zeros, which take no room."""
        state = self.state()
        live = np.flatnonzero(~state["muted"])
        table = compact("rows", state["ids"][live[1:] - 1], self._acting.embeddings[live], size)
        head = np.zeros_like(state["head"])
        head[0] = self._acting.head[0]
        count = len(table["ids"]) + 1
        blank = {name: np.zeros(count, state[name].dtype) for name in ("muted", "squares")}
        counters = {name: state[name] for name in ("adam_steps", "usual_square")}
        return counters | blank | {"head": head} | table

    def restore(self, state: State) -> None:
        self.calibrate()
        self.index.restore(state["ids"])
        self._grow()
        if state["head"].shape != self.weights.head.shape:
            raise ValueError("the network has another number of actions")
        weights, used = self.weights, self.index.rows
        weights.embeddings[:used], weights.head[:] = state["rows"], state["head"]
        weights.muted[:used], weights.squares[:used] = state["muted"], state["squares"]
        if self._average:
            self._average.restore(part(state, "average"), weights, used)
        self._adam_steps = state["adam_steps"].item()
        self._usual_square = state["usual_square"].item()


class _MovingAverage:
    """An exponential moving average of the weights has less of the last steps' noise."""

    def __init__(self, weights: Weights) -> None:
        self.embeddings, self.head = weights.embeddings.copy(), weights.head[:1].copy()
        self._lags = np.zeros(len(self.embeddings), np.float32)

    def grow(self, rows: int) -> None:
        self.embeddings, self._lags = grown(self.embeddings, rows), grown(self._lags, rows)

    def update(self, weights: Weights, used: int, spans: float) -> None:
        rate = np.float32(-math.expm1(-spans))
        self.head += (weights.head[:1] - self.head) * rate
        _blend(self.embeddings, self._lags[:used], weights.embeddings, weights.stale, rate)

    def state(self, used: int) -> State:
        """It holds only the embeddings that have not caught up."""
        lags = self._lags[:used]
        return {"lags": lags, "rows": self.embeddings[:used][lags > 0], "head": self.head}

    def restore(self, state: State, weights: Weights, used: int) -> None:
        self.embeddings[:used], self.head[:] = weights.embeddings[:used], weights.head[:1]
        if state:  # an exported network is its average already
            self._lags[:used], self.head[:] = state["lags"], state["head"]
            self.embeddings[np.flatnonzero(state["lags"])] = state["rows"]


def _with_marks(ids: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """Give the keys of features that include those of places. They are never flipped."""
    places = (ids >> PLACE_SHIFT).astype(np.uint32)
    return np.where(ids & _FEATURE == HEADING, MARK - 1 + places, rows << 2)


@kernel
def _keys(index: IndexArrays, ids: np.ndarray, folded: bool) -> np.ndarray:
    if not folded:
        return find_rows(index, ids) << np.uint32(2)
    rows = find_rows(index, ids & (1 << ID_BITS) - 1)
    return rows << np.uint32(2) | (ids >> ID_BITS).astype(np.uint32)


@kernel(nogil=True)
def _blend(
    average: np.ndarray, lags: np.ndarray, embeddings: np.ndarray, stale: np.ndarray, rate: float
) -> None:
    width = embeddings.shape[1]
    for row in range(len(lags)):
        lag = np.float32(1) if stale[row] & IN_AVERAGE else lags[row]
        if not lag:
            continue
        lag *= np.float32(1) - rate
        lags[row], stale[row] = lag if lag >= _CAUGHT_UP else 0, IN_SHARED
        for start in range(row * width, (row + 1) * width, LANES):
            old, new = load(average, start, 0), load(embeddings, start, 0)
            store(average, start, 0, old + (new - old) * rate if lags[row] else new)


@kernel(nogil=True)
def _copy_stale(table: np.ndarray, embeddings: np.ndarray, stale: np.ndarray, bit: int) -> None:
    for row in range(len(stale)):
        if stale[row] & bit:
            stale[row] ^= bit
            for j in range(embeddings.shape[1]):
                table[row, j] = embeddings[row, j]
