"""`spriterl playtest` searches a game for its faults, and reports them on one page."""

import os
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any

from joblib import cpu_count

from spriterl.analysis.playtest.budget import Budget as Budget
from spriterl.analysis.playtest.earlier import Earlier, read_earlier
from spriterl.analysis.playtest.exploration import Exploration
from spriterl.analysis.playtest.report import STAGES, Report
from spriterl.analysis.playtest.setups import Setups
from spriterl.analysis.playtest.setups import config_for as config_for
from spriterl.core.errors import SpriterlError
from spriterl.core.interfaces import Inspection
from spriterl.core.seeding import stream
from spriterl.games.kinds import short_name
from spriterl.run import assembly
from spriterl.run.config.config import Config
from spriterl.run.search.goal import Goal, evaluated
from spriterl.run.search.scouts import Scouts
from spriterl.run.search.ways import PLAY, Way, actions_of
from spriterl.run.stored_run import StoredAgent
from spriterl.run.training.pacing import checked_workers
from spriterl.system.files import writing
from spriterl.system.progress import counted, progress, say
from spriterl.system.stopping import Stopped, stop_requests

_BOT_EPISODES, _BOT_DECISIONS = 3, 2000


def playtest(
    config: Config,
    out: str | os.PathLike[str],
    budget: Budget,
    goal_text: str | None,
    bot: StoredAgent | None,
    against: str | os.PathLike[str] | None,
    workers: object,
    show: bool,
) -> dict[str, Any]:
    count, folder = checked_workers(workers) or cpu_count(), Path(out).expanduser()
    goal = None if goal_text is None else Goal(goal_text)
    earlier = Earlier() if against is None else read_earlier(against)
    with writing(folder):
        folder.mkdir(parents=True, exist_ok=True)
        TemporaryFile(dir=folder).close()
    say(f"Playtesting {short_name(config.game)}", show)
    with exploring(config, budget, goal, earlier, count) as found:
        given = list(_bots_ways(bot, found.setups, config.run.seed)) if bot else []
        with stop_requests() as stop:
            budget.stop, stop.patient = stop, True
            with progress("searching", 1, "", show) as bar:
                found.run(earlier, given, bar)
            report = Report(found, earlier, [*found.setups.advice, *_doubts(found, earlier)])
            with progress("reporting", STAGES, "stages", show) as bar:
                report.work_out(bar)
            result = report.write(folder, stopped=bool(stop.signal_number))
    if stop.signal_number:
        found_so_far = counted(len(result["findings"]), "finding")
        raise Stopped(f"Stopped, with {found_so_far}. See {result['report']}", stop.signal_number)
    if found.watch:
        found.watch.refuse_if_valueless(f". The rest is in {result['report']}")
    return result


@contextmanager
def exploring(
    config: Config, budget: Budget, goal: Goal | None, earlier: Earlier, workers: int
) -> Iterator[Exploration]:
    """Work out the game's set-ups, and start the scouts of a search that is yet to be run."""
    config, expressions = config.pinned(), goal.expressions if goal else ()
    with closing(assembly.build_game(config, "search")) as game:
        if not game.inspect(Inspection(expressions=expressions)):
            evaluated(expressions, {})  # which refuses what is no expression
        wanted = [name for episode in earlier.episodes for name in episode.actions]
        setups = Setups(config, game, wanted)
    with closing(setups):
        setups.try_out(config.run.seed)
        inspection = Inspection(True, expressions, hasty=setups.may_hurry)
        with closing(Scouts(setups.configs, inspection, workers)) as scouts:
            yield Exploration(setups, scouts, budget, goal, config.run.seed)


def _bots_ways(bot: StoredAgent, setups: Setups, seed: int) -> Iterator[Way]:
    """The search will meet any crash of these episodes again."""
    player = bot.player(setups.game(), stream(seed, "search/bot"))
    for number in range(_BOT_EPISODES):
        start = Way(PLAY, seed + number, actions_of())
        with setups.replaying(start, actor=player) as rollout:
            for step in rollout:
                if not step.decisions:
                    player.reset()
                if step.decisions == _BOT_DECISIONS:
                    break
        yield start.followed_by(actions_of(rollout.trajectory.tape.actions))


def _doubts(found: Exploration, earlier: Earlier) -> list[str]:
    setups, doubts = found.setups, []
    if not setups.is_repeatable:
        doubts.append(
            "The game does not repeat itself from a seed, so its findings may not replay. "
            "Threads, the real clock, or a set of objects may be the cause."
        )
    if refusal := found.refusals.get(PLAY):
        if not found.main.archive.cells:
            raise SpriterlError(refusal)
        doubts.append(f"Some play was cut short: {refusal}")
    changed = {
        key
        for episode in earlier.episodes
        if episode.setup in setups.configs
        for key in episode.other_controls(setups.configs[episode.setup].sections["game"])
    }
    if changed:
        doubts.append(
            f"The earlier episodes had another {' and '.join(sorted(changed))}, so they may not "
            "lead where they did, and a finding may only seem to be mended."
        )
    return doubts
