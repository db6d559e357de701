"""The browser's one way out: a proxy on loopback, which answers from a `Site`."""

import asyncio
import re
import secrets
from importlib.resources import files
from urllib.parse import unquote

from aiohttp import web

from spriterl.games.hosted.web.files import Answer
from spriterl.games.hosted.web.site import Site

OWN = "/__spriterl__/"
"""The files of `page/` are served under this path, on the game's own origin."""
SECURE = "http://secure.localhost/?"
"""A request for an https URL reaches the proxy as this, with that URL quoted after it. Its own host
would not do, since browsers know many hosts that they must never reach by plain http."""
_HEADERS = {
    "Cache-Control": "max-age=31536000, immutable",
    "Access-Control-Allow-Origin": "*",
    "Content-Security-Policy": "media-src 'none'",
}
_IMPORT = re.compile(rb"""import\(\s*["'`][^"'`\n]{1,300}["'`]\s*\)""")


class Server:
    """It serves only requests whose user agent has its `secret`, since anyone here can connect."""

    def __init__(self, site: Site) -> None:
        self._site, self.secret = site, secrets.token_hex(16)
        self._sockets: asyncio.Queue[tuple[web.WebSocketResponse, asyncio.Event]] = asyncio.Queue()

    async def start(self) -> None:
        runner = web.ServerRunner(web.Server(self._handle, access_log=None))
        await runner.setup()
        await web.TCPSite(runner, "127.0.0.1", 0).start()
        self.address = f"127.0.0.1:{runner.addresses[0][1]}"

    async def next_socket(self) -> tuple[web.WebSocketResponse, asyncio.Event]:
        """Wait for a host page to connect. Its socket stays open until the event is set."""
        return await self._sockets.get()

    async def _handle(self, request: web.BaseRequest) -> web.StreamResponse:
        if request.path == f"/{self.secret}":
            return await self._connect(request)
        answer: Answer | None = None
        if request.method == "CONNECT":
            self._site.note_blocked("CONNECT", request.raw_path)
        elif request.path.startswith(OWN):
            answer = _own_file(request.path.removeprefix(OWN))
        elif self.secret in request.headers.get("User-Agent", ""):
            url = request.message.path
            url = unquote(url.removeprefix(SECURE)) if url.startswith(f"{SECURE}https") else url
            answer = await self._site.answer(request.method, url)
        if not answer:  # the page finds itself offline, which is what it is most likely to bear
            if request.transport:
                request.transport.abort()
            return web.Response(status=403)
        return web.Response(
            status=answer.status,
            headers=_HEADERS | answer.headers,
            body=_with_awaited_imports(answer),
        )

    async def _connect(self, request: web.BaseRequest) -> web.StreamResponse:
        socket, done = web.WebSocketResponse(compress=False, max_msg_size=0), asyncio.Event()
        await socket.prepare(request)
        self._sockets.put_nowait((socket, done))
        await done.wait()
        return socket


def _with_awaited_imports(answer: Answer) -> bytes:
    """A frame has to wait for a dynamic import, which is syntax and so cannot be wrapped."""
    is_code = re.search("javascript|html", answer.headers.get("Content-Type", ""))
    if not is_code or "Content-Encoding" in answer.headers:
        return answer.body
    return _IMPORT.sub(rb"\g<0>.finally(globalThis.spriterlImport?.())", answer.body)


def _own_file(name: str) -> Answer | None:
    for file in files(__package__).joinpath("page").iterdir():
        if file.name == name:
            kind = "text/html" if name.endswith(".html") else "text/javascript"
            return Answer(200, {"Content-Type": kind}, file.read_bytes())
    return None
