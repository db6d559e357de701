"""What a search needs of a script: saved states, lines, expressions and the cost of frames."""

import sys

import psutil
import pytest

from spriterl.core.errors import GameCrash, SpriterlError
from spriterl.core.interfaces import Inspection

forks = pytest.mark.skipif(sys.platform != "linux", reason="only Linux forks a script")
LEFT, RIGHT = 1, 2
WALK = """
    def main():
        global score
        x, bag = 0, set()
        while True:
            pygame.event.get()
            held = pygame.key.get_pressed()
            x += held[K_RIGHT] - held[K_LEFT]
            score += random.random()
            if x == 2:
                bag.add("key")
            if x == 4:
                return
            if x == -1:
                sum(range(2_000_000))
            if x == -2:
                {fault}
            screen.fill((x % 256, score % 256, 0))
            pygame.display.flip()
            clock.tick(60)
    score = 0
    main()
"""
KEY_LINE, FAULT_LINE = 17, 23


@forks
def test_a_script_returns_to_its_saved_states_in_any_order_and_frees_them(script):
    game = script(WALK.format(fault="pass"))
    game.reset()
    states, rewards, pictures = [], [], []
    for _ in range(3):
        states.append(game.save())
        pictures.append(game.view("rgb").copy())
        rewards.append(game.step(RIGHT).reward)
    for number in (1, 0, 2, 2, 0):
        assert game.load(states[number])
        assert (game.view("rgb") == pictures[number]).all()
        assert game.variables()["x"] == number
        assert game.step(RIGHT).reward == rewards[number]
    game.reset()
    game.drop(states[1])
    psutil.wait_procs([psutil.Process(states[1].content[0].content[1])], 5)
    assert not game.load(states[1])
    assert game.load(states[2]) and game.variables()["x"] == 2


@forks
@pytest.mark.parametrize(
    ("fault", "last_words"),
    [("1 / 0", "ZeroDivisionError"), ("while x: x = 1", "Hang: "), ("os.abort()", "status -6")],
)
def test_saved_states_outlast_a_crash_or_a_hang(script, fault, last_words):
    game = script(WALK.format(fault=fault))
    game.inspect(Inspection(patience=0.2))
    game.reset()
    start = game.save()
    game.load(start)
    game.step(LEFT)
    with pytest.raises(GameCrash, match=last_words) as crash:
        game.step(LEFT)
    assert f'game.py", line {FAULT_LINE}' in str(crash.value)
    assert game.load(start)
    game.step(RIGHT)
    assert game.variables()["x"] == 1


def test_a_step_tells_its_lines_values_and_cost(script, tmp_path):
    game = script(WALK.format(fault="pass"))
    game.inspect(Inspection(lines=True, expressions=("x == 4", "x - 4", "nothing")))
    game.reset()
    file = str(tmp_path / "game.py")
    assert 1 in game.insight().lines[file]
    seen, bags = [], []
    for action in (LEFT, RIGHT, RIGHT, RIGHT, RIGHT, RIGHT):
        game.step(action)
        seen.append(game.insight())
        bags.append(game.variables().get("bag"))
    assert [KEY_LINE in step.lines[file] for step in seen] == [0, 0, 0, 1, 0, 0]
    assert [step.values["x - 4"] for step in seen] == [-5, -4, -3, -2, -1, 0]
    assert [step.values["x == 4"] for step in seen] == [0, 0, 0, 0, 0, 1]  # as `main` returned
    assert "nothing called nothing" in seen[0].values["nothing"]
    assert seen[0].slowest == max(step.slowest for step in seen)
    assert bags[0] == bags[2] != bags[3] == bags[4]
    with pytest.raises(SpriterlError, match="to compare, write =="):
        game.inspect(Inspection(expressions=("x = 4",)))


def test_haste_changes_no_picture_of_a_game_that_draws_each_frame_whole(script):
    game = script(WALK.format(fault="pass"), repeat=3)
    start, pictures = game.state(), []
    for hasty in (False, True):
        game.inspect(Inspection(hasty=hasty))
        game.restore(start)
        game.reset()
        game.step(RIGHT)
        pictures.append(game.view("rgb").copy())
    assert pictures[0][0, 0, 0] == 3 and (pictures[0] == pictures[1]).all()


def test_the_spare_keys_are_those_that_the_source_reads_and_the_bot_lacks(script):
    game = script(
        """
        score, button = 0, Rect(10, 20, 30, 10)
        while True:
            for event in pygame.event.get():
                if event.type == KEYDOWN and event.key in (K_LEFT, K_p):
                    score += 1
                if event.type == MOUSEBUTTONDOWN and button.collidepoint(event.pos):
                    score += 1
            pygame.display.flip()
        """
    )
    assert game.spare_keys()[:2] == ["p", "mouse@25,25+mouse1"]
