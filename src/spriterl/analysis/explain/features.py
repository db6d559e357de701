"""These functions find a linear agent's strongest features, and the pixels that turn each on."""

import copy
from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np
from PIL import Image

from spriterl.analysis.explain.decisions import Decision
from spriterl.analysis.film import with_boxes
from spriterl.analysis.reports.html import png
from spriterl.core.interfaces import Game, Sparse
from spriterl.games.palette import quantise
from spriterl.perception.blobs import IGNORED, find_blobs
from spriterl.rl.policy import Sight

_SHOWN = 8
_CANDIDATES = 3000
_BLOBS = 150


def strongest_features(game: Game, agent: Any, play: Sequence[Decision]) -> list[dict[str, Any]]:
    """Of the features that come and go, describe those whose weights differ most by action."""
    palette = game.conversions().get("palette")
    sight, counts, last_seen = Sight(agent.encoder), Counter[int](), dict[int, int]()
    for number, step in enumerate(play):
        ids = _see(sight, quantise(step.picture(), palette), step.first).tolist()
        counts.update(ids)
        last_seen |= dict.fromkeys(ids, number)
    changing = [f for f, count in counts.most_common() if count < 0.5 * len(play)][:_CANDIDATES]
    bias = agent.learner.values(Sparse(np.zeros(0, np.int64)))
    weights = {f: agent.learner.values(Sparse(np.array([f]))) - bias for f in changing}
    chosen = sorted(changing, key=lambda f: -weights[f].std())[:_SHOWN]

    pictures = {}
    for number, step in enumerate(play):
        screen = quantise(step.picture(), palette)
        for feature in chosen:
            if last_seen[feature] == number:
                boxes = _support(sight, screen, step.first, feature, agent.encoder.background)
                pictures[feature] = png(Image.fromarray(with_boxes(step.picture(), boxes)))
        _see(sight, screen, step.first)
    return [
        {
            "words": agent.encoder.describe(feature),
            "favours": game.action_names[weights[feature].argmax()],
            "opposes": game.action_names[weights[feature].argmin()],
            "share": counts[feature] / len(play),
            "picture": pictures[feature],
        }
        for feature in chosen
    ]


def _see(sight: Any, screen: np.ndarray, first: bool) -> np.ndarray:
    if first:
        sight.reset()
    return sight.see(screen).ids


def _support(
    sight: Sight, screen: np.ndarray, first: bool, feature: int, background: np.ndarray | None
) -> list[dict[str, int]]:
    """Rub out each blob that the feature can spare, and return the boxes of those that are left."""
    if background is None:
        background = np.full_like(screen, np.bincount(screen.ravel()).argmax())
    blobs = find_blobs(np.where(screen == background, IGNORED, screen >> 1).astype(np.uint8), 1)
    needed = []
    for blob, (_, left, top, right, bottom) in enumerate(blobs.boxes[:_BLOBS].tolist()):
        without = screen.copy()
        for _, y, start, end in blobs.runs[blobs.runs[:, 0] == blob]:
            without[y, start : end + 1] = background[y, start : end + 1]
        if feature in _see(copy.deepcopy(sight), without, first):
            screen = without
        else:
            size = {"width": right - left + 3, "height": bottom - top + 3}
            needed.append({"kind": 0, "x": left - 1, "y": top - 1} | size)
    return needed
