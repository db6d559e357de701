"""This scores the finder against true boxes: python benchmarks/finder_f1.py FOLDER

Each FOLDER/*.json.gz is a trace of one Atari game, with no sticky actions:

    game, seed  the ROM's name, and ALE's `random_seed`
    actions     ALE's own action ids, each held for `hold` frames or until the game is over
    frames      for some steps: the number of actions `after` which it comes, the `crc32` of its
                screen, and its `objects`, as [category, x, y, width, height]

Only moving objects in the play area count. A true box is set aside if it covers one flat colour, or
if its category mostly stands still. So is a detection that matches such a box, or that lies outside
the area which the moving objects visit. Purity is the share of matches whose kind's commonest true
category is their own.
"""

import argparse
import gzip
import json
import zlib
from collections import Counter, defaultdict
from pathlib import Path
from typing import Any

import numpy as np
from ale_py import ALEInterface, LoggerMode, roms
from scipy import ndimage

from spriterl import ObjectFinder

RADIUS = 5  # pixels between two centres that match
Box = tuple[Any, ...]  # a kind or a category, x, y, width and height


def replay(trace: dict[str, Any]) -> np.ndarray:
    """Return the screen after each action."""
    ALEInterface.setLoggerMode(LoggerMode.Error)
    ale = ALEInterface()
    ale.setInt("random_seed", trace["seed"])
    ale.setFloat("repeat_action_probability", 0.0)
    ale.loadROM(str(roms.get_rom_path(trace["game"])))
    ale.reset_game()
    screens = []
    for action in trace["actions"]:
        for _ in range(trace["hold"]):
            ale.act(action)
            if ale.game_over():
                ale.reset_game()
                break
        screens.append(ale.getScreen())
    for frame in trace["frames"]:
        if zlib.crc32(screens[frame["after"] - 1].tobytes()) != frame["crc32"]:
            raise SystemExit(f"{trace['game']}: the replay differs at action {frame['after']}")
    return np.array(screens)


def finder_boxes(screens: np.ndarray, scored: list[int]) -> list[list[Box]]:
    finder = ObjectFinder.fit(screens)
    found = [finder.find(screen) for screen in screens]
    return [[one[:5] for one in found[step]] for step in scored]


def component_boxes(screens: np.ndarray, scored: list[int]) -> list[list[Box]]:
    """The baseline takes connected pixels that differ from the background, by their main colour."""
    sample = screens[::10]
    colours = np.unique(sample)
    background = colours[np.argmax([(sample == colour).sum(0) for colour in colours], axis=0)]
    found: list[list[Box]] = []
    for screen in screens[scored]:
        labels, _ = ndimage.label(screen != background, np.ones((3, 3)))
        found.append([])
        for label, (ys, xs) in enumerate(ndimage.find_objects(labels), 1):
            kind = np.bincount(screen[ys, xs][labels[ys, xs] == label]).argmax()
            found[-1].append((kind, xs.start, ys.start, xs.stop - xs.start, ys.stop - ys.start))
    return found


def moving_categories(truth: list[list[Box]]) -> set[str]:
    """These have under half of their boxes in places that are taken a third of the time."""
    balance = Counter[str]()
    for box, count in Counter(box for boxes in truth for box in boxes).items():
        balance[box[0]] += count if count < len(truth) / 3 else -count
    return set(+balance)


def centres(boxes: list[Box]) -> np.ndarray:
    return np.reshape([(x + w / 2, y + h / 2) for _, x, y, w, h in boxes], (-1, 2))


def match(found: list[Box], true: list[Box]) -> dict[int, int]:
    """Map found indices to true ones, one to one and nearest first."""
    distances = np.linalg.norm(centres(found)[:, None] - centres(true), axis=2)
    pairs: dict[int, int] = {}
    for i, j in sorted(np.argwhere(distances <= RADIUS).tolist(), key=lambda ij: distances[*ij]):
        if i not in pairs and j not in pairs.values():
            pairs[i] = j
    return pairs


def is_drawn(screen: np.ndarray, box: Box) -> bool:
    _, x, y, w, h = box
    return len(np.unique(screen[max(y - 1, 0) : y + h + 1, max(x - 1, 0) : x + w + 1])) > 1


def score(screens: np.ndarray, seen: list[list[Box]], truth: list[list[Box]]) -> list[float]:
    """Return F1 and purity."""
    moving = moving_categories(truth)
    visited = centres([box for boxes in truth for box in boxes if box[0] in moving])
    low, high = visited.min(0) - RADIUS, visited.max(0) + RADIUS
    extra = wanted = 0
    categories: dict[int, Counter[str]] = defaultdict(Counter)
    for screen, found, true in zip(screens, seen, truth, strict=True):
        counted = [box[0] in moving and is_drawn(screen, box) for box in true]
        wanted += sum(counted)
        pairs = match(found, true)
        for i, centre in enumerate(centres(found)):
            if i not in pairs:
                extra += bool((low <= centre).all() and (centre <= high).all())
            elif counted[pairs[i]]:
                categories[found[i][0]][true[pairs[i]][0]] += 1
    hits = sum(counts.total() for counts in categories.values())
    pure = sum(max(counts.values()) for counts in categories.values())
    return [2 * hits / (hits + extra + wanted), pure / max(hits, 1)]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("folder", type=Path)
    paths = sorted(parser.parse_args().folder.glob("*.json.gz"))
    if not paths:
        parser.error("the folder has no *.json.gz traces")
    line = "{:16} finder: F1 {:.2f}, purity {:.2f}   connected components: F1 {:.2f}, purity {:.2f}"
    rows = []
    for path in paths:
        trace = json.loads(gzip.decompress(path.read_bytes()))
        screens, scored = replay(trace), [frame["after"] - 1 for frame in trace["frames"]]
        truth = [sorted(set(map(tuple, frame["objects"]))) for frame in trace["frames"]]
        own = score(screens[scored], finder_boxes(screens, scored), truth)
        rows.append(own + score(screens[scored], component_boxes(screens, scored), truth))
        print(line.format(trace["game"], *rows[-1]), flush=True)
    print(line.format("mean", *np.mean(rows, 0)))
