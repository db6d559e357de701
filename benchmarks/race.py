"""`sprite` and Stable-Baselines3's PPO each get the same minutes on all cores, one after the other.

pip install stable-baselines3 opencv-python-headless
python benchmarks/race.py [GAME ...] [--minutes 2] [--seed 100]

Both play under `dopamine`. PPO has RL Zoo's settings for Atari, with the step size and the clip
range at which its schedules start. The clock covers all but the imports: loading, and `sprite`'s
fitting too. A row of docs/results/race.csv has the mean of the latest training episodes by then.
"""

import argparse
import csv
from pathlib import Path
from statistics import fmean
from tempfile import TemporaryDirectory
from time import perf_counter
from typing import NamedTuple

import gymnasium
import numpy as np
from gymnasium.wrappers import AtariPreprocessing, ClipReward, FrameStackObservation
from stable_baselines3 import PPO
from stable_baselines3.common.monitor import Monitor
from stable_baselines3.common.vec_env import DummyVecEnv

import spriterl
from spriterl.analysis.reports.game_sets import ATARI_5

ROWS = Path(__file__).parents[1] / "docs" / "results" / "race.csv"
COLUMNS = ("game", "agent", "seed", "minutes", "frames", "score")
ZOO = {"n_steps": 128, "n_epochs": 4, "batch_size": 256, "ent_coef": 0.01, "clip_range": 0.1}
COPIES, REPEAT = 8, 4
LATEST = 16  # episodes
EVERY = 0.25  # minutes


class Episode(NamedTuple):
    seconds: float
    frames: int
    """These are all that training has played by its end."""
    score: float


def sprite(game, minutes, seed):
    """The log's seconds are of training, so all the rest of the run is counted before them."""
    with TemporaryDirectory() as folder:
        began, out = perf_counter(), Path(folder, "run")
        spriterl.train(game, protocol="dopamine", minutes=minutes, seed=seed, out=out)
        took = perf_counter() - began
        with (out / "episodes.csv").open(encoding="utf-8") as file:
            rows = list(csv.DictReader(file))
    before = took - float(rows[-1]["seconds"])
    return [
        Episode(before + float(row["seconds"]), int(row["frames"]), float(row["score"]))
        for row in rows
    ]


def atari(game):
    name = f"ale_py:ALE/{game.title().replace('_', '')}-v5"
    env = AtariPreprocessing(gymnasium.make(name, frameskip=1), noop_max=0, frame_skip=REPEAT)
    return FrameStackObservation(ClipReward(Monitor(env), -1, 1), 4)


def ppo(game, minutes, seed):
    began, episodes = perf_counter(), []
    games = DummyVecEnv([lambda: atari(game)] * COPIES)
    model = PPO("CnnPolicy", games, learning_rate=2.5e-4, seed=seed, device="cpu", **ZOO)

    def goes_on(variables, _):
        seconds, frames = perf_counter() - began, REPEAT * model.num_timesteps
        ended = (info["episode"] for info in variables["infos"] if "episode" in info)
        episodes.extend(Episode(seconds, frames, one["r"]) for one in ended)
        return seconds < 60 * minutes

    model.learn(10**9, goes_on)
    return episodes


def curve(episodes, minutes):
    for minute in np.arange(EVERY, minutes + EVERY / 2, EVERY).tolist():
        if done := [one for one in episodes if one.seconds <= 60 * minute]:
            yield minute, done[-1].frames, round(fmean(one.score for one in done[-LATEST:]), 2)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("games", nargs="*", default=list(ATARI_5))
    parser.add_argument("--minutes", type=float, default=2)
    parser.add_argument("--seed", type=int, default=100)
    options = parser.parse_args()
    with ROWS.open("w", newline="", encoding="utf-8", buffering=1) as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(COLUMNS)
        for game in options.games:
            for name, agent in (("sprite", sprite), ("PPO", ppo)):
                episodes = agent(game, options.minutes, options.seed)
                for point in curve(episodes, options.minutes):
                    writer.writerow((game, name, options.seed, *point))


if __name__ == "__main__":
    main()
