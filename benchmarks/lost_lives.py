"""How many lost lives are read from the picture, against the emulator's own counter.

python benchmarks/lost_lives.py GAME [GAME ...] [--episodes 8]

Each game is played at random under `dopamine`, with seed 0. An episode is scored with the counter
that the episodes before it have taught, from the fourth on. A last life is left out.
"""

import argparse

import numpy as np

from spriterl.perception.lives.counter import LifeCounter
from spriterl.perception.lives.watch import LifeWatch
from spriterl.run.assembly import build_game
from spriterl.run.config.config import new_config

UNSCORED = 3  # episodes, before which no counter is sought
WITHIN = 10  # decisions


def episode(game, counter, rng):
    """Give the steps at which lives were lost, and those at which the watch said so."""
    game.reset()
    watch, lives, seen, over = LifeWatch(counter, game.shapes["palette"]), [], [], False
    while not over:
        outcome = game.step(int(rng.integers(game.actions)))
        seen += [len(lives)] * watch.lost(game.view("palette"), outcome.reward)
        lives.append(game._ale.lives())
        over = outcome.terminated or outcome.truncated
    if outcome.terminated and (lost := watch.lost_game()):
        counter.add(lost)
    return (
        [step for step in np.flatnonzero(np.diff(lives) < 0) + 1 if lives[step]],
        seen,
        len(lives),
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("games", nargs="+")
    parser.add_argument("--episodes", type=int, default=8)
    arguments, totals = parser.parse_args(), np.zeros(3, int)
    print("game: lives lost, found, and false alarms")
    for name in arguments.games:
        game = build_game(new_config({"game": name, "protocol": "dopamine"}), "fit")
        counter, rng, counts = LifeCounter(), np.random.default_rng(0), np.zeros(3, int)
        played = [episode(game, counter, rng) for _ in range(arguments.episodes)]
        for lost, seen, end in played[UNSCORED:]:
            found = sum(any(abs(step - guess) <= WITHIN for guess in seen) for step in lost)
            early = [guess for guess in seen if guess < end - WITHIN]
            counts += len(lost), found, max(len(early) - found, 0)
        totals += counts
        print(f"{name}:", *counts, flush=True)
    print("all:", *totals)


if __name__ == "__main__":
    main()
