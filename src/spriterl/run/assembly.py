"""From a config, or a run folder, to a game and an agent."""

from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from spriterl.core.errors import SpriterlError
from spriterl.core.interfaces import Agent, Game, View
from spriterl.core.seeding import stream
from spriterl.core.state import State, part, unpack
from spriterl.games import kinds as games
from spriterl.games.fingerprints import differences, listing
from spriterl.games.gymnasium.making import as_source
from spriterl.games.hosted.pygame.snapshot import Snapshot
from spriterl.games.port import Port
from spriterl.run.config import catalogue, trust
from spriterl.run.config.config import Config, stored_config
from spriterl.run.storage import checkpoint
from spriterl.run.storage.checkpoint import CHECKPOINT
from spriterl.run.storage.folder import CONFIG, RunFolder
from spriterl.run.storage.log import EpisodeLog

PORT = "game/port"


def build_game(config: Config, purpose: str, seed: int | None = None) -> Game:
    """A game with a random stream of its own for each purpose."""
    rng = stream(config.run.seed if seed is None else seed, f"{purpose}/game")
    return game_maker(config)(rng)


def game_maker(config: Config) -> Callable[[np.random.Generator], Game]:
    source = config.snapshot if config.env is None else config.env
    given = {} if source is None else {"source": source}
    return partial(games.game_class(config.game), config.sections["game"], **given)


def pinned(config: Config) -> Config:
    """All games that are built from the result play a script as it is now, whatever is edited."""
    if not games.is_script(config.game):
        return replace(config, env=as_source(config.env))
    settings = config.sections["game"]
    return replace(config, snapshot=Snapshot(settings.script, settings.folder))


def refuse_another_game(config: Config, game: Game) -> None:
    if changed := differences(config.fingerprint, game.fingerprint()):
        raise SpriterlError(
            f"this is not the game that the run began on: it differs in {listing(changed)}. "
            "A run holds one game, so put that back, or train a new run"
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


def read_config(folder: RunFolder, env: Any = None, trusted: bool = False) -> Config:
    """`env` is the user's environment or its factory, for a run on a Gymnasium game.

    No game may be built from the result until it has passed through `playable`.
    """
    document = folder.read_config()
    with _naming(folder):
        config = stored_config(document, trusted)
    if env is not None and not games.is_gym(config.game):
        raise SpriterlError(f"{folder.path} is a run on {config.game}, which takes no env")
    return replace(config, env=env)


def playable(folder: RunFolder, config: Config, trusted: bool) -> Config:
    """A stored config, once it is known that its game's code may run."""
    with _naming(folder):
        trust.require(trust.game_code(config), trusted)
    return pinned(config)


@contextmanager
def _naming(folder: RunFolder) -> Iterator[None]:
    try:
        yield
    except SpriterlError as error:
        raise SpriterlError(f"{folder.path / CONFIG}: {error}") from None


def stamp(game: Game | Port, agent: Agent) -> State:
    """What a checkpoint notes of its game, to know it again."""
    return {
        "game/actions": np.array([game.actions]),
        "game/shape": np.array(game.shapes[agent.view]),
    }


@contextmanager
def restoring(
    folder: RunFolder, config: Config, state: State, game: Game | Port, agent: Agent
) -> Iterator[None]:
    """A checkpoint that is whole can still belong to another game, or another config."""
    try:
        for key, now in stamp(game, agent).items():
            if (then := state.get(key, now)).tolist() != now.tolist():
                was, is_ = (" × ".join(map(str, numbers.tolist())) for numbers in (then, now))
                what = "number of actions" if key == "game/actions" else "picture's size"
                raise ValueError(f"the {what} was {was}, and is {is_}")
        yield
    except (KeyError, ValueError, RuntimeError) as error:
        blamed = f"its {CONFIG}; was one of them changed?"
        if config.env is not None:
            blamed = "the env= that was given; is that the game which it was trained on?"
        elif games.is_users(config.game):
            blamed = f"{config.game}; has the game changed since, or the run's {CONFIG}?"
        raise SpriterlError(
            f"the checkpoint in {folder.path} does not fit {blamed} ({error!s:.200})"
        ) from None


def _checkpoint(folder: RunFolder) -> State:
    folder.refuse_if_dropped(CHECKPOINT)
    if not folder.has_checkpoint:
        raise SpriterlError(f"{folder.path} has no checkpoint yet; run `{folder.resume_command}`")
    return checkpoint.load(folder.path, replay=False)


def trained_agent(
    folder: RunFolder, config: Config, game: Game | Port, state: State | None = None
) -> tuple[Agent, EpisodeLog]:
    """The agent at the run's last checkpoint, fit to play but not to train, and its log."""
    state = state or _checkpoint(folder)
    agent, log = build_agent(config, game), EpisodeLog()
    with restoring(folder, config, state, game, agent):
        agent.restore(part(state, "agent"))
        log.restore(part(state, "log"))
    return agent, log


def trained_bot(folder: RunFolder, config: Config, trusted: bool) -> tuple[Agent, EpisodeLog, Port]:
    """The same without a game, and its port.

    A checkpoint of format 1 or 2 has no port. Only a Gymnasium game has to run to give it.
    """
    state = _checkpoint(folder)
    if PORT in state:
        port = Port.model_validate(unpack(state[PORT]))
    else:
        if not games.is_script(config.game) or config.sections["game"].needs_trials:
            config = playable(folder, config, trusted)
        with closing(build_game(config, "eval")) as game:
            port = Port.of(game)
    return *trained_agent(folder, config, port, state), port
