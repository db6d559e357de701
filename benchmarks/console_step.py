"""The speed of a console's step, over that of the same frames in stable-retro alone.

python benchmarks/console_step.py [ID]

It compares CPU times, and ours counts both processes. The three take turns, in short runs.
"""

import sys
import time
from contextlib import closing

import numpy as np
import psutil
import stable_retro

from spriterl.run.assembly import build_game
from spriterl.run.config.config import new_config

ROUNDS, DECISIONS = 10, 150


def cpu_seconds():
    return time.process_time() + sum(sum(c.cpu_times()[:2]) for c in psutil.Process().children())


def main():
    config = new_config({"game": {"name": f"retro:{[*sys.argv, 'Airstriker'][1]}", "noops": 0}})
    env = stable_retro.make(config.game.removeprefix("retro:"), render_mode=None)
    with closing(build_game(config, "bench")) as game, closing(env):
        masks = [
            np.array([button.lower() in name.split("+") for button in env.buttons], np.uint8)
            for name in game.action_names
        ]

        def in_environment(action):
            for _ in range(game.repeat):
                env.step(masks[action])

        def in_emulator(action):
            env.em.set_button_mask(masks[action], 0)
            for _ in range(game.repeat):
                env.em.step()

        ways = {
            "spriterl": (game.reset, game.step),
            "stable-retro's environment": (env.reset, in_environment),
            "its emulator, with no rewards and no picture": (env.reset, in_emulator),
        }
        seconds = dict.fromkeys(ways, 0.0)
        for actions in np.random.default_rng(0).integers(game.actions, size=(ROUNDS, DECISIONS)):
            for name, (reset, step) in ways.items():
                reset()
                began = cpu_seconds()
                for action in actions:
                    step(action)
                seconds[name] += cpu_seconds() - began
    print("| | a decision | spriterl's speed over its |\n|---|--:|--:|")
    for name, took in seconds.items():
        each = 1000 * took / (ROUNDS * DECISIONS)
        print(f"| {name} | {each:.2f} ms | {took / seconds['spriterl']:.2f} |")


if __name__ == "__main__":
    main()
