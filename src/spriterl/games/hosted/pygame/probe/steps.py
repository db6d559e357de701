"""The order in which a script's settings are worked out."""

from contextlib import closing, suppress

from spriterl.core.errors import SpriterlError
from spriterl.games.hosted.pygame.probe import variables
from spriterl.games.hosted.pygame.probe.inputs import choose_actions
from spriterl.games.hosted.pygame.probe.pace import find_pace
from spriterl.games.hosted.pygame.probe.start import find_start
from spriterl.games.hosted.pygame.probe.trials import TRIAL, Elsewhere, Trials, observed
from spriterl.games.hosted.pygame.settings import ScriptSettings
from spriterl.games.hosted.pygame.snapshot import Snapshot


def probe(given: ScriptSettings, snapshot: Snapshot) -> tuple[ScriptSettings, list[str]]:
    """Every setting, and what the user should know of the choices."""
    try:
        with closing(Trials(given, snapshot)) as trials:
            _work_out(trials)
    except Elsewhere as found:
        return probe(given.model_copy(update={"folder": str(found)}), snapshot)
    return trials.settings, trials.notes


def _work_out(trials: Trials) -> None:
    given = trials.given
    trials.open()
    find_pace(trials)
    if given.start is None:
        find_start(trials)
    trials.play([])
    with suppress(SpriterlError):  # the trial hung
        trials.read()  # now with what it imports after its title
    trials.choose(score=given.score, over=given.over)
    variables.check_score(trials)
    if given.over:
        variables.check_sense(trials, given.over)
    find_pace(trials)
    choose_actions(trials)
    steps = trials.long_play()
    variables.check_over(trials, steps)
    variables.choose_fall(trials, steps)
    plan = trials.random_plan(TRIAL)
    if observed(trials.play(plan)) != observed(trials.play(plan)):
        trials.notes.append(
            "the same seed and keys gave two different games, so its episodes cannot be "
            "replayed; threads, or a set of objects, may be the cause"
        )
    if "input" in trials.source.names:
        trials.notes.append('input() is answered with "1"')
