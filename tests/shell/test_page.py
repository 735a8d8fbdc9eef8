"""One WebSocket connection, frame by frame and on a fake clock."""

import socket
from contextlib import asynccontextmanager

import pytest
import trio
import trio.testing
from websockets.client import ClientProtocol
from websockets.frames import Opcode
from websockets.uri import parse_uri

from bridge.shell.page import open_page
from bridge.shell.pipes import Valve


class Browser:
    """The other end of a page's socket. It answers pings only when it reads."""

    def __init__(self, connection):
        self.socket, self.protocol = connection, ClientProtocol(parse_uri("ws://localhost/"))
        self.delivered = []  # what the page has handed on

    async def flush(self):
        self.socket.sendall(b"".join(self.protocol.data_to_send()))
        await trio.testing.wait_all_tasks_blocked()

    async def read(self):
        self.protocol.receive_data(self.socket.recv(1 << 16))
        await self.flush()
        return self.protocol.events_received()


@asynccontextmanager
async def connected():
    ours, theirs = socket.socketpair()
    theirs.setblocking(False)
    browser = Browser(theirs)
    stream = trio.SocketStream(trio.socket.from_stdlib_socket(ours))
    with theirs:
        async with open_page(stream, lambda sent: None) as page, trio.open_nursery() as nursery:
            browser.protocol.send_request(browser.protocol.connect())
            await browser.flush()
            assert page.accept(await page.read_request())
            await browser.read()
            nursery.start_soon(page.listen, browser.delivered.append, Valve())
            nursery.start_soon(page.ping_until_silent)
            yield page, browser
            nursery.cancel_scope.cancel()


def converse(dialogue):
    async def main():
        async with connected() as (page, browser):
            await dialogue(page, browser)

    trio.run(main, clock=trio.testing.MockClock())


async def wait(seconds):
    trio.lowlevel.current_clock().jump(seconds)
    await trio.testing.wait_all_tasks_blocked()


def test_a_message_may_be_cut_anywhere_and_have_a_ping_inside():
    async def dialogue(page, browser):
        browser.protocol.send_text(b"setoption name caf\xc3", fin=False)
        browser.protocol.send_ping(b"there?")
        await browser.flush()
        assert [(frame.opcode, frame.data) for frame in await browser.read()] == [(Opcode.PONG, b"there?")]
        assert browser.delivered == []
        browser.protocol.send_continuation(b"\xa9", fin=True)
        browser.protocol.send_text(b"isready")
        await browser.flush()
        assert browser.delivered == ["setoption name café\nisready\n".encode()]

    converse(dialogue)


@pytest.mark.parametrize(
    ("send", "data", "code"), [("send_text", b"\xff", 1007), ("send_binary", b"go", 1003)]
)
def test_a_message_that_is_not_text_ends_the_conversation_there(send, data, code):
    async def dialogue(page, browser):
        browser.protocol.send_text(b"tei")
        getattr(browser.protocol, send)(data)
        browser.protocol.send_text(b"isready")
        await browser.flush()
        page.write(b"teiok\n")
        (frame,) = await browser.read()
        assert frame.opcode is Opcode.CLOSE and browser.protocol.close_rcvd.code == code
        assert browser.delivered == [b"tei\n"]

    converse(dialogue)


def test_a_client_stays_for_as_long_as_it_answers_pings():
    async def dialogue(page, browser):
        await wait(0)
        for _ in range(10):
            await wait(20)
            assert [frame.opcode for frame in await browser.read()] == [Opcode.PING]
        await wait(20)
        browser.protocol.send_pong(b"unasked")
        await browser.flush()
        await wait(20)
        assert [frame.opcode for frame in await browser.read()] == [Opcode.PING, Opcode.CLOSE]
        assert browser.protocol.close_rcvd.reason == "a ping was not answered"

    converse(dialogue)


def test_a_client_that_pings_and_does_not_read_is_answered_only_up_to_a_limit(monkeypatch):
    monkeypatch.setattr("bridge.shell.page._MAX_UNREAD", 50_000)

    async def dialogue(page, browser):
        while page.backlog <= 50_000:
            for _ in range(100):
                browser.protocol.send_ping(b"x" * 100)
            await browser.flush()
        assert page.backlog < 55_000
        while not browser.protocol.close_rcvd:
            await browser.read()
        assert browser.protocol.close_rcvd.code == 1008

    converse(dialogue)


def test_a_slow_reader_gets_every_line_in_order():
    lines = [b"info string %d %s\n" % (number, b"x" * 1000) for number in range(1000)]

    async def dialogue(page, browser):
        for line in lines:
            page.write(line)
        assert page.backlog
        frames = []
        while len(frames) < len(lines):
            frames += await browser.read()
        assert [frame.data + b"\n" for frame in frames] == lines and not page.backlog

    converse(dialogue)


def test_a_message_of_many_lines_is_handed_on_whole_and_in_turns():
    async def dialogue(page, browser):
        browser.protocol.send_text(b"\n".join([b"isready"] * 70))
        await browser.flush()
        assert browser.delivered == [b"isready\n" * count for count in (32, 32, 6)]

    converse(dialogue)
