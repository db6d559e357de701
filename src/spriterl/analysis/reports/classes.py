"""Fig. 2c of Chen, Yuan and Li (2019): each class's crops beside its relevance."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from spriterl.analysis.reports.figures import Plot
from spriterl.analysis.reports.opt_table import condition
from spriterl.analysis.reports.runs import Result
from spriterl.core.state import State, part
from spriterl.system.files import replacing

CLASSES = "classes.png"
_KEPT, _DROPPED = "#d9480f", "#adb5bd"
_INCHES = 0.42  # the side of a crop
_GAP = 2  # pixels between crops


def save_classes(state: State, folder: Path) -> Path | None:
    """Draw Algorithm 2's latest verdict in an `aod` run's checkpoint, if there has been one."""
    verdict = part(state, "agent/classes")
    if not verdict:
        return None
    with replacing(folder / CLASSES) as partial:
        _figure(verdict).savefig(partial, dpi=110)
    return folder / CLASSES


def class_pictures(results: Sequence[Result]) -> Iterator[Plot]:
    """Of the runs that drew their classes, a report shows that with the most foreign sprites."""
    if drawn := [r for r in results if r.agent == "aod" and (r.source / CLASSES).is_file()]:
        run = max(drawn, key=lambda r: (r.settings["game.interference"], not r.settings["preset"]))
        caption = f"Map {run.settings['game.map']}, {condition(run)}, seed {run.seed}."
        png = (run.source / CLASSES).read_bytes()
        yield Plot("classes", "Classes and their relevance (AOD-RL's Fig. 2c)", caption, png)


def _figure(verdict: State) -> Figure:
    scores, kept, crops = verdict["scores"], verdict["kept"], verdict["crops"]
    order = np.argsort(-scores, kind="stable")
    side = crops.shape[1]
    pitch = side + _GAP
    across = int(np.bincount(verdict["crop_classes"]).max(initial=1))
    sheet = np.full((len(order), pitch, across, pitch, 3), 255, np.uint8)
    for row, k in enumerate(order):
        for column, crop in enumerate(crops[verdict["crop_classes"] == k]):
            sheet[row, 1 : 1 + side, column, 1 : 1 + side] = crop if kept[k] else crop // 2 + 128

    figure = Figure(
        figsize=(4 + _INCHES * across, 0.9 + _INCHES * len(order)), layout="constrained"
    )
    pictures, bars = figure.subplots(1, 2, sharey=True, width_ratios=(_INCHES * across, 3.3))
    pictures.imshow(
        sheet.reshape(len(order) * pitch, -1, 3),
        extent=(0, across, len(order) - 0.5, -0.5),
        aspect="auto",
        interpolation="nearest",
    )
    pictures.set(xticks=[], yticks=range(len(order)), yticklabels=order, ylabel="class")
    bars.barh(range(len(order)), scores[order], color=np.where(kept[order], _KEPT, _DROPPED))
    measure = "share of ΔQ that comes true" if "tested" in verdict else "mean |ΔQ|"
    bars.set(xlabel=f"relevance: {measure}")
    bars.locator_params("x", nbins=4)
    pictures.spines[:].set_visible(False)
    bars.spines[["top", "right"]].set_visible(False)
    for axes in (pictures, bars):
        axes.tick_params(left=False)
    figure.suptitle(
        f"Classes after {verdict['decisions'].item():,} decisions: "
        f"{kept.sum()} kept, {(~kept).sum()} dropped (grey)"
    )
    return figure
