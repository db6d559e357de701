"""These functions rank an object agent's kinds, and map its moves by each one's offset."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import islice, pairwise
from typing import Any, NamedTuple

import numpy as np

from spriterl.agents.sprite.feature_ids import PLAYER, shared_ids
from spriterl.analysis.explain.decisions import Decision
from spriterl.analysis.film import kind_colour
from spriterl.analysis.gallery import Gallery, kind_name
from spriterl.analysis.reports.html import png
from spriterl.core.interfaces import Actor, Sparse, View
from spriterl.core.seeding import stream
from spriterl.perception.records import read
from spriterl.rl.policy import Sight
from spriterl.run.rollout import Rollout
from spriterl.run.tape import TapedGame

_PAIRS = 3
_EDGES = np.array([-72, -40, -22, -12, -4, 5, 13, 23, 41, 73])  # pixels between a map's cells
_FEWEST = 3  # decisions in a cell
_SIDE_FEWEST = 20  # decisions on each side, for a rule
_TRIED = 3000  # random decisions, to see how each action moves the player
_CLEARLY = 0.15  # of the decisions, by which a rule's move is commoner on its side
_COASTS = 0.8  # of the steps after an idle action
_SIDES = {"above": (1, -1), "below": (1, 1), "left of": (0, -1), "right of": (0, 1)}
_ARROWS = {"": "·", "up": "↑", "down": "↓", "left": "←", "right": "→"}
_ARROWS |= {"up left": "↖", "up right": "↗", "down left": "↙", "down right": "↘"}


class _Moves(NamedTuple):
    """This is what the actions do to the player in random play."""

    words: list[str]  # for each action, such as "up left", since actions' names often mislead
    coasts: bool  # whether the player never rests, as a snake; then an action may leave it going on

    def of(self, step: Decision, following: Decision) -> str:
        if self.coasts and following.player and not following.first:
            return _way(*map(int, np.sign(read(following.record)[1][["dx", "dy"]][0].item())))
        return self.words[step.action]


def kinds_and_pairs(
    game: TapedGame, agent: Any, play: Sequence[Decision], seed: int
) -> dict[str, Any]:
    encoder, gallery = agent.encoder, Gallery()
    for step in play[::4]:
        gallery.add(step.picture(), step.detections[step.detections["missed"] == 0])
    effects = _effects(agent, play[::4])
    records = (read(step.record) for step in play)
    players = Counter(int(objects[0]["kind"]) for head, objects in records if head["players"])
    player = players.most_common(1)[0][0] if players else None
    if player is not None:
        effects[player] += effects.pop(PLAYER, 0)
    top = max(effects.values(), default=0) or 1
    notes = dict.fromkeys(np.flatnonzero(~encoder.kept), "dropped") | {player: "the player"}
    kinds = [
        {
            "kind": kind,
            "name": kind_name(kind),
            "colour": kind_colour(kind),
            "examples": png(gallery.strip(kind)),
            "relevance": effects[kind] / top,
            "note": notes.get(kind, ""),
        }
        for kind in sorted(gallery.counts, key=lambda kind: -effects[kind])
    ]
    if not players:
        return {"kinds": kinds, "pairs": []}
    moves = _moves(game, encoder, seed, min(_TRIED, len(play)))
    pairs = (_pair(row, play, game.action_names, moves) for row in kinds if not row["note"])
    return {"kinds": kinds, "pairs": [pair for pair in pairs if pair][:_PAIRS]}


def _effects(agent: Any, play: Sequence[Decision]) -> dict[int, float]:
    """Measure how far the actions' advantages move without a kind's features and their copies."""
    effects: dict[int, float] = defaultdict(float)
    for step in play:
        ids = agent.encoder.features([step.record]).ids
        owners, values = agent.encoder.kinds_of(ids), agent.learner.values(Sparse(ids))
        for kind in np.unique(owners[owners <= PLAYER]).tolist():
            own = (owners == kind).any(1)
            others = ids[~own & ~np.isin(ids, shared_ids(ids[own]))]
            change = values - agent.learner.values(Sparse(others))
            effects[kind] += float(abs(change - change.mean()).mean())
    return effects


class _Twice(Actor):
    """It takes each random action twice, so that the second step shows that action alone."""

    looks = False

    def __init__(self, actions: int, rng: np.random.Generator, view: View) -> None:
        self._actions, self._rng, self.view = actions, rng, view
        self.taken = self.action = 0

    def act(self, view: np.ndarray, reward: float) -> int:
        if self.taken % 2 == 0:
            self.action = int(self._rng.integers(self._actions))
        self.taken += 1
        return self.action


def _moves(game: TapedGame, encoder: Any, seed: int, tried: int) -> _Moves:
    actor = _Twice(game.actions, stream(seed, "explain/actions"), encoder.view)
    sight = Sight(encoder.fork())
    seen: list[list[tuple[int, int]]] = [[] for _ in range(game.actions)]
    for _ in range(tried):  # a crash only ends an episode, since the agent's own play came through
        sight.reset()
        with Rollout(game, actor) as rollout:
            for _ in islice(rollout, 1, 1 + tried - actor.taken):
                sight.note_action(actor.action)
                sight.see(game.view(encoder.view))
                head, objects = read(sight.records[-1])
                if actor.taken % 2 == 0 and head["players"]:
                    seen[actor.action].append(objects[["dx", "dy"]][0].item())
        if actor.taken == tried:
            break
    means = np.array([np.mean(moves, 0) if moves else (0, 0) for moves in seen])
    drift = means.mean(0)
    means -= drift
    least = max(0.45 * abs(means).max(), 0.2)
    words = [_way(x, y) for x, y in np.sign(means).astype(int) * (abs(means) > least)]
    idle = [move for word, moves in zip(words, seen, strict=True) if not word for move in moves]
    going = sum(abs(move - drift).max() > least for move in idle)
    return _Moves(words, bool(going > _COASTS * len(idle)))


def _way(x: int, y: int) -> str:
    return f"{('', 'down', 'up')[y]} {('', 'right', 'left')[x]}".strip()


def _pair(
    kind: dict[str, Any], play: Sequence[Decision], names: Sequence[str], moves: _Moves
) -> dict[str, Any] | None:
    """Map the actions taken, by the offset of the kind's nearest object from the player."""
    rows, doings = [], []
    for step, following in pairwise(play):
        head, objects = read(step.record)
        others = objects[1:]
        found = others[(others["kind"] == kind["kind"]) & (others["fixed"] == 0)]
        if head["players"] and len(found):
            rows.append([*(found[0][axis] - objects[0][axis] for axis in "xy"), step.action])
            doings.append(moves.of(step, following))
    if len(rows) < max(len(play) / 50, 1):
        return None
    table = np.array(rows)
    cells, actions = np.digitize(table[:, :2], _EDGES), table[:, 2]
    labels = np.array(doings) if any(moves.words) else np.array(names)[actions]
    steps = range(len(_EDGES) + 1)
    grid = [[_cell((cells == (x, y)).all(1), actions, labels, names) for x in steps] for y in steps]
    return kind | {"grid": grid, "rules": _rules(table, labels), "edges": _EDGES.tolist()}


def _cell(
    here: np.ndarray, actions: np.ndarray, labels: np.ndarray, names: Sequence[str]
) -> dict[str, Any] | None:
    """The arrays have an entry for each decision."""
    total = here.sum()
    if total < _FEWEST:
        return None
    label, count = Counter(labels[here].tolist()).most_common(1)[0]
    usual = int(np.bincount(actions[here & (labels == label)]).argmax())
    return {
        "sign": _ARROWS.get(label, str(usual)),
        "colour": kind_colour(sorted(set(labels.tolist())).index(label) + 1 if label else 0),
        "share": count / total,
        "tip": f"{_doing(label)} in {count} of {total} decisions, mostly by {names[usual]}",
    }


def _rules(table: np.ndarray, labels: np.ndarray) -> list[dict[str, Any]]:
    """Find, for each side, the move that is much likelier with the object there than opposite."""
    rules = []
    for side, (axis, sign) in _SIDES.items():
        near = abs(table[:, :2]).max(1) < _EDGES[-2]
        if min((near & (s * table[:, axis] > 4)).sum() for s in (1, -1)) < _SIDE_FEWEST:
            near[:] = True  # a good player lines up from afar
        here, opposite = (labels[near & (s * table[:, axis] > 4)] for s in (sign, -sign))
        if min(len(here), len(opposite)) < _SIDE_FEWEST:
            continue
        arrows = set(labels.tolist()) <= _ARROWS.keys()
        words = ("up", "down", "left", "right") if arrows else sorted(set(labels.tolist()))
        shares = {word: (_share(word, here), _share(word, opposite)) for word in words}
        word, (share, other) = max(shares.items(), key=lambda item: item[1][0] - item[1][1])
        if share > other + _CLEARLY:
            rules.append({"side": side, "doing": _doing(word), "share": share, "other": other})
    return rules


def _share(word: str, labels: np.ndarray) -> float:
    return float(np.mean([word in label.split() or word == label for label in labels]))


def _doing(label: str) -> str:
    if not label:
        return "stay"
    return f"go {label}" if label in _ARROWS else label
