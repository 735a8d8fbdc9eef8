"""`sei-bridge serve`, from a WebSocket client and from a real browser."""

import os
import random
import re
import resource
import signal
import socket
import struct
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from http.server import BaseHTTPRequestHandler, HTTPServer
from queue import SimpleQueue

import psutil
import pytest
import trio
import trio.testing
from websockets.exceptions import ConnectionClosed, InvalidStatus
from websockets.frames import Frame, Opcode
from websockets.sync import client

from benchmarks.programs import engines_of
from bridge.log import Log
from bridge.settings.adapter import Adapter
from bridge.shell.websocket import Server, listen_locally
from tests.support import BRIDGE, TAK_ENGINE, program
from tests.support.hosts import PATIENCE, Peer, all_gone, call, tampered
from tests.support.processes import wait_until

pytestmark = pytest.mark.slow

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


# It starts in a millisecond, so that a test can afford hundreds. Its name is not UTF-8.
LIGHT_ENGINE = [
    "/bin/sh",
    "-c",
    r"""while read -r word rest; do case $word in
    tei) printf 'id name Caf\351\nteiok\n';; isready) echo readyok;; quit) exit;;
    go) printf 'info string caf\351\nbestmove a1\n';;
    esac; done""",
]
HANDSHAKE = (
    b"GET / HTTP/1.1\r\nHost: localhost\r\nUpgrade: websocket\r\nConnection: Upgrade\r\n"
    b"Sec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==\r\nSec-WebSocket-Version: 13\r\n"
    b"Origin: https://ptn.ninja\r\n\r\n"
)


@contextmanager
def serving(*flags, engine=TAK_ENGINE, protocol="tinue"):
    with Peer([*BRIDGE, "serve", "--port=0", f"--engine={protocol}", *flags, "--", *engine]) as server:
        server.port = int(re.search(r"localhost:(\d+)", server.read())[1])
        steps = "\n".join(server.until("Then", "PTN"))
        if protocol != "uci":
            assert f"  Port     {server.port}" in steps and "Apply Options" in steps
        yield server
        assert not re.search("Traceback|session failed|connection failed", server.stderr)


def connect(server, origin="https://ptn.ninja", address="127.0.0.1"):
    return client.connect(f"ws://{address}:{server.port}", origin=origin, proxy=None, open_timeout=PATIENCE)


def until(page, word):
    lines = []
    while not lines or not lines[-1].startswith(word):
        lines += page.recv(PATIENCE).split("\n")
    return lines


def status_of(server, **how):
    try:
        with connect(server, **how):
            return 101
    except InvalidStatus as refusal:
        return refusal.response.status_code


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
    assert outcome == "refused" or re.search(r"score solved win 1 .*pv (C?e1)\nbestmove \1$", report)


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
        assert {origin: status_of(server, origin=origin) for origin in origins} == origins
        if "::1" in addresses:
            assert status_of(server, address="[::1]") == 101
        wait_until(lambda: "--allow-origin would let it in origin='null'" in server.stderr)


def test_each_connection_has_an_engine_that_ends_with_it():
    with serving("--max-connections=2") as server:
        with connect(server) as one, connect(server) as two:
            for page in (one, two):
                page.send("tei")
                until(page, "teiok")
            one.send("position tps x3/x3/x3 1 1\ngo infinite")
            assert status_of(server) == 503
            engines = engines_of(server.process.pid)
        assert len(engines) == 2 and all_gone(engines)


@pytest.mark.parametrize(("flags", "shown"), [((), False), (("--set=free_text=true",), True)])
def test_free_text_options_are_hidden_unless_allowed(flags, shown, tmp_path):
    with serving(*flags, engine=[program("stockfish")], protocol="uci") as server, connect(server) as page:
        page.send(f"uci\nsetoption name Debug Log File value {tmp_path}/written\nisready")
        heard = "\n".join(until(page, "readyok"))
        assert ("type string" in heard) == (tmp_path / "written").exists() == shown


UNKNOWN_LINES = [
    "export_net stranger",
    "setoption name stranger value 1",
    "setoption name UCI_Variant value stranger",
    "setoption name UCI_Variant value chess",
    "setoption name Hash value stranger",
    "setoption name Clear Hash value stranger",
    "isready stranger",
    "debug stranger",
    "register stranger",
    "ucinewgame stranger",
    "stranger ucinewgame",
    "stop stranger",
    "position stranger",
    "position startpos",
    "go stranger 2",
    "go depth 1 stranger",
    "go depth 1 searchmoves e2e4 stranger",
]


@pytest.mark.parametrize("settings", ["", "free_text=true host=uci hide=[]", "free_text=true game=unchecked"])
def test_nothing_unknown_reaches_the_engine(settings, tmp_path):
    told = tmp_path / "told"
    engine = ["/bin/sh", "-c", 'tee "$0" | "$1"', str(told), program("fairy-stockfish")]
    flags = [f"--set={setting}" for setting in settings.split()]
    with serving(*flags, engine=engine, protocol="uci") as server, connect(server) as page:
        page.send("\n".join(["stranger", "uci", *UNKNOWN_LINES, "position startpos", "go depth 2"]))
        heard = []
        while sum(line.startswith("bestmove") for line in heard) < 4:
            heard += page.recv(PATIENCE).split("\n")
        wait_until(lambda: "go depth 2" in told.read_text())
    assert "stranger" not in told.read_text()
    assert "info string error: there is no command 'export_net stranger'" in heard
    assert heard.count("bestmove (none)") == 3


def closing_words(server, *frames):
    lines = []
    with connect(server) as page, pytest.raises(ConnectionClosed) as closed:
        for frame in frames:
            page.send(frame)
        while True:
            lines += page.recv(PATIENCE).split("\n")
    return lines, closed.value.rcvd


def test_the_page_is_told_why_an_engine_failed():
    with serving(engine=map(str, tampered([("in", "^go.*", "EXIT")], TAK_ENGINE))) as server:
        lines, closed = closing_words(server, "tei", "teinewgame 5", "position startpos", "go depth 1")
        assert "exit status 3" in lines[-1] and closed.code == 1011 and closed.reason in lines[-1]


def test_the_terminal_shows_a_refusal_and_what_to_do(tmp_path):
    with serving(f"--set=log_file={tmp_path}/log") as server, connect(server) as page:
        page.send("tei\nteinewgame size 5 halfkomi 4\nposition startpos\ngo depth 1")
        wait_until(lambda: re.search(r"refused.*does not play komi 2.*Change the komi", server.stderr))


def test_frames_must_be_text_and_not_huge():
    with serving() as server:
        assert closing_words(server, b"tei")[1].code == 1003
        assert closing_words(server, "x" * 300_000)[1].code == 1009
        assert status_of(server) == 101


def test_either_side_can_close_in_good_order():
    with serving() as server:
        assert closing_words(server, "tei", "quit")[1].code == 1000
        with connect(server) as page:
            page.send("tei")
            until(page, "teiok")
        assert page.close_code == 1000


def test_a_browser_that_asks_for_a_web_page_is_told_what_this_is():
    with serving() as server, socket.create_connection(("127.0.0.1", server.port), PATIENCE) as connection:
        connection.sendall(b"GET / HTTP/1.1\r\nHost: localhost\r\n\r\n")
        with connection.makefile() as response:
            assert re.search("426 Upgrade Required.*WebSocket client", response.read(), re.S)


def test_ctrl_c_leaves_no_process():
    with serving() as server, connect(server) as page:
        page.send("tei")
        until(page, "teiok")
        started = psutil.Process(server.process.pid).children()
        server.process.send_signal(signal.SIGINT)
        assert server.process.wait(PATIENCE) == 130 and all_gone(started)


def frame(data, opcode=Opcode.TEXT, fin=True):
    return Frame(opcode, data, fin).serialize(mask=True)


def bad_opening(rng):
    cut = rng.randrange(len(HANDSHAKE))
    return rng.choice(
        [
            b"",
            HANDSHAKE,
            HANDSHAKE[:cut],
            HANDSHAKE[:cut] + rng.randbytes(1) + HANDSHAKE[cut + 1 :],
            HANDSHAKE + rng.randbytes(50),
            HANDSHAKE * 2,
            HANDSHAKE.replace(b"ptn.ninja", rng.choice([b"foreign.test", b"\xff\x1b[2J", b"x" * 9000])),
            HANDSHAKE.replace(b"Origin:", b"Origin: null\r\nOrigin:"),
            HANDSHAKE.replace(b"Origin:", b"Content-Length: 9\r\nOrigin:"),
            HANDSHAKE.replace(b"Origin:", b"Transfer-Encoding: chunked\r\nOrigin:"),
            HANDSHAKE.replace(b"GET", b"POST"),
            HANDSHAKE.replace(b"1.1", b"1.0"),
            b"GET / HTTP/1.1\r\nHost: localhost\r\n\r\n",
            rng.randbytes(rng.randrange(1, 3000)),
        ]
    )


def bad_frames(rng):
    search = frame(b"tei") + frame(b"teinewgame 5\nposition startpos\ngo infinite")
    return rng.choice(
        [
            b"",
            search,
            search[: rng.randrange(len(search))],
            search + frame(b"\x03\xe8", Opcode.CLOSE) + search,
            frame(b"tei") + frame(b"isready") * 200,
            frame(b"quit") + frame(b"isready") * 200,
            frame(b"tei", Opcode.BINARY) * 200,
            frame(b"\xff\xfe"),
            frame(b"te", fin=False),
            frame(b"", Opcode.PING) * 200,
            frame(b"x" * 300_000),
            frame(b"{" * 9000),
            rng.randbytes(200),
        ]
    )


def misbehave(port, seed, silent):
    """One bad connection. If it is left open and silent, it is added to `silent`."""
    rng = random.Random(seed)
    connection = socket.create_connection(("127.0.0.1", port), timeout=PATIENCE)
    with suppress(ConnectionError):
        if rng.random() < 0.6:
            connection.sendall(bad_opening(rng))
        else:
            connection.sendall(HANDSHAKE)
            connection.recv(4096)
            connection.sendall(bad_frames(rng))
    if rng.random() < 0.3:
        connection.settimeout(0.02)
        with suppress(OSError):
            connection.recv(4096)
    ending = rng.random()
    if ending < 0.1:
        silent.append(connection)
        return
    if ending < 0.7:
        connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))  # a reset
    connection.close()


def search_on(page):
    page.send("position startpos\ngo movetime 30000")
    heard = until(page, "bestmove")
    assert heard[-1] == "bestmove a1" and not re.search("fallback|error", " ".join(heard))


def test_a_thousand_bad_connections_disturb_nobody():
    with serving("--max-connections=60", engine=LIGHT_ENGINE, protocol="tei") as server:
        process, silent, searches = psutil.Process(server.process.pid), [], 0
        with connect(server) as page, ThreadPoolExecutor(4) as pool:
            page.send("tei\nteinewgame 5")
            until(page, "teiok")
            before = process.num_fds(), process.children()
            strangers = [pool.submit(misbehave, server.port, seed, silent) for seed in range(1000)]
            while not all(stranger.done() for stranger in strangers):
                search_on(page)
                searches += 1
            for stranger in strangers:
                stranger.result()
            for connection in silent:
                connection.close()
            wait_until(lambda: (process.num_fds(), process.children()) == before)
            search_on(page)
        assert searches > 10 and server.stderr.count(": connected") > 200
        wait_until(lambda: not process.children())
        assert status_of(server) == 101


def leaves_no_task(data, hang_up):
    """A client sends this to a server in our own process, where its tasks can be counted."""

    def tasks():
        return trio.lowlevel.current_statistics().tasks_living

    async def main():
        adapter = Adapter(None, {"engine": "tei", "command": LIGHT_ENGINE})
        server = Server(adapter, Log.silent(), Log.silent(), {"https://ptn.ninja"}, 4, lambda sent: None)
        listeners = await listen_locally(0)
        async with trio.open_nursery() as nursery:
            nursery.start_soon(server.run, listeners)
            await trio.testing.wait_all_tasks_blocked()
            before = tasks()
            async with await trio.testing.open_stream_to_socket_listener(listeners[0]) as stream:
                with trio.move_on_after(PATIENCE / 2) as waiting:
                    with suppress(trio.BrokenResourceError):  # it may be dropped before it has sent all
                        await stream.send_all(data)
                        await stream.receive_some()
                    if hang_up:
                        await stream.aclose()
                    while tasks() > before:
                        await trio.sleep(0.02)
            nursery.cancel_scope.cancel()
        return not waiting.cancelled_caught

    return trio.run(main)


@pytest.mark.parametrize("origin", [b"ptn.ninja", b"foreign.test"])
def test_a_client_that_sends_more_than_is_read_is_forgotten(origin):
    assert leaves_no_task(HANDSHAKE.replace(b"ptn.ninja", origin) + frame(b"quit") * 200, hang_up=True)


def test_a_client_that_does_not_read_is_dropped(monkeypatch):
    monkeypatch.setattr("bridge.shell.page._PING_INTERVAL", 0.2)
    monkeypatch.setattr("bridge.shell.websocket._WAIT", 1)
    requests = frame(b"tei") + frame(b"\n".join([b"position " + b"x" * 200] * 1000)) * 3
    assert leaves_no_task(HANDSHAKE + requests, hang_up=False)


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux can set another process's limit")
def test_silent_clients_cannot_use_up_the_descriptors():
    with serving(engine=LIGHT_ENGINE, protocol="tei") as server, ExitStack() as silent:
        resource.prlimit(server.process.pid, resource.RLIMIT_NOFILE, (200, 200))
        for _ in range(400):
            silent.enter_context(socket.create_connection(("127.0.0.1", server.port)))
        with connect(server) as page:
            page.send("tei\nteinewgame 5")
            search_on(page)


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


@pytest.mark.parametrize("first", ["tei\nisready", ""], ids=["at once", "while the engine starts"])
def test_a_page_that_sets_thousands_of_unknown_options_is_served_in_turns(first):
    """A turn's answers are one frame, and other pages are served between two turns."""
    options = "\n".join(f"setoption name Nonesuch{number} value 1" for number in range(4500))
    with serving() as server, connect(server) as page:
        if first:
            page.send(first)
            until(page, "readyok")
        page.send(options if first else f"tei\n{options}")
        turns = []
        while sum(turns) < 4500:
            turns.append(page.recv(PATIENCE).count("there is no option"))
        assert max(turns) <= 64 and sum(turns) == 4500
