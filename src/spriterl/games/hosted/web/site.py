"""All that a page gets from the network. Its files are served, and anything else is blocked."""

import asyncio
import ipaddress
import mimetypes
import re
import socket
from collections import defaultdict
from pathlib import PurePosixPath
from urllib.parse import parse_qsl, urljoin, urlsplit

import aiohttp
from filelock import AsyncFileLock

from spriterl.games.hosted.web.files import CODE, LOCAL, Answer, Snapshot, is_loopback

MAX_DOWNLOADS, MAX_DOWNLOAD_BYTES = 2000, 500_000_000
BLOCKED = "blocked.txt"
"""This lists what was blocked, in the folder of the page's kept files."""
_MOST_LISTED = 200
_TIMEOUT = aiohttp.ClientTimeout(sock_connect=5, sock_read=20)
_VERSION = re.compile(r"(?i)v|ver|version|rev|hash|build|t|ts|_|cb|no_?cache|cache_?bust\w*")
_ASSET = re.compile(r"(?i)\.(?!php|aspx?|cgi|jsp|pl|py|do$)[a-z]\w{0,7}$")
_LINK = r"(?:<script [^>]{0,200}src=|<link [^>]{0,200}href=|import[ (]+(?:url\()?|from *)"
_TYPES = {".js": "text/javascript", ".mjs": "text/javascript", ".wasm": "application/wasm"}
_ENCODINGS = {".gz": "gzip", ".br": "br"}


class Site:
    def __init__(self, snapshot: Snapshot, download: bool) -> None:
        self._snapshot, self._download = snapshot, download
        self._own_pages = {snapshot.url.partition("#")[0]}
        """These are the page's URL, and those to which its files were redirected."""
        self._code: dict[str, bytes] = {}
        self._turns: defaultdict[str, asyncio.Lock] = defaultdict(asyncio.Lock)
        self.blocked: dict[str, None] = {}
        self.missing: dict[str, str] = {}
        """These files could not be had, each for a reason."""
        self.news: list[str] = []
        """These were blocked for the first time in any run."""

    def names(self, text: str) -> bool:
        """Whether the page's code has this text."""
        return any(text.encode() in code for code in self._code.values())

    def declared(self) -> list[str]:
        """List the names that follow `let` and `const` at the start of a line."""
        lists = re.findall(
            rb"(?m)^[ \t]{0,8}(?:let|const) (.{1,200})", b"\n".join(self._code.values())
        )
        names = re.findall(rb"(?:^|,) *([A-Za-z_$][\w$]*)", b",".join(lists))
        return [name.decode() for name in dict.fromkeys(names)][:500]

    async def answer(self, method: str, url: str) -> Answer | None:
        """None stands for a request that is blocked."""
        parts, found = urlsplit(url), None
        if method in ("GET", "HEAD") and self._snapshot.root and url.startswith(f"{LOCAL}/"):
            found = self._local(parts.path)
        elif method in ("GET", "HEAD") and (file := self._file_of(url)):
            found = await self._kept(file)
        if not found:
            self.note_blocked(method, url)
        elif found.status >= 400:
            self.missing[url] = found.body.decode(errors="replace")
        elif re.search("html|script|css|json", found.headers.get("Content-Type", "")):
            self._code[url.partition("?")[0]] = found.body
        return found

    def note_blocked(self, how: str, url: str) -> None:
        """What follows a question mark is left out, since it differs with every score."""
        entry = f"{how} {re.split('[?#]', url)[0].removeprefix(LOCAL)}"[:200]
        entry = "".join(filter(str.isprintable, entry))
        if entry in self.blocked or len(self.blocked) >= _MOST_LISTED:
            return
        self.blocked[entry] = None
        self._snapshot.kept.mkdir(parents=True, exist_ok=True)
        with (self._snapshot.kept / BLOCKED).open("a+", encoding="utf-8") as file:
            file.seek(0)
            listed = file.read().splitlines()
            if entry not in listed and len(listed) < _MOST_LISTED:
                file.write(entry + "\n")
                self.news.append(entry)

    def _local(self, path: str) -> Answer | None:
        if (body := self._snapshot.read(path)) is None:
            return (
                Answer(404, {}, b"it is not in the page's folder") if _ASSET.search(path) else None
            )
        name = PurePosixPath(path + "index.html" * path.endswith("/"))
        headers = {}
        if name.suffix in _ENCODINGS and PurePosixPath(name.stem).suffix in (
            *CODE,
            ".wasm",
            ".data",
        ):
            headers["Content-Encoding"], name = (
                _ENCODINGS[name.suffix],
                name.with_suffix(""),
            )  # Unity's
        kind = (
            _TYPES.get(name.suffix) or mimetypes.guess_type(name)[0] or "application/octet-stream"
        )
        return Answer(200, headers | {"Content-Type": kind}, body)

    def _file_of(self, url: str) -> str | None:
        """Give the URL under which a file is fetched. What may carry a message has none."""
        parts = urlsplit(url)
        if url in self._own_pages or self._is_linked(url):
            return url
        versions = all(
            _VERSION.fullmatch(name) or not value for name, value in parse_qsl(parts.query, True)
        )
        return url.partition("?")[0] if versions and _ASSET.search(parts.path) else None

    def _is_linked(self, url: str) -> bool:
        """Whether the markup or an import has it as a script or a style, as with a font service."""
        parts = urlsplit(url)
        name = parts.path.rpartition("/")[2] or parts.path
        tail = re.escape(f"{name}?{parts.query}".rstrip("?")).replace("\\&", "&(?:amp;)?")
        pattern = rf"""{_LINK}["']?(?:[^"' >]{{0,300}}/)?{tail}["') >]""".encode()
        return any(re.search(pattern, code) for code in self._code.values())

    async def _kept(self, url: str) -> Answer | None:
        """Only one process of a run fetches a file. The others wait, and read what it kept."""
        snapshot = self._snapshot
        if not (answer := snapshot.kept_answer(url)) and self._download:
            snapshot.kept.mkdir(parents=True, exist_ok=True)
            async with (
                self._turns[url],
                AsyncFileLock(snapshot.kept_file(url).with_suffix(".lock")),
            ):
                answer = snapshot.kept_answer(url)
                if not answer and url not in self.missing and (answer := await self._fetch(url)):
                    snapshot.keep(url, answer)
        if not answer and url in self.missing:
            return Answer(502, {}, self.missing[url].encode())
        if answer and "Location" in answer.headers:
            self._own_pages.add(answer.headers["Location"].partition("#")[0])
        return answer

    async def _fetch(self, url: str) -> Answer | None:
        """A failure that may pass is not kept. It is noted, so that this process asks no more."""
        try:
            if not await self._may_fetch(url):
                return None
            async with (
                aiohttp.ClientSession(
                    timeout=_TIMEOUT, trust_env=not is_loopback(_host(url))
                ) as session,
                session.get(url, allow_redirects=False) as response,
            ):
                body = await _body(response)
        except (OSError, ValueError, aiohttp.ClientError) as error:
            self.missing[url] = str(error) or type(error).__name__
            return None
        if response.status >= 400:
            body = f"its server answered {response.status} {response.reason}".encode()
            if response.status not in (404, 410) or url in self._own_pages:
                self.missing[url] = body.decode()
                return None
        headers = {"Content-Type": response.headers.get("Content-Type", "")}
        if "Location" in response.headers:
            headers["Location"] = urljoin(url, response.headers["Location"])
        return Answer(response.status, headers, body)

    async def _may_fetch(self, url: str) -> bool:
        """A page from the internet is not let into the user's own network."""
        if len(self._turns) > MAX_DOWNLOADS:
            return False
        page = _host(self._snapshot.url)
        if _host(url) == page or is_loopback(page):
            return True
        return not await _is_private(_host(url)) or await _is_private(page)


def _host(url: str) -> str:
    return urlsplit(url).hostname or ""


async def _body(response: aiohttp.ClientResponse) -> bytes:
    body = bytearray()
    async for chunk in response.content.iter_any():
        body += chunk
        if len(body) > MAX_DOWNLOAD_BYTES:
            raise ValueError(f"it is over the limit of {MAX_DOWNLOAD_BYTES:,} bytes")
    return bytes(body)


async def _is_private(host: str) -> bool:
    found = await asyncio.get_running_loop().getaddrinfo(host, None, type=socket.SOCK_STREAM)
    return any(not ipaddress.ip_address(entry[4][0]).is_global for entry in found)
