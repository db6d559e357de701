"""What a page sees and shows. One page serves these tests, and `game.start` picks what it does."""

from contextlib import suppress

import numpy as np
import psutil
import pytest

from spriterl.core.errors import GameCrash, SpriterlError, WorkerLost
from spriterl.core.interfaces import Box, Inspection
from spriterl.games.hosted.web.files import Answer, Snapshot
from spriterl.games.hosted.web.settings import PageSettings
from spriterl.games.port import Port

PAGE = """<!doctype html>
<style>
  body { margin: 0; background: rgb(0, 0, 90) }
  canvas { position: absolute; left: 40px; top: 20px; width: 200px; height: 160px }
  #fade { width: 0; height: 0; transition: width 100ms linear }
</style>
<canvas id=over width=100 height=80 style="z-index: 2"></canvas>
<canvas id=under width=100 height=80></canvas>
<div id=fade></div><p id=label style="margin-top: 300px">Points: <b>1,200</b></p>
<script>
let score = 0, frames = 0, log = [], found = {}, chance = Math.random();
const born = Date.now(), pen = over.getContext("2d");
const note = (...words) => log.push(words.join(" "));
const KEPT = "https://example.dev/engine.js";
const modes = {
  t() {
    const since = performance.now(), tell = (what) => () => note(what, performance.now() - since);
    setTimeout(tell("timeout"), 50);
    const interval = setInterval(tell("interval"), 30);
    setTimeout(() => clearInterval(interval), 70);
    (async () => { await new Promise((go) => setTimeout(go, 10)); tell("await")() })();
    fetch("level.json").then((r) => r.json()).then(tell("file"));
    import("./module.js").then(tell("module"));
    fade.ontransitionend = tell("transition");
    fade.style.width = "100px";
    Object.assign(new Audio("none.mp3"), { oncanplaythrough: tell("sound") });
  },
  s() {
    found.stored = [localStorage.best, sessionStorage.best, document.cookie].join("");
    localStorage.best = sessionStorage.best = 5;
    document.cookie = "best=5";
    indexedDB.open("saves").onupgradeneeded = () => (found.newDatabase = true);
  },
  i() {
    for (const type of ["keydown", "keypress", "keyup"])
      document.addEventListener(type, (e) => note(type, e.key, e.code, e.keyCode, e.which));
    for (const type of ["pointerdown", "mousedown", "click"])
      over.addEventListener(type, (e) => note(type, e.offsetX, e.offsetY));
  },
  o() { over.ontouchstart = (e) => note("touch", e.touches[0].clientX, e.touches[0].clientY) },
  g() {
    const gl = under.getContext("webgl");
    gl.clearColor(0, 1, 0, 1);
    gl.clear(gl.COLOR_BUFFER_BIT);
  },
  f() {
    for (const file of ["level.json", "%2e%2e%2fsecret.json", "link.json", ".env.json"])
      fetch(file).then((r) => note(file, r.status)).then(() => log.sort());
  },
  k() { document.head.append(Object.assign(document.createElement("script"), { src: KEPT })) },
  l() {
    Object.assign(over, { width: 701, height: 560 });
    for (let x = 40; x < 701; x += 20) {
      pen.fillStyle = ["yellow", "black", "lime"][x % 3];
      pen.fillRect(x, x / 4, 1, 200);
    }
  },
  a() {
    const brush = under.getContext("2d");
    setInterval(() => {
      brush.fillStyle = `rgb(${frames % 7} 0 0)`;
      brush.fillRect(0, 0, 9, 9);
    }, 20);
  },
  c() { setTimeout(function explode() { null.lives }, 70) },
  h() { setTimeout(() => { for (;;); }, 70) },
  r() { setTimeout(() => { alert("over"); location.reload() }, 70) },
};
onkeydown = (e) => { onkeydown = null; modes[e.key]?.() };
(function frame() {
  score = ++frames;
  pen.fillStyle = "red";
  pen.fillRect(10, 10, 5, 5);
  requestAnimationFrame(frame);
})();
</script>"""
PATIENT = {"download": False, "hang_seconds": 30}  # the machine may be busy


@pytest.fixture(scope="module")
def file(tmp_path_factory):
    above = tmp_path_factory.mktemp("site")
    (folder := above / "my game").mkdir()
    (folder / "index.html").write_text(PAGE)
    for path in (
        folder / "level.json",
        folder / "module.js",
        folder / ".env.json",
        above / "secret.json",
    ):
        path.write_text("{}")
    (folder / "link.json").symlink_to(above / "secret.json")
    return folder / "index.html"


@pytest.fixture
def played(page, file):
    def play(mode, actions=(), **given):
        game = page(file, start=f"{mode}:1", **PATIENT, **given)
        game.reset()
        for action in actions:
            game.step(action)
        return game

    return play


def log(game):
    values = game.variables()
    return [values[f"log[{n}]"] for n in range(int(values["log.length"]))]


def test_time_passes_only_in_frames_however_the_page_waits(played):
    game = played("t", [0] * 8)
    waits = ["sound 1", "await 10", "interval 30", "timeout 50", "interval 60"]
    entries = log(game)
    assert (sorted(entries[:2]), entries[2:]) == (
        ["file 0", "module 0"],
        [*waits, "transition 100"],
    )
    assert game.step(0).reward == 1


def test_chance_and_the_date_come_from_the_seed_and_storage_is_fresh(played):
    game, twin = played("s"), played("s")
    first = game.variables()
    game.reset()
    second = game.variables()
    assert twin.variables() == first
    assert first["chance"] != second["chance"] and first["born"] != second["born"]
    assert (second["found.stored"], second["found.newDatabase"]) == ("", True)


def test_keys_the_mouse_and_touch_arrive_as_a_browser_sends_them(played):
    keys = log(played("i", [0, 1, 0], keys="KeyA"))[-3:]
    assert keys == ["keydown a KeyA 65 65", "keypress a KeyA 97 97", "keyup a KeyA 65 65"]
    click = {"keys": "mouse@25,10+mouse1", "repeat": 2}  # the canvas shows at twice its size
    clicks = log(played("i", [1, 0], **click))[-3:]
    assert clicks == ["pointerdown 50 20", "mousedown 50 20", "click 50 20"]
    assert log(played("o", [1, 0], **click)) == ["touch 90 40"]
    drag = {"keys": "mouse+drag-right", "mouse": "1x1@20,5,10,10", "repeat": 6}
    presses = [line for line in log(played("i", [1], **drag)) if line.startswith("mousedown")]
    assert presses == ["mousedown 50 20"]


def test_stacked_canvases_are_joined_over_the_background_and_webgl_is_seen(played):
    for mode, ground in (("x", (0, 0, 90)), ("g", (0, 255, 0))):
        expected = np.full((80, 100, 3), ground, np.uint8)
        expected[10:15, 10:15] = 255, 0, 0
        game = played(mode, [0])
        np.testing.assert_array_equal(game.full_picture(), expected)
        np.testing.assert_array_equal(game.crop(Box(8, 9, 200, 4)), expected[9:13, 8:])


@pytest.mark.parametrize(("shrink", "lines"), [("skip", 11), ("keep-thin", 22)])
def test_the_view_is_the_lens_of_the_full_picture_with_its_captions(played, shrink, lines):
    game = played("l", [0], size="701x584", captions=1, shrink=shrink)
    picture = game.full_picture()
    np.testing.assert_array_equal(Port.of(game).view(picture, "rgb"), game.view("rgb"))
    assert (game.view("rgb")[60, :, 1] == 255).sum() == lines
    assert picture[560:, :100].max() == 255 and picture[560:, 200:].max() == 0


def test_an_episode_is_cut_where_the_page_only_repeats_an_animation(played):
    game = played("a", score="Math.min(frames, 20)", still_seconds=0.2)
    outcomes = [game.step(0) for _ in range(60)]
    last_point = max(number for number, outcome in enumerate(outcomes) if outcome.reward)
    assert [outcome.truncated for outcome in outcomes].index(True) == last_point + 30
    assert not any(outcome.terminated for outcome in outcomes)


def test_a_screenshot_shows_the_whole_window(played):
    picture = played("x", [0], picture="screenshot", size="800x600").full_picture()
    assert picture.shape == (600, 800, 3)
    assert [*picture[45, 65]] == [255, 0, 0] and [*picture[5, 5]] == [0, 0, 90]


def test_a_local_page_gets_only_the_plain_files_of_its_own_folder(played):
    refused = ["%2e%2e%2fsecret.json 404", ".env.json 404"]
    assert log(played("f", [0])) == [*refused, "level.json 200", "link.json 404"]


def test_a_kept_file_is_served_for_a_host_that_browsers_reach_only_by_https(played, file):
    script = Answer(200, {"Content-Type": "text/javascript"}, b"note('engine')")
    Snapshot(str(file), ".").keep("https://example.dev/engine.js", script)
    assert log(played("k")) == ["engine"]


def test_expressions_give_the_reward_the_end_and_goals(played):
    game = played("x", score="label", over="frames >= 6 && !window.nothing", repeat=4)
    game.inspect(Inspection(expressions=("frames * 2", "nowhere.x")))
    outcome = game.step(0)
    assert (outcome.frames, outcome.terminated, outcome.reward) == (2, True, 0)
    nowhere = "it gave ReferenceError: nowhere is not defined"
    assert game.insight().values == {"frames * 2": 12, "nowhere.x": nowhere}
    assert played("r", repeat=4).step(0).terminated


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"score": "points"}, "game.score: points gave ReferenceError: points is not defined"),
        ({"score": "found"}, r"found is \[object Object\], which is not a number"),
        ({"score": "score +* 2"}, "game.score should be a JavaScript expression: Unexpected"),
        ({"over": "frames = 0"}, "to compare, write ==="),
        ({"browser": "/no/chromium"}, "game.browser: there is no program"),
    ],
    ids=range(5),
)
def test_a_bad_setting_is_refused_with_its_cause(played, given, message, monkeypatch):
    order = PageSettings.order
    monkeypatch.setattr(PageSettings, "order", lambda *given: order(*given)._replace(patience=5))
    with pytest.raises(SpriterlError, match=message):
        played("x", **given)


def test_an_uncaught_error_is_a_crash_with_its_stack_and_the_game_plays_on(played, file):
    game = played("c", repeat=4)
    with pytest.raises(GameCrash) as crash:
        game.step(0)
    number = next(n for n, line in enumerate(PAGE.splitlines(), 1) if "explode" in line)
    assert f'File "{file}", line {number}, in explode\n    c() {{' in str(crash.value)
    assert str(crash.value).endswith("TypeError: Cannot read properties of null (reading 'lives')")
    game.reset()


def test_a_hang_spares_other_copies_and_a_killed_browser_is_no_crash_and_leaves_nothing(page, file):
    before = set(psutil.Process().children(True))
    hanging, other = (page(file, start=key, repeat=4, hang_seconds=1) for key in ("h:1", "x:1"))
    hanging.reset()
    other.reset()
    with pytest.raises(GameCrash, match="Hang: no frame ended"):
        hanging.step(0)
    assert other.step(0).reward == 4
    started = set(psutil.Process().children(True)) - before
    for process in started:
        with suppress(psutil.NoSuchProcess):  # the renderer that hung may have ended already
            if "--type=renderer" in " ".join(process.cmdline()):
                process.kill()
    with pytest.raises(WorkerLost, match="the browser has died"):
        other.step(0)
    _, alive = psutil.wait_procs(started, 0)
    assert not [process for process in alive if _lives(process)]


def _lives(process):
    """A killed process is a zombie until it is reaped, which is not up to us."""
    for _ in range(100):
        try:
            if process.status() == psutil.STATUS_ZOMBIE or process.wait(0.1) is None:
                return False
        except psutil.TimeoutExpired:
            continue
        except psutil.NoSuchProcess:
            return False
    return True
