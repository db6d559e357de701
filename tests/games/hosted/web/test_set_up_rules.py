"""The set-up by pictures, on a game that is only a function of its input and needs no browser."""

from spriterl.games.hosted.messages import Facts
from spriterl.games.hosted.probe.keyboard import Keyboard
from spriterl.games.hosted.probe.source import Source
from spriterl.games.hosted.probe.start_by_pictures import PicturedScreen, find_start
from spriterl.games.hosted.probe.trials import Seen, Trials
from spriterl.games.hosted.web.settings import PageSettings


class Maze:
    """N begins a countdown of four seconds, and S mutes. The player then goes left until turned."""

    def __init__(self, countdown):
        self.countdown, self.muted, self.held = countdown, False, ""
        self.frames = self.steps = self.x = 0
        self.way = -1

    def frame(self, key):
        pressed, self.held = key if key != self.held else "", key
        self.frames += 1
        self.muted ^= pressed == "s"
        if self.countdown is None:
            self.countdown = 240 if pressed == "n" else None
        elif self.countdown:
            self.countdown -= 1
        elif self.steps < 80:  # after which it is caught
            self.way = {"left": -1, "right": 1}.get(key, self.way)
            self.x, self.steps = self.x + self.way, self.steps + 1

    def picture(self):
        return hash((self.countdown is None, self.frames % 50, self.muted, self.x + 100))


class MazeTrials(Trials):
    def __init__(self, countdown):
        self.given = self.settings = PageSettings(name="web:maze.html", survival=1)
        self.source, self.notes, self.advice, self._countdown = Source(), [], [], countdown
        self.source.keys_to_try, self.source.menu_keys = ("left", "right", "s"), ("n", "s")
        self.frames = self.starts = 0
        self.choose_pace(60, (100, 100))

    def play(self, plan, after=()):
        game, trial = Maze(self._countdown), []
        for move in (*after, *plan):
            for _ in range(max(move.frames, round(60 * move.seconds))):
                game.frame(move.action)
            answers = {"facts": Facts(0, (100, 100), 0, True, False, False), "values": {}}
            trial.append(Seen(game.picture(), 0, False, False, answers.get(move.ask)))
        return trial[len(after) :]

    find_start = find_pace = None  # which are abstract


def test_a_key_that_mutes_does_not_hide_a_countdown():
    trials = MazeTrials(countdown=None)
    assert not PicturedScreen(trials, ("n",)).responds
    find_start(trials)
    assert trials.settings.start == ("n", "4s")


def test_the_direction_in_which_the_player_already_goes_is_an_action():
    trials = MazeTrials(countdown=0)
    trials.source.keys_to_try = ("left", "right")
    assert Keyboard(trials).playing == ["left", "right"]
