"""The config under which a stored agent meets another game, or the same one with other settings."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any

from spriterl.core.errors import SpriterlError
from spriterl.core.settings import GameSettings
from spriterl.games import kinds
from spriterl.run.config import catalogue, trust
from spriterl.run.config.config import Config, new_config, stored_config
from spriterl.run.config.overrides import dotted
from spriterl.run.config.own_agents import agent_name

_OF_THE_AGENT = ("agent.", "encoder.", "learner.")
_NAMING_IT = ("agent.name", "encoder.name", "learner.name")
_BY_BUDGET = ("encoder.fit_frames", "agent.epsilon_decisions")
_OF_ONE_GAME = ("game.args", "game.mode", "game.difficulty", "game.folder", "game.picture")
"""Settings that start so mean nothing in a game of another name."""


def inherited_config(
    old: Config, *layers: Mapping[str, Any], trusted: bool, decisions: int | None = None
) -> Config:
    """The agent is `old`'s, at its revision. So are the game's settings, unless `layers` differ.

    The rest, such as the budget and the seed, is as in `new_config`.
    """
    given = {k: v for layer in layers for k, v in dotted(layer).items() if v is not None}
    named = given.get("game", given.get("game.name"))
    game = old.game if named is None else kinds.game_name(named)
    stored = old.settings()
    if agent_name(given.get("agent", given.get("agent.name", old.agent))) != old.agent:
        raise SpriterlError(f"the stored agent is {old.agent}, so no other agent can be named")
    for key in given.keys() & {"preset", "encoder", "encoder.name", "learner", "learner.name"}:
        raise SpriterlError(f"{key} cannot be chosen, since the agent is the stored one")
    naming = {key: stored[key] for key in _NAMING_IT if key in stored} | {"game": game}
    base = _game_settings(old, game, given.get("protocol"))
    fresh = new_config(naming | base, *layers, decisions=decisions).settings()
    agent = {key: value for key, value in stored.items() if key.startswith(_OF_THE_AGENT)}
    own = {key: fresh[key] for key in (*given, *_BY_BUDGET) if key in agent}
    rest = {key: value for key, value in fresh.items() if not key.startswith(_OF_THE_AGENT)}
    config = stored_config(rest | agent | own | {"preset": old.run.preset}, trusted=True)
    _require_trust(old, config, None if named is None else new_config(naming, *layers), trusted)
    return replace(config, fingerprint=None)


def _game_settings(old: Config, game: str, protocol: object) -> dict[str, Any]:
    """Nothing is passed on to another kind of game, or to another protocol."""
    is_same_protocol = (
        str(protocol or old.run.protocol).strip().lower() == str(old.run.protocol).lower()
    )
    if kinds.kind_of(game) is not old.kind or not is_same_protocol:
        return {}
    own = old.sections["game"].model_dump(mode="json", exclude=set(GameSettings.model_fields))
    settings = dotted({"game": own})
    if game != old.game:
        settings = {k: v for k, v in settings.items() if not k.startswith(_OF_ONE_GAME)}
    in_force = old.run.protocol in catalogue.protocols_of(game)
    return settings | ({"protocol": old.run.protocol} if in_force else {})


def _require_trust(old: Config, config: Config, as_typed: Config | None, trusted: bool) -> None:
    """Stored settings may hold code. It runs if the user has named it, now or for either game."""
    if as_typed and as_typed.code() == config.code():
        return
    with suppress(SpriterlError):
        return trust.require(old.code(), trusted)
    trust.require(config.code(), trusted)
