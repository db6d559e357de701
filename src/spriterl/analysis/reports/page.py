"""Writing a report: one page that needs no other file, two CSV files, and each table and figure."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from spriterl.analysis.reports import figures
from spriterl.analysis.reports.benchmark_tables import benchmark_table, relative_table
from spriterl.analysis.reports.bpro_table import bpro_table, trials
from spriterl.analysis.reports.classes import class_pictures
from spriterl.analysis.reports.figures import Plot
from spriterl.analysis.reports.game_sets import BENCHMARKS
from spriterl.analysis.reports.grouping import Grouping, group
from spriterl.analysis.reports.held_out_table import held_out_table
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
_TITLES = {  # by the name with which a section's files start
    "gym": "Your games",
    **{name: name.title() for name in BENCHMARKS},
    "atari": "Atari",
    "battle-city": "Battle City",
}
_NAMES = (  # of every table and figure that a report can have
    *(f"{name}-{end}" for name in _TITLES for end in ("scores", "held-out", "frames", "minutes")),
    *(f"{name}-aggregates" for name in ("gym", *BENCHMARKS)),
    *("aggregates", "atari-distribution", "atari-sets", "bpro-table1"),
    *("opt-ratios", "conditions", "classes"),
)


class _Section(NamedTuple):
    title: str
    tables: list[Table]
    pictures: list[Plot]
    shown: dict[int, dict[str, Any]]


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


def _sections(results: Sequence[Result]) -> Iterator[_Section]:
    by_name = defaultdict(list)
    for result in results:
        kind = games.kind_of(result.game)
        name = {games.ATARI: "atari", games.BATTLE_CITY: "battle-city"}.get(kind, "gym")
        by_name[
            result.protocol if kind.is_users and result.protocol in BENCHMARKS else name
        ].append(result)
    for name, title in _TITLES.items():
        if members := by_name[name]:
            grouping = group(members)
            tables, pictures = _own_parts(name, grouping, members)
            usual = [scores_table(grouping, f"{name}-scores", "Scores")]
            usual += filter(None, [held_out_table(grouping, f"{name}-held-out")])
            pictures += figures.learning_curves(grouping, name)
            yield _Section(title, [*usual, *filter(None, tables)], pictures, grouping.shown)


def _own_parts(
    name: str, grouping: Grouping, results: list[Result]
) -> tuple[list[Table | None], list[Plot]]:
    """Give the tables and the figures that only this section has."""
    if name == "atari":
        bpro = trials(grouping)
        tables = [aggregates_table(grouping), sets_table(grouping), bpro_table(bpro)]
        return tables, [
            *figures.distribution(grouping, "atari-distribution"),
            *figures.bpro_trials(bpro),
        ]
    if name == "battle-city":
        return [opt_table(grouping)], [*figures.conditions(grouping), *class_pictures(results)]
    if name in BENCHMARKS:
        return [benchmark_table(grouping, f"{name}-aggregates", BENCHMARKS[name])], []
    return [relative_table(grouping, "gym-aggregates")], []


def write_report(out: Path, results: list[Result], left_out: Sequence[str]) -> None:
    sections = list(_sections(results))
    shown = {key: settings for section in sections for key, settings in section.shown.items()}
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
