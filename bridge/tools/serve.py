"""`sei-bridge serve`: the bridge on a WebSocket, as PTN Ninja connects to one."""

import argparse
import errno
import re
from contextlib import closing, suppress
from itertools import count

import trio
from trio_websocket import ConnectionClosed, WebSocketConnection, WebSocketRequest, WebSocketServer

from bridge.errors import BridgeError, ConfigError, printable, quoted
from bridge.flags import adapter_of, log_of
from bridge.games import known_rules
from bridge.legacy.grammar import MAX_LINE
from bridge.log import Log
from bridge.model import Description
from bridge.settings.adapter import Adapter
from bridge.settings.table import load_table
from bridge.shell.relay import Relay, open_relay, run_tool
from bridge.tools.client import open_client

PTN_NINJA = "https://ptn.ninja"
_PAGE_DIALECT = "tei"
_LOCAL = re.compile(r"https?://(localhost|127\.0\.0\.1|\[::1\])(:[0-9]+)?")
_ORIGIN = re.compile(r"[a-z][a-z0-9+.-]*://[^\s/?#]+")
_WAIT = 5  # seconds for a handshake, and for the last frames
_MAX_REASON = 123  # bytes in a close frame


class Page:
    """The pipe to a page. A frame may hold several lines, but a line may not span frames."""

    def __init__(self, socket: WebSocketConnection) -> None:
        self.backlog = 0
        self.last = b""
        self._socket = socket
        self._waiting: list[bytes] = []
        self._wake = trio.lowlevel.ParkingLot()
        self._closing = False

    def write(self, data: bytes) -> None:
        self._waiting.append(data)
        self.backlog += len(data)
        self.last = data
        self._wake.unpark()

    def close(self) -> None:
        self._closing = True
        self._wake.unpark()

    async def run(self) -> None:
        with suppress(ConnectionClosed):
            while self._waiting or not self._closing:
                if not self._waiting:
                    await self._wake.park()
                    continue
                data, self._waiting = b"".join(self._waiting), []
                await self._socket.send_message(data[:-1].decode())
                self.backlog -= len(data)


class Server:
    def __init__(self, adapter: Adapter, log: Log, origins: set[str], most: int) -> None:
        self._adapter, self._log, self._origins, self._free = adapter, log, origins, most
        self._numbers = count(1)

    async def handle(self, request: WebSocketRequest) -> None:
        # Browsers always send an origin. A program that sends none runs on this machine already.
        for origin in (
            value.decode("latin-1").lower() for name, value in request.headers if name == b"origin"
        ):
            if origin not in self._origins and not _LOCAL.fullmatch(origin):
                self._log.warning("refused a page; --allow-origin would let it in", origin=origin[:200])
                await request.reject(403, body=b"This origin may not use the engine.\n")
                return
        if not self._free:
            self._log.warning("refused a connection; see --max-connections")
            await request.reject(503, body=b"Too many connections.\n")
            return
        self._free -= 1
        try:
            await self._converse(await request.accept(), self._log.named(str(next(self._numbers))))
        finally:
            self._free += 1

    async def _converse(self, socket: WebSocketConnection, log: Log) -> None:
        async def listen(relay: Relay) -> None:
            with suppress(ConnectionClosed):
                while isinstance(frame := await socket.get_message(), str):
                    relay.send(frame.encode() + b"\n")
                await socket.aclose(1003, "only text frames are understood")
            relay.finish(0)

        page = Page(socket)
        log.info("connected")
        async with trio.open_nursery() as writer:
            writer.start_soon(page.run)
            async with open_relay(self._adapter, page, log) as relay, trio.open_nursery() as reader:
                reader.start_soon(listen, relay)
                await relay.finished.wait()
                reader.cancel_scope.cancel()
            page.close()
            writer.cancel_scope.relative_deadline = _WAIT
        log.info("disconnected")
        if relay.status:
            with trio.move_on_after(_WAIT):
                await socket.aclose(1011, page.last[:_MAX_REASON].decode(errors="ignore").strip())


async def _listen(port: int) -> list[trio.SocketListener]:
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


def _instructions(adapter: Adapter, engine: Description, port: int) -> str:
    dialect = load_table(_PAGE_DIALECT)
    games = {rules.game.name for rules in known_rules(engine.rules)}
    if dialect.game not in games or adapter.settings.host not in (None, _PAGE_DIALECT):
        return "PTN Ninja cannot use this one: it needs a Tak engine, and an adapter that leaves `host` open."
    return (
        "In PTN Ninja's analysis panel, choose the TEI engine, open its settings and enter:\n"
        f"  Address  127.0.0.1\n  Port     {port}\n  SSL      off\nThen press Connect."
    )


def main(args: argparse.Namespace) -> int:
    origins = {
        re.sub(r"^(https://.*):443$|^(http://.*):80$", r"\1\2", origin.lower().rstrip("/"))
        for origin in args.allow_origin
    }
    for origin in origins:
        if not _ORIGIN.fullmatch(origin):
            raise ConfigError(
                f"--allow-origin: expected a scheme and a host, as in {PTN_NINJA}, not {quoted(origin)}"
            )
    if not 0 <= args.port <= 65535 or args.max_connections < 1:
        raise ConfigError("expected a --port from 0 to 65535, and --max-connections of 1 or more")
    adapter = adapter_of(args)
    if adapter.settings.free_text is None:
        adapter = adapter.with_settings(free_text=False)

    async def serve() -> int:
        with closing(log_of(adapter.settings)) as log:
            listeners = await _listen(args.port)
            async with open_client(adapter, log) as trial:
                name = printable(trial.description.name)
            port = listeners[0].socket.getsockname()[1]
            print(f"Serving {name} at ws://localhost:{port}, to this machine only. Ctrl-C ends it.")
            print(_instructions(adapter, trial.description, port), flush=True)
            handle = Server(adapter, log, {PTN_NINJA, *origins}, args.max_connections).handle
            limits = {
                "max_message_size": MAX_LINE,
                "message_queue_size": 16,
                "connect_timeout": _WAIT,
                "disconnect_timeout": _WAIT,
            }
            await WebSocketServer(handle, listeners, **limits).run()  # type: ignore[arg-type]

    return run_tool(serve)
