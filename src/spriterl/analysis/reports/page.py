"""Writing a report: one page that needs no other file, two CSV files, and each table and figure."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from spriterl.analysis.reports import figures
from spriterl.analysis.reports.benchmark_tables import benchmark_table, relative_table
from spriterl.analysis.reports.bpro_table import bpro_table, trials
from spriterl.analysis.reports.classes import class_pictures
from spriterl.analysis.reports.figures import Plot
from spriterl.analysis.reports.game_sets import BENCHMARKS
from spriterl.analysis.reports.grouping import group
from spriterl.analysis.reports.html import render
from spriterl.analysis.reports.opt_table import opt_table
from spriterl.analysis.reports.run_rows import rows_csv
from spriterl.analysis.reports.runs import Result
from spriterl.analysis.reports.score_tables import aggregates_table, scores_table, sets_table
from spriterl.analysis.reports.spreadsheets import as_csv
from spriterl.analysis.reports.tables import Table
from spriterl.core.errors import SpriterlError
from spriterl.games import kinds as games
from spriterl.system.files import replacing, write_text

PAGE, SCORES, RUNS = "index.html", "scores.csv", "runs.csv"
_OURS = b'<meta name="generator" content="spriterl">'
_COLUMNS = (
    "game",
    "agent",
    "protocol",
    "seed",
    "frames",
    "score",
    "episodes",
    "seconds",
    "finished",
)
_FOLDERS = {"tables": (".md", ".tex"), "figures": (".png",)}
_NAMES = (  # of every table and figure that a report can have
    *(
        f"{section}-{name}"
        for section in ("gym", *BENCHMARKS)
        for name in ("scores", "aggregates", "frames", "minutes")
    ),
    *("atari-scores", "atari-distribution", "atari-frames", "atari-minutes", "aggregates"),
    *("atari-sets", "bpro-table1"),
    *(
        "battle-city-scores",
        "battle-city-frames",
        "battle-city-minutes",
        "opt-ratios",
        "conditions",
        "classes",
    ),
)


class _Section(NamedTuple):
    title: str
    tables: list[Table]
    pictures: list[Plot]


def check_folder(out: Path) -> None:
    """A report replaces an earlier report, and never a file of the user's."""
    page = out / PAGE
    if page.is_file() and _OURS in page.read_bytes()[:1000]:
        return
    for path in (page, out / SCORES, out / RUNS, *_extra_files(out)):
        if path.exists():
            raise SpriterlError(f"{path} is not from a report; choose another output folder")


def _extra_files(out: Path) -> list[Path]:
    return [out / f / (n + end) for f, ends in _FOLDERS.items() for n in _NAMES for end in ends]


def write_report(out: Path, results: list[Result], left_out: Sequence[str]) -> None:
    sections = []
    tables: list[Table | None]
    shown: dict[int, dict[str, Any]] = {}
    users = [result for result in results if games.kind_of(result.game).is_users]
    if own := [result for result in users if result.protocol not in BENCHMARKS]:
        grouping = group(own)
        tables = [scores_table(grouping, "gym-scores", "Scores")]
        tables += [relative_table(grouping, "gym-aggregates")]
        curves = [*figures.learning_curves(grouping, "gym")]
        sections.append(_Section("Your games", [table for table in tables if table], curves))
        shown |= grouping.shown
    for name, benchmark in BENCHMARKS.items():
        if entries := [result for result in users if result.protocol == name]:
            grouping = group(entries)
            tables = [scores_table(grouping, f"{name}-scores", "Scores")]
            tables += [benchmark_table(grouping, f"{name}-aggregates", benchmark)]
            curves = [*figures.learning_curves(grouping, name)]
            sections.append(_Section(name.title(), [table for table in tables if table], curves))
            shown |= grouping.shown
    if atari := [result for result in results if games.kind_of(result.game) is games.ATARI]:
        grouping = group(atari)
        tables = [scores_table(grouping, "atari-scores", "Scores"), aggregates_table(grouping)]
        tables += [sets_table(grouping), bpro_table(bpro := trials(grouping))]
        pictures = [*figures.distribution(grouping, "atari-distribution")]
        pictures += figures.bpro_trials(bpro)
        pictures += figures.learning_curves(grouping, "atari")
        sections.append(_Section("Atari", [table for table in tables if table], pictures))
        shown |= grouping.shown
    if tanks := [result for result in results if games.kind_of(result.game) is games.BATTLE_CITY]:
        grouping = group(tanks)
        tables = [opt_table(grouping), scores_table(grouping, "battle-city-scores", "Scores")]
        pictures = [
            *figures.conditions(grouping),
            *class_pictures(tanks),
            *figures.learning_curves(grouping, "battle-city"),
        ]
        sections.append(_Section("Battle City", [table for table in tables if table], pictures))
        shown |= grouping.shown

    values = {"summary": summary(results), "left_out": left_out, "sections": sections}
    write_text(out / PAGE, render("report.html", title="spriterl report", **values))
    write_text(out / SCORES, _scores_csv(results, shown))
    write_text(out / RUNS, rows_csv([result for result in results if not result.yours]))
    for path in _extra_files(out):
        path.unlink(missing_ok=True)
    for section in sections:
        for table in section.tables:
            write_text(out / "tables" / f"{table.name}.md", table.markdown())
            write_text(out / "tables" / f"{table.name}.tex", table.latex())
        for picture in section.pictures:
            with replacing(out / "figures" / f"{picture.name}.png") as partial:
                partial.write_bytes(picture.png)


def summary(results: Sequence[Result]) -> str:
    runs = [result for result in results if not result.yours]
    text = "1 run" if len(runs) == 1 else f"{len(runs):,} runs"
    if unfinished := sum(not run.finished for run in runs):
        text += f" ({unfinished:,} unfinished)"
    if len(runs) < len(results):
        text += f" and {len(results) - len(runs):,} of your own scores"
    return text + "."


def _scores_csv(results: Sequence[Result], shown: Mapping[int, Mapping[str, Any]]) -> str:
    """A row for each result, with the settings that set any results apart."""
    keys = sorted({key for settings in shown.values() for key in settings})
    names = [f"budget.{key}" if key in _COLUMNS else key for key in keys]
    rows = (
        [*(getattr(r, column) for column in _COLUMNS), *map(r.settings.get, keys), str(r.source)]
        for r in results
    )
    return as_csv([[*_COLUMNS, *names, "source"], *rows])
