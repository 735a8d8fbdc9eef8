"""Fake engines on a fake clock. They share no protocol code with the bridge, only the games' rules.

A fake records every line that a real engine would not survive. It plays random moves, and gives each
search a score of its own, so that a test can tell which search a move or a score came from.
"""

import json
from dataclasses import dataclass, field
from itertools import pairwise
from math import inf

from bridge.errors import Refusal
from bridge.games import game_named, rules_named
from bridge.games.notation import parse_feen
from tests.fakes.world import Process
from tests.support import XIANGQI

FAULTS = ("delay", "deaf", "crash", "hang", "flood", "repeat", "garble", "illegal", "spin", "stall", "kill")
GAMES = {"uci": "chess", "usi": "shogi", "ucci": "xiangqi", "tei": "tak", "tinue": "tak"}
WRONG = {
    *("unknown command", "blank line", "unknown option", "bad value", "second hello", "sized new game"),
    *(
        "other size",
        "no new game",
        "illegal move",
        "unreadable move",
        "finished",
        "busy",
        "zero clock",
        "no position",
        "unknown word",
    ),
}
UNKNOWN = ("unknown command", "unknown option", "unknown word")
GO_WORDS = {
    *("wtime", "btime", "winc", "binc", "byoyomi", "movestogo", "movetime", "depth", "nodes", "mate"),
    *("infinite", "ponder", "time", "opptime", "increment", "oppincrement"),
    *("time1", "time2", "inc1", "inc2", "control", "stones1", "stones2"),
}
OWN_SEARCH = "rtime"  # a word of `go` that the bridge does not know; it also ends that search's lines


@dataclass
class Manner:
    """How an engine behaves. `quirks` says what it does about each thing that it cannot take."""

    protocol: str
    name: str = "Unknown"
    options: dict = field(default_factory=lambda: {"Level": (3, range(10))})
    sizes: tuple = (3, 4, 5, 6, 7, 8)
    quirks: dict = field(default_factory=dict)
    deaf_under: tuple = ()
    overrun_ms: float = 0
    settle_ms: float = 0
    fixed_by_first_game: bool = False
    ends_when_solved: bool = False
    answers_quit: bool = False


def _dies(*things):
    return dict.fromkeys(things, "dies")


_STRICT = (
    "unknown command",
    "unknown option",
    "bad value",
    "sized new game",
    "other size",
    "no new game",
    "unreadable move",
)
REAL = {
    "tiltak": Manner(
        "tei",
        "Tiltak",
        {"HalfKomi": (0, (0, 4)), "MultiPV": (1, range(1, 17)), "Hash": (16, range(1, 32769))},
        (4, 5, 6),
        _dies(
            *_STRICT,
            "blank line",
            "second hello",
            "flat prefix",
            "mark",
            "finished",
            "depth",
            "bare go",
            "busy",
            "no position",
        ),
        deaf_under=("clock", "nodes"),
    ),
    "taktician": Manner(
        "tei",
        "Taktician",
        {},
        quirks=_dies(*_STRICT, "illegal move", "finished")
        | dict.fromkeys(("movestogo", "depth", "nodes", "infinite", "no position"), "silent")
        | {"zero clock": "endless", "bare go": "endless"},
        deaf_under=("movetime", "clock", "endless"),
    ),
    "topaz": Manner(
        "tei",
        "Topaz",
        {"HalfKomi": (0, range(13)), "Threads": (1, range(1, 9)), "MultiPV": (1, range(1, 9))},
        (5, 6),
        _dies("sized new game", "other size")
        | {"no new game": "silent", "finished": "silent", "flat prefix": "misread", "mark": "misread"},
        overrun_ms=100,
        fixed_by_first_game=True,
        ends_when_solved=True,
    ),
    "cataklysm": Manner(
        "tei",
        "cataklysm",
        {"HalfKomi": (0, range(-20, 21))},
        quirks=_dies(*_STRICT, "blank line", "second hello", "bare startpos", "tps", "jump", "illegal move")
        | _dies("finished", "movestogo", "depth", "nodes")
        | {"busy": "stops"},
        answers_quit=True,
    ),
    "syntaks": Manner(
        "tei",
        "syntaks 0.1.0",
        {"HalfKomi": (4, (4,)), "Hash": (64, range(1, 131073)), "MultiPV": (1, range(1, 2049))},
        (6,),
        {"mark": "misread"},
        settle_ms=10,
        answers_quit=True,
        ends_when_solved=True,
    ),
}


@dataclass
class Searched:
    position: object
    began: float
    options: dict
    score: int
    move: object = None
    go: dict | None = None  # the numbers in a legacy engine's `go`
    ponders: bool = False
    ended: float = inf


class Thinker(Process):
    """What every fake does between being asked and answering."""

    def __init__(self, world, fault_rate):
        slow = world.temper == "slow"
        super().__init__(world, world.rng.choice([2000, 15_000] if slow else [0, 1, 30, 300]))
        self.unlisted = {}
        self.fault_rate, self.search, self.deaf, self.values = fault_rate, None, False, {}
        if self.rng.random() < fault_rate / 8:
            fault = self.rng.choice(["crash", "hang", "stall", "kill"])
            self.later(self.rng.choice([0, 50, 2000]), lambda: self.may_fail and self.strike(fault))

    @property
    def may_fail(self):
        return len(self.world.faults) < self.world.most_faults

    may_seem_to_have_ended = False

    def at_work(self):
        return super().at_work() or (self.search is not None and self.world.temper != "remote")

    def load(self):
        """A slow engine reads nothing for a while, and works."""
        if self.world.temper == "slow":
            self.pause(self.rng.choice([0, 700, 3000]))

    def strike(self, fault):
        if fault == "stall" and self.may_seem_to_have_ended:
            return
        self.world.faults.append(fault)
        self.frozen = fault == "hang"
        if fault == "stall":
            self.stall(self.rng.choice([600, 600, 1500, 4000]))
        elif fault != "hang":
            self.die(-9 if fault == "kill" else 101)

    def think(self, position, ms, roots=None):
        rng, world = self.rng, self.world
        options = self.values | self.unlisted
        self.search = search = Searched(position, world.now, options, 100 + len(world.searches))
        world.searches.append(search)
        moves = roots or list(position.legal().values()) or [None]
        search.move = moves[0] and position.play(rng.choice(moves))
        self.fault = fault = rng.choice(FAULTS) if rng.random() < self.fault_rate and self.may_fail else None
        if world.next_fault:
            self.strike(world.next_fault)
            world.next_fault = None
        elif fault in ("crash", "hang", "stall", "kill"):
            self.later(rng.random() * min(ms, 200), lambda: self.may_fail and self.strike(fault))
        elif fault:
            world.faults.append(fault)
        # To be deaf in a search that never ends, or lasts TINUE's 2^31 ms for want of `infinite`, is a fault.
        self.deaf |= fault in ("deaf", "spin") or (world.temper == "deaf" and ms < 2**30)
        if fault == "spin":
            ms = inf
        ms += rng.choice([30, 300, 3000]) * (fault in ("delay", "deaf"))
        for depth, delay in enumerate(sorted(rng.sample([0, 2, 40, 150, 400], rng.randrange(4))), 1):
            if delay < ms and search.move and world.temper != "quiet":
                self.later(delay, lambda depth=depth: self.search is search and self.progress(depth))
        if ms < inf:
            self.later(ms, lambda: self.search is search and self.finish())

    def progress(self, depth):
        position, pv = self.search.position, []
        while len(pv) < 3 and not position.ending:
            position = self.search.move if not pv else position.play(position.any_move())
            pv.append(position)
        if self.fault == "garble":
            pv.insert(self.rng.randrange(len(pv) + 1), pv[0])
        self.say(*[self.info(depth, pv)] * (300 if self.fault == "flood" else 1))

    def interrupt(self):
        if (search := self.search) and not self.deaf:
            lag = 400 if self.world.temper == "slow" else self.rng.random() * 7
            self.later(lag, lambda: self.search is search and self.finish())

    def finish(self):
        if self.fault == "garble":
            self.say("\x1b[0m#? \ufffd", "", "info depth", '{"ev":')
        answer = self.answer(self.search.move if self.fault != "illegal" else None)
        self.search.ended, self.search, self.deaf = self.world.now, None, False
        self.say(*[answer] * (2 if self.fault == "repeat" and self.repeats_at_once else 1), whole=True)
        if self.fault == "repeat" and not self.repeats_at_once:
            self.say(answer)


class LegacyEngine(Thinker):
    def __init__(self, world, manner, fault_rate=0):
        super().__init__(world, fault_rate)
        self.manner, self.protocol, self.tinue = manner, manner.protocol, manner.protocol == "tinue"
        self.ucci, self.game = manner.protocol == "ucci", game_named(GAMES[self.protocol])
        self.line, self.banned, self.is_own_search, self.is_flipped = "", [], False, False
        self.repeats_at_once = self.protocol == "usi"  # it has no barrier; see docs/promises.md
        self.values = {name: default for name, (default, _) in manner.options.items()}
        self.greeted, self.size, self.position, self.moves, self.queue, self.idle_from = (
            False,
            None,
            None,
            None,
            [],
            0,
        )

    def trip(self, thing):
        """True if the command goes no further."""
        reaction = self.manner.quirks.get(thing)
        if thing in UNKNOWN and self.world.passed[self.line] > 0:
            self.world.passed[self.line] -= thing != "unknown option"  # only options are told again
        elif reaction or thing in WRONG:
            self.world.abuses.append(thing)
        if reaction == "dies":
            self.die()
        elif reaction == "stops":
            self.finish()
        return reaction in ("dies", "silent")

    @property
    def may_seem_to_have_ended(self):
        """Where `isready` cannot be asked, a stall in an unknown `go` looks like its end."""
        cannot_be_asked = self.protocol == "usi" or (self.ucci and "readyok" not in self.said)
        return cannot_be_asked and bool(self.search) and self.is_own_search

    @property
    def is_blocked(self):
        """Stockfish reads nothing past a `bench` until its search is over."""
        return any(line.startswith("bench") for line in self.queue)

    def read(self, line):
        word, *rest = line.split() or [""]
        self.line = line
        if self.search and (self.deaf or (self.is_own_search and self.is_blocked)):
            self.queue.append(line)
        elif word in ("isready", "ping"):
            self.say({"ping": "pong"}.get(word, "ready" if self.tinue else "readyok"))
        elif word == "stop":
            self.interrupt()
        elif word == "ponderhit":
            if (search := self.search) and search.ponders and self.fault != "spin":
                self.later(self.after_hit_ms, lambda: self.search is search and self.finish())
        elif word == "quit":
            if self.search and self.manner.answers_quit:
                self.finish()
            self.status = 0
        elif word == "nonesuch" and self.manner.name == "Unknown":  # as Stockfish, in a search too
            self.trip("unknown command")
            if self.survives_unknown_command():
                self.say(f"Unknown command: {line}", "")
        elif word in ("d", "flip") and self.queue:  # it keeps its place behind a `position`
            self.queue.append(line)
        elif word == "d" and self.manner.name == "Unknown":
            self.trip("unknown command")
            if self.survives_unknown_command():
                self.say(f"Shown {rest[0]}: {self.shown()}")
        elif word == "flip" and self.manner.name == "Unknown":
            self.trip("unknown command")
            self.is_flipped ^= self.survives_unknown_command()
        elif self.search and (self.is_own_search or word == "bench"):  # it reads on when the search is over
            self.queue.append(line)
        elif word == "bench" and self.manner.name == "Unknown":
            self.trip("unknown command")
            self.pause(300 * self.survives_unknown_command())
            self.later(
                299, lambda: self.say(*[f"{'move' if self.tinue else 'bestmove'} a1 {OWN_SEARCH}"] * 2)
            )
        elif self.search or (self.manner.settle_ms and self.world.now < self.idle_from):
            self.trip("busy")
        elif word == self.protocol:
            if not (self.greeted and self.trip("second hello")):
                self.greet()
        elif word == f"{self.protocol}newgame":
            self.new_game(rest)
        elif self.ucci and line == "setoption newgame":
            self.new_game([])
        elif self.ucci and word == "banmoves":
            self.banned = rest
        elif word == "gameover":
            self.interrupt()
        elif word in ("setoption", "position", "go"):
            getattr(self, f"on_{word}")(rest)
        elif self.greeted or self.manner.name != "Tiltak":
            self.trip("unknown command" if word else "blank line")

    def survives_unknown_command(self):
        """It may die or freeze in one, or soon after."""
        fault, ms = self.rng.choice(["crash", "hang", "kill"]), self.rng.choice([0, 0, 1, 400])
        if self.rng.random() < self.fault_rate and self.may_fail:
            self.world.unknown_faults += 1
            if not ms:
                self.strike(fault)
            else:
                self.later(ms, lambda: self.may_fail and self.strike(fault))
        return self.running

    def shown(self):
        return f"{self.position.text() if self.position else 'start'}{' flipped' * self.is_flipped}"

    def greet(self):
        self.greeted = True
        lines = [f"id name {self.manner.name}"]
        for name, (default, values) in self.manner.options.items():
            span = f"min {min(values)} max {max(values)}"
            kind = (
                f"spin default {default} {span}"
                if len(values) != 2
                else f"combo default {default} var {values[0]} var {values[1]}"
            )
            declared = f"option {name} type {kind}" if self.ucci else f"option name {name} type {kind}"
            lines.append(f"option {name} range {span}" if self.tinue else declared)
        lines += ["option usemillisec type check default true"] * self.ucci
        self.say(*lines, "ready" if self.tinue else f"{self.protocol}ok")

    def new_game(self, words):
        if words[:1] == ["size"]:
            if self.trip("sized new game"):
                return
            words = words[1:]
        size = int(words[0]) if words else 0
        if words and size not in self.manner.sizes:
            self.trip("other size")
            size = self.manner.sizes[-1]
        if self.size and self.manner.fixed_by_first_game:
            size = self.size
        self.size, self.moves = size, None
        self.load()

    def on_setoption(self, words):
        name, value = words[0 if self.tinue or self.ucci else 1], words[-1]
        if name in {"usi": ("USI_Hash", "USI_Ponder"), "ucci": ("usemillisec",)}.get(self.protocol, ()):
            return
        if name not in self.values:
            self.trip("unknown option")
            self.unlisted[name] = value  # it obeys more than it lists, as Lc0 does
        elif not value.lstrip("-").isdigit() or int(value) not in self.manner.options[name][1]:
            self.trip("bad value")
        elif not (self.size and self.manner.fixed_by_first_game):
            self.values[name] = int(value)
            self.load()

    def on_position(self, words):
        self.position, self.banned, self.is_flipped = None, [], False
        if self.tinue:
            start = " ".join(words[1:4]).strip('"]') if words[0] == "[TPS" else None
            self.size, moves = (start.count("/") + 1, words[4:]) if start else (int(words[0]), words[1:])
        else:
            split = words.index("moves") if "moves" in words else len(words)
            start, moves = " ".join(words[1:split]), words[split + 1 :]
            things = {
                "no new game": self.size is None and self.protocol == "tei",
                "tps": start,
                "bare startpos": split == len(words) and not start,
                "jump": self.moves is not None and moves[: len(self.moves)] != self.moves,
            }
            if any(self.trip(thing) for thing, applies in things.items() if applies):
                return
        board = (self.size or self.manner.sizes[-1], self.values.get("HalfKomi", 0))
        others = {"chess": "sei-bridge.chess/1", "shogi": "sei-bridge.shogi/1", "xiangqi": XIANGQI}
        rules = self.game.board(*board) if self.game.name == "tak" else rules_named(others[self.game.name])
        position, self.moves = rules.start, moves
        try:
            position = rules.read_text(start) if start else position
            for move in moves:
                if any(
                    self.trip(thing) for thing, sign in (("flat prefix", "F"), ("mark", "'")) if sign in move
                ):
                    return
                position = position.play(move)
        except Refusal as error:
            if self.trip("unreadable move" if "no PTN move" in str(error) else "illegal move"):
                return
        self.position = position

    def on_go(self, words):
        split = words.index("searchmoves") if "searchmoves" in words else len(words)
        roots, words = words[split + 1 :], words[:split]
        fields = {word: int(value) for word, value in pairwise(words) if value.isdigit()}
        if any(word.isalpha() and word not in GO_WORDS for word in words):
            self.trip("unknown word")
        if "perft" in words:
            if self.survives_unknown_command():
                self.say(*self.rng.choice([["Nodes searched: 20", ""], ["info depth 1 nodes 20"]]))
            return
        self.is_own_search = OWN_SEARCH in words
        if self.is_own_search:
            self.think(self.position, fields[OWN_SEARCH])
            if self.fault == "garble":  # with text as its first line, it would be taken for `go perft`
                self.progress(1)
            return
        if self.banned:
            roots = [move for move in self.position.legal().values() if move not in self.banned]
        if not self.position:
            if self.trip("no new game" if self.size is None else "no position"):
                return
            self.on_position(["startpos", "moves"])
        clocks = {"usi": "btime wtime binc", "ucci": "time time increment", "tinue": "time1 time2 inc1"}
        names = clocks.get(self.protocol, "wtime btime winc").split()
        left = fields.get(names[not self.position.first])
        things = [word for word in ("depth", "nodes", "movestogo", "infinite") if word in words]
        things = things if self.manner.name != "Tiltak" else [word for word in things if word == words[0]]
        things += ["finished"] * bool(self.position.ending) + ["bare go"] * (not words)
        things += ["zero clock"] * (0 in (fields.get("movetime"), left) and not fields.get("byoyomi"))
        if max(fields.values(), default=0) >= 2**31 or any(self.trip(thing) for thing in things):
            return
        if "movetime" in fields or "byoyomi" in fields:
            kind, ms = "movetime", fields.get("movetime") or fields.get("byoyomi", 0) * 0.9
            ms += self.rng.random() * self.manner.overrun_ms
        elif left is not None:
            kind, ms = "clock", left / 5 + fields.get(names[2], 0) / 2
        elif "depth" in fields or "nodes" in fields:
            kind, ms = "nodes" if "nodes" in fields else "depth", self.rng.random() * 200
        else:
            kind, ms = "infinite", inf
            if self.manner.ends_when_solved and self.rng.random() < 0.2:
                ms = 50
        if self.manner.name == "Unknown" and left and "byoyomi" not in fields:  # every limit counts
            ms = min(ms, left / 5 + fields.get(names[2], 0) / 2, left / 2)
        if self.manner.name != "Tiltak" and fields.keys() & {"depth", "nodes", "mate"}:
            ms = min(ms, self.rng.random() * 200)
        if any(self.manner.quirks.get(thing) == "endless" for thing in things):
            kind, ms = "endless", inf
        self.deaf = kind in self.manner.deaf_under
        self.after_hit_ms = ms
        self.think(self.position, inf if "ponder" in words else ms, roots)
        self.search.go, self.search.ponders = fields, "ponder" in words

    def info(self, depth, pv):
        moves = " ".join(after.move for after in pv)
        if self.is_own_search:
            return f"info depth {depth} string {OWN_SEARCH}"
        score = self.search.score if self.ucci else f"cp {self.search.score}"
        return f"info depth {depth} score {score} nodes {depth * 1000} pv {moves}"

    def answer(self, after):
        move = after.move if after else "z9"
        line = f"move {move} {self.search.score}" if self.tinue else f"bestmove {move}"
        return f"{line} {OWN_SEARCH}" if self.is_own_search else line

    def finish(self):
        super().finish()
        self.idle_from = self.world.now + self.manner.settle_ms
        queue, self.queue = self.queue, []
        self.read_again(queue)


class SeiEngine(Thinker):
    repeats_at_once = False

    def __init__(self, world, rules, fault_rate=0):
        super().__init__(world, fault_rate)
        self.rules, self.last_id, self.re, self.waiting = rules, -1, None, []
        self.values = {"Level": 3}

    def emit(self, re, **fields):
        self.say(json.dumps({"re": re, "ev": "done", **fields}))

    def read(self, line):
        request = json.loads(line)
        if request["id"] <= self.last_id:
            self.world.abuses.append("id")
        self.last_id = request["id"]
        if request["op"] == "ping":
            self.emit(request["id"])
        elif self.search:
            self.waiting.append(request)
            self.interrupt()
        else:
            self.process(request)

    def process(self, request):
        if request["op"] == "hello":
            option = {"type": "int", "default": 3, "min": 0, "max": 9}
            rules = {name: {} for name in self.rules}
            self.emit(
                request["id"],
                version=1,
                engine={"name": "X"},
                rules=rules,
                features={"roots": {}},
                options={"level": option},
            )
        elif request["op"] != "search":
            self.values = (
                {"Level": request["options"].get("level", 3)} if "options" in request else self.values
            )
            self.emit(request["id"])
        else:
            position = rules_named(request["rules"]).read_feen(
                parse_feen(request["position"]), **request.get("counters", {})
            )
            for move in request.get("moves", ()):
                position = position.play_pmn(move)
            if position.ending or request["rules"] not in self.rules:
                self.world.abuses.append("finished")
            limits, clock = request.get("limits", {}), request.get("clock")
            times = [
                limits.get("movetime", inf),
                self.rng.random() * 200 if limits.keys() - {"movetime"} else inf,
            ]
            times += [max(clock["own"]["deadline"] - clock.get("overhead", 0), 0) / 5] if clock else []
            self.re = request["id"]
            self.think(
                position, min(times), [position.play_pmn(root).move for root in request.get("roots", ())]
            )

    def info(self, depth, pv):
        variation = {"pv": [after.pmn for after in pv], "score": {"cp": self.search.score}}
        return json.dumps({"re": self.re, "ev": "info", "depth": depth, "variations": [variation]})

    def answer(self, after):
        return json.dumps({"re": self.re, "ev": "done", "best": after.pmn if after else "..."})

    def finish(self):
        super().finish()
        while self.waiting and not self.search:
            self.process(self.waiting.pop(0))
        if self.waiting:
            self.interrupt()


class Scripted:
    """Plays the engine's part on a `Rig` that is not attentive, a millisecond at a time."""

    def __init__(self, rig):
        self.rig, self.process = rig, None

    def run(self, ms, until=lambda: False):
        rig = self.rig
        end = rig.now + ms
        while rig.now < end and rig.session.status is None and not until():
            if self.process is not rig.processes[-1]:
                self.process, self.lines_read, self.move_at = (
                    rig.processes[-1],
                    rig.processes[-1].answered,
                    inf,
                )
                self.start()
            while self.lines_read < len(self.process.lines) and not self.process.ended:
                self.lines_read += 1
                self.read(*self.process.lines[self.lines_read - 1].split())
            if rig.now >= self.move_at and not self.process.ended:
                self.move_at = inf
                self.move()
            self.tick()
            rig.busy = self.move_at < inf
            rig.wait(1)

    def start(self):
        """A new process has begun."""

    def tick(self):
        """A millisecond has passed."""


class TinueExample(Scripted):
    """The example of TINUE's specification, except that it can be given a move to play.

    Its lines wait in a queue, which goes into a buffer ten times a second. That buffer is written only when
    it has read a command. It says `ready` after every command, and of `go` it reads only `movetime`.
    """

    def __init__(self, rig, answer="x", phase=0, has_ping=True):
        super().__init__(rig)
        self.answer, self.phase, self.has_ping = answer, phase, has_ping

    def start(self):
        self.queue, self.buffer = [], []

    def read(self, word, *rest):
        now = self.rig.now
        if word == "go":
            self.move_at = now + (int(rest[rest.index("movetime") + 1]) if "movetime" in rest else 10_000)
        elif word == "stop" and self.move_at < inf:
            self.move_at = now
        replies = {
            "tinue": ["id name Minimally Compliant Engine Example", "id ver 0.1"],
            "ping": ["pong" if self.has_ping else "ready"],
            "isready": ["ready"],
        }
        self.queue += [*replies.get(word, []), "ready"]
        written, self.buffer = self.buffer, []
        if written:
            self.rig.engine(*written)

    def move(self):
        self.queue += ["info Wait ... I don't know how to play tak.", f"move {self.answer}"]

    def tick(self):
        if int(self.rig.now) % 100 == self.phase:
            self.buffer, self.queue = self.buffer + self.queue, []


class LeagueEngine(Scripted):
    """Knows only what UCCI requires: `ucci`, `position fen`, `banmoves`, `go time` and `quit`."""

    def start(self):
        self.position = None

    def read(self, word, *rest):
        if word == "ucci":
            self.rig.engine("id name League", "ucciok")
        elif word == "position" and rest[0] == "fen":
            fen, _, moves = " ".join(rest[1:]).partition(" moves ")
            self.position = rules_named(XIANGQI).read_text(fen)
            for move in moves.split():
                self.position = self.position.play(move)
        elif word == "go" and rest[0] == "time" and self.position:
            self.move_at = self.rig.now + 200

    def move(self):
        self.rig.engine(f"bestmove {self.position.any_move()}")
