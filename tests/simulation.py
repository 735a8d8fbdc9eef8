"""Seeded random hosts against faulty and sound engines. SEI's rules and our promises are the invariants.

A long run: python -m tests.simulation 100000
"""

import atexit
import json
import random
import sys
import tempfile
from collections import Counter
from dataclasses import dataclass, field
from functools import cache
from itertools import takewhile
from math import inf
from multiprocessing import Pool
from pathlib import Path

from bridge.games import game_named, rules_named
from bridge.session import Session
from bridge.settings.adapter import Adapter
from tests.fakes.engines import GAMES, OWN_SEARCH, REAL, LegacyEngine, Manner, SeiEngine
from tests.fakes.world import World
from tests.support import CHESS, SANKI, SHOGI, XIANGQI, tak_identifiers
from tests.support.rig import Quiet

TAK = game_named("tak")
PLAYED = {
    "chess": [SANKI, CHESS],
    "shogi": [SHOGI],
    "xiangqi": [XIANGQI],
    "tak": tak_identifiers([(5, 0), (6, 0)]),
}
PAIRS = [
    (host, engine, game)
    for game in PLAYED
    for own in [["sei", *(d for d in GAMES if GAMES[d] == game)]]
    for host in own
    for engine in own
]
PAIRS += [pair for pair in PAIRS if pair[0] == pair[1] and pair[0] not in ("sei", "tei")]  # the most used
VARIANT_OPTIONS = {"uci": "UCI_Variant", "usi": "USI_Variant", "ucci": "UCI_Variant"}
FOREVER = 400_000  # longer than any search that has an end
EPSILON = 1e-6
PONDERING = ("uci", "usi", "ucci")
SHAPES = {
    "depth cap": {"cap": {"depth": 2}},
    "nodes cap": {"cap": {"nodes": 1500}},
    "time cap": {"cap": {"movetime_ms": 150}},
    "odds": {"time_odds": 0.25},
    "book": {},
}
OPENINGS = {"chess": "e2e4 e7e5", "shogi": "7g7f 3c3d", "xiangqi": "h2e2 h9g7", "tak": "a1 b2"}


@cache
def adapter_for(engine, careful, shape=None, game=None):
    """A `careful` one has a profile, where the other is unknown."""
    profile = {"hears_stop": "always", "roots": True, "limits": ["depth", "nodes", "togo", "infinite"]}
    settings = (profile if careful else {}) | SHAPES.get(shape, {})
    if shape == "book":
        book = Path(folder().name, f"{game}.txt")
        book.write_text(OPENINGS[game])
        settings["book"] = {"file": str(book), "always": True}
    return Adapter(None, {"engine": engine, "command": ["engine"], **settings})


@cache
def folder():
    made = tempfile.TemporaryDirectory()
    atexit.register(made.cleanup)
    return made


@dataclass
class Asked:
    op: str
    at: float
    position: object = None
    bound: float = inf  # from receipt
    infinite: bool = False
    roots: list = field(default_factory=list)
    level: int = 3
    unlisted: str | None = None  # the value of an option that the engine obeys and does not list
    refused: bool = False
    unchecked: bool = False
    go: dict | None = None  # the numbers in a legacy host's `go`
    ponders: bool = False  # until its `ponderhit`
    overtaken: bool = False  # by the host's next search
    stopped_at: float = inf
    hit_at: float = 0
    infos: list = field(default_factory=list)


class Host:
    """Asks at random, and checks each line at the moment that it is written."""

    backlog = 0
    hard_stop = False
    unrefused = ()
    has_hidden_deadline = False  # which a sound engine, told only its bank, will think past

    def __init__(self, world, identifiers, hostile):
        self.world, self.rng, self.identifiers = world, world.rng, identifiers
        self.hostile = hostile  # whether it asks for what the engine may not play
        self.pending, self.free_at, self.fatal, self.level = [], 0, None, 3
        self.counts, self.closed = Counter(), False
        self.new_game()

    def new_game(self):
        self.rules = rules_named(self.rng.choice(self.identifiers))
        self.game = [self.rules.start]

    def move_on(self):
        rng = self.rng
        if rng.random() < 0.1:
            self.new_game()
        elif rng.random() < 0.15:
            del self.game[rng.randrange(1, len(self.game) + 1) :]
        elif rng.random() < 0.05 and not self.game[-1].ending:
            self.game = [self.rules.shared(self.rules.read_text(self.game[-1].text()))]
        for _ in range(rng.choice([0, 1, 2, 2, 2, 30 if self.rules.size < 5 else 5])):
            if not self.game[-1].ending:
                self.game.append(self.game[-1].play(rng.choice(list(self.game[-1].legal().values()))))

    def send(self, *lines):
        self.world.session.host_data(self.world.now, "".join(f"{line}\n" for line in lines).encode())

    def write(self, data):
        for line in data.decode().split("\n")[:-1]:
            assert not self.fatal, "a line after the fatal error"
            self.read(line)

    def plain(self, kind, ply=3):
        """One ordinary search, to its end. Gives the engine's last part in it."""
        world, self.last, self.fell_back = self.world, None, False
        while self.game[-1].ending or self.game[-1].ply != ply or self.rules.id == SANKI:
            self.new_game()
            for _ in range(ply - 1):
                self.game.append(self.game[-1].play(self.game[-1].any_move()))
        self.ask_plainly(kind)
        world.run(world.now + FOREVER, lambda: not self.pending)
        world.run(world.now + 500)
        return self.last

    def interrupt(self):
        for asked in self.pending:
            asked.stopped_at = min(asked.stopped_at, self.world.now)

    def timed(self):
        """The requests that must end with no further word, whatever the engine does."""
        ending = takewhile(lambda a: a.op != "search" or min(a.bound, a.stopped_at) < inf, self.pending)
        return [asked for asked in ending if asked.bound < inf or asked.op != "search"]

    def ended(self, asked, best, fallback, pvs):
        """A search's result. `pvs` holds each variation's moves and `cp`."""
        world = self.world
        self.counts["fallbacks" if fallback else "answers"] += 1
        turn = max(asked.at, self.free_at)  # a request cannot be answered before those ahead of it
        bound = asked.bound if asked.bound > 4 else 20  # a flag that has fallen leaves the engine a moment
        assert world.now <= max(asked.at + bound, turn) + EPSILON, "promise 3: past the deadline"
        assert world.now <= self.stopped_by(asked.stopped_at, turn) + EPSILON, "promise 3: slow to stop"
        assert (best is None) == bool(asked.position.ending), "promise 2: a move if and only if there is one"
        if best is None:
            return
        assert not asked.infinite or asked.stopped_at < inf, "an infinite search ended by itself"
        assert not asked.roots or best.pmn in asked.roots, "promise 2: outside roots"
        own = self.own_searches(asked)
        is_in_book = world.shape == "book" and asked.position.ply < 3 and not (asked.infinite or fallback)
        if is_in_book and best.pmn not in [search.move.pmn for search in own]:
            self.counts["book moves"] += 1
            return
        assert fallback or best.pmn in [search.move.pmn for search in own], (
            "promise 4: not this search's move"
        )
        assert not pvs or pvs[0][0][0].pmn == best.pmn, "promise 2: the move does not head the variation"
        self.check_scores(asked, pvs)
        if fallback and not world.faults:
            assert self.may_be_answered_for(asked, turn), "harm: a sound engine was answered for"
        is_plain = not (world.faults or self.hostile) and world.shape in (None, "book")
        if asked.go and own and own[-1].go is not None and is_plain:
            self.check_go(asked, own[-1])
        self.last, self.fell_back = own and own[-1], fallback

    def may_be_answered_for(self, asked, turn):
        """Only a hard deadline excuses a fallback, and only if it is near or the engine takes its time."""
        world = self.world
        if asked.stopped_at <= world.now and (self.hard_stop or asked.overtaken or self.closed):
            return True
        if world.temper in ("slow", "deaf"):
            return world.now >= asked.at + 0.75 * asked.bound - EPSILON
        return asked.bound - (max(turn, asked.hit_at) - asked.at) <= 3000

    def check_go(self, asked, search):
        """Unless it has missed a flag, the engine gets the host's numbers, less the time that has passed."""
        if (
            self.world.engine != self.dialect
            or self.world.temper in ("slow", "deaf")
            or self.counts["fallbacks"]
        ):
            return
        for name, value in asked.go.items():
            spent = search.began - asked.at if "time" in name and name != "movetime" else 0
            assert value - spent <= search.go[name] <= max(value, 1), f"harm: {name} was changed"

    def own_searches(self, asked):
        own = [
            search
            for search in self.world.searches
            if search.began >= asked.at and search.position.text() == asked.position.text()
        ]
        if asked.hit_at:  # a search that begins only at its hit has the options that came before that
            return own
        return [
            search
            for search in own
            if search.options.get("Level", asked.level) == asked.level
            and search.options.get("Temperature") == asked.unlisted
            and search.position.rules.fields() == asked.position.rules.fields()
        ]

    def check_scores(self, asked, pvs):
        scores = [search.score for search in self.own_searches(asked)]
        assert all(cp in scores for _, cp in pvs), "promises 2 and 4: a score that is not this search's"


def follow(position, moves, play):
    return [position := getattr(position, play)(move) for move in moves]


class SeiHost(Host):
    hard_stop = True

    def __init__(self, *arguments):
        super().__init__(*arguments)
        self.id, self.by_id, self.hello = 0, {}, None

    def stopped_by(self, stopped_at, turn):
        return max(stopped_at + (1000 if self.closed else 50), turn)

    def request(self, asked, **fields):
        self.id += self.rng.choice([1, 1, 7])
        self.by_id[self.id] = asked
        if asked.op != "ping":
            self.interrupt()
            self.pending.append(asked)
        self.send(json.dumps({"id": self.id, "op": asked.op, **fields}))
        assert asked.op != "ping" or self.id not in self.by_id, "rule 3: ping must be answered at its receipt"

    def open(self):
        self.request(Asked("hello", 0), versions=[1])

    def act(self):
        rng, now = self.rng, self.world.now
        op = rng.choice(["search"] * 6 + ["ping", "cancel", "cancel", "configure", "dance"])
        if op == "search" and self.hello:
            self.search()
        elif op == "configure" and self.hello:
            options = {
                name: option.get("values", [option.get("min", 0) + 1, option.get("max")])[-1]
                for name, option in self.hello["options"].items()
                if rng.random() < 0.5
            }
            self.level = options.get("level", 3)
            self.request(Asked(op, now), options=options)
        elif op in ("ping", "cancel", "dance"):
            self.request(Asked(op, now, refused=op == "dance"))

    def stop(self):
        self.request(Asked("cancel", self.world.now))

    def ask_plainly(self, kind):
        asked, fields = self.of_the_game()
        asked.bound = {"clock": 8000, "movetime": 1000}.get(kind, inf)
        if kind == "clock":
            self.request(asked, **fields, clock={"own": {"deadline": 8000, "remaining": 8000}})
        else:
            self.request(asked, **fields, limits={kind: 1000 if kind == "movetime" else 2})

    def of_the_game(self):
        start, tip = self.game[0], self.game[-1]
        asked = Asked("search", self.world.now, tip, level=self.level)
        asked.refused = self.rules.id not in self.hello["rules"] or (
            start is not self.rules.start and "cataklysm" in self.hello["engine"]["name"]
        )
        fields = {
            "rules": self.rules.id,
            "position": start.feen(),
            "moves": [after.pmn for after in self.game[1:]],
        }
        return asked, fields | {"counters": {"halfmove": start.halfmove, "ply": start.ply}}

    def search(self):
        rng = self.rng
        self.move_on()
        tip, (asked, fields) = self.game[-1], self.of_the_game()
        fields["fresh"] = rng.random() < 0.15
        limits = {
            name: rng.choice(values)
            for name, values in {
                "depth": [1, 3],
                "nodes": [1, 2000],
                "movetime": [0, 40, 300, 5000],
                "mate": [3],
            }.items()
            if rng.random() < 0.2
        }
        if limits:
            fields["limits"], asked.bound = limits, max(limits.get("movetime", inf), 30)
        if rng.random() < 0.5:
            left, inc, overhead = (
                rng.choice([0, 90, 700, 8000, 2**40]),
                rng.choice([0, 100, 5000]),
                rng.choice([0, 50]),
            )
            own = {"deadline": min(left + rng.choice([0, inc]), 20_000), "remaining": left, "inc": inc}
            own |= rng.choice(
                [
                    {},
                    {},
                    {"togo": rng.choice([1, 9]), "time": left},
                    {"next": [{"time": 0, "inc": 400, "moves": 1}]},
                ]
            )
            self.has_hidden_deadline |= own["deadline"] < left
            fields["clock"] = {"own": own, "overhead": overhead}
            asked.bound = min(asked.bound, own["deadline"] - overhead)
        asked.infinite = not limits and "clock" not in fields
        features = self.hello["features"]
        if "roots" in features and not tip.ending and rng.random() < 0.3:
            fields["roots"] = asked.roots = list(tip.legal())[-3:]
        if "lines" in features and rng.random() < 0.2:
            fields["lines"] = 2
        self.request(asked, **fields)

    def read(self, line):
        event = json.loads(line)
        if "re" not in event:
            assert (event["ev"], event["code"]) == ("error", "internal")
            self.fatal = event["message"]
            return
        asked = self.by_id.get(event["re"])
        assert asked, "rules 4 and 6: an event for a request that is not pending"
        assert asked.op == "ping" or asked is self.pending[0], "rules 2 and 5: out of order"
        pvs = [
            (follow(asked.position, v["pv"], "play_pmn"), v["score"]["cp"])
            for v in event.get("variations", ())
        ]
        if event["ev"] == "info":
            assert len(asked.infos) < 2 or self.world.now - asked.infos[-1] >= 100 - EPSILON, (
                "too many info events"
            )
            self.check_scores(asked, pvs if asked.infos else [])
            asked.infos.append(self.world.now)
            return
        del self.by_id[event["re"]]
        assert (event["ev"] == "error") == asked.refused, "rule 7: refused if and only if it should be"
        if asked.op == "hello":
            self.hello = event
        elif asked.op == "search" and not asked.refused:
            best = event["best"] and asked.position.play_pmn(event["best"])
            self.ended(asked, best, "x_seibridge_fallback" in event, pvs)
        if asked.op != "ping":
            self.pending.pop(0)
            self.free_at = self.world.now


class LegacyHost(Host):
    """It also says what no table knows. That `passes` to an engine of its dialect, or else is refused."""

    def __init__(self, dialect, *arguments):
        super().__init__(*arguments)
        self.dialect, self.tinue = dialect, dialect == "tinue"
        self.passes = dialect == self.world.engine != "tei"
        self.marked, self.board, self.syncs, self.hello, self.errors = False, None, 0, False, []
        self.unlisted, self.is_in_variant = None, False
        self.has_own_search = False  # a `go` that only the engine can read, since the last `stop`
        self.unrefused = []  # the names of unknown things, for which an error is owed
        self.shown = {}  # what each query must show, until it has

    def stopped_by(self, stopped_at, turn):
        """A living engine is waited for up to `ready_ms`, to load and to stop, and again after each fault."""
        return max(stopped_at, turn) + 62_500 * max(2, len(self.world.faults))

    follows_own_go = False  # a `go` can end only the search just before it

    def timed(self):
        """An `isready` holds up what follows, and may itself wait for a search that has no deadline."""
        return [] if self.syncs and self.has_own_search and "spin" in self.world.faults else super().timed()

    def interrupt(self):
        super().interrupt()
        self.has_own_search = False

    def open(self):
        self.send(self.dialect)

    def act(self):
        rng = self.rng
        action = rng.choice(
            ["go"] * 6 + ["stop", "stop", "isready", "setoption", "command", "unlisted", "show"]
        )
        if not self.hello:
            return
        if self.is_pondering and rng.random() < 0.5:
            self.ponderhit()
        elif action == "go":
            self.go()
        elif action == "stop":
            self.stop()
        elif action == "setoption":
            self.level = rng.randrange(10)
            self.send(self.option("level" if self.tinue else "Level", self.level))
        elif action == "isready" and not self.tinue:
            self.syncs += 1
            self.send("isready")
        elif action == "show":
            self.show()
        elif action == "unlisted":
            value = str(rng.randrange(1000))
            self.unlisted = value if self.passes else None
            self.send(self.unknown("option", self.option("Temperature", value), "Temperature"))
        else:
            word = rng.choice(["nonesuch", "bench"])
            is_ambiguous = self.dialect == "usi" and self.pending  # as in `go`
            self.send("", self.unknown_command("nonesuch" if is_ambiguous else word))

    def stop(self):
        self.interrupt()
        self.send("stop")

    def show(self):
        """Give a position, perhaps change it by a command, and ask what the engine has, now and later."""
        rng, world = self.rng, self.world
        if not self.passes or self.pending or self.syncs or self.has_own_search or self.rules.id == SANKI:
            return
        if self.game[-1].ending or self.dialect not in ("uci", "usi"):
            return
        flips = rng.random() < 0.4
        self.send(*self.position_lines(may_vary=False), *[self.unknown_command("flip") for _ in range(flips)])
        for _ in range(2):
            if world.session.status is None:
                self.shown[number := str(len(self.shown))] = self.game[-1].text() + " flipped" * flips
                world.passed[f"d {number}"] += 1
                self.send(f"d {number}")
                world.run(world.now + FOREVER, lambda number=number: not self.shown[number])
                assert self.fatal or not self.shown[number] or self.may_wait, "left waiting for a query"
                world.run(world.now + 1000)

    @property
    def may_wait(self):
        """As without the bridge. A USI engine cannot be probed, and one that spins is alive."""
        return "spin" in self.world.faults or (self.dialect == "usi" and "hang" in self.world.faults)

    @property
    def is_pondering(self):
        """The clock begins when the bridge gets to `ponderhit`, so it hits only a search under way."""
        only = self.pending[0] if len(self.pending) == 1 and not self.syncs else None
        return bool(only and only.ponders and only.stopped_at == inf)

    def ponderhit(self):
        (asked,) = self.pending
        left = next(iter(asked.go.values()))
        asked.ponders = asked.infinite = False
        asked.bound, asked.go = inf if asked.unchecked else self.world.now - asked.at + left, None
        asked.hit_at = self.world.now
        self.counts["ponder hits"] += 1
        self.send("ponderhit")

    def clock(self, left):
        clocks = {"tinue": f"time1 {left} time2 {left} inc1 9", "ucci": f"time {left} increment 0"}
        return clocks.get(self.dialect, f"wtime {left} btime {left}")

    def ask_plainly(self, kind):
        words = {"clock": self.clock(8000), "depth": "depth 2", "movetime": "movetime 1000"}
        words["ponder"] = f"ponder {words['clock']}"
        asked = Asked("search", self.world.now, self.game[-1], level=self.level, unlisted=self.unlisted)
        asked.bound, asked.go = 8000 if kind == "clock" else inf, {"time": 8000} if kind == "ponder" else None
        self.pending.append(asked)
        self.send(*self.position_lines(may_vary=False), f"go {words[kind]}")
        if kind == "ponder":
            self.world.run(self.world.now + 500)
            self.ponderhit()

    def option(self, name, value):
        is_short = self.dialect in ("tinue", "ucci")
        return f"setoption {name} {value}" if is_short else f"setoption name {name} value {value}"

    def unknown(self, kind, line, name):
        self.counts[f"unknown {kind} {'passed' if self.passes else 'refused'}"] += 1
        if self.passes:
            self.world.passed[line] += 1
        elif not (self.hostile and kind == "word"):  # that `go` may be refused for its position first
            self.unrefused.append(name)
        return line

    def unknown_command(self, word):
        return self.unknown("command", f"{word} {self.rng.randrange(1000)}", word)

    def variant_lines(self, may_vary):
        """Now and then a variant that no plug-in knows, for one position."""
        was_in_variant, name = self.is_in_variant, VARIANT_OPTIONS.get(self.dialect)
        self.is_in_variant = may_vary and bool(name) and self.rng.random() < 0.08 and not self.game[-1].ending
        if not (self.is_in_variant or was_in_variant):
            return []
        line = self.option(name, "fairyland" if self.is_in_variant else GAMES[self.dialect])
        self.world.passed[line] += self.passes
        self.counts[f"unknown variant {'passed' if self.passes else 'refused'}"] += self.is_in_variant
        self.unrefused += ["fairyland"] * (self.is_in_variant and not self.passes)
        return [line]

    def position_lines(self, may_vary=True):
        start, moves = self.game[0], " ".join(after.move for after in self.game[1:])
        lines, given = self.variant_lines(may_vary), start is not self.rules.start
        if self.tinue:
            komi = f"setoption halfkomi {self.rules.halfkomi}"
            self.world.passed[komi] += self.passes
            board = f"[TPS {json.dumps(start.text())}]" if given else self.rules.size
            return [komi, f"position {board} {moves}"]
        if self.board != self.rules or self.rng.random() < 0.1:
            if self.dialect == "tei":
                lines += [self.option("HalfKomi", self.rules.halfkomi), f"teinewgame {self.rules.size}"]
            else:
                lines.append("setoption newgame" if self.dialect == "ucci" else f"{self.dialect}newgame ")
        self.board = self.rules
        word = {"usi": "sfen", "tei": "tps"}.get(self.dialect, "fen")
        return [*lines, f"position {f'{word} {start.text()}' if given else 'startpos'} moves {moves}"]

    def go(self):
        rng = self.rng
        self.move_on()
        if self.rules.id == SANKI:
            return self.new_game()
        lines, tip = self.position_lines(), self.game[-1]
        if not self.pending and rng.random() < 0.4:  # `go` comes later, or the host only looks at a position
            self.send(*lines)
            self.world.run(self.world.now + rng.choice([0, 1, 50]))
            if self.world.session.status is not None or rng.random() < 0.3:
                return
            lines = []
        left, time = rng.choice([-5, 0, 90, 700, 8000]), rng.choice([0, 40, 300, 5000])
        timed = "nodes 2000" if self.dialect == "ucci" else f"movetime {time}"
        go, bound = rng.choice(
            [
                (self.clock(left), left),
                *((limit, inf) for limit in (timed, "depth 2", "infinite")),
            ]
        )
        asked = Asked("search", self.world.now, tip, bound, go == "infinite", level=self.level)
        asked.unlisted, asked.refused = self.unlisted, self.is_in_variant and not self.passes
        asked.unchecked = self.is_in_variant and self.passes
        if not tip.ending and rng.random() < 0.08:
            # USI's `isready` would undo such a command, so nothing tells a `bench`'s moves from the search's.
            word = "nonesuch" if self.dialect == "usi" else rng.choice(["nonesuch", "bench"])
            lines.append(self.unknown_command(word))
            asked.unchecked = self.passes
        words = go.split()
        asked.go = dict(zip(words[::2], map(int, words[1::2]), strict=False))
        is_ignored = self.tinue and not self.passes  # such a word leaves an ordinary search
        if self.dialect in PONDERING and 90 < bound < inf and not tip.ending and rng.random() < 0.6:
            go, asked.ponders, asked.infinite = f"ponder {go}", True, True
        elif not (tip.ending or asked.refused or is_ignored) and rng.random() < 0.08:
            # Only its CPU time tells a silent search from a `go` that has ended with no move.
            may_search = not (self.passes and self.world.temper == "remote") and rng.random() < 0.6
            go = f"{OWN_SEARCH} {rng.choice([1, 200, 3000])}" if may_search else "perft 1"
            self.has_own_search |= may_search and self.passes
            self.unknown("word", f"go {go}", go.split()[0])
            asked = Asked("search", self.world.now, tip, refused=True)
        self.overtake(has_clocks=asked.bound not in (0, inf) or (self.tinue and asked.bound == 0))
        if asked.unchecked or asked.refused or asked.ponders:
            asked.bound = inf
        self.follows_own_go = asked.refused and self.passes
        if not self.follows_own_go:  # the engine's own `go` is owed no answer
            self.pending.append(asked)
        self.send(*lines, f"go {go}")

    def overtake(self, has_clocks):
        """A `go` ends the search before it, unless that has an end of its own and the `go` can wait."""
        for earlier in self.pending:
            earlier.overtaken = True
        if self.pending and ((has_clocks and not self.follows_own_go) or self.pending[-1].infinite):
            self.pending[-1].stopped_at = min(self.pending[-1].stopped_at, self.world.now)

    def is_the_engines(self, line):
        return self.passes and any(line in process.said for process in self.world.processes)

    def read(self, line):
        word, *rest = line.split() or [""]
        if line in ("ready", f"{self.dialect}ok"):
            self.hello = True
        elif line == "readyok":
            self.syncs -= 1
            self.free_at = self.world.now
        elif word == "Shown":
            number, _, board = line.removeprefix("Shown ").partition(": ")
            assert board == self.shown[number], "a query was answered for another position"
            self.shown[number] = None
            self.counts["queries"] += 1
        elif "error" in line:
            self.read_error(line)
        elif "fallback" in line:
            self.marked = True
        elif rest[-1:] == [OWN_SEARCH]:
            assert self.is_the_engines(line), "harm: a line that the engine never said"
        elif word in ("bestmove", "move", "nobestmove"):
            self.read_move(line, None if not rest or rest[0] in ("(none)", "--", "x", "resign") else rest[0])
        elif (
            word == "info" and "pv" in rest and "score" in rest and self.world.engine != "tinue"
        ):  # free text
            asked = self.pending[0]
            cp = rest[rest.index("score") + (1 if self.dialect in ("tinue", "ucci") else 2)]
            if not self.is_the_engines(line):  # whose variation is its own affair
                follow(asked.position, rest[rest.index("pv") + 1 :], "play")
            self.check_scores(asked, [([], int(cp))])
        elif word not in ("info", "id", "option", "size", "bye"):
            assert self.is_the_engines(line), "harm: a line that the engine never said"

    def read_error(self, line):
        self.errors.append(line)
        self.fatal = line if "the engine `" in line else None
        if name := next((name for name in self.unrefused if name in line), None):
            self.unrefused.remove(name)

    def read_move(self, line, move):
        assert self.pending, "promise 4: a move that nobody asked for"
        asked = self.pending.pop(0)
        is_not_played = any("does not play" in error or "only from" in error for error in self.errors)
        if asked.refused:
            assert not move, "an unknown word or variant was turned into another search"
        elif asked.ponders:  # it was missed, and nobody plays this move
            assert asked.stopped_at < inf, "a pondering search ended by itself"
            self.counts["ponder misses"] += 1
        elif asked.unchecked:
            self.ended_unchecked(asked, line, move)
        elif move or not (self.hostile and is_not_played):
            self.ended(asked, move and asked.position.play(move), self.marked, [])
        self.marked, self.free_at = False, self.world.now

    def ended_unchecked(self, asked, line, move):
        self.counts["unchecked"] += 1
        assert not self.marked, "a fallback was invented for an unchecked search"
        if move:
            assert self.is_the_engines(line), "harm: a line that the engine never said"
            own = [search.move.move for search in self.own_searches(asked)]
            assert move in own or (own and move == "z9"), "promise 4: not this search's move"
        else:
            assert self.world.faults or self.closed, "harm: a sound engine was answered for"


def check_recovery(world, host, log):
    """A few clean searches after a passing fault, the engine is treated as if there had been none."""
    world.most_faults = 0
    host.stop()
    world.run(world.now + FOREVER, lambda: not host.pending and not getattr(host, "syncs", 0))
    world.run(world.now + 130_000 * bool({"spin", "deaf", "hang"} & {*world.faults}))
    if world.session.status is None:
        host.plain("depth", ply=4)  # the next is a new game, and a clock that seemed ignored costs only one
    has_movetime = getattr(host, "dialect", None) != "ucci"
    for kind in ("clock", *["movetime" if has_movetime else "clock"] * 2):
        if world.session.status is None:
            host.plain(kind)
    lessons = [
        fields for _, fields in log.records if "adapter" in fields and "stop_ms" not in fields["adapter"]
    ]
    assert len(world.faults) > 1 or host.has_hidden_deadline or not lessons, (
        f"harm: one incident was taken for evidence: {lessons}"
    )
    if lessons or world.session.status is not None:
        return
    if world.shape in (None, "book"):
        if has_movetime and world.engine != "ucci":
            search = host.plain("movetime")
            share = (search.ended - search.began) / (900 if "byoyomi" in (search.go or ()) else 1000)
            assert share > 0.9, "harm: less time after a fault"
        if world.engine != "sei":
            assert host.plain("depth").go.get("depth") == 2, "harm: no depth after a fault"
            assert 7900 < max(host.plain("clock").go.values()) <= 8000, "harm: no clock after a fault"
        if world.engine == getattr(host, "dialect", None) and world.engine in PONDERING:
            assert host.plain("ponder").ponders, "harm: no pondering after a fault"
    if world.shape != "time cap":  # whose `stop` comes first
        processes, world.next_fault = len(world.processes), "hang"
        host.plain("clock")
        assert len(world.processes) > processes, "harm: a hang is not noticed after a fault"
        assert not host.fell_back, "harm: a hang is not noticed in time after a fault"
    host.counts["recoveries"] += 1


def converse(seed, real=None):
    """One conversation; `real` names a TEI engine to imitate, without faults. Gives counts of events."""
    rng = random.Random(seed)
    world = World(rng)
    world.shape = None
    if real:
        protocol, engine = rng.choice(["sei", "sei", "tei", "tinue"]), "tei"
        identifiers = tak_identifiers([(size, half) for size in (3, 5, 6, 6, 8) for half in (0, 4, 4, 3)])
        adapter, start = adapter_for("tei", False), lambda: LegacyEngine(world, REAL[real])
    else:
        protocol, engine, game = rng.choice(PAIRS)
        identifiers, rate = PLAYED[game], rng.choice([0, 0, 0.1, 0.3, 0.6])
        world.shape = rng.choice(list(SHAPES)) if rng.random() < 0.3 else None
        world.most_faults = rng.choice([1, inf])
        adapter = adapter_for(engine, rng.random() < 0.5, world.shape, game)
        if not rate:
            world.temper = rng.choice([None, "slow", "deaf", "quiet", "remote" if engine != "usi" else None])

        def start():
            return (
                SeiEngine(world, identifiers, rate)
                if engine == "sei"
                else LegacyEngine(world, Manner(engine), rate)
            )

    world.engine = engine
    arguments = (world, identifiers, bool(real))
    host = SeiHost(*arguments) if protocol == "sei" else LegacyHost(protocol, *arguments)
    log = Quiet()
    world.session = session = Session(adapter, host, start, log, 0)
    host.open()
    for _ in range(rng.randrange(3, 14)):
        if rng.random() < 0.5:
            world.run(world.now + rng.choice([0, 1, 20, 200, 1500]))
        else:
            timed = host.timed()
            world.run(world.now + (FOREVER if timed else 4000), lambda: host.hello and not host.pending)
            assert host.fatal or not any(asked in host.pending for asked in timed), (
                "rule 4: a request without an end"
            )
        if session.status is None:
            host.act()

    if session.status is None and world.faults and host.hello and rng.random() < 0.5:
        check_recovery(world, host, log)
    if session.status is None and not host.hard_stop and not real and rate:
        host.stop()  # an engine that spins for ever owes nothing until then
    if session.status is None:
        world.run(
            world.now + FOREVER,
            lambda: (
                not any(a.op != "search" or a.stopped_at < inf for a in host.pending)
                and not getattr(host, "syncs", 0)
                and host.hello
            ),
        )
    if session.status is None:
        assert not getattr(host, "syncs", 0), "an isready without an answer"
        host.interrupt()
        host.closed = True
        session.host_closed(world.now)
        world.run(world.now + (2000 if host.hard_stop else FOREVER))
    session.close()
    assert session.status == bool(host.fatal), f"exit status {session.status}"
    assert host.fatal or not host.pending, "rule 4: a request without an end"
    assert world.faults or not host.fatal, f"promise 5: fatal with no cause: {host.fatal}"
    restarts = [event for event, _ in log.records if event.startswith("restarting")]
    overtaken = world.temper == "deaf" and all("abandoned" in event for event in restarts)
    assert world.faults or real or overtaken or not restarts, (
        f"harm: a sound engine was restarted: {restarts}"
    )
    assert host.fatal or not host.unrefused, f"not refused by name: {host.unrefused}"
    assert not world.abuses, f"promise 1: {world.abuses}"
    assert all(process.ended for process in world.processes), "promise 6: a process is left"
    assert not real or all(process.status in (None, 0) for process in world.processes), "the engine died"
    return (
        host.counts
        + Counter(world.faults)
        + Counter([f"sound and {world.temper}"] if world.temper else [])
        + Counter([world.shape] if world.shape else [])
        + Counter({"faults around unknown commands": world.unknown_faults})
        + Counter(fatal=int(bool(host.fatal)), processes=len(world.processes))
    )


def attempt(seed):
    try:
        return converse(seed)
    except Exception as error:
        print(f"seed {seed}: {error!r}", flush=True)
        return Counter(violations=1)


if __name__ == "__main__":
    with Pool() as pool:
        total = sum(pool.imap_unordered(attempt, range(int(sys.argv[1])), 200), Counter())
    print(f"{sys.argv[1]} conversations, {total['violations']} violations:", dict(sorted(total.items())))
    sys.exit(bool(total["violations"]))
