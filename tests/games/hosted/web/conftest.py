import threading
from contextlib import ExitStack, closing
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pytest

from spriterl.games.hosted.web.game import PageGame
from spriterl.run.config.config import new_config

KNOWN = {
    **{"keys": "left,right", "mouse": 0, "start": "", "repeat": 1, "fps": 50, "size": "100x80"},
    **{"fall": "penalty", "picture": "canvas", "captions": 0, "webgl": True, "shrink": "skip"},
    "score": "score",
}


@pytest.fixture(scope="module", autouse=True)
def own_cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        folder = tmp_path_factory.mktemp("cache")
        patch.setattr("platformdirs.user_cache_path", lambda *_, **__: folder)
        yield


@pytest.fixture(scope="module")
def page():
    """Build a game. Unless it is `probed`, its settings are `KNOWN`. It lasts for the module, so
    that the tests of one page share a browser."""
    with ExitStack() as stack:

        def build(where, probed=False, seed=0, **given):
            given = {"name": f"web:{where}"} | ({} if probed else KNOWN) | given
            settings = new_config({"game": given}).sections["game"]
            return stack.enter_context(closing(PageGame(settings, np.random.default_rng(seed))))

        yield build


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests.append(f"{self.command} {self.path}")
        found = self.server.files.get(self.path)
        self.send_response(302 if isinstance(found, list) else 200 if found else 404)
        if isinstance(found, list):
            self.send_header("Location", found[0])
        self.send_header("Content-Type", "text/javascript" if ".js" in self.path else "text/html")
        self.end_headers()
        self.wfile.write(found.encode() if isinstance(found, str) else b"")

    do_POST = do_OPTIONS = do_GET

    def log_message(self, *_):
        pass


@pytest.fixture
def server():
    """Start a server on loopback. It has `files`, where a list is a redirect, and `requests`."""
    started = []

    def start():
        started.append(one := ThreadingHTTPServer(("127.0.0.1", 0), _Handler))
        one.files, one.requests, one.url = {}, [], f"http://127.0.0.1:{one.server_port}"
        threading.Thread(target=one.serve_forever, args=[0.01], daemon=True).start()
        return one

    yield start
    for one in started:
        one.shutdown()
        one.server_close()
