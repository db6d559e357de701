"""These functions migrate a run from format 1 to format 2."""

import zlib
from itertools import pairwise
from typing import Any

import numpy as np
from safetensors.numpy import save

from spriterl.core.state import SEALED, State, compress, nest, pack, part, unpack

Document = dict[str, Any]

_SPRITE_2: dict[str, tuple[str, Document]] = {
    "agent": ("review_every", {"curiosity": 0.0, "drowning": 1.0}),
    "encoder": ("rays", {"finder": 1, "scenery": False, "mirrors": False}),
    "learner": ("head_alpha", {"decay": 0.0, "settle": 0, "average": 0, "width": 64}),
}
"""Each section has a setting that only that part of `sprite` has, and those that it gains."""


def migrate_config(config: Document) -> Document:
    game = dict(config["game"])
    if game["name"].startswith("gym:"):
        added: Document = {"picture_key": "auto", "picture_layout": "plain", "hang_seconds": 30.0}
        added |= {"picture_range": "auto", "action_choices": "auto"}
        taken = (*added, "copies", "on_crash")  # until now, such a key was an argument of the game
        clashes = {key for key in game if key in taken or key.startswith("args.")}
        game = {f"args.{key}" if key in clashes else key: game[key] for key in game} | added
    if config.get("encoder", {}).get("name", config["agent"]["name"]) == "lsh":
        config = config | {"encoder": config["encoder"] | {"pixel_code": "one-hot"}}
    if "filter_iterations" in config["agent"]:
        config = config | {"agent": config["agent"] | {"relevance": "moves"}}
    if "colour_averaging" in game and not game["name"].startswith("gym:"):
        game["pooling"] = False
    for section, (sign, added) in _SPRITE_2.items():
        if sign in config.get(section, {}):
            config = config | {section: config[section] | added}
    return {"log": {"tensorboard": False}, **config} | {
        "demos": None,
        "game": game | {"copies": 1, "on_crash": "stop"},
        "agent": config["agent"] | {"revision": 1},
    }


def migrate_state(state: State) -> State:
    agent, log = part(state, "agent"), part(state, "log")
    play = nest(game=part(state, "game"))
    rounds: State = {}
    if "replay/bounds" in agent:
        progress, exploring, sampling = unpack(agent.pop("progress"))
        agent = _network_agent_2(agent, progress) | {"sampling": pack(sampling)}
        play["explorer/rng"] = pack(exploring)
        rounds = _numbers(rounds=progress[0] // 250, active=1)
    if "encoder/kept" in agent and "learner/ids" in agent:
        agent |= _standing_rows(agent)
    if "learner/network/convolutions.0.kernel" in agent:
        agent = _plain_convolution(agent)
    if "encoder/centroids" in agent and "encoder/examples" in agent:
        agent["encoder/looks"] = np.zeros((0, 1, 1, 3), np.uint8)
        classes = len(agent["encoder/centroids"])
        agent |= {"encoder/shown": np.ones(classes, bool), "evidence": np.zeros((3, classes))}
    frames, seconds = (log[name][-1] if len(log[name]) else 0 for name in ("frames", "seconds"))
    log |= _numbers(total_frames=int(frames), total_seconds=float(seconds), unfinished_score=0.0)
    return nest(agent=agent, log=log, play=rounds | nest(copies=nest(**{"0": play})))


def _plain_convolution(agent: State) -> State:
    """A grid's first kernel was (kinds, side, side, filters), and mirrored."""
    mirrored = ("convolutions.0.kernel", "optimiser/1/exp_avg", "optimiser/1/exp_avg_sq")
    for name in [name for name in agent if name.endswith(mirrored)]:
        weights = agent.pop(name)[:, ::-1, ::-1].transpose(3, 0, 1, 2)
        agent[name.replace(".kernel", ".weight")] = weights.copy()
    return agent


def _numbers(**values: float) -> State:
    return {name: np.array([value]) for name, value in values.items()}


def _network_agent_2(agent: State, progress: list[Any]) -> State:
    decisions, unrewarded, (total, squares), (lost, won) = progress
    rewards = _numbers(decisions=decisions, unrewarded=unrewarded, lost=lost, won=won)
    rewards |= _numbers(total=float(total), unit=squares / total if total else 0.0)
    learner, relevance = part(agent, "learner"), part(agent, "relevance")
    steps, usual = learner.pop("counters").tolist()
    learner |= {"muted": learner["squares"] < 0, "squares": abs(learner["squares"])}
    learner |= _numbers(adam_steps=int(steps), usual_square=usual)
    if relevance:
        names = ("count", "total", "squares", "mean_before")
        scores = dict(zip(names, relevance.pop("scores").tolist(), strict=True))
        relevance["rest"] = relevance.pop("rests")
        relevance |= nest(scores=_numbers(**scores)) | _numbers(rounds=decisions // 250)
    replay = _replay_2(part(agent, "replay"), learner["ids"], "encoder/kept" in agent)
    return nest(
        encoder=part(agent, "encoder"),
        learner=learner,
        rewards=rewards,
        relevance=relevance,
        replay=replay,
    )


def _replay_2(replay: State, ids: np.ndarray, objects: bool) -> State:
    """Format 1 kept rows and no records, so each chunk becomes one segment of bare features."""
    firsts = replay["bounds"][:, 0].tolist()
    names = [*(f"{SEALED}{first:012}" for first in firsts[:-2]), "unsealed"]
    if not all(name in replay for name in names):
        return {}
    migrated: State = {"starts": np.array([(first, 0) for first in firsts[:-1]])}
    for name, (first, end) in zip(names, pairwise(firsts), strict=True):
        words = np.frombuffer(zlib.decompress(replay[name].data), np.int32)
        _, counts, actions, rewards = words[: 4 * (end - first)].reshape(4, -1)
        rows, values = np.split(words[4 * (end - first) :], [counts.sum()])
        known = rows > 0
        features, owners = ids[rows[known] - 1], np.repeat(np.arange(len(counts)), counts)[known]
        segment: State = {
            "copy": np.array([0]),
            "actions": np.maximum(actions, 0),
            "endings": np.maximum(-actions, 0).astype(np.uint8),
            "rewards": rewards.view(np.float32).astype(np.float64),
            "counts": np.bincount(owners, minlength=len(counts)).astype(np.int32),
            "ids": _standing_ids(features) if objects else features,
            "values": (values[known] if len(values) else values).view(np.float32),
        }
        migrated[name] = np.frombuffer(save({"0": compress(segment)}), np.uint8)
    return migrated


# In format 1, the look of a moving object and the place of a fixed one shared a type of feature.
_TYPE, _KIND, _LOOK, _STANDING, _PLAYER = 40, 32, 7, 19, 128
_BEFORE_A_LOOK = (2, 3, 4, 6)  # an object's column, row, cell and velocity


def _is_shared(ids: np.ndarray) -> np.ndarray:
    return (ids >> _TYPE == _LOOK) & (ids >> _KIND & 255 != _PLAYER)


def _standing_ids(ids: np.ndarray) -> np.ndarray:
    fixed = _is_shared(ids) & ~np.isin(np.roll(ids, 1) >> _TYPE, _BEFORE_A_LOOK)
    return np.where(fixed, ids + (_STANDING - _LOOK << _TYPE), ids)


def _standing_rows(agent: State) -> State:
    """Each shared feature's weights serve under both types."""
    learner = part(agent, "learner")
    shared = np.flatnonzero(_is_shared(learner["ids"]))
    added = {"ids": learner["ids"][shared] + (_STANDING - _LOOK << _TYPE)}
    for name, first in {"weights": 0, "rows": 1, "squares": 1, "muted": 1}.items():
        if name in learner:
            added[name] = learner[name][first + shared]
    return nest(learner={n: np.concatenate([learner[n], rows]) for n, rows in added.items()})
