"""Normalised aggregates outside Atari: on Gameworld, on Procgen, and on any other games."""

from collections.abc import Mapping
from statistics import fmean

import numpy as np

from spriterl.analysis.reports import game_sets, statistics
from spriterl.analysis.reports.grouping import Grouping
from spriterl.analysis.reports.score_tables import (
    MethodScores,
    by_method,
    has_sprite,
    method_scores,
    percent,
)
from spriterl.analysis.reports.tables import Cell, Table

_Ranges = Mapping[str, tuple[float, float]]


def benchmark_table(grouping: Grouping, name: str, benchmark: game_sets.Benchmark) -> Table | None:
    """The table has rows for all of a method's games, for the tuned ones, and for the others."""
    ranges = benchmark.ranges()
    methods = method_scores(grouping)
    played = {task for task in grouping.tasks if task in ranges}
    sets = {"all": played}
    if has_sprite(grouping) and played & game_sets.TUNED and played - game_sets.TUNED:
        sets |= {"tuned": played & game_sets.TUNED, "untouched": played - game_sets.TUNED}
    rival = next((m for m in methods if m.heading.text.startswith(f"{benchmark.rival} (")), None)
    rows = []
    for set_name, members in sets.items():
        for method in methods:
            if games := sorted(members & method.scores.keys()):
                row = [method.heading, Cell(f"{set_name} ({len(games)})")]
                rows.append(
                    [*row, *_aggregates(method, games, ranges), _lead(method, rival, games)]
                )
    if not rows:
        return None
    header = _header(f"ahead of {benchmark.rival}")
    notes = [benchmark.scale, _INTERVALS, "A game is ahead if its mean over seeds is higher."]
    if len(sets) > 1:
        notes.append("Tuned games are those that sprite was designed on.")
    return by_method(grouping, name, "Normalised scores", [header, *rows], notes)


def relative_table(grouping: Grouping, name: str) -> Table | None:
    """Scale each game between its worst run and its best, as it has no published range.

    There is a table only if several methods have played several games in common.
    """
    methods = [method for method in method_scores(grouping) if not method.heading.published]
    shared = set.intersection(*(set(method.scores) for method in methods))
    pooled = {game: [s for method in methods for s in method.scores[game]] for game in shared}
    ranges = {game: (min(s), max(s)) for game, s in pooled.items() if min(s) < max(s)}
    if len(methods) < 2 or len(ranges) < 2:
        return None
    games = sorted(ranges)
    rows = [[m.heading, Cell(str(len(games))), *_aggregates(m, games, ranges)] for m in methods]
    scale = (
        "0% is a game's worst run in this report and 100% its best, so these figures only rank the "
        "methods here. They cover the games that every method has, where the scores differ."
    )
    return by_method(grouping, name, "Normalised scores", [_header(), *rows], [scale, _INTERVALS])


_INTERVALS = (
    "The brackets are 95% intervals from a stratified bootstrap over seeds; with one seed a game, "
    "or a published mean, there are none."
)


def _header(*more: str) -> list[Cell]:
    return [*map(Cell, ("method", "games", "mean", "median", "interquartile mean", *more))]


def _aggregates(method: MethodScores, games: list[str], ranges: _Ranges) -> list[Cell]:
    percents = []
    for game in games:
        low, high = ranges[game]
        percents.append(100 * (np.array(method.scores[game]) - low) / (high - low))
    return [*map(percent, (statistics.mean(percents), *statistics.median_and_iqm(percents)))]


def _lead(method: MethodScores, rival: MethodScores | None, games: list[str]) -> Cell:
    if rival is None or rival is method:
        return Cell("–")
    ahead = sum(fmean(method.scores[game]) > fmean(rival.scores[game]) for game in games)
    return Cell(f"{ahead} of {len(games)}")
