"""The statements of a Python game that never ran."""

import linecache
import warnings
from collections.abc import Mapping
from contextlib import suppress
from itertools import groupby
from pathlib import Path
from typing import Any, NamedTuple

import coverage

MOST_SHOWN = 400  # lines on the page, of each file


class FileCoverage(NamedTuple):
    statements: list[int]
    unrun: list[int]


def measured(lines: Mapping[str, set[int]]) -> dict[str, FileCoverage]:
    """Take the lines that ran, by file. A file that was never imported is left out."""
    measure = coverage.Coverage(data_file=None, config_file=False)
    measure.get_data().add_lines({str(Path(file).resolve()): ran for file, ran in lines.items()})
    files = {}
    for file in sorted(lines):
        with suppress(coverage.CoverageException), warnings.catch_warnings(action="ignore"):
            _, statements, _, unrun, _ = measure.analysis2(file)  # which fails if it has gone
            files[file] = FileCoverage(statements, unrun)
    return files


def excerpts(file: str, found: FileCoverage) -> list[list[dict[str, Any]]]:
    """Give each run of unrun statements as source, after the statement that comes before it."""
    unrun, before = set(found.unrun[:MOST_SHOWN]), list[int]()
    blocks = []
    for missed, group in groupby(found.statements, unrun.__contains__):
        numbers = list(group)
        if missed:
            blocks.append(
                [
                    {"number": n, "text": linecache.getline(file, n).rstrip(), "ran": n in before}
                    for n in before + numbers
                ]
            )
        before = numbers[-1:]
    return blocks
