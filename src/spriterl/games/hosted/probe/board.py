"""A game of the mouse may be played on a board. Its tiles are then the mouse's places."""

import random
from collections.abc import Sequence

import numpy as np

from spriterl.core.lattice import Lattice, find_lattice, tile_looks
from spriterl.core.lens import Lens
from spriterl.games.gymnasium.actions import MAX_ACTIONS
from spriterl.games.hosted import gestures, keys
from spriterl.games.hosted.probe.trials import Move, Trials

_DEALS = 4  # seeds, since a new game shows more of a board than random moves do
_FIRST_MOVES = 12  # in each deal
_MOVES = 100  # of each gesture. About one swap in twelve makes a match.
_SETTLING = 30  # frames
_MUCH_MORE = 3  # times the tiles that taps change, which a longer gesture must change


def choose_board(trials: Trials) -> tuple[list[str], str] | None:
    """Give the gestures that play the board, and game.mouse, if the game has a board."""
    assert trials.settings.size
    size = keys.sides(trials.settings.size)
    lens, pictures = Lens((*size[::-1], 3), "skip"), []
    for seed in (*range(1, _DEALS), 0):
        trials.seed = seed
        moves = _random_moves(trials, ["tap", "drag-right"], "16x16", _FIRST_MOVES)
        plan = [move._replace(ask="picture") for move in (Move(), *moves)]
        pictures += [lens.picture(seen.answer).copy() for seen in trials.play(plan)]
    if len(pictures) < 2 or not (lattice := find_lattice(pictures)):
        return None
    left, top, pitch = (length * lens.scale for length in lattice[:3])
    area = left, top, pitch * lattice.columns, pitch * lattice.rows
    grid = f"{lattice.columns}x{lattice.rows}@" + ",".join(f"{length:.0f}" for length in area)
    tiles = lattice.columns * lattice.rows
    ways = [*keys.WAYS] if len(keys.WAYS) * tiles < MAX_ACTIONS else ["right", "down"]
    choices = [["tap"], *([f"{kind}-{way}" for way in ways] for kind in ("drag", "swap"))]
    choices = [verbs for verbs in choices if len(verbs) * tiles < MAX_ACTIONS - 64]
    changed = [_tiles_changed(trials, verbs, grid, lens, lattice) for verbs in choices]
    if not any(changed):
        return None
    verbs = choices[np.argmax([_MUCH_MORE * changed[0], *changed[1:]])]
    return [f"{keys.EVERY_PLACE}+{verb}" for verb in verbs], grid


def _random_moves(trials: Trials, verbs: Sequence[str], grid: str, count: int) -> list[Move]:
    assert trials.settings.size
    size, rng = keys.sides(trials.settings.size), random.Random(trials.seed)
    chosen = [keys.Held([keys.EVERY_PLACE, verb]) for verb in verbs]
    actions = keys.actions(chosen, keys.grid(grid, size), size)[1:]
    return [Move(keys.spelt(rng.choice(actions)), 2 * gestures.FRAMES) for _ in range(count)]


def _tiles_changed(
    trials: Trials, verbs: Sequence[str], grid: str, lens: Lens, lattice: Lattice
) -> int:
    """Count the tiles that such moves change for good. One that ends the game changes them all."""
    look = Move(frames=_SETTLING, ask="picture")
    trial = trials.play([look, *_random_moves(trials, verbs, grid, _MOVES), look])
    if len(trial) < _MOVES + 2:
        return lattice.columns * lattice.rows
    first, last = (tile_looks(lens.picture(trial[n].answer), lattice) for n in (0, -1))
    return int((abs(first.astype(int) - last).max(1) > lattice.tolerance).sum())
