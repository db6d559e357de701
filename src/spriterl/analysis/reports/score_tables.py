"""The B-PRO paper's Table 1, and human-normalised aggregates, with published scores beside ours."""

from collections import defaultdict
from collections.abc import Iterator
from statistics import fmean, stdev
from typing import NamedTuple

import numpy as np

from spriterl.analysis.reports import game_sets, published, statistics
from spriterl.analysis.reports.grouping import Grouping, Method
from spriterl.analysis.reports.published import Published
from spriterl.analysis.reports.tables import Cell, Table
from spriterl.system.progress import short_score

_OTHER_TERMS = "‡ Under another protocol or budget than {}, so not directly comparable."
_UNFINISHED = "† No seed has finished: this is the score so far."
_TUNED = "Tuned games are those that sprite was designed on."
_NEARLY_ALL = 0.93  # of a set's games: some papers lack two of the 33 untouched ones


class MethodScores(NamedTuple):
    heading: Cell
    scores: dict[str, list[float]]
    """Each task has a score for each seed, or one published mean."""


class _Means(NamedTuple):
    """A method has a human-normalised score in each game, which is the mean of its seeds."""

    heading: Cell
    percents: dict[str, float]


class _Column(NamedTuple):
    """A column has a cell for each method, which is None if the method lacks its games."""

    heading: Cell
    games: set[str]
    cells: list[str | None]


def means(grouping: Grouping) -> np.ndarray:
    """(tasks, methods), with NaN where there is no run."""
    table = np.full((len(grouping.tasks), len(grouping.methods)), np.nan)
    for (task, method), seeds in grouping.cells.items():
        place = grouping.tasks.index(task), grouping.methods.index(method)
        table[place] = fmean(result.score for result in seeds)
    return table


def heading(grouping: Grouping, method: Method, is_published: bool = False) -> Cell:
    mark = "" if method.terms == grouping.usual_terms else " ‡"
    return Cell(method.label + mark, method.terms, published=is_published)


def notes_for(grouping: Grouping, cells: list[Cell]) -> list[str]:
    """The notes of the marks that these cells bear."""
    notes = {"‡": _OTHER_TERMS.format(grouping.usual_terms), "†": _UNFINISHED}
    return [note for mark, note in notes.items() if any(c.text.endswith(mark) for c in cells)]


def _published(grouping: Grouping) -> dict[Method, dict[str, Published]]:
    """Each published agent of our runs' protocols, at its budget that is nearest to theirs."""
    budgets = defaultdict(list)
    for seeds in grouping.cells.values():
        budgets[seeds[0].protocol].append(seeds[0].frames or seeds[0].settings.get("frames") or 1)
    columns: dict[Method, dict[str, Published]] = defaultdict(dict)
    for protocol, frames in budgets.items():
        ours = float(np.median(frames))
        for game in grouping.tasks:
            for score in published.nearest(published.of_agents(game, protocol), ours):
                terms = ", ".join(filter(None, [protocol, score.differs, score.budget]))
                columns[Method(f"{score.agent} (published)", terms)][game] = score
    return dict(sorted(columns.items()))


def has_sprite(grouping: Grouping) -> bool:
    return any(seeds[0].agent == "sprite" for seeds in grouping.cells.values())


def _sources(columns: dict[Method, dict[str, Published]]) -> list[str]:
    sources = sorted({score.source for column in columns.values() for score in column.values()})
    return [f"Published scores: {'; '.join(sources)}."] if sources else []


def seeds_cell(scores: list[float]) -> Cell:
    """Give the seeds' mean, their standard deviation and their number."""
    spread = f"± {short_score(stdev(scores))} " if len(scores) > 1 else ""
    return Cell(short_score(fmean(scores)), f"{spread}({len(scores)})") if scores else Cell("–")


def scores_table(grouping: Grouping, name: str, title: str) -> Table:
    table, theirs = means(grouping), _published(grouping)
    contested = (~np.isnan(table)).sum(axis=1, keepdims=True) > 1
    best = statistics.is_best(table) & contested
    rows, sprite = [], has_sprite(grouping)
    for task, row_best in zip(grouping.tasks, best, strict=True):
        row = [Cell(task, "(tuned)" if sprite and task in game_sets.TUNED else "")]
        for method, bold in zip(grouping.methods, row_best, strict=True):
            seeds = grouping.cells.get((task, method), [])
            cell = seeds_cell([result.score for result in seeds])
            mark = "" if all(result.finished for result in seeds) else " †"
            row.append(cell._replace(text=cell.text + mark, best=bool(bold)))
        for column in theirs.values():
            score = column.get(task)
            spread = f"± {short_score(score.std)}" if score and score.std is not None else ""
            row.append(Cell(short_score(score.score) if score else "–", spread, published=True))
        rows.append(row)
    notes = ["The mean over seeds ± their standard deviation, and (the number of seeds)."]
    if any(row[0].detail for row in rows):
        notes.append(_TUNED)
    whole = table[~np.isnan(table).any(axis=1)]
    if len(grouping.methods) > 1 and len(whole):
        counts = [Cell(f"{round(count, 2):g}") for count in statistics.times_best(whole)]
        rows.append([Cell("times best"), *counts, *[Cell("", published=True)] * len(theirs)])
        notes.append(
            f"Bold is a row's best, published scores apart. Times best counts the rows that "
            f"every method has ({len(whole)}), and a tie is shared."
        )
    header = [Cell("game"), *(heading(grouping, method) for method in grouping.methods)]
    header += [heading(grouping, method, is_published=True) for method in theirs]
    notes += notes_for(grouping, [*header, *(cell for row in rows for cell in row)])
    if "pong" in theirs.get(Method("bpro (published)", "ale2013, 5,000 episodes"), {}):
        notes.append(
            "The paper's −23.0 on pong is below the game's floor of −21; it is as printed."
        )
    return Table(name, title, header, rows, notes + _sources(theirs))


def method_scores(grouping: Grouping) -> list[MethodScores]:
    """List the report's own methods, and then the published ones."""
    columns = []
    for method in grouping.methods:
        cells = {task: seeds for (task, m), seeds in grouping.cells.items() if m == method}
        cell = heading(grouping, method)
        if any(not seeds[0].finished for seeds in cells.values()):
            cell = cell._replace(text=f"† {cell.text}")
        scores = {task: [r.score for r in seeds] for task, seeds in cells.items()}
        columns.append(MethodScores(cell, scores))
    for method, column in _published(grouping).items():
        scores = {game: [score.score] for game, score in column.items()}
        columns.append(MethodScores(heading(grouping, method, is_published=True), scores))
    return columns


def _normalised(grouping: Grouping) -> list[tuple[Cell, dict[str, np.ndarray]]]:
    """Each method's heading, and its seeds' scores in the games that have a human score."""
    return [
        (cell, {g: np.array([game_sets.normalised(g, s) for s in scores[g]]) for g in games})
        for cell, scores in method_scores(grouping)
        if (games := sorted(scores.keys() & published.random_and_human().keys()))
    ]


def by_method(
    grouping: Grouping, name: str, title: str, rows: list[list[Cell]], notes: list[str]
) -> Table:
    """The first of `rows` is the header."""
    rows = [[cell._replace(published=row[0].published) for cell in row] for row in rows]
    notes = notes + notes_for(grouping, [row[0] for row in rows])
    if any(row[0].text.startswith("†") for row in rows):
        notes.append(_UNFINISHED)
    return Table(name, title, rows[0], rows[1:], notes + _sources(_published(grouping)))


def aggregates_table(grouping: Grouping) -> Table | None:
    """There is no table if no game has a human score."""
    methods = _normalised(grouping)
    if not methods:
        return None
    rows = [[Cell(text) for text in ("method", "games", "median", "interquartile mean")]] + [
        [cell, Cell(str(len(games))), *map(percent, statistics.median_and_iqm([*games.values()]))]
        for cell, games in methods
    ]
    notes = [
        "0% is random play and 100% a professional tester, as DQN Zoo gives them. The brackets are "
        "95% intervals from a stratified bootstrap over seeds; with one seed a game there are none."
    ]
    if any(cell.published for cell, _ in methods):
        notes.append("A published row's interquartile mean is of its games' means, not its seeds.")
    if len({tuple(games) for _, games in methods}) > 1:
        notes.append("The rows do not all cover the same games.")
    return by_method(grouping, "aggregates", "Human-normalised scores", rows, notes)


def sets_table(grouping: Grouping) -> Table | None:
    """Compare the methods on each set of games that one of the report's own has played."""
    methods = [
        _Means(cell, {game: float(seeds.mean()) for game, seeds in games.items()})
        for cell, games in _normalised(grouping)
    ]
    ours = [method for method in methods if not method.heading.published]
    columns = [
        *_set_columns(methods, _sets(ours, has_sprite(grouping))),
        *_estimate_columns(methods),
    ]
    columns = [column for column in columns if any(column.cells[: len(ours)])]
    if not columns:
        return None
    notes = [
        "A pair is the median / the interquartile mean of the games' mean scores. "
        "The rows of a column cover the same games."
    ]
    if any("estimate" in column.heading.text for column in columns):
        notes += ["An estimate is of the median of all 57, by Aitchison, Sweetser and Hutter 2022."]
    if len(methods) > 1:
        games = {game for column in columns for game in column.games}
        columns += [_lead_column(method, methods, games) for method in ours]
    rows = [[Cell("method"), *(column.heading for column in columns)]]
    for place, method in enumerate(methods):
        rows.append([method.heading, *(Cell(column.cells[place] or "–") for column in columns)])
    return by_method(grouping, "atari-sets", "Human-normalised scores, by set", rows, notes)


def _sets(ours: list[_Means], tuned_apart: bool) -> dict[str, set[str]]:
    sets = {
        "Atari-57": set(published.random_and_human()),
        "Atari 100k's games": game_sets.ATARI_100K,
    }
    if tuned_apart:
        sets["sprite's tuned games"] = _played_by_all(ours, game_sets.TUNED)
        sets["untouched games"] = _played_by_all(ours, sets["Atari-57"] - game_sets.TUNED)
    return sets


def _played_by_all(methods: list[_Means], games: set[str]) -> set[str]:
    """Keep the games that every method has, ignoring the methods that have none of them."""
    played = [own for method in methods if (own := games & method.percents.keys())]
    return set.intersection(*played) if played else set()


def _set_columns(methods: list[_Means], sets: dict[str, set[str]]) -> Iterator[_Column]:
    """Score the methods that have nearly all of a set, on the games that all of those have."""
    for name, members in sets.items():
        entered = [
            method
            for method in methods
            if len(members & method.percents.keys()) > _NEARLY_ALL * len(members)
        ]
        games = members.intersection(*(method.percents for method in entered))
        if not games:
            continue
        cells = [_pair(method, games) if method in entered else None for method in methods]
        yield _Column(Cell(name, f"({len(games)})"), games, cells)


def _pair(method: _Means, games: set[str]) -> str:
    median, iqm = statistics.median_and_iqm([np.array([method.percents[game]]) for game in games])
    return f"{median.value:.1f}% / {iqm.value:.1f}%"


def _estimate_columns(methods: list[_Means]) -> Iterator[_Column]:
    for name, weights in {"Atari-10": game_sets.ATARI_10, "Atari-5": game_sets.ATARI_5}.items():
        cells = [
            f"{game_sets.estimate(weights, method.percents):.1f}%"
            if weights.keys() <= method.percents.keys()
            else None
            for method in methods
        ]
        yield _Column(Cell(f"{name}'s estimate"), set(weights), cells)


def _lead_column(leader: _Means, methods: list[_Means], games: set[str]) -> _Column:
    """Count the games in which `leader` scores more than each other method. A tie is no lead."""
    cells: list[str | None] = []
    for rival in methods:
        shared = games & leader.percents.keys() & rival.percents.keys()
        leads = sum(leader.percents[game] > rival.percents[game] for game in shared)
        cells.append(f"{leads} of {len(shared)}" if shared and rival is not leader else None)
    name = f"{leader.heading.text} leads in"
    if sum(method.heading.text == leader.heading.text for method in methods) > 1:
        name = f"{leader.heading.text} ({leader.heading.detail}) leads in"
    return _Column(Cell(name), games, cells)


def percent(estimate: statistics.Estimate) -> Cell:
    interval = "[{:.1f}, {:.1f}]".format(*estimate.interval) if estimate.interval else ""
    return Cell(f"{estimate.value:.1f}%", interval)
