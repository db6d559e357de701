"""Only a decision's last frame is seen, so most scripts need not draw the others."""

from collections.abc import Sequence

from spriterl.games.hosted.probe import variables
from spriterl.games.hosted.probe.trials import Seen, Trials, lively, observed
from spriterl.games.hosted.pygame.source import ScriptSource

_SECONDS = 2  # of random play


def may_skip_drawing(trials: Trials, source: ScriptSource) -> bool:
    """It may if play does not depend on what is drawn, and each frame paints the whole display.

    The display is blotted out after each decision, so a part that is drawn only once would show.
    """
    if source.reads_drawing or trials.settings.repeat == 1:
        return False
    plan = variables.random_play(trials, _SECONDS)
    plain = trials.play(plan)
    hasty = trials.play([move._replace(hasty=True, ask="blot") for move in plan])
    return lively(plain) and _in_play(hasty) == _in_play(plain)


def _in_play(trial: Sequence[Seen]) -> tuple[tuple[int, float], ...]:
    """An episode may end at a frame that was not drawn. No agent acts on that picture."""
    return observed([seen for seen in trial if not seen.ended])
