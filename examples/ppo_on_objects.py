"""Stable-Baselines3's PPO on the objects of Pong.

pip install stable-baselines3
python examples/ppo_on_objects.py [STEPS]
"""

import sys

import gymnasium
from stable_baselines3 import PPO

import spriterl

game = gymnasium.make("ale_py:ALE/Pong-v5", frameskip=5)
env = spriterl.wrappers.ObjectList(game, max_objects=4)
model = PPO("MlpPolicy", env, n_steps=1024, seed=0, device="cpu", verbose=1)
model.learn(int(sys.argv[1]) if sys.argv[1:] else 500_000)
model.save("ppo-pong")
env.finder.save("ppo-pong.finder")  # ObjectList(game, finder="ppo-pong.finder") has the same kinds
