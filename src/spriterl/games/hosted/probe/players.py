"""One player's keys are told from the other's, by where in the picture they act."""

import re
from itertools import product
from typing import NamedTuple

import numpy as np

from spriterl.games.hosted.layouts import layout_mates
from spriterl.games.hosted.probe.keyboard import Keyboard
from spriterl.games.hosted.probe.trials import Move, Plan, Trials

_MARGIN = 0.04  # of the picture's side, within which two keys act on the same thing
_FIRST_PATH = re.compile(r"""[\w$][\w$.'"\[\]]*+(?!\([^)])|$""")  # and not a function around it
_COMMON_WORDS = {"self", "game", "player", "score", "points", "x", "y", "rect"}


class _Box(NamedTuple):
    """Its sides are shares of the picture's."""

    left: float
    top: float
    right: float
    bottom: float

    def gap(self, other: "_Box") -> float:
        across = max(self.left - other.right, other.left - self.right)
        return max(across, self.top - other.bottom, other.top - self.bottom)


def keep_one_player(trials: Trials, keyboard: Keyboard) -> None:
    """Leave out the keys of all players but the one whose score it is."""
    if len(keyboard.playing) < 4:
        return
    for state in keyboard.states:
        if len(boxes := _boxes(trials, keyboard.playing, state)) >= 4:
            break
    players = [group for group in _groups(boxes) if len([*filter(_may_move, group)]) > 1]
    if len(players) < 2:
        return
    for key in boxes.keys() - {key for player in players for key in player}:
        min(players, key=lambda keys: min(boxes[key].gap(boxes[k]) for k in keys)).append(key)
    players.sort(key=lambda keys: boxes[keys[0]])
    ties = [_ties_to_score(trials, player, state) for player in players]
    chosen = players[ties.index(max(ties))]
    mates = layout_mates(chosen) - boxes.keys()  # which did nothing in that state
    others = [key for key in keyboard.playing if key not in chosen and key not in mates]
    keyboard.playing = [key for key in keyboard.playing if key not in others]
    keyboard.left_out |= dict.fromkeys(others, "another player's")
    if ties.count(max(ties)) > 1:
        trials.advice.append(
            f"The game seems to have two players, and the bot got {', '.join(keyboard.playing)}. "
            f"If game.score is the other player's, use --set game.keys={','.join(others)}"
        )


def _may_move(key: str) -> bool:
    """Digits choose weapons and the like, which show in a corner of their own."""
    return not key.isdecimal()


def _boxes(trials: Trials, keys: list[str], state: Plan) -> dict[str, _Box]:
    """Find where the picture first differs when each key is held."""
    boxes: dict[str, _Box] = {}
    for decisions, key in product((1, 4), keys):
        move = Move(key, decisions * trials.repeat + 1, ask="picture")
        if key not in boxes and (held := trials.play([move], state)):
            idle = trials.play([move._replace(action="")], state)
            if idle and held[0].picture != idle[0].picture:
                boxes[key] = _around((held[0].answer != idle[0].answer).any(axis=2))
    return boxes


def _around(mask: np.ndarray) -> _Box:
    left, right = np.flatnonzero(mask.any(axis=0))[[0, -1]] / mask.shape[1]
    top, bottom = np.flatnonzero(mask.any(axis=1))[[0, -1]] / mask.shape[0]
    return _Box(left, top, right, bottom)


def _groups(boxes: dict[str, _Box]) -> list[list[str]]:
    groups: list[list[str]] = []
    for key, box in boxes.items():
        near = [group for group in groups if any(box.gap(boxes[k]) < _MARGIN for k in group)]
        groups = [group for group in groups if group not in near]
        groups.append([*(k for group in near for k in group), key])
    return groups


def _ties_to_score(trials: Trials, keys: list[str], state: Plan) -> int:
    """Count the words that the score shares with what these keys change, as in `left_paddle.y`."""
    if not trials.settings.counted:
        return 0
    frames = 2 * trials.repeat
    plays = [trials.play([Move(key, frames, ask="values")], state) for key in ("", *keys[:2])]
    idle, *moved = [play[0].answer for play in plays if play] or [{}]
    changed = {path for values in moved for path in values if values[path] != idle.get(path)}
    wanted = _words(_FIRST_PATH.findall(trials.settings.counted)[0])
    return max((len(wanted & _words(path)) for path in changed), default=0)


def _words(path: str) -> set[str]:
    return {word.lower() for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+|\d+", path)} - _COMMON_WORDS
