"""Starting a run from a stored agent: what `train --from` does."""

from collections.abc import Mapping
from contextlib import closing
from dataclasses import replace
from typing import Any

import numpy as np

from spriterl.core.errors import SpriterlError, naming
from spriterl.core.interfaces import Agent, Game, NewAction
from spriterl.core.state import State
from spriterl.games.kinds import short_name
from spriterl.games.port import Port
from spriterl.run import assembly
from spriterl.run.adaptation import stand_in
from spriterl.run.config.config import Config
from spriterl.run.config.inheritance import inherited_config
from spriterl.run.config.overrides import dotted
from spriterl.run.stored_run import StoredAgent, adapted
from spriterl.system.progress import say, short_count

_WHOLE = 2**62  # bytes for an agent's weights, so that none is rounded


def starting_config(
    source: StoredAgent,
    layers: tuple[Mapping[str, Any], ...],
    env: Any,
    decisions: int | None,
    show: bool,
) -> Config:
    """The config of a new run whose agent begins as `source`'s."""
    old = source.config()
    with naming(source.path):
        config = inherited_config(old, *layers, trusted=source.trusted, decisions=decisions)
    config = config.with_env(env).pinned()
    config = _with_new_controls(config, old, {key for layer in layers for key in dotted(layer)})
    config, notes = adapted(config, source.port(old), with_new_actions=True)
    for note in notes:
        say(f"From {source.path}: {note}", show)
    frames = int(float(f"{source.log().total_frames:.2g}"))  # so that seeds share an origin
    origin = f"{short_count(frames)} frames of {short_name(old.game)}"
    if old.run.origin:
        origin += f", after {old.run.origin}"
    run = config.run.model_copy(update={"start": str(source.path.resolve()), "origin": origin})
    return replace(config, run=run)


def _with_new_controls(config: Config, old: Config, given: set[str]) -> Config:
    """An edited game may have new keys, or another window. Those that it had stay as they were."""
    settings = config.sections["game"]
    unknown = [key for key in ("keys", "size") if f"game.{key}" in config.settings().keys() - given]
    if not unknown:
        return config
    with closing(assembly.build_game(config, "train")) as game:
        config = config.with_game(game.chosen)
        if game.fingerprint() == old.fingerprint:
            return config
    with closing(assembly.build_game(config.with_game(dict.fromkeys(unknown)), "train")) as game:
        found = dict(game.chosen)
    if "keys" in found:
        found["keys"] = list(dict.fromkeys([*(settings.keys or ()), *found["keys"]]))
    return config.with_game(found)


def carry_over(source: StoredAgent, config: Config, game: Game, agent: Agent) -> None:
    """Give a new agent all that its source has learned, but for the replay and the optimiser."""
    old = source.config()
    port = source.port(old)
    state = source.trained_agent(old, port)[0].exported(_WHOLE)
    new_actions = _new_actions(Port.of(game), port.actions)
    try:
        if new_actions:
            narrow = assembly.build_agent(config, port).exported(_WHOLE)
            state = _widened(state, narrow, agent.exported(_WHOLE), new_actions)
        agent.restore(state)
    except (LookupError, ValueError, RuntimeError) as error:
        raise SpriterlError(
            f"the agent of {source.path} does not fit this run's settings or actions "
            f"({error!s:.200})"
        ) from None
    agent.carry_over(new_actions)


def _new_actions(port: Port, known: int) -> dict[int, NewAction]:
    """The parent of each is the known action that is most like it."""
    held = port.action_keys or [[]] * port.actions
    parents = {n: stand_in(held[n], held[:known]) for n in range(known, port.actions)}
    return {n: NewAction(p, frozenset(held[n]) - frozenset(held[p])) for n, p in parents.items()}


def _widened(state: State, narrow: State, wide: State, actions: Mapping[int, NewAction]) -> State:
    """Give each new action its parent's weights.

    `narrow` and `wide` are the states of untrained agents without those actions and with them,
    which show the axes that count actions.
    """
    state, parents = dict(state), [new.parent for new in actions.values()]
    for name in narrow.keys() & state.keys():
        for axis, sides in enumerate(zip(narrow[name].shape, wide[name].shape, strict=True)):
            if sides[1] - sides[0] == len(actions) and state[name].dtype.kind == "f":
                copies = state[name].take(parents, axis)
                state[name] = np.insert(state[name], [min(actions)] * len(actions), copies, axis)
    return state
