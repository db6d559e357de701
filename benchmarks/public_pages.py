"""How many public browser games are set up, repeat and are learned, and how fast they run.

python benchmarks/public_pages.py PAGES [NAME ...] [--only set-up] [--minutes 10] [--workers 2]

PAGES has a checkout of each repository of public_pages.toml in OWNER/NAME, and each package that
stands in for a CDN unpacked in npm/NAME@VERSION. Nothing is fetched. Each page's row is kept in
docs/results/public-pages.csv, and the tables are made from all the rows there.
"""

import argparse
import csv
import io
import json
import statistics
import subprocess
import sys
import tomllib
import warnings
import zlib
from contextlib import closing
from pathlib import Path

import numpy as np
from PIL import Image
from playwright.sync_api import sync_playwright
from public_games import action_faults, first_sentence, game_settings

import spriterl
from spriterl.core.errors import GameCrash
from spriterl.core.interfaces import Inspection
from spriterl.games.hosted.web.files import Answer
from spriterl.games.hosted.web.game import PageGame
from spriterl.system.cpu_time import family_seconds

LABELS = Path(__file__).with_suffix(".toml")
ROWS = Path(__file__).parents[1] / "docs" / "results" / "public-pages.csv"
COLUMNS = (
    *("game", "engine", "held_out", "first_faults", "first_repeats"),
    *("faults", "advice", "start", "keys", "mouse"),
    *("picture", "webgl", "shrink", "repeats", "step_ms", "reset_ms", "screenshot_loop_ms"),
    *("score_from", "minutes", "workers", "frames", "score", "blind_score", "verdict"),
)
SEEDS, DECISIONS = 2, 100  # each seed is played in two browsers, for up to so many decisions
TIMED, SCREENSHOTS = {"canvas": 150, "screenshot": 30}, 10  # decisions
REAL_TIME_MS = 1000 * 4 / 60


def settings_of(label, pages):
    """A file from a CDN is put among the page's kept files, as if it had been fetched."""
    given = {"name": f"web:{pages / label['repository'] / label['entry']}", "download": False}
    given |= {key: label[key] for key in ("score", "over", "survival", "folder") if key in label}
    for url, file in label.get("stand_ins", {}).items():
        answer = Answer(200, {"Content-Type": "text/javascript"}, (pages / file).read_bytes())
        game_settings(given).snapshot().keep(url, answer)
    return given


def new_game(given, seed=0):
    return closing(PageGame(game_settings(given), np.random.default_rng(seed)))


def random_play(game, decisions):
    """Hold each action for two decisions, until the episode ends."""
    actions = np.random.default_rng(0).integers(game.actions, size=decisions // 2).repeat(2)
    for action in actions:
        outcome = game.step(action)
        yield outcome, zlib.crc32(game.view("rgb").tobytes())
        if outcome.terminated or outcome.truncated:
            return


def episodes(game, label):
    """Give each seed's pictures and rewards, and whether it was in play after one decision."""
    played, playing = [], label.get("playing", "true")
    game.inspect(Inspection(expressions=(playing,)))
    for _ in range(SEEDS):
        game.reset()
        game.step(0)
        began = game.insight().values[playing] == 1
        played.append((began, list(random_play(game, DECISIONS))))
    return played


def speeds(game, decisions):
    """Give the CPU milliseconds of a step and of a reset, in all processes together."""
    stepping, resets, steps = 0.0, [], 0
    while steps < decisions or len(resets) < 3:
        began = family_seconds()
        game.reset()
        resets.append((reset := family_seconds()) - began)
        steps += sum(1 for _ in random_play(game, decisions // 3))
        stepping += family_seconds() - reset
    return round(1000 * stepping / steps, 2), round(1000 * statistics.median(resets))


def screenshot_loop(settings):
    """Time a plain Playwright loop: a key, four frames of its clock, and a screenshot."""
    snapshot, launch = settings.snapshot(), settings.process(settings.snapshot()).launch

    def serve(route):
        url = route.request.url
        local = url.startswith("http://game.localhost/") and snapshot.path_of(
            url[21:].split("?")[0]
        )
        if local:
            route.fulfill(path=local)
        elif kept := snapshot.kept_answer(url):
            route.fulfill(body=kept.body, headers=kept.headers)
        else:
            route.abort()

    flags = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
    flags += ["--disable-gpu", "--disable-quic", "--host-resolver-rules=MAP * ~NOTFOUND"]
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=launch.program, args=flags)
        page = browser.new_page(viewport={"width": 800, "height": 600})
        page.route("**", serve)
        page.clock.install(time=0)
        page.goto(snapshot.url)
        page.clock.pause_at(page.evaluate("Date.now()") / 1000 + 2)
        began = family_seconds()
        for _ in range(SCREENSHOTS):
            page.keyboard.press("Space")
            page.clock.run_for(round(REAL_TIME_MS))
            np.asarray(Image.open(io.BytesIO(page.screenshot())))
        return round(1000 * (family_seconds() - began) / SCREENSHOTS, 1)


def set_up(label, given):
    """Work the settings out, compare them with the label, play each seed twice, and time it."""
    row = {"engine": label["engine"], "held_out": label.get("held_out", "")}
    try:
        with new_game(given) as game:
            chosen, first = game.chosen, episodes(game, label)
        with new_game(given | chosen) as again:
            second = episodes(again, label)
            row["step_ms"], row["reset_ms"] = speeds(again, TIMED[chosen["picture"]])
    except (spriterl.SpriterlError, GameCrash) as error:
        return row | {
            "faults": "failed",
            "advice": str(error).splitlines()[-1][:150],
            "repeats": False,
        }
    faults = action_faults(label, chosen["keys"])
    if chosen["picture"] == "canvas":
        row["screenshot_loop_ms"] = screenshot_loop(game_settings(given))
    if not all(began for began, _ in first):
        faults.append("begins before play")
    return row | {
        "faults": "; ".join(faults),
        "advice": " ".join(map(first_sentence, game.advice)),
        **{key: ",".join(chosen[key]) for key in ("start", "keys")},
        **{key: chosen[key] for key in ("mouse", "picture", "webgl", "shrink")},
        "repeats": first == second,
    }


def worked_out(row):
    """Give the settings that a row has from the set-up, so that training need not repeat that."""
    keys = ("start", "keys", "mouse", "picture", "webgl", "shrink") if row.get("keys") else ()
    return {key: row[key] for key in keys}


def train(given, out, row, options):
    """A run that is there already goes on for so many more minutes, which its row adds up."""
    budget = {"minutes": options.minutes, "workers": options.workers}
    flags = [f"--{key}={value}" for key, value in budget.items()]
    if out.exists():
        words = ["resume", out]
        budget["minutes"] += float(row["minutes"])
    else:
        words = ["train", given["name"], f"--out={out}"]
        words += [f"--set=game.{key}={value}" for key, value in given.items() if key != "name"]
    command = [sys.executable, "-m", "spriterl", *words, "--json", *flags]
    done = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=False)
    budget["score_from"] = "screen" if given.get("score") == "screen" else "an expression"
    if done.returncode:
        return budget | {"verdict": "failed"}
    result = json.loads(done.stdout)
    figures = {
        key: result[key] and round(result[key], 2) for key in ("frames", "score", "blind_score")
    }
    return budget | figures | {"verdict": result["verdict"]}


def stored_rows():
    lines = ROWS.read_text("utf-8").splitlines() if ROWS.exists() else []
    return {row["game"]: row for row in csv.DictReader(lines)}


def keep(name, values):
    """A held-out page's first result stays, since the set-up may then be changed for it."""
    rows = stored_rows()
    row = rows[name] = rows.get(name, {"game": name}) | values
    if row.get("held_out") and not row.get("first_repeats"):
        row |= {"first_faults": row["faults"], "first_repeats": row["repeats"]}
    with ROWS.open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, COLUMNS, lineterminator="\n")
        writer.writeheader()
        writer.writerows(rows[name] for name in sorted(rows))
    print(name, values, file=sys.stderr)


def print_tables(rows):
    built_on, held = ([row for row in rows if bool(row["held_out"]) == h] for h in (False, True))
    first = [row | {key: row[f"first_{key}"] for key in ("faults", "repeats")} for row in held]
    groups = built_on, first, held
    print("| | pages that it was built on | held out, first run | held out, now |")
    print("|---|--:|--:|--:|")
    for what, counts, holds in (
        ("reach play with the right actions", "engine", lambda row: not row["faults"]),
        ("repeat under one seed", "engine", lambda row: row["repeats"] == "True"),
        ("learned", "verdict", lambda row: row["verdict"] == "learned"),
    ):
        tried = [[row for row in group if row[counts]] for group in groups]
        print(f"| {what} | {' | '.join(f'{sum(map(holds, g))} of {len(g)}' for g in tried)} |")
    timed = [row for row in rows if row["step_ms"] and row["picture"] == "canvas"]
    if steps := [(float(row["step_ms"]), float(row["screenshot_loop_ms"])) for row in timed]:
        print(f"\nOver {len(steps)} pages that draw on a canvas, the median step is")
        print(f"{statistics.median(REAL_TIME_MS / ours for ours, _ in steps):.1f} times real time,")
        print(f"{statistics.median(loop / ours for ours, loop in steps):.1f} times the loop")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("pages", type=Path)
    parser.add_argument("names", nargs="*", help="only these pages")
    parser.add_argument("--minutes", type=float, default=10)
    parser.add_argument("--workers", type=int, default=2)
    parser.add_argument("--runs", type=Path, default=Path("runs/public-pages"))
    parser.add_argument("--screen", action="store_true", help="game.score=screen, and no game.over")
    parser.add_argument("--only", choices=("set-up", "training", "tables"))
    options = parser.parse_args()
    warnings.simplefilter("ignore")  # of episodes that are cut, and requests that are blocked
    for label in tomllib.loads(LABELS.read_text("utf-8"))["game"]:
        if (name := label["name"]) not in (options.names or [name]) or options.only == "tables":
            continue
        given = settings_of(label, options.pages.resolve())
        if options.only in (None, "set-up"):
            keep(name, set_up(label, given))
        if options.only in (None, "training"):
            if options.screen:
                given = {key: given[key] for key in given.keys() - {"over"}} | {"score": "screen"}
            row = stored_rows().get(name, {})
            keep(name, train(given | worked_out(row), options.runs / name, row, options))
    print_tables(list(stored_rows().values()))


if __name__ == "__main__":
    main()
