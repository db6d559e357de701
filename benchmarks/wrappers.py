"""The speed of each wrapper over that of the bare Atari game, in CPU time and in turns."""

from statistics import median
from time import process_time

import gymnasium
import numpy as np

from spriterl.wrappers import ObjectGrid, ObjectList, SparseFeatures

GAMES = ("Asterix", "BeamRider", "Freeway", "Seaquest", "SpaceInvaders")
TURNS, STEPS = 40, 25


def seconds(env: gymnasium.Env, actions: np.ndarray) -> float:
    began = process_time()
    for action in actions:
        if any(env.step(action)[2:4]):
            env.reset()
    return process_time() - began


def ratio(wrapper: type, game: str) -> float:
    bare, inner = (gymnasium.make(f"ale_py:ALE/{game}-v5", frameskip=5) for _ in range(2))
    envs = bare, wrapper(inner, fit_steps=1000)
    for env in envs:
        env.reset(seed=1)
    turns = np.random.default_rng(0).integers(bare.action_space.n, size=(1 + TURNS, STEPS))
    times = np.array([[seconds(env, actions) for env in envs] for actions in turns])[1:].sum(0)
    return times[0] / times[1]


if __name__ == "__main__":
    print("wrapper", *GAMES, "median")
    for wrapper in (ObjectList, ObjectGrid, SparseFeatures):
        ratios = [ratio(wrapper, game) for game in GAMES]
        print(wrapper.__name__, *(f"{r:.2f}" for r in [*ratios, median(ratios)]))
