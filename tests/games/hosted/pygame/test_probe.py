"""What is worked out by playing a script, and the scripts that are refused."""

import pytest

from spriterl.core.errors import SpriterlError
from spriterl.games import kinds as games

RUNNER = """
score, x, y, paused = 0, 30, 20, False
def frame():
    global score, x, y, paused
    for event in pygame.event.get():
        if event.type == KEYDOWN and event.key in (K_ESCAPE, K_q):
            raise SystemExit
        if event.type == KEYDOWN and event.key == K_p:
            paused = not paused
    keys = pygame.key.get_pressed()
    x += (keys[K_RIGHT] or keys[K_d]) - (keys[K_LEFT] or keys[K_a])
    y = 5 if keys[ord("z")] else 20
    score += x > 32
    screen.fill("black"), screen.fill("red", (x, y, 4, 4))
    pygame.display.flip()
    clock.tick(30)
"""
LOOP = "while True:\n    frame()\n"
SHORT = "for _ in range(24):\n    frame()\n"


def test_the_keys_that_play_are_chosen_and_stored_so_that_no_copy_probes_again(script):
    game = script(RUNNER + LOOP, probed=True)
    assert game.chosen == {
        **{"keys": ["left", "right", "z", "left+z", "right+z"], "mouse": "0", "start": []},
        **{"repeat": 2, "fps": 30, "size": "64x48", "frame_end": "flip", "fall": "penalty"},
        **{"shrink": "skip", "folder": ".", "skip_drawing": False},
    }
    assert game.notes[0] == "6 actions (game.keys): no key, left, right, z, left+z, right+z"
    again = script("raise ValueError", probed=True, **game.chosen)
    assert (again.action_keys, again.chosen, again.notes) == (game.action_keys, {}, [])


@pytest.mark.parametrize(
    ("title", "start"),
    [
        ("while pygame.event.wait().dict.get('key') != K_1: pass", ["1"]),
        (
            "while not any(abs(e.pos[1] - 30) < 2 for e in pygame.event.get(MOUSEBUTTONDOWN)):\n"
            "    screen.fill(random.randrange(999)), pygame.display.flip(), clock.tick(15)",
            ["mouse@32,30+mouse1"],
        ),
    ],
)
def test_a_title_screen_is_passed_before_the_first_decision(script, play, title, start):
    text = f"{RUNNER}pygame.display.flip()\n{title}\n{LOOP}"
    game = script(text, probed=True, keys="right")
    assert game.chosen["start"] == start and game.frame_rate == 30
    assert sum(outcome.reward for outcome in play(game, [1] * 5)) == 8


def test_several_flips_between_ticks_are_one_frame_and_a_paddle_gets_a_row_of_places(script, play):
    text = """
        score = 0
        while True:
            pygame.event.pump()
            screen.fill("black"), pygame.display.flip()
            for y in range(5):
                pygame.display.update(screen.fill("red", (pygame.mouse.get_pos()[0], y, 1, 1)))
            score -= 1
            clock.tick(45)
        """
    game = script(text, probed=True)
    wanted = {"keys": ["mouse"], "mouse": "16x1", "fps": 45, "frame_end": "tick", "fall": "penalty"}
    assert wanted.items() <= game.chosen.items()
    assert game.action_keys[1] == {"mouse@2,24"}  # the middle of the first 4 of 64 pixels
    assert play(game, [1]) == [(-3, 3, False, False, False)]
    assert game.full_picture()[:6, 2, 0].tolist() == [255] * 5 + [0]


@pytest.mark.parametrize(
    "effect", ["score += event.pos == (1, 1)", "while (clicks := clicks + 1) > 2: pass"]
)
def test_a_click_stays_an_action_where_trial_play_misses_its_target_or_hangs(script, effect):
    text = f"""
        score = clicks = 0
        for _ in range(30):
            for event in pygame.event.get(MOUSEBUTTONDOWN):
                {effect}
            screen.fill("black"), screen.fill("red", (pygame.mouse.get_pos(), (2, 2)))
            pygame.display.flip(), clock.tick(15)
        """
    game = script(text, probed=True, start="", hang_seconds=0.2)
    assert game.chosen["keys"] == ["mouse+mouse1"]


@pytest.mark.parametrize(
    ("text", "given", "message"),
    [
        ("def broken(:", {}, r"game.py does not compile: invalid syntax \(game.py, line 7\)"),
        ("open('art.png')", {}, r"first frame: FileNotFoundError: .*art.png.* \(game.py, line 7\)"),
        ("while True: pygame.event.get(), clock.tick(60)", {}, "never draws"),
        ("while True: pass", {"hang_seconds": 0.2}, r"never draws: Hang.* \(game.py, line 7\)"),
        (
            RUNNER + SHORT,
            {"score": "pts"},
            r"called 'pts' .* changed: score \(0 to \d+\), x [^K]*=score",
        ),
        (RUNNER + SHORT, {"score": "clock"}, "clock is <.*Clock.* not a number; .*=score"),
        (RUNNER + SHORT, {"over": "lost", "keys": "a"}, "'lost'; its flags are: paused"),
        (RUNNER + SHORT, {"over": "not paused"}, "is played.* --set game.over=paused$"),
        (
            f"{RUNNER}running = True\nfor n in range(99):\n    running, y = n < 95, n; frame()",
            {"over": "running", "start": "", "keys": "left,right"},
            'running is true while game.py is played.* game.over="not running"$',
        ),
        ("", {"over": "state = 'over'"}, "to compare, write =="),
        ("", {"score": "7"}, "names nothing in the game"),
        (RUNNER + SHORT, {"score": "frame"}, r'frame is a function.* game.score="frame\(\)"'),
        (RUNNER + SHORT, {"score": "score / 0"}, "score / 0 gave ZeroDivisionError"),
        (RUNNER + SHORT, {"lives": "ships"}, "game.lives: it had nothing called 'ships'"),
        ("", {"keys": "left,rihgt"}, "did you mean 'right'"),
    ],
    ids=range(15),
)
def test_a_script_that_cannot_be_played_is_refused_in_one_line(script, text, given, message):
    with pytest.raises(SpriterlError, match=message) as error:
        script(text, probed=True, **given)
    assert "\n" not in str(error.value)


@pytest.mark.parametrize(
    ("names", "likeliest"),
    [
        ("points, best_score = 0, 9", "game.score=points;"),
        ("left_score = right_score = 0", 'game.score="left_score - right_score"'),
        ("bricks = [1, 2, 3]", 'game.score="-len(bricks)"'),
        ("class World:\n    def score(self): return 3\nworld = World()", '"world.score()"'),
    ],
)
def test_with_no_score_the_likeliest_expression_is_suggested(script, names, likeliest):
    text = f"desktop = pygame.display.Info()\n{names}\nfor _ in range(9): pygame.display.flip()"
    with pytest.raises(SpriterlError, match="keeps its score") as error:
        script(text, probed=True, score=None, start="", keys="left")
    assert likeliest in str(error.value)


def test_a_loop_that_sleeps_until_its_timer_has_the_timers_rate(script):
    text = """
        score = 0
        pygame.time.set_timer(USEREVENT, 40)
        while True:
            if pygame.event.wait().type == USEREVENT:
                score += 1
                screen.fill(score), pygame.display.flip()
        """
    game = script(text, probed=True, start="", keys="left")
    assert (game.frame_rate, game.repeat, game.chosen["frame_end"]) == (25, 2, "timer")


def test_a_script_runs_in_the_folder_that_has_its_assets(script, tmp_path):
    (tmp_path.parent / "level.txt").write_text("")
    game = script(f"{RUNNER}frame(), open('level.txt')\n{SHORT}", probed=True, keys="a")
    assert game.chosen["folder"] == ".."


def test_a_missing_script_is_named(script):
    with pytest.raises(SpriterlError, match=r"cannot read the script .*gone.py: No such file"):
        script("", probed=True, name="pygame:gone.py")
    with pytest.raises(SpriterlError, match=r"has moved, change game.name"):
        script("", name="pygame:gone.py").reset()


def test_a_scripts_name_finds_it_from_any_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HOME", str(tmp_path))
    stored = f"pygame:{tmp_path.resolve() / 'My games' / 'Hop.py'}"
    typed = ["pygame:My games/Hop.py", ' PyGame : "~/My games/Hop.py"', r"PYGAME:.\My games\Hop.py"]
    assert {games.game_name(name) for name in [*typed, stored]} == {stored}
    assert games.kind_of(stored) is games.PYGAME
    windows = games.game_name(r"pygame:C:\Games\Hopper\main.py")
    assert list(map(games.short_name, (stored, windows, "pong"))) == ["Hop", "Hopper", "pong"]
    with pytest.raises(SpriterlError, match=r"write 'pygame:hop.py'"):
        games.game_name("hop.py")
