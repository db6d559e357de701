"""The time of a report over all of the B-PRO paper's Table 1, as 8,100 made-up runs."""

import json
import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter

import numpy as np

from spriterl.analysis.reports.report import report
from spriterl.run.storage.log import HEADER
from spriterl.run.storage.migrations import FORMAT
from spriterl.suites.definition import read_suite
from spriterl.suites.folder import SuiteFolder
from spriterl.suites.plan import plan

EPISODES, LENGTH = 5_000, 4_000


def make_runs(root: Path) -> None:
    rng = np.random.default_rng(0)
    logs = [
        HEADER + "".join(f"{n},{n * LENGTH},{s},{n / 3:.3f}\n" for n, s in enumerate(scores, 1))
        for scores in rng.poisson(np.outer(rng.uniform(5, 30, 50), np.arange(EPISODES) ** 0.5))
    ]
    suite = read_suite("bpro-table1", {})
    for run in plan(suite, SuiteFolder(root), trusted=False):
        folder = root / run.name
        (folder / "evaluations").mkdir(parents=True)
        (folder / "config.json").write_text(json.dumps({"format": FORMAT, **run.config.document()}))
        (folder / "episodes.csv").write_text(logs[rng.integers(len(logs))])
        test = {"kind": "test", "episodes": 500, "scores": rng.poisson(900, 500).tolist()}
        (folder / "evaluations" / f"{EPISODES * LENGTH:012d}-0.json").write_text(json.dumps(test))


if __name__ == "__main__":
    with TemporaryDirectory() as temporary:
        runs = Path(temporary, "runs")
        make_runs(runs)
        began = perf_counter()
        size = sum(len(path.read_bytes()) for path in runs.rglob("*.*"))
        reading, began = perf_counter() - began, perf_counter()
        result = report([runs], Path(sys.argv[1] if sys.argv[1:] else temporary), show=False)
        took = perf_counter() - began
    ratio = f"{took / reading:.0f} times that of reading them"
    print(f"{result['runs']:,} runs, {size / 1e6:,.0f} MB: {took:.1f} s, {ratio}")
