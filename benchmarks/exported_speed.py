"""An exported bot's CPU time for a decision on a Surface, beside that of drawing the frame.

python exported_speed.py FILE, with a bot of examples/rival.py. The example itself is played.
"""

import os
import runpy
import sys
from pathlib import Path
from time import thread_time
from unittest import mock

import numpy as np
import pygame

import spriterl

if __name__ == "__main__":
    os.environ["SDL_VIDEODRIVER"] = "dummy"
    began = thread_time()
    bot = spriterl.load(sys.argv[1])
    print(f"load {thread_time() - began:.2f} s")
    keys, marks = bot.keys, []

    def timed(screen: pygame.Surface) -> object:
        before, held = thread_time(), keys(screen)
        marks.extend((before, thread_time()))
        return held

    with (
        mock.patch.object(bot, "keys", timed),
        mock.patch("spriterl.load", return_value=bot),
        mock.patch("pygame.time.Clock"),
    ):
        runpy.run_path(str(Path(__file__).parents[1] / "examples" / "rival.py"))
    spans = 1000 * np.diff(marks)
    calls, frame = spans[::2], np.median(spans[1::2])
    decided, held = calls[:: bot.repeat], np.delete(calls, np.s_[:: bot.repeat])
    median, high, most = np.percentile(decided, (50, 99, 100))
    print(f"a decision: median {median:.3f} ms, 99% {high:.3f} ms, most {most:.3f} ms")
    print(f"a call between decisions: {np.median(held):.3f} ms")
    print(f"the game's own frame: {frame:.3f} ms; a decision takes {median / frame:.2f} of those")
