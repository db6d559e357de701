"""Stable-Baselines3's PPO from pixels, under `ale2018`: what a user would otherwise run.

    python benchmarks/ppo.py GAME --minutes 10    the score after that time, on all cores
    python benchmarks/ppo.py GAME --frames N --threads 1

Its settings are RL Baselines3 Zoo's for Atari, but with a constant step size and clip range, so
that a run does not depend on its budget. It prints a JSON line after each update.
"""

import argparse
import json
import math
from functools import partial
from statistics import fmean
from time import perf_counter

import gymnasium
import numpy as np
import torch
from PIL import Image
from stable_baselines3 import PPO
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.monitor import Monitor
from stable_baselines3.common.vec_env import DummyVecEnv, SubprocVecEnv, VecFrameStack

COPIES, REPEAT, SIDE = 8, 5, 84


def shrunk(screen: np.ndarray) -> np.ndarray:
    return np.asarray(Image.fromarray(screen).resize((SIDE, SIDE), Image.Resampling.BOX))[..., None]


def make(game: str) -> gymnasium.Env:
    env = gymnasium.make(
        f"ale_py:ALE/{game.title().replace('_', '')}-v5",
        obs_type="grayscale",
        frameskip=REPEAT,
        full_action_space=True,
        max_num_frames_per_episode=18_000,
    )
    space = gymnasium.spaces.Box(0, 255, (SIDE, SIDE, 1), np.uint8)
    env = gymnasium.wrappers.TransformObservation(Monitor(env), shrunk, space)
    return gymnasium.wrappers.TransformReward(env, np.sign)


class Clock(BaseCallback):
    """The score is the mean of the last 100 training episodes, as ours is."""

    def __init__(self, seconds: float) -> None:
        super().__init__()
        self.began, self.seconds = perf_counter(), seconds

    def _on_step(self) -> bool:
        return perf_counter() - self.began < self.seconds

    def _on_rollout_start(self) -> None:
        scores = [episode["r"] for episode in self.model.ep_info_buffer]
        line = {
            "seconds": round(perf_counter() - self.began, 1),
            "frames": self.model.num_timesteps * REPEAT,
            "score": fmean(scores) if scores else None,
        }
        print(json.dumps(line), flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("game")
    parser.add_argument("--minutes", type=float, default=math.inf)
    parser.add_argument("--frames", type=int, default=10**9)
    parser.add_argument("--threads", type=int, default=torch.get_num_threads())
    parser.add_argument("--seed", type=int, default=100)
    given = parser.parse_args()
    torch.set_num_threads(given.threads)
    side_by_side = SubprocVecEnv if given.threads > 1 else DummyVecEnv
    envs = VecFrameStack(side_by_side([partial(make, given.game)] * COPIES), 4)
    zoo = {"n_steps": 128, "batch_size": 256, "n_epochs": 4, "clip_range": 0.1, "ent_coef": 0.01}
    model = PPO("CnnPolicy", envs, 2.5e-4, seed=given.seed, device="cpu", **zoo)
    model.learn(given.frames // REPEAT, Clock(60 * given.minutes))
