"""Draw docs/images/race.png from docs/results/race.csv."""

import csv
from pathlib import Path

from matplotlib.figure import Figure

DOCS = Path(__file__).parents[1] / "docs"
COLOURS = {"sprite": "tab:orange", "PPO": "tab:blue"}

with (DOCS / "results" / "race.csv").open() as file:
    rows = list(csv.DictReader(file))
games = list(dict.fromkeys(row["game"] for row in rows))
figure = Figure(figsize=(9, 2.7), dpi=110, layout="constrained")
for axes, game in zip(figure.subplots(1, len(games)), games, strict=True):
    for agent, colour in COLOURS.items():
        own = [row for row in rows if (row["game"], row["agent"]) == (game, agent)]
        minutes, scores = ([float(row[key]) for row in own] for key in ("minutes", "score"))
        axes.plot(minutes, scores, color=colour, lw=2, label=agent)
    axes.set(title=game, xlabel="minutes on two cores", xlim=(0, 10))
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(alpha=0.2)
figure.axes[0].set_ylabel("score")
figure.axes[0].legend(frameon=False)
figure.savefig(DOCS / "images" / "race.png")
