"""A run's learning curve."""

import textwrap
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib import rc_context
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter

from spriterl.analysis.reports.statistics import training_scores
from spriterl.run.storage.log import RECENT

PLAIN_TEXT: Any = dict.fromkeys(
    ("text.parse_math", "text.usetex", "axes.formatter.use_mathtext"), False
)
"""Matplotlib's settings under which a user's `$` stays a dollar, whatever their matplotlibrc."""


@rc_context(PLAIN_TEXT)
def save_curve(
    path: Path, frames: Sequence[int], scores: Sequence[float], window: int | None, title: str
) -> None:
    figure = Figure(figsize=(7, 4), dpi=120, layout="constrained")
    axes = figure.subplots()
    faint = float(np.clip(300 / len(scores), 0.15, 0.6))
    axes.plot(frames, scores, ".", color="tab:blue", alpha=faint, ms=6, mew=0, label="episode")
    mean = training_scores(np.array(frames), np.array(scores), window)
    label = "mean of the recent ones" if window else f"mean of the last {RECENT}"
    axes.plot(frames, mean, color="tab:orange", lw=2, label=label)
    axes.set(
        title=textwrap.fill(title, 70), xlabel="training frames", ylabel="score", xlim=(0, None)
    )
    axes.xaxis.set_major_formatter(EngFormatter(sep=""))
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(alpha=0.2)
    axes.legend(loc="upper left")
    figure.savefig(path, format="png")
