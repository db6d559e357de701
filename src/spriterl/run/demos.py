"""Showing demonstrations to an agent."""

import warnings
from collections.abc import Sequence
from contextlib import closing

from spriterl.core.errors import SpriterlError
from spriterl.core.interfaces import Agent, Game
from spriterl.core.parallel import ParallelAgent
from spriterl.core.seeding import stream
from spriterl.core.state import State, part
from spriterl.run import assembly
from spriterl.run.config.config import Config
from spriterl.run.game_copy import moments
from spriterl.run.kept_episodes import read_demos
from spriterl.run.tape import NotRepeatedError, Randomness, Tape, Taped
from spriterl.system.progress import progress

MAX_DECISIONS = 200_000
_LESSON = 32  # decisions


def demos_of(config: Config, game: Game, agent: Agent) -> list[Tape]:
    if not config.run.demos:
        return []
    if not isinstance(agent, ParallelAgent):
        raise SpriterlError(f"{config.agent} cannot learn from demonstrations; sprite can")
    tapes = read_demos(config.run.demos, config, game)
    if (count := sum(len(tape.actions) for tape in tapes)) > MAX_DECISIONS:
        raise SpriterlError(
            f"{config.run.demos} holds {count:,} decisions, and the limit is {MAX_DECISIONS:,}"
        )
    return tapes


def demonstrate(config: Config, agent: ParallelAgent, tapes: Sequence[Tape], show: bool) -> None:
    """They are played twice: first for the encoder to learn what random play never reached."""
    total, done, stretches = 2 * sum(len(tape.actions) for tape in tapes), 0, list[State]()
    with (
        Randomness().own(),
        closing(Taped(assembly.build_game(config, "demos"))) as game,
        progress("watching", total, "decisions", show) as bar,
    ):
        for learning in (True, False):
            for number, tape in enumerate(tapes):
                watched = _watch(game, agent, tape, number, learning)
                stretches += [] if learning else watched
                done += len(tape.actions)
                bar.update(done, done * game.repeat)
    if not stretches:
        raise SpriterlError(
            f"no demonstration in {config.run.demos} plays as it did: the game has changed since, "
            "or does not obey its seed"
        )
    agent.pretrain(stretches)


def _watch(
    game: Taped, agent: ParallelAgent, tape: Tape, number: int, learning: bool
) -> list[State]:
    """A tape's stretches, or none if the game no longer plays it."""
    explorer, stretches = agent.explorer(number, stream(0, "demos")), []
    explorer.reset()
    try:
        for done, moment in enumerate(moments(game, tape)):
            if done == len(tape.actions):
                terminated = moment.over and not moment.truncated
                explorer.finish(game.view(agent.view), moment.reward, terminated)
            else:
                explorer.act(game.view(agent.view), moment.reward)
                explorer.overruled(tape.actions[done])
            if done % _LESSON == _LESSON - 1 or done == len(tape.actions):
                stretches.append(explorer.segment())
                if learning and agent.encoder:
                    agent.encoder.merge(part(stretches[-1], "lesson"))
    except NotRepeatedError as error:
        warnings.warn(f"demonstration {number + 1} is left out: {error}", stacklevel=1)
        return []
    return stretches
