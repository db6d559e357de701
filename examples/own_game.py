"""A bot for a pygame script, catch.py, which knows nothing of it.

pip install pygame-ce
python examples/own_game.py [FRAMES]
"""

import sys
from pathlib import Path

import spriterl

if __name__ == "__main__":
    game = f"pygame:{Path(__file__).with_name('catch.py')}"
    frames = sys.argv[1] if sys.argv[1:] else "120k"
    run = spriterl.train(game, frames=frames, settings={"game.score": "score"}, out="runs/catch")
    print(f"the last ten episodes: {run.scores[-10:]}")
    print(spriterl.watch(run.out, boxes=True, seconds=10)["out"])
