"""Where a script's frames end, their rate and their size."""

import statistics
from contextlib import suppress

from spriterl.core.errors import SpriterlError
from spriterl.games.hosted.messages import MOST_FLIPS, Facts
from spriterl.games.hosted.probe.trials import Move, Trials

_EXTRA_FLIPS = 0.3  # of all flips: with more, a frame may have several
_FRAMES, _WINDOW = 30, 6


def find_pace(trials: Trials, given_end: str | None) -> None:
    if not (frames := _frames(trials, _FRAMES)):
        cause = trials.crash.line() if trials.crash else "it hung"
        raise SpriterlError(f"{trials.settings.title} failed at its start: {cause}")
    first, last = frames[0], frames[-1]
    frame_end = given_end or ("timer" if last.timer_waits else "flip")
    extra_flips = last.extra_flips - first.extra_flips > _EXTRA_FLIPS * (last.flips - first.flips)
    if extra_flips and not given_end:
        trials.choose(frame_end="tick")
        ticked = []
        with suppress(SpriterlError):  # it ends before its first tick
            ticked = _frames(trials, 2)
        if len(ticked) > 2 and ticked[2].flips - ticked[1].flips < MOST_FLIPS:
            frame_end, frames = "tick", _frames(trials, _FRAMES) or frames
    trials.choose(frame_end=frame_end)
    trials.choose_pace(_rate([frame.now for frame in frames]), last.size)


def _frames(trials: Trials, count: int) -> list[Facts]:
    """Give the facts of the first frames, but for those of a game-over screen that stands."""
    trial = trials.play([Move(frames=0, ask="facts"), *[Move(ask="facts")] * count])
    trial = trial[:1] + [seen for seen in trial[1:] if not seen.ended]
    changes = [n for n in range(1, len(trial)) if trial[n].picture != trial[n - 1].picture]
    moving = trial[: changes[-1] + 1] if len(changes) > 2 else trial
    return [seen.answer for seen in moving]


def _rate(times: list[float]) -> float:
    """Take the median over runs of frames, since long and short ones may alternate."""
    times = times[1:] if len(times) > 2 else times  # the first frame may follow another clock
    window = min(_WINDOW, len(times) // 2)
    if not window:
        return 60
    took = [(later - now) / window for now, later in zip(times, times[window:], strict=False)]
    return round(1000 / max(statistics.median(took), 1), 2) or 0.01
