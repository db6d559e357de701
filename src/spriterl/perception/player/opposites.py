"""Opposite actions are mirror images. They are told by how they moved the player in random play.

A puzzle has no player, so there it is how they moved the picture's light.
"""

from collections.abc import Sequence

import numpy as np

from spriterl.perception.player.player_tracker import PlayerModel, followed

MOST_ACTIONS = 255  # with more, none has an opposite
_WINDOWS = ((0, 1), (0, 2), (1, 2), (1, 4))  # decisions after an action, in which it may tell
_WORDS = (("left", "right"), ("up", "down"))
_SURE = 5.0  # standard deviations above chance, of all actions' pushes together
_BOTH_WAYS = 3.0  # standard errors, of the strongest push each way
_WEAKEST = 0.35  # of the strongest push
_ORDER = 0.3  # the cost of pairing actions out of their order, against that of unlike pushes
_STRIDE = 4  # pixels between those whose light counts


def no_opposites() -> np.ndarray:
    """Return (2, MOST_ACTIONS): each action's image in a mirror across, and in one down."""
    return np.tile(np.arange(MOST_ACTIONS), (2, 1))


def velocities(model: PlayerModel, steps: Sequence[np.ndarray], actions: np.ndarray) -> np.ndarray:
    """Return (steps, 2) velocities, with NaN where there is no player or no last action.

    A player that jumps has none either: its actions are places, whose images pushes do not show.
    """
    moves = np.full((len(steps), 2), np.nan)
    if model.jumps.item():
        return moves
    for t, (detections, player) in enumerate(followed(model, steps, actions)):
        if player >= 0 and actions[t] >= 0:
            moves[t] = detections[player]["dx"], detections[player]["dy"]
    return moves


def centre_of_light(picture: np.ndarray) -> tuple[float, float]:
    """Return the mean place of an RGB picture's brightness, across and down, in pixels."""
    light = picture[::_STRIDE, ::_STRIDE].sum(2) + 1
    across, down = (
        np.average(np.arange(len(sums)), weights=sums) for sums in map(light.sum, (0, 1))
    )
    return _STRIDE * float(across), _STRIDE * float(down)


def find_opposites(moves: np.ndarray, actions: np.ndarray, names: Sequence[str]) -> np.ndarray:
    """`actions[t]` came just before `moves[t]`. The two mirrors always commute."""
    opposites = no_opposites()
    if not 0 < actions.max(initial=0) < MOST_ACTIONS:
        return opposites
    pushes = np.array([_pushes(moves[:, axis], actions) for axis in (0, 1)])
    for images, push, other in zip(opposites, pushes, pushes[::-1], strict=True):
        back, forth = _pairs(push, other)
        images[back], images[forth] = forth, back
        _follow_names(images, names)
    across, down = opposites
    jumps = (down != no_opposites()[1]).sum() == pushes.shape[1]  # all rise or else fall
    if jumps or (across[down] != down[across]).any():
        opposites[1] = no_opposites()[1]
    return opposites


def _pushes(moves: np.ndarray, actions: np.ndarray) -> np.ndarray:
    """Rate each action's push on one axis from −1 to 1, or all 0 unless pushes go both ways."""
    speeds = abs(moves[abs(moves) > 0])
    limit = np.percentile(speeds, 90) if len(speeds) else 0
    moves, count = moves.clip(-limit, limit), actions.max() + 1
    tries = [_scores(moves, actions, count, *window) for window in _WINDOWS]
    scores = max(tries, key=lambda z: z @ z)
    excess = (scores @ scores - count) / np.sqrt(2 * count)
    if excess < _SURE or min(scores.max(), -scores.min()) < _BOTH_WAYS:
        return np.zeros(count)
    return np.where(scores > 0, scores / scores.max(), scores / -scores.min())


def _scores(moves: np.ndarray, actions: np.ndarray, count: int, first: int, end: int) -> np.ndarray:
    """Return what each action adds to the moves so long after it, in standard errors."""
    times = np.arange(1, len(moves) - end)
    before, after = moves[times - 1], moves[times[:, None] + np.arange(first, end)].sum(1)
    known = np.isfinite(before + after) & (actions[times] >= 0)
    before, after, actions = before[known], after[known], actions[times[known]]
    if not after.any():
        return np.zeros(count)
    after = after - before * (before @ after) / max(before @ before, 1)
    tries = np.maximum(np.bincount(actions, minlength=count), 1)
    means = np.bincount(actions, after - after.mean(), count) / tries
    return np.asarray((means - np.median(means)) * np.sqrt(tries) / max(after.std(), 1e-6))


def _pairs(push: np.ndarray, other: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the actions that push back and forth on one axis, and alike on the other."""
    from scipy.optimize import linear_sum_assignment

    count = (np.count_nonzero(abs(push) > _WEAKEST) + 1) // 2
    count = min(count, *(np.count_nonzero(side * push > _WEAKEST / 3) for side in (-1, 1)))
    back, forth = (np.sort(np.argsort(side * push)[:count]) for side in (1, -1))
    disorder = abs(np.subtract.outer(range(count), range(count)))
    cost = np.subtract.outer(other[back], other[forth]) ** 2 + _ORDER * disorder
    forth = forth[linear_sum_assignment(cost)[1]]
    alike = abs(other[back] - other[forth]) < 1
    return back[alike], forth[alike]


def _follow_names(images: np.ndarray, names: Sequence[str]) -> None:
    """Where `left` mirrors `right`, `fire-left` mirrors `fire-right`, though neither moves."""
    numbers = {name.lower(): number for number, name in enumerate(names[:MOST_ACTIONS])}
    for word, opposite in _WORDS:
        flipped = {n: name.replace(word, opposite) for name, n in numbers.items() if word in name}
        pairs = [(n, numbers[name]) for n, name in flipped.items() if name in numbers]
        if any(images[one] == other for one, other in pairs):
            for one, other in pairs:
                if images[one] == one and images[other] == other:
                    images[one], images[other] = other, one
