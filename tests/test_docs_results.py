"""The docs' tables of scores agree with the rows in docs/results."""

import re
import runpy
from collections import defaultdict, namedtuple
from pathlib import Path
from statistics import fmean, median
from typing import NamedTuple

import pytest
from scipy.stats import trim_mean

from spriterl.analysis.reports import published
from spriterl.analysis.reports.game_sets import TUNED, normalised
from spriterl.analysis.reports.grouping import budget
from spriterl.analysis.reports.report import report
from spriterl.analysis.reports.run_rows import read_rows
from spriterl.analysis.reports.spreadsheets import Sheet

ROOT = Path(__file__).parents[1]
README = (ROOT / "README.md").read_text("utf-8")
PAGES = {page.name: page.read_text("utf-8") for page in (ROOT / "docs").glob("*.md")}


@pytest.mark.parametrize("name", sorted({*re.findall(r"<!-- (\S+): ", "".join(PAGES.values()))}))
def test_a_drawn_table_is_what_report_gives(name, tmp_path, monkeypatch):
    monkeypatch.setattr("spriterl.analysis.reports.figures._png", lambda _: b"")
    report([ROOT / "docs" / "results" / f"{name}.csv"], tmp_path, show=False)
    redrawn = runpy.run_path(str(ROOT / "scripts" / "keep_results.py"))["redrawn"]
    assert {file: redrawn(page, name, tmp_path) for file, page in PAGES.items()} == PAGES


def runs_of(name):
    return read_rows(Sheet(ROOT / "docs" / "results" / f"{name}.csv"))


def tables(page):
    """Each table is a list of rows, the header first, and each row is a list of plain cells."""
    return [
        [
            [re.sub(r"[`*]", "", cell).strip() for cell in re.split(r"(?<!\\)\|", line)[1:-1]]
            for line in table.splitlines()
            if not re.fullmatch(r"[|:\s-]+", line)
        ]
        for table in re.findall(r"(?m)(?:^\|.*\n?)+", page)
    ]


class Place(NamedTuple):
    """A score stands in one cell. `order` sorts the scores that share that cell."""

    row: str
    """This pattern matches the row's whole first cell."""
    column: str
    """This pattern matches the column's whole heading."""
    order: float = 0


def in_the_sweep(run):
    return Place(
        re.escape(str(run.settings["learner.alpha"])), run.game, run.settings["learner.lambda"]
    )


def in_the_extensions(run):
    kinds = ("row", "column", "sign", "direction")
    added = [kind for kind in kinds if run.settings[f"encoder.{kind}_offsets"]]
    row = f"and {added[-1]}" if added else "bpro's own"
    return Place(row, run.game, -run.settings["encoder.block_width"])


def by_agent_and_game(run):
    return Place(run.agent, run.game)


def by_pixel_code(run):
    return Place(run.settings["encoder.pixel_code"], "the test")


def beside_machado(run):
    return Place(run.game, ".*last 100 episodes")


def beside_dqn(run):
    return Place(".*last 100 episodes.*", rf"{run.agent}\b.*")


def in_minatar(run):
    return Place(run.game.removeprefix("gym:MinAtar/").removesuffix("-v1"), "training score")


WRITTEN = {
    "bpro-sweep": ("b-pro.md", in_the_sweep),
    "bpro-extensions": ("b-pro.md", in_the_extensions),
    "linear-1m": ("linear-agents.md", by_agent_and_game),
    "lsh-codes": ("linear-agents.md", by_pixel_code),
    "blob-prost": ("linear-agents.md", beside_machado),
    "dqn": ("aod-rl.md", beside_dqn),
    "sprite-minatar": ("sprite-scores.md", in_minatar),
}


def numbers(cell):
    """The signed numbers of a cell are read in order, without their errors."""
    plain = re.sub(r"±\s*[\d.,]*\d|(?<=\d),(?=\d{3})", "", cell).replace("−", "-")
    return [float(number) for number in re.findall(r"-?\d+(?:\.\d+)?", plain)]


def wrong_cells(page, runs, place_of):
    """Each place that does not hold just its runs' scores is listed, with what it holds."""
    expected = defaultdict(list)
    for run in sorted(runs, key=lambda run: place_of(run).order):
        expected[place_of(run)[:2]].append(round(run.score, 1 if abs(run.score) < 100 else 0))
    cells = [
        (row[0], heading, cell)
        for header, *rows in tables(page)
        for row in rows
        for heading, cell in zip(header[1:], row[1:], strict=True)
    ]
    wrong = []
    for (row, column), scores in expected.items():
        shown = [
            numbers(cell)
            for label, heading, cell in cells
            if re.fullmatch(row, label) and re.fullmatch(column, heading)
        ]
        if shown != [scores]:
            wrong.append(f"row {row!r}, column {column!r} should have {scores}, and has {shown}")
    return wrong


@pytest.mark.parametrize("name", WRITTEN)
def test_a_written_table_has_every_score_of_its_rows(name):
    page, place_of = WRITTEN[name]
    assert wrong_cells(PAGES[page], runs_of(name), place_of) == []


@pytest.mark.parametrize(
    ("rows", "faults"),
    [
        ("| `a` | **−3.0** ± 0.5 | 1,200, 7.0 |\n| b | 5.0 | 9.0 |", 0),
        ("| b | 5.0 | 9.0 |\n| a | -3.0 | 1,200, 7.0 |", 0),
        ("| a | 3.0 | 1,200, 7.0 |\n| b | 5.0 | 9.0 |", 1),
        ("| a | −3.0 | 1,200, 7.0 |\n| b | −5.0 | 9.0 |", 1),
        ("| a | −3.0 | 1,200, 7.0 |\n| b | 5.1 | 9.0 |\n| c | 5.0 | |", 1),
        ("| a | −3.0 | 7.0, 1,200 |\n| b | 5.0 | 9.0 |", 1),
        ("| a | −3.0 | 1,200, 7.0 |\n| b | 9.0 | 5.0 |", 2),
        ("| a | 5.0 | 1,200, 7.0 |\n| b | −3.0 | 9.0 |", 2),
        ("| a | −3.0 | 1,200, 7.0 |", 2),
    ],
)
def test_a_wrong_swapped_or_missing_cell_or_a_wrong_sign_is_found(rows, faults):
    Run = namedtuple("Run", "agent game score")
    runs = [Run("a", "pong", -3), Run("a", "qbert", 1200.2), Run("a", "qbert", 7)]
    runs += [Run("b", "pong", 5), Run("b", "qbert", 9)]
    page = f"Prose may say 5.0.\n\n| agent | pong | qbert |\n|---|--:|--:|\n{rows}\n"
    assert len(wrong_cells(page, runs, by_agent_and_game)) == faults


def our_scores(name):
    seeds = defaultdict(list)
    for run in runs_of(name):
        seeds[run.game].append(run.score)
    return {game: fmean(scores) for game, scores in seeds.items()}


def their_scores(agent, budget, protocol):
    return {
        game: score.score
        for game in published.random_and_human()
        for score in published.of_agents(game, protocol)
        if (score.agent.lower(), score.budget) == (agent.lower(), f"{budget} frames")
    }


def pair(scores, games):
    """The median and the interquartile mean are worked out without the report's statistics."""
    percents = [normalised(game, scores[game]) for game in games]
    return f"{median(percents):.0f}% / {trim_mean(percents, 0.25):.0f}%"


def test_every_cell_of_the_readmes_results_is_what_the_rows_give():
    [(header, *rows)] = [table for table in tables(README) if table[0][0] == "agent"]
    ours, run = our_scores("sprite-atari"), runs_of("sprite-atari")[0]
    theirs = {
        (label, frames): their_scores(label.removesuffix(", published"), frames, run.protocol)
        for label, frames, *_ in rows[1:]
    }
    games = set(ours).intersection(*theirs.values())
    sets = [games, games & TUNED, games - TUNED]
    assert [numbers(heading) for heading in header[2:5]] == [[len(members)] for members in sets]
    frames = budget(run).removesuffix(" frames")
    expected = [["sprite", frames, *(pair(ours, members) for members in sets), ""]]
    for (label, frames), scores in theirs.items():
        assert label.endswith(", published")
        leads = sum(ours[game] > scores[game] for game in games)
        pairs = [pair(scores, members) for members in sets]
        expected.append([label, frames, *pairs, f"{leads} of {len(games)}"])
    assert rows == expected


def test_the_figures_in_the_readmes_prose_are_what_the_rows_give():
    all_57, ours = our_scores("sprite-atari"), our_scores("sprite-100k")
    bbf = their_scores("BBF at replay ratio 8", "400k", "atari100k")
    prose = " ".join(re.sub(r"(?m)^\|.*", "", README).split())
    expected = [pair(all_57, all_57), pair(bbf, ours), pair(ours, ours)]
    assert re.findall(r"−?\d+% / −?\d+%", prose) == expected
    leads = sum(ours[game] > bbf[game] for game in ours)
    assert f"leads in {leads} of the {len(ours)} games" in prose
