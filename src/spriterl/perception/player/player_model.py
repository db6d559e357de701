"""The player model is fitted to random play: how the player answers actions, and how it looks."""

from collections.abc import Iterator, Sequence
from itertools import product
from typing import NamedTuple

import numpy as np

from spriterl.perception.finder.detections import DETECTION, INK_BITS, MAX_KINDS, UNKNOWN
from spriterl.perception.player.player_tracker import (
    KNOWN,
    MAX_ACTIONS,
    OTHER,
    PLAY,
    PlayerModel,
    followed,
    move_class,
)

MAX_STEPS = 8000  # of random play are studied
_SURE = 5.0  # standard deviations above chance
_SEEDS = 3  # kinds that are tried as the player
_PRIOR = 20  # moves, of which an action's own must outweigh all actions'
_BESIDE = 0.25  # of a kind's steps show the player as something else, if it is OTHER
_APART = 32  # pixels between separate objects
_PRESENT = 0.6  # of the steps show a player that points, steers or keeps the middle
_STEADY = 0.8  # the least `steadiness` of a path that is one object's
_MIDDLE = 1 / 32  # of each of the picture's sides, from its centre
_LARGEST = 1 / 4  # of each side, for a player that keeps the middle


class _Seed(NamedTuple):
    evidence: float
    lag: int
    rows: np.ndarray


def fit_player(
    steps: Sequence[np.ndarray],
    actions: np.ndarray,
    shape: tuple[int, ...],
    scrolls: bool,
    on_board: bool = False,
) -> PlayerModel:
    """Fit to the detections of each step, and the action that led to it, or -1.

    Under a camera that follows the player, everything else moves with the actions too. So in a view
    that scrolls, what keeps the middle of the picture is the player, however it moves.
    On a board, the actions change the tiles' places and looks too, so only moves show a player.
    """
    play = _Play(steps, actions, scrolls)
    model = _fit_by_moves(play) or (
        PlayerModel.blank() if on_board else _fit_without_direction(play)
    )
    if scrolls and not model.is_anchored and len(rows := play.in_the_middle(shape)):
        return play.model(rows, 0, False)
    return model


def _fit_by_moves(play: "_Play") -> PlayerModel | None:
    """Follow as the player each of the kinds whose moves depend most on the actions.

    That shows what else it is drawn as. The one whose path depends most on them stays.
    """
    seeds = [play.seed(kind) for kind in np.setdiff1d(play.detections["kind"], UNKNOWN)]
    seeds.sort(key=lambda seed: -seed.evidence)
    best, most = None, 0.0
    for evidence, lag, rows in seeds[:_SEEDS]:
        if evidence < max(_SURE, seeds[0].evidence / 4):
            break
        model = play.model(rows, lag, False)
        for _ in range(3):
            path = play.follow(model)
            if len(path):
                rows, model = path, play.model(path, lag, True)
        evidence = play.dependence(rows, lag) * play.steadiness(rows) * play.solitude(rows)
        if evidence > most:
            best, most = model, evidence
    return best


def _fit_without_direction(play: "_Play") -> PlayerModel:
    """Where no action moves anything its own way, the player may follow a pointer, or steer."""
    best, most = PlayerModel.blank(), _SURE
    for rows in play.rovers():
        for lag, jumps in product((0, 1), (True, False)):
            evidence = play.pointing(rows, lag) if jumps else play.steering(rows, lag)
            if evidence > most:
                best, most = play.model(rows, lag, False), evidence
                best.jumps[:] = jumps
    return best


def _excess(counts: np.ndarray) -> float:
    """Return G's excess over chance, in standard deviations, for (actions, contexts, moves)."""
    moves, actions = counts.sum(0), counts.sum(2, keepdims=True)
    expected = actions * moves / np.maximum(actions.sum(0), 1)
    g = 2 * (counts[counts > 0] * np.log(counts[counts > 0] / expected[counts > 0])).sum()
    freedom = (((actions > 0).sum((0, 2)) - 1) * ((moves > 0).sum(1) - 1).clip(0)).sum()
    return float((g - freedom) / np.sqrt(2 * freedom)) if freedom else 0.0


def _centres(own: np.ndarray) -> np.ndarray:
    return np.column_stack([own["x"] + own["width"] // 2, own["y"] + own["height"] // 2])


def _thirds(values: np.ndarray) -> np.ndarray:
    """Tell in which third of the values, by rank, each is."""
    return np.searchsorted(np.quantile(values, (1 / 3, 2 / 3)) if len(values) else [], values)


class _Play:
    """This holds the detections of all steps, in one array. `rows` index it."""

    def __init__(self, steps: Sequence[np.ndarray], actions: np.ndarray, scrolls: bool) -> None:
        self._steps, self._actions, self._scrolls = steps, actions, scrolls
        self.detections = rows = np.frombuffer(b"".join(map(bytes, steps)), DETECTION)
        self._time = time = np.repeat(np.arange(len(steps)), list(map(len, steps)))
        order = np.lexsort((time, rows["track"]))
        self._before = before = np.empty_like(order)
        before[order] = np.roll(order, 1)
        self._moving = (rows["age"] > 1) & (rows["missed"] == 0) & (time[before] == time - 1)
        old, new = (np.column_stack([t["dx"], t["dy"]]) for t in (rows[before], rows))
        self._moves = move_class.py_func(old, new).astype(int)

    def _witnesses(self, kind: int) -> Iterator[np.ndarray]:
        """Yield one of a kind's detections for each step, since a crowd moves as one.

        Where there are several, as with two paddles: the oldest, the next, and each side's.
        """
        rows = np.flatnonzero(self.detections["kind"] == kind)
        own, time = self.detections[rows], self._time[rows]
        _, firsts, counts = np.unique(time, return_index=True, return_counts=True)
        by_age = rows[np.lexsort((own["track"], -own["travelled"], time))]
        yield by_age[firsts]
        if np.median(counts) > 1:
            yield by_age[firsts + (counts > 1)]
            for key in (own["x"], -own["x"], own["y"], -own["y"]):
                yield rows[np.lexsort((key, -own["travelled"], time))][firsts]

    def seed(self, kind: int) -> _Seed:
        """Return the kind's detections that are likeliest to be the player, with their lag."""
        tries = [
            _Seed(self.dependence(rows, lag), lag, rows)
            for number, rows in enumerate(self._witnesses(kind))
            if not number or self.steadiness(rows) > _STEADY
            for lag in (0, 1)
        ]
        best = max(tries, key=lambda seed: seed.evidence)
        return best._replace(evidence=best.evidence * self.solitude(best.rows))

    def _counts(self, rows: np.ndarray, lag: int) -> np.ndarray:
        """Count the moves that followed, by action, axis and last velocity."""
        rows = rows[self._moving[rows]]
        actions, counts = self._actions[self._time[rows] - lag], np.zeros((MAX_ACTIONS, 2, 27))
        rows, actions = rows[actions >= 0], actions[actions >= 0, None] % MAX_ACTIONS
        np.add.at(counts, (actions, [0, 1], self._moves[rows]), 1)
        return counts.reshape(-1, 2, 3, 9)

    def dependence(self, rows: np.ndarray, lag: int) -> float:
        """Test if the moves depend on the actions. A simpler test sees more where signs are few."""
        counts = self._counts(rows, lag)
        signs = counts.sum(2).reshape(-1, 2, 3, 3)
        simple = (signs.sum(axis)[:, None, along] for axis in (2, 3) for along in (0, 1))
        return max(map(_excess, (counts.reshape(-1, 6, 9), *simple)))

    def rovers(self) -> Iterator[np.ndarray]:
        """Yield the oldest at each step, of each kind that is mostly there and gets about.

        So a figure of the score is left out, and so is the mark that a click leaves.
        """
        seen = self.detections["missed"] == 0
        for kind in np.setdiff1d(self.detections["kind"], UNKNOWN):
            rows = np.flatnonzero((self.detections["kind"] == kind) & seen)
            rows = rows[np.lexsort((self.detections["track"][rows], self._time[rows]))]
            rows = rows[np.unique(self._time[rows], return_index=True)[1]]
            own = self.detections[rows]
            if (
                len(rows) > _PRESENT * len(self._steps)
                and np.ptp(_centres(own), axis=0).max() > _APART
            ):
                yield rows

    def in_the_middle(self, shape: tuple[int, ...]) -> np.ndarray:
        """Return the detections of what stays there, and does not only pass as road marks do."""
        own, sides = self.detections, np.array([shape[1], shape[0]])
        central = (abs(_centres(own) - sides / 2) <= _MIDDLE * sides).all(1)
        small = (own["width"] <= _LARGEST * sides[0]) & (own["height"] <= _LARGEST * sides[1])
        rows = np.flatnonzero(central & small & (own["missed"] == 0))
        rows = rows[np.argsort(-own["width"][rows] * own["height"][rows], kind="stable")]
        rows = rows[np.unique(self._time[rows], return_index=True)[1]]
        stays = len(rows) > _PRESENT * len(self._steps) and self.steadiness(rows) > _STEADY
        return rows if stays else rows[:0]

    def pointing(self, rows: np.ndarray, lag: int) -> float:
        """Test if the place depends on the action."""
        across, down = map(_thirds, _centres(self.detections[rows]).T)
        return self._telling(rows, lag, 3 * across + down)

    def steering(self, rows: np.ndarray, lag: int) -> float:
        """Test if the action tells whether it speeds up, how much it turns, or which way."""
        rows = rows[self._moving[rows]]
        now, before = self.detections[rows], self.detections[self._before[rows]]
        gain = np.hypot(now["dx"], now["dy"]) - np.hypot(before["dx"], before["dy"])
        return max(
            self._telling(rows, lag, 1 + np.sign(gain)),
            self._telling(rows, lag, _thirds(abs(now["turn"]))),
            self._telling(rows, lag, 1 + np.sign(now["turn"]), context=before["lean"]),
        )

    def _telling(
        self, rows: np.ndarray, lag: int, outcome: np.ndarray, context: np.ndarray | int = 0
    ) -> float:
        """Test if the rows' outcomes depend on the action, in their contexts. Both are below 9."""
        actions, counts = self._actions[self._time[rows] - lag], np.zeros((MAX_ACTIONS, 9, 9))
        cells = actions % MAX_ACTIONS, np.asarray(context), outcome.astype(int)
        np.add.at(counts, cells, actions >= 0)
        return _excess(counts)

    def steadiness(self, rows: np.ndarray) -> float:
        """A path that hops among specks finds dependence in noise. A large object is likelier."""
        own = self.detections[rows]
        stays = np.sum(np.diff(own["track"]) == 0) / len(own)
        return float(stays**4 * np.median(own["width"] * own["height"]) ** 0.1)

    def solitude(self, rows: np.ndarray) -> float:
        """This is near 0 if something far away nearly always moves alike, as scenery does."""
        detections = self.detections
        rows = rows[(detections["dx"][rows] != 0) | (detections["dy"][rows] != 0)]
        own = np.full(len(self._steps), -1)
        own[self._time[rows]] = rows
        others = np.flatnonzero(own[self._time] >= 0)
        a, b = detections[own[self._time[others]]], detections[others]
        apart = np.maximum(abs(a["x"] - b["x"]), abs(a["y"] - b["y"])) > _APART
        joined = others[apart & (a["dx"] == b["dx"]) & (a["dy"] == b["dy"])]
        return 1 - 0.9 * (len(np.unique(self._time[joined])) / max(len(rows), 1)) ** 2

    def _earnings(self, rows: np.ndarray, odds: np.ndarray, lag: int) -> np.ndarray:
        """Return the credit for each of these detections' moves."""
        causes = self._actions[self._time[rows] - lag, None] % MAX_ACTIONS
        credits: np.ndarray = odds[causes, [0, 1], self._moves[rows]].sum(1) * self._moving[rows]
        return credits

    def _ink_odds(self, rows: np.ndarray, shares: np.ndarray) -> np.ndarray:
        """Compare its inks with its look-alikes'. Inks go together, so each counts for half."""
        rivals = (shares[self.detections["kind"]] > 0.05) & np.isin(self._time, self._time[rows])
        rivals[rows] = False
        own, others = (
            (inks[inks > 0, None] >> np.arange(INK_BITS) & 1).sum(0) / max(len(inks), 1)
            for inks in (self.detections["inks"][rows], self.detections["inks"][rivals])
        )
        odds = np.log((np.array([1 - own, own]) + 0.03) / (np.array([1 - others, others]) + 0.03))
        return np.asarray(odds.T / 2 * (rivals.sum() > KNOWN))

    def model(self, rows: np.ndarray, lag: int, tracked: bool) -> PlayerModel:
        """Return the model of a player that was these detections."""
        model, counts, own = PlayerModel.blank(), self._counts(rows, lag), self.detections[rows]
        usual = (counts.sum(0) + 0.1) / (counts.sum((0, 3))[..., None] + 0.9)
        given = (counts + _PRIOR * usual) / (counts.sum(3, keepdims=True) + _PRIOR)
        model.odds[:] = np.log(given / usual).reshape(model.odds.shape)
        showings = np.unique(self._time * MAX_KINDS + self.detections["kind"])
        times, kinds = divmod(showings, MAX_KINDS)
        shown = np.bincount(kinds, minlength=MAX_KINDS)
        played = np.bincount(own["kind"], minlength=MAX_KINDS)
        beside = np.bincount(kinds[np.isin(times, self._time[rows])], minlength=MAX_KINDS) - played
        model.shares[:] = played / (played + beside + 10)
        if tracked:
            credits = self._earnings(rows, model.odds, lag)
            earned = np.bincount(own["kind"], credits - credits.mean() / 4, MAX_KINDS)
            suspects = (shown > KNOWN) & (beside > _BESIDE * shown) & (earned <= 0)
            for kind in np.flatnonzero(suspects).tolist():
                witnesses = next(self._witnesses(kind))
                if self._earnings(witnesses, model.odds, lag).mean() < credits.mean() / 3:
                    model.shares[kind] = OTHER
            model.inks[:] = self._ink_odds(rows, model.shares)
        model.shares[UNKNOWN] = 0
        centres = _centres(own)
        anchor = np.median(centres, 0)
        kept = self._scrolls and (abs(centres - anchor).max(1) <= PLAY).mean() > 0.6
        rails = np.where((abs(centres - anchor) <= PLAY).mean(0) > 0.7, anchor, -1)
        size = np.median(own["width"]), np.median(own["height"])
        model.traits[:] = lag, *size, *(anchor if kept else (-1, -1)), *rails
        return model

    def follow(self, model: PlayerModel) -> np.ndarray:
        """Return the rows of the detections that this model takes for the player."""
        rows, start = [], 0
        for t, (_, player) in enumerate(followed(model, self._steps, self._actions)):
            if 0 <= player < len(self._steps[t]):
                rows.append(start + player)
            start += len(self._steps[t])
        return np.array(rows, int)
