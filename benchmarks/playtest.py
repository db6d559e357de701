"""What playtest finds, and how soon.

python benchmarks/playtest.py planted [NAME ...] [--seconds 600] [--seed 0]
python benchmarks/playtest.py coverage GAMES [NAME ...] [--seconds 600]
python benchmarks/playtest.py public GAMES [NAME ...] [--seconds 600]
python benchmarks/playtest.py goal GAME EXPR [--seconds 600] [--seed 0]

Times are the CPU seconds of the search and of all its processes, with one worker, so 600 stand for
five minutes on two cores. GAMES is as for public_games.py.

planted   Each game is searched until it has a suspect for each of its faults. A finding counts once
          it has replayed, and is false if it fits no fault.
coverage  Random held keys play for the whole time. The search then runs until it has as many lines.
public    Each game gets a whole playtest with no setting, for so many seconds on the clock. Its
          report goes to runs/playtests.
"""

import argparse
import time
import tomllib
from collections import Counter
from pathlib import Path
from statistics import median

import spriterl
from spriterl.analysis.playtest import Budget, config_for, exploring
from spriterl.analysis.playtest.earlier import Earlier
from spriterl.analysis.playtest.findings import confirmed
from spriterl.core.interfaces import Inspection
from spriterl.run.search.goal import Goal
from spriterl.system.cpu_time import family_seconds
from spriterl.system.progress import progress

HERE = Path(__file__).parent
PLANTED = {  # each fault's kind, and a part of its summary
    "../../examples/caves": [
        ("crash", "IndexError"),
        ("dead_end", "is trapped"),
        ("dead_end", "falls for ever"),
        ("slow_frame", "caves.py"),
    ],
    "crate": [("dead_end", "can no longer move"), ("slow_frame", "crate.py")],
    "levers": [("slow_frame", "levers.py")],
    "maze": [("hang", "maze.py")],
    "menus": [("crash", "IndexError")],
    "orchard": [("crash", "IndexError")],
    "pump": [("crash", "ValueError")],
    "restart": [("crash", "TypeError")],
    "shop": [("crash", "ZeroDivisionError")],
    "two_doors": [("dead_end", "can no longer be won")],
    "vault": [("crash", "KeyError")],
    "waves": [("hang", "waves.py")],
    "sound_sandbox": [],
    "sound_screens": [],
}


class CpuBudget(Budget):
    """It is spent after so many CPU seconds, or once `is_done` holds. It looks once a second."""

    def __init__(self, seconds):
        super().__init__(None, 1)
        self._seconds, self.used, self._next = seconds, 0, 0

    def start(self, is_done):
        self._is_done, self._first, self._done = is_done, family_seconds(), False

    def spent(self, scouts):
        if not self._done and (time.perf_counter() > self._next or self._is_done(quickly=True)):
            self.used, self._next = family_seconds() - self._first, time.perf_counter() + 1
            self._done = self._is_done(quickly=False)
        return 1 if self._done else self.used / self._seconds


def search(found, is_done):
    found.budget.start(is_done)
    with progress("searching", 1, "", show=False) as bar:
        found.run(Earlier(), [], bar)
    return found.budget.used


def planted(name, seconds, seed):
    """Give the numbers of faults found and of false findings, and the time."""
    faults, path = PLANTED[name], (HERE / "planted" / f"{name}.py").resolve()
    wanted = Counter(kind for kind, _ in faults)
    config = config_for(f"pygame:{path}", seed, {})
    with exploring(config, CpuBudget(seconds), None, Earlier(), 1) as found:

        def is_done(quickly):
            return not quickly and faults and Counter(s.kind for s in found.suspects()) >= wanted

        used = search(found, is_done)
        kept = [confirmed(s, lambda suspect: suspect.way, found.setups) for s in found.suspects()]
    summaries = [(one.suspect.kind, one.summary) for one in kept if one]
    hits = sum(any(kind == k and words in s for k, s in summaries) for kind, words in faults)
    print(
        f"{path.stem}: {hits} of {len(faults)} in {used:.0f} s, {found.frames:,} frames", summaries
    )
    return hits, len(summaries) - hits, used


def random_lines(found, seconds):
    """Count the lines that random play reaches, which holds each action for three decisions."""
    game, planner, lines = found.setups.game(), found.main.planner, set()
    game.inspect(Inspection(lines=True))
    end, over = family_seconds() + seconds, True
    while family_seconds() < end:
        for action in planner.plan(planner.even_style(), 100):
            try:
                over = (game.reset() and False) if over else any(game.step(action)[2:4])
            except Exception as error:
                if not (over := game.raised(error)):
                    raise
            lines |= {(file, n) for file, ran in game.insight().lines.items() for n in ran}
    return len(lines)


def script_of(label, games):
    return f"pygame:{games / label['repository'] / label['entry']}"


def coverage(label, games, seconds):
    settings = {"game.score": label["score"], "game.over": label.get("over")}
    config = config_for(script_of(label, games), 0, settings)
    with exploring(config, CpuBudget(seconds), None, Earlier(), 1) as found:
        target = random_lines(found, seconds)

        def lines():
            return sum(map(len, found.lines().values()))

        used = search(found, lambda quickly: lines() >= target)
        share = used / seconds if lines() >= target else float("inf")
        suspects = [suspect.summary for suspect in found.suspects()]
        print(f"{label['name']}: {lines()} of {target} lines in {used:.1f} s", suspects)
    return share


def public(label, games, seconds):
    game, out = script_of(label, games), Path("runs/playtests", label["name"])
    try:
        result = spriterl.playtest(game, out, minutes=seconds / 60, workers=1, progress=False)
    except spriterl.SpriterlError as error:
        print(f"{label['name']}: refused, as {error}")
        return
    run = 1 - sum(map(len, result["unrun_lines"].values())) / result["statements"]
    print(f"{label['name']}: {run:.0%} of its statements in {result['seconds']:.0f} s")
    for finding in result["findings"]:
        print(f"  {finding['summary']} ({finding['decisions']} decisions)")


def goal(game, expression, seconds, seed):
    config = config_for(game, seed, {})
    with exploring(config, CpuBudget(seconds), Goal(expression), Earlier(), 1) as found:
        used = search(found, lambda quickly: bool(found.watch.way))
    print(f"{'reached' if found.watch.way else 'missed'} in {used:.0f} s, {found.frames:,} frames")


def main():
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("what", choices=["planted", "coverage", "public", "goal"])
    parser.add_argument("words", nargs="*")
    parser.add_argument("--seconds", type=float, default=600)
    parser.add_argument("--seed", type=int, default=0)
    given = parser.parse_args()
    if given.what == "goal":
        goal(*given.words, given.seconds, given.seed)
    elif given.what == "planted":
        names = [name for name in PLANTED if Path(name).name in given.words or not given.words]
        hits, false, _ = zip(*(planted(n, given.seconds, given.seed) for n in names), strict=True)
        total = sum(len(PLANTED[name]) for name in names)
        print(f"{sum(hits)} of {total} faults found, and {sum(false)} false findings")
    else:
        games, *names = given.words
        labels = tomllib.loads((HERE / "public_games.toml").read_text())["game"]
        labels = [label for label in labels if label["name"] in names or not names]
        if given.what == "public":
            for label in labels:
                public(label, Path(games), given.seconds)
        else:
            shares = [coverage(label, Path(games), given.seconds) for label in labels]
            print(f"The median search takes {median(shares):.2f} of random play's time.")


if __name__ == "__main__":
    main()
