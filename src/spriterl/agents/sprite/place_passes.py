"""Where actions point, the network is run once on the step and once on each place.

    Q(s, verb at place) = N(features of s)[verb] + N(features of the place)[verbs + verb]

N is the network of `passes.py`, with two outputs for each verb. A step's keys are its own, and then
for each place that has features a mark with the place's number, followed by the place's keys.
"""

import numpy as np

from spriterl.agents.sprite.passes import Weights, embed, q_values
from spriterl.agents.sprite.pointing import Pointing
from spriterl.core.kernels import kernel, leaf
from spriterl.rl.sequence_replay import STEP, Rings, features_at

MARK = 1 << 31  # which no embedding's key has


@leaf
def _next_mark(keys: np.ndarray, start: int) -> int:
    while start < len(keys) and keys[start] < MARK:
        start += 1
    return start


@kernel
def forward(
    table: np.ndarray, muted: np.ndarray, head: np.ndarray, keys: np.ndarray, pointing: Pointing
) -> np.ndarray:
    h, binary = np.empty(table.shape[1], np.float32), np.empty(0, np.float32)
    units, places = head.shape[1] - 1, len(pointing.places)
    outputs = np.empty((places + 2, units), np.float32)  # then an empty place's, and the step's
    rows, end = np.full(places, places), _next_mark(keys, 0)
    embed(table, muted, keys[:end], binary, h)
    q_values(head, h, outputs[-1])
    embed(table, muted, keys[:0], binary, h)
    q_values(head, h, outputs[places])
    while end < len(keys):
        place, start, end = keys[end] - MARK, end + 1, _next_mark(keys, end + 1)
        embed(table, muted, keys[start:end], binary, h)
        q_values(head, h, outputs[place])
        rows[place] = place
    q = np.empty(len(pointing.verbs), np.float32)
    for action, verb in enumerate(pointing.verbs):
        place = pointing.targets[action]
        q[action] = outputs[-1, verb] + (
            outputs[rows[place], units // 2 + verb] if place >= 0 else 0
        )
    return q


@kernel(nogil=True)
def replay_values(
    weights: Weights, rings: Rings, slots: np.ndarray, pointing: Pointing
) -> np.ndarray:
    q = np.empty((len(slots), len(pointing.verbs)), np.float32)
    for n, slot in enumerate(slots):
        keys, _ = features_at(rings, slot)
        values = forward(weights.embeddings, weights.muted, weights.head, keys, pointing)
        for action, value in enumerate(values):
            q[n, action] = value
    return q


@kernel
def split_steps(rings: Rings, slots: np.ndarray, places: np.ndarray) -> np.ndarray:
    """Give (2, slots) STEPs over the same keys: each step's own, and those of a place in it."""
    halves = np.zeros((2, len(slots)), STEP)
    for n, slot in enumerate(slots):
        (keys, _), entry = features_at(rings, slot), rings.steps[slot].entry
        end = _next_mark(keys, 0)
        halves[0, n].entry, halves[0, n].count = entry, end
        while end < len(keys):
            place, start, end = keys[end] - MARK, end + 1, _next_mark(keys, end + 1)
            if place == places[n]:
                halves[1, n].entry, halves[1, n].count = entry + start, end - start
                break
    return halves
