"""A page's files are fetched once, and nothing else that it sends gets out."""

import asyncio
import warnings

import pytest

from spriterl.core.errors import SpriterlError
from spriterl.games.hosted.web.files import Answer, Snapshot
from spriterl.games.hosted.web.site import Site
from spriterl.games.kinds import game_name, short_name

PAGE = """<canvas id=canvas width=100 height=80></canvas><iframe name=sink></iframe>
<form id=form method=post action="{other}/form" target=sink></form>
<script src="{other}/engine.js"></script><script src="https://cdn.invalid/lib.js"></script>
<script src="game.js?v=3"></script>"""
GAME = """var score = 0;
setInterval(() => (score += fromEngine + fromLibrary), 20);
for (const host of ["", "{other}"]) {{
  const chance = Math.random(), request = new XMLHttpRequest();
  fetch(`${{host}}/fetch`, {{ method: "POST", body: chance }});
  fetch(`${{host}}/submit/${{Math.floor(chance * 99)}}`);
  request.open("GET", `${{host}}/xhr.json?score=${{chance}}`);
  request.send();
  navigator.sendBeacon(`${{host}}/beacon`, "1");
  new Image().src = `${{host}}/pixel.gif?score=${{chance}}`;
}}
new WebSocket("{other}/socket".replace("http", "ws"));
new Worker(URL.createObjectURL(new Blob([
  `fetch("{other}/worker", {{ method: "POST" }}); new WebSocket("{other}".replace("http", "ws"))`
])));
fetch("https://scores.invalid/secure", {{ method: "POST" }});
open("{other}/window");
form.submit();"""


def test_files_are_fetched_once_and_all_else_is_blocked_and_listed(page, server):
    own, other = server(), server()
    own.files = {"/": ["/play/"], "/play/": PAGE.format(other=other.url)}
    own.files["/play/game.js?v=3"] = GAME.format(other=other.url)
    other.files = {"/engine.js": "var fromEngine = 1"}
    kept = Snapshot(f"{own.url}/", ".")
    library = Answer(200, {"Content-Type": "text/javascript"}, b"var fromLibrary = 10")
    kept.keep("https://cdn.invalid/lib.js", library)
    with warnings.catch_warnings(record=True) as told:
        warnings.simplefilter("always")
        for game in [page(own.url, hang_seconds=30) for _ in range(2)] * 2:
            game.reset()
            assert [game.step(0).reward for _ in range(30)] == [11] * 30
    assert own.requests == ["GET /", "GET /play/", "GET /play/game.js?v=3"]
    assert other.requests == ["GET /engine.js"]
    listed = set((kept.kept / "blocked.txt").read_text().splitlines())
    sent = ["POST {}/fetch", "GET {}/xhr.json", "POST {}/beacon", "GET {}/pixel.gif"]
    assert listed >= {entry.format(host.url) for entry in sent for host in (own, other)}
    assert listed >= {f"POST {other.url}/worker", f"POST {other.url}/form"}
    assert listed >= {f"window {other.url}/window", "POST https://scores.invalid/secure"}
    assert f"WebSocket {other.url.replace('http', 'ws')}/socket" in listed
    assert "requests were blocked" in str(told[0].message)


def test_a_public_page_cannot_reach_this_machine_and_download_can_be_off(server, monkeypatch):
    local = server()
    local.files = {"/a.js": "1"}

    async def is_private(host):
        return host == "127.0.0.1"

    monkeypatch.setattr("spriterl.games.hosted.web.site._is_private", is_private)
    for url, download in (("https://games.invalid/", True), (f"{local.url}/", False)):
        site = Site(Snapshot(url, "."), download)
        assert asyncio.run(site.answer("GET", f"{local.url}/a.js")) is None
        assert list(site.blocked) == [f"GET {local.url}/a.js"]
    assert local.requests == []


def test_a_snapshot_keeps_the_named_files_as_they_were_and_its_fingerprint_sees_an_edit(tmp_path):
    (tmp_path / "index.html").write_text('<script src="game.js"></script>')
    (tmp_path / "game.js").write_text("load('map.txt')")
    (tmp_path / "map.txt").write_text("one")
    before = Snapshot(str(tmp_path / "index.html"), ".")
    (tmp_path / "map.txt").write_text("two")
    (tmp_path / "notes.txt").write_text("never named")
    after = Snapshot(str(tmp_path / "index.html"), ".").fingerprint()
    assert before.read("/map.txt") == b"one"
    assert [name for name in after if after[name] != before.fingerprint()[name]] == ["map.txt"]


def test_pages_are_named_as_people_type_them(tmp_path, monkeypatch):
    (tmp_path / "hop").mkdir()
    monkeypatch.chdir(tmp_path)
    page = tmp_path.resolve() / "hop" / "index.html"
    for typed in ("web:hop", "Web: hop/index.html", f"web:{page.as_uri()}"):
        assert game_name(typed) == f"web:{page}"
    assert short_name(f"web:{page}") == "hop"
    assert game_name("web:localhost:8000") == "web:http://localhost:8000/"
    assert game_name("web:HTTPS://Games.invalid:443/a b") == "web:https://games.invalid/a%20b"
    with pytest.raises(SpriterlError, match=r"write 'web:https://games\.invalid/'"):
        game_name("https://games.invalid/")
