"""Where a page's files are: in its own folder, or kept from the one time that they were fetched."""

import hashlib
import ipaddress
import json
import re
import shutil
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote, unquote, urlsplit

import platformdirs

from spriterl.core.errors import SpriterlError
from spriterl.games.fingerprints import Fingerprint, checksum
from spriterl.system.files import reading, replacing

LOCAL = "http://game.localhost"
"""A local page's origin. It is the same in every process, and browsers count it as secure."""
MAX_FILES, MAX_BYTES = 2000, 32_000_000
"""What a snapshot holds. Other files of the folder are read in place."""
CODE = (".html", ".htm", ".js", ".mjs", ".css", ".json")
"""Files of these kinds may name others."""
_NAMED = re.compile(rb"""["'`(=]([\w./@% -]{1,200}\.\w{1,8})[?#"'`)> ]""")


class Answer(NamedTuple):
    status: int
    headers: dict[str, str]
    body: bytes = b""


def is_url(page: str) -> bool:
    return bool(re.match(r"(?i)https?://", page))


def is_loopback(host: str) -> bool:
    with suppress(ValueError):
        return ipaddress.ip_address(host).is_loopback
    return host == "localhost" or host.endswith(".localhost")


class Snapshot:
    """It holds a local page, and the files that it names, as they stood at one moment."""

    def __init__(self, page: str, folder: str) -> None:
        """`page` is a URL or a full path. `folder` is what may be served, from the page's own."""
        self.root: Path | None = None
        self.files: dict[Path, bytes] = {}
        self.url = page
        digest = hashlib.sha256(page.encode(errors="backslashreplace")).hexdigest()[:16]
        self.kept = platformdirs.user_cache_path("spriterl") / "pages" / digest
        """This folder has the files that were fetched, and the list of what was blocked."""
        if not is_url(page):
            self._page = Path(page)
            self._take(folder)

    def read(self, url_path: str) -> bytes | None:
        """Give a file of the local folder. A hidden one, or a link that leads out, is not there."""
        if not (path := self.path_of(url_path)):
            return None
        with suppress(OSError):
            return self.files[path] if path in self.files else path.read_bytes()
        return None

    def path_of(self, url_path: str) -> Path | None:
        assert self.root
        inner = unquote(url_path).lstrip("/")
        return self._allowed(self.root / (inner + "index.html" * url_path.endswith("/")))

    def kept_file(self, url: str) -> Path:
        return self.kept / hashlib.sha256(url.encode()).hexdigest()[:32]

    def keep(self, url: str, answer: Answer) -> None:
        with replacing(self.kept_file(url)) as partial:
            partial.write_bytes(json.dumps(answer[:2]).encode() + b"\n" + answer.body)

    def kept_answer(self, url: str) -> Answer | None:
        if not (file := self.kept_file(url)).exists():
            return None
        head, _, body = file.read_bytes().partition(b"\n")
        status, headers = json.loads(head)
        return Answer(status, headers, body)

    def forget_if_own(self) -> None:
        """A server on this machine is a developer's, whose game may have changed since."""
        if not self.root and is_loopback(urlsplit(self.url).hostname or ""):
            shutil.rmtree(self.kept, ignore_errors=True)

    def fingerprint(self) -> Fingerprint:
        """It covers the files that a local page names, and of any other page its own text."""
        if not self.root:
            file = self.kept_file(self.url.partition("#")[0])
            return {"the page": checksum(file.read_bytes())} if file.exists() else {}
        names = {path: path.relative_to(self.root).as_posix() for path in self.files}
        names[self._page] = "the page"
        texts = {path: content.replace(b"\r\n", b"\n") for path, content in self.files.items()}
        return {names[path]: checksum(text) for path, text in sorted(texts.items())}

    def _take(self, folder: str) -> None:
        page, room = self._page, MAX_BYTES
        self.root = (page.parent / Path(folder).expanduser()).resolve()
        if not page.is_relative_to(self.root):
            raise SpriterlError(f"game.folder: {self.root} does not hold {page.name}")
        self.url = f"{LOCAL}/{quote(page.relative_to(self.root).as_posix())}"
        with reading(page):
            self.files[page] = page.read_bytes()
        ahead = [page]
        for file in ahead:  # which grows
            for name in dict.fromkeys(_NAMED.findall(self.files[file])):
                for base in dict.fromkeys([page.parent, file.parent]):
                    path = self._allowed(base / unquote(name.decode()).lstrip("/"))
                    if not path or path in self.files or len(self.files) >= MAX_FILES:
                        continue
                    if (size := path.stat().st_size) <= room:
                        with reading(path):
                            self.files[path], room = path.read_bytes(), room - size
                        ahead += [path] if path.suffix in CODE else []

    def _allowed(self, path: Path) -> Path | None:
        assert self.root
        with suppress(OSError, ValueError):
            path = path.resolve()
            hidden = any(part.startswith(".") for part in path.relative_to(self.root).parts)
            return path if path in self.files or (path.is_file() and not hidden) else None
        return None
