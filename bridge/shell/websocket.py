"""Sessions on WebSockets: who may connect, and the pipe to a page. No client can disturb another."""

import errno
import logging
import re
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from http import HTTPStatus
from itertools import count
from math import inf
from typing import Any

import trio
from websockets.exceptions import ConnectionClosed
from websockets.frames import CloseCode
from websockets.http11 import Request, Response
from websockets.protocol import State
from websockets.trio.server import ServerConnection, serve

from bridge.errors import BridgeError
from bridge.log import Log
from bridge.settings.adapter import Adapter
from bridge.shell.relay import Relay, open_relay

_LOCAL = re.compile(r"https?://(localhost|127\.0\.0\.1|\[::1\])(:[0-9]+)?")
_WAIT = 5  # seconds for a handshake, and for the last frames
_STALL = 30  # seconds that a page may leave its answers unread, which also holds up the library's pings
_MAX_MESSAGE = 256 << 10
_MAX_REASON = 123  # bytes in a close frame
_MAX_HANDSHAKES = 64
_FULL = "Too many connections."


class Page:
    """The pipe to a page. A frame may hold several lines, but a line may not span frames."""

    def __init__(self, socket: ServerConnection, on_sent: Callable[[str], None]) -> None:
        self.backlog = 0
        self.last = b""
        self._socket, self._on_sent = socket, on_sent
        self._waiting: list[bytes] = []
        self._wake = trio.lowlevel.ParkingLot()
        self._closing = False
        self._stalls_at = inf  # while a frame is being sent

    def write(self, data: bytes) -> None:
        self._waiting.append(data)
        self.backlog += len(data)
        self.last = data
        self._wake.unpark()

    def close(self) -> None:
        self._closing = True
        self._wake.unpark()

    def last_words(self) -> str:
        """As much of the last line as a close frame holds."""
        line = self.last.decode(errors="replace").strip().rpartition("\n")[2]
        return line.encode()[:_MAX_REASON].decode(errors="ignore")

    async def run(self) -> None:
        async with trio.open_nursery() as nursery:
            nursery.start_soon(self._watch_for_a_stall, nursery.cancel_scope)
            with suppress(ConnectionClosed):
                await self._send_frames()
            nursery.cancel_scope.cancel()
        if trio.current_time() >= self._stalls_at:
            await trio.aclose_forcefully(self._socket)

    async def _send_frames(self) -> None:
        while self._waiting or not self._closing:
            if not self._waiting:
                await self._wake.park()
                continue
            data, self._waiting = b"".join(self._waiting), []
            text = data[:-1].decode(errors="replace")  # a browser hangs up on a frame that is not UTF-8
            self._stalls_at = trio.current_time() + _STALL
            await self._socket.send(text)
            self._stalls_at = inf
            self.backlog -= len(data)
            self._on_sent(text)

    async def _watch_for_a_stall(self, sending: trio.CancelScope) -> None:
        """A timeout around each frame would be set on the engine's clock."""
        while (now := trio.current_time()) < self._stalls_at:
            await trio.sleep_until(min(self._stalls_at, now + _STALL))
        sending.cancel()


class _Visitor(ServerConnection):
    """A connection whose handshake makes way for newer ones, so silent clients cannot use up our files."""

    handshakes: deque[trio.CancelScope] = deque()  # noqa: RUF012

    def __init__(self, nursery: trio.Nursery, *arguments: Any, **more: Any) -> None:
        super().__init__(nursery, *arguments, **more)
        self._tasks = nursery.cancel_scope

    async def handshake(self, *arguments: Any, **more: Any) -> None:
        if len(self.handshakes) >= _MAX_HANDSHAKES:
            self.handshakes.popleft().cancel()
        with trio.CancelScope() as scope:
            self.handshakes.append(scope)
            try:
                await super().handshake(*arguments, **more)
            finally:
                with suppress(ValueError):
                    self.handshakes.remove(scope)
                if self.state is not State.OPEN:
                    self.forget()

    def forget(self) -> None:
        """The library's reader pauses while frames lie unread, and would stay so for good after the close."""
        self._tasks.cancel()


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
        self._adapter, self._log, self._terminal, self._on_sent = adapter, log, terminal, on_sent
        self._origins, self._free = origins, max_connections
        self._numbers = count(1)

    async def run(self, listeners: list[trio.SocketListener]) -> None:
        # The library would print a traceback for each bad client.
        quiet = logging.Logger("websockets", level=logging.CRITICAL)
        await serve(
            self._handle,
            listeners=listeners,
            process_request=self._admit,
            create_connection=_Visitor,
            compression=None,
            max_size=_MAX_MESSAGE,
            open_timeout=_WAIT,
            close_timeout=_WAIT,
            logger=quiet,
        )

    def _admit(self, socket: ServerConnection, request: Request) -> Response | None:
        # Browsers always send an origin. A program that sends none runs on this machine already.
        for origin in map(str.lower, request.headers.get_all("Origin")):
            if origin not in self._origins and not _LOCAL.fullmatch(origin):
                self._terminal.warning("refused a page; --allow-origin would let it in", origin=origin[:200])
                return socket.respond(HTTPStatus.FORBIDDEN, "This origin may not use the engine.\n")
        if not self._has_room():
            return socket.respond(HTTPStatus.SERVICE_UNAVAILABLE, f"{_FULL}\n")
        return None

    def _has_room(self) -> bool:
        if not self._free:
            self._terminal.warning("refused a connection; close another page, or raise --max-connections")
        return self._free > 0

    async def _handle(self, socket: ServerConnection) -> None:
        ending = CloseCode.TRY_AGAIN_LATER, _FULL
        if self._has_room():  # another handshake may have ended first
            log = self._log.named(str(next(self._numbers)))
            log.info("connected")
            self._free -= 1
            try:
                ending = await self._converse(socket, log)
            except Exception as error:  # a fault of ours, which must cost no other page its engine
                log.error("the session failed", cause=repr(error))
                ending = CloseCode.INTERNAL_ERROR, ""
            self._free += 1
            log.info("disconnected")
        with trio.move_on_after(_WAIT):
            await socket.aclose(*ending)
        assert isinstance(socket, _Visitor)
        socket.forget()

    async def _converse(self, socket: ServerConnection, log: Log) -> tuple[CloseCode, str]:
        """Returns how to close the connection, once the engine is gone."""
        page = Page(socket, self._on_sent)
        ending = CloseCode.NORMAL_CLOSURE, ""

        async def listen(relay: Relay) -> None:
            nonlocal ending
            with suppress(ConnectionClosed):
                while isinstance(frame := await socket.recv(), str):
                    relay.send(frame.encode() + b"\n")
                ending = CloseCode.UNSUPPORTED_DATA, "only text frames are understood"
            relay.finish(0)

        async with trio.open_nursery() as writer:
            writer.start_soon(page.run)
            async with open_relay(self._adapter, page, log) as relay, trio.open_nursery() as reader:
                reader.start_soon(listen, relay)
                await relay.finished.wait()
                reader.cancel_scope.cancel()
            page.close()
            writer.cancel_scope.relative_deadline = _WAIT
        return (CloseCode.INTERNAL_ERROR, page.last_words()) if relay.status else ending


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
