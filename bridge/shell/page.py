"""One WebSocket connection, on the library's protocol without I/O, so that a frame is written at once."""

import logging
import os
import socket
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from http import HTTPStatus

import trio
from websockets.frames import CloseCode, Frame, Opcode
from websockets.http11 import Request
from websockets.protocol import SEND_EOF, Event, State
from websockets.server import ServerProtocol

from bridge.core.host_side import MAX_BACKLOG
from bridge.shell.pipes import Outlet, Valve

_CHUNK = 4 << 10  # small enough that a flood of tiny frames cannot hold up another page
_LINES_A_TURN = 32  # likewise, for one message of many lines
_PING_INTERVAL = 20  # seconds, which is also the time for the answer
_MAX_MESSAGE = 256 << 10
_MAX_REASON = 123  # bytes in a close frame
_MAX_UNREAD = 2 * MAX_BACKLOG  # the session limits its own lines, but does not see the pongs
_QUIET = logging.Logger("websockets", level=logging.CRITICAL)  # or each bad client would print a traceback


class Page:
    """A client of `serve`, and the pipe to it. A message may hold several lines, but no part of one."""

    def __init__(self, connection: socket.socket, on_sent: Callable[[str], None]) -> None:
        self._socket, self._on_sent = connection, on_sent
        self._protocol = ServerProtocol(max_size=_MAX_MESSAGE, logger=_QUIET)
        self._output = Outlet(connection.fileno(), send=connection.send)
        self._events: list[Event] = []
        self._message = bytearray()  # the fragments so far
        self._unanswered_ping: bytes | None = None
        self._last_text = ""

    # The handshake.

    async def read_request(self) -> Request | None:
        """None if the client has left, or has broken the protocol already."""
        while not self._events and not self._output.is_closed:
            await self._receive()
        if self._output.is_closed:
            return None
        request = self._events.pop(0)
        assert isinstance(request, Request)
        return request

    def accept(self, request: Request) -> bool:
        """False if it does not ask for a WebSocket, which the client is told."""
        self._protocol.send_response(self._protocol.accept(request))
        self._flush()
        return self._protocol.state is State.OPEN

    def refuse(self, status: HTTPStatus, reason: str) -> None:
        self._protocol.send_response(self._protocol.reject(status, f"{reason}\n"))
        self._flush()

    # Reading.

    async def listen(self, deliver: Callable[[bytes], None], valve: Valve) -> None:
        """Deliver the client's lines, until it leaves or breaks the protocol."""
        while True:
            lines = self._take_lines()  # the first may have come with the handshake
            while lines:
                *first, lines = lines.split(b"\n", _LINES_A_TURN)
                deliver(b"\n".join([*first, b""]))
                if lines or not valve.is_open:
                    await trio.lowlevel.checkpoint()
                    await valve.wait()
            if self._protocol.state is not State.OPEN:
                return
            await self._receive()

    async def _receive(self) -> None:
        await trio.lowlevel.wait_readable(self._socket)
        try:
            data = self._socket.recv(_CHUNK)
        except BlockingIOError:
            return
        except OSError:
            data = b""
        if data:
            self._protocol.receive_data(data)
        else:
            self._protocol.receive_eof()
        self._events += self._protocol.events_received()
        self._flush()
        if self.backlog > _MAX_UNREAD:
            self._fail(CloseCode.POLICY_VIOLATION, "too many frames were left unread")

    def _take_lines(self) -> bytes:
        frames, self._events, lines = self._events, [], b""
        for frame in frames:
            assert isinstance(frame, Frame)
            if frame.opcode is Opcode.BINARY:
                self._fail(CloseCode.UNSUPPORTED_DATA, "only text frames are understood")
                break
            if frame.opcode is Opcode.PONG and frame.data == self._unanswered_ping:
                self._unanswered_ping = None
            if frame.opcode in (Opcode.TEXT, Opcode.CONT):
                try:
                    lines += self._add_fragment(frame)
                except UnicodeDecodeError:
                    self._fail(CloseCode.INVALID_DATA, "the text is not UTF-8")
                    break
        return lines

    def _add_fragment(self, frame: Frame) -> bytes:
        """The whole message with its line end, or nothing if there is more of it to come."""
        self._message += frame.data
        if not frame.fin:
            return b""
        text, self._message = self._message.decode(), bytearray()
        return f"{text}\n".encode()

    async def ping_until_silent(self) -> None:
        """A client that has stopped reading is found in this way too."""
        await trio.sleep(_PING_INTERVAL)
        while not self._unanswered_ping and self._protocol.state is State.OPEN:
            self._unanswered_ping = os.urandom(4)
            self._protocol.send_ping(self._unanswered_ping)
            self._flush()
            await trio.sleep(_PING_INTERVAL)
        self._fail(CloseCode.INTERNAL_ERROR, "a ping was not answered")

    # Writing.

    @property
    def backlog(self) -> int:
        return self._output.backlog

    def when_drained(self, call: Callable[[], None]) -> None:
        self._output.on_drained = call

    def write(self, data: bytes) -> None:
        if self._protocol.state is State.OPEN:
            # A browser hangs up on a frame that is not UTF-8.
            self._last_text = text = data.removesuffix(b"\n").decode(errors="replace")
            self._protocol.send_text(text.encode())
            self._flush()
            self._on_sent(text)

    def _flush(self) -> None:
        writes = self._protocol.data_to_send()
        if data := b"".join(writes):
            self._output.write(data)
        if SEND_EOF in writes:  # the protocol has no more to say, whichever side ended it
            self._output.close()

    async def feed(self) -> None:
        """Writes what had to wait, and then ends our half of the connection."""
        await self._output.run()
        with suppress(OSError):
            self._socket.shutdown(socket.SHUT_WR)

    # The end.

    def last_words(self) -> str:
        """As much of the last line as a close frame holds."""
        line = self._last_text.strip().rpartition("\n")[2]
        return line.encode()[:_MAX_REASON].decode(errors="ignore")

    def _fail(self, code: CloseCode, reason: str) -> None:
        if not self._output.is_closed:
            self._protocol.fail(code, reason)
            self._flush()

    async def close(self, code: CloseCode = CloseCode.NORMAL_CLOSURE, reason: str = "") -> None:
        """Waits for the client to hang up. Closing with its data unread could lose our last frames."""
        if self._protocol.state is State.OPEN:
            self._protocol.send_close(code, reason)
            self._flush()
        while self._protocol.state is not State.CLOSED:
            await self._receive()
            self._events.clear()


@asynccontextmanager
async def open_page(stream: trio.SocketStream, on_sent: Callable[[str], None]) -> AsyncIterator[Page]:
    """Takes the socket over from trio, whose own calls each switch tasks."""
    with socket.socket(fileno=stream.socket.detach()) as connection:
        connection.setblocking(False)
        page = Page(connection, on_sent)
        async with trio.open_nursery() as nursery:
            nursery.start_soon(page.feed)
            yield page
            nursery.cancel_scope.cancel()
