"""The docs' tables of scores agree with the rows in docs/results."""

import re
import runpy
from collections import Counter
from pathlib import Path

import pytest

from spriterl.commands.report import report
from spriterl.reports.run_rows import read_rows
from spriterl.reports.spreadsheets import Sheet

ROOT = Path(__file__).parents[1]
PAGES = {page.name: page.read_text("utf-8") for page in (ROOT / "docs").glob("*.md")}


@pytest.mark.parametrize("name", sorted({*re.findall(r"<!-- (\S+): ", "".join(PAGES.values()))}))
def test_a_drawn_table_is_what_report_gives(name, tmp_path, monkeypatch):
    monkeypatch.setattr("spriterl.reports.figures._png", lambda _: b"")
    report([ROOT / "docs" / "results" / f"{name}.csv"], tmp_path, show=False)
    redrawn = runpy.run_path(str(ROOT / "scripts" / "keep_results.py"))["redrawn"]
    assert {file: redrawn(page, name, tmp_path) for file, page in PAGES.items()} == PAGES


@pytest.mark.parametrize(
    ("name", "page"),
    [
        ("bpro-sweep", "b-pro.md"),
        ("bpro-extensions", "b-pro.md"),
        ("linear-1m", "linear-agents.md"),
        ("lsh-codes", "linear-agents.md"),
        ("blob-prost", "linear-agents.md"),
        ("dqn", "aod-rl.md"),
        ("sprite-1", "sprite-scores.md"),
        ("sprite-other", "sprite-scores.md"),
    ],
)
def test_a_written_table_has_every_score_of_its_rows(name, page):
    tables = " ".join(re.findall(r"(?m)^\|.*", PAGES[page]))
    shown = re.findall(r"\d+(?:\.\d+)?", re.sub(r"(?<=\d),(?=\d)", "", tables))
    rows = read_rows(Sheet(ROOT / "docs" / "results" / f"{name}.csv"))
    assert not Counter(
        abs(round(run.score, 1 if abs(run.score) < 100 else 0)) for run in rows
    ) - Counter(map(float, shown))
