"""Whether a user's game can be played several times at once."""

from contextlib import closing
from dataclasses import replace

from spriterl.core.interfaces import Game
from spriterl.games import kinds as games
from spriterl.games.gymnasium.game import can_be_copied
from spriterl.run.assembly import build_game, refuse_another_game
from spriterl.run.config import trust
from spriterl.run.config.config import Config
from spriterl.run.tape import Randomness, Tape, Taped

_STEPS = 30


def settled(config: Config, game: Game) -> tuple[Config, list[str]]:
    """A new run's config, with what only its game can tell, and lines that say what that was."""
    refuse_another_game(config, game)  # a suite has settled its runs once already
    config, notes = config.with_game(game.chosen), [*game.notes]
    config = replace(config, fingerprint=config.fingerprint or game.fingerprint())
    trust.remember(config)
    if config.copies > 1 and games.is_gym(config.game) and (cause := _why_alone(config)):
        return config.with_game({"copies": 1}), [*notes, f"one copy of the game, as {cause}"]
    return config, notes


def _why_alone(config: Config) -> str | None:
    if not can_be_copied(config.env, config.sections["game"]):
        return "it was given as an object; a function that makes one would use all cores"
    with Randomness().own(), closing(Taped(build_game(config, "probe"))) as game:
        start = game.game.state()
        try:
            alone = [_played(game, Tape(start), None) for _ in range(2)]
        except Exception:  # training will meet it too, and say more
            return None
        try:
            with closing(Taped(build_game(config, "probe/other"))) as other:
                shared = alone[0] == alone[1] != _played(game, Tape(start), other)
        except Exception as error:
            return f"a second one fails beside it: {error!r:.80}"
    return "two would change each other's pictures" if shared else None


def _played(game: Taped, tape: Tape, other: Taped | None) -> list[int]:
    """Checksums of the pictures of a few steps, between which another game may take its own."""
    game.game.restore(tape.start)
    game.reset()
    checks, others, over = [], Randomness(), True
    for step in range(_STEPS):
        if other:
            with others.own():
                if over:
                    other.reset()
                over = any(other.step(step // 2 % other.actions)[2:])
        ended = any(game.step(step // 3 % game.actions)[2:])
        checks.append(game.check())
        if ended:
            break
    return checks
