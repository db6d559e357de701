"""The order in which a script's settings are worked out."""

from contextlib import closing
from typing import NamedTuple

from spriterl.core.errors import SpriterlError
from spriterl.games.hosted.pygame.probe import variables
from spriterl.games.hosted.pygame.probe.actions import choose_actions
from spriterl.games.hosted.pygame.probe.pace import find_pace
from spriterl.games.hosted.pygame.probe.screens import Screen
from spriterl.games.hosted.pygame.probe.start import find_start, refuse_inverted
from spriterl.games.hosted.pygame.probe.trials import Elsewhere, Trials, observed
from spriterl.games.hosted.pygame.process import Scoreless
from spriterl.games.hosted.pygame.settings import ScriptSettings
from spriterl.games.hosted.pygame.snapshot import Snapshot
from spriterl.system.progress import SHOW_SETUP, Bar, progress

_STAGES = 4


class Setup(NamedTuple):
    settings: ScriptSettings
    notes: list[str]
    """These tell the user of the choices."""
    advice: list[str]
    """These say where a choice is doubtful."""


def probe(given: ScriptSettings, snapshot: Snapshot) -> Setup:
    """Work out every setting that is not given."""
    with progress("set-up", _STAGES, "stages", SHOW_SETUP.get()) as bar:
        try:
            trials = _tried(given, snapshot, bar)
        except Elsewhere as found:
            trials = _tried(given.model_copy(update={"folder": str(found)}), snapshot, bar)
        bar.label = "done"
        bar.update(_STAGES, trials.frames)
    return Setup(trials.settings, trials.notes, trials.advice)


def _tried(given: ScriptSettings, snapshot: Snapshot, bar: Bar) -> Trials:
    with closing(Trials(given, snapshot, bar)) as trials:
        _work_out(trials)
    return trials


def _work_out(trials: Trials) -> None:
    trials.announce("finding the way into play")
    trials.open()
    if trials.given.start is None:
        find_start(trials)
    else:
        refuse_inverted(Screen(trials, trials.given.start))
    trials.exploring = False
    trials.announce("timing the frames")
    lack = _lack_of_score(trials)
    find_pace(trials)
    trials.announce("trying the controls")
    choose_actions(trials)
    trials.announce("playing at random")
    trial = variables.long_play(trials)
    if lack:
        doubts = "".join(f". {sentence}" for sentence in trials.advice[:1])
        raise SpriterlError(f"{lack}; {variables.offer_score(trials, trial)}{doubts}")
    variables.check_end(trials, trial)
    plan = variables.random_play(trials, 1)
    if observed(trials.play(plan)) != observed(trials.replay(plan)):
        trials.notes.append(
            "the same seed and keys gave two different games, so its episodes cannot be "
            "replayed; threads, or a set of objects, may be the cause"
        )
    variables.choose_fall(trials, trial)
    if "input" in trials.source.calls:
        trials.notes.append('input() is answered with "1"')


def _lack_of_score(trials: Trials) -> str | None:
    """Say why there is no score, and then go on without one, so that one can be suggested."""
    lack = None
    if not (trials.settings.score or trials.settings.survival):
        lack = f"say where {trials.script.name} keeps its score"
    try:
        trials.ask("facts")
    except Scoreless as error:
        lack = str(error)
        trials.choose(score=None)
    except SpriterlError as error:
        raise SpriterlError(". ".join([str(error), *trials.advice])) from None
    return lack
