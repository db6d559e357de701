"""A training step of each deep agent, sparse and by PyTorch's layers, in CPU time and in turns."""

import sys
from collections.abc import Iterator
from itertools import islice
from time import process_time
from unittest.mock import patch

import torch

from spriterl.agents.deep.q_network import TorchBackend
from spriterl.run.assembly import build_agent, build_game
from spriterl.run.calibration import fit
from spriterl.run.config.config import new_config
from spriterl.run.rollout import episode

TURNS, STEPS = 5, 100


def steps(name: str) -> Iterator[object]:
    game = "breakout" if name == "dqn" else "battle-city"
    short = {"encoder.fit_updates": 200} if name in ("aod", "image-ae") else {}
    config = new_config({"game": game, "agent": name, "agent.learn_after": STEPS // 2}, short)
    agent = build_agent(config, game := build_game(config, "train"))
    fit(config, agent, False)
    while True:
        yield from episode(game, agent)


def seconds(run: Iterator[object]) -> float:
    began = process_time()
    list(islice(run, STEPS))
    return process_time() - began


if __name__ == "__main__":
    print("agent, sparse ms, PyTorch ms, ratio")
    for name in sys.argv[1:] or ("opt", "aod", "image", "image-ae", "dqn"):
        seconds(sparse := steps(name))
        with patch(
            "spriterl.agents.deep.deep_q.SparseBackend", lambda n: TorchBackend(n, torch.float32)
        ):
            seconds(dense := steps(name))
        turns = [(seconds(sparse), seconds(dense)) for _ in range(TURNS)]
        ours, theirs = (1000 * sum(times) / TURNS / STEPS for times in zip(*turns, strict=True))
        print(name, f"{ours:.2f} {theirs:.2f} {ours / theirs:.2f}")
