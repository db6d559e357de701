"""Draw score against minutes, from docs/results into docs/images.

race.png has sprite and PPO. minutes.png has sprite's revisions on the games that both have played,
and the published agents on the same games. Its minutes are frames over the measured speed.
"""

import csv
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from spriterl.reports import game_sets, published
from spriterl.reports.run_rows import read_rows
from spriterl.reports.spreadsheets import Sheet

DOCS = Path(__file__).parents[1] / "docs"
FRAMES = 2_000_000
COLOURS = {"sprite": "tab:orange", "PPO": "tab:blue"}
# The README of the published scores has the sources of the hardware.
LINES = {
    ("dreamerv3", 2_000_000): "DreamerV3, 2M frames: an A100, about 2 hours",
    ("dreamerv3", 10_000_000): "DreamerV3, 10M frames: an A100, about 9 hours",
    ("bbf_rr8", 400_000): "BBF, 400k frames: half an A100, 10 hours",
    ("rainbow", 10_000_000): "Rainbow, 10M frames: a P100, about 6 hours",
    ("rainbow", 200_000_000): "Rainbow, 200M frames: a P100, about 5 days",
}


def _rows(name: str) -> list[dict[str, str]]:
    with (DOCS / "results" / name).open() as file:
        return list(csv.DictReader(file))


def against_ppo() -> Figure:
    rows = _rows("race.csv")
    games = list(dict.fromkeys(row["game"] for row in rows))
    figure = Figure(figsize=(9, 2.7), dpi=110, layout="constrained")
    for axes, game in zip(figure.subplots(1, len(games)), games, strict=True):
        for agent, colour in COLOURS.items():
            own = [row for row in rows if (row["game"], row["agent"]) == (game, agent)]
            minutes, scores = ([float(row[key]) for row in own] for key in ("minutes", "score"))
            axes.plot(minutes, scores, color=colour, lw=2, label=agent)
        axes.set(title=game, xlabel="minutes on two cores", xlim=(0, 10))
    figure.axes[0].set_ylabel("score")
    figure.axes[0].legend(frameon=False)
    return figure


def _curves(name: str) -> dict[str, np.ndarray]:
    """By game: frames, minutes and score."""
    runs = [run for run in read_rows(Sheet(DOCS / "results" / name)) if run.seed == 100]
    return {run.game: run.curve.T for run in runs if run.settings.get("frames") == FRAMES}


def _median(scores: dict[str, float]) -> float:
    return float(np.median([game_sets.normalised(*pair) for pair in scores.items()]))


def against_published() -> Figure:
    revisions = {"2": _curves("sprite-atari.csv"), "1": _curves("sprite-1.csv")}
    games, frames = revisions["1"].keys() & revisions["2"].keys(), np.linspace(0, FRAMES, 25)
    figure = Figure(figsize=(9, 3.6), dpi=110, layout="constrained")
    axes = figure.subplots()
    for (revision, curves), colour in zip(revisions.items(), ("tab:orange", "tan"), strict=True):
        timed = [row for row in _rows("sprite-speed.csv") if row["revision"] == revision]
        speed = np.median([float(row["frames_per_second"]) for row in timed])
        scores = [_median({g: np.interp(f, *curves[g][::2]) for g in games}) for f in frames]
        label = f"sprite, revision {revision}, to 2M frames"
        axes.plot(frames / speed / 60, scores, color=colour, lw=2.5, label=label)
    found = [(game, p) for game in games for p in published.of_agents(game, "dopamine")]
    levels = [
        (_median({game: p.score for game, p in found if (p.agent, p.frames) == key}), label)
        for key, label in LINES.items()
    ]
    _draw_levels(axes, sorted(levels))
    axes.set(xlabel="minutes of training on two CPU cores, for each game", xlim=(0, None))
    axes.set(ylabel=f"% of human play:\nmedian of {len(games)} Atari games")
    figure.legend(frameon=False, loc="outside upper left", ncols=2)
    return figure


def _draw_levels(axes: Axes, levels: list[tuple[float, str]]) -> None:
    """From the lowest up. A label moves up where it would cover the one below."""
    for level, _ in levels:
        axes.axhline(level, color="grey", lw=1, ls="--")
    gap, place = 0.06 * np.ptp(axes.get_ylim()), -np.inf
    for level, label in levels:
        place = max(level, place + gap)
        where = {"transform": axes.get_yaxis_transform(), "va": "center"}
        axes.text(1.01, place, f"{level:.0f}%  {label}", color="dimgrey", size=9, **where)


if __name__ == "__main__":
    for name, figure in {"race": against_ppo(), "minutes": against_published()}.items():
        for axes in figure.axes:
            axes.spines[["top", "right"]].set_visible(False)
            axes.grid(alpha=0.2)
        figure.savefig(DOCS / "images" / f"{name}.png")
