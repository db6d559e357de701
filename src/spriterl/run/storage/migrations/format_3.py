"""These functions migrate a run or a bot from format 2 to format 3."""

from typing import Any

import numpy as np
from safetensors.numpy import load, save

from spriterl.core.state import SEALED, State, compress, expand, nest, part

Document = dict[str, Any]

_SPRITE_3: dict[str, tuple[str, Document]] = {
    "agent": ("review_every", {"lives": False, "puzzle_gamma": 0.95, "puzzle_lambda": 0.4}),
    "encoder": ("rays", dict.fromkeys(("sharing", "coarse", "ring", "tiles", "pointing"), False)),
    "learner": ("head_alpha", {"average_share": 0.0}),
}
"""Each section has a setting that only that part of `sprite` has, and those that it gains."""


def migrate_config(config: Document) -> Document:
    game = _with_episode_rules(migrate_arguments(config["game"]))
    game = game | {"action_order": None, "view_shape": None}
    config = config | {"start": None, "origin": None}
    if game["name"].startswith(("gym:", "pygame:")):
        game = game | {"palette": "by-height"}
    if game["name"].startswith("gym:"):
        game = game | {"shrink": "skip", "score": None, "digits": None}
    if "colour_averaging" in game:  # Atari's
        game = game | {"mode": "default", "difficulty": 0, "score": None, "digits": None}
    encoder = config.get("encoder", {})
    if encoder.keys() >= {"rays", "scenery", "finder"}:  # `sprite`'s; the finder is now state
        config = config | {"encoder": {key: encoder[key] for key in encoder if key != "finder"}}
    for section, (sign, added) in _SPRITE_3.items():
        if sign in config.get(section, {}):
            config = config | {section: config[section] | added}
    return config | {"game": game, "fingerprint": None, "search": "auto"}


_GYM_SETTINGS = {
    *("name", "copies", "on_crash", "repeat", "max_frames", "action_choices", "hang_seconds"),
    *("picture", "picture_key", "picture_layout", "picture_range"),
}


def migrate_arguments(game: Document) -> Document:
    """In format 2, any key that was no setting of a Gymnasium game was an argument of it."""
    if not str(game.get("name")).startswith("gym:"):
        return game
    return {
        key if key in _GYM_SETTINGS or key.startswith("args.") else f"args.{key}": value
        for key, value in game.items()
    }


def migrate_label(game: Document) -> Document:
    """A kept episode does not give its run's format, but only format 3 names a palette."""
    if game.get("palette") in ("ntsc", "by-height"):
        return game
    return _with_episode_rules(migrate_arguments(game))


def _with_episode_rules(game: Document) -> Document:
    """In format 2 a script had no lives, and a new game showed only by a fall in its score.

    Its window was shrunk by skipping, and a picture that stands still can end an episode.
    """
    if not str(game.get("name")).startswith("pygame:"):
        return game
    return game | {"lives": None, "end_on_reset": False, "shrink": "skip", "skip_drawing": False}


def migrate_state(state: State) -> State:
    return _with_finder_revision(_with_landmarks(state))


def _with_landmarks(state: State) -> State:
    if "agent/replay/starts" not in state or "agent/learner/head" not in state:
        return state
    chunks = ("agent/replay/unsealed", f"agent/replay/{SEALED}")
    return state | {name: _chunk(state[name]) for name in state if name.startswith(chunks)}


def _chunk(chunk: np.ndarray) -> np.ndarray:
    segments = load(chunk.tobytes())
    for number, packed in segments.items():
        segment = expand(packed)
        if "landmarks" not in segment:
            segments[number] = compress(segment | {"landmarks": np.zeros_like(segment["actions"])})
    return np.frombuffer(save(segments), np.uint8)


def _with_finder_revision(state: State) -> State:
    """`sprite`'s encoder stores its finder's revision, and finder 1 gets a player model."""
    encoder = part(state, "agent/encoder")
    if "finder/kinds/heads" not in encoder:
        return state
    from spriterl.perception.legacy import completed_model  # loads Numba

    player = part(encoder, "player") or {
        "shares": encoder["control"],
        "odds": np.zeros((64, 2, 27), np.float32),
        "inks": np.zeros((32, 2), np.float32),
        "traits": np.array([0, 8, 12, -1, -1, -1, -1]),
    }
    added = nest(finder=completed_model(part(encoder, "finder")), player=player)
    kept = {name: array for name, array in state.items() if name != "agent/encoder/control"}
    return kept | nest(agent=nest(encoder=added))


def migrate_port(port: Document) -> Document:
    """In format 2, any view that was 250 px high was put into PAL's colours."""
    return port | {"palette": "pal" if port["shapes"]["rgb"][0] == 250 else "ntsc"}
