"""How many public pygame games are set up and learned, with only the score and the end named.

python benchmarks/public_games.py GAMES [NAME ...] [--minutes 5] [--workers 2] [--runs FOLDER]

GAMES has a checkout of each repository of public_games.toml, in the folder OWNER/NAME. Each game's
row is kept in docs/results/public-games.csv, and the tables are made from all the rows there.
"""

import argparse
import csv
import json
import subprocess
import sys
import tempfile
import time
import tomllib
import warnings
from contextlib import closing
from pathlib import Path

import numpy as np
from filelock import FileLock

import spriterl
from spriterl.games.hosted.pygame.game import ScriptGame
from spriterl.games.hosted.pygame.snapshot import Snapshot
from spriterl.run.config.config import new_config

LABELS = Path(__file__).with_suffix(".toml")
ROWS = Path(__file__).parents[1] / "docs" / "results" / "public-games.csv"
COLUMNS = (
    *("game", "set_up_seconds", "faults", "set_up_advice", "start", "keys", "mouse", "fps"),
    *("minutes", "workers", "seed", "frames", "score", "blind_score", "probability", "verdict"),
    "advice",
)
SEEDS = 3  # on each of which an episode must begin in play
UNPACED = (20, 120)  # frames a second that will do for a loop that never waits
UNTOUCHED = {  # by the design of `sprite`
    *("alien-invasion", "boing", "breakout", "doodle-jump", "mario-level-1", "pacman"),
    *("plane-war", "six-invaders", "space-invaders", "super-mario", "tetris", "whack-a-mole"),
}


def settings_of(label, games):
    name = f"pygame:{games / label['repository'] / label['entry']}"
    return {"name": name, "score": label["score"], "over": label.get("over")}


def game_settings(given):
    return new_config({"game": given}).sections["game"]


def action_faults(label, keys):
    actions = [set(action.split("+")) for action in keys]
    lacking = [
        f"lacks {needed}"
        for needed in label["must"]
        if not any(set(choice.split("+")) in actions for choice in needed.split("|"))
    ]
    return lacking + [f"has {key}" for key in label["never"] if any(key in a for a in actions)]


def begins_in_play(label, settings):
    """Lives that exist only in play would hold back the start of an episode that is not in it."""
    if label["playing"] == "True":
        return True
    with closing(settings.process(Snapshot(settings.script, settings.folder))) as process:
        for order in map(settings.order, range(SEEDS)):
            frames = process.start(order).frames
            held_back = order._replace(lives=f"1 / bool({label['playing']})", patience=frames + 1)
            try:
                if process.start(held_back).frames != frames:
                    return False
            except spriterl.SpriterlError:
                return False
    return True


def random_play_ends(game):
    rng = np.random.default_rng(0)
    game.reset()
    while not any((outcome := game.step(rng.integers(game.actions)))[2:4]):
        pass
    return outcome.terminated


def set_up(label, given):
    """Work the settings out, and compare them with the label."""
    began = time.perf_counter()
    try:
        game = ScriptGame(game_settings(given), np.random.default_rng(0))
    except spriterl.SpriterlError as error:
        return {"faults": "refused", "set_up_advice": str(error)}
    seconds, chosen = time.perf_counter() - began, game.chosen
    faults = action_faults(label, chosen["keys"])
    slowest, fastest = (0.95 * label["fps"], 1.05 * label["fps"]) if "fps" in label else UNPACED
    if not slowest <= chosen["fps"] <= fastest:
        faults.append("wrong pace")
    if not begins_in_play(label, game_settings(given | chosen)):
        faults.append("begins before play")
    with closing(game):
        if label["ends"] and not random_play_ends(game):
            faults.append("never ends")
    return {
        "set_up_seconds": round(seconds, 1),
        "faults": "; ".join(faults),
        "set_up_advice": " ".join(map(first_sentence, game.advice)),
        "start": ",".join(chosen["start"]),
        "keys": ",".join(chosen["keys"]),
        "mouse": chosen["mouse"],
        "fps": chosen["fps"],
    }


def first_sentence(advice):
    return advice.partition(". ")[0].removesuffix(".") + "."


def train(given, out, options):
    budget = {"minutes": options.minutes, "workers": options.workers, "seed": 0}
    flags = [f"--{key}={value}" for key, value in (budget | {"out": out}).items()]
    flags += [f"--set=game.{key}={given[key]}" for key in ("score", "over") if given[key]]
    command = [sys.executable, "-m", "spriterl", "train", given["name"], "--json", *flags]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode:
        *_, error = (line for line in done.stderr.splitlines() if "error" in line.lower())
        return budget | {"verdict": "failed", "advice": error}
    result = json.loads(done.stdout)
    figures = {key: result[key] for key in ("frames", "score", "blind_score")}
    figures["probability"] = result["probability_of_improvement"]
    return {
        **budget,
        **{key: value and round(value, 2) for key, value in figures.items()},
        "verdict": result["verdict"],
        "advice": " ".join(map(first_sentence, result["advice"])),
    }


def keep(name, values):
    """Several of these commands may run at once, on different games."""
    with FileLock(Path(tempfile.gettempdir(), f"{ROWS.name}.lock")):
        rows = stored_rows()
        rows[name] = rows.get(name, {"game": name}) | values
        with ROWS.open("w", newline="", encoding="utf-8") as file:
            writer = csv.DictWriter(file, COLUMNS, lineterminator="\n")
            writer.writeheader()
            writer.writerows(rows[name] for name in sorted(rows))


def stored_rows():
    lines = ROWS.read_text("utf-8").splitlines() if ROWS.exists() else []
    return {row["game"]: row for row in csv.DictReader(lines)}


def print_tables(rows):
    trained = [row for row in rows if row["verdict"]]
    untouched = [row for row in trained if row["game"] in UNTOUCHED]
    unsaid = [
        row
        for row in rows
        if (row["faults"] and not row["set_up_advice"])
        or (row["verdict"] not in ("", "learned") and not row["advice"])
    ]
    counts = {
        "reach play with the right actions, pace and end": (
            [r for r in rows if not r["faults"]],
            rows,
        ),
        "learned": ([row for row in trained if row["verdict"] == "learned"], trained),
        "learned, of the untouched games": (
            [row for row in untouched if row["verdict"] == "learned"],
            untouched,
        ),
        "a wrong set-up, or a failure to learn, that goes unsaid": (unsaid, rows),
    }
    print("| | games | share |\n|---|--:|--:|")
    for what, (some, of) in counts.items():
        print(f"| {what} | {len(some)} of {len(of)} | {len(some) / max(len(of), 1):.0%} |")
    print("\n| game | set-up | cores | frames | `sprite` | best blind policy | verdict |")
    print("|---|---|--:|--:|--:|--:|---|")
    for row in rows:
        frames = f"{int(row['frames']) / 1000:,.0f}k" if row["frames"] else ""
        scores = [f"{float(row[key]):,.1f}" if row[key] else "" for key in ("score", "blind_score")]
        faults = row["faults"].replace("|", " or ")
        name = row["game"] + ("" if row["game"] in UNTOUCHED else " (tuned)")
        cells = [name, faults or "right", row["workers"], frames, *scores]
        print(f"| {' | '.join(cells)} | {row['verdict']} |")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("games", type=Path)
    parser.add_argument("names", nargs="*", help="only these games")
    parser.add_argument("--minutes", type=float, default=5)
    parser.add_argument("--workers", type=int, default=2)
    parser.add_argument("--runs", type=Path, default=Path("runs/public-games"))
    parser.add_argument("--only", choices=("set-up", "training", "tables"))
    options = parser.parse_args()
    warnings.simplefilter("ignore")  # of episodes that are cut
    for label in tomllib.loads(LABELS.read_text("utf-8"))["game"]:
        name, given = label["name"], settings_of(label, options.games.resolve())
        if options.names and name not in options.names:
            continue
        row = set_up(label, given) if options.only in (None, "set-up") else {}
        if options.only in (None, "training"):
            row |= train(given, options.runs / name, options)
        if row:
            keep(name, row)
    print_tables(list(stored_rows().values()))


if __name__ == "__main__":
    main()
