"""Seeded games, the instant engine's scripts for them, and hosts that do as little as they can."""

import json
import os
import random
import re
import socket
import subprocess
import sys
import tempfile
import time
from functools import cache
from itertools import count
from pathlib import Path

from wsproto import ConnectionType, WSConnection, events

from bridge.games import rules_named

HERE = Path(__file__).parent
SEI_BRIDGE = str(Path(sys.executable).with_name("sei-bridge"))
SANKI, CHESS, SHOGI = "sashite.sanki.kernel/1", "sei-bridge.chess/1", "sei-bridge.shogi/1"
PV = 8
_scratch = tempfile.TemporaryDirectory()
_files = count()


def verdict(what, value, target, unit="x"):
    print(
        f"  {what:66}{value:7.2f} {unit:3} target {target:<5} {'met' if value <= target else 'MISSED'}",
        flush=True,
    )


@cache
def game(identifier, plies, seed):
    """Random moves that do not end the game, with enough after `plies` for the last variation."""
    rng, positions = random.Random(seed), [rules_named(identifier).start]
    while len(positions) <= plies + PV:
        moves = list(positions[-1].legal().values())
        rng.shuffle(moves)
        if "tak" in identifier and rng.random() < 0.75:  # or the board fills up
            moves.sort(key=lambda move: move[-1].isdigit() and len(move) < 4)
        if after := next((after for after in map(positions[-1].play, moves) if not after.ending), None):
            positions.append(after)
        else:
            del positions[max(len(positions) - 30, 1) :]
    return positions


def searches(games, plies):
    """The engine plays the first side: each search is the game so far, and the moves that follow it."""
    return [
        (positions[: ply + 1], positions[ply + 1 : ply + 1 + PV])
        for positions in games
        for ply in range(0, plies, 2)
    ]


def scripted(script):
    path = Path(_scratch.name, f"{next(_files)}.json")
    path.write_text(json.dumps(script))
    return [sys.executable, "-SE", str(HERE / "instant_engine.py"), str(path)]


def instant_engine(protocol, asked, infos, singly=False):
    """It prints `infos` full lines and its move: in one write, or `singly` in one write each."""
    rules, answers = asked[0][0][0].rules, []
    for _, pv in asked:
        if protocol == "sei":
            line = {"pv": [after.pmn for after in pv], "score": {"cp": 31}}
            fields = json.dumps(
                {"depth": 9, "seldepth": 14, "nodes": 90211, "hashfull": 3, "variations": [line]}
            )[1:]
            lines = [f'{{"re":#,"ev":"info",{fields}'] * infos + [
                f'{{"re":#,"ev":"done","best":"{pv[0].pmn}",{fields}'
            ]
        else:
            counts = "score cp 31 nodes 90211 nps 820100 hashfull 3 tbhits 0 time 110"
            moves = " ".join(after.move for after in pv)
            ponder = f" ponder {pv[1].move}" if protocol in ("uci", "usi") else ""
            lines = [
                f"info depth {n} seldepth {n + 5} multipv 1 {counts} pv {moves}" for n in range(1, infos + 1)
            ]
            lines.append(f"move {pv[0].move} 31" if protocol == "tinue" else f"bestmove {pv[0].move}{ponder}")
        answers.append([f"{line}\n" for line in lines] if singly else ["\n".join(lines) + "\n"])
    return scripted({"replies": replies(protocol, rules.id), "answers": answers})


def replies(protocol, identifier):
    done, ready = '{"re":#,"ev":"done"}\n', "ready\n" if protocol == "tinue" else "readyok\n"
    hello = json.dumps(
        {"version": 1, "engine": {"name": "Instant"}, "rules": {identifier: {}}, "features": {"roots": {}}}
    )
    if protocol == "sei":
        return {
            "hello": f'{{"re":#,"ev":"done",{hello[1:]}\n',
            "configure": done,
            "ping": done,
            "cancel": done,
        }
    return {
        protocol: "id name Instant\n" + ("ready\n" if protocol == "tinue" else f"{protocol}ok\n"),
        "isready": ready,
        "ping": "pong\n",
    }


def bridged(protocol, engine, *flags, command="run"):
    settings = ["--set=sizes=[5,8]"] * (protocol == "tei")
    return [SEI_BRIDGE, command, f"--engine={protocol}", *settings, *flags, "--", *engine]


class Host:
    """`request` gives the bytes of a search, and those by which its answer is known."""

    def __init__(self, command):
        self.process = subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, bufsize=0
        )
        self.input, self.output = self.process.stdin.fileno(), self.process.stdout.fileno()

    def encode(self, text):
        return f"{text}\n".encode()

    def exchange(self, data, end):
        """Microseconds from writing a request to having read the whole of its answer."""
        began = time.perf_counter()
        while data:
            data = data[os.write(self.input, data) :]
        heard = b""
        while end not in heard:
            heard = heard[-2000:] + (chunk := os.read(self.output, 1 << 16))
            assert chunk, heard
        took = time.perf_counter() - began
        assert not re.search(b"fallback|error", heard), heard
        self.heard = heard
        return took * 1e6

    def say(self, text, end):
        return self.exchange(self.encode(text), end.encode())

    def search(self, history, pv):
        if len(history) == 1:
            self.new_game(history[0].rules)
        text, end = self.request(history, pv[0])
        return self.say(text, end)

    def new_game(self, rules):
        pass

    def close(self):
        self.process.terminate()
        self.process.communicate()


class Sei(Host):
    def __init__(self, command, roots=False):
        began = time.perf_counter()
        super().__init__(command)
        self.id, self.roots = 0, roots
        self.say(self.line("hello", versions=[1]), '"done"')
        self.opening = time.perf_counter() - began

    def line(self, op, **fields):
        self.id += 1
        return json.dumps({"id": self.id, "op": op, **fields}, separators=(",", ":"))

    def request(self, history, best, **fields):
        side = {"remaining": 600_000, "inc": 1000}
        fields = fields or {"clock": {"own": {"deadline": 600_000, **side}, "opp": side, "overhead": 300}}
        fields |= {"roots": list(history[-1].legal())} if self.roots else {}
        game = {
            "rules": history[0].rules.id,
            "position": history[0].feen(),
            "moves": [after.pmn for after in history[1:]],
        }
        return self.line("search", **game, **fields), f'"best":"{best.pmn if best else ""}'


class Legacy(Host):
    def __init__(self, command, dialect):
        super().__init__(command)
        self.dialect = dialect
        self.connect()
        self.say(dialect, "ready" if dialect == "tinue" else f"{dialect}ok")

    def connect(self):
        pass

    def new_game(self, rules):
        if self.dialect != "tinue":
            self.say(
                f"{self.dialect}newgame {rules.size if self.dialect == 'tei' else ''}\nisready", "readyok"
            )

    def request(self, history, best):
        moves = " ".join(after.move for after in history[1:])
        if self.dialect == "tinue":
            return (
                f"position {history[0].rules.size} {moves}\ngo time1 600000 time2 600000 inc1 1000 inc2 1000",
                f"move {best.move}",
            )
        return (
            f"position startpos moves {moves}\ngo wtime 600000 btime 600000 winc 1000 binc 1000",
            f"bestmove {best.move}",
        )


class Page(Legacy):
    """A client of `serve`, with one command a frame."""

    def connect(self):
        self.exchange(b"", b"Connect")
        port = int(re.search(rb"Port +(\d+)", self.heard)[1])
        self.socket = socket.create_connection(("127.0.0.1", port))
        self.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.input = self.output = self.socket.fileno()
        self.frames = WSConnection(ConnectionType.CLIENT)
        self.exchange(self.frames.send(events.Request("localhost", "/")), b"\r\n\r\n")
        self.frames.receive_data(self.heard)

    def encode(self, text):
        return b"".join(self.frames.send(events.TextMessage(line)) for line in text.split("\n"))


class PolyGlot(Host):
    def __init__(self, engine):
        super().__init__(["/usr/games/polyglot", "-noini", "-ec", " ".join(engine)])
        self.say("xboard\nprotover 2", "done=1")

    def new_game(self, rules):
        self.say("new\neasy\npost\nlevel 0 10 1\nping 1", "pong")

    def request(self, history, best):
        move = f"usermove {history[-1].move}" if history[1:] else "go"
        return f"time 60000\notim 60000\n{move}", f"move {best.move}"


class PythonChess(Host):
    def __init__(self, engine):
        super().__init__([sys.executable, str(HERE / "peers.py"), "python-chess", *engine])

    def request(self, history, best):
        clock = {"white_clock": 600, "black_clock": 600, "white_inc": 1, "black_inc": 1}
        return json.dumps(
            {"moves": [after.move for after in history[1:]], "clock": clock}
        ), f'"best": "{best.move}'


def relayed(engine):
    return Legacy([sys.executable, str(HERE / "peers.py"), "relay", *engine], "uci")
