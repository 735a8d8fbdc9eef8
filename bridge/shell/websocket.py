"""Sessions on WebSockets: who may connect, and for how long. No client can disturb another."""

import errno
import re
from collections import deque
from collections.abc import Awaitable, Callable
from contextlib import suppress
from functools import partial
from http import HTTPStatus
from itertools import count

import trio
from websockets.frames import CloseCode
from websockets.http11 import Request

from bridge.errors import BridgeError
from bridge.log import Log
from bridge.settings.adapter import Adapter
from bridge.shell.page import Page, open_page
from bridge.shell.relay import open_relay

_LOCAL = re.compile(r"https?://(localhost|127\.0\.0\.1|\[::1\])(:[0-9]+)?")
_WAIT = 5  # seconds for a handshake, and for the last frames
_MAX_HANDSHAKES = 64


class Server:
    """Gives each connection a session. `terminal` hears who was refused, and `on_sent` what pages get."""

    def __init__(
        self,
        adapter: Adapter,
        log: Log,
        terminal: Log,
        origins: set[str],
        max_connections: int,
        on_sent: Callable[[str], None],
    ) -> None:
        self._adapter, self._log, self._terminal, self._on_sent = adapter.served(), log, terminal, on_sent
        self._origins, self._free = origins, max_connections
        self._numbers = count(1)
        self._handshakes: deque[trio.CancelScope] = deque()

    async def run(self, listeners: list[trio.SocketListener]) -> None:
        await trio.serve_listeners(self._handle, listeners)

    async def _handle(self, stream: trio.SocketStream) -> None:
        try:
            async with open_page(stream, self._on_sent) as page:
                if await self._shake_hands(page):
                    ending = await self._serve(page)
                    with trio.move_on_after(_WAIT):
                        await page.close(*ending)
        except Exception as error:  # a fault of ours, which must cost no other page its engine
            self._log.error("a connection failed", cause=repr(error))

    async def _shake_hands(self, page: Page) -> bool:
        """An old handshake makes way for a new one, so silent clients cannot use up our files."""
        if len(self._handshakes) >= _MAX_HANDSHAKES:
            self._handshakes.popleft().cancel()
        with trio.move_on_after(_WAIT) as scope:
            self._handshakes.append(scope)
            try:
                request = await page.read_request()
                if request and self._admit(page, request):
                    return True
                await page.close()
            finally:
                with suppress(ValueError):
                    self._handshakes.remove(scope)
        return False

    def _admit(self, page: Page, request: Request) -> bool:
        # Browsers always send an origin. A program that sends none runs on this machine already.
        for origin in map(str.lower, request.headers.get_all("Origin")):
            if origin not in self._origins and not _LOCAL.fullmatch(origin):
                self._terminal.warning("refused a page; --allow-origin would let it in", origin=origin[:200])
                page.refuse(HTTPStatus.FORBIDDEN, "This origin may not use the engine.")
                return False
        if not self._free:
            self._terminal.warning("refused a connection; close another page, or raise --max-connections")
            page.refuse(HTTPStatus.SERVICE_UNAVAILABLE, "Too many connections.")
            return False
        return page.accept(request)

    async def _serve(self, page: Page) -> tuple[CloseCode, str]:
        """Returns how to close the connection, once the engine is gone."""
        log = self._log.named(str(next(self._numbers)))
        log.info("connected")
        self._free -= 1  # no other task has run since `_admit` found room
        try:
            status = await self._converse(page, log)
        except Exception as error:  # a fault of ours, of which this page is still told
            log.error("the session failed", cause=repr(error))
            return CloseCode.INTERNAL_ERROR, ""
        finally:
            self._free += 1
            log.info("disconnected")
        return (CloseCode.INTERNAL_ERROR, page.last_words()) if status else (CloseCode.NORMAL_CLOSURE, "")

    async def _converse(self, page: Page, log: Log) -> int | None:
        async def finish_after(wait: Callable[[], Awaitable[None]]) -> None:
            await wait()
            relay.finish(0)

        async with open_relay(self._adapter, page, log) as relay, trio.open_nursery() as nursery:
            page.when_drained(relay.tick)
            nursery.start_soon(finish_after, partial(page.listen, relay.send, relay.host_valve))
            nursery.start_soon(finish_after, page.ping_until_silent)
            await relay.finished.wait()
            nursery.cancel_scope.cancel()
        return relay.status


async def listen_locally(port: int) -> list[trio.SocketListener]:
    listeners: list[trio.SocketListener] = []
    for address in ("127.0.0.1", "::1"):
        try:
            listeners += await trio.open_tcp_listeners(port, host=address)
        except OSError as error:
            if listeners and error.errno in (errno.EADDRNOTAVAIL, errno.EAFNOSUPPORT):
                continue  # this machine has no IPv6
            for listener in listeners:
                await listener.aclose()
            raise BridgeError(
                f"cannot listen on port {port}: {error.strerror}; choose another with --port"
            ) from None
        port = listeners[0].socket.getsockname()[1]
    return listeners
