"""From a config to a game and an agent."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from spriterl.core.errors import SpriterlError
from spriterl.core.interfaces import Agent, Game, View
from spriterl.core.seeding import stream
from spriterl.games.fingerprints import differences, listing
from spriterl.games.port import Port
from spriterl.games.screen_score.settings import is_screen
from spriterl.run.adaptation import AdaptedGame
from spriterl.run.config import catalogue
from spriterl.run.config.config import Config


def build_game(config: Config, purpose: str, seed: int | None = None) -> Game:
    """A game with a random stream of its own for each purpose."""
    rng = stream(config.run.seed if seed is None else seed, f"{purpose}/game")
    game, settings = game_maker(config)(rng), config.sections["game"]
    if settings.action_order or settings.view_shape:
        return AdaptedGame(game, settings.action_order, settings.view_shape)
    return game


def game_maker(config: Config) -> Callable[[np.random.Generator], Game]:
    source = config.snapshot if config.env is None else config.env
    given = {} if source is None else {"source": source}
    make, settings = partial(config.kind.game_class, **given), config.sections["game"]
    if is_screen(getattr(settings, "score", None)):
        from spriterl.games.screen_score.game import ScreenScored  # loads SciPy

        return partial(ScreenScored, make, settings)
    return partial(make, settings)


def refuse_another_game(config: Config, game: Game) -> None:
    if changed := differences(config.fingerprint, game.fingerprint()):
        raise SpriterlError(
            f"this is not the game that the run began on: it differs in {listing(changed)}. "
            "A run holds one game, so put that back or train a new run. If the change is harmless, "
            'set "fingerprint" to null in the run\'s config.json'
        )


def view_of(config: Config, game: Game | Port) -> View:
    """The view that the agent reads, if the game has it."""
    if (view := _view(config.parts, game)) in game.shapes:
        return view
    able = []
    for agent in catalogue.agents():
        try:
            parts = catalogue.parts(agent, catalogue.row(agent))
            able += [agent] if _view(parts, game) in game.shapes else []
        except SpriterlError:  # it needs an extra that is not installed
            continue
    raise SpriterlError(
        f"the agent {config.agent!r} cannot play {config.game}, which has no {view!r} view; "
        f"these can: {', '.join(able)}"
    )


def _view(parts: dict[str, Any], game: Game | Port) -> View:
    view: View = parts.get("encoder", parts["agent"]).view
    return next(iter(game.shapes)) if view == "picture" else view


def build_encoder(config: Config, game: Game | Port) -> Any:
    """The agent's encoder, or None if it has none."""
    view = view_of(config, game)
    if not (cls := config.parts.get("encoder")):
        return None
    encoder = cls(config.sections["encoder"], game.shapes[view], stream(config.run.seed, "encoder"))
    encoder.view = view
    encoder.built()
    return encoder


def build_agent(config: Config, game: Game | Port) -> Agent:
    """An agent that has learned nothing yet."""
    classes, settings, seed = config.parts, config.sections, config.run.seed
    exploration = stream(seed, "exploration")
    if (encoder := build_encoder(config, game)) is None:
        view = view_of(config, game)
        agent = classes["agent"](settings["agent"], game.shapes[view], game.actions, exploration)
        agent.view = view
        agent.built()
        return agent
    learner = classes["learner"](
        settings["learner"], encoder, game.actions, stream(seed, "learner")
    )
    return classes["agent"](settings["agent"], encoder, learner, exploration)
