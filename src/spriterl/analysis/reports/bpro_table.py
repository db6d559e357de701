"""Our trials of `bpro` at its paper's full protocol, held against that paper's Table 1."""

import math
from statistics import fmean
from typing import NamedTuple

from spriterl.analysis.reports import published
from spriterl.analysis.reports.grouping import Grouping
from spriterl.analysis.reports.published import Published
from spriterl.analysis.reports.run_rows import changed
from spriterl.analysis.reports.tables import Cell, Table
from spriterl.system.progress import short_score

_TERMS = "ale2013, 5,000 episodes"


class Trial(NamedTuple):
    game: str
    ours: float
    theirs: Published
    baselines: list[Published]

    @property
    def deviations(self) -> float:
        gap, std = self.ours - self.theirs.score, self.theirs.std
        if std:
            return gap / std
        return math.copysign(math.inf, gap) if gap else 0.0

    @property
    def rival(self) -> Published:
        return max(self.baselines, key=lambda baseline: baseline.score)


def trials(grouping: Grouping) -> list[Trial]:
    found = []
    for (game, method), seeds in grouping.cells.items():
        run = seeds[0]
        full = run.agent == "bpro" and method.terms == _TERMS and run.finished and not run.yours
        theirs = {score.agent: score for score in published.of_agents(game, run.protocol)}
        if full and theirs and not changed(run):
            ours = fmean(seed.score for seed in seeds)
            found.append(Trial(game, ours, theirs.pop("bpro"), [*theirs.values()]))
    return sorted(found)


def bpro_table(found: list[Trial]) -> Table | None:
    if not found:
        return None
    ahead = [(t.ours > t.rival.score, t.theirs.score > t.rival.score) for t in found]
    rows = [
        [
            Cell(t.game),
            Cell(short_score(t.ours), best=wins[0]),
            Cell(short_score(t.theirs.score), f"± {short_score(t.theirs.std or 0)}", wins[1], True),
            Cell(f"{t.deviations:+.1f}" if t.theirs.std else "–"),
            Cell(short_score(t.rival.score), t.rival.agent, published=True),
        ]
        for t, wins in zip(found, ahead, strict=True)
    ]
    within = sum(abs(trial.deviations) <= 2 for trial in found)
    ours, theirs = map(sum, zip(*ahead, strict=True))
    notes = [
        f"Ours is within two of the paper's deviations in {within} of {len(found)} games. It beats "
        f"the paper's four baselines in {ours} (bold), and the paper's own bpro does in {theirs}.",
        "Published scores: Talvitie and Bowling 2015.",
    ]
    names = ("game", "ours", "published", "deviations off", "best baseline")
    header = [Cell(name, published=name in names[2::2]) for name in names]
    return Table("bpro-table1", "bpro against its paper's Table 1", header, rows, notes)
