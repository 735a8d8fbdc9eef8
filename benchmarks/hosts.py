"""Hosts that do as little as they can while a move is being timed."""

import json
import os
import re
import select
import socket
import sys
import time
from pathlib import Path

from websockets.client import ClientProtocol
from websockets.uri import parse_uri

from benchmarks.programs import DIALECTS, Program, cpu_time

PEERS = [sys.executable, str(Path(__file__).with_name("peers.py"))]
CALLERS = [sys.executable, str(Path(__file__).with_name("callers.py"))]
TIME, INC = 600_000, 1000


class Host:
    """Asks for moves. A subclass's `request` gives a search's text, and text that its answer must hold."""

    answer = "move "  # how the answer is known, whether right or wrong

    def __init__(self, command):
        self.program = Program(command)
        self.pid = self.program.process.pid
        self.input = self.program.process.stdin.fileno()
        self.output = self.program.process.stdout.fileno()
        self.heard, self.began, self.ended = b"", 0, 0

    def exchange(self, data, end):
        """Microseconds from writing a request to having read its answer."""
        self.began = time.monotonic_ns()
        while data:
            data = data[os.write(self.input, data) :]
        self.heard = b""
        while end not in self.heard[-70_000:]:
            ready = select.select([self.output], [], [], 10)[0]
            chunk = os.read(self.output, 1 << 16) if ready else b""
            if not chunk:
                raise RuntimeError(f"no {end} after {self.heard[-500:]}")
            self.heard += chunk
        self.ended = time.monotonic_ns()
        if re.search(b"fallback|error", self.heard):
            raise RuntimeError(f"not a healthy answer: {self.heard[-500:]}")
        return (self.ended - self.began) / 1000

    def encode(self, text):
        return f"{text}\n".encode()

    def say(self, text, end):
        return self.exchange(self.encode(text), end.encode())

    def search(self, search):
        if search.new_game:
            self.new_game(search.history)
        text, expected = self.request(search)
        took = self.say(text, self.answer)
        if expected.encode() not in self.heard:
            raise RuntimeError(f"expected {expected}, but heard {self.heard[-500:]}")
        return took

    def new_game(self, history):
        pass

    def lines_heard(self):
        return self.heard.count(b"\n")

    def cpu_time(self):
        return cpu_time(self.pid)

    def close(self):
        self.program.process.terminate()
        self.program.close()


class Sei(Host):
    """An SEI host. With `roots` it lists every legal move in each search."""

    answer = '"best"'

    def __init__(self, command, roots=False):
        began = time.perf_counter()
        super().__init__(command)
        self.id, self.roots = 0, roots
        self.say(self.line("hello", versions=[1]), '"done"')
        self.opening = time.perf_counter() - began

    def line(self, op, **fields):
        self.id += 1
        return json.dumps({"id": self.id, "op": op, **fields}, separators=(",", ":"))

    def search_line(self, history, **fields):
        if not fields:
            side = {"remaining": TIME, "inc": INC}
            fields["clock"] = {"own": {"deadline": TIME, **side}, "opp": side, "overhead": 300}
        if self.roots:
            fields["roots"] = list(history[-1].legal())
        moves = [after.pmn for after in history[1:]]
        return self.line(
            "search", rules=history[0].rules.id, position=history[0].feen(), moves=moves, **fields
        )

    def request(self, search):
        best = search.history[-1].play(search.answer[0])
        return self.search_line(search.history), f'"best":"{best.pmn}"'


class Legacy(Host):
    """A host in one dialect. It gives clocks unless it has another `go`. `set_up` is `setoption` lines."""

    def __init__(self, command, protocol, go=None, set_up=""):
        super().__init__(command)
        self.dialect, self.set_up = DIALECTS[protocol], set_up
        self.answer = f"{self.dialect.best} "
        self.go = go or self.dialect.clocks.format(first=TIME, second=TIME, inc=INC)
        self.connect()
        self.say(protocol, self.dialect.hello_done)

    def connect(self):
        pass

    def new_game(self, history):
        new_game = self.dialect.new_game.format(rules=history[0].rules)
        self.say(f"{self.set_up}\n{new_game}".strip(), self.dialect.ready)

    def request(self, search):
        return f"{self.dialect.position(search.history)}\n{self.go}", self.answer + search.answer[0]


class Page(Legacy):
    """A client of `serve`, with one command a frame."""

    def connect(self):
        self.exchange(b"", b"Connect")
        port = int(re.search(rb"Port +(\d+)", self.heard)[1])
        self.socket = socket.create_connection(("127.0.0.1", port))
        self.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.input = self.output = self.socket.fileno()
        # No compression is offered, so an answer can be seen in the bytes as they arrive.
        self.frames = ClientProtocol(parse_uri(f"ws://127.0.0.1:{port}/"))
        self.frames.send_request(self.frames.connect())
        self.say("", "\r\n\r\n")
        if self.frames.handshake_exc:
            raise self.frames.handshake_exc

    def encode(self, text):
        for line in text.splitlines():
            self.frames.send_text(line.encode())
        return b"".join(self.frames.data_to_send())

    def say(self, text, end):
        took = super().say(text, end)
        self.frames.receive_data(self.heard)
        self.received = self.frames.events_received()
        return took

    def lines_heard(self):
        return len(self.received)

    def close(self):
        self.socket.close()
        super().close()


class PolyGlot(Host):
    """An XBoard host for PolyGlot, which shows its thinking."""

    def __init__(self, engine):
        super().__init__(["/usr/games/polyglot", "-noini", "-ec", " ".join(engine)])
        self.say("xboard\nprotover 2", "done=1")

    def new_game(self, history):
        opening = "".join(f"usermove {after.move}\n" for after in history[1:])
        self.say(f"new\neasy\npost\nlevel 0 10 1\nforce\n{opening}ping 1", "pong")

    def request(self, search):
        move = "go" if search.new_game else f"usermove {search.history[-1].move}"
        return f"time {TIME // 10}\notim {TIME // 10}\n{move}", f"move {search.answer[0]}"


class PythonChess(Host):
    """A host for the script on `chess.engine`."""

    answer = '"best"'

    def __init__(self, engine):
        super().__init__([*PEERS, "python-chess", *engine])

    def request(self, search):
        clock = {"white_clock": TIME / 1000, "black_clock": TIME / 1000}
        clock |= {"white_inc": INC / 1000, "black_inc": INC / 1000}
        moves = [after.move for after in search.history[1:]]
        return json.dumps({"moves": moves, "clock": clock}), f'"best": "{search.answer[0]}"'


class Caller(Host):
    """A host for a program that calls a library. The times are those that it took around the call."""

    answer = "}"

    def __init__(self, form, engine):
        super().__init__([*CALLERS, form, *engine])

    def request(self, search):
        moves = [after.move for after in search.history[1:]]
        request = {"moves": moves, "seconds": TIME / 1000, "increment": INC / 1000}
        return json.dumps(request), f'"best": "{search.answer[0]}"'

    def search(self, search):
        super().search(search)
        times = json.loads(self.heard)
        self.began, self.ended = times["began"], times["ended"]
        return (self.ended - self.began) / 1000


def relayed(engine):
    return Legacy([*PEERS, "relay", *engine], "uci")
