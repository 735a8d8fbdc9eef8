"""`sei-bridge serve`, from a WebSocket client and from a real browser."""

import os
import re
import signal
import socket
import subprocess
import threading
from contextlib import AsyncExitStack, asynccontextmanager, contextmanager, suppress
from http.server import BaseHTTPRequestHandler, HTTPServer
from queue import SimpleQueue

import psutil
import pytest
import trio
from trio_websocket import ConnectionClosed, ConnectionRejected, wrap_client_stream

from tests.support import BRIDGE, TAK_ENGINE, program
from tests.support.hosts import PATIENCE, Peer, all_gone, call, tampered

# What PTN Ninja sends: one command a frame, with no line end.
PAGE = """<script>
const socket = new WebSocket("ws://localhost:%d"), heard = [];
const report = (outcome) => fetch("/", {method: "POST", body: [outcome, ...heard].join("\\n")});
const send = (...commands) => commands.forEach((command) => socket.send(command));
let stopped = false;
socket.onopen = () => send("tei");
socket.onerror = () => report("refused");
socket.onmessage = ({data}) => data.split(/[\\r\\n]+/).forEach((line) => {
  heard.push(line);
  if (line == "teiok") send("setoption name max_depth value 0", "teinewgame size 5 halfkomi 0", "isready");
  if (line == "readyok") send("position startpos moves a5 a1 b1 b5 c1 c5 d1 d5", "go infinite");
  if (line.includes(" pv ") && !stopped) { stopped = true; send("stop"); }
  if (line.startsWith("bestmove")) { socket.close(); report("analysed"); }
});
</script>"""


@contextmanager
def serving(*flags, engine=TAK_ENGINE, protocol="tinue"):
    with Peer([*BRIDGE, "serve", "--port=0", f"--engine={protocol}", *flags, "--", *engine]) as server:
        server.port = int(re.search(r"localhost:(\d+)", server.read())[1])
        assert (f"  Port     {server.port}" in server.until("Then", "PTN")) == (protocol == "tinue")
        yield server
        assert "Traceback" not in server.stderr


@asynccontextmanager
async def connect(server, origin="https://ptn.ninja", address="127.0.0.1"):
    """A page's socket, or the status with which it was refused."""
    async with await trio.open_tcp_stream(address, server.port) as stream, trio.open_nursery() as nursery:
        outcome = SimpleQueue()

        async def talk():
            try:
                async with trio.open_nursery() as reader:
                    headers = [(b"Origin", origin.encode())]
                    outcome.put(
                        await wrap_client_stream(reader, stream, "localhost", "/", extra_headers=headers)
                    )
                    opened.set()
            except* ConnectionRejected as refusals:
                outcome.put(refusals.exceptions[0].status_code)
                opened.set()

        opened = trio.Event()
        nursery.start_soon(talk)
        await opened.wait()
        yield outcome.get()
        nursery.cancel_scope.cancel()


async def until(page, word):
    lines = []
    while not lines or not lines[-1].startswith(word):
        lines += (await page.get_message()).split("\n")
    return lines


async def status_of(connection):
    async with connection as page:
        return page if isinstance(page, int) else 101


@pytest.mark.parametrize(("site", "outcome"), [("localhost", "analysed"), ("foreign.test", "refused")])
def test_a_page_in_chromium(site, outcome, tmp_path):
    reports = SimpleQueue()

    class Site(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200)
            self.send_header("Content-Type", "text/html")
            self.end_headers()
            self.wfile.write((PAGE % server.port).encode())

        def do_POST(self):
            reports.put(self.rfile.read(int(self.headers["Content-Length"])).decode())

    quiet = [
        "disable-gpu",
        "disable-quic",
        "no-first-run",
        "disable-background-networking",
        "disable-component-update",
    ]
    flags = [
        *quiet,
        "disable-sync",
        "headless",
        "no-proxy-server",
        "remote-debugging-port=0",
        f"user-data-dir={tmp_path}",
    ]
    flags += ["host-resolver-rules=MAP foreign.test 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE localhost"]
    flags += ["no-sandbox"] * (os.geteuid() == 0)
    with serving() as server, HTTPServer(("127.0.0.1", 0), Site) as pages:
        threading.Thread(target=pages.serve_forever, daemon=True).start()
        command = [
            program("chromium"),
            *(f"--{flag}" for flag in flags),
            f"http://{site}:{pages.server_port}/",
        ]
        with subprocess.Popen(command, stderr=subprocess.DEVNULL, start_new_session=True) as browser:
            try:
                report = reports.get(timeout=PATIENCE)
            finally:
                os.killpg(browser.pid, signal.SIGKILL)
                pages.shutdown()
    assert report.startswith(outcome)
    assert outcome == "refused" or re.search(r"score mate 1 .*pv (C?e1)\nbestmove \1$", report)


def test_only_this_machine_and_known_origins_get_in():
    origins = {
        "https://ptn.ninja": 101,
        "http://localhost:8080": 101,
        "http://[::1]": 101,
        "https://friend.test": 101,
        "https://ptn.ninja.foreign.test": 403,
        "http://localhost.foreign.test": 403,
        "http://ptn.ninja": 403,
        "null": 403,
    }
    with serving("--allow-origin=https://Friend.test/", "--max-connections=9") as server:
        addresses = {each.laddr.ip for each in psutil.Process(server.process.pid).net_connections()}
        assert "127.0.0.1" in addresses and addresses <= {"127.0.0.1", "::1"}
        assert {origin: trio.run(status_of, connect(server, origin)) for origin in origins} == origins
        if "::1" in addresses:
            assert trio.run(status_of, connect(server, address="::1")) == 101


def test_each_connection_has_an_engine_that_ends_with_it():
    async def use(server):
        async with AsyncExitStack() as stack:
            for _ in range(2):
                page = await stack.enter_async_context(connect(server))
                await page.send_message("tei")
                await until(page, "teiok")
                await page.send_message("position tps x3/x3/x3 1 1\ngo infinite")
            assert await status_of(connect(server)) == 503
            return psutil.Process(server.process.pid).children()

    with serving("--max-connections=2") as server:
        engines = trio.run(use, server)
        assert len(engines) == 2 and all_gone(engines)


@pytest.mark.parametrize(("flags", "shown"), [((), False), (("--set=free_text=true",), True)])
def test_free_text_options_are_hidden_unless_allowed(flags, shown, tmp_path):
    async def use(server):
        async with connect(server) as page:
            await page.send_message(f"uci\nsetoption name Debug Log File value {tmp_path}/written\nisready")
            return "\n".join(await until(page, "readyok"))

    with serving(*flags, engine=[program("stockfish")], protocol="uci") as server:
        assert ("type string" in trio.run(use, server)) == (tmp_path / "written").exists() == shown


async def closing_words(server, *frames):
    lines = []
    async with connect(server) as page:
        with suppress(ConnectionClosed):
            for frame in frames:
                await page.send_message(frame)
            while True:
                lines += (await page.get_message()).split("\n")
    return lines, page.closed


def test_the_page_is_told_why_an_engine_failed():
    with serving(engine=map(str, tampered([("in", "^go.*", "EXIT")], TAK_ENGINE))) as server:
        lines, closed = trio.run(
            closing_words, server, "tei", "teinewgame 5", "position startpos", "go depth 1"
        )
        assert "exit status 3" in lines[-1] and closed.code == 1011 and closed.reason in lines[-1]


def test_frames_must_be_text_and_not_huge():
    with serving() as server:
        assert trio.run(closing_words, server, b"tei")[1].code == 1003
        assert trio.run(closing_words, server, "x" * 300_000)[1].code == 1009
        assert trio.run(status_of, connect(server)) == 101


def test_ctrl_c_leaves_no_process():
    async def use(server):
        async with connect(server) as page:
            await page.send_message("tei")
            await until(page, "teiok")
            engines = psutil.Process(server.process.pid).children()
            server.process.send_signal(signal.SIGINT)
            assert server.process.wait(PATIENCE) == 130 and all_gone(engines)

    with serving() as server:
        trio.run(use, server)


def test_a_port_in_use_or_a_missing_engine_gets_one_line():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        for port, engine, told in (
            (taken.getsockname()[1], TAK_ENGINE, "in use"),
            (0, ["/no/such"], "/no/such"),
        ):
            result = call("serve", f"--port={port}", "--engine=tinue", "--", *engine)
            assert (result.returncode, result.stdout, result.stderr.count("\n")) == (
                1,
                "",
                1,
            ) and told in result.stderr
