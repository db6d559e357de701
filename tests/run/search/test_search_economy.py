"""A search spends few tries on what leads nowhere."""

from contextlib import closing

from spriterl.analysis.playtest import config_for
from spriterl.core.interfaces import Insight, Inspection
from spriterl.run.rollout import Step
from spriterl.run.search.cells import Cells
from spriterl.run.search.play_screen import PlayScreen
from spriterl.run.search.scout import Job, Observation, Outing
from spriterl.run.search.scouts import Scouts
from spriterl.run.search.shrinking import Shrinker
from spriterl.run.search.variables import Axis, VariableModel
from spriterl.run.search.ways import PLAY, Way, actions_of

START = Way(PLAY, 0, actions_of())
LEFT, RIGHT = 1, 2


def test_a_flag_that_lasts_for_one_step_is_no_progress():
    changes = {0: {"bumped": False, "has_key": False}, 500: {"has_key": True}}
    for step in (400, 600):
        changes |= {step: {"bumped": True}, step + 1: {"bumped": False}}
    seen = [
        Observation(Step()._replace(decisions=n, action=0), Insight(), changes.get(n, {}), None)
        for n in range(700)
    ]
    model = VariableModel(actions=2)
    model.learn(Outing(START, seen))
    assert model.slow == {"has_key"}


def test_all_the_detours_of_a_way_go_in_one_try():
    way = START.followed_by(actions_of([LEFT, RIGHT, LEFT, LEFT] * 5 + [LEFT, LEFT]))
    cells, tries = Cells(4, 4), []

    def test(outing, visits):
        tries.append(outing)
        return next((visit.length for visit in visits if visit.position[0] == 0), None)

    config = config_for("gym:corridor:Corridor", 0, {})
    with closing(Scouts({PLAY: config}, Inspection(), 1)) as scouts:
        cells.variables.axes = [Axis("x", 1, 1)]
        short = Shrinker(scouts, cells, test, lambda: len(tries) < 2).shrink(way)
        [outing] = scouts.play([Job(START, short.actions)])
    assert short.actions.tolist() == [LEFT] * 12 and cells.visits(outing)[-1].position[0] == 0


def test_a_pause_and_a_menu_are_told_from_play_by_their_lines():
    def lines(*numbers):
        return {"game.py": frozenset(numbers)}

    drawing, moving, scoring, menu = range(20), range(20, 30), [30], [31]
    steps = [lines(*drawing, *moving, *scoring), *[lines(*drawing, *moving)] * 3, lines(*drawing)]
    screen = PlayScreen()
    seen = [Observation(Step(), Insight(ran, {}), None, None) for ran in [lines(*menu), *steps]]
    screen.hear(Outing(START, seen))
    assert [screen.is_shown(ran) for ran in steps] == [True, True, True, True, False]
    assert not screen.is_shown(lines(*drawing, *moving, *menu))
    assert not PlayScreen().is_shown({})
