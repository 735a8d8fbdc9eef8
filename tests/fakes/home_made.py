"""A strict home-made Tak engine, in TINUE or TEI, whose habits are data.

It lives on the fake clock of a `World`. `live.py` runs it under trio, and as a real process.
"""

import random
import re
from dataclasses import dataclass
from functools import cache
from math import inf

from bridge.games import rules_named
from tests.fakes.world import Process

CLOCKS = {"tinue": ("time1", "time2", "inc1", "inc2"), "tei": ("wtime", "btime", "winc", "binc")}
RESERVE = 1000  # that it keeps, if it manages its clock
OTHER_WORDS = {
    "tinue": ("movetime", "depth", "control", "stones1", "stones2"),
    "tei": ("movetime", "depth", "nodes", "movestogo", "infinite"),
}


@dataclass(frozen=True)
class Habits:
    """Times are in milliseconds. The defaults are those of a sound engine."""

    dialect: str = "tinue"
    name: str = "Home-made"
    clock: str = "manages"  # or "needs an increment", "ignores", or "dies"
    spends: float = 1 / 30  # of its clock on a move
    at_most: float = inf  # however long its clock is
    reads_limits: bool = True  # `movetime`, `depth` and `nodes`
    thinks: float = inf  # when it has read no limit
    late: float = 0  # at the end of a `movetime`
    stop_lag: float = 0  # if infinite, it reads nothing while it thinks
    idle_stop: str = "ignores"  # or "complains", "moves again", or "dies"
    ready: str = "after go"  # or "when asked", or "after every command"; for TINUE
    info: str = "fields"  # or "prose", or "none"
    scores: str = "mover"  # or "first", "opponent", or "none"
    spelling: str = "short"  # or "long", as in `Fa1` and `1a1>1`, or "marked", as in `a1!`
    line_end: str = "\n"
    flushes: bool = True  # or else its output shows when it reads the next command


@cache
def position_after(size, start, moves):
    if moves:
        return position_after(size, start, moves[:-1]).play(moves[-1])
    rules = rules_named(f"sei-bridge.tak.{size}x{size}/1")
    return rules.read_text(start) if start else rules.start


@cache
def choice_in(size, tps):
    """A move, and whether it wins. Only a placement is seen to win, so that games are long."""
    position = position_after(size, tps, ())
    moves = sorted(position.legal().values())
    for move in moves:
        if len(move) == 2 and (ending := position.play(move).ending) and ending.first_wins is position.first:
            return move, True
    return random.Random(tps).choice(moves), False


def spelled(move, spelling):
    if spelling != "long":
        return move + "!" * (spelling == "marked")
    if not (spread := re.fullmatch(r"(\d?)(..[-+<>])(\d*)\*?", move)):
        return move.rjust(3, "F")
    count = spread[1] or "1"
    return count + spread[2] + (spread[3] or count)


class HomeMade(Process):
    """It dies of all that its protocol does not allow, and tells the world so in `abuses`."""

    def __init__(self, world, habits):
        super().__init__(world, start_ms=20)
        self.habits, self.is_tinue = habits, habits.dialect == "tinue"
        self.heard = []
        self._size = self._position = self._last_answer = None
        self._search = None  # the numbers of its `go`
        self._put_aside, self._unflushed = [], []

    def at_work(self):
        return self._search is not None

    def print(self, *lines):
        self._unflushed += [line + self.habits.line_end[:-1] for line in lines]
        if self.habits.flushes:
            self._flush()

    def _flush(self):
        self.cpu_ms()
        lines, self._unflushed = self._unflushed, []
        if lines:
            self.say(*lines)

    def read(self, line):
        if self.at_work() and self.habits.stop_lag == inf:
            self._put_aside.append(line)
            return
        self._flush()
        self.heard.append(line)
        command, *words = line.split()
        try:
            assert not self.at_work() or command in ("stop", "isready", "ping", "quit"), "in a search"
            self._obey(command, words)
        except AssertionError as error:
            self.world.abuses.append(f"{line}: {error}")
            self.die()
        wants_ready = {"after every command": True, "after go": command == "go"}.get(self.habits.ready)
        if self.is_tinue and wants_ready and self.running:
            self.print("ready")

    def _obey(self, command, words):
        habits = self.habits
        match command, habits.dialect:
            case "tinue", "tinue":
                self.print(f"id name {habits.name}", "id ver 1", "ready")
            case "tei", "tei":
                self.print(f"id name {habits.name}", "teiok")
            case "isready", _:
                self.print("ready" if self.is_tinue else "readyok")
            case "ping", "tinue":
                self.print("pong")
            case "teinewgame", "tei":
                (self._size,), self._position = map(int, words), None
            case "position", _:
                self._set_position(" ".join(words))
            case "go", _:
                self._go(words)
            case "stop", _:
                self._stop()
            case "quit", _:
                self.die(0)
            case _:
                raise AssertionError("an unknown command")

    def _set_position(self, text):
        if not self.is_tinue:
            assert self._size, "before `teinewgame`"
            start, _, moves = text.partition("moves")
            start = start.partition(" ")[2].strip()
        elif text.startswith("["):
            _, start, moves = text.replace("]", "").split('"')
            self._size = start.count("/") + 1
        else:
            start, (size, _, moves) = "", text.partition(" ")
            self._size = int(size)
        self._position = position_after(self._size, start, tuple(moves.split()))

    def _go(self, words):
        habits = self.habits
        assert self._position and not self._position.ending, "with nothing to search"
        numbers = [word for word in words if word != "infinite"]
        assert {*numbers[::2]} <= {*CLOCKS[habits.dialect], *OTHER_WORDS[habits.dialect]}, "an unknown word"
        given = dict(zip(numbers[::2], map(int, numbers[1::2]), strict=True))
        assert all(given[word] > 0 for word in given if "time" in word), "with no time"
        self.world.searches.append(given)
        if habits.clock == "dies" and CLOCKS[habits.dialect][0] in given:
            self.die()
            return
        self.cpu_ms()
        self._search = given
        self._end_in(inf if "infinite" in words and habits.reads_limits else self._time_for(given))
        self._deepen(given, 1)

    def _time_for(self, given):
        habits, position, times = self.habits, self._position, []
        own, inc = (given.get(word) for word in CLOCKS[habits.dialect][not position.first :: 2])
        if own and (habits.clock == "manages" or (habits.clock == "needs an increment" and inc is not None)):
            togo = given["control"] - position.number + 1 if "control" in given else given.get("movestogo")
            spare = max(own - RESERVE, own / 20)
            times.append(
                min(spare * (1 / togo if togo else habits.spends) + (inc or 0) / 2, own * 0.8, habits.at_most)
            )
        if habits.reads_limits:
            times += [given["movetime"] + habits.late] if "movetime" in given else []
            times += [2 ** given["depth"]] if "depth" in given else []
            times += [given["nodes"] / 100] if "nodes" in given else []
        return min(times, default=habits.thinks)

    def _end_in(self, ms):
        search = self._search
        if ms < inf:
            self.later(ms, lambda: self._search is search and self._answer())

    def _choice(self):
        """Its move, and the score that goes with it."""
        habits, position = self.habits, self._position
        move, wins = choice_in(self._size, position.text())
        is_turned = habits.scores == "opponent" or (habits.scores == "first" and not position.first)
        return spelled(move, habits.spelling), (1_000_000 if wins else 25) * (-1 if is_turned else 1)

    def _deepen(self, search, depth):
        """Each depth takes as long as all before it. It reports every other one."""

        def report():
            if self._search is not search:
                return
            move, score = self._choice()
            score = "" if self.habits.scores == "none" else f"score {'cp ' * (not self.is_tinue)}{score} "
            if self.habits.info == "fields":
                self.print(f"info depth {depth} {score}nodes {100 * 2**depth} pv {move}")
            else:
                self.print(f"info {'string ' * (not self.is_tinue)}still thinking about {move}")
            self._deepen(search, depth + 2)

        if self.habits.info != "none":
            self.later(2**depth * 3 / 4, report)

    def _answer(self):
        move, score = self._choice()
        score = "" if self.habits.scores == "none" else f" {score}"
        self._last_answer = f"move {move}{score}" if self.is_tinue else f"bestmove {move}"
        self.cpu_ms()
        self._search = None
        self.print(self._last_answer)
        unread, self._put_aside = self._put_aside, []
        self.read_again(unread)

    def _stop(self):
        if self.at_work():
            self._end_in(self.habits.stop_lag)
        elif self.habits.idle_stop == "complains":
            self.print("error no search" if self.is_tinue else "Unknown command: stop")
        elif self.habits.idle_stop == "moves again" and self._last_answer:
            self.print(self._last_answer)
        elif self.habits.idle_stop == "dies":
            self.die()
