"""From run folders and a user's own scores to a report: what `spriterl report` does."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any

from spriterl.config import catalogue, games
from spriterl.config.overrides import dotted
from spriterl.core.errors import SpriterlError
from spriterl.core.names import choose
from spriterl.reports import page
from spriterl.reports.own_scores import read_own_scores
from spriterl.reports.runs import Result, find_runs, read_run
from spriterl.training.progress import say


def report(sources: Sequence[Path], out: Path, show: bool) -> dict[str, Any]:
    """Each source is a folder to search for runs, or a CSV file of scores."""
    sources, out = [source.expanduser() for source in sources], out.expanduser()
    page.check_folder(out)
    own: list[Result] = []
    for file in dict.fromkeys(source for source in sources if source.is_file()):
        if file.resolve() == (out / page.SCORES).resolve():
            raise SpriterlError(f"the report would replace {file}; choose another output folder")
        own += read_own_scores(
            file, cache(games.game_name), lambda p: choose("protocol", p, catalogue.protocols())
        )
    folders = find_runs([source for source in sources if not source.is_file()])
    say(f"reading {len(folders):,} run folders", show)
    runs, left_out = _read(folders)
    for cause in left_out:
        say(f"left out: {cause}", show)
    if not runs and not own:
        raise SpriterlError(f"there is no run with an episode in {', '.join(map(str, sources))}")
    protocols = {n: {"test.episodes": 0} | dotted(p) for n, p in catalogue.protocols().items()}
    page.write_report(out, runs + own, left_out, protocols)
    return {
        "summary": page.summary(runs + own),
        "runs": len(runs),
        "own_scores": len(own),
        "left_out": left_out,
        "out": str(out),
        "page": str(out / page.PAGE),
    }


def _read(folders: Sequence[Path]) -> tuple[list[Result], list[str]]:
    """The runs, and why each other folder is left out. Of two copies of a run, the longer stays."""
    runs: dict[str, Result] = {}
    left_out = []
    for folder in folders:
        try:
            run = read_run(folder)
        except SpriterlError as error:
            left_out.append(str(error))
            continue
        key = repr((run.game, run.agent, run.protocol, run.seed, sorted(run.settings.items())))
        if twin := runs.get(key):
            run, copy = sorted((twin, run), key=lambda r: (not r.finished, -(r.frames or 0)))
            left_out.append(f"{copy.source} has the same settings and seed as {run.source}")
        runs[key] = run
    return list(runs.values()), left_out
