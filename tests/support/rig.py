"""A session on a fake clock, with both links in the test's hands."""

import json

from bridge.games import rules_named
from bridge.games.history import Replay
from bridge.session import Session
from bridge.settings.adapter import Adapter
from tests.support import SANKI, SHOGI, TAK5, XIANGQI

STOCKFISH = [
    "id name Stockfish 15.1",
    "option name Debug Log File type string default ",
    "option name Threads type spin default 1 min 1 max 1024",
    "option name Hash type spin default 16 min 1 max 33554432",
    "option name Clear Hash type button",
    "option name Ponder type check default false",
    "option name MultiPV type spin default 1 min 1 max 500",
    "option name Skill Level type spin default 20 min 0 max 20",
    "option name UCI_Chess960 type check default false",
    "option name UCI_LimitStrength type check default false",
    "option name UCI_Elo type spin default 1350 min 1350 max 2850",
    "option name UCI_ShowWDL type check default false",
    "option name SyzygyPath type string default <empty>",
    "option name NullMove Pruning type combo default Fail High var Always var Fail High var Never",
]
TINUE = [
    "id name Example engine",
    "id ver 0.3",
    "id author Someone",
    'option multithreaded check (can be "true" or "false")',
    "option max_depth range min 1 max 100",
    "option search_time value",
    "option style combo aggressive balanced",
    "option string opponent_name",
]
RULES = {"uci": SANKI, "usi": SHOGI, "tei": TAK5, "tinue": TAK5, "ucci": XIANGQI, "sei": TAK5}


def as_bytes(lines):
    return "".join(f"{line}\n" for line in lines).encode(errors="surrogateescape")


class Quiet:
    """A log that keeps what it is told."""

    tracing = False

    def __init__(self):
        self.records = []

    def warning(self, event, **fields):
        self.records.append((event, fields))

    info = error = warning

    def skipped(self, source, line):
        self.warning("skipped", line=line)


class Wire:
    backlog, pid = 0, 4242

    def __init__(self):
        self.lines, self.answered, self.ended = [], 0, None
        self.cpu, self.cpu_readings = 0, 0

    def write(self, data):
        assert self.ended is None and data.endswith(b"\n")
        self.lines += data.decode(errors="surrogateescape").split("\n")[:-1]

    def cpu_ms(self):
        self.cpu_readings += 1
        return self.cpu

    def end(self, grace_ms, busy_ms=0):
        self.ended, self.grace_ms = "gently" if grace_ms else "killed", grace_ms
        self.busy_ms = busy_ms


class Rig:
    """The engine answers its handshake and `isready` by itself while `attentive`; the rest is the test's.

    It uses CPU time while `busy`.
    """

    def __init__(self, protocol, greeting=None, host="sei", opened=True, attentive=True, **settings):
        self.protocol, self.greeting = protocol, greeting or ["id name Unknown"]
        self.now, self.id, self.attentive = 0.0, 0, attentive
        self.busy = False
        self.processes, self.output, self.log = [], Wire(), Quiet()
        self._read = self._seen = 0
        adapter = Adapter(None, {"engine": protocol, "command": ["engine", "--fast"], **settings})
        self.session = Session(adapter, self.output, self._spawn, self.log, self.now)
        self.session.tick(0)
        self._attend()
        if opened and host == "sei":
            self.request("hello", versions=[1])
            (self.hello,) = self.events()
        elif opened:
            self.host(host)
            self.hello = self.replies()
        self.sent()

    def _spawn(self):
        assert all(process.ended for process in self.processes)
        self.processes.append(Wire())
        self._seen = 0
        return self.processes[-1]

    def _attend(self):
        while self.attentive and self.session.status is None:
            process = self.processes[-1]
            if process.answered == len(process.lines):
                return
            process.answered += 1
            if reply := self._reply(process.lines[process.answered - 1]):
                self.session.engine_data(self.now, as_bytes(reply))

    def _reply(self, line):
        if self.protocol == "sei":
            request = json.loads(line)
            fields = {"hello": self.greeting, "configure": {}, "ping": {}}.get(request["op"])
            return fields is not None and [json.dumps({"re": request["id"], "ev": "done", **fields})]
        tinue = self.protocol == "tinue"
        return {
            self.protocol: [*self.greeting, "ready" if tinue else f"{self.protocol}ok"],
            "isready": ["ready" if tinue else "readyok"],
            "ping": ["pong"],
        }.get(line)

    def host(self, *lines):
        self.session.host_data(self.now, as_bytes(lines))
        self._attend()

    def request(self, op, **fields):
        self.id += 1
        self.host(json.dumps({"id": self.id, "op": op, **fields}))
        return self.id

    def search(self, moves="", rules=None, start=None, **fields):
        """`moves` and `start` are in the legacy spelling."""
        rules = rules_named(rules or RULES[self.protocol])
        history = Replay(rules.game.play_word)(
            rules.read_text(start) if start else rules.start, moves.split()
        )
        return self.request(
            "search", rules=rules.id, position=history.start.feen(), moves=history.pmn, **fields
        )

    def engine(self, *lines):
        lines = [line if isinstance(line, str) else json.dumps(line) for line in lines]
        self.session.engine_data(self.now, as_bytes(lines))
        self._attend()

    def crash(self, status=101, stderr=b""):
        self.session.engine_stderr(self.now, stderr)
        self.session.engine_ended(self.now, status)
        self._attend()

    def wait(self, ms):
        end = self.now + ms
        while self.session.status is None and self.session.deadline <= end:
            self._pass(max(self.now, self.session.deadline))
            self.session.tick(self.now)
            self._attend()
        self._pass(end)

    def _pass(self, until):
        self.processes[-1].cpu += (until - self.now) * self.busy
        self.now = until

    def sent(self, syncs=False):
        """What the current process has been sent since the last call."""
        lines, self._seen = self.processes[-1].lines[self._seen :], len(self.processes[-1].lines)
        return [line for line in lines if syncs or line not in ("isready", "ping")]

    def go(self):
        return next(line for line in self.sent() if line.startswith("go"))

    def requests(self):
        return [request for request in map(json.loads, self.sent()) if request["op"] != "ping"]

    def replies(self):
        lines, self._read = self.output.lines[self._read :], len(self.output.lines)
        return lines

    def answers(self):
        """The replies, without those that tell of a restart."""
        return [line for line in self.replies() if "sei-bridge restarted the engine" not in line]

    def events(self, infos=False):
        return [event for event in map(json.loads, self.replies()) if infos or event["ev"] != "info"]

    def done(self):
        (event,) = self.events()
        return event


def sei_engine(rules=(TAK5,), **fields):
    """The greeting of an SEI engine."""
    engine = {"name": "Example", "version": "1.0"}
    return {"version": 1, "versions": [1], "engine": engine, "rules": {name: {} for name in rules}, **fields}


def reply(rig, request, ev="done", **fields):
    rig.engine({"re": request["id"], "ev": ev, **fields})
