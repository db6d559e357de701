"""A headless Chromium, and its tabs. Each tab holds `page/host.html`, and takes requests for it."""

import asyncio
import base64
import io
import json
import os
from contextlib import suppress
from typing import Any
from urllib.parse import quote, urljoin

import numpy as np
from aiohttp import WSMsgType
from PIL import Image
from playwright.async_api import Error as PlaywrightError
from playwright.async_api import async_playwright

from spriterl.core.errors import SpriterlError
from spriterl.games.hosted.frame_host import Failed
from spriterl.games.hosted.web.server import OWN, SECURE, Server
from spriterl.games.hosted.web.site import Site

HOW_TO_GET = (
    "install Chromium or Chrome, as with `apt install chromium-headless-shell` or "
    "`playwright install --only-shell chromium`, or give its path as game.browser"
)
_FLAGS = (
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-quic",
    "--disable-sync",
    "--no-first-run",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--webrtc-ip-handling-policy=disable_non_proxied_udp",  # the same, for a full Chromium
    "--disable-gpu",  # so that pictures are the same on every machine
    "--blink-settings=imageAnimationPolicy=2",  # a GIF would move in real time
    # Each window of a full Chromium would load its toolbar's pages, and hold a spare process.
    "--disable-features=WebUIOmniboxPopup,WebUIOmniboxAimPopup,InitialWebUI,PreloadTopChromeWebUI,"
    "SpareRendererForSitePerProcess,HttpsUpgrades,HttpsFirstBalancedModeAutoEnable,PaintHolding,"
    "LocalNetworkAccessChecks,LocalNetworkAccessChecksWebSockets,NetworkTimeServiceQuerying,"
    "OptimizationHints,PreconnectToSearch,AimEnabled,AutofillServerCommunication",
)
_AGENT = (
    "Mozilla/5.0 (X11; Linux x86_64) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/{} Safari/537.36"
)
_ENTER = "if (window !== top && location.href !== 'about:blank') top.enterFrame(window)"
_POLL, _OPENING = 0.5, 60  # seconds


class Hung(Exception):
    """A tab has stopped answering."""


class Browser:
    """Its work is done in `run`, and nothing is served in between."""

    def __init__(self, site: Site, program: str | None) -> None:
        self.server, self.run = Server(site), asyncio.new_event_loop().run_until_complete
        self.run(self._launch(program))

    async def _launch(self, program: str | None) -> None:
        await self.server.start()
        self._playwright = await async_playwright().start()
        is_root = hasattr(os, "geteuid") and os.geteuid() == 0  # for whom the sandbox cannot start
        try:
            self.chromium = await self._playwright.chromium.launch(
                executable_path=program, args=_FLAGS, chromium_sandbox=not is_root, timeout=30_000
            )
        except PlaywrightError as error:
            await self._playwright.stop()
            cause = (
                f"{program} did not start ({_cause(error)})" if program else "no browser was found"
            )
            raise SpriterlError(f"{cause}; {HOW_TO_GET}") from None
        self._session = await self.chromium.new_browser_cdp_session()
        self._session.on("Fetch.requestPaused", self._to_proxy)
        await self._session.send("Fetch.enable", {"patterns": [{"urlPattern": "https://*"}]})

    async def _to_proxy(self, event: dict[str, Any]) -> None:
        """The proxy could not read an https request, so it gets a plain one, unseen by the page."""
        changes = {"requestId": event["requestId"], "url": SECURE + quote(event["request"]["url"])}
        with suppress(PlaywrightError):  # its page has gone
            await self._session.send("Fetch.continueRequest", changes)

    def close(self) -> None:
        with suppress(PlaywrightError):
            self.run(self.chromium.close())
            self.run(self._playwright.stop())


class Tab:
    """It has storage, a cache and a renderer's process of its own."""

    def __init__(self, browser: Browser, url: str, window: tuple[int, int]) -> None:
        self._browser = browser
        self._guarded(asyncio.wait_for(self._open(url, window), _OPENING))

    async def _open(self, url: str, window: tuple[int, int]) -> None:
        server, chromium = self._browser.server, self._browser.chromium
        self._context = await chromium.new_context(
            viewport={"width": window[0], "height": window[1]},
            proxy={"server": server.address, "bypass": f"<-loopback>,ws://{server.address}"},
            user_agent=f"{_AGENT.format(chromium.version)} spriterl/{server.secret}",
            locale="en-US",
            timezone_id="UTC",
            accept_downloads=False,
        )
        page = await self._context.new_page()
        await page.add_init_script(_ENTER)
        socket = quote(f"ws://{server.address}/{server.secret}")
        await page.goto(urljoin(url, f"{OWN}host.html#{socket}"))
        self._socket, self._done = await server.next_socket()
        self._session = await self._context.new_cdp_session(page)

    def ask(self, call: str, patience: float, **options: Any) -> tuple[dict[str, Any], memoryview]:
        """Give the answer, and any pixels. The page must show a sign of life within `patience`."""
        message = memoryview(self._guarded(self._exchange({"call": call, **options}, patience)))
        end = 4 + int.from_bytes(message[:4])
        answer = json.loads(bytes(message[4:end]))
        if "fault" in answer:
            raise Failed("fault", answer["fault"])
        return answer, message[end:]

    async def _exchange(self, request: dict[str, Any], patience: float) -> bytes:
        """This counts polls and reads no clock, which would run on while the job is suspended."""
        await self._socket.send_str(json.dumps(request))
        polls = 0
        while polls * _POLL < patience:
            try:
                message = await self._socket.receive(_POLL)
            except TimeoutError:
                polls += 1
                continue
            if message.type is WSMsgType.BINARY:
                return message.data
            if message.type is not WSMsgType.TEXT:
                raise ConnectionError
            polls = 0
        raise Hung

    def screenshot(self) -> np.ndarray:
        shot = self._guarded(
            self._session.send("Page.captureScreenshot", {"optimizeForSpeed": True})
        )
        return np.asarray(Image.open(io.BytesIO(base64.b64decode(shot["data"]))).convert("RGB"))

    def close(self) -> None:
        self._done.set()
        self._guarded(self._context.close())

    def _guarded(self, work: Any) -> Any:
        try:
            return self._browser.run(work)
        except (PlaywrightError, OSError) as error:
            cause = f" ({_cause(error)})" if str(error) else ""
            raise Failed("lost", f"the browser has died{cause}") from None


def _cause(error: Exception) -> str:
    return str(error).partition("\n")[0].removeprefix("BrowserType.launch: ")[:200]
