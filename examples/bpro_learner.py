"""B-PRO features in a learner of your own: linear Q-learning.

python examples/bpro_learner.py [EPISODES]
"""

import sys

import gymnasium
import numpy as np

import spriterl

ALPHA, GAMMA, EPSILON = 0.5, 0.99, 0.05

game = gymnasium.make("ale_py:ALE/Asterix-v5", frameskip=5)
env = spriterl.wrappers.SparseFeatures(game, "bpro")
weights = np.zeros((env.encoder.size, env.action_space.n), np.float32)  # unused pages cost nothing
rng = np.random.default_rng(0)

for episode in range(int(sys.argv[1]) if sys.argv[1:] else 200):
    observation, _ = env.reset(seed=episode)
    features, score, over = observation[observation >= 0], 0.0, False
    while not over:
        values = weights[features].sum(0)
        best = np.flatnonzero(values == values.max())
        action = rng.integers(len(values)) if rng.random() < EPSILON else rng.choice(best)
        observation, reward, terminated, truncated, _ = env.step(action)
        following = observation[observation >= 0]
        target = reward + GAMMA * weights[following].sum(0).max() * (not terminated)
        weights[features, action] += ALPHA * (target - values[action]) / max(len(features), 1)
        features, score, over = following, score + reward, terminated or truncated
    print(f"episode {episode + 1}: {score:g}")
