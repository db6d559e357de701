"""The figures of a report."""

import io
import textwrap
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np
from matplotlib import colormaps, rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import EngFormatter, MaxNLocator

from spriterl.analysis.reports import opt_table, statistics
from spriterl.analysis.reports.bpro_table import Trial
from spriterl.analysis.reports.curve import PLAIN_TEXT
from spriterl.analysis.reports.grouping import Grouping, Method
from spriterl.analysis.reports.runs import Result
from spriterl.analysis.reports.score_tables import heading, means

_STYLE = PLAIN_TEXT | {
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "grid.alpha": 0.2,
}
_MAX_PANELS = 120
_LONGEST_LABEL = 110  # characters that fit across the narrowest figure
_FURTHEST = 4  # deviations
_BAND = "Each line is the mean over seeds of the training score; its band is ± one deviation."

Panels = Mapping[str, Mapping[Method, list[Result]]]


class Plot(NamedTuple):
    name: str
    title: str
    caption: str
    png: bytes


def distribution(grouping: Grouping, name: str) -> Iterator[Plot]:
    """The B-PRO paper's Fig. 1, if at least two methods share a game."""
    table = means(grouping)
    table = table[~np.isnan(table).any(axis=1)]
    if not len(table) or len(grouping.methods) < 2:
        return
    with rc_context(_STYLE):
        figure, (axes,) = _grid(grouping, grouping.methods, 1, size=(7, 4))
        for method, scores in zip(
            grouping.methods, statistics.inter_algorithm(table).T, strict=True
        ):
            _shares(axes, scores, **_line(grouping, method))
        caption = (
            f"The fraction of the {len(table)} games that every method has, in which a method "
            "reaches a score or more. 1 is the best method's score in a game, and 0 the worst's."
        )
        yield Plot(name, "Inter-algorithm score distribution", caption, _png(figure))


def _shares(axes: Axes, scores: np.ndarray, **line: Any) -> None:
    levels = np.unique([0, *scores, 1])
    axes.step(levels, (scores >= levels[:, None]).mean(axis=1), where="pre", **line)
    axes.set(xlim=(1.01, -0.01), ylim=(-0.02, 1.02))
    axes.set(xlabel="inter-algorithm score", ylabel="fraction of games")


def bpro_trials(trials: list[Trial]) -> Iterator[Plot]:
    """How far each trial is from the paper's mean, and its Fig. 1 with our trials for its own."""
    if not trials:
        return
    with rc_context(_STYLE):
        height = max(3.2, 0.17 * len(trials) + 0.8)
        figure = Figure(figsize=(9, height), dpi=100, layout="constrained")
        left, right = figure.subplots(1, 2)
        offsets = np.clip([trial.deviations for trial in trials], -_FURTHEST, _FURTHEST)
        left.axvspan(-2, 2, color="tab:green", alpha=0.12, lw=0)
        left.plot(offsets, [trial.game for trial in trials], "o", color="black", clip_on=False)
        left.set(xlim=(-_FURTHEST, _FURTHEST), ylim=(len(trials) - 0.5, -0.5))
        left.set(xlabel="our bpro, in the paper's deviations from its mean")
        table = np.array([[t.ours, *(b.score for b in t.baselines)] for t in trials])
        ours, *others = statistics.inter_algorithm(table).T
        _shares(right, ours, label="bpro, ours", color="black", lw=2)
        for baseline, scores in zip(trials[0].baselines, others, strict=True):
            _shares(right, scores, label=f"{baseline.agent}, published")
        figure.legend(loc="outside right center", frameon=False)
        caption = (
            f"Left: a trial that is over {_FURTHEST} deviations off is drawn at the edge. "
            "Right: the paper's Fig. 1 on these games, with our trials in place of its own."
        )
        yield Plot("bpro-table1", "bpro against its paper", caption, _png(figure))


def learning_curves(grouping: Grouping, prefix: str) -> Iterator[Plot]:
    """A panel for each task, against frames and against minutes."""
    panels: dict[str, dict[Method, list[Result]]] = {task: {} for task in grouping.tasks}
    for (task, method), seeds in grouping.cells.items():
        if any(seed.curve is not None for seed in seeds):
            panels[task][method] = seeds
    panels = {task: lines for task, lines in panels.items() if lines}
    caption = _BAND
    if len(panels) > _MAX_PANELS:
        caption += f" Only the first {_MAX_PANELS} are drawn."
    for axis, unit in enumerate(("frames", "minutes") if panels else ()):
        png = _curves(grouping, dict(list(panels.items())[:_MAX_PANELS]), axis, unit)
        yield Plot(f"{prefix}-{unit}", f"Learning curves, against {unit}", caption, png)


def conditions(grouping: Grouping) -> Iterator[Plot]:
    """AOD-RL's Fig. 3: the first map's conditions, each with OPT beside the other agents."""
    cells = sorted(grouping.cells.items(), key=lambda cell: grouping.tasks.index(cell[0][0]))
    panels: dict[str, dict[Method, list[Result]]] = defaultdict(dict)
    first = None
    for (_, method), seeds in cells:
        if seeds[0].curve is None or seeds[0].agent in ("opt", "random"):
            continue
        if opt := opt_table.yardstick(grouping, "opt", seeds[0], method.terms):
            first = first or seeds[0]
            if opt_table.world(seeds[0]) == opt_table.world(first):
                lines = {m: s for m, s in [(method, seeds), opt] if s[0].curve is not None}
                panels[opt_table.condition(seeds[0])] |= lines
    if first:
        title = f"Training on map {first.settings.get('game.map')}, by condition (AOD-RL's Fig. 3)"
        yield Plot("conditions", title, _BAND, _curves(grouping, panels, 0, "frames"))


def _curves(grouping: Grouping, panels: Panels, axis: int, unit: str) -> bytes:
    methods = [m for m in grouping.methods if any(m in lines for lines in panels.values())]
    with rc_context(_STYLE):
        size = (3.3, 2.5) if len(panels) > 2 else (5, 3.4)
        figure, all_axes = _grid(grouping, methods, len(panels), size)
        for axes, (title, lines) in zip(all_axes, panels.items(), strict=True):
            for method, seeds in lines.items():
                x, mean, spread = statistics.band(
                    [r.curve for r in seeds if r.curve is not None], axis
                )
                line = _line(grouping, method)
                axes.plot(x, mean, marker="." if x[0] == x[-1] else "", **line)
                if spread.any():
                    axes.fill_between(
                        x, mean - spread, mean + spread, color=line["color"], alpha=0.15, lw=0
                    )
            axes.set_title(textwrap.fill(title, 42), fontsize=9, y=1)
            axes.set(xlabel=unit, ylabel="score", xlim=(0, None))
            for ticks in (axes.xaxis, axes.yaxis):
                ticks.set_major_locator(MaxNLocator(4, steps=[1, 2, 5, 10]))
            if unit == "frames":
                axes.xaxis.set_major_formatter(EngFormatter(sep=""))
        return _png(figure)


def _line(grouping: Grouping, method: Method) -> dict[str, Any]:
    """A method looks the same in every figure."""
    dash, colour = divmod(grouping.methods.index(method), 10)
    return {"color": colormaps["tab10"](colour), "linestyle": ("-", "--", ":", "-.")[dash % 4]}


def _grid(
    grouping: Grouping, methods: list[Method], panels: int, size: tuple[float, float]
) -> tuple[Figure, list[Axes]]:
    """Lay out panels of `size` inches under a legend, by hand: a solver is slow over many."""
    repeated = Counter(method.label for method in grouping.methods)
    labels = []
    for method in methods:
        terms = f" ({method.terms})" if repeated[method.label] > 1 else ""
        labels.append((heading(grouping, method).text + terms)[:_LONGEST_LABEL])
    columns = min(panels, 4)
    rows, width = -(-panels // columns), max(columns * size[0], 7)
    across = max(1, int(width / (0.7 + 0.07 * max(map(len, labels)))))
    legend = 0.2 * -(-len(labels) // across) + 0.2
    height = rows * size[1] + legend
    figure = Figure(figsize=(width, height), dpi=100)
    figure.legend(
        [Line2D([], [], **_line(grouping, method)) for method in methods],
        [f" {label}" for label in labels],  # Matplotlib hides a label that starts with `_`
        loc="upper center",
        ncols=across,
        frameon=False,
    )
    step = width / columns
    boxes = (
        ((c * step + 0.75) / width, ((rows - 1 - r) * size[1] + 0.5) / height)
        for r, c in (divmod(panel, columns) for panel in range(panels))
    )
    extent = ((step - 0.95) / width, (size[1] - 0.9) / height)
    return figure, [figure.add_axes((*corner, *extent)) for corner in boxes]


def _png(figure: Figure) -> bytes:
    buffer = io.BytesIO()
    figure.savefig(buffer, format="png")
    return buffer.getvalue()
