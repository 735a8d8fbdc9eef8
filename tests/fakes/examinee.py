"""An engine for `check` and `init` that lives in the test's own process, on a fake clock.

It keeps its dialect, except as its `Traits` say. It stands where the engine's process would.
"""

import re
from dataclasses import dataclass, field
from math import inf

import trio

from bridge.games import rules_named

RULES = {"uci": "sei-bridge.chess/1", "usi": "sei-bridge.shogi/1"}
CLOCKS = {"uci": ("wtime", "btime"), "tei": ("wtime", "btime"), "usi": ("btime", "wtime")}
CLOCKS["tinue"] = ("time1", "time2")
MAX_DEPTH = 60


@dataclass
class Traits:
    """Times are in seconds."""

    dialect: str = "uci"
    name: str = "Examinee"
    sizes: tuple = (3, 4, 5, 6, 7, 8)  # asked for another, it plays the first of these
    keeps_first_size: bool = False
    ignores: tuple = ()  # words of `go`
    thinks: float = inf  # when no limit is left
    deaf: str = "never"  # or "clocked", or "always"
    reads_clock: str = "own"  # or "other", or "first"
    needs_new_game: bool = False  # without one, it keeps a position that the next does not extend
    reports: bool = True
    score: str = "25"
    score_view: str = "mover"  # or "opponent", or "first"
    spends: float = 0.032  # of its clock on a move
    needs_increment: bool = False  # it reads its clock only if it is told one, even 0
    needs_ponder_on: bool = False
    idle_stop: str = ""  # the command that it takes a `stop` without a search for
    stays_stopped: bool = False  # after one `stop`, every search ends at once
    always_ready: bool = False  # it says `ready` after every command
    flushes: str = "always"  # or "at the next command", "at exit", or "all but moves"
    loads: float = 0  # before it reads its first command
    first_search_loads: float = 0
    depth_takes: float = 0.0005  # the first one; each further depth takes twice as long
    lag: float = 0  # between the end of a search and its move
    shows_cpu: bool = True  # false for an engine on another machine
    held_up: bool = False  # whether it spends its `lag` waiting for a processor
    # Each is a direction ("in" or "out"), a pattern and its replacement, which may be several lines.
    # Coming in, "EXIT" kills it, "HANG" hangs it, "SAY ..." is printed, and "EOF" ends its input.
    rewrites: list = field(default_factory=list)


class Examinee:
    backlog = 0

    def __init__(self, traits, on_stdout, on_end):
        self.traits, self._on_stdout, self._on_end = traits, on_stdout, on_end
        self._sender, self._lines = trio.open_memory_channel(inf)
        self._life = trio.CancelScope()
        self._thinking = None  # the scope of a search
        self._deaf = False
        self._idle = trio.Event()
        self._cpu = self._delay = 0
        self._busy_since = self._held_since = None
        self._size = traits.sizes[0]
        self._position = None
        self._line = ""  # the last `position` of this game
        self._loaded = self._may_ponder = self._was_stopped = False
        self._buffer = b""
        self.ended, self.killed = False, []

    def set_reading(self, wanted):
        pass

    def write(self, data):
        for line in data.decode().split("\n")[:-1]:
            for part in self._rewritten("in", line):
                self._sender.send_nowait(part)

    def close_input(self):
        self.write(b"EOF\n")

    def end(self, grace_ms, busy_ms=0):
        self.ended = True
        self._life.cancel()

    def cpu_ms(self):
        running = 0 if self._busy_since is None else trio.current_time() - self._busy_since
        return 1000 * (self._cpu + running) if self.traits.shows_cpu else 0

    def delays(self):
        waiting = 0 if self._held_since is None else trio.current_time() - self._held_since
        return {(1, 1): self._delay + waiting}

    async def run(self):
        with self._life:
            await self._compute(self.traits.loads)
            async with trio.open_nursery() as self._nursery:
                async for line in self._lines:
                    if self._thinking and self._deaf:
                        await self._idle.wait()
                    if self.traits.flushes == "at the next command":
                        self._flush()
                    if line == "stop" and not self._thinking:
                        line = self.traits.idle_stop
                    if line == "HANG":
                        await trio.sleep_forever()
                    self._obey(line)
                    if self.traits.always_ready:
                        self._say("ready")

    def _rewritten(self, direction, line):
        for way, pattern, replacement in self.traits.rewrites:
            if way == direction:
                line = re.sub(pattern, replacement, line)
        return line.split("\n")

    def _say(self, *lines):
        for line in lines:
            if not self._life.cancel_called:
                self._buffer += "".join(f"{part}\n" for part in self._rewritten("out", line)).encode()
                flushes = self.traits.flushes
                if flushes == "always" or (flushes == "all but moves" and "move " not in line):
                    self._flush()

    def _flush(self):
        data, self._buffer = self._buffer, b""
        if data:
            self._on_stdout(data)

    async def _compute(self, seconds):
        self._busy_since = trio.current_time()
        try:
            await trio.sleep(seconds)
        finally:
            self._cpu += trio.current_time() - self._busy_since
            self._busy_since = None

    def _obey(self, line):
        dialect = self.traits.dialect
        command, *words = line.split() or [""]
        if command == dialect:
            self._say(f"id name {self.traits.name}")
            if dialect == "tinue":
                self._say("id ver 1", "ready")
            else:
                self._say("option name Hash type spin default 16 min 1 max 64")
                self._say("option name Ponder type check default false", f"{dialect}ok")
        elif command == "isready":
            self._say("ready" if dialect == "tinue" else "readyok")
        elif command == "ping":
            self._say("pong")
        elif command == f"{dialect}newgame":
            self._size, self._line = int(words[0]) if words else self._size, ""
        elif command == "position" and (line.startswith(self._line) or not self.traits.needs_new_game):
            self._line = line
            self._set_position(line.removeprefix("position "))
        elif line.startswith("setoption name Ponder value"):
            self._may_ponder = words[-1] == "true"
        elif command == "go" and "ponder" in words and self.traits.needs_ponder_on and not self._may_ponder:
            self._say("error Ponder is not enabled")
        elif command == "go":
            assert not self._thinking, "`go` came in a search"
            self._go(words)
        elif command == "stop" and self._thinking:
            self._thinking.cancel()
            self._was_stopped = True
        elif command == "ponderhit":
            self._ponderhit.set()
        elif command == "SAY":
            self._say(" ".join(words))
        elif command in ("quit", "EOF", "EXIT") and not self._life.cancel_called:
            self._flush()
            self._life.cancel()
            self._on_end(3 if command == "EXIT" else 0)

    def _set_position(self, text):
        if self.traits.dialect != "tinue":
            start, _, moves = text.partition("moves")
            start = start.partition(" ")[2].strip()
        elif text.startswith("["):
            _, start, moves = text.replace("]", "").split('"')
            self._size = start.count("/") + 1
        else:
            start, (size, _, moves) = "", text.partition(" ")
            self._size = int(size)
        size = self._size if self._size in self.traits.sizes else self.traits.sizes[0]
        if self.traits.keeps_first_size and self._position:
            size = self._position.rules.size
        rules = rules_named(RULES.get(self.traits.dialect, f"sei-bridge.tak.{size}x{size}/1"))
        self._position = rules.read_text(start) if start else rules.start
        for move in moves.split() if size == self._size else ():
            self._position = self._position.play(move)

    def _go(self, words):
        traits = self.traits
        given = {
            word: int(value) if value.isdigit() else value
            for word, value in zip(words, [*words[1:], ""], strict=True)
            if word not in traits.ignores
        }
        clocked = CLOCKS[traits.dialect][0] in words and "byoyomi" not in words
        self._deaf = traits.deaf == "always" or (traits.deaf == "clocked" and clocked)
        self._thinking, self._idle = trio.CancelScope(), trio.Event()
        self._ponderhit = trio.Event()
        self._nursery.start_soon(self._search, given)

    def _seconds(self, given):
        first, second = CLOCKS[self.traits.dialect]
        own, other = (first, second) if self._position.first else (second, first)
        clock = given.get({"own": own, "other": other, "first": first}[self.traits.reads_clock])
        togo = given["control"] - self._position.number + 1 if "control" in given else given.get("movestogo")
        times = [given[word] for word in ("movetime", "byoyomi") if word in given]
        if clock and (given.keys() & {"winc", "inc1"} or not self.traits.needs_increment):
            times.append(clock * (0.8 / togo if togo else self.traits.spends))
        if self._was_stopped and self.traits.stays_stopped:
            return 0
        if times:
            return min(times) / 1000
        return inf if given.keys() & {"depth", "nodes", "mate", "infinite"} else self.traits.thinks

    async def _search(self, given):
        traits, position = self.traits, self._position
        moves = [given["searchmoves"]] if "searchmoves" in given else list(position.legal().values())
        wins = [
            move
            for move in moves
            if (ending := position.play(move).ending) and ending.first_wins is position.first
        ]
        move = (wins or moves or ["x" if traits.dialect == "tinue" else "(none)"])[-1]
        is_turned = traits.score_view == "opponent" or (traits.score_view == "first" and not position.first)
        sign = "-" * is_turned
        if not self._loaded:
            self._loaded = True
            await self._compute(traits.first_search_loads)
        with self._thinking, trio.CancelScope() as timed:
            if "ponder" in given:
                await self._ponderhit.wait()
            timed.relative_deadline = self._seconds(given)
            for depth in range(1, MAX_DEPTH if moves else 0):
                await self._compute(traits.depth_takes * (1 if wins else 2 ** (depth - 1)))
                nodes = 100 * 2**depth
                if traits.reports:
                    score = f"mate {sign}1" if wins else f"cp {traits.score}"
                    self._say(f"info depth {depth} score {score} nodes {nodes} pv {move}")
                if (
                    depth >= given.get("depth", inf)
                    or nodes >= given.get("nodes", inf)
                    or (wins and "mate" in given)
                ):
                    break
            else:
                await trio.sleep(inf if moves else 0)
        await self._lag()
        self._thinking = None
        self._idle.set()
        score = f"{sign}1000000" if wins else traits.score
        self._say(f"move {move} {score}" if traits.dialect == "tinue" else f"bestmove {move}")

    async def _lag(self):
        if not self.traits.held_up:
            await self._compute(self.traits.lag)
            return
        self._held_since = trio.current_time()
        await trio.sleep(self.traits.lag)
        self._delay, self._held_since = self._delay + self.traits.lag, None
