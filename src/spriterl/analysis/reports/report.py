"""From run folders and a user's own scores to a report: what `spriterl report` does."""

import json
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from spriterl.analysis.reports import page
from spriterl.analysis.reports.own_scores import read_own_scores
from spriterl.analysis.reports.run_rows import has_runs, is_outdated, read_rows, rounded
from spriterl.analysis.reports.runs import REVISION, Result, find_runs, read_run
from spriterl.analysis.reports.spreadsheets import Sheet
from spriterl.core.errors import SpriterlError
from spriterl.system.progress import say


def report(sources: Sequence[Path], out: Path, show: bool) -> dict[str, Any]:
    """Each source is a folder to search for runs, or a CSV file of runs or of scores."""
    sources, out = [source.expanduser() for source in sources], out.expanduser()
    page.check_folder(out)
    listed: list[Result] = []
    for file in dict.fromkeys(source for source in sources if source.is_file()):
        if file.resolve() in [(out / name).resolve() for name in (page.SCORES, page.RUNS)]:
            raise SpriterlError(f"the report would replace {file}; choose another output folder")
        sheet = Sheet(file)
        listed += read_rows(sheet) if has_runs(sheet) else read_own_scores(sheet)
    folders = find_runs([source for source in sources if not source.is_file()])
    say(f"reading {len(folders):,} run folders", show)
    found, left_out = [], []
    for folder in folders:
        try:
            found.append(read_run(folder))
        except SpriterlError as error:
            left_out.append(str(error))
    runs = _distinct(found + [_completed(row, found) for row in listed if not row.yours], left_out)
    own = [result for result in listed if result.yours]
    for cause in left_out:
        say(f"left out: {cause}", show)
    if not runs and not own:
        raise SpriterlError(f"there is no run with an episode in {', '.join(map(str, sources))}")
    page.write_report(out, runs + own, left_out)
    return {
        "summary": page.summary(runs + own),
        "runs": len(runs),
        "own_scores": len(own),
        "left_out": left_out,
        "out": str(out),
        "page": str(out / page.PAGE),
    }


def _completed(row: Result, folders: Sequence[Result]) -> Result:
    """A row of an old revision lacks that revision's defaults, which its run's folder has."""

    def facts(run: Result) -> tuple[Any, ...]:
        return run.game, run.agent, run.settings[REVISION], run.protocol, run.seed, run.frames

    if is_outdated(row.agent, row.settings):
        for run in folders:
            if facts(run) == facts(row) and rounded(run.score) == rounded(row.score):
                return replace(row, settings=run.settings)
    return row


def _distinct(found: Sequence[Result], left_out: list[str]) -> list[Result]:
    """Of two copies of a run the longer stays, or else the first. `left_out` gets the other."""
    runs: dict[object, Result] = {}
    for number, run in enumerate(found):
        settings = sorted((k, json.dumps(v).removesuffix(".0")) for k, v in run.settings.items())
        names = run.game, run.fingerprint, run.agent, run.protocol, run.seed
        key = number if run.seed is None else (*names, *settings)
        if key in runs:
            run, copy = sorted((runs[key], run), key=lambda r: (not r.finished, -(r.frames or 0)))
            run = replace(run, note=run.note or copy.note)
            row = f"'s {copy.agent} on {copy.game}" if copy.source.is_file() else ""
            left_out.append(f"{copy.source}{row} has the same settings and seed as {run.source}")
        runs[key] = run
    return list(runs.values())
