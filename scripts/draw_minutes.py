"""Draw docs/images/minutes.png, the README's figure, from the rows of benchmarks/race.py."""

import csv
from pathlib import Path

from matplotlib.figure import Figure

from spriterl.analysis.reports import published

DOCS = Path(__file__).parents[1] / "docs"
RACERS = {"sprite": ("sprite", "tab:orange"), "PPO": ("Stable-Baselines3's PPO", "tab:blue")}
BBF, BBF_FRAMES = "BBF at replay ratio 8", 400_000
BBF_LABEL = "BBF after 10 hours on half an A100, published"  # published/README.md has the source


def bbf_score(game: str) -> float:
    scores = published.of_agents(game, "dopamine")
    return next(one.score for one in scores if (one.agent, one.frames) == (BBF, BBF_FRAMES))


def race() -> Figure:
    with (DOCS / "results" / "race.csv").open(encoding="utf-8") as file:
        rows = list(csv.DictReader(file))
    games = list(dict.fromkeys(row["game"] for row in rows))
    figure = Figure(figsize=(10, 3.2), dpi=110, layout="constrained")
    for game, axes in zip(games, figure.subplots(1, len(games)), strict=True):
        for agent, (label, colour) in RACERS.items():
            own = [row for row in rows if (row["game"], row["agent"]) == (game, agent)]
            minutes, scores = ([float(row[key]) for row in own] for key in ("minutes", "score"))
            axes.plot(minutes, scores, ".-", color=colour, lw=2, label=label)
        axes.axhline(bbf_score(game), color="tab:purple", ls="--", lw=1.2, label=BBF_LABEL)
        random, _ = published.random_and_human()[game]
        axes.axhline(random, color="grey", ls=":", lw=1.2, label="random play, published")
        axes.set(title=game, xlim=(0, None))
        axes.spines[["top", "right"]].set_visible(False)
    legend = axes.get_legend_handles_labels()
    figure.legend(*legend, loc="outside upper center", ncols=4, fontsize=9, frameon=False)
    figure.supxlabel("minutes on two CPU cores, by the clock", size=10)
    figure.supylabel("training score", size=10)
    return figure


if __name__ == "__main__":
    race().savefig(DOCS / "images" / "minutes.png")
