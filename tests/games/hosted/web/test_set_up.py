"""The set-up of a page, and the commands on it."""

import pytest

import spriterl
from spriterl.core.errors import SpriterlError

GAME = """<canvas id=canvas width=120 height=90></canvas>
<button id=play style="position: absolute; left: 300px; top: 200px">Play</button>
<script>
let score = 0, x = 60, fall = 0, started = false, paused = false, held = {};
const pen = canvas.getContext("2d");
play.onclick = () => { started = true; play.remove() };
onkeydown = (e) => { held[e.key] = true; if (e.key == "Enter") paused = !paused };
onkeyup = (e) => { held[e.key] = false };
setInterval(() => {
  if (started && !paused) {
    x += !!held.ArrowRight - !!held.ArrowLeft;
    score += ++fall % 40 == 0;
  }
  pen.clearRect(0, 0, 120, 90);
  pen.fillRect(x, 80, 9, held.z && started ? 3 : 9);
  pen.fillRect(20, fall % 40, 4, 4);
}, 1000 / 60);
</script>"""


def test_the_way_into_play_and_the_keys_are_found(page, tmp_path):
    (tmp_path / "game.html").write_text(GAME)
    game = page(tmp_path / "game.html", probed=True, score="score", over="fall >= 200", mouse=0)
    assert len(game.chosen["start"]) == 2 and game.chosen["start"][1].startswith("mouse@3")
    assert game.chosen["keys"] == ["left", "right", "z", "left+z", "right+z"]
    assert (game.chosen["picture"], game.chosen["size"]) == ("canvas", "120x90")
    assert "left out: return (pauses)" in game.notes and not game.advice
    game.reset()
    assert game.variables()["started"] is True


SNAKE = """<canvas id=canvas width=120 height=90></canvas>
<script>
let score = 0, frames = 0, x = 10, y = 40, way = [1, 0], grid = false;
const pen = canvas.getContext("2d"), WAYS = { a: [-1, 0], d: [1, 0], w: [0, -1], s: [0, 1] };
onkeydown = ({ key }) => {
  if (frames < 150) return;
  grid ^= key == "c";
  if (WAYS[key] && WAYS[key][0] * way[0] + WAYS[key][1] * way[1] == 0) way = WAYS[key];
};
setInterval(() => {
  if (++frames >= 150) [x, y] = [(x + way[0] + 120) % 120, (y + way[1] + 90) % 90];
  pen.clearRect(0, 0, 120, 90);
  pen.fillRect(x, y, 6, 6);
  pen.fillRect(0, 0, Math.max(150 - frames, 20 * grid), 4);
}, 1000 / 60);
</script>"""


def test_a_countdown_is_waited_out_and_a_snake_gets_the_ways_that_need_a_turn(page, tmp_path):
    (tmp_path / "game.html").write_text(SNAKE)
    game = page(tmp_path / "game.html", probed=True, score="score", mouse=0)
    assert game.chosen["start"] == ["2.5s"] and not game.advice
    assert [keys for keys in game.chosen["keys"] if "+" not in keys] == ["a", "d", "w", "s"]


def test_a_page_that_never_draws_is_refused_with_what_it_raised_and_missed(tmp_path):
    (tmp_path / "a.html").write_text("<script src=engine.js></script><script>new Engine()</script>")
    message = r"never draws .* Engine is not defined \(a.html, line 1\); missing: /engine.js"
    with pytest.raises(SpriterlError, match=message):
        spriterl.make_env(f"web:{tmp_path / 'a.html'}", settings={"game.score": "score"})


def test_a_program_that_is_no_browser_is_refused(page, tmp_path):
    (tmp_path / "a.html").write_text(GAME)
    with pytest.raises(SpriterlError, match=r"false did not start .* install Chromium"):
        page(tmp_path / "a.html", browser="false").reset()
