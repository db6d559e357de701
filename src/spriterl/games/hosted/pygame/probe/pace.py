"""Where a script's frames end, their rate and their size."""

import statistics
from itertools import pairwise

from spriterl.core.errors import SpriterlError
from spriterl.games.hosted.keys import sides
from spriterl.games.hosted.pygame.messages import MOST_FLIPS
from spriterl.games.hosted.pygame.probe.trials import Trials, observed

_DECISIONS = 15  # a second
_EXTRA_FLIPS = 0.3  # of all flips: with more, a frame may have several


def find_pace(trials: Trials) -> None:
    given, plan = trials.given, trials.random_plan(120)
    trials.choose(fps=given.fps, frame_end=given.frame_end or "flip", size=given.size, held_for=1)
    steps = trials.play(plan)
    if not steps:
        assert trials.crash
        raise SpriterlError(f"{trials.script.name} failed at its start: {trials.crash.line()}")
    if not given.frame_end and steps[-1].facts.extra_flips > _EXTRA_FLIPS * steps[-1].facts.flips:
        ticked = trials.play(plan[:2], frame_end="tick")
        if len(ticked) > 2 and ticked[2].facts.flips - ticked[1].facts.flips < MOST_FLIPS:
            trials.choose(frame_end="tick")
            steps = trials.play(plan) or steps
    pairs = [(a, b) for a, b in pairwise(steps) if not b.ended]
    # The game's own loop is the one that moves, as no game-over screen does.
    moving = [b.facts.line for a, b in pairs if observed([a]) != observed([b])]
    line = statistics.mode(moving or [None])
    took = [b.facts.now - a.facts.now for a, b in pairs if line in (None, b.facts.line)]
    fps = given.fps or round(1000 / max(statistics.median(took or [1000 / 60]), 1), 2)
    trials.size = sides(given.size) if given.size else steps[-1].facts.size
    repeat = given.held_for or min(max(round(fps / _DECISIONS), 1), 1000)
    trials.choose(fps=fps or 0.01, held_for=repeat, size="{}x{}".format(*trials.size))
