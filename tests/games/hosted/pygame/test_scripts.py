"""Scripts in a process of their own: time, input, episodes and failures."""

import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest

from spriterl.core.errors import GameCrash, SpriterlError
from spriterl.games.port import Port


@pytest.fixture
def way_file(tmp_path_factory, monkeypatch):
    """A file that a script reads anew in each episode, since its source does not name it."""
    path = tmp_path_factory.mktemp("ways") / "next"
    monkeypatch.setenv("WAY", str(path))
    return path


def rewards(outcomes):
    return [outcome.reward for outcome in outcomes]


def test_ten_seconds_pass_in_the_frames_that_they_take_however_the_game_waits(
    script, play, way_file
):
    game = script(
        """
        import asyncio, datetime
        from time import sleep, monotonic
        from pygame.time import Clock
        way, score, rung, own = open(os.environ["WAY"]).read(), 0, 0, Clock()
        clocks = lambda: [pygame.time.get_ticks() / 1000, time.time(), monotonic(),
                          time.perf_counter_ns() / 1e9, datetime.datetime.now().timestamp()]
        def spin():
            until = pygame.time.get_ticks() + 20
            while pygame.time.get_ticks() < until:
                pass
        async def main():
            global score, rung
            began = clocks()
            pygame.time.set_timer(USEREVENT, 150)
            pygame.time.set_timer(pygame.event.Event(USEREVENT + 1, worth=1000), 100, 3)
            while pygame.time.get_ticks() < 10_000:
                score += sum(e.dict.get("worth", 1) for e in pygame.event.get())
                pygame.display.update()
                await asyncio.sleep(0.02 if way == "asyncio" else 0)
                eval(way)
            assert all(abs(b - a - 10) < 0.03 for a, b in zip(began, clocks())), clocks()
        asyncio.run(main())
        """,
        repeat=1000,
    )
    ways = {
        "clock.tick(60)": 600,
        "own.tick_busy_loop(25)": 250,
        "clock.tick(200), own.tick(200)": 1000,
        "clock.tick()": 601,
        "pygame.time.wait(20)": 500,
        "pygame.time.delay(50), clock.tick(60)": 200,
        "sleep(0.1)": 100,
        "spin()": 500,
        "asyncio": 500,
    }
    for way, frames in ways.items():
        way_file.write_text(way)
        outcomes = play(game, [0, 0])
        assert sum(rewards(outcomes)) == 3000 + 66, way
        assert sum(o.frames for o in outcomes) == frames * (2 if "200" in way else 1), way


def test_input_arrives_however_the_game_reads_it(script, play, tmp_path):
    game = script(
        """
        import json
        score, log = 0, []
        pygame.key.set_repeat(200, 100)
        pygame.event.set_blocked(KEYUP)
        for frame in range(10):
            pygame.display.flip()
            clock.tick(10)
            log.append([[e.dict.get(n) for n in ("unicode", "mod", "text", "pos", "button")
                         if n in e.dict] for e in pygame.event.get()])
            keys, mouse = pygame.key.get_pressed(), pygame.mouse
            score += keys[K_a] + 10 * mouse.get_pressed()[0] + 100 * mouse.get_pos()[0]
            if hasattr(pygame.key, "get_just_pressed"):
                assert pygame.key.get_just_pressed()[K_a] == (frame in (0, 5))
            assert any(keys) == keys[K_a]
        raise ValueError(json.dumps(log))
        """,
        keys="a,Shift+A,mouse+click",
        mouse="2x1",
    )
    assert game.action_names == [
        *("no key", "a", "a+left shift", "mouse1+mouse@16,24", "mouse1+mouse@48,24")
    ]
    assert rewards(play(game, [1, 1, 1, 1, 0, 2, 3, 4, 0])) == [1, 1, 1, 1, 0, 1, 1610, 4810, 4800]
    with pytest.raises(GameCrash) as crash:
        game.step(0)
    a, left, right = [["a", 0], ["a"]], [16, 24], [48, 24]
    assert json.loads(str(crash.value).rpartition("ValueError: ")[2]) == [
        *(a, a, a, a, []),
        [["", 1], ["A", 1], ["A"]],
        [[left], [left, 1]],
        [[left, 1], [right], [right, 1]],
        [[right, 1]],
        [],
    ]


def test_a_game_that_waits_for_events_gets_them_and_one_that_reads_none_keeps_few(script, play):
    game = script(
        """
        score = 0
        pygame.display.flip()
        while pygame.event.wait().dict.get("key") != K_LEFT:
            pass
        score = pygame.time.get_ticks()
        while not pygame.event.peek(KEYUP):
            clock.tick(60)
        assert pygame.event.wait(50).type == KEYUP and pygame.event.wait(50).type == NOEVENT
        for _ in range(590):
            pygame.display.flip()
            pygame.event.post(pygame.event.Event(USEREVENT))
        score += 1000 < len(pygame.event.get()) <= 1030
        """
    )
    outcomes = play(game, [0] * 29 + [1] + [0] * 6 + [1, 2] * 300)
    assert rewards(outcomes)[28:31] == [0, pytest.approx(500, abs=17), 0]
    assert outcomes[-1][:3] == (1, 1, True)


def test_every_way_out_ends_the_episode_with_the_last_points(script, play, way_file):
    game = script(
        """
        def draw(score):
            screen.fill((score, 0, 0))
            pygame.display.flip()
        def main():
            score = 0
            for _ in range(3):
                draw(score)
                score += 1
            score += 100
            exec(open(os.environ["WAY"]).read())
        main()
        """
    )
    ways = ["", "sys.exit(1)", "quit()", "pygame.quit(); draw(0)", "os._exit(0)"]
    for way in [*ways, "pygame.quit(); pygame.event.get()", "os.execl('x', 'x')"]:
        way_file.write_text(way)
        assert [o[:3:2] for o in play(game, [0] * 9)] == [(1, False), (1, False), (101, True)], way
        assert game.full_picture()[0, 0].tolist() == game.view("rgb")[0, 0].tolist() == [2, 0, 0]


def test_over_ends_it_once_it_has_been_false_and_locals_come_before_globals(script, play):
    game = script(
        """
        state = {"points": [-5]}
        class Game:
            playing = False
            def run(self):
                state = {"points": [0]}
                while not any(e.type == KEYDOWN for e in pygame.event.get()):
                    pygame.display.flip()
                while True:
                    self.playing = state["points"][0] < 6
                    pygame.display.flip()
                    state["points"][0] += 1
        Game().run()
        """,
        score="state['points'][0]",
        over="not self.playing",
        repeat=4,
    )
    assert play(game, [0] * 9) == [(4, 4, False, False, False), (2, 2, True, False, False)]


def test_a_restart_is_no_penalty_and_a_picture_that_no_key_changes_is_the_end(script, play):
    text = """
        score = frame = 0
        while True:
            keys, frame = pygame.key.get_pressed(), frame + 1
            score = 0 if keys[K_RIGHT] else score + (frame < 5)
            screen.fill((min(frame, 9), frame // 20 % 2, 0))
            pygame.display.flip()
            clock.tick(60)
        """
    game = script(text, fall="restart", keys="right,left", still_seconds=1, survival=0)
    assert play(game, [0, 0, 1, 0])[-1] == (0, 1, True, False, False)
    idle = play(game, [0] * 999)
    assert idle[-1].truncated and len(idle) == 19 + 6 * 60
    game = script(text, keys="left", still_seconds=1, score=None, survival=60)
    stuck = play(game, [0, 1] * 99)
    assert stuck[-1].terminated and len(stuck) == 19 + 60
    assert sum(rewards(stuck)) == pytest.approx(19 + 11)


def test_a_new_call_that_starts_from_nothing_is_a_new_game_even_where_there_are_penalties(
    script, play
):
    game = script(
        """
        def main():
            for score in (0, 1, 0, 2):
                pygame.display.flip()
            score += 5
        while True:
            main()
        """
    )
    assert [o[:3:2] for o in play(game, [0] * 9)] == [(1, 0), (-1, 0), (2, 0), (5, 1)]


def test_a_state_decides_the_episode_whatever_came_before(script, play, tmp_path):
    (tmp_path / "tally.py").write_text("runs = []")
    (tmp_path / "best.txt").write_text("7")
    game = script(
        """
        import numpy, pathlib, secrets, sqlite3, tally
        print("noise" * 99_999), input("name?"), tally.runs.append(1)
        assert tally.runs == [1] and pygame.mixer and "SEEN" not in os.environ
        assert sys.argv[1:] == ["--level", "a b", r"C:\\maps\\#1"] and __name__ == "__main__"
        assert not {"gymnasium", "numba", "pydantic"} & set(sys.modules)
        assert open("best.txt").read() == "7" and not os.path.exists("new.db")
        pathlib.Path("next.txt").write_text("8"), os.replace("next.txt", "best.txt")
        sqlite3.connect("new.db").execute("create table scores (n)")
        assert open("best.txt").read() == "8" and os.path.exists("new.db")
        pygame.mixer, os.environ["SEEN"] = None, "1"
        assert not pygame.event.get()
        os.chdir(".."), random.seed(), pygame.time.set_timer(USEREVENT, 1)
        draws = [random.random, random.Random().random, numpy.random.rand, time.time,
                 numpy.random.default_rng().random, lambda: secrets.randbelow(9999),
                 pygame.event.custom_type, lambda: hash("set order") % 999, os.getpid, int]
        score = 0
        for draw in draws:
            pygame.display.flip()
            score += draw()
        """,
        args=r"--level 'a b' C:\maps\#1",
    )
    start, first = game.state(), rewards(play(game, [0] * 9))
    second = rewards(play(game, [0] * 9))
    assert [a == b for a, b in zip(first[:6], second, strict=False)] == [False] * 6
    game.restore(start)
    assert rewards(play(game, [0] * 9)) == first
    assert (tmp_path / "best.txt").read_text() == "7"
    assert not list(tmp_path.glob("ne*"))


def test_a_wait_for_another_program_takes_no_game_time_and_fonts_are_listed_once(script, play):
    game = script(
        """
        import subprocess
        listed = pygame.sysfont.is_init
        pygame.font.SysFont("arial", 9)
        subprocess.run([sys.executable, "-S", "-c", ""], timeout=60)
        assert pygame.time.get_ticks() == 0
        score = 0
        pygame.display.flip()
        score = int(listed)
        """
    )
    assert [rewards(play(game, [0])) for _ in "12"] == [[0], [1]]


def test_a_script_that_will_not_stop_is_replaced(script, play):
    game = script(
        """
        score = 0
        while True:
            try:
                score += 1
                pygame.display.flip()
            except:
                pass
        """
    )
    assert rewards(play(game, [0, 0])) == rewards(play(game, [0, 0])) == [1, 1]


def test_a_sound_lasts_its_length_in_frames_and_any_mode_is_a_plain_window(script, play):
    game = script(
        """
        assert pygame.display.set_mode((64, 48), FULLSCREEN, vsync=1).get_size() == (64, 48)
        import wave
        with wave.open(os.path.join(os.environ["TMPDIR"], "half.wav"), "wb") as file:
            file.setparams((1, 2, 8000, 0, "NONE", "")), file.writeframes(bytes(8000))
        half, score = os.path.join(os.environ["TMPDIR"], "half.wav"), 0
        channel = pygame.mixer.Sound(half).play()
        pygame.mixer.music.load(half), pygame.mixer.music.set_endevent(USEREVENT)
        pygame.mixer.music.play(1)
        while not pygame.event.get(USEREVENT):
            pygame.display.flip()
            score += 100 * channel.get_busy() + pygame.mixer.music.get_busy()
            clock.tick(9)
        """
    )
    assert sum(rewards(play(game, [0] * 99))) in (509, 510)


def test_a_crash_and_a_hang_show_the_users_own_lines_and_the_next_episode_works(script, play):
    game = script(
        """
        def step(keys):
            while keys[K_RIGHT]:
                pass
            if keys[K_UP]:
                9 ** 9 ** 9
            return 1 / (1 - keys[K_LEFT])
        score = 0
        try:
            while True:
                score += step(pygame.key.get_pressed())
                pygame.display.flip()
        finally:
            pygame.quit()
        """,
        keys="left,right,up",
        hang_seconds=0.5,
    )
    for action, last in ((1, "ZeroDivisionError"), (2, "Hang"), (3, "Hang")):
        with pytest.raises(GameCrash) as crash:
            play(game, [0, action])
        lines = str(crash.value).splitlines()
        places = [line.split('game.py", ')[1] for line in lines if line.startswith("  File")]
        assert places[0] == "line 17, in <module>" and places[1].endswith("in step")
        assert len(places) == 2 and lines[-1].startswith(last)
    assert rewards(play(game, [0, 0])) == [1, 1]


def test_a_score_that_stops_being_a_number_is_named(script, play):
    game = script("for score in (1, 2, float('nan')):\n    pygame.display.flip()")
    with pytest.raises(SpriterlError, match="score is nan, which is not a number"):
        play(game, [0, 0])


def test_the_view_is_what_the_lens_makes_of_the_full_picture(script, play):
    game = script(
        """
        score, screen = 0, pygame.display.set_mode((610, 301))
        for _ in range(99):
            screen.fill(random.randrange(2**24), [random.randrange(300) for _ in range(4)])
            pygame.display.flip()
        """,
        size="610x301",
        repeat=50,
    )
    play(game, [0])
    full = game.full_picture()
    assert full.shape == (301, 610, 3) and game.view("rgb").shape == game.shapes["rgb"]
    np.testing.assert_array_equal(game.view("rgb")[:, :204], full[::3, ::3])
    np.testing.assert_array_equal(game.view("rgb"), Port.of(game).view(full, "rgb"))


PARENT = """
import sys, json
from spriterl.games.hosted.messages import Hold, Start
from spriterl.games.hosted.pygame.process import Path, ScriptProcess
from spriterl.games.hosted.pygame.snapshot import Snapshot
process = ScriptProcess(Snapshot(Path(sys.argv[1]), "."), ".", [], 600)
process.start(Start(0, "score"))
print(json.dumps([int(process.ask("facts").score), str(process._scratch)]), flush=True)
process.hold(Hold((), 1))
"""


@pytest.mark.skipif(sys.platform != "linux", reason="it reads /proc")
def test_a_hanging_script_goes_when_its_parent_is_killed(script, tmp_path):
    script("score = os.getpid()\npygame.display.flip()\nwhile True:\n    os.times()")
    command = [sys.executable, "-c", PARENT, tmp_path / "game.py"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as parent:
        child, scratch = json.loads(parent.stdout.readline())
        assert os.getpgid(child) != os.getpgid(parent.pid)  # so Ctrl-C does not reach it
        parent.send_signal(signal.SIGKILL)
    traces = Path(f"/proc/{child}/cwd"), Path(scratch)
    for _ in range(500):
        if not any(trace.exists() for trace in traces):
            break
        time.sleep(0.02)
    assert not any(trace.exists() for trace in traces)
