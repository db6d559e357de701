"""This scores the finder on public pygame games, against the boxes that their scripts draw.

python benchmarks/finder_public.py GAMES TAPES [NAME ...] [--half tuned|held-out] [--shrink skip]

GAMES is as for public_games.py, whose stored set-ups are used. Random play is recorded once, into
the folder TAPES. `sprite`'s encoder is fitted to a game's tape, and then scored on it.

A true box counts if it has over one pixel, was not in the same place a step before, and is not
inside a sprite that was drawn before it. A detection matches one if each holds the other's centre,
give or take 2 px at the working size. One that lies on a box which does not count is set aside.
The player is right if the tracker's centre is in a box that the game's `player` label has drawn.
The tuned half is the 1st, 3rd, 5th ... of the names, in alphabetical order.
"""

import argparse
import csv
import json
import os
import tomllib
import warnings
from contextlib import closing
from pathlib import Path

import numpy as np
import psutil
from public_games import LABELS, ROWS, game_settings, settings_of

from spriterl.agents.sprite.encoder import Objects, ObjectSettings
from spriterl.core.interfaces import RandomStep
from spriterl.core.lens import Lens
from spriterl.games.hosted.pygame.game import ScriptGame

STEPS, SECONDS = 1500, 6  # of recording, in the script's CPU time; the first to be reached ends it
SHRINKS = ("keep-thin", "skip")
LEEWAY = 2  # pixels
BACKDROP = 0.2  # of the picture: a larger box is no object
EVERY = 5  # steps, of which one is scored


def record(label, games, tape):
    """Keep each step's action, true boxes, and picture as each way of shrinking gives it."""
    with ROWS.open(encoding="utf-8") as file:
        row = next(row for row in csv.DictReader(file) if row["game"] == label["name"])
    given = settings_of(label, games) | {key: row[key] for key in ("start", "keys", "mouse", "fps")}
    tape.mkdir(parents=True, exist_ok=True)
    rng, calls, steps, pictures = np.random.default_rng(0), tape / "calls", [], []
    calls.write_text("[]\n")
    hook = str(Path(__file__).resolve().with_name("draw_calls"))
    paths = dict.fromkeys([hook, *filter(None, os.getenv("PYTHONPATH", "").split(os.pathsep))])
    os.environ.update(DRAW_CALLS=str(calls), PYTHONPATH=os.pathsep.join(paths))
    with closing(ScriptGame(game_settings(given), rng)) as game:
        action, scripts = None, psutil.Process().children
        game.reset()
        while len(steps) < STEPS:
            if len(steps) % 50 == 0 and sum(one.cpu_times().user for one in scripts()) > SECONDS:
                break
            frame = game.full_picture()
            pictures.append([Lens(frame.shape, shrink).picture(frame) for shrink in SHRINKS])
            steps.append((action, json.loads(calls.read_text().partition("\n")[0])))
            action = int(rng.integers(game.actions))
            if any(game.step(action)[2:4]):
                action = None
                game.reset()
    for shrink, views in zip(SHRINKS, zip(*pictures, strict=True), strict=True):
        np.save(tape / shrink, views)
    facts = {"scale": Lens(frame.shape).scale, "names": game.action_names, "steps": steps}
    (tape / "play.json").write_text(json.dumps(facts))


def matches(found, true):
    """Return (found, true) flags, for rows of x, y, width and height."""
    gaps = abs((found[:, :2] + found[:, 2:] / 2)[:, None] - true[:, :2] - true[:, 2:] / 2)
    return (gaps <= np.minimum(found[:, None, 2:], true[:, 2:]) / 2 + LEEWAY).all(2)


def inside(boxes, others, leeway=0):
    """Return (boxes, others) flags."""
    starts = boxes[:, None, :2] >= others[:, :2] - leeway
    ends = (boxes[:, :2] + boxes[:, 2:])[:, None] <= others[:, :2] + others[:, 2:] + leeway
    return (starts & ends).all(2)


def truth(drawn, before, scale, shape):
    """Return the drawers and the boxes at the working size, and which of the boxes count."""
    largest = BACKDROP * shape[0] * shape[1] * scale**2
    drawn = [one for one in drawn if 1 < one[3] * one[4] < largest]
    boxes = np.reshape([one[1:] for one in drawn], (-1, 4)) / scale
    places = {tuple(one[1:]) for one in before}
    moved = np.array([tuple(one[1:]) not in places for one in drawn], bool)
    parts = (np.tril(inside(boxes, boxes), -1) & moved).any(1)
    return [one[0] for one in drawn], boxes, moved & ~parts


def tally(found, boxes, counts):
    """Return the hits, the extra detections, and the true boxes that count."""
    pairs, hit = matches(found, boxes) & counts, np.zeros(len(found), bool)
    for column in pairs.T:
        hit[np.flatnonzero(column & ~hit)[:1]] = True
    aside = (matches(found, boxes) | inside(found, boxes, LEEWAY))[:, ~counts].any(1)
    return hit.sum(), (~hit & ~aside).sum(), counts.sum()


def seen(tape, shrink):
    """Fit an encoder, and yield it after each step, with the step's picture and truth."""
    play = json.loads((tape / "play.json").read_text())
    views, steps = np.load(tape / f"{shrink}.npy"), play["steps"]
    encoder = Objects(ObjectSettings(), views.shape[1:], np.random.default_rng(0))
    encoder.fit(
        RandomStep(view, action is None, action=action, names=play["names"], scale=play["scale"])
        for view, (action, _) in zip(views, steps, strict=True)
    )
    for number, (view, (action, drawn)) in enumerate(zip(views, steps, strict=True)):
        if action is None:
            encoder.reset()
        else:
            encoder.note_action(action)
        encoder.observe(view)
        if number % EVERY == 0 and action is not None:
            yield encoder, view, truth(drawn, steps[number - 1][1], play["scale"], view.shape)


def score(moments, player):
    """Return the recall, the precision, F1, and the share of steps with the right player."""
    totals, right = np.zeros(3), []
    for encoder, _, (drawers, boxes, counts) in moments:
        detections, box = encoder.found()
        found = np.reshape(detections[["x", "y", "width", "height"]].tolist(), (-1, 4))
        totals += tally(found, boxes, counts)
        own = boxes[[bool(player and drawer.startswith(player)) for drawer in drawers]]
        if len(own):
            centre = box and np.array([[box.x + box.width / 2, box.y + box.height / 2, 0, 0]])
            right.append(box is not None and inside(centre, own, LEEWAY).any())
    hits, extra, wanted = totals
    f1 = 2 * hits / max(hits + extra + wanted, 1)
    return hits / max(wanted, 1), hits / max(hits + extra, 1), f1, np.mean(right or np.nan)


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("games", type=Path)
    parser.add_argument("tapes", type=Path)
    parser.add_argument("names", nargs="*", help="only these games")
    parser.add_argument("--half", choices=("tuned", "held-out"), default="tuned")
    parser.add_argument("--shrink", choices=SHRINKS, default=SHRINKS[0])
    options = parser.parse_args()
    warnings.simplefilter("ignore")  # of episodes that are cut
    labels = sorted(tomllib.loads(LABELS.read_text("utf-8"))["game"], key=lambda one: one["name"])
    named = [label for label in labels if label["name"] in options.names]
    line, rows = "{:18} recall {:.2f}, precision {:.2f}, F1 {:.2f}, player {:.2f}", []
    for label in named or labels[options.half == "held-out" :: 2]:
        tape = options.tapes.resolve() / label["name"]
        if not (tape / "play.json").exists():
            record(label, options.games.resolve(), tape)
        rows.append(score(seen(tape, options.shrink), label.get("player")))
        print(line.format(label["name"], *rows[-1]), flush=True)
    print(line.format("mean", *np.nanmean(rows, 0)))


if __name__ == "__main__":
    main()
