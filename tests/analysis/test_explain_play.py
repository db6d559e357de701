"""What `explain` notes as it plays."""

from types import SimpleNamespace

import numpy as np
import pytest

from spriterl.agents.random_play import RandomAgent
from spriterl.analysis.explain.decisions import study
from spriterl.analysis.explain.object_kinds import _moves
from spriterl.analysis.explain.places import places
from spriterl.core.interfaces import Encoder, Game, Outcome
from spriterl.core.settings import Settings
from spriterl.perception.records import HEAD, OBJECT
from spriterl.run.stored_run import Session
from spriterl.run.tape import TapedGame


class ThreeSteps(Game):
    """Each episode ends at its third step, in the given way."""

    actions, action_names, repeat, frame_rate = 2, ("a", "b"), 1, 4
    shapes = {"rgb": (8, 8, 3)}  # noqa: RUF012

    def __init__(self, ending):
        self.ending, self._rng = ending, np.random.default_rng(0)

    def reset(self):
        self.steps = 0
        return 0

    def step(self, action):
        self.steps += 1
        ending = self.ending if self.steps == 3 else None
        if ending == "crash":
            raise ZeroDivisionError
        return Outcome(0, 1, ending == "terminated", ending == "truncated")

    def raised(self, error):
        return True

    def view(self, name):
        return np.zeros((8, 8, 3), np.uint8)


@pytest.mark.parametrize(("ending", "ends"), [("terminated", 4), ("truncated", 0), ("crash", 0)])
def test_only_the_games_own_ends_are_counted(ending, ends):
    agent = RandomAgent(Settings(), (), 2, np.random.default_rng(0))
    crashes = SimpleNamespace(meet=lambda _: None)
    play = study(Session(None, 0, TapedGame(ThreeSteps(ending)), agent, None, crashes), 12, False)
    assert places(play, 0.25)["ended"] == ends


class LookAlikes(Encoder):
    """It takes an object that stands still for the player, unless it is told the actions."""

    view, action = "rgb", None

    def note_action(self, action):
        self.action = action

    def observe(self, view):
        head, player = np.zeros(1, HEAD), np.zeros(1, OBJECT)
        head["objects"], head["players"] = 1, 1
        player["dx"] = {None: 0, 0: -2, 1: 2}[self.action]
        self.action = None
        return np.frombuffer(head.tobytes() + player.tobytes(), np.uint8)

    def features(self, records):
        return records[-1]


def test_the_player_tracker_is_told_the_actions_whose_moves_are_measured():
    assert _moves(TapedGame(ThreeSteps(None)), LookAlikes(), 0, 40).words == ["left", "right"]
