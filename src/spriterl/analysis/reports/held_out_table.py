"""The scores from `eval` on other games and settings, beside those on the game of training."""

from spriterl.analysis.reports.grouping import Grouping
from spriterl.analysis.reports.score_tables import heading, notes_for, seeds_cell
from spriterl.analysis.reports.tables import Cell, Table
from spriterl.core.names import natural

_NOTE = (
    "Each score is the mean over the seeds that were evaluated so, ± their standard deviation, and "
    "(their number). The agent is the run's last, and has learned nothing there. A # marks the "
    "fingerprint of a game that differs from training's."
)


def held_out_table(grouping: Grouping, name: str) -> Table | None:
    """There is a row for each task, method and condition, and no table if there are none."""
    rows = []
    for (task, method), seeds in sorted(grouping.cells.items(), key=lambda c: natural(repr(c[0]))):
        for condition in sorted({key for run in seeds for key in run.held_out}, key=natural):
            runs = [run for run in seeds if condition in run.held_out]
            trained = seeds_cell([run.score for run in runs])
            held_out = seeds_cell([run.held_out[condition] for run in runs])
            rows.append([Cell(task), heading(grouping, method), Cell(condition), trained, held_out])
    if not rows:
        return None
    header = [
        *map(Cell, ("game", "method", "evaluated with", "training's score", "held-out score"))
    ]
    notes = [_NOTE, *notes_for(grouping, [row[1] for row in rows])]
    return Table(name, "Held-out scores", header, rows, notes)
