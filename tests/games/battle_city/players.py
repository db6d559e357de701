"""Scripted players, which see only the true objects.

`python tests/battle_city/players.py` prints the table of kills in docs/battle-city.md.
"""

from collections import deque

import numpy as np

from spriterl.games.battle_city.game import KINDS, BattleCity
from spriterl.games.battle_city.maps import CELLS, MAPS
from spriterl.games.battle_city.rules import CELL, DX, DY, FIRE, MOVE, STAY

RANGE = 3
"""Cells. From further away, an enemy that crosses the lane has often gone when the shot arrives."""
_PLAYERS = [f"player-{facing}" for facing in ("up", "right", "down", "left")]
_ENEMIES = [kind.replace("player", "enemy") for kind in _PLAYERS]


def random_player(game, rng):
    return rng.integers(game.actions)


def sprayer(game, rng):
    return FIRE + rng.integers(4)


def sentry(game, rng):
    """Stands still, and fires at an enemy in its row or column."""
    cells, player = _look(game)
    return (player and _shot(cells, player, CELLS)) or STAY


def hunter(game, rng):
    """Drives to the nearest cell with a shot at an enemy, and shoots its way through brick."""
    cells, player = _look(game)
    if player is None:
        return STAY
    queue, seen = deque([(player, None)]), {player}
    while queue:
        cell, first = queue.popleft()
        if shot := _shot(cells, cell, RANGE):
            return first or shot
        for way in range(4):
            ahead = (cell[0] + DX[way], cell[1] + DY[way])
            inside = 0 <= min(ahead) <= max(ahead) < CELLS
            if inside and ahead not in seen and cells.get(ahead) in (None, "brick"):
                seen.add(ahead)
                queue.append((ahead, first or (FIRE if ahead in cells else MOVE) + way))
    return STAY


def _look(game):
    """What blocks each (column, row), and the player's cell."""
    cells, player = {}, None
    objects = game.view("objects")
    for kind, x, y, width, height in objects[objects[:, 0] >= 0].tolist():
        cell = ((x + width // 2) // CELL, (y + height // 2) // CELL)
        name = KINDS[kind]
        if name in _PLAYERS:
            player = cell
        elif name in _ENEMIES or name in ("brick", "steel", "water"):
            cells[cell] = name
    return cells, player


def _shot(cells, cell, reach):
    """The action that fires at an enemy which is within `reach` or faces along the lane."""
    for way in range(4):
        for distance in range(1, CELLS):
            met = cells.get((cell[0] + distance * DX[way], cell[1] + distance * DY[way]))
            if met in _ENEMIES and (distance <= reach or _ENEMIES.index(met) % 2 == way % 2):
                return FIRE + way
            if met in ("brick", "steel"):
                break
    return None


def kills(player, map, episodes):
    """The enemies destroyed in each episode."""
    game = BattleCity(BattleCity.Settings(map=map), np.random.default_rng(0))
    rng = np.random.default_rng(1)
    counts = np.zeros(episodes)
    for episode in range(episodes):
        game.reset()
        over = False
        while not over:
            reward, _, _, over, _ = game.step(player(game, rng))
            counts[episode] += reward > 0
    return counts


if __name__ == "__main__":
    for number in MAPS:
        results = [kills(p, number, 100) for p in (random_player, sprayer, sentry, hunter)]
        columns = [f"{r.mean():.1f} ± {r.std(ddof=1) / len(r) ** 0.5:.1f}" for r in results]
        ratio = results[-1].mean() / results[0].mean()
        print(f"| {number} | {' | '.join(columns)} | {ratio:.1f} |")
