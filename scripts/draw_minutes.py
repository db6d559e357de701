"""Draw docs/images/minutes.png, the README's figure, from docs/results.

It has sprite and published agents, on the Atari games that all of them have played. Its minutes
are frames over the measured speed.
"""

import csv
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

import numpy as np
from matplotlib.figure import Figure

from spriterl.analysis.reports import game_sets, published, statistics
from spriterl.analysis.reports.run_rows import read_rows
from spriterl.analysis.reports.runs import Result
from spriterl.analysis.reports.spreadsheets import Sheet

DOCS = Path(__file__).parents[1] / "docs"
FRAMES = 2_000_000


class Line(NamedTuple):
    """A published agent's score at one budget is drawn as a level line."""

    agent: str
    frames: int
    label: str
    colour: str
    dashes: str = "--"


BBF_2, BBF_8 = "BBF at replay ratio 2", "BBF at replay ratio 8"
IQN, RAINBOW = "Dopamine's IQN", "Dopamine's reduced Rainbow"
# The README of the published scores has the sources of the hardware.
LINES = [
    Line(BBF_2, 2_000_000, f"{BBF_2}, 2M frames", "tab:purple"),
    Line(BBF_8, 400_000, f"{BBF_8}, 400k frames: half an A100, 10 h", "tab:pink", "-."),
    Line(IQN, 10_000_000, f"{IQN}, 10M frames", "black", ":"),
    Line(RAINBOW, 200_000_000, f"{RAINBOW}, 200M frames: a P100, about 5 days", "tab:green", "-"),
    Line(RAINBOW, 10_000_000, f"{RAINBOW}, 10M frames: a P100, about 6 h", "tab:green"),
    Line("dreamerv3", 10_000_000, "DreamerV3, 10M frames: an A100, about 9 h", "tab:blue", "-"),
    Line("dreamerv3", 2_000_000, "DreamerV3, 2M frames: an A100, about 2 h", "tab:blue"),
]


def _frames_per_second() -> float:
    with (DOCS / "results" / "sprite-speed.csv").open() as file:
        return float(np.median([float(row["frames_per_second"]) for row in csv.DictReader(file)]))


def _published(agent: str, frames: int) -> dict[str, float]:
    """Return a published agent's score in each game that it has."""
    return {
        game: score.score
        for game in published.random_and_human()
        for score in published.of_agents(game, "dopamine")
        if (score.agent, score.frames) == (agent, frames)
    }


def _ours(runs: list[Result], frames: float) -> dict[str, float]:
    """Return each game's training score after so many frames, as the mean of its seeds."""
    seeds = defaultdict(list)
    for run in runs:
        if run.curve is not None:
            seeds[run.game].append(np.interp(frames, run.curve[:, 0], run.curve[:, 2]))
    return {game: float(np.mean(scores)) for game, scores in seeds.items()}


def _median_and_iqm(scores: dict[str, float], games: set[str]) -> list[float]:
    percents = [np.array([game_sets.normalised(game, scores[game])]) for game in games]
    return [estimate.value for estimate in statistics.median_and_iqm(percents)]


def against_published() -> Figure:
    runs = read_rows(Sheet(DOCS / "results" / "sprite-atari.csv"))
    theirs = {line: _published(line.agent, line.frames) for line in LINES}
    games = {run.game for run in runs}.intersection(*theirs.values())
    speed = _frames_per_second()
    frames = np.linspace(0, FRAMES, 25)
    curves = np.array([_median_and_iqm(_ours(runs, count), games) for count in frames])
    figure = Figure(figsize=(9, 4.6), dpi=110, layout="constrained")
    panels = figure.subplots(1, 2, sharey=True)
    for place, title in enumerate(("median", "interquartile mean")):
        axes = panels[place]
        ours = {"color": "tab:orange", "lw": 3, "zorder": 3, "label": "sprite, to 2M frames"}
        axes.plot(frames / speed / 60, curves[:, place], **ours)
        for line, scores in theirs.items():
            level = _median_and_iqm(scores, games)[place]
            axes.axhline(level, color=line.colour, ls=line.dashes, lw=1.4, label=line.label)
        axes.set(title=f"{title} of {len(games)} Atari games", xlim=(0, None))
        axes.spines[["top", "right"]].set_visible(False)
        axes.grid(alpha=0.2)
    panels[0].set(ylabel="% of human play", ylim=(0, None))
    figure.legend(
        *panels[0].get_legend_handles_labels(),
        title="Level lines are published scores.",
        loc="outside upper center",
        ncols=2,
        fontsize=9,
        frameon=False,
    )
    figure.supxlabel("minutes a game on two CPU cores, converted from frames", size=10)
    return figure


if __name__ == "__main__":
    against_published().savefig(DOCS / "images" / "minutes.png")
