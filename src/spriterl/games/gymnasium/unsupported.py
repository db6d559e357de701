"""Environments that look like a Gymnasium game, but hold several players or several games."""

from typing import Any

from gymnasium.vector import VectorEnv

from spriterl.core.errors import SpriterlError

VECTOR_ADVICE = (
    "spriterl takes a single environment, and makes its own copies (game.copies); "
    "pass the id of one game, or a function that makes one"
)
_ONE_PLAYER_ADVICE = (
    "spriterl takes a Gymnasium environment with one player; wrap it in one that steers one "
    "player, gives that player's picture and reward, and plays the others itself"
)


def refuse_unsupported(env: Any) -> None:
    """These go by attributes, so that no other library is imported."""
    actions, copies = getattr(env, "action_space", None), getattr(env, "num_envs", None)
    # Stable-Baselines3's have `step_wait`. Some wrappers of a single game have a `num_envs` of 1.
    marked = hasattr(env, "step_wait") or getattr(env, "is_vector_env", False)
    if isinstance(env, VectorEnv) or marked or (isinstance(copies, int) and copies > 1):
        count = f" (num_envs = {copies})" if copies else ""
        raise SpriterlError(f"the game is a vector environment{count}. {VECTOR_ADVICE}")
    players = getattr(env, "possible_agents", None)
    if players is not None and callable(actions):
        kind = "a PettingZoo environment"
    elif _is_by_player(actions) and (players or _count(env) > 1):
        kind = "a multi-agent environment"
    else:
        return
    count = f"{len(players or ()) or _count(env) or 'several'} players"
    raise SpriterlError(f"the game is {kind} for {count}. {_ONE_PLAYER_ADVICE}")


def _is_by_player(actions: Any) -> bool:
    """An adapter that steers one player may still list them all, but has one player's actions."""
    return actions is None or isinstance(actions, list | dict) or hasattr(actions, "spaces")


def _count(env: Any) -> int:
    return getattr(env, "n_agents", 0) or getattr(env, "num_agents", 0)
