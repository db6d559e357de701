"""A suspect is cut down, replayed from a new start, and kept with its film if it is still there."""

import io
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from itertools import groupby

import numpy as np
from PIL import Image

from spriterl.analysis.film import save_film
from spriterl.analysis.playtest.crashes import cause_of, identity_of
from spriterl.analysis.playtest.dead_ends import lingering
from spriterl.analysis.playtest.setups import Setups
from spriterl.analysis.playtest.suspects import Suspect
from spriterl.run.rollout import Trajectory
from spriterl.run.search.ways import Way

FILM_SECONDS, GOAL_FILM_SECONDS = 5, 20
_FILM_SIDE = 400  # pixels
_TIMINGS = 3  # a frame must be slow on each of so many replays, which rules out a first use
_MOST_INPUTS = 40  # that are spelt out


@dataclass
class Recording:
    """This is a way as it was replayed."""

    way: Way
    trajectory: Trajectory
    film: bytes
    inputs: str


@dataclass
class Finding:
    suspect: Suspect
    summary: str
    recording: Recording
    replays: bool = True


def record(setups: Setups, way: Way, last_words: str, seconds: float = FILM_SECONDS) -> Recording:
    """Replay a way, and film its last seconds with the keys that are held."""
    game = setups.game(way.setup)
    period = game.repeat / game.frame_rate
    shown = max(round(seconds / period), 1)
    pictures: deque[tuple[np.ndarray, str]] = deque(maxlen=shown)
    with setups.replaying(way) as rollout:
        for step in rollout:
            if step.decisions >= len(way.actions) - shown or not pictures:
                image = Image.fromarray(game.full_picture())
                image.thumbnail((_FILM_SIDE, _FILM_SIDE), Image.Resampling.NEAREST, None)
                action = "start" if step.action is None else game.action_names[step.action]
                pictures.append((np.asarray(image), action))
    film = io.BytesIO()
    if pictures:
        save_film(film, [*pictures, *[(pictures[-1][0], last_words)] * round(1 / period)], period)
    held = [(game.action_names[action], len(list(same))) for action, same in groupby(way.actions)]
    words = [name if count == 1 else f"{name} ×{count}" for name, count in held[-_MOST_INPUTS:]]
    inputs = ", ".join(["…", *words] if len(held) > _MOST_INPUTS else words)
    return Recording(way, rollout.trajectory, film.getvalue(), inputs)


def confirmed(suspect: Suspect, shrink: Callable[[Suspect], Way], setups: Setups) -> Finding | None:
    """Give the finding of its shortest way that holds, or None if it is not there on a replay.

    A crash stands in any case where the game does not repeat itself.
    """
    short = shrink(suspect)
    for way in [short] if short == suspect.way else [short, suspect.way]:
        if finding := _replayed(suspect, way, setups):
            return finding
    if suspect.kind == "crash" and not setups.repeats(suspect.way):
        recording = record(setups, suspect.way, "it crashed here once")
        return Finding(suspect, suspect.summary, recording, replays=False)
    return None


def _replayed(suspect: Suspect, way: Way, setups: Setups) -> Finding | None:
    if suspect.kind == "slow_frame":
        return _slow_frame(suspect, way, setups)
    if suspect.kind == "dead_end":
        if suspect.check and way != suspect.way and not suspect.check(way):
            return None
        recording = record(setups, lingering(way), "no way out")
        ended = recording.trajectory.ended
        return None if ended else Finding(suspect, suspect.summary, recording)
    recording = record(setups, way, "hung" if suspect.kind == "hang" else "crashed")
    crash = recording.trajectory.crash
    if crash and identity_of(cause_of(crash.text)) == suspect.identity:
        return Finding(suspect, suspect.summary, recording)
    return None


def _slow_frame(suspect: Suspect, way: Way, setups: Setups) -> Finding | None:
    timings = []
    for _ in range(_TIMINGS):
        with setups.replaying(way) as rollout:
            for _ in rollout:
                pass
        if rollout.trajectory.crash:
            return None
        timings.append(setups.game(way.setup).insight().slowest or 0)
        if timings[-1] < suspect.seconds:
            return None
    summary = f"A frame takes {1000 * min(timings):,.0f} ms of CPU time, {suspect.summary}"
    return Finding(suspect, summary, record(setups, way, "slow frame"))
