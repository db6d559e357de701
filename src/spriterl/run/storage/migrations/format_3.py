"""From format 2 to format 3."""

from typing import Any

from spriterl.core.state import State
from spriterl.run.storage.migrations.format_3_replay import with_landmarks

Document = dict[str, Any]


def migrate_config(config: Document) -> Document:
    game = config["game"]
    if game["name"].startswith("gym:"):
        game = {_gym_key(key): value for key, value in game.items()}
    if game["name"].startswith(("gym:", "pygame:")):
        game = game | {"palette": "by-height"}
    return config | {"game": game, "fingerprint": None}


_GYM_SETTINGS = {
    *("name", "copies", "on_crash", "repeat", "max_frames", "action_choices", "hang_seconds"),
    *("picture", "picture_key", "picture_layout", "picture_range"),
}


def _gym_key(key: str) -> str:
    """In format 2, any key that was no setting was an argument of the game."""
    return key if key in _GYM_SETTINGS or key.startswith("args.") else f"args.{key}"


def migrate_state(state: State) -> State:
    state = with_landmarks(state)
    return state


def migrate_port(port: Document) -> Document:
    """In format 2, any view that was 250 px high was put into PAL's colours."""
    return port | {"palette": "pal" if port["shapes"]["rgb"][0] == 250 else "ntsc"}
