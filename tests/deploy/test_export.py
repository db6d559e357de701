"""`export`, and the bot that `load` gives."""

import json
import os
import shutil
import subprocess
import sys
import zlib
from pathlib import Path

import numpy as np
import pygame
import pytest
from command_line import SHORT, contents, document, refusal
from gymnasium.spaces import Box
from toy_games import Catch, Dot

import spriterl
from spriterl import parts
from spriterl.core.state import pack, unpack
from spriterl.run.config import catalogue
from spriterl.run.storage import bot_file as bots
from spriterl.run.storage import checkpoint, migrations

ROOT = Path(__file__).parents[2]
RIVAL = ROOT / "examples" / "rival.py"
PROBED = {"keys": "left,right", "mouse": 0, "start": "", "repeat": 4, "fps": 60, "size": "480x360"}
PROBED |= {"frame_end": "flip", "fall": "penalty", "folder": ".", "score": "score", "copies": 1}


def train(game, agent, out, frames=300, /, **settings):
    spriterl.train(
        game, agent, frames=frames, out=out, settings=settings, workers=1, progress=False
    )
    return out


def decisions(bot, env, count=60):
    observation, taken = env.reset(seed=0)[0], []
    while len(taken) < count:
        taken.append(bot.act(observation))
        observation, _, *over, _ = env.step(taken[-1])
        if any(over):
            observation = env.reset()[0]
            bot.reset()
    return taken


def scenes(count):
    for time in range(count):
        screen = pygame.Surface((480, 360))
        screen.fill("midnightblue")
        screen.fill("tomato", (17 * time % 400, 330, 60, 14))
        pygame.draw.ellipse(screen, "green", (200, 20 * time % 340, 20, 20))
        yield screen


@pytest.fixture(scope="module")
def rival(tmp_path_factory):
    """A script's run, and its bot."""
    place = tmp_path_factory.mktemp("rival")
    script = shutil.copy(RIVAL, place)
    settings = {"game": PROBED, "agent.test_epsilon": 0.3}
    run = train(f"pygame:{script}", "sprite", place / "run", 1200, **settings)
    spriterl.export(run, place / "rival.bot")
    return run, place / "rival.bot"


@pytest.fixture(scope="module")
def pong(tmp_path_factory):
    run = train("pong", "basic", tmp_path_factory.mktemp("pong"), **SHORT)
    return run, Path(document("export", run, "--out", run / "pong.bot")["out"])


@pytest.mark.parametrize("name", ["sprite-atari", "sprite-sarsa", "bprost-network", "caf", "aod"])
def test_a_stored_runs_bot_decides_as_its_folder_does(name, tmp_path):
    shutil.unpack_archive(ROOT / f"tests/stored_runs/format-1/{name}.tar.xz", tmp_path)
    run, before = tmp_path / name, contents(tmp_path / name)
    bot = document("export", run, "--out", tmp_path / "bot", "--megabytes", 100, "--trust")
    assert bot["exact"] and bot["bytes"] == (tmp_path / "bot").stat().st_size
    assert contents(run) == before
    gym = bot["game"].startswith("gym:")
    game = json.loads((run / "config.json").read_text())["game"]
    settings = {"game.actions": game["actions"]} if "actions" in game else {}
    taken = [
        decisions(
            spriterl.load(place, seed=3, trust=True),
            Catch() if gym else spriterl.make_env(bot["game"], settings=settings),
        )
        for place in (run, bot["out"])
    ]
    assert taken[0] == taken[1] and len(set(taken[0])) > 1
    assert not any("optimiser" in key or "sealed/" in key for key in bots.read(tmp_path / "bot"))


def test_muted_rows_are_left_out_and_a_rounded_bot_mostly_agrees(tmp_path):
    shutil.unpack_archive(ROOT / "tests/stored_runs/format-1/sprite-tanks.tar.xz", tmp_path)
    run, out = tmp_path / "sprite-tanks", tmp_path / "bot"
    state = checkpoint.load(run, replay=False)
    live = state["agent/learner/ids"][~state["agent/learner/muted"][1:]]
    whole = spriterl.export(run, out, megabytes=100)
    assert bots.read(out)["agent/learner/ids"].tolist() == live.tolist()
    assert len(live) < len(state["agent/learner/ids"])
    small = spriterl.export(run, out, megabytes=len(live) * 40 / 1e6)
    assert not small["exact"] and small["bytes"] < whole["bytes"] / 3
    env = spriterl.make_env("battle-city")
    frames = [env.reset(seed=0)[0], *(env.step(step // 5 % 9)[0] for step in range(99))]
    taken = [list(map(spriterl.load(place).act, frames)) for place in (run, out)]
    assert np.mean(np.equal(*taken)) > 0.9 and len(set(taken[0])) > 2


def test_keys_come_once_a_frame_and_last_as_long_as_in_training(rival):
    by_decision, by_frame, holding = map(spriterl.load, (*rival, rival[1]))
    decided = [by_decision.act(screen) for screen in scenes(30)]
    assert set(decided) == {frozenset(), frozenset(["left"]), frozenset(["right"])}
    blank = pygame.Surface((480, 360))
    for screen, keys in zip(scenes(30), decided, strict=True):
        frames = [screen, blank, blank, blank]
        assert [by_frame.keys(frame) for frame in frames] == [keys] * by_frame.repeat
        array = pygame.surfarray.array3d(screen).swapaxes(0, 1)
        assert [holding.hold(array) for _ in frames] == [keys] * 4
        assert (keys[pygame.K_LEFT], keys[pygame.K_SPACE]) == ("left" in keys, False)


def test_events_tell_of_the_keys_and_a_reset_brings_a_decision(rival):
    bot, down = spriterl.load(rival[1]), set()
    for screen in scenes(80):
        keys = bot.keys(screen)
        for event in bot.events():
            assert (event.type == pygame.KEYUP) == (event.key in down)
            down ^= {event.key}
        assert down == set(keys.codes)
    bot.keys(screen)
    bot.reset()
    with pytest.raises(spriterl.SpriterlError, match=r"\(360, 480\), and the game's \(480, 360\)"):
        bot.keys(pygame.Surface((360, 480)))


def test_loading_needs_no_game_and_no_emulator_and_touches_nothing(rival, pong, tmp_path):
    """Then the example plays, with a clock that does not wait."""
    (rival[0].parent / "rival.py").rename(tmp_path / "moved.py")
    program = f"""if True:
        import os, runpy, sys
        sys.modules["ale_py"] = None
        before, started = dict(os.environ), []
        sys.addaudithook(lambda event, _: event.endswith(("Popen", "fork")) and started.append(_))
        import numpy, spriterl
        assert spriterl.load(sys.argv.pop()).act(numpy.zeros((210, 160), "uint8")) in range(18)
        spriterl.load(sys.argv[1])
        assert dict(os.environ) == before and not started, (started, os.environ.keys() - before)
        assert not {{"pygame", "torch", "matplotlib"}} & sys.modules.keys()
        import pygame
        pygame.time.Clock = lambda: type("", (), {{"tick": int}})
        runpy.run_path({str(RIVAL)!r})
    """
    variables = {k: v for k, v in os.environ.items() if not k.startswith(("PYGAME", "SDL"))}
    try:
        done = subprocess.run(
            [sys.executable, "-c", program, rival[1], pong[1]],
            env=variables | {"SDL_VIDEODRIVER": "dummy"},
            capture_output=True,
            text=True,
            check=False,
        )
    finally:
        (tmp_path / "moved.py").rename(rival[0].parent / "rival.py")
    assert done.returncode == 0, done.stderr
    assert done.stdout.splitlines()[-1].startswith("bot ")
    assert str(rival[0].parent).encode() not in bots.read(rival[1])["label"].tobytes()


def test_a_gymnasium_bot_gives_the_games_own_actions_with_no_env(tmp_path):
    env = Dot(Box(-1, 1, (2,)))
    run = train(env, "random", tmp_path / "run", 20, **{"game.action_choices": "[0.5, -1], [0, 1]"})
    bot = spriterl.load(spriterl.export(run, tmp_path / "bot")["out"])
    taken = {(action.dtype.name, *action) for action in decisions(bot, env)}
    assert taken == {("float32", 0.5, -1), ("float32", 0, 1)}
    with pytest.raises(spriterl.SpriterlError, match="has no keys"):
        bot.keys(env.reset()[0])
    with pytest.raises(spriterl.SpriterlError, match=r"from \(48, 64\) to \(50, 64\)"):
        bot.act(np.zeros((50, 64, 3), np.uint8))


def test_a_users_own_agent_must_be_registered_and_is_never_imported(tmp_path, monkeypatch):
    class Right(parts.Agent):
        def act(self, view, reward):
            return 2

    monkeypatch.setattr(catalogue, "REGISTERED", {})
    spriterl.register("right", Right)
    spriterl.export(train(Catch(), "right", tmp_path / "run", 20), tmp_path / "bot", env=Catch())
    assert spriterl.load(tmp_path / "bot").act(Catch().render()) == 1
    catalogue.REGISTERED.clear()
    with pytest.raises(spriterl.SpriterlError, match=r"call spriterl.register\('right'"):
        spriterl.load(tmp_path / "bot")


def test_a_bot_of_an_earlier_format_is_migrated_and_one_of_a_later_is_refused(
    pong, tmp_path, monkeypatch
):
    def favouring_action_5(state):
        return state | {"agent/learner/weights": state["agent/learner/weights"] * 0 + np.eye(18)[5]}

    step = (lambda old: old | {"agent": old["agent"] | {"epsilon": 0}}, favouring_action_5)
    now, state = migrations.FORMAT, bots.read(pong[1])
    bots.write(
        tmp_path / "bot", state | {"label": pack(unpack(state["label"]) | {"format": 99})}, 0
    )
    with pytest.raises(spriterl.SpriterlError, match=rf"format 99, .* format {now}; upgrade"):
        spriterl.load(tmp_path / "bot")
    monkeypatch.setattr(migrations, "_STEPS", [*migrations._STEPS, step])
    monkeypatch.setattr(migrations, "FORMAT", now + 1)
    assert set(decisions(spriterl.load(pong[1]), spriterl.make_env("pong"))) == {5}


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda data: data[:-1], "truncated or damaged"),
        (lambda data: data[:14], "truncated or damaged"),
        (lambda data: data[:999] + bytes([data[999] ^ 1]) + data[1000:], "truncated or damaged"),
        (lambda data: data.replace(b"\n", b"\r\n"), "truncated or damaged"),
        (lambda data: data.replace(b"bot 1", b"bot 12", 1), "bot format 12, which is newer"),
        (lambda data: b"", "is not a bot"),
        (lambda data: RIVAL.read_bytes(), "is not a bot"),
    ],
)
def test_a_bad_file_is_refused_by_name(pong, change, message, tmp_path):
    (tmp_path / "my.bot").write_bytes(change(pong[1].read_bytes()))
    with pytest.raises(spriterl.SpriterlError, match=f"my.bot .*{message}"):
        spriterl.load(tmp_path / "my.bot")


def test_export_replaces_nothing_but_a_bot(pong, tmp_path):
    run, bot = pong
    (tmp_path / "game.py").write_text("print()")
    (tmp_path / "link").symlink_to(run)
    before = contents(run)
    for name in ("checkpoint.safetensors", "Config.json", "replay/bot", "evaluations", ".lock"):
        for place in (run, tmp_path / "link"):
            assert "the place of the run's" in refusal("export", run, "--out", place / name)
    assert "is not a bot" in refusal("export", run, "--out", tmp_path / "game.py")
    assert "cannot write" in refusal("export", run, "--out", tmp_path / "game.py" / "bot")
    assert "is a folder" in refusal("export", run, "--out", run)
    assert "megabytes = 0" in refusal("export", run, "--out", bot, "--megabytes", 0)
    assert "not a run folder" in refusal("export", bot, "--out", tmp_path / "bot")
    assert document("export", run, "--out", bot)["frames"] == 300
    assert contents(run) == before and (tmp_path / "game.py").read_text() == "print()"


def test_a_bot_that_would_unpack_to_too_much_is_refused_before_it_is_kept(pong, tmp_path):
    packer = zlib.compressobj(9, wbits=-15)
    block = packer.compress(bytes(1 << 24)) + packer.flush(zlib.Z_FULL_FLUSH)
    (tmp_path / "zeros.bot").write_bytes(b"spriterl bot 1\n\x78\x9c" + block * 256)
    wide = {"planes": np.zeros((2, 1, 10**6), np.uint8), "axes": np.zeros((10**4, 1), np.float32)}
    wide |= {"steps": np.zeros(1, np.float32)}
    rounded = {f"agent/learner/weights/rounded/{name}": array for name, array in wide.items()}
    bots.write(tmp_path / "wide.bot", bots.read(pong[1]) | rounded, 0)
    for name in ("zeros.bot", "wide.bot"):
        with pytest.raises(spriterl.SpriterlError, match="unpacks to over 256 MB"):
            spriterl.load(tmp_path / name)


def test_reset_lets_go_of_the_keys_in_its_events_too(rival):
    bot, down = spriterl.load(rival[1]), set()
    screen = pygame.Surface(bot._port.size)
    bot._player.act = lambda *_: 1
    for held in (True, False, True):
        keys = bot.keys(screen).codes if held else []
        for event in bot.events():
            down ^= {event.key} if event.type in (pygame.KEYDOWN, pygame.KEYUP) else set()
        assert down == set(keys) and bool(keys) == held
        bot.reset()
