"""Whether a user's game can be played several times at once."""

from contextlib import closing
from dataclasses import replace

from spriterl.core.interfaces import Game
from spriterl.core.state import State
from spriterl.games.gymnasium.game import why_alone
from spriterl.run.assembly import build_game, refuse_another_game
from spriterl.run.config import trust
from spriterl.run.config.config import Config
from spriterl.run.rollout import Rollout
from spriterl.run.tape import Randomness, Tape, TapedGame, taping

_STEPS = 30


def settled(config: Config, game: Game) -> tuple[Config, list[str]]:
    """A new run's config, with what only its game can tell, and lines that say what that was."""
    refuse_another_game(config, game)  # a suite has settled its runs once already
    config, notes = config.with_game(game.chosen), [*game.notes]
    config = replace(config, fingerprint=config.fingerprint or game.fingerprint())
    trust.remember(config)
    if config.copies > 1 and config.kind.runs_here and (cause := _why_alone(config)):
        return config.with_game({"copies": 1}), [*notes, f"one copy of the game, as {cause}"]
    return config, notes


def _why_alone(config: Config) -> str | None:
    if cause := why_alone(config.env, config.sections["game"]):
        return cause
    with taping(build_game(config, "probe")) as game:
        start = game.state()
        alone = [_pictures(game, start, None) for _ in range(2)]
        if None in alone:  # training will meet that crash too, and say more
            return None
        try:
            with closing(TapedGame(build_game(config, "probe/other"))) as other:
                beside = _pictures(game, start, other)
        except Exception as error:
            return f"a second one fails beside it: {error!r:.80}"
    if beside is None:
        return "it fails beside a second one"
    return "two would change each other's pictures" if alone[0] == alone[1] != beside else None


def _pictures(game: TapedGame, start: State, other: TapedGame | None) -> list[int] | None:
    """Checksums of a few steps, between which another game may take its own. None after a crash."""
    tape = Tape(start, [step // 3 % game.actions for step in range(_STEPS)])
    checks, others, over = [], Randomness(), True
    with Rollout(game, None, tape=tape) as rollout:
        for step in rollout:
            checks.append(game.checksum())
            if other:
                with others.own():
                    if over:
                        other.reset()
                    outcome = other.step(step.decisions // 2 % other.actions)
                over = outcome.terminated or outcome.truncated
    return None if rollout.trajectory.crash else checks
