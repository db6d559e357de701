"""AOD-RL's Table I: each agent's score as a share of OPT's, by map and condition."""

from collections import defaultdict
from statistics import fmean, stdev
from typing import Any

from spriterl.analysis.reports import published
from spriterl.analysis.reports.grouping import TRAINING_KEYS, Grouping, Method
from spriterl.analysis.reports.runs import REVISION, Result
from spriterl.analysis.reports.score_tables import heading, notes_for
from spriterl.analysis.reports.tables import Cell, Table

_DISTURBANCES = ("game.interference", "game.blur")
_SAME_WORLD = (*_DISTURBANCES, *TRAINING_KEYS)


def condition(result: Result) -> str:
    """Name the run's condition as the paper does: Origin, Interference-10 or Blur-3."""
    levels = {key[5:].title(): result.settings.get(key) for key in _DISTURBANCES}
    return " ".join(f"{name}-{level}" for name, level in levels.items() if level) or "Origin"


def world(result: Result) -> tuple[Any, ...]:
    """The game's settings, but for those that change only the picture or how it is trained on."""
    items = result.settings.items()
    return tuple((k, v) for k, v in items if k.startswith("game.") and k not in _SAME_WORLD)


def yardstick(
    grouping: Grouping, agent: str, like: Result, terms: str
) -> tuple[Method, list[Result]] | None:
    """Find the seeds of `opt` or `random` in the same world. Disturbances do not reach either.

    Of several, it prefers the same terms, then the same condition, then the newest revision.
    """
    found = [
        (method, seeds)
        for (_, method), seeds in grouping.cells.items()
        if seeds[0].agent == agent and not seeds[0].yours and world(seeds[0]) == world(like)
    ]
    found.sort(key=lambda f: (-f[1][0].settings[REVISION], f[0]))
    found.sort(key=lambda f: (f[0].terms != terms, condition(f[1][0]) != condition(like)))
    return found[0] if found else None


def opt_table(grouping: Grouping) -> Table | None:
    """There is no table without an `opt` run to divide by."""
    cells: dict[str, dict[Method, Cell]] = defaultdict(dict)
    ratios: dict[Method, list[float]] = defaultdict(list)
    examples: dict[str, Result] = {}
    for (task, method), seeds in grouping.cells.items():
        first = seeds[0]
        if first.agent in ("opt", "random") or first.yours:
            continue
        opt = yardstick(grouping, "opt", first, method.terms)
        if not opt:
            continue
        random = yardstick(grouping, "random", first, method.terms)
        score, top = _mean(seeds), _mean(opt[1])
        floor = _mean(random[1]) if random else top
        mark = " ‡" if opt[0].terms != method.terms else ""
        if not (first.finished and opt[1][0].finished):
            mark += " †"
        share = f"{score / top:.2f}" if top > 0 else "–"
        cells[task][method] = Cell(share + mark, _detail(seeds, top, floor))
        ratios[method] += [score / top] if top > 0 else []
        examples[task] = first
    if not cells:
        return None
    methods = [method for method in grouping.methods if method in ratios]
    theirs, agents = published.fractions_of_opt(), ("image", "image-ae", "aod")
    rows = []
    for task in sorted(cells, key=grouping.tasks.index):
        example = examples[task]
        place = (str(example.settings.get("game.map")), condition(example).lower())
        printed = [theirs.get((*place, agent)) for agent in agents]
        rows.append(
            [
                Cell(_place(task, example)),
                *(cells[task].get(method, Cell("not run")) for method in methods),
                *(Cell("–" if p is None else f"{p:.2f}", published=True) for p in printed),
            ]
        )
    overall = [_overall(ratios[method], len(rows)) for method in methods]
    rows.append([Cell("mean"), *overall, *[Cell("", published=True)] * len(agents)])
    header = [Cell("map and condition"), *(heading(grouping, method) for method in methods)]
    header += [Cell(f"{agent} (published)", "2,000 episodes", published=True) for agent in agents]
    notes = [
        "Score / OPT, where OPT's score is above zero. In brackets, where there is a random run: "
        "(score − random) / (OPT − random), which stays meaningful near zero. "
        "A cell is one seed, unless it counts its seeds and gives their standard deviation.",
        *notes_for(grouping, [*header, *(cell for row in rows for cell in row)]),
        "Published ratios: Chen, Yuan and Li 2019. Their game and maps are not ours.",
    ]
    return Table("opt-ratios", "Share of OPT's score (AOD-RL's Table I)", header, rows, notes)


def _detail(seeds: list[Result], top: float, floor: float) -> str:
    parts = []
    if len(seeds) > 1:
        spread = f"± {stdev(result.score for result in seeds) / top:.2f}, " if top > 0 else ""
        parts.append(f"{spread}{len(seeds)} seeds")
    if top > floor:
        parts.append(f"({(_mean(seeds) - floor) / (top - floor):.2f})")
    return " ".join(parts)


def _place(task: str, example: Result) -> str:
    """The map, the condition, and any other of the game's settings that sets a row apart."""
    named = ("map=", *(f"{key[5:]}=" for key in _DISTURBANCES))
    others = [word for word in task.split()[1:] if not word.startswith(named)]
    return ", ".join([f"map {example.settings.get('game.map')}", condition(example), *others])


def _overall(ratios: list[float], rows: int) -> Cell:
    """A mean over fewer than all rows says so, since it cannot be compared with the others."""
    if not ratios:
        return Cell("–")
    detail = f"({len(ratios)} of {rows} rows)" if len(ratios) < rows else ""
    return Cell(f"{fmean(ratios):.2f}", detail)


def _mean(seeds: list[Result]) -> float:
    return fmean(result.score for result in seeds)
