"""Writing a report: one page that needs no other file, `scores.csv`, and each table and figure."""

import csv
import io
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from spriterl.core.errors import SpriterlError
from spriterl.reports import figures
from spriterl.reports.figures import Picture
from spriterl.reports.grouping import as_text, group
from spriterl.reports.html import render
from spriterl.reports.opt_table import opt_table
from spriterl.reports.runs import Result
from spriterl.reports.score_tables import aggregates_table, scores_table
from spriterl.reports.tables import Table
from spriterl.storage.files import replacing, write_text

PAGE, SCORES = "index.html", "scores.csv"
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
    *("gym-scores", "gym-frames", "gym-minutes"),
    *("atari-scores", "atari-distribution", "atari-frames", "atari-minutes", "aggregates"),
    *(
        "battle-city-scores",
        "battle-city-frames",
        "battle-city-minutes",
        "opt-ratios",
        "conditions",
    ),
)


class _Section(NamedTuple):
    title: str
    tables: list[Table]
    pictures: list[Picture]


def check_folder(out: Path) -> None:
    """A report replaces an earlier report, and never a file of the user's."""
    page = out / PAGE
    if page.is_file() and _OURS in page.read_bytes()[:1000]:
        return
    for path in (page, out / SCORES, *_extra_files(out)):
        if path.exists():
            raise SpriterlError(f"{path} is not from a report; choose another output folder")


def _extra_files(out: Path) -> list[Path]:
    return [out / f / (n + end) for f, ends in _FOLDERS.items() for n in _NAMES for end in ends]


def write_report(
    out: Path,
    results: list[Result],
    left_out: Sequence[str],
    protocols: Mapping[str, Mapping[str, Any]],
) -> None:
    sections = []
    shown: dict[int, dict[str, Any]] = {}
    if own := [result for result in results if result.game.startswith("gym:")]:
        grouping = group(own, protocols)
        curves = [*figures.learning_curves(grouping, "gym")]
        sections.append(
            _Section("Gymnasium", [scores_table(grouping, "gym-scores", "Scores")], curves)
        )
        shown |= grouping.shown
    if atari := [r for r in results if r.game != "battle-city" and not r.game.startswith("gym:")]:
        grouping = group(atari, protocols)
        tables = [scores_table(grouping, "atari-scores", "Scores"), aggregates_table(grouping)]
        pictures = [*figures.distribution(grouping, "atari-distribution")]
        pictures += figures.learning_curves(grouping, "atari")
        sections.append(_Section("Atari", [table for table in tables if table], pictures))
        shown |= grouping.shown
    if tanks := [result for result in results if result.game == "battle-city"]:
        grouping = group(tanks, protocols)
        tables = [opt_table(grouping), scores_table(grouping, "battle-city-scores", "Scores")]
        pictures = [
            *figures.conditions(grouping),
            *figures.learning_curves(grouping, "battle-city"),
        ]
        sections.append(_Section("Battle City", [table for table in tables if table], pictures))
        shown |= grouping.shown

    values = {"summary": summary(results), "left_out": left_out, "sections": sections}
    write_text(out / PAGE, render("report.html", title="spriterl report", **values))
    write_text(out / SCORES, _scores_csv(results, shown))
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
    runs = [result for result in results if result.curve is not None]
    unfinished = sum(not run.finished for run in runs)
    text = f"{len(runs):,} run{'s' * (len(runs) != 1)}"
    text += f" ({unfinished:,} unfinished)" * bool(unfinished)
    return (
        text
        + f" and {len(results) - len(runs):,} of your own scores" * (len(runs) < len(results))
        + "."
    )


def _scores_csv(results: Sequence[Result], shown: Mapping[int, Mapping[str, Any]]) -> str:
    """A row for each result, with the settings that set any results apart."""
    keys = sorted({key for settings in shown.values() for key in settings})
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    names = [f"budget.{key}" if key in _COLUMNS else key for key in keys]
    writer.writerow(map(_inert, [*_COLUMNS, *names, "source"]))
    for result in results:
        values = [getattr(result, column) for column in _COLUMNS]
        values += [*map(result.settings.get, keys), str(result.source)]
        writer.writerow(map(_inert, values))
    return text.getvalue()


def _inert(value: Any) -> str:
    """A spreadsheet would run text that starts like a formula."""
    text = as_text(value)
    return f"'{text}" if isinstance(value, str) and text.lstrip()[:1] in tuple("=+-@") else text
