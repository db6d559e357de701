"""What a step of a pygame script costs, against the same frames with nothing around them.

python benchmarks/pygame_step.py [FILE.py SCORE]

Both figures are CPU time, of both processes where there are two, so it needs Linux. The script
alone runs with no keys, and with a clock that does not wait.
"""

import os
import runpy
import statistics
import sys
import time
from contextlib import suppress
from pathlib import Path

os.environ.update(SDL_VIDEODRIVER="dummy", SDL_AUDIODRIVER="dummy")

import pygame

from spriterl.run.assembly import build_game
from spriterl.run.config.config import new_config

FRAMES, ROUNDS = 600, 7
EXAMPLE = Path(__file__).parents[1] / "examples" / "catch.py"


class NoWait:
    def tick(self, rate=0):
        return 17


def alone(script):
    """CPU seconds a frame."""
    times, flip = [], pygame.display.flip

    def timed_flip(*areas):
        flip()
        times.append(time.thread_time())
        if len(times) > FRAMES:
            raise SystemExit

    real = flip, pygame.display.update, pygame.time.Clock
    pygame.display.flip, pygame.display.update, pygame.time.Clock = timed_flip, timed_flip, NoWait
    with suppress(SystemExit):
        runpy.run_path(str(script), run_name="__main__")
    pygame.display.flip, pygame.display.update, pygame.time.Clock = real
    return (times[-1] - times[0]) / (len(times) - 1)


def spent(game):
    child = (~game._process._child.pid << 3) | 2  # the id of another process's CPU clock
    return time.thread_time() + time.clock_gettime(child)


def stepped(game):
    """CPU seconds a frame, and those of a reset."""
    before = spent(game)
    game.reset()
    began, frames, ended = spent(game), 0, False
    while frames < FRAMES and not ended:
        _, more, ended, *_ = game.step(0)
        game.view("rgb")
        frames += more
    return (spent(game) - began) / frames, began - before


script, score = sys.argv[1:] or (EXAMPLE, "score")
for repeat in (4, 1):
    settings = {"name": f"pygame:{script}", "score": score, "repeat": repeat, "still_seconds": 0}
    game = build_game(new_config({"game": settings}), "bench")
    game.reset()
    rounds = [(alone(script), *stepped(game)) for _ in range(ROUNDS)]
    own, ours, reset = (1000 * statistics.median(column) for column in zip(*rounds, strict=True))
    ratio = statistics.median(ours / own for own, ours, _ in rounds)
    print(
        f"repeat {repeat}: {own:.3f} ms a frame alone, {ours:.3f} stepped, ratio {ratio:.2f}; "
        f"{reset:.0f} ms a reset"
    )
    game.close()
