"""In how many games is the score that is read from the screen the true one?

python benchmarks/screen_score.py GAMES [NAME ...] [--labels FILE | --pages] [--decisions N]

The truth is ALE's reward in the Atari-57, and the labelled score in the games of public_games.toml,
of which GAMES has checkouts. The reader was developed on those. With --labels, the games are those
of another such file, and with --pages those of public_pages.toml. Both count as unseen.
A script's set-up is taken from its run in --runs, if public_games.py has made one.
Each game's row is kept in docs/results/screen-score.csv, and the table is made from all the rows.
"""

import argparse
import csv
import json
import time
import tomllib
import warnings
from contextlib import closing
from functools import partial
from importlib.resources import files
from itertools import islice
from pathlib import Path

import numpy as np
import public_pages
from public_games import LABELS, settings_of

from spriterl import SpriterlError
from spriterl.core.interfaces import Box
from spriterl.games.screen_score.choice import choose
from spriterl.games.screen_score.scoreboard import Scoreboard
from spriterl.games.screen_score.settings import spelt
from spriterl.games.screen_score.trial import random_actions, trials
from spriterl.run.assembly import game_maker
from spriterl.run.config.config import new_config

ROWS = Path(__file__).parents[1] / "docs" / "results" / "screen-score.csv"
COLUMNS = (
    *("kind", "game", "repository", "group", "decisions", "found", "advised", "exact"),
    *("with_points", "highest", "largest_reward", "largest_true_reward", "reading_us"),
)
UNSHOWN = {"2048", "brawler", "breakout", "car-racer", "solarwolf"}
"""These scripts' labelled score is no count of points on the screen."""
EPISODES = 10
RETRIED = 2  # of an Atari game's episodes, in which a lost life is taken back
DECISIONS = {"atari": 600, "pygame": 300, "web": 150}  # after which an episode is cut
RETRY_DECISIONS = 1500  # that such an episode may use, with those that are taken back
TAKEN_BACK = 40  # decisions, at the least


def listed_games(options):
    """Yield the first cells of each game's row, and its settings."""
    group = "unseen" if options.labels else "development"
    if not options.labels:
        suite = files("spriterl.suites").joinpath("builtin/atari57.toml").read_text("utf-8")
        for name in tomllib.loads(suite)["games"]:
            yield {"kind": "atari", "game": name, "group": group}, {"name": name}
    for label in tomllib.loads((options.labels or LABELS).read_text("utf-8"))["game"]:
        if label["name"] not in UNSHOWN:
            run = options.runs / label["name"] / "config.json"
            known = json.loads(run.read_text("utf-8"))["game"] if run.exists() else {}
            row = {"kind": "pygame", "game": label["name"], "repository": label["repository"]}
            yield row | {"group": group}, known | settings_of(label, options.games)


def listed_pages(options):
    """Do the same for the pages whose labelled score is shown. Each has a row for captions."""
    rows = public_pages.stored_rows()
    for label in tomllib.loads(public_pages.LABELS.read_text("utf-8"))["game"]:
        if "score" in label and label["name"] != "treasure-hunter":
            settings = public_pages.settings_of(label, options.games) | {"captions": 1}
            row = {"kind": "web", "game": label["name"], "repository": label["repository"]}
            yield row | {"group": "unseen"}, settings | public_pages.worked_out(rows[label["name"]])


def random_episode(game, actions, limit):
    """Yield the `crop` of each picture, the true reward that led to it, and if it is the last."""
    game.reset()
    yield game.crop, 0, False
    for number, action in enumerate(actions, 1):
        outcome = game.step(action)
        last = outcome.terminated or outcome.truncated or number == limit
        yield game.crop, outcome.reward, last
        if last:
            return


def retried_episode(game, actions):
    """Random play that goes back a little at each lost life reaches higher scores."""
    game.reset()
    steps = [(game.full_picture(), 0)]
    saved = [(game.state(), 1)]
    for action in islice(actions, RETRY_DECISIONS):
        lives, outcome = game._ale.lives(), game.step(action)
        steps.append((game.full_picture(), outcome.reward))
        if outcome.terminated or game._ale.lives() < lives:
            del saved[max(len(saved) - 1, 1) :]
            game.restore(saved[-1][0])
            del steps[saved[-1][1] :]
        elif len(steps) % TAKEN_BACK == 0:
            saved.append((game.state(), len(steps)))
    for number, (picture, reward) in enumerate(steps, 1):
        yield partial(Box.of, picture=picture), reward, number == len(steps)


def episodes(game, kind, decisions):
    actions = random_actions(game.actions, np.random.default_rng(1))
    for number in range(EPISODES):
        if kind == "atari" and number < RETRIED:
            yield retried_episode(game, actions)
        else:
            yield random_episode(game, actions, decisions)


def compare(choice, played, seconds):
    """Read the episodes as `ScreenScored` does, and set the rewards beside the true ones."""
    board, read, true, spent = Scoreboard(choice.digits, seconds), [], [], 0
    for episode in played:
        board.begin(next(episode)[0])
        read.append([])
        true.append([])
        for crop, reward, last in episode:
            began = time.process_time()
            read[-1].append(board.reward(crop, last))
            spent += time.process_time() - began
            true[-1].append(reward)
    return {
        "found": spelt(choice.boxes),
        "advised": int(bool(choice.advice)),
        "exact": sum(sum(ours) == sum(theirs) for ours, theirs in zip(read, true, strict=True)),
        "with_points": sum(map(any, true)),
        "highest": round(max(map(sum, true), key=abs)),
        "largest_reward": round(np.abs(np.concatenate(read)).max()),
        "largest_true_reward": round(np.abs(np.concatenate(true)).max()),
        "reading_us": round(1e6 * spent / sum(map(len, read))),
    }


def measure(settings, kind, decisions):
    config = new_config({"game": settings}).pinned()
    with closing(game_maker(config)(np.random.default_rng(0))) as game:
        try:
            choice = choose(trials(game), [])
        except SpriterlError:
            return {"found": "refused", "exact": 0}
    with closing(game_maker(config.with_game(game.chosen))(np.random.default_rng(1))) as game:
        return compare(choice, episodes(game, kind, decisions), game.repeat / game.frame_rate)


def stored_rows():
    lines = ROWS.read_text("utf-8").splitlines() if ROWS.exists() else []
    return {(row["kind"], row["game"]): row for row in csv.DictReader(lines)}


def keep(row):
    rows = stored_rows() | {(row["kind"], row["game"]): row}
    with ROWS.open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, COLUMNS, lineterminator="\n")
        writer.writeheader()
        writer.writerows(rows[key] for key in sorted(rows))


def print_table(rows):
    print(
        "| games | all | read exactly | of those, with advice | refused | misread, with advice "
        "| misread, unsaid |\n|---|--:|--:|--:|--:|--:|--:|"
    )
    for group, kind in sorted({(row["group"], row["kind"]) for row in rows}):
        some = [row for row in rows if (row["group"], row["kind"]) == (group, kind)]
        exact = [row["advised"] for row in some if int(row["exact"]) >= 0.9 * EPISODES]
        missed = [row["advised"] for row in some if int(row["exact"]) < 0.9 * EPISODES]
        counts = len(some), len(exact), exact.count("1"), *map(missed.count, ("", "1", "0"))
        print(f"| {kind}, {group} | {' | '.join(map(str, counts))} |")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("games", type=lambda text: Path(text).resolve())
    parser.add_argument("names", nargs="*", help="only these games")
    parser.add_argument("--labels", type=Path, help="of unseen games, in place of the usual ones")
    parser.add_argument("--pages", action="store_true", help="GAMES is as for public_pages.py")
    parser.add_argument("--runs", type=Path, default=Path("runs/public-games"))
    parser.add_argument("--decisions", type=int, help="after which an episode is cut")
    options = parser.parse_args()
    warnings.simplefilter("ignore")  # of episodes that are cut
    for row, settings in (listed_pages if options.pages else listed_games)(options):
        if not options.names or row["game"] in options.names:
            decisions = options.decisions or DECISIONS[row["kind"]]
            keep(row | {"decisions": decisions} | measure(settings, row["kind"], decisions))
    print_table(stored_rows().values())


if __name__ == "__main__":
    main()
